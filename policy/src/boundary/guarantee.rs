//! The things that a confined process tree cannot do, by name.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// Something that a confined process tree cannot do. Mechanisms supply it and canaries prove it.
///
/// ```
/// use oqx_policy::boundary::Guarantee;
///
/// assert_eq!("network".parse(), Ok(Guarantee::Network));
/// assert!("everything".parse::<Guarantee>().is_err());
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "&str", try_from = "String")]
#[non_exhaustive]
pub enum Guarantee {
    /// It cannot read or list anything outside its grants.
    Read,
    /// It cannot change anything outside its writable grants, metadata included.
    Write,
    /// It cannot send or accept a packet, except to the gateway.
    Network,
    /// It cannot reach an outside Unix socket, IPC object, key ring or terminal.
    Ipc,
    /// It cannot act on an outside process, trace any, or hold or gain a privilege.
    Process,
    /// It cannot see a variable or a descriptor that the policy did not name.
    Inherit,
    /// It cannot outlive the run.
    Lifetime,
    /// It cannot learn that an outside path exists. Needs namespaces.
    Hide,
    /// It cannot start a program or open a file unreported. Needs the broker.
    Trace,
}

/// Text that names no [`Guarantee`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not a guarantee: choose from {names}", names = Guarantee::names())]
pub struct UnknownGuarantee(String);

impl Guarantee {
    /// Every guarantee, in the order of a proof.
    pub const ALL: &[Self] = &[
        Self::Read,
        Self::Write,
        Self::Network,
        Self::Ipc,
        Self::Process,
        Self::Inherit,
        Self::Lifetime,
        Self::Hide,
        Self::Trace,
    ];

    /// The name used in settings and reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Write => "write",
            Self::Network => "network",
            Self::Ipc => "ipc",
            Self::Process => "process",
            Self::Inherit => "inherit",
            Self::Lifetime => "lifetime",
            Self::Hide => "hide",
            Self::Trace => "trace",
        }
    }

    /// Whether this platform requires it of a policy that does not waive it.
    pub(crate) fn is_required(self) -> bool {
        match self {
            Self::Hide | Self::Trace => false,
            // macOS has no subreaper.
            Self::Lifetime => cfg!(target_os = "linux"),
            Self::Read
            | Self::Write
            | Self::Network
            | Self::Ipc
            | Self::Process
            | Self::Inherit => true,
        }
    }

    fn names() -> String {
        Self::ALL.iter().map(|guarantee| guarantee.name()).collect::<Vec<_>>().join(", ")
    }
}

impl fmt::Display for Guarantee {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(self.name())
    }
}

impl FromStr for Guarantee {
    type Err = UnknownGuarantee;

    fn from_str(text: &str) -> Result<Self, UnknownGuarantee> {
        let named = Self::ALL.iter().find(|guarantee| guarantee.name().eq_ignore_ascii_case(text));
        named.copied().ok_or_else(|| UnknownGuarantee(text.to_owned()))
    }
}

impl TryFrom<String> for Guarantee {
    type Error = UnknownGuarantee;

    fn try_from(text: String) -> Result<Self, UnknownGuarantee> {
        text.parse()
    }
}

impl From<Guarantee> for &str {
    fn from(guarantee: Guarantee) -> Self {
        guarantee.name()
    }
}
