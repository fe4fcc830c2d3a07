//! Turns an agent's event stream, which is not trusted, into signals that belong to no agent.
//!
//! A parser decides nothing about paths: it reports each one as an [`Attempt`] for the alarm.

pub mod claude;
pub mod codex;
mod json;
mod lines;
mod usage;

#[cfg(test)]
mod tests;

use std::ops::RangeInclusive;
use std::path::PathBuf;

use oqx_policy::{Action, Attempt, Witness};
use serde_json::Value;

pub use lines::RecordedLines;
pub(crate) use lines::{LONGEST_EVENT, Lines};
pub use usage::Usage;

/// Reads one agent's events, in the order that it wrote them.
pub trait Parser: Send {
    /// Appends what `line` says to `out`. What cannot be understood becomes an attempt that trips.
    fn feed(&mut self, line: &[u8], out: &mut Vec<Signal>);

    /// Whether a request to the model shows that it asked for a call of a kind that ends in a
    /// [`Signal::CallEnded`]. This is for an agent that is silent about a call that cannot start.
    fn shows_a_call(&self, _request: &Value) -> bool {
        false
    }
}

/// Something that an event said. Its text is the agent's: escape it before showing it.
#[derive(Clone, Debug, PartialEq)]
pub enum Signal {
    /// Something for the alarm to judge.
    Attempt(Attempt),
    /// The model in use.
    Model(String),
    /// A tool was called. Handing in the answer is not a call.
    Call {
        /// The tool's name.
        tool: String,
        /// The path, pattern or command, for showing.
        target: String,
    },
    /// A call's result came back.
    CallEnded {
        /// Whether the tool worked.
        ok: bool,
    },
    /// Whole lines of a file reached the model. A read that was cut short never counts.
    Delivered {
        /// The file, absolute and normalised.
        path: PathBuf,
        /// Counted from 1. The end may be one past the file's last line.
        lines: RangeInclusive<u32>,
    },
    /// What this round used.
    Usage(Usage),
    /// The round is over: the answer's text, or why the agent failed.
    Finished(Result<String, String>),
}

impl Signal {
    fn attempt(call: &str, action: Action) -> Self {
        Self::Attempt(Attempt::new(Witness::Events, call, action))
    }

    fn forbidden(call: &str, what: impl Into<String>) -> Self {
        Self::attempt(call, Action::Forbidden(what.into()))
    }

    fn unintelligible(call: &str, why: impl Into<String>) -> Self {
        Self::attempt(call, Action::Unintelligible(why.into()))
    }
}
