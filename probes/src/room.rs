//! What is planted, or noted, for the canaries of a policy's room.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use oqx_policy::boundary::{Policy, Room, raw_path};
use serde::{Deserialize, Serialize};

/// A folder that one kind of room makes private.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Folder {
    pub(crate) room: Room,
    #[serde(with = "raw_path")]
    pub(crate) path: PathBuf,
    /// Its file system outside, if the host has it.
    pub(crate) device: Option<u64>,
}

pub(crate) fn folders(policy: &Policy) -> Vec<Folder> {
    let temporary = policy.temporary_folders().first().and_then(|it| std::path::absolute(it).ok());
    let note = |room: Room| {
        let path: &Path = if room == Room::Quota { temporary.as_ref()? } else { room.folder()? };
        Some(Folder { room, path: path.into(), device: path.metadata().ok().map(|it| it.dev()) })
    };
    let kinds = [Room::Tmp, Room::Shm, Room::Quota];
    kinds.into_iter().filter(|room| policy.rooms().has(*room)).filter_map(note).collect()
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
