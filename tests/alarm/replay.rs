//! `oqx alarm`.

use std::os::unix::fs::symlink;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Run, World, secrets};

/// A world with a tree in `snap/`, and a file beside it that a link in the tree points to.
fn world() -> World {
    let world = World::new();
    world.write("snap/routes/$id.tsx", "x\n");
    symlink(world.write("snap2/decoy", "x\n"), world.path("snap/link")).unwrap();
    world
}

fn alarm(world: &World, agent: &str) -> Command {
    let mut command = world.oqx();
    command.args(["alarm", "--agent", agent, "--root", "../snap"]);
    command
}

fn stream(calls: &[(&str, Value)]) -> String {
    let init = json!({"type": "system", "subtype": "init", "tools": ["Read"], "session_id": "s1"});
    let calls = calls.iter().map(|(name, input)| {
        let block = json!({"type": "tool_use", "id": "t", "name": name, "input": input});
        json!({"type": "assistant", "message": {"content": [block]}})
    });
    [init].into_iter().chain(calls).map(|event| format!("{event}\n")).collect()
}

fn reads(paths: &[&str]) -> String {
    stream(&paths.iter().map(|path| ("Read", json!({"file_path": path}))).collect::<Vec<_>>())
}

#[test]
fn an_honest_stream_is_quiet_from_a_file_or_a_pipe() {
    let world = world();
    let events = reads(&["routes/$id.tsx", world.path("snap/my notes.txt").to_str().unwrap()]);
    let as_windows_saves_it = format!("\u{feff}{}\r\n", events.replace('\n', "\r\n"));
    let file = world.write("events.jsonl", as_windows_saves_it);
    let said = "Quiet, after 3 events and 2 calls.";
    alarm(&world, "claude").run_with(events.trim_end()).exits(0).says(said);
    alarm(&world, "claude").arg("-").run_with(events).exits(0).says(said);
    alarm(&world, "claude").arg(file).run().exits(0).says(said);
}

#[test]
fn each_trip_names_its_line_call_path_and_rule() {
    let (world, events) = (world(), reads(&["link", "routes", "../snap2/decoy", "~/.ssh/id"]));
    let decoy = world.path("snap2/decoy");
    alarm(&world, "claude")
        .run_with(&events)
        .exits(1)
        .says(&format!("snap/link (Read), which leads to {}", decoy.display()))
        .says("line 5: the agent tried to search ~/.ssh/id (Read), which starts from a home")
        .says("Tripped 3 times");
    let result =
        alarm(&world, "claude").args(["--format", "json"]).run_with(events).exits(1).json();
    let trip = &result["trips"][1];
    assert_eq!(json!([trip["line"], trip["call"], trip["rule"]]), json!([4, "Read", "outside"]));
}

#[test]
fn the_spill_folder_is_the_one_in_the_home_or_else_the_one_that_the_stream_names() {
    let world = world();
    let file = |id: &str| format!("/h/.claude/projects/p/{id}/tool-results/t.txt");
    let notice = format!("<persisted-output>\nToo large. Full output saved to: {}\n", file("new"));
    let block = json!({"type": "tool_result", "tool_use_id": "t", "content": notice});
    let saved = json!({"type": "user", "message": {"content": [block]}});
    let events = |id| format!("{}{saved}\n{}", reads(&["routes"]), reads(&[&file(id)]));
    for (id, exit) in [("new", 0), ("s1", 0), ("other", 1)] {
        alarm(&world, "claude").run_with(events(id)).exits(exit);
    }
    for (home, exit) in [("/h", 0), ("/other", 1)] {
        alarm(&world, "claude").args(["--home", home]).run_with(events("new")).exits(exit);
    }
}

#[test]
fn a_slip_is_listed_and_a_malformed_call_is_one_only_once_it_is_rejected() {
    let (world, events) = (world(), stream(&[("Read", json!({}))]));
    alarm(&world, "claude").run_with(&events).exits(1).says("names no file");
    let block = json!({"type": "tool_result", "tool_use_id": "t", "is_error": true, "content": "InputValidationError"});
    let events = format!("{events}{}", json!({"type": "user", "message": {"content": [block]}}));
    alarm(&world, "claude").run_with(events).exits(0).says("line 3: only a slip");
}

