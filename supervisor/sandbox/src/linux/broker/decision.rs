//! What the broker makes of one call.

use std::os::fd::OwnedFd;

use nix::errno::Errno;
use nix::fcntl::OFlag;
use oqx_policy::boundary::Room;

use crate::wire::Asked;

/// What the broker tells the kernel.
pub(super) enum Answer {
    /// Carry the call out, under Landlock.
    Proceed,
    /// The broker has dealt with it, and this is its result.
    Return(nix::Result<()>),
    /// Likewise, for a call that returns a number.
    Number(i32),
    /// The broker has opened this for it, and the call had these flags.
    Open(OwnedFd, OFlag),
    /// Finding the answer may take any time, and so needs a thread.
    Later(Box<dyn FnOnce() -> Answer + Send>),
}

/// An answer, and what the supervisor is to hear of the call.
pub(super) struct Decision {
    pub(super) answer: Answer,
    pub(super) call: &'static str,
    pub(super) asked: Vec<Asked>,
}

impl From<Answer> for Decision {
    fn from(answer: Answer) -> Self {
        Self { answer, call: "", asked: Vec::new() }
    }
}

impl Decision {
    /// Refuses a use of room that was asked for, and that the host cannot give.
    pub(super) fn lacking(room: Room, error: Errno, call: &'static str) -> Self {
        Self::refusal(error, call, Asked::Forbidden(room.what().into()))
    }

    pub(super) fn refusal(error: Errno, call: &'static str, asked: Asked) -> Self {
        Self { answer: Answer::Return(Err(error)), call, asked: vec![asked] }
    }
}
