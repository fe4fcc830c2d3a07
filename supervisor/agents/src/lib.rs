//! The reviewers: how each is found, chosen and started.
//!
//! An agent that oqx knows is one folder that implements [`Vendor`], and one row of [`VENDORS`].

#![forbid(unsafe_code)]
#![allow(missing_docs, reason = "serves oqx's own crates, and may change in any release")]

pub mod builtin;
mod choose;
pub mod claude;
pub mod cloud;
pub mod codex;
pub mod credentials;
mod custom;
mod driver;
#[cfg(test)]
mod event_tests;
mod install;
mod list;
mod locate;
mod look;
mod own;
mod presets;
mod reviewer;
mod shim;
mod stand_in;
mod uplink;
#[cfg(test)]
mod uplink_tests;
mod vendor;
mod version;
mod wrapper;

pub use choose::{Wanted, choose, choose_after, each, ends_the_search};
pub use custom::template;
pub use driver::{Driver, Launch, Seat};
pub use install::{INSIDE_REVIEW, Install};
pub use list::{VENDORS, set_ups, vendor};
pub use look::Look;
pub use own::Own;
pub use presets::Preset;
pub use reviewer::Reviewer;
pub use uplink::{Admission, Consent, Uplink};
pub use vendor::{Move, Origin, Recording, Release, SetUp, Vendor};
pub use wrapper::steering;
