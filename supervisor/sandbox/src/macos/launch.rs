//! The launcher's start, under the profile.

use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;

use oqx_policy::boundary::Rooms;
use oqx_probes::Early;

use crate::launcher::{self, Confined};
use crate::plan::Brief;
use crate::sys::{self, OneThread};
use crate::wire::{self, Note};

/// The variable that makes a process the launcher. It holds the number of the keeper's socket.
pub(super) const MARKER: &str = "OQX_LAUNCHER_SOCKET";

pub(crate) fn own_executable() -> io::Result<PathBuf> {
    std::env::current_exe()?.canonicalize()
}

/// `sandbox-exec` can only start a program, so the launcher is this executable once more.
pub(crate) fn take_over(alone: &OneThread) {
    if let Some(keeper) = sys::handed_over(alone, MARKER) {
        sys::exit(launch(alone, &keeper).unwrap_or(1));
    }
}

fn launch(alone: &OneThread, keeper: &UnixStream) -> io::Result<i32> {
    // Tells the keeper that the profile was applied, as opposed to refused.
    wire::send(keeper, &())?;
    let brief: Brief = wire::receive(keeper)?;
    let closed = launcher::close_descriptors(alone, &brief.plan, &[keeper.as_raw_fd()]);
    match closed.and_then(|()| launcher::disinherit(alone, &brief.plan)) {
        Ok(()) => {
            let confined = Confined { alone, keeper, room: Rooms::NONE, seal };
            let mut early = Early::default();
            early.try_grants(&brief.scene, Rooms::NONE);
            Ok(confined.prove_and_execute(&brief, early))
        }
        Err(failure) => wire::send(keeper, &Note::Failed(failure)).map(|()| 1),
    }
}

/// A process starts with hundreds of gigabytes of address space, so its memory comes on top.
fn seal(memory: u64) -> io::Result<u64> {
    sys::forbid_forks()?;
    Ok(sys::address_space()?.saturating_add(memory))
}
