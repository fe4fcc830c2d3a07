//! Ways to take mechanisms away, for tests and diagnosis. The proof is still required.

#![allow(missing_docs, reason = "only this workspace's tests use these types")]

use serde::{Deserialize, Serialize};

use crate::Error;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Switches {
    /// Use at most this Landlock ABI.
    pub landlock_abi: Option<u32>,
    pub no_namespaces: bool,
    /// Act as a host that has no usable broker.
    pub no_broker: bool,
    /// Break a part while claiming that it is there. Release builds ignore this.
    pub sabotage: Option<Part>,
}

/// A part of the boundary that a debug build can break, to show that the canaries notice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Part {
    Landlock,
    Seccomp,
    Capabilities,
    Broker,
    Keeper,
    Environment,
    Descriptors,
    Streams,
    Namespaces,
}

impl Switches {
    pub(crate) fn from_env() -> Result<Self, Error> {
        let abi = read("OQX_LANDLOCK_ABI", "a number, 0 for none", |text| text.parse().ok())?;
        let off = read("OQX_NAMESPACES", "off or on", |text| match text {
            "off" => Some(true),
            "on" => Some(false),
            _ => None,
        })?;
        Ok(Self {
            landlock_abi: abi,
            no_namespaces: off.unwrap_or(false),
            no_broker: false,
            #[cfg(debug_assertions)]
            sabotage: read("OQX_SABOTAGE", "a part's name", |text| {
                serde_json::from_value(text.into()).ok()
            })?,
            #[cfg(not(debug_assertions))]
            sabotage: None,
        })
    }

    /// Whether this part is to work, as every part does in a release build.
    pub(crate) fn keeps(&self, part: Part) -> bool {
        !cfg!(debug_assertions) || self.sabotage != Some(part)
    }
}

fn read<T>(name: &str, wanted: &str, parse: fn(&str) -> Option<T>) -> Result<Option<T>, Error> {
    let Some(value) = std::env::var_os(name).filter(|value| !value.is_empty()) else {
        return Ok(None);
    };
    let invalid = || Error::Invalid(format!("{name} is {value:?}: it must be {wanted}"));
    parse(&value.to_string_lossy().to_lowercase()).map(Some).ok_or_else(invalid)
}
