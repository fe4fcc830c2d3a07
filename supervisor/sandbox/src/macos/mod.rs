//! macOS: the launcher runs under a Seatbelt profile, which `sandbox-exec` applies.
//!
//! This backend is type-checked for macOS and has not yet run there.

mod launch;
mod seatbelt;
mod streams;
mod tree;

pub(crate) use launch::{own_executable, take_over};
pub(crate) use streams::{Streams, narrow_terminals};
pub(crate) use tree::Tree;

/// Nothing marks a process here, so those of a keeper that is gone cannot be found. They stay
/// confined; this is part of why macOS does not prove `lifetime`.
pub(crate) fn sweep(_mark: u64) {}

/// [`Tree::end`] has reaped the keeper's only child.
pub(crate) fn reap_the_rest() {}
