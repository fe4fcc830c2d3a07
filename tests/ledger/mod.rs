//! The ledger: what is paid for once, and what is never forgotten.

mod findings;
mod halves;
mod histories;
mod paying;
pub(crate) mod records;
pub(crate) mod scripted;
mod trips;
mod week;
