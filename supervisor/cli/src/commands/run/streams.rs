//! oqx's own standard streams, which become the command's.

use std::fs::File;
use std::io;

use nix::unistd::{dup2_stdin, dup2_stdout, getpgrp, tcgetpgrp};

/// Job control would stop a background job that read the terminal, but the command is in a session
/// of its own, and would get what is typed for others. As under `nohup`, reading fails instead.
pub(super) fn withhold_terminal_in_background() -> io::Result<()> {
    // A pty that no session has yet answers 0.
    if tcgetpgrp(io::stdin()).is_ok_and(|group| group.as_raw() > 0 && group != getpgrp()) {
        dup2_stdin(File::options().write(true).open("/dev/null")?)?;
    }
    Ok(())
}

/// While oqx held them, their other ends would not notice that the command had closed them.
pub(super) fn release() -> io::Result<()> {
    let null = File::options().read(true).write(true).open("/dev/null")?;
    dup2_stdin(&null)?;
    Ok(dup2_stdout(&null)?)
}
