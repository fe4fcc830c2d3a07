//! `oqx doctor`: each fault is found, and comes with its cure.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::Value;

use super::scenes::{answer, list, scripted};
use crate::support::{Agent, Model, Run, World, secrets};

fn examine(world: &World, code: i32) -> Value {
    world.oqx().args(["doctor", "--format", "json"]).run().exits(code).json()
}

#[track_caller]
fn shows(result: &Value, (section, name): (&str, &str), status: &str, text: &str) {
    let section = list(&result["sections"]).iter().find(|one| one["name"] == section).unwrap();
    let check = list(&section["checks"]).iter().find(|one| one["name"] == name);
    let check = check.unwrap_or_else(|| panic!("no {name} in {section:#}"));
    assert!(
        check["status"] == status && check["detail"].as_str().unwrap().contains(text),
        "{check:#}"
    );
}

/// Puts a shell script on `PATH`, in the place of any program of that name.
fn install(world: &World, name: &str, script: &str) {
    _ = fs::remove_file(world.path("bin").join(name));
    let path = world.write(format!("bin/{name}"), format!("#!/bin/sh\n{script}\n"));
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
}

#[test]
fn both_real_agents_start_inside_the_boundary_and_no_model_is_called() {
    let model = Model::start([]);
    let world = World::new().with_claude(&model).with_codex(&model);
    let result = examine(&world, 0);
    shows(&result, ("Git", "git"), "ok", "2.");
    shows(&result, ("Boundary", "probe"), "ok", "guarantees proven");
    for agent in Agent::BOTH {
        shows(&result, ("Logins", agent.name()), "ok", "credential mode key, for http://127.0.0.1");
        shows(
            &result,
            ("Reviewers", agent.name()),
            "ok",
            &format!("{} started inside", agent.version()),
        );
    }
    assert!(
        !world.oqx().arg("doctor").run().exits(0).says("Ready to review").mentions(world.key())
    );
    assert!(model.requests().iter().all(|request| request.path() == "/v1/models"));
}

#[test]
fn a_server_of_ones_own_that_is_down_is_a_fault() {
    let with_server = |url: String| World::new().with_env("OPENAI_BASE_URL", url + "/v1");
    let model = Model::start([]);
    shows(&examine(&with_server(model.url()), 0), ("Reviewers", "builtin"), "ok", "started");
    // It holds the port, and accepts no connection.
    let closed = tokio::net::TcpSocket::new_v4().unwrap();
    closed.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let world = with_server(format!("http://{}", closed.local_addr().unwrap()));
    shows(&examine(&world, 1), ("Reviewers", "builtin"), "fault", "cannot reach");
}

#[test]
fn a_login_is_rehearsed_without_its_token() {
    let model = Model::start([]);
    let world =
        World::new().with_claude(&model).without_env("ANTHROPIC_API_KEY").without_env("NO_PROXY");
    let world = world
        .with_env("CLAUDE_CODE_OAUTH_TOKEN", secrets::canary())
        .with_env("HTTP_PROXY", model.url());
    shows(&examine(&world, 0), ("Reviewers", "claude"), "ok", "read a file for a scripted model");
    assert!(model.requests().is_empty());
}

#[test]
fn a_missing_agent_or_login_is_a_fault_with_a_cure() {
    let world = World::new().with_program(Agent::Claude);
    let result = examine(&world, 1);
    shows(&result, ("Reviewers", "claude"), "fault", "ANTHROPIC_API_KEY");
    shows(&result, ("Reviewers", "codex"), "fault", "npm install");
    world.oqx().arg("doctor").run().exits(1).says("Not ready");
}

