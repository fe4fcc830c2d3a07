//! Tests: review.
