//! The one way out of an oqx sandbox.
//!
//! A [`Gateway`] listens on loopback, outside the sandbox. It is an HTTP proxy that reaches only
//! the hosts that were named, and reports whatever it refuses as an [`Event`].
//!
//! ```
//! use oqx_gateway::{Config, Gateway, Network};
//!
//! # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let config = Config::new(Network::from_env()?).tunnel("example.com".parse()?);
//! let gateway = Gateway::start(config).await?;
//! assert_eq!(gateway.proxy_url(), format!("http://{}", gateway.address()));
//! # Ok(()) }
//! ```
//!
//! For oqx's reviews it also stands in for a model's API: the agent sends a random placeholder, and
//! the gateway checks each request, adds the real credential and streams the reply back. That part
//! is hidden here, and may change in any release.

#![forbid(unsafe_code)]

#[doc(hidden)]
pub mod check;
mod config;
mod error;
mod event;
mod model;
mod network;
mod patience;
mod reply;
mod server;
mod tunnel;

pub use config::Config;
pub use error::Error;
#[doc(hidden)]
pub use error::{Blame, UpstreamError};
pub use event::Event;
#[doc(hidden)]
pub use event::Standing;
#[doc(hidden)]
pub use model::{Api, Credential, Upstream};
pub use network::Network;
pub use oqx_policy::{Attempt, Host};
#[doc(hidden)]
pub use patience::{Pace, Patience, Retry, Turn};
pub use server::Gateway;
