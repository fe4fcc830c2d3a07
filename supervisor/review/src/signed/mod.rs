//! Reads signed statements and decides which are authentic: for `verify`, and for a review that
//! carries on from them.

mod error;
mod home;
mod inbox;
mod signers;
pub(crate) mod ssh;
pub(crate) mod terms;

pub(crate) use error::Error;
pub(crate) use home::Home;
pub(crate) use inbox::{Entry, Inbox};
#[cfg(feature = "fuzzing")]
pub use signers::checked_signers;
pub(crate) use signers::{Overrides, REVOKED, signers};
