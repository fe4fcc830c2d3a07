//! Ways to take mechanisms away, for tests and diagnosis. The proof is still required.

#[cfg(debug_assertions)]
use serde::de::value::StrDeserializer;
use serde::{Deserialize, Serialize};

use crate::error::Error;

/// Mechanisms to do without, as a poorer host would. By default `OQX_LANDLOCK_ABI` and
/// `OQX_NAMESPACES` set them.
///
/// ```
/// # #[tokio::main]
/// # async fn main() -> Result<(), oqx_sandbox::Error> {
/// use oqx_sandbox::{Guarantee, Policy, Sandbox, Switches};
///
/// let poorer = Switches { no_namespaces: true, ..Switches::default() };
/// let proven = Sandbox::new(Policy::new()).switches(poorer).prove().await?;
/// assert!(!proven.proof().proves(Guarantee::Hide));
/// # Ok(()) }
/// ```
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Switches {
    /// Use at most this Landlock ABI.
    pub landlock_abi: Option<u32>,
    /// Act as a host that allows no namespaces.
    pub no_namespaces: bool,
    /// Act as a host that has no usable broker.
    pub no_broker: bool,
    /// Break a part while claiming that it is there. Release builds ignore this.
    pub sabotage: Option<Part>,
}

/// A part of the boundary that a debug build can break, to show that the canaries notice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Part {
    /// No ruleset is enforced.
    Landlock,
    /// Both filters allow every call.
    Seccomp,
    /// The table of system calls allows every call, and only the backstop is left.
    Table,
    /// The launcher keeps its capabilities.
    Capabilities,
    /// The broker lets every call through.
    Broker,
    /// The keeper neither adopts nor ends strays.
    Keeper,
    /// The launcher keeps its environment.
    Environment,
    /// The launcher keeps its descriptors.
    Descriptors,
    /// The standard streams are handed over as they are.
    Streams,
    /// Process 1 stays in the host's root and network.
    Namespaces,
    /// The host's folders and ptys are shared in the place of private ones.
    Room,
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
                Part::deserialize(StrDeserializer::<serde::de::value::Error>::new(text)).ok()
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
