//! Tests: alarm.
