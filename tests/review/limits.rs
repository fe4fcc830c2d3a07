//! Each input, endless or far too large, under a cap on memory and processor time.

use std::fs::{self, File};
use std::os::unix::fs::symlink;

use super::traces::{SNAPSHOTS, snapshots};
use super::{answer, answering, change, review, scripted, staged};
use crate::support::{Agent, Model, Outcome, Run, World, eventually};

const REVIEW: &str = "oqx review --uncommitted";

/// Runs a shell line. Past either cap the kernel ends oqx, which then has no exit code.
fn capped(world: &World, line: &str) -> Outcome {
    let script = format!("ulimit -d 600000; ulimit -t 30; {line}");
    world.command("/bin/sh").args(["-c", &script]).run()
}

fn endless(world: &World, name: &str) {
    let path = world.write(name, "");
    fs::remove_file(&path).unwrap();
    symlink("/dev/zero", path).unwrap();
}

/// Starts as text, and is sparse after that, so it takes no room.
fn vast(world: &World, name: &str) {
    let path = world.write(name, "# text\n".repeat(10_000));
    File::options().write(true).open(path).unwrap().set_len(64 << 30).unwrap();
}

fn passing() -> World {
    let world = scripted(&answering(&answer(&[])));
    capped(&world, REVIEW).exits(0);
    world
}

#[test]
fn settings_and_instructions() {
    let world = passing();
    capped(&world, &format!("{REVIEW} --instructions /dev/zero")).exits(2).says("64 KiB");
    vast(&world, "repo/.oqx.toml");
    capped(&world, REVIEW).exits(2).says(".oqx.toml");
    fs::remove_file(world.path("repo/.oqx.toml")).unwrap();
    endless(&world, "home/.config/oqx/config.toml");
    capped(&world, REVIEW).exits(2).says("64 KiB");
}

#[test]
fn a_file_in_the_work_tree() {
    let world = passing();
    vast(&world, "repo/dump.txt");
    capped(&world, REVIEW).exits(2).says("dump.txt");
}

#[test]
fn the_agents_own_files() {
    let model = Model::start([]);
    for (agent, name) in
        [(Agent::Claude, "home/.claude/settings.json"), (Agent::Codex, "home/.codex/config.toml")]
    {
        let world = World::new().with_agent(agent, &model);
        change(&world);
        endless(&world, name);
        let flag = format!("--{}", agent.name());
        let name = name.rsplit('/').next().unwrap();
        capped(&world, REVIEW).exits(2).says(name).says("64 MiB");
        capped(&world, &format!("oqx init --global --yes {flag}")).exits(2).says(name);
    }
    assert!(model.requests().is_empty());
}

#[test]
fn a_fifo_in_the_place_of_settings() {
    let model = Model::start([]);
    for name in ["home/.claude/settings.json", "home/.config/oqx/config.toml"] {
        let world = staged(Agent::Claude, &model);
        let path = world.write(name, "");
        fs::remove_file(&path).unwrap();
        nix::unistd::mkfifo(&path, nix::sys::stat::Mode::S_IRWXU).unwrap();
        capped(&world, REVIEW).exits(2).says("FIFO");
    }
}

#[test]
fn a_key_helper_and_a_ca_file() {
    let model = Model::start([]);
    let world = staged(Agent::Claude, &model).without_env("ANTHROPIC_API_KEY");
    world.write("home/.claude/settings.json", r#"{"apiKeyHelper": "/usr/bin/yes"}"#);
    capped(&world, REVIEW).exits(2).says("apiKeyHelper").says("64 KiB");

    let url = model.url().replace("http:", "https:");
    let world = staged(Agent::Claude, &model).with_env("ANTHROPIC_BASE_URL", url);
    world.settings("ca_file = '/dev/zero'");
    capped(&world, REVIEW).exits(2).says("/dev/zero").says("16 MiB");
}

#[test]
fn a_full_standard_error_changes_no_exit_code() {
    let world = passing();
    capped(&world, "oqx run --read absent -- /bin/true 2>/dev/full").exits(125);
    capped(&world, "oqx runs show absent 2>/dev/full").exits(2);
    capped(&world, &format!("{REVIEW} --no-cache 2>/dev/full")).exits(0);
}

#[test]
fn standard_input() {
    let world = passing();
    capped(&world, "oqx alarm --agent claude --root . </dev/zero").exits(1).says("was not read");
    capped(&world, "oqx hook pre-push origin url </dev/zero").exits(1).says("16 MiB");
    capped(&world, "oqx mcp </dev/zero").exits(2).says("MiB");
}

#[test]
fn a_large_snapshot_is_removed_though_the_review_does_not_wait_for_that() {
    let world = scripted(&answering(&answer(&[])));
    for number in 0..2500 {
        world.repo().write(format!("data/{}/{number}", number % 9), "");
    }
    world.repo().git(["add", "data"]);
    world.repo().git(["commit", "--quiet", "--message=Data"]);
    review(&world).run().exits(0);
    assert!(world.path(SNAPSHOTS).is_dir());
    eventually("the snapshot is removed", || snapshots(&world) == 0);
}
