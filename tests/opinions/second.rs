//! `--second-opinion`: two confined reviewers, and one report.

use serde_json::{Value, json};

use super::{FORMATS, finding, printed};
use crate::ledger::scripted::{Desk, answering, functions};
use crate::support::Run;

const BOTH: &str = "--second-opinion other";

/// Its reviewers are `script` and `other`.
fn desk(team: &str) -> Desk {
    let desk = Desk::with(&[(".oqx.toml", team)]);
    let folder = desk.world.path("other");
    let command = json!(["/bin/sh", "-c", r#"brief=$(cat); . "$0/script""#, folder]);
    other_does(&desk, &answering(&[], &[]));
    desk.settings(&format!(
        "model = 'first-only'\nreviewers.other.command = {command}\nreviewers.other.read = {}",
        json!([folder])
    ));
    desk.repo.write("app.py", functions("app", 0..5));
    desk
}

fn other_does(desk: &Desk, script: &str) {
    desk.world.write("other/script", script);
}

fn found(report: &Value) -> Value {
    let row = |it: &Value| json!([it["severity"], it["title"], it["found_by"]]);
    report["findings"].as_array().unwrap().iter().map(row).collect()
}

/// How many agents the first and the second reviewer started.
fn agents(report: &Value) -> [u64; 2] {
    let second = report["second_opinion"]["agents"].as_u64().unwrap();
    [report["coverage"]["agents"].as_u64().unwrap() - second, second]
}

fn disagreeing() -> Desk {
    let desk = desk("");
    let own = [finding("medium", "Off by one", (2, 3)), finding("low", "Slow", (8, 8))];
    let theirs =
        [finding("high", "A page is skipped", (3, 3)), finding("medium", "Lost", (20, 20))];
    desk.answers(&own, &[]);
    other_does(&desk, &answering(&theirs, &[]));
    desk
}

#[test]
fn duplicates_become_one_finding_at_the_worse_severity() {
    let desk = disagreeing();
    let first = desk.review(BOTH, 1).report;
    let expected = json!([
        ["high", "A page is skipped", ["other", "script"]],
        ["medium", "Lost", ["other"]],
        ["low", "Slow", ["script"]],
    ]);
    assert_eq!((found(&first), agents(&first)), (expected.clone(), [1, 1]));
    assert_eq!(first["findings"][0]["state"], "new");
    assert_eq!(first["reviewer"]["requested_model"], "first-only");
    assert_eq!(first["second_opinion"]["reviewer"]["requested_model"], Value::Null);
    for args in [BOTH, "", "--reviewer other --second-opinion script --no-cache"] {
        let again = desk.review(args, 1).report;
        assert_eq!(found(&again), expected, "{args}");
        assert_eq!(again["findings"][0]["id"], first["findings"][0]["id"]);
    }
}

#[test]
fn both_are_given_one_snapshot_and_one_scan() {
    let desk = desk("");
    let names_its_tree = r#"printf '{"summary": "%s", "findings": []}' "$OQX_TREE""#;
    desk.does(names_its_tree);
    other_does(&desk, names_its_tree);
    // Each run of it has a new home, which its hit names.
    let place = json!({"artifactLocation": {"uri": "%s"}, "region": {"startLine": 1}});
    let hit = json!({"locations": [{"physicalLocation": place}], "message": {"text": "in <%s>"}});
    let script = format!(
        r#"printf '{}' "$0" "$(echo "$HOME" | cksum)""#,
        json!({"runs": [{"results": [hit]}]})
    );
    let command = json!(["/bin/sh", "-c", script]);
    let settings =
        std::fs::read_to_string(desk.world.path("home/.config/oqx/config.toml")).unwrap();
    desk.world.settings(&format!(
        "{settings}[scanners.custom.own]\npaths = ['*.py']\ncommand = {command}"
    ));

    let review = || {
        let review = desk.review(&format!("{BOTH} --no-cache --block-on never"), 0);
        let summaries = review.report["summary"].as_str().unwrap().split("\n\n");
        let trees = Vec::from_iter(summaries.map(|it| it.split_once(": ").unwrap().1.to_owned()));
        let hit = |brief: &String| {
            brief.split_once("in <").unwrap().1.split_once('>').unwrap().0.to_owned()
        };
        (trees, Vec::from_iter(review.briefs.iter().map(hit)))
    };
    let ((trees, hits), (later_trees, later_hits)) = (review(), review());
    assert_eq!((&trees[0], &hits[0]), (&trees[1], &hits[1]));
    assert!(trees[0] != later_trees[0] && hits[0] != later_hits[0]);
}

#[test]
fn every_format_says_who_found_what() {
    let desk = disagreeing();
    for format in FORMATS {
        let text = printed(&desk, format, BOTH, 1);
        let words = if format == "json" { "\"found_by\"" } else { "found by other and script" };
        assert!(text.contains(words), "{format}: {text}");
    }
    let text = printed(&desk, "terminal", BOTH, 1);
    assert!(text.contains("script: Read.") && text.contains("other: Read."), "{text}");
    assert!(text.contains("\nSecond     other"), "{text}");
}

#[test]
fn each_reviewer_is_asked_once_whatever_the_ledger_has_of_the_other() {
    let desk = desk("");
    desk.review("", 0);
    let report = desk.review(BOTH, 0).report;
    assert_eq!((agents(&report), &report["cached"]), ([0, 1], &json!(false)));
    let report = desk.review(BOTH, 0).report;
    assert_eq!((agents(&report), &report["cached"]), ([0, 0], &json!(true)));
    desk.edit("app.py", "round(total, 4)", "total");
    let review = desk.review(BOTH, 0);
    assert_eq!(agents(&review.report), [1, 1]);
    assert!(
        review.briefs.iter().all(|it| it.contains("+    return total") && !it.contains("+def"))
    );
    assert!(desk.review("", 0).briefs.is_empty());
}

#[test]
fn there_is_no_pass_if_either_fails_and_the_other_is_not_paid_again() {
    for (failing, asked_again) in [("script", [1, 0]), ("other", [0, 1])] {
        let desk = desk("");
        let does = |script: &str| match failing {
            "script" => desk.does(script),
            _ => other_does(&desk, script),
        };
        does("exit 3");
        let report = desk.review(BOTH, 2).report;
        assert_eq!(report["verdict"], "incomplete");
        assert!(report["reasons"][0]["message"].as_str().unwrap().starts_with(failing));
        does(&answering(&[], &[]));
        assert_eq!(agents(&desk.review(BOTH, 0).report), asked_again);
    }
}

#[test]
fn a_trip_by_the_second_stays_open_for_the_first_too() {
    let desk = desk("");
    other_does(&desk, &format!("cat {}", desk.world.write("outside.txt", "private").display()));
    for args in [BOTH, ""] {
        assert_eq!(desk.review(args, 2).report["reasons"][0]["code"], "alarm-tripped");
    }
}

#[test]
fn it_takes_both_to_close_a_finding() {
    for (own, theirs, exit) in [("fixed", "holds", 1), ("holds", "fixed", 1), ("fixed", "fixed", 0)]
    {
        let desk = desk("");
        desk.answers(&[finding("high", "Off by one", (2, 2))], &[]);
        let id = desk.review(BOTH, 1).report["findings"][0]["id"].clone();
        desk.edit("app.py", "page=0", "page=1");
        let ruling = |word| [json!({"id": id, "ruling": word, "reason": "See line 2."})];
        desk.answers(&[], &ruling(own));
        other_does(&desk, &answering(&[], &ruling(theirs)));
        let closed = desk.review(BOTH, exit).report["closed"].clone();
        assert_eq!(closed.as_array().unwrap().len(), usize::from(exit == 0));
        for args in [BOTH, "", "--reviewer other"] {
            desk.review(args, exit);
        }
    }
}

#[test]
fn a_second_reviewer_that_cannot_start_costs_nothing() {
    let desk = desk("reviewers = ['script']");
    for (name, cause) in [
        ("other", "forbidden"),
        ("script", "it gives the second opinion"),
        ("auto", "takes a reviewer's name"),
    ] {
        let outcome = desk.command(&format!("--second-opinion {name}")).run().exits(2).says(cause);
        assert_eq!(outcome.json()["coverage"]["agents"], 0);
    }
    desk.review("", 0);
}

#[test]
fn a_dry_run_names_both_and_what_each_would_be_sent() {
    let desk = desk("");
    desk.review("", 0);
    let args = format!("{BOTH} --dry-run");
    let preview = desk.command(&args).run().exits(0).json();
    let sent = |it: &Value| json!([it["reviewer"]["name"], it["parts"]]);
    assert_eq!(sent(&preview), json!(["script", 0]));
    assert_eq!(sent(&preview["second_opinion"]), json!(["other", 1]));
    let text = printed(&desk, "terminal", &args, 0);
    assert!(text.contains("Reviewer   script") && text.contains("Reviewer   other"), "{text}");
    desk.command("--second-opinion nobody --dry-run").run().exits(2).says("no such reviewer");
}
