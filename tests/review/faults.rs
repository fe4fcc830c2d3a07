//! Whatever goes wrong, a review ends, names the cause, is no pass, and leaves nothing behind.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;

use serde_json::Value;

use super::traces::{fingerprint, processes, snapshots};
use super::{BOTH, answer, answering, change, review, scripted, staged, use_script};
use crate::support::{Agent, Model, Run, Turn, World, eventually, secrets};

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
        for (turn, cause) in
            [(Turn::status(401).repeat(), "(401: "), (Turn::outage(), "answered 503")]
        {
            fails(&staged(agent, &Model::start([turn])), &[], "upstream-failed", cause);
        }
        let model = Model::start([Turn::cut().repeat()]);
        fails(&staged(agent, &model), &["--timeout", "30"], "upstream-failed", "connection");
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

#[test]
fn a_home_with_more_nested_folders_than_descriptors_is_removed() {
    let nest = "import os\nos.chdir(os.environ['HOME'])\nfor _ in range(300): os.mkdir('a'); os.chdir('a')";
    let world = scripted(&format!("python3 -c \"{nest}\" && {{ {}; }}", answering(&answer(&[]))));
    let line = "ulimit -n 200; oqx review --uncommitted";
    world.command("/bin/sh").args(["-c", line]).run().exits(0);
    assert_eq!(snapshots(&world), 0);
}

#[test]
fn a_full_disk_is_named_at_whatever_point_it_fills() {
    let world = scripted("head -c 2000000 /dev/zero >~/notes 2>/dev/null").with_tools(&["bwrap"]);
    world.repo().write("data.txt", "a line of data\n".repeat(4_000));
    world.repo().write("ci.py", format!("client = connect('{}')\n", secrets::github_token()));
    let state = world.path("home/.local/state");
    fs::create_dir_all(&state).unwrap();
    for (kibibytes, verdict) in [(16, "unavailable"), (1024, "incomplete")] {
        let size = (kibibytes * 1024).to_string();
        let mut command = world.command("bwrap");
        command.args(["--dev-bind", "/", "/", "--size", &size, "--tmpfs"]).arg(&state);
        let run = command.args(["oqx", "review", "--uncommitted", "--format", "json"]).run();
        let report = run.exits(2).says("the disk is full").json();
        assert_eq!(report["verdict"], verdict);
        assert_eq!(report["findings"][0]["source"], "secret-scan", "with {kibibytes} KiB");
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

#[test]
fn a_file_that_is_edited_during_the_snapshot_is_named() {
    let world = scripted(&answering(&answer(&[])));
    let (git, app) = (world.path("bin/git"), world.path("repo/app.py"));
    let real = git.read_link().unwrap();
    fs::remove_file(&git).unwrap();
    // By the time that git is first asked for content, the work tree has been listed.
    let script = format!(
        "#!/bin/sh\ncase $* in *cat-file*) echo edited >>{app:?};; esac\nexec {real:?} \"$@\"\n"
    );
    fs::set_permissions(world.write("bin/git", script), PermissionsExt::from_mode(0o755)).unwrap();
    let report = review(&world).run().exits(2).says("app.py was edited").json();
    assert_eq!(super::ending(&report), ("unavailable", "work-tree-edited"));
    assert_eq!(snapshots(&world), 0);
}

#[test]
fn any_run_removes_what_a_killed_one_left() {
    let world = scripted("");
    let left = ["snapshots/0123/room/work/a", "remotes/oqx-fetch-0123/HEAD"]
        .map(|name| world.write(format!("home/.local/state/oqx/{name}"), "left"));
    world.oqx().args(["scan", "--uncommitted"]).run().exits(0);
    assert_eq!(left.map(|path| path.exists()), [false, false]);
}

#[test]
fn a_fetch_that_is_given_up_leaves_no_helper() {
    let (world, silent) =
        (scripted("").with_tools(&["setsid"]), TcpListener::bind("127.0.0.1:0").unwrap());
    let url = format!("http://{}/", silent.local_addr().unwrap());
    world.repo().git(["remote", "add", "origin", &url]);
    let mut command = world.command("setsid");
    command
        .args(["--wait", "oqx", "review", "feature", "--timeout", "3"])
        .run()
        .exits(2)
        .says("timed out");
    silent.set_nonblocking(true).unwrap();
    silent
        .accept()
        .map(|(_held, _)| eventually("git has gone", || processes(&world) == 0))
        .unwrap();
}
