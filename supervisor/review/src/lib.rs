//! Code review by a confined agent. This crate serves the `oqx` program and promises no interface.

#![forbid(unsafe_code)]
#![doc(hidden)]

pub mod credentials;
pub mod events;
pub mod gates;
pub mod render;
pub mod runs;
