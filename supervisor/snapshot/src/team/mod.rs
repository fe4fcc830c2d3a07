//! The team's settings, `.oqx.toml`, as far as they decide what a snapshot holds.

mod file;
mod files;
mod rules;

pub use file::{Hiding, TEAM_FILE, TeamFile};
pub(crate) use file::{Whereabouts, too_large};
pub use files::{Standing, TeamFiles};
pub(crate) use rules::{Cover, Rules};
