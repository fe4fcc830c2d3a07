//! One confined session: a policy, a private home, a gateway, the alarm and one event loop.
//!
//! A [`Session`] says what a program is given and how it is watched. [`Session::output`] and
//! [`Session::run`] take it from there to its end.
//!
//! ```
//! use std::time::Duration;
//!
//! use oqx_runner::{Home, Policy, Program, Session};
//!
//! # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let program = Program::locate("wc", "/usr/bin:/bin")?;
//! let session = Session::new(Policy::new()).home(Home::new()?).input("two words");
//! let output = session.time_limit(Duration::from_secs(30)).output(&program, ["-w"]).await?;
//! assert_eq!(output.stdout.trim_ascii(), b"2");
//! # Ok(()) }
//! ```
//!
//! To act between the steps, take them one at a time: [`Session::prove`], [`Ready::spawn`] and
//! [`Running::follow`]. Dropping any of them ends every confined process.

#![forbid(unsafe_code)]
#![deny(clippy::wildcard_enum_match_arm, clippy::match_wildcard_for_single_variants)]

mod ended;
mod error;
pub mod events;
mod hearing;
mod home;
mod remove;
mod running;
mod session;
mod streams;
pub mod trust;

pub use ended::{Ended, Exit, Output};
pub use error::{Conduct, Error};
pub use hearing::Observation;
pub use home::Home;
pub use oqx_sandbox::{Policy, Program, Reach, Room, Routine, Watch};
pub use remove::remove_all;
pub use running::{Ready, Running};
pub use session::{PROXY_VARIABLES, Session, search_path};
