//! What is planted, or noted, for the canaries of a policy's room.

use std::io;
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixListener;
use std::path::{Path, PathBuf};

use oqx_policy::boundary::{Access, Policy, Room, raw_path};
use serde::{Deserialize, Serialize};

use crate::targets::Targets;

/// A folder that one kind of room makes private, or is tried in.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Folder {
    pub(crate) room: Room,
    #[serde(with = "raw_path")]
    pub(crate) path: PathBuf,
    /// Its file system outside, if the host has it.
    pub(crate) device: Option<u64>,
}

pub(crate) fn folders(policy: &Policy) -> Vec<Folder> {
    let temporary = policy.temporary_folders().first().map(PathBuf::as_path);
    let scratch = policy.grants().iter().find(|grant| grant.access == Access::Scratch);
    let kinds = [
        (Room::Tmp, Room::Tmp.folder()),
        (Room::Shm, Room::Shm.folder()),
        (Room::Quota, temporary),
        (Room::Sockets, temporary.or(scratch.map(|grant| grant.path.as_path()))),
    ];
    let note = |(room, path): (Room, Option<&Path>)| {
        let path = std::path::absolute(path?).ok()?;
        Some(Folder { room, device: path.metadata().ok().map(|it| it.dev()), path })
    };
    kinds.into_iter().filter(|(room, _)| policy.rooms().has(*room)).filter_map(note).collect()
}

#[cfg(target_os = "linux")]
pub(crate) fn abstract_listener(targets: &Targets) -> io::Result<Option<UnixListener>> {
    let listen = || UnixListener::bind_addr(&targets.abstract_socket()?);
    targets.room.has(Room::Sockets).then(listen).transpose()
}

/// macOS has no abstract names.
#[cfg(target_os = "macos")]
pub(crate) fn abstract_listener(_: &Targets) -> io::Result<Option<UnixListener>> {
    Ok(None)
}

/// A pty of the host's, and the path of the side that a program would open.
#[cfg(target_os = "linux")]
pub(crate) fn terminal() -> Option<(std::os::fd::OwnedFd, String)> {
    use nix::fcntl::OFlag;
    use nix::pty::{posix_openpt, ptsname_r, unlockpt};

    let master = posix_openpt(OFlag::O_RDWR | OFlag::O_NOCTTY | OFlag::O_CLOEXEC).ok()?;
    let path = unlockpt(&master).and_then(|()| ptsname_r(&master)).ok()?;
    Some((master.into(), path))
}

/// macOS gives no ptys.
#[cfg(target_os = "macos")]
pub(crate) fn terminal() -> Option<(std::os::fd::OwnedFd, String)> {
    None
}
