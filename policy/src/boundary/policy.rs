//! Everything that a confined program is given.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fmt;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Access, Grant, Guarantee, Room, Rooms, system};

/// Who may connect to the gateway.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Reach {
    /// The process that the sandbox started, and none of its children. macOS cannot tell them
    /// apart, and takes this as `Everyone`; the proof says so.
    Agent,
    /// Every confined process.
    Everyone,
}

impl Reach {
    /// Whether the children of the started process may connect too.
    pub fn admits_tools(self) -> bool {
        match self {
            Self::Agent => false,
            Self::Everyone => true,
        }
    }
}

/// Whose use of files and programs is reported.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Watch {
    /// Every confined process but the one that the sandbox started. Calls that only examine a
    /// path, such as `stat`, are left out.
    Tools,
    /// Every confined process.
    Everyone,
    /// Every confined process, but only for paths that, read as text, no grant allows.
    Refusals,
    /// As `Refusals`, but of the calls that only examine a path it hears `statx` alone. A signal
    /// can fail a call that waits to be heard, and a shell would take that for a missing file.
    Hints,
}

/// Which of one process's paths a [`Watch`] reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reported {
    /// None.
    Nothing,
    /// Those that no grant allows.
    Ungranted,
    /// All.
    Everything,
}

impl Watch {
    /// What is reported of the process that the sandbox started, or else of any other.
    pub fn reports(self, is_agent: bool) -> Reported {
        match self {
            Self::Tools if is_agent => Reported::Nothing,
            Self::Tools | Self::Everyone => Reported::Everything,
            Self::Refusals | Self::Hints => Reported::Ungranted,
        }
    }
}

/// Bounds on what a confined process tree may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Limits {
    /// How many processes and threads may live at once, on Linux. With namespaces, an ordinary
    /// user's next fork fails. Otherwise the run is ended moments after it has passed the cap.
    pub processes: u32,
    /// The length, in bytes, to which a file may be written.
    pub file_size: u64,
    /// How many bytes its private `/tmp`, `/dev/shm` and temporary folders may hold together, if
    /// not half of the host's memory.
    pub scratch: Option<u64>,
    /// How many bytes of private, writable memory each process may map. It binds on Linux only.
    pub memory: Option<u64>,
    /// How many bytes of memory all of its processes and private folders may take together.
    pub total_memory: Option<u64>,
}

/// What a confined program is given. Whatever is not named here is denied.
///
/// ```
/// use oqx_policy::boundary::{Guarantee, Policy};
///
/// let policy = Policy::new().read("src").scratch("/var/tmp/job").env("TMPDIR", "/var/tmp/job");
/// assert!(policy.requires(Guarantee::Network));
/// assert!(!policy.requires(Guarantee::Hide));
/// assert!(policy.require(Guarantee::Hide).requires(Guarantee::Hide));
/// ```
#[derive(Clone)]
#[must_use]
pub struct Policy {
    grants: Vec<Grant>,
    variables: BTreeMap<OsString, OsString>,
    folder: PathBuf,
    gateway: Option<(SocketAddr, Reach)>,
    watch: Option<Watch>,
    private_output: bool,
    protected: Vec<PathBuf>,
    temporary: Vec<PathBuf>,
    waived: BTreeSet<Guarantee>,
    required: BTreeSet<Guarantee>,
    limits: Limits,
    room: Rooms,
}

impl Policy {
    /// Grants the system's programs and libraries and a few files of `/etc` and `/dev`.
    pub fn new() -> Self {
        Self {
            grants: system::grants(),
            variables: BTreeMap::new(),
            folder: "/".into(),
            gateway: None,
            watch: None,
            private_output: false,
            protected: Vec::new(),
            temporary: Vec::new(),
            waived: BTreeSet::new(),
            required: BTreeSet::new(),
            limits: Limits {
                processes: 1024,
                file_size: 16 << 30,
                scratch: None,
                memory: None,
                total_memory: None,
            },
            room: Rooms::NONE,
        }
    }

    /// Allows reading a file, or all of a folder.
    pub fn read(self, path: impl Into<PathBuf>) -> Self {
        self.grant(path, Access::Read)
    }

    /// Allows reading and executing a file, or all of a folder.
    pub fn execute(self, path: impl Into<PathBuf>) -> Self {
        self.grant(path, Access::Execute)
    }

    /// Allows reading, executing and changing a file, or all of a folder.
    pub fn write(self, path: impl Into<PathBuf>) -> Self {
        self.grant(path, Access::Write)
    }

    /// Allows reading and changing a folder, but no execution and no new symbolic link there.
    pub fn scratch(self, path: impl Into<PathBuf>) -> Self {
        self.grant(path, Access::Scratch)
    }

    /// As [`write`](Self::write), for a folder that nobody reads afterwards. Where
    /// [`Room::Quota`] is given, the program works in a private copy of it.
    pub fn temporary(mut self, folder: impl Into<PathBuf>) -> Self {
        let folder = folder.into();
        self.temporary.push(folder.clone());
        self.write(folder)
    }

    fn grant(mut self, path: impl Into<PathBuf>, access: Access) -> Self {
        self.grants.push(Grant { path: path.into(), access, system: false });
        self
    }

