//! Which hosts a proxy request may reach.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use hyper::{Method, Uri};
use oqx_policy::Host;

use crate::Wildcard;

/// Where the agents renew logins. A refresh token works once, so to spend it is to log its user out.
const TOKEN_DOMAINS: [&str; 5] = [
    "auth.openai.com",
    "auth0.openai.com",
    "claude.ai",
    "console.anthropic.com",
    "platform.claude.com",
];

/// Names that mean something only on this machine or its own network.
const LOCAL_DOMAINS: [&str; 9] =
    ["arpa", "corp", "home", "internal", "intranet", "lan", "local", "localdomain", "localhost"];

/// IPv4 ranges that are not on the public internet, with their prefix lengths.
const SPECIAL_V4: [([u8; 4], u32); 15] = [
    ([0, 0, 0, 0], 8),
    ([10, 0, 0, 0], 8),
    ([100, 64, 0, 0], 10),
    ([127, 0, 0, 0], 8),
    // Azure's host agent, although the address looks public.
    ([168, 63, 129, 16], 32),
    ([169, 254, 0, 0], 16),
    ([172, 16, 0, 0], 12),
    ([192, 0, 0, 0], 24),
    ([192, 0, 2, 0], 24),
    ([192, 88, 99, 0], 24),
    ([192, 168, 0, 0], 16),
    ([198, 18, 0, 0], 15),
    ([198, 51, 100, 0], 24),
    ([203, 0, 113, 0], 24),
    ([224, 0, 0, 0], 3),
];

/// On what terms a host may be reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passage {
    /// The user named it.
    Named,
    /// It is on the web, provided that all of its addresses are public.
    IfPublic,
}

/// The host that a proxy request asks for. HTTPS has to come as a `CONNECT`.
pub fn proxied_host(method: &Method, uri: &Uri) -> Option<Host> {
    let authority = uri.authority()?;
    match (method == Method::CONNECT, uri.scheme_str(), authority.port()) {
        (true, None, Some(_)) | (false, Some("http"), Some(_)) => authority.as_str().parse().ok(),
        (false, Some("http"), None) => format!("{authority}:80").parse().ok(),
        _ => None,
    }
}

/// On what terms `host` may be reached, if at all, given the `named` hosts and whether the web is open.
pub fn passage(host: &Host, named: &[Host], web: bool) -> Option<Passage> {
    if is_token_host(host) {
        None
    } else if named.contains(host) {
        Some(Passage::Named)
    } else {
        (web && is_web_site(host)).then_some(Passage::IfPublic)
    }
}

/// On what terms `host` may be reached by way of the `wildcards`, if at all.
pub fn passage_below(host: &Host, wildcards: &[Wildcard]) -> Option<Passage> {
    let is_covered = wildcards.iter().any(|wildcard| wildcard.covers(host));
    (is_covered && !is_token_host(host)).then_some(Passage::IfPublic)
}

/// Whether logins are renewed there. No setting opens such a host.
pub fn is_token_host(host: &Host) -> bool {
    is_under(host, &TOKEN_DOMAINS)
}

/// A bare address is no web site: it could be a token host's.
fn is_web_site(host: &Host) -> bool {
    [80, 443].contains(&host.port())
        && host.name().contains('.')
        && host.name().parse::<IpAddr>().is_err()
        && !is_under(host, &LOCAL_DOMAINS)
}

fn is_under(host: &Host, domains: &[&str]) -> bool {
    let mut fronts = domains.iter().filter_map(|domain| host.name().strip_suffix(domain));
    fronts.any(|front| front.is_empty() || front.ends_with('.'))
}

pub(crate) fn is_public(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(address) => is_public_v4(address),
        IpAddr::V6(address) => is_public_v6(address),
    }
}

fn is_public_v4(address: Ipv4Addr) -> bool {
    let differs = |start: [u8; 4]| address.to_bits() ^ u32::from_be_bytes(start);
    SPECIAL_V4.iter().all(|&(start, prefix)| differs(start).leading_zeros() < prefix)
}

fn is_public_v6(address: Ipv6Addr) -> bool {
    let [.., a, b, c, d] = address.octets();
    match address.segments() {
        // NAT64 leads to the IPv4 address at the end.
        [0x64, 0xff9b, 0, 0, 0, 0, ..] => is_public_v4(Ipv4Addr::new(a, b, c, d)),
        // Teredo and its neighbours, documentation, and 6to4.
        [0x2001, ..0x200 | 0xdb8, ..] | [0x2002 | 0x3fff, ..] => false,
        [first, ..] => (0x2000..0x4000).contains(&first),
    }
}
