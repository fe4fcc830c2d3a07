//! What every agent's search for its endpoint and its credential is made of.

mod error;
pub(crate) mod outside;
pub(crate) mod sources;
pub(crate) mod surroundings;

pub use error::Error;
pub(crate) use oqx_state::settings::Env;
pub(crate) use outside::Helper;
