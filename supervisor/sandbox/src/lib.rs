//! A sandbox for untrusted programs that proves its boundary at every launch.

mod program;

pub use program::{LocateError, Program};
