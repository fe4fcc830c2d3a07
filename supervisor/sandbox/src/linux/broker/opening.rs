//! A call that opens a file, for the cases in which the broker opens it in the caller's place.

use std::os::fd::{AsRawFd, OwnedFd, RawFd};
use std::path::{Path, PathBuf};

use nix::errno::Errno;
use nix::fcntl::{OFlag, OpenHow, ResolveFlag, open, openat2};
use nix::sys::stat::{FileStat, Mode};
use oqx_policy::boundary::syscalls::paths::{self, PathCall, Purpose};

use super::caller::{Caller, Named};
use super::decision::Answer;

pub(super) const HANDLE: OFlag = OFlag::O_PATH.union(OFlag::O_CLOEXEC);
/// `openat2` gives up on a path with `..` if anything anywhere is renamed at that moment.
const TRIES: usize = 16;
const STREAMS: [&str; 3] = ["/dev/stdin", "/dev/stdout", "/dev/stderr"];

/// The broker's own copy of the call's arguments.
pub(super) struct Opening {
    pub(super) path: PathBuf,
    pub(super) flags: OFlag,
    pub(super) mode: u32,
}

impl Opening {
    /// `None` if the call opens nothing, or only a handle to a path.
    pub(super) fn read(caller: &Caller, call: &PathCall) -> Option<Self> {
        let (flags, mode) = match call.purpose {
            Purpose::Open(flags) => (caller.int(flags), caller.int(flags + 1)),
            Purpose::Write if call.name == paths::CREAT => {
                (libc::O_CREAT | libc::O_WRONLY | libc::O_TRUNC, caller.int(1))
            }
            Purpose::Write | Purpose::Execute | Purpose::Inspect | Purpose::Alter(_) => {
                return None;
            }
        };
        let Ok(Named::Path(path)) = caller.named(call.places[0]) else { return None };
        let flags = OFlag::from_bits_retain(flags);
        (!flags.contains(OFlag::O_PATH)).then_some(Self { path, flags, mode: mode as u32 })
    }

    /// A handle to the file that the call would open, if that exists.
    pub(super) fn find(&self, caller: &Caller) -> nix::Result<OwnedFd> {
        let is_new = self.flags.contains(OFlag::O_CREAT | OFlag::O_EXCL);
        let follows = !is_new && !self.flags.contains(OFlag::O_NOFOLLOW);
        match descriptor_named(&self.path).filter(|_| follows) {
            Some(descriptor) => open(&caller.link_to(descriptor), HANDLE, Mode::empty()),
            None => open_path(caller, &self.path, follows),
        }
    }

    /// Opens the very file that `handle` leads to, as the call asks.
    pub(super) fn reopen(&self, handle: &OwnedFd) -> nix::Result<OwnedFd> {
        if self.flags.contains(OFlag::O_CREAT | OFlag::O_EXCL) {
            return Err(Errno::EEXIST);
        }
        open(&pinned(handle), self.own_flags() - OFlag::O_CREAT - OFlag::O_NOFOLLOW, Mode::S_IRUSR)
    }

    /// The call's flags, as they are safe in the keeper.
    pub(super) fn own_flags(&self) -> OFlag {
        (self.flags | OFlag::O_CLOEXEC | OFlag::O_NOCTTY) - OFlag::O_ASYNC
    }

    /// Makes `opened` the call's result.
    pub(super) fn answer(&self, opened: nix::Result<OwnedFd>) -> Answer {
        match opened {
            Ok(file) => Answer::Open(file, self.flags),
            Err(error) => Answer::Return(Err(error)),
        }
    }
}

/// Resolves within the caller's root, so that a namespace hides as much as it does from the caller.
pub(super) fn open_path(caller: &Caller, path: &Path, follow: bool) -> nix::Result<OwnedFd> {
    let root = open(&caller.entry("root"), HANDLE, Mode::empty())?;
    let how = OpenHow::new()
        .flags(if follow { HANDLE } else { HANDLE | OFlag::O_NOFOLLOW })
        .resolve(ResolveFlag::RESOLVE_IN_ROOT | ResolveFlag::RESOLVE_NO_MAGICLINKS);
    let mut tries = (0..TRIES).map(|_| openat2(&root, path, how));
    tries.find(|opened| !matches!(opened, Err(Errno::EAGAIN))).unwrap_or(Err(Errno::EAGAIN))
}

pub(super) fn is_same(one: &FileStat, other: &FileStat) -> bool {
    (one.st_dev, one.st_ino) == (other.st_dev, other.st_ino)
}

/// This leads to the opened file itself, even if that is a link or has been moved.
pub(super) fn pinned(handle: &OwnedFd) -> PathBuf {
    format!("/proc/self/fd/{}", handle.as_raw_fd()).into()
}

/// The caller's descriptor that a path such as `/dev/stdout` stands for.
pub(super) fn descriptor_named(path: &Path) -> Option<RawFd> {
    if let Some(stream) = STREAMS.iter().position(|name| path == Path::new(name)) {
        return Some(stream as RawFd);
    }
    let number = path.strip_prefix("/proc/self/fd").or(path.strip_prefix("/dev/fd")).ok()?;
    number.to_str()?.parse().ok()
}
