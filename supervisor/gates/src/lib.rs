//! The gates that put a review before a commit, a push or the end of an agent's work.

#![forbid(unsafe_code)]
#![allow(missing_docs, reason = "serves oqx's own crates, and may change in any release")]

mod agent;
mod decision;
mod finish;
mod gate;
pub mod guard;
pub mod install;
mod limit;
mod moves;
mod pending;
mod push;
mod quote;
mod shell;
mod strictness;
mod words;

pub use agent::ToolCall;
pub use decision::Decision;
pub use gate::{Gate, Task};
pub use limit::{USUAL_SECONDS, within};
pub use push::{pushed_ref, review_command};
pub use strictness::{Strictness, team_in};
pub use words::describe;
