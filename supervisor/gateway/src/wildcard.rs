//! `*.example.com`.

use std::fmt;
use std::net::IpAddr;
use std::str::FromStr;

use oqx_policy::Host;

/// Every host below a name, at any depth, on one port. The name itself is not among them.
///
/// Written `*.example.com` or `*.example.com:port`; the port defaults to 443.
///
/// ```
/// let wildcard: oqx_gateway::Wildcard = "*.example.com".parse()?;
/// assert!(wildcard.covers(&"a.b.example.com".parse()?));
/// assert!(!wildcard.covers(&"example.com".parse()?));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Wildcard(Host);

/// Text that is no [`Wildcard`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "{0:?} is not a wildcard: write `*.` and then a name of two parts or more, as in *.example.com"
)]
pub struct InvalidWildcard(String);

impl Wildcard {
    /// Whether `host` is below the name, on the same port.
    pub fn covers(&self, host: &Host) -> bool {
        let front = host.name().strip_suffix(self.0.name());
        host.port() == self.0.port() && front.is_some_and(|front| front.ends_with('.'))
    }
}

impl FromStr for Wildcard {
    type Err = InvalidWildcard;

    fn from_str(text: &str) -> Result<Self, InvalidWildcard> {
        // `*.com` is taken for a slip. Who holds the hosts below a longer name is for the user to
        // judge: nothing in `co.uk` or `github.io` tells it from `npmjs.org`.
        let is_domain = |it: &Host| it.name().contains('.') && it.name().parse::<IpAddr>().is_err();
        let domain = text.strip_prefix("*.").and_then(|rest| rest.parse().ok()).filter(is_domain);
        domain.map(Self).ok_or_else(|| InvalidWildcard(text.to_owned()))
    }
}

impl fmt::Display for Wildcard {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "*.{}", self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wildcard_covers_whole_labels_below_its_name_on_its_port() {
        let wildcard: Wildcard = "*.Example.test".parse().unwrap();
        for host in ["a.example.test", "A.b.EXAMPLE.test:443"] {
            assert!(wildcard.covers(&host.parse().unwrap()), "{host}");
        }
        for host in ["example.test", "anexample.test", "a.example.test:80", "a.example.test.b.test"]
        {
            assert!(!wildcard.covers(&host.parse().unwrap()), "{host}");
        }
    }

    #[test]
    fn a_wildcard_for_everything_or_for_addresses_is_refused() {
        let too_wide = ["*", "*.", "*:80", "*.com", "*.com.", "*.com:80", "*.*.com"];
        let malformed = ["*a.test", "a.*.test", "*..a.test", "*.a.test:*", "a.test"];
        let addresses = ["*.0.0.1", "*.10.0.0.1", "10.0.0.*", "*.[::ffff:10.0.0.1]"];
        for text in too_wide.into_iter().chain(malformed).chain(addresses) {
            assert!(text.parse::<Wildcard>().is_err(), "{text:?}");
        }
    }
}
