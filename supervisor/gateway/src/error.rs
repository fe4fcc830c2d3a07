//! Why a gateway did not start, and why it could not reach the outside. No message holds a secret.

use std::io;
use std::path::PathBuf;

use oqx_policy::Host;

/// A gateway could not be set up.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The proxy setting of this name cannot be understood.
    #[error("{0} is not a proxy address: write http://host:port or http://user:password@host:port")]
    Proxy(String),
    /// The model's base URL cannot be used.
    #[error("the base URL must start with https:// or http://, name a host and hold no password")]
    #[doc(hidden)]
    BaseUrl,
    /// A credential cannot be sent in a header.
    #[error(
        "the credential is empty, or holds a line break or other text that no header can carry"
    )]
    #[doc(hidden)]
    Credential,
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
    /// The model's API answered with an error.
    #[error("{host} answered {status}: {message}")]
    #[non_exhaustive]
    Status {
        /// The API's host.
        host: Host,
        /// The HTTP status.
        status: u16,
        /// The API's own words.
        message: String,
    },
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

impl UpstreamError {
    pub(crate) fn unreachable(host: &Host, cause: impl ToString) -> Self {
        Self::Unreachable { host: host.clone(), cause: cause.to_string() }
    }
}
