//! Times a command and its peer in turns, and prints the ratio of their medians.

use std::io::{Read, Seek, Write};
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use crate::median::median;

/// Does a thing once, and says how long the part that counts took.
pub(crate) type Lap<'a> = Box<dyn FnMut() -> Duration + 'a>;

pub(crate) struct Race {
    pub(crate) rounds: usize,
    pub(crate) words: Vec<String>,
}

impl Race {
    pub(crate) fn wants(&self, row: &str) -> bool {
        self.words.is_empty() || self.words.iter().any(|word| row.contains(word))
    }

    /// All of `rows` that are wanted, against one peer.
    pub(crate) fn run<'a>(
        &self,
        (peer, mut peers_lap): (&str, Lap<'_>),
        rows: impl IntoIterator<Item = (&'a str, Lap<'a>)>,
    ) {
        let wanted = rows.into_iter().filter(|(row, _)| self.wants(row));
        let mut rows = Vec::from_iter(wanted.map(|(row, lap)| (row, lap, Vec::new())));
        if rows.is_empty() {
            return;
        }
        let mut peers_times = Vec::new();
        for _ in 0..self.rounds {
            peers_times.push(peers_lap());
            for (_, lap, times) in &mut rows {
                times.push(lap());
            }
        }
        let theirs = median(peers_times);
        for (row, _, times) in rows {
            let ours = median(times);
            let ratio = ours.div_duration_f64(theirs);
            println!("{row:<24} {ours:>8.1?} {ratio:>6.2}x {peer} ({theirs:.1?})");
        }
    }
}

/// A command that must succeed and print `expected`, so that no failure passes for speed.
pub(crate) fn lap<'a>(mut command: Command, input: &'a str, expected: &'a str) -> Lap<'a> {
    Box::new(move || {
        let (time, printed) = timed(&mut command, input);
        assert!(printed.contains(expected), "{command:?} printed no {expected:?}:\n{printed}");
        time
    })
}

/// Waits for the exit itself. `Run` looks for it at intervals, which would round the time up.
pub(crate) fn timed(command: &mut Command, input: &str) -> (Duration, String) {
    let [mut stdin, mut output] = [(); 2].map(|()| tempfile::tempfile().unwrap());
    stdin.write_all(input.as_bytes()).unwrap();
    stdin.rewind().unwrap();
    command.stdin(stdin).stdout(output.try_clone().unwrap()).stderr(output.try_clone().unwrap());
    let began = Instant::now();
    let status = command.status().unwrap();
    let time = began.elapsed();
    await_removal(command);
    let mut printed = Vec::new();
    output.rewind().unwrap();
    output.read_to_end(&mut printed).unwrap();
    let printed = String::from_utf8_lossy(&printed).into_owned();
    assert!(status.success(), "{command:?}: {status}\n{printed}");
    (time, printed)
}

/// A large snapshot is removed after oqx has exited, which must not slow the next lap.
fn await_removal(command: &Command) {
    let home = command.get_envs().find(|(name, _)| *name == "HOME").and_then(|(_, value)| value);
    let snapshots = Path::new(home.unwrap()).join(".local/state/oqx/snapshots");
    while snapshots.read_dir().is_ok_and(|mut left| left.next().is_some()) {
        std::thread::sleep(Duration::from_millis(50));
    }
}
