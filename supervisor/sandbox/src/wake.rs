//! What ends each of the keeper's waits.

/// What ended a wait for the last output.
#[derive(PartialEq, Eq)]
#[cfg_attr(target_os = "macos", allow(dead_code, reason = "no stream is carried there"))]
pub(crate) enum Drain {
    Done,
    /// The time is up.
    Stuck,
    /// The supervisor's socket is readable.
    Interrupted,
}

/// What ended a wait on the confined processes.
pub(crate) enum Wake {
    /// The launcher's socket is readable.
    Launcher,
    /// The supervisor's socket is readable.
    Supervisor,
    /// The program has exited, or the keeper was asked to stop.
    Over,
}
