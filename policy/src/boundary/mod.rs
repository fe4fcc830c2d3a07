//! Grants, guarantees and the proof that they hold.
//!
//! Whatever depends on a variant of these enums is decided here, where a match can be exhaustive.

#![deny(clippy::wildcard_enum_match_arm, clippy::match_wildcard_for_single_variants)]

mod grant;
mod guarantee;
mod guarantees;
mod policy;
mod proof;
pub mod raw_path;
mod room;
mod stack;
#[cfg(target_os = "linux")]
pub mod syscalls;
mod system;

pub use grant::{Access, Grant, Rights};
pub use guarantee::{Guarantee, UnknownGuarantee};
pub use guarantees::Guarantees;
pub use policy::{Limits, Policy, Reach, Reported, Watch};
pub use proof::{Canary, Enforcement, Evidence, Gap, Layer, Outcome, Proof, State};
pub use room::{Provision, Room, Rooms};
pub use stack::Stack;
