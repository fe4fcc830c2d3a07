//! macOS: the launcher runs under a Seatbelt profile, which `sandbox-exec` applies.
//!
//! This backend is type-checked for macOS and has not yet run there.

mod seatbelt;
mod streams;
mod tree;

use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;

use oqx_probes::Unguarded;

use crate::plan::Brief;
use crate::wire::{self, Note};
use crate::{launcher, sys};

pub(crate) use streams::{Streams, narrow_terminals};
pub(crate) use tree::Tree;

/// The variable that makes a process the launcher. It holds the number of the keeper's socket.
const MARKER: &str = "OQX_LAUNCHER_SOCKET";

pub(crate) fn own_executable() -> io::Result<PathBuf> {
    std::env::current_exe()?.canonicalize()
}

/// `sandbox-exec` can only start a program, so the launcher is this executable once more.
pub(crate) fn take_over() {
    if let Some(keeper) = sys::handed_over(MARKER) {
        sys::exit(launch(&keeper).unwrap_or(1));
    }
}

fn launch(keeper: &UnixStream) -> io::Result<i32> {
    // Tells the keeper that the profile was applied, as opposed to refused.
    wire::send(keeper, &())?;
    let brief: Brief = wire::receive(keeper)?;
    match launcher::disinherit(&brief.plan, &[keeper.as_raw_fd()]) {
        Ok(()) => Ok(launcher::run(&brief, keeper, Unguarded::default())),
        Err(failure) => wire::send(keeper, &Note::Failed(failure)).map(|()| 1),
    }
}

/// Nothing marks a process here, so those of a keeper that is gone cannot be found. They stay
/// confined; this is part of why macOS does not prove `lifetime`.
pub(crate) fn sweep(_mark: u64) {}
