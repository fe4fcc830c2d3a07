//! Why a gateway did not start, and why it could not reach the outside. No message holds a secret.

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use oqx_policy::Host;

use crate::Retry;

/// A gateway could not be set up.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The proxy setting of this name cannot be understood.
    #[error("{0} is not a proxy address: write http://host:port or http://user:password@host:port")]
    Proxy(String),
    /// The model's base URL cannot be used.
    #[error("the base URL must start with https:// or http://, name a host and hold no password")]
    BaseUrl,
    /// A credential cannot be sent in a header.
    #[error(
        "the credential is empty, or holds a line break or other text that no header can carry"
    )]
    Credential,
    /// A cloud's region is not a plain name.
    #[error("a region is named with letters, digits and dashes, as in eu-west-1")]
    Region,
    /// A cloud's project is not a plain name.
    #[error("a project is named by its id, as in my-project-123")]
    Project,
    /// A tunnel was asked for to a host that renews logins.
    #[error(
        "{0} renews logins, and a confined program that reached it could log you out: \
         take it off the list of hosts"
    )]
    TokenHost(Host),
    /// No loopback port could be opened.
    #[error("the gateway cannot listen on loopback: {0}")]
    Listen(#[source] io::Error),
}

/// The outside could not be reached, or turned the gateway away.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum UpstreamError {
    /// No connection could be made, or it broke before the reply began.
    #[error("cannot reach {host}: {cause}. Check the address, the network and HTTPS_PROXY")]
    #[non_exhaustive]
    Unreachable {
        /// The host, which may be the proxy.
        host: Host,
        /// What the system said.
        cause: String,
    },
    /// The proxy setting of this name is for a protocol other than HTTP.
    #[error("{0} names a kind of proxy that oqx cannot use: give it an http:// or https:// one")]
    ProxyKind(String),
    /// This proxy answered 407.
    #[error(
        "the proxy {0} wants a valid user name and password (407): write them into its address, \
         as in http://user:password@{0}. Only Basic authentication is supported"
    )]
    ProxyLogin(Host),
    /// The proxy would not open a tunnel.
    #[error("the proxy {proxy} blocks {host} ({status}): have it allowed, or list it in NO_PROXY")]
    #[non_exhaustive]
    Blocked {
        /// The proxy.
        proxy: Host,
        /// The host that was asked for.
        host: Host,
        /// The proxy's HTTP status.
        status: u16,
    },
    /// The host's certificate was not accepted.
    #[error(
        "the certificate of {host} is not trusted ({cause}). If your company signs it, name that \
         CA's PEM file in NODE_EXTRA_CA_CERTS or SSL_CERT_FILE"
    )]
    #[non_exhaustive]
    Untrusted {
        /// The host.
        host: Host,
        /// What was wrong with the certificate.
        cause: String,
    },
    /// This file was named as a CA, and none could be read from it.
    #[error(
        "{0} is named as a CA, but it is no file of at most 16 MiB with a PEM certificate in it"
    )]
    CaFile(PathBuf),
    /// A credential that runs out could not be fetched or renewed, for this reason.
    #[error("{0}")]
    NoCredential(String),
    /// The model's API did not accept the credential.
    #[error("{host} rejected the key or login ({status}: {message}). Check it, or log in again")]
    #[non_exhaustive]
    Rejected {
        /// The API's host.
        host: Host,
        /// The HTTP status.
        status: u16,
        /// The API's own words.
        message: String,
    },
    /// The model's API is busy, down or out of quota.
    #[error("{host} answered {status}: {message}")]
    #[non_exhaustive]
    Status {
        /// The API's host.
        host: Host,
        /// The HTTP status.
        status: u16,
        /// The API's own words.
        message: String,
        /// Whether to ask again.
        retry: Retry,
    },
    /// A reply began well, and did not end so.
    #[error("{host} broke off its reply: {cause}")]
    #[non_exhaustive]
    BrokenOff {
        /// The API's host.
        host: Host,
        /// The API's own words, or the system's.
        cause: String,
    },
    /// A passing error would outlast the run.
    #[error(
        "{error}. Waiting {seconds} s more would pass the time limit: try later, or raise --timeout"
    )]
    #[non_exhaustive]
    OutOfTime {
        /// The error.
        error: Box<UpstreamError>,
        /// The wait that was due.
        seconds: u64,
    },
    /// The request does not fit the model.
    #[error("{0} found the request too long for the model: {1}")]
    TooLong(Host, String),
    /// The model, or a filter in front of it, declined what the request holds.
    #[error("{0} declined what it was sent: {1}")]
    Declined(Host, String),
    /// The API found some other fault with the request.
    #[error("{0} did not accept the request: {1}")]
    BadRequest(Host, String),
    /// The model's API answered in a way that the gateway does not pass on.
    #[error("{host} {what}")]
    #[non_exhaustive]
    Unusable {
        /// The API's host.
        host: Host,
        /// What it did, and what to do about it.
        what: &'static str,
    },
}

/// What an [`UpstreamError`] is due to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blame {
    /// The network, the service or the account, whatever was sent.
    Outage,
    /// The length of what was sent.
    Length,
    /// A refusal of what was sent.
    Refusal,
    /// Something else about the request, which may be its content.
    Request,
}

impl UpstreamError {
    /// What it is due to.
    pub fn blame(&self) -> Blame {
        match self {
            Self::Unreachable { .. }
            | Self::ProxyKind(_)
            | Self::ProxyLogin(_)
            | Self::Blocked { .. }
            | Self::Untrusted { .. }
            | Self::CaFile(_)
            | Self::NoCredential(_)
            | Self::Rejected { .. }
            | Self::Status { .. }
            | Self::BrokenOff { .. }
            | Self::OutOfTime { .. }
            | Self::Unusable { .. } => Blame::Outage,
            Self::TooLong(..) => Blame::Length,
            Self::Declined(..) => Blame::Refusal,
            Self::BadRequest(..) => Blame::Request,
        }
    }

    /// Whether the same request may work later. An endpoint that never answered is taken for dead.
    pub(crate) fn retry(&self, was_reached: bool) -> Retry {
        if let Self::Status { retry, .. } = self {
            return *retry;
        }
        let is_a_hiccup = was_reached && matches!(self, Self::Unreachable { .. });
        if is_a_hiccup { Retry::Soon } else { Retry::Never }
    }

    pub(crate) fn silent(host: &Host, waited: Duration) -> Self {
        Self::unreachable(host, format!("no answer in {} seconds", waited.as_secs()))
    }

    pub(crate) fn unreachable(host: &Host, cause: impl ToString) -> Self {
        Self::Unreachable { host: host.clone(), cause: cause.to_string() }
    }
}
