//! Code review by a confined agent. This crate serves the `oqx` program and promises no interface.

#![forbid(unsafe_code)]
#![doc(hidden)]

pub mod credentials;
pub mod events;
pub mod gates;
pub mod receipts;
pub mod render;
pub mod report;
mod request;
pub mod runs;
pub mod settings;

pub use request::{Progress, Request, Watcher};
