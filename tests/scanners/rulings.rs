//! What becomes of a hit in a review, in a scan and at the push gate.

use std::fs;

use serde_json::json;

use super::{
    INJECTION, assert_warns, hits, install, review, reviewed_by, ruling, scan, silent, with,
};
use crate::support::{Model, Outcome, Run, Turn, World};

const REQUIRED: &str = "[scanners]\nrequired = ['ruff']";

fn push(world: &World) -> Outcome {
    let repo = world.repo();
    let (branch, head) = (repo.git(["symbolic-ref", "HEAD"]), repo.git(["rev-parse", "HEAD"]));
    let (branch, base) = (branch.trim(), repo.git(["rev-parse", "@{upstream}"]));
    let update = format!("{branch} {} {branch} {}\n", head.trim(), base.trim());
    world.oqx().args(["hook", "pre-push", "origin"]).arg(world.path("remote.git")).run_with(update)
}

#[test]
fn a_hit_stands_unless_it_is_refuted_with_a_reason_and_lint_does_not_block() {
    for turn in [Turn::pass(), ruling("refuted", " "), ruling("fixed", "It is gone.")] {
        let model = Model::start([turn, Turn::pass()]);
        let world = reviewed_by(with(&["ruff"], ""), &model);
        world.repo().write("app.py", INJECTION);
        let report = review(&world, 1);
        assert_eq!(hits(&report["findings"]), ["app.py:5 S602"]);
        assert!(model.saw(report["findings"][0]["id"].as_str().unwrap()));
        assert_eq!(review(&world, 1)["cached"], true);

        world.repo().write("app.py", "def add(item, items=[]):\n    return items + [item]\n");
        assert_eq!(hits(&review(&world, 0)["findings"]), ["app.py:1 B006"]);
    }
}

#[test]
fn a_refuted_hit_is_shown_apart_and_is_asked_again_when_its_file_changes() {
    let reason = "Line 4 is only called with a constant.";
    let model = Model::start([ruling("refuted", reason), Turn::pass().repeat()]);
    let world = reviewed_by(with(&["ruff"], ""), &model);
    world.repo().write("app.py", INJECTION).commit("Add ping");
    let report = review(&world, 0);
    let closed = &report["closed"][0];
    assert_eq!((&closed["state"], &closed["ruling"]), (&json!("refuted"), &json!(reason)));
    assert_eq!(report["findings"], json!([]));
    world.oqx().arg("review").run().exits(0).says("Refuted by the reviewer").says(reason);
    push(&world).exits(0);

    world.repo().write("other.py", "pass\n");
    assert_eq!(hits(&review(&world, 0)["closed"]), ["app.py:5 S602"]);
    let id = closed["id"].as_str().unwrap();
    assert!(!model.questions()[1].body.contains(id));

    world.oqx().args(["review", "--no-cache"]).run().exits(1);
    assert!(model.questions()[2].body.contains(id));
    let far_away = format!("{INJECTION}{}ping(input())\n", "\n".repeat(20));
    world.repo().write("app.py", far_away).commit("Call it");
    assert_eq!(hits(&review(&world, 1)["findings"]), ["app.py:5 S602"]);
    assert!(model.questions()[3].body.contains(id));
    push(&world).exits(1).says("S602");
}

#[test]
fn an_upheld_hit_outlasts_another_opinion_and_the_loss_of_its_scanner() {
    let model =
        Model::start([ruling("holds", "The host is free."), ruling("refuted", "No.").repeat()]);
    let world = reviewed_by(with(&["ruff"], ""), &model);
    world.repo().write("app.py", INJECTION).commit("Add ping");
    assert_eq!(review(&world, 1)["findings"][0]["ruling"], "The host is free.");
    world.oqx().args(["review", "--no-cache"]).run().exits(1);
    fs::remove_file(world.path("bin/ruff")).unwrap();
    review(&world, 1);
    push(&world).exits(1).says("S602");
}

#[test]
fn a_scanner_that_comes_after_the_review_has_its_hit_put_to_the_reviewer() {
    let model = Model::start([Turn::pass(), ruling("refuted", "The host is a constant.")]);
    let world = reviewed_by(with(&[], ""), &model);
    world.repo().write("app.py", INJECTION);
    assert_eq!(review(&world, 0)["scanners"], json!([]));
    install(&world, "ruff");
    assert_eq!(hits(&review(&world, 0)["closed"]), ["app.py:5 S602"]);
}

#[test]
fn a_required_scanner_that_is_missing_leaves_the_review_incomplete_and_stops_the_push() {
    let model = silent();
    let world = reviewed_by(with(&[], REQUIRED), &model);
    world.settings("[scanners]\noff = ['ruff']");
    world.repo().write("notes.md", "No Python here.\n").commit("Add notes");
    review(&world, 0);
    world.repo().write("app.py", "print(1)\n").write(".oqx.toml", "[scanners]\noff = ['ruff']");
    world.repo().commit("Add an app");
    for _ in ["asked", "carried over"] {
        let report = review(&world, 2);
        assert_eq!(report["verdict"], "incomplete");
        assert_eq!(report["reasons"][0]["code"], "scanner-failed");
        assert_warns(&report, "loosens `[scanners]`");
    }
    assert_eq!(model.questions().len(), 2);
    push(&world).exits(1).says("pipx install ruff");
    world.oqx().arg("scanners").run().exits(1).says("required, and cannot run");

    install(&world, "ruff");
    review(&world, 0);
    push(&world).exits(0);
}

