//! A host and port, checked once so that the name that is matched is the name that is dialled.

use std::fmt;
use std::net::{IpAddr, Ipv6Addr};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

const HTTPS_PORT: u16 = 443;
const LONGEST_NAME: usize = 253;
const LONGEST_LABEL: usize = 63;

/// An exact host name or IP address, with a port. There are no wildcards and no suffix matches.
///
/// Written `name`, `name:port` or `[IPv6]:port`; the port defaults to 443.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Host {
    name: String,
    port: u16,
}

/// Text that does not name a [`Host`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "{0:?} is not a host: write an exact name or address such as example.com or example.com:8443"
)]
pub struct InvalidHost(String);

impl Host {
    /// The name in lower case, or the address without brackets.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The TCP port.
    pub fn port(&self) -> u16 {
        self.port
    }

    fn parse(text: &str) -> Option<Self> {
        let (name, port) = match text.rsplit_once(':').filter(|_| !text.ends_with(']')) {
            Some((name, port)) if port.bytes().all(|byte| byte.is_ascii_digit()) => {
                (name, port.parse().ok().filter(|port| *port != 0)?)
            }
            Some(_) => return None,
            None => (text, HTTPS_PORT),
        };
        let name = match name.strip_prefix('[') {
            Some(rest) => rest.strip_suffix(']')?.parse::<Ipv6Addr>().ok()?.to_string(),
            None => is_name(name).then(|| name.to_ascii_lowercase())?,
        };
        Some(Self { name, port })
    }
}

fn is_name(name: &str) -> bool {
    let is_label = |label: &str| {
        (1..=LONGEST_LABEL).contains(&label.len())
            && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
    };
    // Resolvers read `0x7f.1` and `2130706433` as addresses; only the dotted decimal form is taken.
    let numeric = name.rsplit('.').next().is_some_and(|last| last.starts_with(char::is_numeric));
    name.len() <= LONGEST_NAME
        && name.split('.').all(is_label)
        && (!numeric || name.parse::<IpAddr>().is_ok())
}

impl FromStr for Host {
    type Err = InvalidHost;

    fn from_str(text: &str) -> Result<Self, InvalidHost> {
        Self::parse(text).ok_or_else(|| InvalidHost(text.to_owned()))
    }
}

impl TryFrom<String> for Host {
    type Error = InvalidHost;

    fn try_from(text: String) -> Result<Self, InvalidHost> {
        text.parse()
    }
}

impl From<Host> for String {
    fn from(host: Host) -> Self {
        host.to_string()
    }
}

impl fmt::Display for Host {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.name.contains(':') {
            write!(out, "[{}]:{}", self.name, self.port)
        } else {
            write!(out, "{}:{}", self.name, self.port)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_host_has_one_spelling() {
        for (written, canonical) in [
            ("Example.COM", "example.com:443"),
            ("127.0.0.1:8080", "127.0.0.1:8080"),
            ("[0:0::1]", "[::1]:443"),
            ("[::1]:80", "[::1]:80"),
        ] {
            assert_eq!(written.parse::<Host>().unwrap().to_string(), canonical);
        }
    }

    #[test]
    fn what_a_resolver_could_read_differently_is_refused() {
        let hostile = ["a.test\0.b.test", "a.test\n", "*.a.test", "a@b.test", "a.test/x", "é.test"];
        let malformed =
            ["", "a..test", "a.test.", "a.test:", "a.test:0", "a.test:+1", "::1", "0x7f.1"];
        for text in hostile.into_iter().chain(malformed) {
            assert!(text.parse::<Host>().is_err(), "{text:?}");
        }
    }
}
