//! What a confined program may do, as data and pure decisions.

#![forbid(unsafe_code)]

pub mod alarm;
mod attempt;
pub mod boundary;
mod host;
pub mod seatbelt;

pub use attempt::{Action, Attempt, Witness};
pub use host::{Host, InvalidHost};
