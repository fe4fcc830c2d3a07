//! Waiting on the carried streams, and sizing their pipes.

use std::os::fd::BorrowedFd;

use nix::errno::Errno;
use nix::fcntl::{FcntlArg, fcntl};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

/// The usual capacity of a pipe.
pub(super) const BATCH: usize = 64 << 10;
/// No wider: all of a user's pipes share one allowance, past which each new one is tiny.
pub(super) const WIDE: usize = 256 << 10;

/// Widens the pipes of a stream that has filled one, so that it takes fewer turns to carry.
pub(super) fn widen(pipes: &[BorrowedFd]) {
    for pipe in pipes {
        if fcntl(pipe, FcntlArg::F_GETPIPE_SZ).is_ok_and(|size| size < WIDE as i32) {
            // Past the user's allowance it stays as it is, and is only slower.
            let _ = fcntl(pipe, FcntlArg::F_SETPIPE_SZ(WIDE as i32));
        }
    }
}

/// `poll`, begun anew if it is interrupted.
pub(super) fn wait(watched: &mut [PollFd], limit: PollTimeout) -> nix::Result<i32> {
    loop {
        match poll(watched, limit) {
            Err(Errno::EINTR) => {}
            other => return other,
        }
    }
}

/// Waits until `source` can be read. Returns false if `sink` has lost its reader.
pub(super) fn await_bytes(source: BorrowedFd, sink: BorrowedFd) -> nix::Result<bool> {
    let mut watched =
        [PollFd::new(source, PollFlags::POLLIN), PollFd::new(sink, PollFlags::empty())];
    wait(&mut watched, PollTimeout::NONE)?;
    Ok(watched[1].any() == Some(false))
}
