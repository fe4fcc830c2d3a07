//! `oqx run -- /bin/true`, canaries included, beside bubblewrap with all its namespaces.

#![allow(clippy::unwrap_used, reason = "a panic is how a benchmark fails")]

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

const WARM_UPS: usize = 10;
const ROUNDS: usize = 300;

fn oqx(home: &Path, namespaces: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_oqx"));
    command.env_clear().env("HOME", home).env("OQX_NAMESPACES", namespaces);
    command.args(["run", "--read", ".", "--"]);
    command
}

fn bubblewrap(folder: &Path) -> Command {
    let mut command = Command::new(which::which("bwrap").expect("bubblewrap must be installed"));
    command.env_clear().args(["--unshare-all", "--die-with-parent", "--new-session"]);
    for system in ["/usr", "/bin", "/lib", "/lib64"] {
        command.args(["--ro-bind-try", system, system]);
    }
    command.args(["--proc", "/proc", "--dev", "/dev", "--ro-bind"]).args([folder, folder]);
    command
}

fn time(command: &mut Command) -> Duration {
    let start = Instant::now();
    assert!(command.status().unwrap().success(), "{command:?} failed");
    start.elapsed()
}

fn main() {
    let (home, folder) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let mut peers = [
        ("bubblewrap", bubblewrap(folder.path())),
        ("oqx run", oqx(home.path(), "on")),
        ("oqx run, no namespaces", oqx(home.path(), "off")),
    ];
    for (_, command) in &mut peers {
        command.arg("/bin/true").current_dir(&folder).stdin(Stdio::null());
    }
    // Taking turns gives each the same share of the machine's noise.
    let round = |_| peers.each_mut().map(|(_, command)| time(command));
    let rounds: Vec<_> = (0..WARM_UPS + ROUNDS).map(round).collect();
    let median = |peer: usize| {
        let mut times: Vec<_> = rounds[WARM_UPS..].iter().map(|round| round[peer]).collect();
        times.sort();
        times[ROUNDS / 2]
    };
    for (peer, (name, _)) in peers.iter().enumerate() {
        let ratio = median(peer).div_duration_f64(median(0));
        println!("{name:24} {:8.2?} {ratio:5.2}x bubblewrap", median(peer));
    }
}
