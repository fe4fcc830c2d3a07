//! The calls that the canaries need and that have no safe form. All of the crate's `unsafe` is here.

#![allow(unsafe_code, reason = "this module is the fence around it")]

#[cfg(target_os = "linux")]
pub(crate) mod linux;
#[cfg(target_os = "macos")]
pub(crate) mod macos;

use std::io;
use std::os::fd::RawFd;
use std::ptr::{null, null_mut};

use nix::errno::Errno;

/// Fails unless the descriptor is open.
pub(crate) fn check_open(descriptor: RawFd) -> io::Result<()> {
    // SAFETY: this only reads a descriptor's flags.
    Errno::result(unsafe { libc::fcntl(descriptor, libc::F_GETFD) })?;
    Ok(())
}

/// A System V shared memory segment that lasts while it is attached, so a crash leaves nothing.
#[derive(Debug)]
pub(crate) struct Segment {
    id: i32,
    address: usize,
}

impl Segment {
    pub(crate) fn new() -> Option<Self> {
        // SAFETY: a new private segment, mapped where the kernel chooses and never accessed.
        unsafe {
            let id = Errno::result(libc::shmget(libc::IPC_PRIVATE, 1, 0o600)).ok()?;
            let address = libc::shmat(id, null(), libc::SHM_RDONLY) as usize;
            libc::shmctl(id, libc::IPC_RMID, null_mut());
            (address != usize::MAX).then(|| Self { id, address })
        }
    }

    pub(crate) fn id(&self) -> i32 {
        self.id
    }
}

impl Drop for Segment {
    fn drop(&mut self) {
        // SAFETY: `shmat` returned this address, and nothing points into the segment.
        unsafe { libc::shmdt(self.address as *const _) };
    }
}
