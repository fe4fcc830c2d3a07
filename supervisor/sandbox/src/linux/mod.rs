//! Linux: Landlock, seccomp and the broker, over namespaces where the host allows them.

mod broker;
mod census;
mod confine;
mod handoff;
mod landlock;
mod launch;
mod lifeline;
mod memory;
mod namespaces;
mod post;
mod processes;
mod relay;
mod room;
mod root;
mod stack;
mod start;
mod streams;
mod tick;
mod tree;

use std::io;
use std::path::PathBuf;

use crate::sys::OneThread;

pub(crate) use streams::{Streams, narrow_terminals};
pub(crate) use tree::Tree;

/// This names the running file even after an upgrade has replaced it.
pub(crate) fn own_executable() -> io::Result<PathBuf> {
    Ok("/proc/self/exe".into())
}

/// The launcher is forked, so the keeper's is the only role that a new process can have.
pub(crate) fn take_over(_: &OneThread) {}

/// Waits for a process 1 that [`Tree::end`] has left to die.
pub(crate) fn reap_the_rest() {
    processes::end_descendants(|| {});
}

/// Ends the processes of a launch whose keeper is gone.
pub(crate) fn sweep(mark: u64) {
    processes::end_marked(mark);
    memory::remove_group(mark);
}
