//! What a confined program may do, as data and pure decisions.

#![forbid(unsafe_code)]

pub mod alarm;
mod attempt;
pub mod boundary;
mod checkout;
mod host;
pub mod search_path;
pub mod seatbelt;
pub mod text;

pub use attempt::{Action, Attempt, Witness};
pub use checkout::Checkout;
pub use host::{Host, InvalidHost};
