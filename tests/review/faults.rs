//! Whatever goes wrong, a review ends, names the cause, is no pass, and leaves nothing behind.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Stdio};

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use serde_json::Value;

use super::{BOTH, answer, answering, change, ending, review, scripted, staged, use_script};
use crate::support::{Agent, Model, Run, Turn, World, eventually};

const SNAPSHOTS: &str = "home/.local/state/oqx/snapshots";

fn snapshots(world: &World) -> usize {
    fs::read_dir(world.path(SNAPSHOTS)).map_or(0, Iterator::count)
}

/// The processes that work in this world, found by their working folder.
fn processes(world: &World) -> usize {
    let folders =
        fs::read_dir("/proc").unwrap().flatten().map(|it| it.path().join("cwd").read_link());
    folders.flatten().filter(|folder| folder.starts_with(world.root())).count()
}

fn fingerprint(path: &Path) -> Vec<(String, Vec<u8>)> {
    if !path.is_dir() {
        return vec![(path.display().to_string(), fs::read(path).unwrap())];
    }
    let mut files: Vec<_> =
        fs::read_dir(path).unwrap().flat_map(|it| fingerprint(&it.unwrap().path())).collect();
    files.sort();
    files
}

/// Runs a review that must end as incomplete, and leave no trace but its evidence.
fn reason_for_failing(world: &World, args: &[&str]) -> Value {
    let before = fingerprint(&world.path("repo"));
    let report = review(world).args(args).run().exits(2).json();
    assert_eq!(report["verdict"], "incomplete");
    assert_eq!((processes(world), snapshots(world)), (0, 0));
    assert!(fingerprint(&world.path("repo")) == before);
    report["reasons"][0].clone()
}

fn fails(world: &World, args: &[&str], code: &str, cause: &str) {
    let reason = reason_for_failing(world, args);
    assert!(
        reason["code"] == code && reason["message"].as_str().unwrap().contains(cause),
        "{reason}"
    );
}

#[test]
fn an_upstream_that_refuses_or_breaks_off_ends_the_review() {
    for agent in BOTH {
        for status in [401, 429, 500] {
            let model = Model::start([Turn::status(status).repeat()]);
            let reason = reason_for_failing(&staged(agent, &model), &[]);
            let mut numbers = reason["message"].as_str().unwrap().split(|c: char| !c.is_numeric());
            assert!(numbers.any(|number| number == status.to_string()), "{reason}");
        }
        let model = Model::start([Turn::cut().repeat()]);
        reason_for_failing(&staged(agent, &model), &[]);
    }
}

#[test]
fn a_slow_upstream_runs_into_the_time_limit() {
    let model = Model::start([Turn::stall()]);
    fails(&staged(Agent::Claude, &model), &["--timeout", "5"], "timeout", "after 5 seconds");
}

#[test]
fn an_agent_that_stalls_floods_or_exits_early_ends_the_review() {
    let sound = answering(&answer(&[]));
    fails(&scripted("setsid sleep 60 & sleep 60"), &["--timeout", "3"], "timeout", "--timeout");
    fails(&scripted("yes | head -c 9000000"), &[], "agent-failed", "printed more than");
    fails(&scripted("head -c 200000000 /dev/zero"), &[], "agent-failed", "printed more than");
    fails(&scripted("yes | head -c 200000000 >&2"), &[], "agent-failed", "printed more than");
    fails(&scripted("echo 'no licence' >&2; exit 7"), &[], "agent-failed", "no licence");
    fails(&scripted(&format!("{sound}; exit 1")), &[], "agent-failed", "exit status: 1");
    fails(&scripted(&format!("{sound}; kill -9 $$")), &[], "agent-failed", "SIGKILL");
}

#[test]
fn an_agent_that_forks_past_the_cap_ends_the_review() {
    let script = format!("for _ in $(seq 600); do sleep 60 & done; {}", answering(&answer(&[])));
    fails(&scripted(&script), &[], "alarm-tripped", "processes");
}

