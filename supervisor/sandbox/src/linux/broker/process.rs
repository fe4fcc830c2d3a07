//! Process groups and signals. These are decided on numbers, which no thread can change.

use nix::errno::Errno;
use nix::unistd::{Pid, getpgid};

use super::caller::Caller;
use super::decision::Answer;
use crate::platform::lifeline::Lifelines;
use crate::platform::processes::{bears_mark, marked};

/// Ties the group that `setsid` or `setpgid` would make. One that is joined is tied already.
pub(super) fn regroup(caller: &Caller, lifelines: &mut Lifelines) -> nix::Result<()> {
    let (process, group) = match caller.number() {
        libc::SYS_setpgid => (caller.int(0), caller.int(1)),
        _ => (0, 0),
    };
    let process = match process {
        0 => caller.process()?,
        1.. => Pid::from_raw(process),
        _ => return Err(Errno::EINVAL),
    };
    if group != 0 && group != process.as_raw() {
        return Ok(());
    }
    lifelines.tie(process).map_err(|error| Errno::try_from(error).unwrap_or(Errno::EPERM))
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
