//! The cap on processes and threads.
//!
//! The kernel's own limit does not bind root, and without namespaces it counts all of the user's
//! processes. So the keeper also counts them, and ends a tree that has passed the cap.

use std::fs;
use std::time::{Duration, Instant};

use super::processes::count_threads;
use crate::plan::Plan;

/// It counts at least this often, since a container may be shown numbers that are made up.
const LONGEST_GUESS: Duration = Duration::from_secs(1);
/// The launcher and the canaries' two processes.
const CANARIES: u64 = 3;
/// How many more threads the user may start outside before forks fail inside.
const OUTSIDE_GROWTH: u64 = 4096;

/// The value for `RLIMIT_NPROC`.
pub(super) fn kernels_cap(plan: &Plan, has_namespaces: bool) -> u64 {
    let cap = u64::from(plan.limits.processes).max(CANARIES);
    match has_namespaces {
        // In a new user namespace it counts only what is inside, process 1 included.
        true => cap + 1,
        false => Host::read().map_or(u64::MAX, |host| cap + host.threads + OUTSIDE_GROWTH),
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Crowd {
    Within,
    /// Where the kernel's limit binds, the next fork fails.
    Full,
    Over,
}

pub(super) struct Census {
    cap: u64,
    mark: u64,
    /// The last count: when it was made, the host's last process number then, and its result.
    counted: (Instant, Option<u64>, u64),
}

impl Census {
    /// For a tree that is one process.
    pub(super) fn new(plan: &Plan) -> Self {
        let cap = plan.limits.processes.into();
        Self { cap, mark: plan.mark, counted: (Instant::now(), last_number(), 1) }
    }

    /// For each tick. It counts only if the host's last process number, which is cheap to read,
    /// leaves a doubt.
    pub(super) fn look(&mut self) -> Crowd {
        let now = Instant::now();
        let (then, old_number, old_count) = self.counted;
        let number = last_number();
        let born = number.zip(old_number).and_then(|(new, old)| new.checked_sub(old));
        if now - then < LONGEST_GUESS && born.is_some_and(|born| old_count + born < self.cap) {
            return Crowd::Within;
        }
        let Ok(count) = count_threads(self.mark) else { return Crowd::Over };
        self.counted = (now, number, count);
        // A count takes time, in which some exit and others are born. So one alone ends no tree.
        match count {
            _ if count < self.cap => Crowd::Within,
            _ if count > self.cap && (old_count > self.cap || count > 2 * self.cap) => Crowd::Over,
            _ => Crowd::Full,
        }
    }
}

struct Host {
    threads: u64,
    last_number: u64,
}

impl Host {
    /// The line ends in `RUNNING/THREADS LAST`.
    fn read() -> Option<Self> {
        let line = fs::read_to_string("/proc/loadavg").ok()?;
        let (threads, last) = line.trim_end().split_once('/')?.1.split_once(' ')?;
        Some(Self { threads: threads.parse().ok()?, last_number: last.parse().ok()? })
    }
}

fn last_number() -> Option<u64> {
    Host::read().map(|host| host.last_number)
}
