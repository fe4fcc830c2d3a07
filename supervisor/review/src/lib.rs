//! Code review by a confined agent.
//!
//! To review with an agent of your own, implement [`Driver`] and give it to an [`Agent`]. The rest
//! of this crate serves the `oqx` program, and may change in any release.

#![forbid(unsafe_code)]

mod agent;
#[doc(hidden)]
pub mod answer;
mod brief;
#[doc(hidden)]
pub mod credentials;
#[doc(hidden)]
pub mod drivers;
#[doc(hidden)]
pub mod events;
mod findings;
#[doc(hidden)]
pub mod gates;
mod pipeline;
mod receipts;
#[doc(hidden)]
pub mod rehearsal;
#[doc(hidden)]
pub mod render;
#[doc(hidden)]
pub mod report;
#[doc(hidden)]
mod request;
mod round;
#[doc(hidden)]
pub mod runs;
mod scrub;
#[doc(hidden)]
pub mod settings;
mod stop;
mod text_file;
mod workspace;

pub use agent::{Agent, Review};
#[doc(inline)]
pub use drivers::{Driver, Launch, Seat};
pub use oqx_policy::Host;
pub use oqx_snapshot::Scope;
#[doc(hidden)]
pub use pipeline::{preview, review, review_with, scan};
#[doc(hidden)]
pub use request::{Progress, Request, Watcher};