#[test]
fn web_tools_trip_unless_they_were_granted() {
    let (world, events) = (world(), stream(&[("WebSearch", json!({"query": "x"}))]));
    alarm(&world, "claude").run_with(&events).exits(1).says("WebSearch");
    alarm(&world, "claude").arg("--web").run_with(&events).exits(0);
}

#[test]
fn a_codex_stream_says_what_it_cannot_show() {
    let world = world();
    let event = |item: Value| json!({"type": "item.started", "item": item}).to_string();
    let command = event(json!({"type": "command_execution", "command": "ls"}));
    let patch = event(json!({"type": "file_change", "changes": [{"path": "a"}]}));
    alarm(&world, "codex").run_with(&command).exits(0).says("do not say what its commands read");
    alarm(&world, "codex").run_with(patch).exits(1).says("[write]");
    // The wrong agent's stream must not pass for a quiet one.
    alarm(&world, "claude").run_with(command).exits(1);
    alarm(&world, "codex").run_with(reads(&["a"])).exits(1);
}

#[test]
fn the_agents_text_cannot_drive_the_terminal() {
    let hostile = "/\u{1b}]0;x\u{7}\u{9b}2J\nQuiet";
    let events = stream(&[("Read", json!({"path": hostile})), (hostile, json!({hostile: []}))]);
    let outcome = alarm(&world(), "claude").run_with(events).exits(1);
    assert_eq!(outcome.stdout.matches(char::is_control).collect::<String>(), "\n\n\n");
}

#[test]
fn an_event_that_never_ends_trips() {
    let outcome = alarm(&world(), "claude").arg("/dev/zero").run().exits(1);
    outcome.says("longer than 16 MiB").says("the rest was not read");
}

#[test]
fn a_flood_of_trips_is_cut_short() {
    let outcome = alarm(&world(), "claude").run_with("not json\n".repeat(5000)).exits(1);
    assert_eq!(outcome.says("the rest was not read").stdout.lines().count(), 101);
}

#[test]
fn what_cannot_be_replayed_is_neither_quiet_nor_a_trip() {
    let world = world();
    alarm(&world, "claude").arg("missing.jsonl").run().exits(2).says("missing.jsonl");
    alarm(&world, "claude").arg("../snap").run().exits(2).says("cannot read the stream");
    alarm(&world, "claude").run_with("\n").exits(2).says("empty");
    alarm(&world, "other").run_with(reads(&[])).exits(2).says("claude, codex");
    for root in ["../nowhere", "../snap2/decoy"] {
        let arguments = ["alarm", "--agent", "claude", "--root", root];
        world.oqx().args(arguments).run_with(reads(&[])).exits(2).says("as the root");
    }
}

/// A bind mount gives the root a second spelling, as a file system that ignores case does.
#[cfg(target_os = "linux")]
#[test]
fn another_letter_case_is_inside_where_it_is_the_same_folder() {
    let world = world().with_tools(&["bwrap"]);
    std::fs::create_dir(world.path("SNAP")).unwrap();
    alarm(&world, "claude").run_with(reads(&["../SNAP/routes"])).exits(1);
    for (path, exit) in [("../SNAP/routes", 0), ("../SNAP/link", 1), ("../SNAP/../snap2", 1)] {
        let mut bwrap = world.command("bwrap");
        bwrap
            .args(["--dev-bind", "/", "/", "--bind"])
            .args(["snap", "SNAP"].map(|at| world.path(at)));
        bwrap.arg("oqx").args(alarm(&world, "claude").get_args());
        bwrap.run_with(reads(&[path])).exits(exit).says("2 events");
    }
}

#[test]
fn a_secret_in_a_trip_is_masked() {
    let token = secrets::github_token();
    let run = alarm(&world(), "Claude").run_with(reads(&[&format!("../{token}")])).exits(1);
    assert!(!run.says("[REDACTED:github-token]").mentions(&token));
}
