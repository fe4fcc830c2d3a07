//! Running a command to its end, with a deadline, and looking at how it went.

use std::fs::File;
use std::io::{Read, Seek, Write};
use std::process::{Command, ExitStatus};
use std::thread::sleep;
use std::time::{Duration, Instant};

use serde_json::Value;

/// Long enough for a loaded machine: it only turns a hang into a failure.
const PATIENCE: Duration = Duration::from_secs(120);

#[derive(Debug)]
pub(crate) struct Outcome {
    pub(crate) status: ExitStatus,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Outcome {
    /// Asserts the exit code.
    #[track_caller]
    pub(crate) fn exits(self, code: i32) -> Self {
        assert_eq!(self.status.code(), Some(code), "\n{}\n{}", self.stdout, self.stderr);
        self
    }

    /// Asserts that either stream holds `text`.
    #[track_caller]
    pub(crate) fn says(self, text: &str) -> Self {
        assert!(self.mentions(text), "no {text:?} in:\n{}\n{}", self.stdout, self.stderr);
        self
    }

    pub(crate) fn mentions(&self, text: &str) -> bool {
        self.stdout.contains(text) || self.stderr.contains(text)
    }

    /// Standard output, which must be JSON.
    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        match serde_json::from_str(&self.stdout) {
            Ok(value) => value,
            Err(error) => panic!("not JSON ({error}):\n{}\n{}", self.stdout, self.stderr),
        }
    }
}

pub(crate) trait Run {
    /// Runs to the end with `input` as standard input.
    fn run_with(&mut self, input: impl AsRef<[u8]>) -> Outcome;

    /// Runs to the end with no input.
    fn run(&mut self) -> Outcome {
        self.run_with("")
    }
}

impl Run for Command {
    // Files, unlike pipes, need no reader, and a stray descendant cannot hold them open.
    fn run_with(&mut self, input: impl AsRef<[u8]>) -> Outcome {
        let [mut stdin, stdout, stderr] = [(); 3].map(|()| tempfile::tempfile().unwrap());
        stdin.write_all(input.as_ref()).unwrap();
        stdin.rewind().unwrap();
        self.stdin(stdin).stdout(stdout.try_clone().unwrap()).stderr(stderr.try_clone().unwrap());
        let mut child = self.spawn().unwrap_or_else(|error| panic!("{self:?}: {error}"));
        let Some(status) = poll(|| child.try_wait().unwrap()) else {
            child.kill().unwrap();
            child.wait().unwrap();
            panic!("{self:?} did not end:\n{}\n{}", text(stdout), text(stderr));
        };
        Outcome { status, stdout: text(stdout), stderr: text(stderr) }
    }
}

/// Waits until `holds` does, and fails with `what` if it never does.
#[track_caller]
pub(crate) fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    assert!(poll(|| holds().then_some(())).is_some(), "gave up waiting until {what}");
}

fn poll<T>(mut look: impl FnMut() -> Option<T>) -> Option<T> {
    let start = Instant::now();
    while start.elapsed() < PATIENCE {
        if let Some(found) = look() {
            return Some(found);
        }
        sleep((start.elapsed() / 8).clamp(Duration::from_millis(1), Duration::from_millis(20)));
    }
    None
}

fn text(mut file: File) -> String {
    let mut bytes = Vec::new();
    file.rewind().unwrap();
    file.read_to_end(&mut bytes).unwrap();
    String::from_utf8_lossy(&bytes).into_owned()
}
