//! What a standard stream is, and so how it may reach the program.

use std::fs::{self, File, Metadata};
use std::io::{self, IsTerminal};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::PathBuf;

use nix::fcntl::{FcntlArg, OFlag, fcntl};
use nix::sys::socket::{SockType, getsockopt, sockopt};

use super::standard::Standard;
use crate::plan::Plan;
use crate::resolve::is_under;
use crate::step::{At, Failure, KeeperStep};

/// `/dev/null`, `/dev/zero` and `/dev/full`, which every policy grants in both directions.
const BLANKS: [u64; 3] = [libc::makedev(1, 3), libc::makedev(1, 5), libc::makedev(1, 7)];
/// `/dev/ptmx`. To write to it is to type.
const MASTER: u64 = libc::makedev(5, 2);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// With a name or without.
    Pipe,
    Socket,
    /// A regular file or a disk.
    File,
    /// A file that is in no folder, and that Landlock therefore does not see.
    MemoryFile,
    Terminal,
    Blank,
    Device,
}

/// How a stream reaches the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Passage {
    /// As it is: the program was given the other direction too.
    BothWays,
    /// As it is: it is open one way, and Landlock keeps it from being opened the other.
    Direct,
    /// As a file of its own that can only be read, whose position is passed back afterwards.
    Reopened,
    /// By the keeper.
    Carried,
}

/// A stream as the keeper was given it.
pub(super) struct Outside {
    pub(super) place: Standard,
    pub(super) file: File,
    pub(super) kind: Kind,
    /// Its device and inode.
    pub(super) identity: (u64, u64),
    /// Whether the same thing is also a stream of the other direction.
    has_twin: bool,
    flags: OFlag,
}

pub(super) fn examine_all() -> Result<[Outside; 3], Failure> {
    let [input, output, error] = Standard::ALL
        .map(|place| Outside::examine(place).at(KeeperStep::ExamineStream(place.name().into())));
    let (mut input, mut output, mut error) = (input?, output?, error?);
    output.has_twin = output.identity == input.identity;
    error.has_twin = error.identity == input.identity;
    input.has_twin = output.has_twin || error.has_twin;
    Ok([input, output, error])
}

impl Outside {
    fn examine(place: Standard) -> io::Result<Self> {
        let file = place.copy()?;
        let metadata = file.metadata()?;
        let flags = OFlag::from_bits_retain(fcntl(&file, FcntlArg::F_GETFL)?);
        let kind = kind(&file, &metadata, flags).map_err(|what| {
            io::Error::other(format!("it is {what}. Use a file, a pipe, a terminal or /dev/null"))
        })?;
        let identity = (metadata.dev(), metadata.ino());
        Ok(Self { place, file, kind, identity, has_twin: false, flags })
    }

    pub(super) fn passage(&self, plan: &Plan) -> Passage {
        let is_input = self.place == Standard::Input;
        let is_private = plan.private_output && !is_input;
        // A private output is always carried, so it gives the input's file no second direction.
        let has_both = || self.has_twin && !plan.private_output || self.is_granted(plan);
        // A log is only added to. Its descriptor could also cut it short or write over it.
        let is_log = !is_input && self.flags.contains(OFlag::O_APPEND);
        match self.kind {
            Kind::Blank => Passage::BothWays,
            Kind::Pipe | Kind::Socket => Passage::Carried,
            Kind::File | Kind::Terminal | Kind::Device if is_private => Passage::Carried,
            Kind::Terminal if self.has_twin => Passage::BothWays,
            Kind::File | Kind::MemoryFile if !self.works() => Passage::Carried,
            Kind::MemoryFile if is_input => Passage::Reopened,
            Kind::MemoryFile => Passage::Carried,
            // A program that can read its own output must be able to tell that it is the same
            // file, as `cat` and `grep` do, or it feeds on it without end.
            Kind::File if has_both() => Passage::BothWays,
            Kind::File if is_log => Passage::Carried,
            Kind::File if is_input && !self.is_one_way() => Passage::Reopened,
            Kind::File | Kind::Terminal | Kind::Device if !self.is_one_way() => Passage::Carried,
            Kind::Terminal | Kind::Device if self.has_twin || self.is_granted(plan) => {
                Passage::BothWays
            }
            Kind::File | Kind::Terminal | Kind::Device => Passage::Direct,
        }
    }

    pub(super) fn needs_narrowing(&self) -> bool {
        self.kind == Kind::Terminal
            && !self.has_twin
            && self.flags & OFlag::O_ACCMODE == OFlag::O_RDWR
    }

    /// The link in `/proc` by which it can be opened anew.
    pub(super) fn link(&self) -> PathBuf {
        link(&self.file)
    }

    /// Whether it is open in its own direction at all.
    fn works(&self) -> bool {
        self.is_one_way() || self.flags & OFlag::O_ACCMODE == OFlag::O_RDWR
    }

    fn is_one_way(&self) -> bool {
        let wanted = if self.place == Standard::Input { OFlag::O_RDONLY } else { OFlag::O_WRONLY };
        self.flags & OFlag::O_ACCMODE == wanted
    }

    /// Whether a grant gives the other direction.
    fn is_granted(&self, plan: &Plan) -> bool {
        let Ok(path) = fs::read_link(self.link()) else { return false };
        let mut covering = plan.grants.iter().filter(|(grant, _)| is_under(&path, &grant.real));
        covering.any(|(_, access)| self.place != Standard::Input || access.writes())
    }
}

/// A file that was removed has no name either, but Landlock still knows its folder.
pub(crate) fn is_memory_file(file: &File) -> bool {
    let is_marked = |name: PathBuf| name.as_os_str().as_encoded_bytes().starts_with(b"/memfd:");
    file.metadata().is_ok_and(|it| it.nlink() == 0)
        && fs::read_link(link(file)).is_ok_and(is_marked)
}

pub(super) fn link(file: &File) -> PathBuf {
    format!("/proc/self/fd/{}", file.as_raw_fd()).into()
}

/// The error says what it is, if it is no stream of bytes.
fn kind(file: &File, metadata: &Metadata, flags: OFlag) -> Result<Kind, &'static str> {
    let kind = metadata.file_type();
    if kind.is_dir() {
        // From there, `..` leads to all that a namespace hides.
        Err("a folder")
    } else if flags.contains(OFlag::O_PATH) {
        Err("only a handle to a path")
    } else if kind.is_fifo() {
        Ok(Kind::Pipe)
    } else if kind.is_socket() {
        match getsockopt(file, sockopt::SockType) {
            Ok(SockType::Stream) => Ok(Kind::Socket),
            _ => Err("a socket for messages"),
        }
    } else if kind.is_char_device() {
        match metadata.rdev() {
            MASTER => Err("the master side of a terminal"),
            device if BLANKS.contains(&device) => Ok(Kind::Blank),
            _ if file.is_terminal() => Ok(Kind::Terminal),
            _ => Ok(Kind::Device),
        }
    } else if is_memory_file(file) {
        Ok(Kind::MemoryFile)
    } else if fs::read_link(link(file)).is_ok_and(|name| name.is_absolute()) {
        Ok(Kind::File)
    } else {
        Err("a handle to an object of the kernel")
    }
}