#[test]
fn what_an_agent_leaves_in_its_home_is_removed_whatever_its_mode() {
    let world = World::ordinary_user();
    change(&world);
    let script =
        format!("mkdir -p ~/a/b; touch ~/a/b/c; chmod 0 ~/a/b ~/a; {}", answering(&answer(&[])));
    use_script(&world, &script, "");
    review(&world).run().exits(0);
    assert_eq!(snapshots(&world), 0);
}

/// Starts a review in a process group of its own, as a shell does.
fn start(world: &World) -> Child {
    review(world).process_group(0).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap()
}

/// Signals the group, as a terminal does, and returns the report if there is one.
fn interrupt(world: &World, review: Child, signal: Signal) -> Option<Value> {
    killpg(Pid::from_raw(review.id().try_into().unwrap()), signal).unwrap();
    let output = review.wait_with_output().unwrap();
    assert!(!output.status.success());
    eventually("every process has ended", || processes(world) == 0);
    serde_json::from_slice(&output.stdout).ok()
}

#[test]
fn a_signal_at_any_stage_leaves_no_process_and_the_next_run_no_snapshot() {
    for signal in [Signal::SIGINT, Signal::SIGTERM, Signal::SIGKILL] {
        let model = Model::start([Turn::stall(), Turn::pass()]);
        let world = staged(Agent::Claude, &model);
        let before = fingerprint(&world.path("repo"));
        let check = |report: Option<Value>, verdict| match report {
            Some(report) => {
                assert_eq!(ending(&report), (verdict, "cancelled"));
                assert_eq!(snapshots(&world), 0);
            }
            None => assert_eq!(signal, Signal::SIGKILL),
        };

        // Git is held up: first while the change is found, then while its files are copied.
        let (git, reached) = (world.path("bin/git"), world.path("tmp/reached"));
        let real = git.read_link().unwrap();
        for stage in
            ["true".to_owned(), format!("[ -d {}/*/room/work ]", world.path(SNAPSHOTS).display())]
        {
            fs::remove_file(&git).unwrap();
            let script = format!(
                "#!/bin/sh\nif {stage}; then : > {reached:?}; exec /bin/sleep 20; fi\nexec {real:?} \"$@\"\n"
            );
            fs::set_permissions(world.write("bin/git", script), fs::Permissions::from_mode(0o755))
                .unwrap();
            let running = start(&world);
            eventually("git is running", || fs::remove_file(&reached).is_ok());
            check(interrupt(&world, running, signal), "unavailable");
        }
        fs::remove_file(&git).unwrap();
        std::os::unix::fs::symlink(real, git).unwrap();

        let running = start(&world);
        eventually("the model is asked", || !model.requests().is_empty());
        check(interrupt(&world, running, signal), "incomplete");

        assert_eq!(review(&world).run().exits(0).json()["cached"], false);
        assert_eq!(snapshots(&world), 0);
        assert!(fingerprint(&world.path("repo")) == before);
    }
}

#[test]
fn a_full_disk_is_named_at_whatever_point_it_fills() {
    let world = scripted("head -c 2000000 /dev/zero >~/notes 2>/dev/null").with_tools(&["bwrap"]);
    world.repo().write("data.txt", "a line of data\n".repeat(4_000));
    let state = world.path("home/.local/state");
    fs::create_dir_all(&state).unwrap();
    for (kibibytes, verdict) in [(16, "unavailable"), (1024, "incomplete")] {
        let size = (kibibytes * 1024).to_string();
        let mut command = world.command("bwrap");
        command.args(["--dev-bind", "/", "/", "--size", &size, "--tmpfs"]).arg(&state);
        let run = command.args(["oqx", "review", "--uncommitted", "--format", "json"]).run();
        assert_eq!(run.exits(2).says("the disk is full").json()["verdict"], verdict);
    }
}

#[test]
fn eight_reviews_at_once_do_not_disturb_each_other() {
    let model = Model::for_each_agent([super::read(Agent::Claude, "app.py"), Turn::pass()]);
    let world = staged(Agent::Claude, &model);
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| review(&world).arg("--no-cache").run().exits(0));
        }
    });
    assert_eq!((model.requests().len(), snapshots(&world)), (16, 0));
    assert_eq!(fs::read_dir(world.path("home/.local/state/oqx/runs")).unwrap().count(), 8);
}
