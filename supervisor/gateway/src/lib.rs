//! The one way out of an oqx sandbox: model routes and host tunnels.
//!
//! A [`Gateway`] listens on loopback, outside the sandbox, and does two jobs.
//!
//! - It stands in for a model's API. The agent sends a random placeholder, and the gateway checks
//!   each request, adds the real credential and streams the reply back.
//! - It is an HTTP proxy that reaches only the hosts that were named.
//!
//! Whatever it refuses is reported as an [`Event`].
//!
//! ```
//! use oqx_gateway::{Api, Config, Credential, Gateway, Network, Upstream};
//!
//! # #[tokio::main] async fn main() -> Result<(), oqx_gateway::Error> {
//! # let real_key = "made-up";
//! let model = Upstream::new(Api::Anthropic, "http://127.0.0.1:4000", Credential::key(real_key)?)?;
//! let gateway = Gateway::start(Config::new(Network::direct()).model(model)).await?;
//! let variables = [
//!     ("ANTHROPIC_BASE_URL", gateway.base_url()),
//!     ("ANTHROPIC_API_KEY", gateway.placeholder().to_owned()),
//! ];
//! # Ok(()) }
//! ```

#![forbid(unsafe_code)]

#[doc(hidden)]
pub mod check;
mod config;
mod error;
mod event;
mod model;
mod network;
mod reply;
mod server;
mod tunnel;

pub use config::Config;
pub use error::{Error, UpstreamError};
pub use event::Event;
pub use model::{Api, Credential, Upstream};
pub use network::Network;
pub use oqx_policy::{Attempt, Host};
pub use server::Gateway;
