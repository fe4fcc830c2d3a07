//! A git change as a redacted, link-free tree, a diff and a manifest.

#![forbid(unsafe_code)]

pub mod redact;
