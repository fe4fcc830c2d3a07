//! Nothing outlives a run, and nothing else is touched in ending one.

use std::os::unix::process::ExitStatusExt;
use std::process::Command;
use std::time::Duration;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use oqx_sandbox::{Action, Error};
use tokio::process::ChildStdout;

use super::*;

/// Leaves two generations of detached processes, which hold the output pipe while they live.
const DETACH: &str = "setsid -f sh -c 'setsid -f sleep 60; echo; exec sleep 60'";

async fn start_detached(host: Switches, then: &str) -> (Child, ChildStdout) {
    let mut child = start(policy(), host, &format!("{DETACH}; {then}")).await;
    let mut stdout = child.stdout.take().unwrap();
    stdout.read_u8().await.unwrap();
    (child, stdout)
}

async fn expect_no_holder(mut stdout: ChildStdout) {
    let closed = tokio::time::timeout(Duration::from_secs(30), stdout.read_u8()).await;
    assert!(closed.expect("a process still holds the pipe").is_err());
}

#[tokio::test]
async fn exit_kill_and_drop_each_end_the_whole_tree() {
    let mut outsider = Command::new("sleep").arg("60").spawn().unwrap();
    for host in HOSTS {
        let (mut child, stdout) = start_detached(host, "exec sleep 60").await;
        child.signal(libc::SIGHUP).unwrap();
        assert_eq!(child.wait().await.unwrap().signal(), Some(libc::SIGHUP));
        expect_no_holder(stdout).await;

        let (mut child, stdout) = start_detached(host, "sleep 60").await;
        assert_eq!(child.kill().await.unwrap().signal(), Some(libc::SIGKILL));
        expect_no_holder(stdout).await;

        let (child, stdout) = start_detached(host, "sleep 60").await;
        drop(child);
        expect_no_holder(stdout).await;
    }
    assert!(outsider.try_wait().unwrap().is_none());
    outsider.kill().and_then(|()| outsider.wait()).unwrap();
}

#[tokio::test]
async fn the_supervisor_ends_the_tree_of_a_keeper_that_dies() {
    // With no PID namespace, the program's parent is the keeper by its true number.
    let mut child = start(policy(), BASE, &format!("printf %10d $PPID; {DETACH}; sleep 60")).await;
    let (mut stdout, mut number) = (child.stdout.take().unwrap(), [0; 11]);
    stdout.read_exact(&mut number).await.unwrap();
    let keeper: i32 = str::from_utf8(&number).unwrap().trim().parse().unwrap();
    let status = std::fs::read_to_string(format!("/proc/{keeper}/status")).unwrap();
    assert!(status.contains(&format!("\nPPid:\t{}\n", std::process::id())));

    let mut attempts = child.take_attempts().unwrap();
    kill(Pid::from_raw(keeper), Signal::SIGKILL).unwrap();
    assert!(matches!(child.wait().await, Err(Error::Keeper(_))));
    assert!(matches!(attempts.recv().await.unwrap().action, Action::Unintelligible(_)));
    expect_no_holder(stdout).await;
}

#[tokio::test]
async fn the_cap_counts_live_processes_only() {
    for host in HOSTS {
        let capped = || policy().max_processes(8);
        output(capped(), host, "for _ in {1..30}; do /bin/true; done").await;
        let script = "exec dash -c 'for n in $(seq 30); do sleep 60 & echo $n; done; wait'";
        let ran = run(capped(), host, script).await;
        assert!(ran.output.contains("\n7\n") && ran.code != Some(0), "{ran:?}");
        let is_refused = ran.output.contains("Cannot fork");
        let is_ended = matches!(&ran.attempts[..], [Attempt { action: Action::Forbidden(_), .. }]);
        assert!(is_refused || is_ended, "{ran:?}");
    }
}
