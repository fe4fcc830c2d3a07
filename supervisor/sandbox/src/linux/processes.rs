//! Finds and ends the confined processes, and never any other.
//!
//! A process is signalled on one of two grounds, neither of which can go stale:
//! - The kernel says that it is our own unreaped child, so its number cannot pass to another.
//! - It bears the launch's mark, checked after a handle to it was opened. The mark is a random
//!   value of `RLIMIT_LOCKS`, which Linux does not use, children inherit, and the filter guards.

use std::collections::HashSet;
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::{fs, io};

use nix::poll::{PollFd, PollFlags, poll};
use nix::sys::signal::{Signal, kill};
use nix::sys::wait::{Id, WaitPidFlag, waitid};
use nix::unistd::Pid;

use crate::sys;

/// The kernel's `PID_MAX_LIMIT`.
const HIGHEST_PID: i32 = 1 << 22;
/// How long to wait for one killed process to go, in milliseconds.
const DYING: u16 = 5000;

fn list() -> io::Result<impl Iterator<Item = Pid>> {
    let names = fs::read_dir("/proc")?.flatten();
    let numbers = names.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    Ok(numbers.filter(|number| *number > 0).map(Pid::from_raw))
}

fn listed() -> impl Iterator<Item = Pid> {
    list().into_iter().flatten()
}

/// Every process, but first the numbers that follow `process`: listing a busy host is slow.
pub(super) fn started_after(process: Pid) -> impl Iterator<Item = Pid> {
    let next = (1..=16).map(move |step| Pid::from_raw(process.as_raw() + step));
    next.chain(std::iter::once_with(listed).flatten())
}

fn has_child(which: Id) -> bool {
    let just_look = WaitPidFlag::WEXITED | WaitPidFlag::WNOHANG | WaitPidFlag::WNOWAIT;
    // `nix` gives `EINVAL` for a child that a real-time signal ended.
    matches!(waitid(which, just_look | WaitPidFlag::__WALL), Ok(_) | Err(nix::Error::EINVAL))
}

fn children_among(processes: impl Iterator<Item = Pid>) -> Vec<Pid> {
    processes.filter(|process| has_child(Id::Pid(*process))).collect()
}

/// Kills these children and reaps them, which makes their own children ours. Gives their statuses.
pub(super) fn end_children(children: &[Pid]) -> Vec<(Pid, i32)> {
    let ours = children_among(children.iter().copied().filter(|child| child.as_raw() > 0));
    let killed: Vec<_> = ours.into_iter().filter(|it| kill(*it, Signal::SIGKILL).is_ok()).collect();
    killed.into_iter().filter_map(|child| sys::reap(child, true).ok()?).collect()
}

/// Ends every descendant of a subreaper, one generation at a time. Each round begins with
/// `end_groups`, for those that fork faster than they can be found.
pub(super) fn end_descendants(end_groups: impl Fn()) {
    while has_child(Id::All) {
        end_groups();
        let mut children = children_among(listed());
        if children.is_empty() {
            // `hidepid` keeps a process that is not dumpable out of /proc.
            children = children_among((1..=HIGHEST_PID).map(Pid::from_raw));
        }
        if end_children(&children).is_empty() {
            return;
        }
    }
}

/// False also where the kernel does not list children.
pub(super) fn has_only_child(parent: Pid, child: Pid) -> bool {
    let children = fs::read_to_string(format!("/proc/{parent}/task/{parent}/children"));
    children.is_ok_and(|children| children.trim() == child.to_string())
}

/// Fails with `ESRCH` if there is no such process or thread.
pub(super) fn bears_mark(process: Pid, mark: u64) -> nix::Result<bool> {
    sys::linux::lock_limit(process).map(|limit| limit == mark)
}

pub(super) fn marked(mark: u64) -> impl Iterator<Item = Pid> {
    listed().filter(move |process| bears_mark(*process, mark) == Ok(true))
}

/// How many threads the marked processes have.
pub(super) fn count_threads(mark: u64) -> io::Result<u64> {
    // A folder has two links, and one more for each folder in it.
    let links = |process| fs::metadata(format!("/proc/{process}/task")).map_or(0, |it| it.nlink());
    let marked = list()?.filter(|process| bears_mark(*process, mark) == Ok(true));
    Ok(marked.map(|process| links(process).saturating_sub(2)).sum())
}

/// Ends every marked process, whoever its parent is.
pub(super) fn end_marked(mark: u64) {
    // A dead process keeps its mark until its parent reaps it.
    let mut seen = HashSet::new();
    loop {
        let found: Vec<_> = marked(mark).filter(|process| seen.insert(*process)).collect();
        if found.is_empty() {
            return;
        }
        for process in found {
            end_if_marked(process, mark);
        }
    }
}

/// Returns whether the process bore the mark and has ended.
pub(super) fn end_if_marked(process: Pid, mark: u64) -> bool {
    sys::linux::open_process(process).is_ok_and(|handle| {
        bears_mark(process, mark) == Ok(true)
            && sys::linux::kill_process(handle.as_fd()).is_ok()
            && poll(&mut [PollFd::new(handle.as_fd(), PollFlags::POLLIN)], DYING) == Ok(1)
    })
}
