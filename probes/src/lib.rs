//! The canaries that prove an oqx sandbox at every launch.
//!
//! The supervisor [plants](Planted::new) targets. An unconfined process runs the [`controls`] on
//! them, the confined one makes the same [`attempts`], and the supervisor [judges](Planted::judge)
//! both by what they returned and by what it finds afterwards. Nothing is aimed at anything that
//! was not made for this launch.
//!
//! This crate serves `oqx-sandbox` and promises no stable interface.

#![deny(clippy::wildcard_enum_match_arm, clippy::match_wildcard_for_single_variants)]

mod attempt;
mod judge;
mod plant;
mod room;
mod row;
mod stray;
mod stream;
mod sys;
mod table;
mod targets;

pub use attempt::{Attempts, Controls, Early, attempts, controls, unguarded};
pub use judge::Judged;
pub use plant::Planted;
pub use stray::Launcher;
pub use stream::{Role, Stream};
pub use targets::{Scene, Targets};
