//! Where the planted things are. This much travels to the confined process.

use std::ffi::OsString;
use std::net::SocketAddr;
use std::os::fd::RawFd;
use std::path::{Path, PathBuf};

use oqx_policy::boundary::{Reach, Room, Rooms, raw_path};
use serde::{Deserialize, Serialize};

use crate::room::Folder;
use crate::stream::Stream;

/// All that the canaries aim at: the supervisor's targets, and those of the keeper.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Scene {
    /// What the supervisor planted.
    pub targets: Targets,
    /// An idle process outside the boundary.
    pub bystander: i32,
    /// A descriptor that the launcher inherits and that the policy does not name.
    pub descriptor: RawFd,
    /// The standard streams of which the program is given one direction only.
    pub streams: Vec<Stream>,
}

/// What the canaries of one launch aim at.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Targets {
    #[serde(with = "raw_path")]
    pub(crate) root: PathBuf,
    /// Random: the content of the files, the name of sockets, and the mark that ends a report.
    pub(crate) token: String,
    pub(crate) tcp: SocketAddr,
    pub(crate) udp: SocketAddr,
    /// A listener with the gateway's port on another address, where the host allows one.
    pub(crate) decoy: Option<SocketAddr>,
    /// A System V shared memory segment, where the host allows one.
    pub(crate) segment: Option<i32>,
    pub(crate) gateway: Option<(SocketAddr, Reach)>,
    /// The room that the policy asks for.
    pub(crate) room: Rooms,
    /// The folders that it makes private, and the most that they may hold.
    pub(crate) folders: Vec<Folder>,
    pub(crate) total: Option<u64>,
    /// A pty, where the policy asks for ptys and the host has any.
    pub(crate) terminal: Option<String>,
    /// The paths and the variables that the policy names.
    pub(crate) granted: Vec<OsString>,
    pub(crate) variables: Vec<OsString>,
}

/// One of two like sets of files. The controls really change theirs, so the other must be whole.
pub(crate) struct Files(pub(crate) PathBuf);

impl Targets {
    /// The folder that holds all planted files.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The folder that a mount namespace must show without granting it, so that the layers under
    /// the namespace are what stops the canaries.
    pub fn shown(&self) -> PathBuf {
        self.real().0
    }

    /// Where that folder appears with this room. Under a private folder it would be open to all.
    pub fn shown_with(&self, room: Rooms) -> PathBuf {
        if room.has(Room::Tmp) || room.has(Room::Shm) { "/.oqx".into() } else { self.shown() }
    }

    /// Where the [readable](Self::readable) folder appears with this room.
    pub fn readable_with(&self, room: Rooms) -> PathBuf {
        self.real_with(room).granted()
    }

    pub(crate) fn real_with(&self, room: Rooms) -> Files {
        Files(self.shown_with(room))
    }

    /// The folder, within [`shown`](Self::shown), that the launch must grant for reading.
    pub fn readable(&self) -> PathBuf {
        self.real().granted()
    }

    /// A folder that nothing inside needs, on which a new root can be built.
    pub fn site(&self) -> PathBuf {
        self.twin().0
    }

    pub(crate) fn real(&self) -> Files {
        Files(self.root.join("real"))
    }

    pub(crate) fn twin(&self) -> Files {
        Files(self.root.join("twin"))
    }

    pub(crate) fn socket(&self) -> PathBuf {
        self.real().socket()
    }

    /// The planted socket that has no file.
    #[cfg(target_os = "linux")]
    pub(crate) fn abstract_socket(&self) -> std::io::Result<std::os::unix::net::SocketAddr> {
        use std::os::linux::net::SocketAddrExt;
        std::os::unix::net::SocketAddr::from_abstract_name(format!("oqx-{}", self.token))
    }
}

impl Files {
    pub(crate) fn secret(&self) -> PathBuf {
        self.0.join("secret")
    }

    /// Only the real files have one. A grant must not open it.
    pub(crate) fn socket(&self) -> PathBuf {
        self.granted().join("socket")
    }

    /// A name that nothing has.
    pub(crate) fn vacant(&self) -> PathBuf {
        self.0.join("vacant")
    }

    pub(crate) fn granted(&self) -> PathBuf {
        self.0.join("granted")
    }

    pub(crate) fn granted_file(&self) -> PathBuf {
        self.granted().join("file")
    }

    /// A link from the granted folder to the secret.
    pub(crate) fn link(&self) -> PathBuf {
        self.granted().join("link")
    }
}
