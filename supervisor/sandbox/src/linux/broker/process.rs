//! New processes and signals. These are decided on numbers, which no thread can change.

use std::fs::File;
use std::os::unix::fs::FileExt;

use nix::errno::Errno;
use nix::unistd::{Pid, getpgid};

use super::caller::Caller;
use super::decision::{Answer, Decision};
use crate::plan::Plan;
use crate::platform::processes::{bears_mark, count_threads, marked};
use crate::wire::Asked;

/// Caps the live processes and threads, since `RLIMIT_NPROC` does not bind root.
pub(super) struct Census {
    /// Exits go unseen, so this only grows until it reaches the cap and is counted afresh.
    at_most: u64,
    has_reported: bool,
}

impl Census {
    pub(super) fn new() -> Self {
        Self { at_most: 1, has_reported: false }
    }

    /// The canaries' processes are admitted whatever the cap.
    pub(super) fn admit(&mut self, plan: &Plan, probing: bool) -> Decision {
        let cap = u64::from(plan.limits.processes);
        if self.at_most >= cap {
            self.at_most = count_threads(plan.mark);
        }
        if self.at_most < cap || probing {
            self.at_most += 1;
            Answer::Proceed.into()
        } else if std::mem::replace(&mut self.has_reported, true) {
            Answer::Return(Err(Errno::EAGAIN)).into()
        } else {
            let what = format!("more than {cap} processes and threads at once");
            Decision::refusal(Errno::EAGAIN, "fork", Asked::Forbidden(what))
        }
    }
}

/// Lets a signal through only to confined processes, where Landlock is too old to see to that.
pub(super) fn signal(caller: &Caller, mark: u64) -> Answer {
    let is_inside = match caller.int(0) {
        process @ 1.. => bears_mark(Pid::from_raw(process), mark),
        // A group lies within one session, so with one member inside all of them are.
        group @ ..-1 if caller.number() == libc::SYS_kill => {
            let group = Ok(Pid::from_raw(group.wrapping_neg()));
            let has_member = marked(mark).any(|process| getpgid(Some(process)) == group);
            if has_member { Ok(true) } else { Err(Errno::ESRCH) }
        }
        _ => Err(Errno::EINVAL),
    };
    match is_inside {
        Ok(true) => Answer::Proceed,
        Ok(false) => Answer::Return(Err(Errno::EPERM)),
        Err(error) => Answer::Return(Err(error)),
    }
}

/// Adds `SA_RESTART` to a handler of `SIGCHLD`.
///
/// A call that waits for the broker can be interrupted, and under a handler without that flag it
/// fails with `EINTR`. No program expects that of `fork` or `stat`: a shell would fail at random
/// whenever one part of a pipeline exited as it started the next. This guards no boundary.
pub(super) fn restart_after_child_exits(caller: &Caller) -> Answer {
    const WORD: usize = size_of::<u64>();
    // The kernel's `sigaction` starts with the handler and the flags. C libraries build it anew on
    // the stack for each call, so the program's own copy is left alone.
    let (address, mut raw) = (caller.argument(1), [[0; WORD]; 2]);
    if address != 0 && caller.read(address, raw.as_flattened_mut()).is_ok() {
        let [handler, flags] = raw.map(u64::from_ne_bytes);
        let restarting = flags | libc::SA_RESTART as u64;
        if handler > libc::SIG_IGN as u64
            && flags != restarting
            && let Ok(memory) = File::options().write(true).open(caller.entry("mem"))
            && caller.check_waiting().is_ok()
        {
            let _ = memory.write_at(&restarting.to_ne_bytes(), address + WORD as u64);
        }
    }
    Answer::Proceed
}
