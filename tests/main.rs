//! The product from outside: real git, the real kernel, the real agents, a scripted model.

#![allow(clippy::unwrap_used, reason = "a panic is how a test and its helpers fail")]

mod alarm;
mod boundary;
mod builtin;
mod ci;
mod clouds;
mod context;
mod gates;
mod ledger;
mod logins;
mod opinions;
mod presets;
mod promises;
mod redaction;
mod reports;
mod review;
mod scanners;
mod snapshot;
#[cfg(target_os = "linux")]
mod stages;
mod statements;
mod support;
