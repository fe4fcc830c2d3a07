//! Ctrl-C, SIGTERM and SIGKILL, at every stage of a review.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::{Child, Stdio};
use std::time::Duration;

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use serde_json::Value;

use super::traces::{SNAPSHOTS, fingerprint, processes, snapshots};
use super::{answer, answering, ending, review, scripted, staged, use_script};
use crate::support::{Agent, Model, Run, Turn, World, eventually};

const SIGNALS: [Signal; 3] = [Signal::SIGINT, Signal::SIGTERM, Signal::SIGKILL];

/// Starts a review in a process group of its own, as a shell does.
fn start(world: &World) -> Child {
    let mut review = review(world);
    review
        .arg("--no-cache")
        .process_group(0)
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap()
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
    for signal in SIGNALS {
        let model = Model::start([Turn::stall(), Turn::pass()]);
        let world = staged(Agent::Claude, &model);
        // The old versions of a few files would be read before the snapshot is begun.
        for version in ["old", "new"] {
            world.repo().commit("Next");
            (0..130).for_each(|it| {
                _ = world.repo().write(format!("{it}.txt"), format!("{version} {it}"))
            });
        }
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
            eventually("git is running", || reached.exists());
            check(interrupt(&world, running, signal), "unavailable");
            // Not sooner: several may run at once, and each makes it.
            fs::remove_file(&reached).unwrap();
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

/// The launch and the probe cannot be held up from outside, so signals rain on them instead.
#[test]
fn a_signal_during_the_launch_leaves_nothing_either() {
    let world = scripted("sleep 60");
    let agent_has_a_home = || {
        let workspaces = fs::read_dir(world.path(SNAPSHOTS)).into_iter().flatten().flatten();
        let mut inside = workspaces.flat_map(|it| fs::read_dir(it.path())).flatten().flatten();
        inside.any(|entry| entry.file_name().to_string_lossy().starts_with("agent-"))
    };
    for (step, signal) in (0..18).zip(SIGNALS.into_iter().cycle()) {
        use_script(&world, "sleep 60", "");
        let mut running = start(&world);
        while !agent_has_a_home() {
            assert_eq!(running.try_wait().unwrap(), None);
            std::thread::sleep(Duration::from_millis(1));
        }
        std::thread::sleep(Duration::from_millis(2 * step));
        match interrupt(&world, running, signal) {
            Some(report) => assert_eq!((ending(&report).1, snapshots(&world)), ("cancelled", 0)),
            None => assert_eq!(signal, Signal::SIGKILL),
        }
        use_script(&world, &answering(&answer(&[])), "");
        review(&world).arg("--no-cache").run().exits(0);
        assert_eq!(snapshots(&world), 0);
        assert_eq!(fs::read_dir(world.path("tmp")).unwrap().count(), 0);
    }
}

#[test]
fn under_nohup_a_hang_up_does_not_end_the_review() {
    let model = Model::start([Turn::stall()]);
    let world = staged(Agent::Claude, &model).with_tools(&["nohup"]);
    let mut nohup = world.command("nohup");
    nohup.args(["oqx", "review", "--uncommitted", "--format", "json", "--timeout", "8"]);
    let running =
        nohup.process_group(0).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    eventually("the model is asked", || !model.requests().is_empty());
    assert_eq!(ending(&interrupt(&world, running, Signal::SIGHUP).unwrap()).1, "timeout");
}

#[test]
fn a_report_that_nobody_reads_does_not_keep_oqx_from_ending() {
    let world = scripted(&answering(&answer(&[])));
    nix::unistd::mkfifo(&world.path("fifo"), nix::sys::stat::Mode::S_IRWXU).unwrap();
    let mut command = review(&world);
    command.args(["-o", "../first.json", "-o", "../fifo"]).process_group(0).stderr(Stdio::null());
    let running = command.spawn().unwrap();
    eventually("the reports are being written", || world.path("first.json").exists());
    interrupt(&world, running, Signal::SIGTERM);
}
