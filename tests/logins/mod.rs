//! Tests: logins.
