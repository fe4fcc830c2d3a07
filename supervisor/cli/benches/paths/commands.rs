//! Everything but the agents. A script stands for the reviewer.

use std::future::pending;
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::sync::Arc;
use std::time::{Duration, Instant};

use oqx_report::render::{Format, render};
use oqx_review::Request;
use serde_json::{Value, json};

use crate::race::{Lap, Race, lap, timed};
use crate::reviewers::{PASSED, REVIEW};
use crate::subject::Subject;

/// The argument with which this program is a user of the library.
pub(crate) const AS_LIBRARY: &str = "--as-library";

pub(crate) fn before_the_commit(race: &Race, subject: &Subject) {
    let line = |line, expected| lap(subject.command(line), "", expected);
    let snapshot = subject.with_a_folder(line("oqx snapshot --out ../out", ""));
    race.run(
        subject.copy(),
        [("snapshot", snapshot), ("review by a script", line(REVIEW, PASSED))],
    );

    let mut library = subject.world.command(std::env::current_exe().unwrap());
    library.arg(AS_LIBRARY);
    let others = [
        ("library", lap(library, "", PASSED)),
        ("mcp", afresh(subject, Box::new(|| review_over_mcp(subject)))),
        ("gate, first review", afresh(subject, gate(subject, "pre-tool-use", "git commit -m x"))),
    ];
    race.run(("oqx review", line(REVIEW, PASSED)), others);

    // From here on the ledger has the change.
    timed(&mut subject.command("oqx review"), "");
    let rows = [
        ("scan", line("oqx scan --secrets-only --format json", PASSED)),
        ("review again", line("oqx review --format json", PASSED)),
        ("gate pre-tool-use", gate(subject, "pre-tool-use", "git commit -m x")),
        ("gate pre-commit", gate(subject, "pre-commit", "")),
        ("gate stop", gate(subject, "stop", "")),
        ("gate task-completed", gate(subject, "task-completed", "")),
    ];
    race.run(("git diff HEAD", line("git diff HEAD", "@@")), rows);

    let rows =
        [("runs list", line("oqx runs list", "passed")), ("runs show", line("oqx runs show", ""))];
    race.run(("git log -20", line("git log -20", "Signers")), rows);
}

pub(crate) fn after_the_commit(race: &Race, subject: &Subject) {
    let line = |line, expected| lap(subject.command(line), "", expected);
    let git = |line: &str| subject.world.repo().git(line.split(' '));
    let (branch, tips) = (git("symbolic-ref HEAD"), git("rev-parse HEAD @{upstream}"));
    let (new, old) = tips.split_once('\n').unwrap();
    let update = format!("{branch} {new} {branch} {old}\n");
    timed(&mut subject.command("oqx attest --key ../key --output ../statements"), "");
    let rows = [
        (
            "gate pre-push",
            lap(subject.command("oqx hook pre-push origin ../remote.git"), &update, ""),
        ),
        ("gate pre-tool-use push", gate(subject, "pre-tool-use", "git push")),
        ("verify", line("oqx verify @{upstream}..HEAD --attestations ../statements", "covered")),
    ];
    race.run(("git show", line("git show", "@@")), rows);
}

/// A gate that must let the work go on, and not for want of a review.
fn gate<'a>(subject: &'a Subject, name: &'a str, command: &str) -> Lap<'a> {
    let cwd = subject.world.path("repo");
    let event = json!({"cwd": cwd, "session_id": "bench", "tool_input": {"command": command}});
    Box::new(move || {
        let (time, printed) = timed(subject.command("oqx hook").arg(name), &event.to_string());
        let objections = ["\"deny\"", "\"block\"", "NOT REVIEWED"];
        assert!(!objections.iter().any(|word| printed.contains(word)), "{printed}");
        time
    })
}

/// With an empty ledger.
fn afresh<'a>(subject: &'a Subject, mut lap: Lap<'a>) -> Lap<'a> {
    Box::new(move || {
        std::fs::remove_dir_all(subject.world.path("home/.local/state/oqx")).unwrap();
        lap()
    })
}

/// From the server's start to its end.
fn review_over_mcp(subject: &Subject) -> Duration {
    let began = Instant::now();
    let mut server = subject.command("oqx mcp");
    let mut server = server.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut input = server.stdin.take().unwrap();
    let client = json!({"name": "bench", "version": "1"});
    let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
    for mut message in [
        json!({"id": 1, "method": "initialize", "params": hello}),
        json!({"method": "notifications/initialized"}),
        json!({"id": 2, "method": "tools/call", "params": {"name": "review", "arguments": {}}}),
    ] {
        message["jsonrpc"] = "2.0".into();
        writeln!(input, "{message}").unwrap();
    }
    let lines = BufReader::new(server.stdout.take().unwrap()).lines();
    let mut replies = lines.map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
    let reply = replies.find(|reply| reply["id"] == 2).unwrap();
    drop(input);
    server.wait().unwrap();
    let time = began.elapsed();
    let report = reply["result"]["content"][0]["text"].as_str().unwrap();
    assert_eq!(serde_json::from_str::<Value>(report).unwrap()["verdict"], "passed");
    time
}

#[tokio::main]
pub(crate) async fn review_in_this_process() {
    let request = Request { dir: ".".into(), no_cache: true, ..Request::default() };
    let outcome = oqx_review::review(&request, Arc::new(drop), pending()).await;
    println!("{}", render(&outcome, Format::Json));
}