    /// Sets a variable. The environment starts empty.
    pub fn env(mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> Self {
        self.variables.insert(name.into(), value.into());
        self
    }

    /// Passes on a variable of this process, if it is set.
    pub fn inherit_env(mut self, name: impl Into<OsString>) -> Self {
        let name = name.into();
        self.variables.extend(std::env::var_os(&name).map(|value| (name, value)));
        self
    }

    /// Sets the working folder, which is `/` otherwise. This does not grant it.
    pub fn current_dir(mut self, path: impl Into<PathBuf>) -> Self {
        self.folder = path.into();
        self
    }

    /// Allows TCP connections to one loopback address, where something must already listen.
    pub fn gateway(mut self, address: SocketAddr, reach: Reach) -> Self {
        self.gateway = Some((address, reach));
        self
    }

    /// Reports the files and programs that are asked for, where the host has a broker.
    ///
    /// To refuse a host without one, also [`require`](Self::require) [`Guarantee::Trace`].
    pub fn trace(mut self, watch: Watch) -> Self {
        self.watch = Some(watch);
        self
    }

    /// Keeps standard output and standard error from the program's children, unless it passes
    /// them on. They can otherwise write there by way of `/proc`.
    ///
    /// Use it for an agent whose output tells what its tools did. `/dev/stdout` and `/dev/stderr`
    /// then do not open on Linux.
    pub fn private_output(mut self) -> Self {
        self.private_output = true;
        self
    }

    /// Gives one kind of room, where the host can. The proof says where it cannot, and why.
    pub fn room(mut self, room: Room) -> Self {
        self.room = self.room.with(room);
        self
    }

    /// Gives every kind of [`room`](Self::room): what compilers and test suites expect.
    pub fn all_room(self) -> Self {
        Room::ALL.iter().copied().filter(|room| *room != Room::Memory).fold(self, Self::room)
    }

    /// Refuses the launch if a writable grant covers this path, which need not exist.
    pub fn protect(mut self, path: impl Into<PathBuf>) -> Self {
        self.protected.push(path.into());
        self
    }

    /// Lets the program start although this guarantee is not proven. No mechanism is taken away.
    pub fn waive(mut self, guarantee: Guarantee) -> Self {
        self.waived.insert(guarantee);
        self
    }

    /// Refuses the launch unless this guarantee is proven, even if it is also waived.
    pub fn require(mut self, guarantee: Guarantee) -> Self {
        self.required.insert(guarantee);
        self
    }

    /// Caps the processes and threads that live at once, in place of 1,024.
    pub fn max_processes(mut self, count: u32) -> Self {
        self.limits.processes = count;
        self
    }

    /// Caps the length of a written file, in place of 16 GiB.
    pub fn max_file_size(mut self, bytes: u64) -> Self {
        self.limits.file_size = bytes;
        self
    }

    /// Caps each process's private, writable memory, on Linux. It stops a program that runs away,
    /// and not one that is hostile, which can fork or map shared memory.
    pub fn max_memory(mut self, bytes: u64) -> Self {
        self.limits.memory = Some(bytes);
        self
    }

    /// Caps the memory of the whole tree, by a cgroup. Where the proof withholds
    /// [`Room::Memory`], it caps each process as [`max_memory`](Self::max_memory) does.
    pub fn max_total_memory(mut self, bytes: u64) -> Self {
        self.limits.total_memory = Some(bytes);
        self.room(Room::Memory)
    }

    /// Caps what its private `/tmp`, `/dev/shm` and [temporary](Self::temporary) folders hold
    /// together, in place of half of the host's memory.
    pub fn max_scratch(mut self, bytes: u64) -> Self {
        self.limits.scratch = Some(bytes);
        self
    }

    /// The [temporary](Self::temporary) folders.
    pub fn temporary_folders(&self) -> &[PathBuf] {
        &self.temporary
    }

    /// Every grant, the system's first.
    pub fn grants(&self) -> &[Grant] {
        &self.grants
    }

    /// Whether the launch is refused unless this guarantee is proven.
    pub fn requires(&self, guarantee: Guarantee) -> bool {
        self.required.contains(&guarantee)
            || guarantee.is_required() && !self.waived.contains(&guarantee)
    }

    /// The whole environment.
    pub fn variables(&self) -> &BTreeMap<OsString, OsString> {
        &self.variables
    }

    /// The working folder.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The [gateway](Self::gateway), if there is one.
    pub fn way_out(&self) -> Option<(SocketAddr, Reach)> {
        self.gateway
    }

    /// The [trace](Self::trace), if there is one.
    pub fn watch(&self) -> Option<Watch> {
        self.watch
    }

    /// Whether the [output is private](Self::private_output).
    pub fn has_private_output(&self) -> bool {
        self.private_output
    }

    /// The kinds of [room](Self::room) that are asked for.
    pub fn rooms(&self) -> Rooms {
        self.room
    }

    /// The paths that no writable grant may cover.
    pub fn protected(&self) -> &[PathBuf] {
        &self.protected
    }

    /// The caps on processes and on the length of a file.
    pub fn limits(&self) -> Limits {
        self.limits
    }
}

impl Default for Policy {
    fn default() -> Self {
        Self::new()
    }
}

/// Leaves out the values of variables, which may be credentials.
impl fmt::Debug for Policy {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Policy")
            .field("grants", &self.grants)
            .field("variables", &self.variables.keys())
            .field("gateway", &self.gateway)
            .field("room", &self.room)
            .field("waived", &self.waived)
            .finish_non_exhaustive()
    }
}
