//! What every policy grants, so that ordinary programs start.

use super::{Access, Grant};

/// Not all of `/usr`: images keep applications in `/usr/src` and settings in `/usr/local/etc`.
const PROGRAMS: &[&str] = &[
    "/bin",
    "/sbin",
    "/lib",
    "/lib32",
    "/lib64",
    "/usr/bin",
    "/usr/sbin",
    "/usr/lib",
    "/usr/lib32",
    "/usr/lib64",
    "/usr/libexec",
    "/usr/share",
    "/usr/local/bin",
    "/usr/local/lib",
    "/usr/local/lib64",
    "/usr/local/libexec",
    "/nix/store",
    "/gnu/store",
];

/// Not `/etc/gitconfig` or the like, which can hold a token.
const DATA: &[&str] = &[
    "/usr/include",
    "/usr/local/include",
    "/usr/local/share",
    // The loader, and Debian's links between programs.
    "/etc/ld.so.cache",
    "/etc/alternatives",
    // Names of users, of this host and of the system; the time zone.
    "/etc/passwd",
    "/etc/group",
    "/etc/nsswitch.conf",
    "/etc/hosts",
    "/etc/os-release",
    "/etc/localtime",
    // Public certificates and TLS defaults, without the private keys beside them.
    "/etc/ssl/certs",
    "/etc/ssl/cert.pem",
    "/etc/ssl/openssl.cnf",
    "/etc/pki/tls/certs",
    "/etc/pki/tls/cert.pem",
    "/etc/pki/tls/openssl.cnf",
    "/etc/pki/ca-trust/extracted",
    "/etc/ca-certificates/extracted",
    "/etc/crypto-policies",
    // Python fails on these where they exist and cannot be read.
    "/etc/mime.types",
    "/etc/python3.10",
    "/etc/python3.11",
    "/etc/python3.12",
    "/etc/python3.13",
    "/etc/python3.14",
    "/dev/random",
    "/dev/urandom",
];

const DEVICES: &[&str] = &["/dev/null", "/dev/zero", "/dev/full"];

pub(super) fn grants() -> Vec<Grant> {
    [(PROGRAMS, Access::Execute), (DATA, Access::Read), (DEVICES, Access::Device)]
        .into_iter()
        .flat_map(|(paths, access)| {
            paths.iter().map(move |path| Grant { path: path.into(), access, system: true })
        })
        .collect()
}
