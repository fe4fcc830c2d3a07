//! Code review by a confined agent.
//!
//! [`review`] does what `oqx review` does. To review with an agent of your own, implement
//! [`Driver`] and give it to an [`Agent`]. It gets what oqx's own reviewers get: a redacted
//! snapshot, a proven boundary, a gateway that holds its key, and the alarm.
//!
//! ```no_run
#![doc = include_str!("../examples/harness.rs")]
//! ```

#![forbid(unsafe_code)]

mod agent;
pub mod answer;
mod attest;
mod brief;
mod carry;
mod clearing;
mod findings;
pub mod learn;
mod once;
mod pipeline;
pub mod rehearsal;
mod request;
mod round;
mod scrub;
mod signed;
mod stop;
mod verify;
mod workspace;

pub use agent::{Agent, Review};
pub use attest::{About, Attested, Signing, attest};
#[doc(inline)]
pub use oqx_agents::{Driver, Launch, Seat};
pub use oqx_gateway::{Api, Credential, Upstream};
pub use oqx_policy::Host;
pub use oqx_report::{BlockOn, Finding, Report, Severity, Verdict};
pub use oqx_runner::events;
pub use oqx_snapshot::Scope;
pub use oqx_state::settings::Settings;
pub use pipeline::{
    finalize, preview, review, review_with, scan, scan_with_scanners, self_brief, standing,
};
pub use request::{Progress, Request, Watcher};
#[cfg(feature = "fuzzing")]
pub use signed::checked_signers;
pub use verify::{Audit, verify};
