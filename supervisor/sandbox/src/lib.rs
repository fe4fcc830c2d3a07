//! A sandbox for untrusted programs that proves its boundary at every launch.
//!
//! A [`Policy`] says what the program is given. [`Sandbox::prove`] confines a process and has it
//! try to get out. Only if it cannot does [`Proven::spawn`] turn that very process into the program.
//!
//! ```
#![doc = include_str!("../examples/confine.rs")]
//! ```
//!
//! The sandbox runs the current executable again as its keeper and takes over before `main`, so
//! this crate must be linked into the executable, not into a library that is loaded later. It
//! needs a Tokio runtime with I/O and time enabled.

#![deny(clippy::wildcard_enum_match_arm, clippy::match_wildcard_for_single_variants)]

mod child;
mod closed;
mod error;
mod keeper;
mod launcher;
mod plan;
#[cfg_attr(target_os = "linux", path = "linux/mod.rs")]
#[cfg_attr(target_os = "macos", path = "macos/mod.rs")]
mod platform;
mod program;
mod remote;
mod resolve;
mod routine;
mod sandbox;
#[cfg(target_os = "linux")]
#[cfg_attr(not(feature = "fuzzing"), allow(unreachable_pub, reason = "the fuzzer reaches it"))]
mod socket_address;
mod step;
mod switches;
mod sys;
mod wake;
mod wire;

pub use child::{Child, Signaller};
pub use error::Error;
pub use oqx_policy::boundary::{
    Access, Canary, Evidence, Gap, Grant, Guarantee, Layer, Limits, Outcome, Policy, Proof,
    Provision, Reach, Reported, Rights, Room, Rooms, State, UnknownGuarantee, Watch,
};
pub use oqx_policy::{Action, Attempt, Witness};
pub use program::{LocateError, Program, matching, without_secrets};
pub use resolve::passes_through;
pub use routine::Routine;
pub use sandbox::{Keeper, Proven, Sandbox};
#[cfg(all(target_os = "linux", feature = "fuzzing"))]
pub use socket_address::Target;
pub use switches::{Part, Switches};
pub use sys::is_ignored;

sys::before_main!(keeper::take_over);
