//! What programs try by themselves and do well without. No hint names it.

use std::path::Path;

/// Paths, and all that is under them.
const PLACES: &[&str] = &[
    // A grant here would open other processes or devices, and the names mean something else to oqx.
    "/proc",
    "/sys",
    "/dev",
    // Name services, which oqx stands in for.
    "/etc/gai.conf",
    "/etc/host.conf",
    "/etc/resolv.conf",
    "/run/systemd",
    "/var/lib/sss",
    "/var/run/nscd",
    // Where one library or another looks for certificates. The system's are granted.
    "/etc/gnutls",
    "/etc/pki",
    "/etc/ssl",
    "/usr/local/ssl",
    // Descriptions of the host.
    "/etc/debian_version",
    "/etc/machine-id",
    "/etc/timezone",
    "/etc/selinux",
    "/etc/locale.alias",
    "/etc/terminfo",
];

/// The start-up files of shells and tools, by how their paths end.
const SETTINGS: &[&str] = &[
    "/etc/bash.bashrc",
    "/etc/gitattributes",
    "/etc/gitconfig",
    "/etc/inputrc",
    "/etc/manpath.config",
    "/etc/mavenrc",
    "/etc/profile",
    "/etc/zsh/zshenv",
    "npmrc",
    "openssl.cnf",
    "pip.conf",
    ".cargo/credentials.toml",
    "maven/settings.xml",
    "conf/settings.xml",
    // Locks and tallies beside a cache that nothing inside can change.
    ".package-cache",
    ".package-cache-mutate",
    ".global-cache",
    "CACHEDIR.TAG",
];

pub(super) fn include(path: &Path) -> bool {
    PLACES.iter().any(|place| path.starts_with(place))
        || SETTINGS.iter().any(|end| path.ends_with(end))
        || path.iter().filter_map(|part| part.to_str()).any(is_scratch)
}

/// Python's bytecode, and the counters that Java publishes.
fn is_scratch(name: &str) -> bool {
    name == "__pycache__" || name.starts_with("hsperfdata_")
}

/// A home, which shells find in the list of users and look at as they start.
pub(super) fn is_a_home(path: &Path) -> bool {
    path == Path::new("/root") || path.parent() == Some(Path::new("/home"))
}