#[test]
fn an_agent_that_is_newer_older_or_works_only_outside_is_told_apart() {
    let world = World::new().with_env("ANTHROPIC_API_KEY", secrets::canary());
    install(&world, "claude", "echo '99.0.0 (Claude Code)'");
    shows(
        &examine(&world, 1),
        ("Reviewers", "claude"),
        "fault",
        "a round before a scripted model failed",
    );
    // It starts the real one, by a name that oqx does not see through.
    let real = Agent::Claude.program().canonicalize().unwrap();
    install(
        &world,
        "claude",
        &format!("[ $1 = --version ] && echo 99.0.0 && exit\nreal={real:?}\nexec $real \"$@\""),
    );
    shows(&examine(&world, 1), ("Reviewers", "claude"), "fault", "newer than the tested");
    world.settings(&format!("grants.read = [{real:?}]"));
    shows(&examine(&world, 0), ("Reviewers", "claude"), "warning", "newer than the tested");
    install(&world, "claude", "echo '0.1.0 (Claude Code)'");
    shows(&examine(&world, 1), ("Reviewers", "claude"), "fault", "too old");

    let outside = world.write("home/version", "99.0.0 (Claude Code)\n");
    install(&world, "claude", &format!("/bin/cat {}", outside.display()));
    world.command("claude").run().exits(0);
    shows(&examine(&world, 1), ("Reviewers", "claude"), "fault", "home/version");
}

#[test]
fn a_missing_or_old_git_is_a_fault() {
    let world = World::new();
    install(&world, "git", "echo git version 2.9.5");
    shows(&examine(&world, 1), ("Git", "git"), "fault", "too old; install git 2.31");
    fs::remove_file(world.path("bin/git")).unwrap();
    shows(&examine(&world, 1), ("Git", "git"), "fault", "put it on PATH");
}

#[test]
#[cfg(target_os = "linux")]
fn a_kernel_without_landlock_is_a_fault() {
    let world = World::new().with_env("OQX_LANDLOCK_ABI", "0");
    shows(&examine(&world, 1), ("Boundary", "read"), "fault", "Cure: ");
}

#[test]
fn each_setting_is_shown_with_its_source_and_a_broken_file_by_its_line() {
    let (world, password) = (World::new(), secrets::canary());
    world.repo().write(".oqx.toml", "block_on = 'high'").commit("Start");
    let reviewer = "[reviewers.mine]\ncommand = ['/bin/sh']";
    world.settings(&format!(
        "model = 'small'\nblock_on = 'low'\nproxy = 'http://me:{password}@127.0.0.1:9'\n{reviewer}"
    ));
    let result = examine(&world, 0);
    shows(&result, ("Settings", "model"), "note", "\"small\" (user)");
    shows(&result, ("Settings", "block_on"), "note", "\"low\" (user)");
    shows(&result, ("Settings", "keep_runs"), "note", "20 (default)");
    shows(&result, ("Reviewers", "claude"), "note", "npm install");
    assert!(!result.to_string().contains(&password));

    world.settings(&format!("block_on = 'critical'\nreviewer = 'other'\n{reviewer}"));
    let result = examine(&world, 1);
    shows(&result, ("Settings", "block_on"), "note", "\"high\" (team)");
    shows(&result, ("Reviewers", "other"), "fault", "no such reviewer");

    world.repo().write(".oqx.toml", "\nblok_on = 'high'").commit("Break it");
    shows(&examine(&world, 1), ("Settings", "team"), "fault", "line 2: unknown field `blok_on`");
    world.settings("modle = 'small'");
    shows(&examine(&world, 1), ("Settings", "settings"), "fault", "line 1: unknown field `modle`");
}

#[test]
fn a_gate_is_absent_then_live_then_broken() {
    let world = scripted(&answer(&[]));
    let gate = ("Gates", "git pre-push");
    shows(&examine(&world, 0), gate, "note", "oqx init --git");
    world.oqx().args(["init", "--git", "--yes"]).run().exits(0);
    shows(&examine(&world, 0), gate, "ok", "live");
    let hook = world.path("repo/.git/hooks/pre-push");
    fs::set_permissions(hook, fs::Permissions::from_mode(0o644)).unwrap();
    shows(&examine(&world, 1), gate, "fault", "chmod +x");
}
