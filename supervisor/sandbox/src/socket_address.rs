//! Reads a socket address, as a confined program hands it to Linux. It is public for the fuzzer.

use std::ffi::OsStr;
use std::net::{IpAddr, SocketAddr};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

/// What a socket address names.
pub enum Target {
    /// An IPv4 address that is mapped into IPv6 is given as IPv4.
    Internet(SocketAddr),
    /// A Unix socket's path, as it was given.
    Path(PathBuf),
    /// A Unix socket with an abstract name, or with none.
    Abstract,
    /// Another family, or too few bytes.
    Other,
}

impl Target {
    /// Reads the bytes of a `sockaddr`.
    pub fn of(raw: &[u8]) -> Self {
        let Some((family, rest)) = raw.split_first_chunk() else { return Self::Other };
        let internet = |ip: Option<IpAddr>| match rest.first_chunk().zip(ip) {
            Some((port, ip)) => {
                Self::Internet((ip.to_canonical(), u16::from_be_bytes(*port)).into())
            }
            None => Self::Other,
        };
        match u16::from_ne_bytes(*family).into() {
            libc::AF_INET => internet(bytes_at::<4>(rest, 2).map(IpAddr::from)),
            libc::AF_INET6 => internet(bytes_at::<16>(rest, 6).map(IpAddr::from)),
            libc::AF_UNIX => match rest.split(|byte| *byte == 0).next() {
                Some([]) | None => Self::Abstract,
                Some(path) => Self::Path(OsStr::from_bytes(path).into()),
            },
            _ => Self::Other,
        }
    }
}

fn bytes_at<const N: usize>(bytes: &[u8], start: usize) -> Option<[u8; N]> {
    bytes.get(start..)?.first_chunk().copied()
}
