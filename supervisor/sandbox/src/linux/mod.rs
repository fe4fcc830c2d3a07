//! Linux: Landlock, seccomp and the broker, over namespaces where the host allows them.

mod broker;
mod confine;
mod handoff;
mod landlock;
mod lifeline;
mod namespaces;
mod processes;
mod relay;
mod root;
mod stack;
mod streams;
mod tree;

use std::io;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};

use nix::fcntl::{AT_FDCWD, OFlag, OpenHow, ResolveFlag, openat2};

use crate::error::{Failure, Step};

pub(crate) use streams::{Streams, narrow_terminals};
pub(crate) use tree::Tree;

/// This names the running file even after an upgrade has replaced it.
pub(crate) fn own_executable() -> io::Result<PathBuf> {
    Ok("/proc/self/exe".into())
}

/// The launcher is forked, so the keeper's is the only role that a new process can have.
pub(crate) fn take_over() {}

/// Ends the processes of a launch whose keeper is gone.
pub(crate) fn sweep(mark: u64) {
    processes::end_marked(mark);
}

/// Opens a path that the supervisor resolved. A link that has appeared in it since is an error.
fn open_resolved(real: &Path) -> Result<OwnedFd, Failure> {
    let how = OpenHow::new().flags(OFlag::O_PATH | OFlag::O_CLOEXEC);
    openat2(AT_FDCWD, real, how.resolve(ResolveFlag::RESOLVE_NO_SYMLINKS))
        .step(format_args!("open the granted path {real:?}"))
}
