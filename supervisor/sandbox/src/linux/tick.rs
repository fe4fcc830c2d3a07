//! The keeper's clock: a signal that comes at each [`INTERVAL`] once the canaries have run.

use std::time::{Duration, Instant};

use nix::sys::signal::{SigSet, Signal};

use crate::sys;

const INTERVAL: Duration = Duration::from_millis(20);
/// Every thread of the keeper blocks it, but in [`until_next`].
pub(super) const SIGNAL: Signal = Signal::SIGALRM;

/// Makes a call that should not wait. If it does, the next tick fails it with `EINTR`.
pub(super) fn until_next(call: impl FnOnce() -> nix::Result<()>) -> nix::Result<()> {
    let tick = SigSet::from(SIGNAL);
    tick.thread_unblock()?;
    let result = call();
    tick.thread_block().and(result)
}

/// Tells when a tick is due, even if [`until_next`] has used its signal up.
pub(super) struct Ticks(Instant);

impl Ticks {
    pub(super) fn start() -> nix::Result<Self> {
        sys::linux::interrupt_every(INTERVAL)?;
        Ok(Self(Instant::now()))
    }

    pub(super) fn take(&mut self) -> bool {
        let now = Instant::now();
        // The signal may come a little early.
        let is_due = now - self.0 >= INTERVAL * 3 / 4;
        if is_due {
            self.0 = now;
        }
        is_due
    }
}
