//! The gates that put a review before a commit or a push.