#[test]
fn a_file_that_a_scanner_cannot_read_refuses_only_where_that_scanner_is_required() {
    let model = silent();
    for (team, code, place) in [("", 0, "warnings"), (REQUIRED, 2, "reasons")] {
        let world = reviewed_by(with(&["ruff"], team), &model);
        world.repo().write("app.py", "def f(:\n");
        for report in [review(&world, code), scan(&world, code)] {
            assert!(report[place].to_string().contains("did not check app.py"), "{report:#}");
        }
    }
}

#[test]
fn a_scan_blocks_on_a_hit_only_where_the_team_asks() {
    for (team, code, state) in [
        ("", 0, json!("unchecked")),
        ("[scanners]\nblock_scan = true", 1, json!("new")),
        ("[scanners]\nblock_scan = true\noff = ['Ruff']", 0, json!(null)),
    ] {
        let world = with(&["ruff"], team);
        world.repo().write("app.py", INJECTION);
        assert_eq!(scan(&world, code)["findings"][0]["state"], state);
        let secrets_only = world.oqx().args(["scan", "--secrets-only"]).run().exits(0);
        assert!(!secrets_only.mentions("S602"));
    }
}

#[test]
fn a_hit_outlasts_an_edit_elsewhere_that_its_scanner_does_not_check() {
    let model = silent();
    let world = reviewed_by(with(&["ruff"], ""), &model);
    world.repo().write("app.py", INJECTION).commit("Add ping");
    review(&world, 1);
    world.repo().write("app.py", format!("# Pings.\n{INJECTION}def f(:\n")).commit("Break it");
    assert_eq!(hits(&review(&world, 1)["findings"]), ["app.py:6 S602"]);
    push(&world).exits(1).says("S602");

    fs::remove_file(world.path("bin/ruff")).unwrap();
    world.repo().write("app.py", format!("{INJECTION}print(1)\n"));
    assert_eq!(hits(&review(&world, 1)["findings"]), ["app.py:5 S602"]);
    world.repo().write("app.py", INJECTION.replace("shell=True", "shell=False"));
    assert_eq!(hits(&review(&world, 0)["findings"]), [""; 0]);
}

#[test]
fn a_dry_run_foresees_a_hit_that_needs_a_ruling_and_a_required_scanner_that_is_missing() {
    let model = silent();
    let dry_run = |world: &World| world.oqx().args(["review", "--dry-run", "--format=json"]).run();
    let world = reviewed_by(with(&[], REQUIRED), &model);
    world.repo().write("app.py", INJECTION);
    review(&world, 2);
    dry_run(&world).exits(2).says("scanner-failed");
    install(&world, "ruff");
    assert_eq!(dry_run(&world).exits(0).json()["files"][0]["path"], "app.py");
    review(&world, 1);
    assert_eq!(dry_run(&world).exits(0).json()["cached"], true);
}

#[test]
fn a_self_reviews_brief_has_the_hit_that_will_block_it() {
    let world = with(&["ruff"], "");
    world.repo().write("app.py", INJECTION);
    let brief = world.oqx().args(["review", "--agent"]).run().exits(0);
    let finalize = ["review", "--finalize", "-", "--format", "json"];
    let answer = r#"{"summary": "Read.", "findings": []}"#;
    let report = world.oqx().args(finalize).run_with(answer).exits(1).json();
    brief.says(report["findings"][0]["id"].as_str().unwrap());
}

#[test]
fn a_second_reviewer_is_asked_about_a_hit_that_the_first_refuted() {
    let model = Model::start([ruling("refuted", "The host is a constant.")]);
    let world = reviewed_by(with(&["ruff"], ""), &model);
    world.repo().write("app.py", INJECTION);
    let id = review(&world, 0)["closed"][0]["id"].clone();
    let rulings = json!([{"id": id, "ruling": "holds", "reason": "It is a parameter."}]);
    let answer = json!({"summary": "Read.", "findings": [], "rulings": rulings}).to_string();
    let command = json!(["/bin/sh", "-c", "cat >/dev/null; printf %s \"$0\"", answer]);
    world.settings(&format!("reviewer = 'builtin'\nreviewers.other.command = {command}"));
    world.oqx().args(["review", "--second-opinion", "other"]).run().exits(1).says("a parameter");
}

#[test]
fn a_hit_that_was_upheld_long_ago_cannot_be_refuted() {
    for (first, code) in [(ruling("holds", "It is a parameter."), 1), (Turn::pass(), 0)] {
        let model = Model::start([first, ruling("refuted", "The host is a constant.")]);
        let world = reviewed_by(with(&["ruff"], ""), &model).with_tools(&["find", "sed"]);
        world.repo().write("app.py", INJECTION);
        review(&world, 1);
        let age = r#"s/"issued":"[0-9]*/"issued":"2020/"#;
        let mut find = world.command("find");
        find.arg(world.path("home/.local/state/oqx/ledger"));
        find.args(["-type", "f", "-exec", "sed", "-i", age, "{}", "+"]).run().exits(0);
        assert_eq!(review(&world, code)["cached"], false);
    }
}
