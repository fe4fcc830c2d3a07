//! What the agents' hook adds to a command that is not a commit, against `git --version`.

use std::io::{self, Write};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::json;

const RUNS: usize = 300;
const LINES: [&str; 3] = [
    "cargo test --workspace 2>&1 | tail -20",
    "git status --short",
    "cd src && git add -A && git diff --cached --stat | head -40; echo \"$(git log -1)\"",
];

fn main() -> io::Result<()> {
    let peer = median(Command::new("git").arg("--version"), "")?;
    println!("{peer:>9.2?}        git --version");
    for line in LINES {
        let event = json!({"tool_name": "Bash", "tool_input": {"command": line}, "cwd": "/"});
        let mut hook = Command::new(env!("CARGO_BIN_EXE_oqx"));
        let time = median(hook.args(["hook", "pre-tool-use"]).env_clear(), &event.to_string())?;
        println!("{time:>9.2?} {:>5.1}x  {line}", time.div_duration_f64(peer));
    }
    Ok(())
}

/// From the start of the process to its end.
fn median(command: &mut Command, input: &str) -> io::Result<Duration> {
    command.stdin(Stdio::piped()).stdout(Stdio::null());
    let mut times = Vec::new();
    for _ in 0..RUNS {
        let start = Instant::now();
        let mut child = command.spawn()?;
        child.stdin.take().map(|mut pipe| pipe.write_all(input.as_bytes())).transpose()?;
        assert!(child.wait()?.success());
        times.push(start.elapsed());
    }
    times.sort();
    Ok(times[RUNS / 2])
}
