//! Has the kernel end the tree's process groups when the keeper dies, or when it asks.
//!
//! A parent-death signal would not do: the program can clear it, and sheds it by `exec` from a
//! second thread. Here the keeper holds both ends of a pipe, each set to send `SIGKILL` when the
//! other is used or closed. The kernel signals a whole group at once, so no fork outruns that.

use std::io::{self, PipeReader, PipeWriter, Write};
use std::os::fd::AsFd;

use nix::errno::Errno;
use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::Pid;

use super::processes::bears_mark;
use crate::sys;

/// The lines to groups that are gone are dropped whenever there is a multiple of this many.
const BATCH: usize = 32;
const MOST: usize = 2048;

pub(super) struct Lifelines {
    mark: u64,
    lines: Vec<Lifeline>,
}

struct Lifeline {
    group: Pid,
    _reader: PipeReader,
    writer: PipeWriter,
}

impl Lifelines {
    pub(super) fn new(mark: u64) -> Self {
        Self { mark, lines: Vec::new() }
    }

    /// Ties the group that this confined process leads, or is about to.
    pub(super) fn tie(&mut self, group: Pid) -> io::Result<()> {
        if self.lines.len().is_multiple_of(BATCH) {
            self.lines.retain(Lifeline::may_hold_any);
        }
        if self.lines.len() >= MOST {
            return Err(Errno::EAGAIN.into());
        }
        let (reader, writer) = io::pipe()?;
        let ends = [reader.as_fd(), writer.as_fd()];
        // The kernel keeps the group itself and not its number. So once the number is seen to be
        // a confined process's, no outside group can be the one that is signalled.
        ends.into_iter().try_for_each(|end| sys::linux::set_owner(end, -group.as_raw()))?;
        if !bears_mark(group, self.mark)? {
            return Err(Errno::ESRCH.into());
        }
        ends.into_iter().try_for_each(|end| sys::linux::signal_on_change(end, Signal::SIGKILL))?;
        self.lines.push(Lifeline { group, _reader: reader, writer });
        Ok(())
    }

    /// Kills every process that is in one of the groups now.
    pub(super) fn pull(&self) {
        for Lifeline { writer, .. } in &self.lines {
            // A full pipe signals all the same.
            _ = Write::write(&mut &*writer, &[0]);
        }
    }
}

impl Lifeline {
    /// In this order: only a process that still exists can yet make its group.
    fn may_hold_any(&self) -> bool {
        kill(self.group, None) != Err(Errno::ESRCH) || killpg(self.group, None) != Err(Errno::ESRCH)
    }
}
