//! Watches on files, which Landlock does not see. The broker pins the file, sees that the program
//! may read it, and adds the watch to the program's own instance.

use std::fs;
use std::os::fd::{AsFd, OwnedFd};
use std::path::PathBuf;

use nix::errno::Errno;
use nix::fcntl::readlink;
use oqx_policy::boundary::Rooms;
use oqx_policy::boundary::syscalls::paths::WATCH;

use super::caller::{Caller, Named};
use super::opening::{open_path, pinned};
use super::store;
use crate::plan::{Brief, Plan};
use crate::resolve::is_under;
use crate::sys;

/// On `/usr/bin`, these would tell of every program that the user starts.
const OF_READERS: u32 = libc::IN_OPEN | libc::IN_ACCESS | libc::IN_CLOSE_NOWRITE;
/// The least that a kernel allows one user.
const LEAST_ALLOWANCE: u64 = 8192;

pub(super) struct Watches<'a> {
    plan: &'a Plan,
    room: Rooms,
    /// Where the program finds the canaries' grant.
    planted: PathBuf,
    /// How many more may be added, once one has been.
    left: Option<u64>,
}

impl<'a> Watches<'a> {
    pub(super) fn new(brief: &'a Brief, room: Rooms) -> Self {
        Self {
            plan: &brief.plan,
            room,
            planted: brief.scene.targets.readable_with(room),
            left: None,
        }
    }

    /// Returns the watch's number.
    pub(super) fn add(&mut self, caller: &Caller) -> nix::Result<i32> {
        let asked = caller.argument(2) as u32;
        let Named::Path(path) = caller.named(WATCH.places[0])? else { return Err(Errno::ENOENT) };
        let file = open_path(caller, &path, asked & libc::IN_DONT_FOLLOW == 0)?;
        let events = asked & self.audible(caller, &file)? & !libc::IN_DONT_FOLLOW;
        let instance = caller.copy_descriptor(caller.int(0))?;
        let left = self.left.get_or_insert_with(share_of_allowance);
        *left = left.checked_sub(1).ok_or(Errno::ENOSPC)?;
        sys::linux::add_watch(instance.as_fd(), &pinned(&file), events)
    }

    /// The events that the program may hear of this file.
    fn audible(&self, caller: &Caller, file: &OwnedFd) -> nix::Result<u32> {
        let real = PathBuf::from(readlink(&pinned(file))?);
        let readable = self.plan.grants.iter().filter(|(_, access)| access.rights().read);
        let mut readable = readable.map(|(grant, _)| &grant.real).chain([&self.planted]);
        if self.plan.lets_change(&real) || store::is_private(caller, self.room, file) {
            Ok(u32::MAX)
        } else if readable.any(|grant| is_under(&real, grant)) {
            Ok(!OF_READERS)
        } else {
            Err(Errno::EACCES)
        }
    }
}

/// All of the user's programs draw on one allowance, so a run gets half.
fn share_of_allowance() -> u64 {
    let text = fs::read_to_string("/proc/sys/fs/inotify/max_user_watches").unwrap_or_default();
    text.trim().parse().unwrap_or(LEAST_ALLOWANCE) / 2
}
