//! `oqx run -- /bin/true`, canaries included, and a start in a sandbox that was proven ahead,
//! beside bubblewrap with all its namespaces.

#![allow(clippy::unwrap_used, reason = "a panic is how a benchmark fails")]

#[path = "paths/median.rs"]
mod median;

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use oqx_sandbox::{Policy, Sandbox};
use tokio::runtime::Runtime;

const WARM_UPS: usize = 10;
const ROUNDS: usize = 300;
const SETTLE: Duration = Duration::from_millis(3);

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
    // Each of these goes on taking its namespaces apart after it has answered.
    std::thread::sleep(SETTLE);
    let start = Instant::now();
    assert!(command.status().unwrap().success(), "{command:?} failed");
    start.elapsed()
}

/// From `spawn` until the program and all that it started are gone.
fn time_proven_ahead(runtime: &Runtime, folder: &Path) -> Duration {
    runtime.block_on(async {
        let policy = Policy::new().read(folder).current_dir(folder).all_room();
        let proven = Sandbox::new(policy).stdin(Stdio::null()).prove().await.unwrap();
        let start = Instant::now();
        let mut child = proven.spawn("/bin/true", [""; 0]).await.unwrap();
        assert!(child.wait().await.unwrap().success());
        start.elapsed()
    })
}

fn main() {
    let runtime = Runtime::new().unwrap();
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
    let round = |_| {
        let mut times = Vec::from(peers.each_mut().map(|(_, command)| time(command)));
        times.push(time_proven_ahead(&runtime, folder.path()));
        times
    };
    let rounds: Vec<_> = (0..WARM_UPS + ROUNDS).map(round).collect();
    let times = |peer: usize| Vec::from_iter(rounds[WARM_UPS..].iter().map(|round| round[peer]));
    let median = |peer: usize| median::median(times(peer));
    for (peer, name) in peers.iter().map(|(name, _)| *name).chain(["proven ahead"]).enumerate() {
        let ratio = median(peer).div_duration_f64(median(0));
        println!("{name:24} {:8.2?} {ratio:5.2}x bubblewrap", median(peer));
    }
}
