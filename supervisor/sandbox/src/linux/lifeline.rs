//! Has the kernel end the program's process group when the keeper dies.
//!
//! A parent-death signal would not do: the program can clear it, and sheds it by `exec` from a
//! second thread. Here the keeper holds both ends of a pipe, each set to send `SIGKILL` when the
//! other closes. The program leads its session, so it cannot leave that group.

use std::io::{self, PipeReader, PipeWriter};
use std::os::fd::AsFd;

use nix::sys::signal::Signal;
use nix::unistd::Pid;

use crate::sys;

pub(super) struct Lifeline {
    _ends: (PipeReader, PipeWriter),
}

impl Lifeline {
    /// The kernel keeps the group itself and not its number, so no other group is ever signalled.
    pub(super) fn to(group: Pid) -> io::Result<Self> {
        let (reader, writer) = io::pipe()?;
        for end in [reader.as_fd(), writer.as_fd()] {
            sys::linux::signal_on_change(end, -group.as_raw(), Signal::SIGKILL)?;
        }
        Ok(Self { _ends: (reader, writer) })
    }
}
