//! The one way out of an oqx sandbox.
//!
//! A [`Gateway`] listens on loopback, outside the sandbox, and reports whatever it refuses as an
//! [`Event`]. It does two jobs, and starts with neither.
//!
//! # A proxy for named hosts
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
//! # A model's API whose key stays outside
//!
//! The agent gets a base URL and a random placeholder. The gateway lets through only requests for
//! an answer, adds the real [`Credential`], and keeps that out of the reply. An [`Upstream`] names
//! the provider.
//!
//! ```
//! use oqx_gateway::{Api, Config, Credential, Event, Gateway, Network, Upstream};
//!
//! # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let key = Credential::key("the-real-key")?;
//! let upstream = Upstream::new(Api::Anthropic, "https://api.anthropic.com", key)?;
//! let mut gateway = Gateway::start(Config::new(Network::from_env()?).model(upstream)).await?;
//! let mut events = gateway.take_events();
//!
//! // Start the agent with these, in a sandbox that can reach only `gateway.address()`.
//! let variables = [
//!     ("ANTHROPIC_BASE_URL", gateway.base_url()),
//!     ("ANTHROPIC_API_KEY", gateway.placeholder().to_owned()),
//! ];
//! # drop(gateway);
//!
//! while let Some(event) = events.recv().await {
//!     match event {
//!         Event::Refused(attempt) => eprintln!("the agent tried {}", attempt.call),
//!         Event::Failed(error) => return Err(error.into()),
//!         Event::TunnelFailed(error) | Event::Waiting(error, _) => eprintln!("{error}"),
//!         Event::Delivered(request) => eprintln!("the model was sent {} bytes", request.len()),
//!     }
//! }
//! # Ok(()) }
//! ```

#![forbid(unsafe_code)]
#![warn(clippy::wildcard_enum_match_arm)]

pub mod check;
mod config;
mod credential;
mod enclosure;
mod error;
mod event;
mod model;
mod network;
mod patience;
mod provider;
mod reply;
mod server;
mod signature;
mod tunnel;
mod upstream;
mod wildcard;
mod wire;

pub use config::Config;
pub use credential::Credential;
pub use enclosure::Enclosure;
pub use error::{Blame, Error, UpstreamError};
pub use event::{Event, Standing};
pub use network::Network;
pub use oqx_policy::{Attempt, Host};
pub use patience::{Pace, Patience, Retry, Turn};
pub use server::Gateway;
pub use upstream::{Api, Upstream};
pub use wildcard::{InvalidWildcard, Wildcard};
