//! Runs a gate in a second process. An agent lets the command through when its hook crashes, and a
//! process that runs out of memory cannot answer for itself.

use std::io::{self, Write};
use std::process::{Command, ExitCode, Stdio};
use std::time::Duration;

use nix::sys::signal::{Signal, kill};
use nix::unistd::{getpid, getppid};

const WATCH_EVERY: Duration = Duration::from_millis(200);

/// Runs this command again with `--worker`, and passes its answer on. The error says why it gave none.
pub(super) fn delegate(input: &str) -> Result<ExitCode, String> {
    let run = || {
        let mut worker = Command::new(std::env::current_exe()?);
        worker.args(["hook", "--worker"]).args(std::env::args_os().skip(2));
        let mut worker = worker.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        worker.stdin.take().map(|mut pipe| pipe.write_all(input.as_bytes())).transpose()?;
        worker.wait_with_output()
    };
    let output = run().map_err(|error| format!("the gate could not start its worker: {error}"))?;
    if !output.status.success() {
        return Err(format!("the gate crashed or ran out of memory ({})", output.status));
    }
    // A host that has closed the stream is past caring.
    _ = io::stdout().write_all(&output.stdout);
    Ok(ExitCode::SUCCESS)
}

/// Winds the worker up once the hook that started it has been ended.
pub(super) fn end_with_parent() {
    let parent = getppid();
    // Without the thread, the worker still ends at its own time limit.
    _ = std::thread::Builder::new().spawn(move || {
        while getppid() == parent {
            std::thread::sleep(WATCH_EVERY);
        }
        kill(getpid(), Signal::SIGTERM)
    });
}
