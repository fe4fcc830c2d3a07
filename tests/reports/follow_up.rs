//! A second review, in every format: what is new, still open, fixed, accepted and carried over.

use std::sync::LazyLock;

use serde_json::{Value, json};

use super::json::{SCHEMA, validate};
use super::sarif::assert_is_sarif;
use super::scenes::{Reports, answer, finding, in_order, list, reports};
use crate::support::{Run, World};

const FILES: [&str; 4] = ["open.py", "fixed.py", "accepted.py", "new.py"];

/// The second review's reports, and the first one's ids for [`FILES`] but the last.
static SECOND: LazyLock<(Reports, Vec<String>)> = LazyLock::new(|| {
    let world = World::new();
    let repo = world.repo();
    // The reviewer stays the same, and reads its answer from a file.
    let answer_with = |answer: &Value| world.write("script/answer", answer.to_string());
    let file = answer_with(&answer(
        &FILES.map(|it| finding("high", it, 1, &format!("Shell in {it}")))[..3],
    ));
    let command = json!(["/bin/sh", "-c", "cat >/dev/null; cat \"$0\"", file]);
    let read = json!([world.path("script")]);
    world.settings(&format!("reviewer = 's'\n[reviewers.s]\ncommand = {command}\nread = {read}"));
    repo.commit("Start");
    repo.git(["switch", "--quiet", "--create", "topic"]);
    for file in &FILES[..3] {
        repo.write(file, format!("os.system(host_of_{})\n", &file[..4]));
    }
    let first = world.oqx().args(["review", "--format", "json"]).run().exits(1).json();
    let id = |file: &&str| {
        let found = list(&first["findings"]).iter().find(|it| it["file"] == *file);
        found.unwrap()["id"].as_str().unwrap().to_owned()
    };
    let ids: Vec<String> = FILES[..3].iter().map(id).collect();

    repo.git(["switch", "--quiet", "main"]);
    let accept = "up_to = 'high'\nreason = 'A <b>constant</b>'\nby = 'Ann'\nuntil = 2999-01-01";
    repo.write(".oqx.toml", format!("[[accept]]\nid = '{}'\n{accept}", ids[2]));
    repo.git(["add", ".oqx.toml"]);
    repo.git(["commit", "--quiet", "--message", "Accept"]);
    repo.git(["switch", "--quiet", "topic"]);
    repo.write("fixed.py", "run(['ping', host])\n").write("new.py", "os.system(other)\n");
    let mut second = answer(&[finding("high", "new.py", 1, "Shell in new.py")]);
    second["rulings"] = json!([{"id": ids[1], "ruling": "fixed", "reason": "It passes a list."}]);
    answer_with(&second);
    (reports(&world, world.oqx().arg("review"), 1), ids)
});

#[test]
fn each_format_for_people_groups_them_under_the_same_ids() {
    let (reports, ids) = &*SECOND;
    let tally = "2 findings (1 new, 1 still open), 2 at high or above; 1 fixed, 1 accepted";
    let groups = ["New", "new.py", "Still open", "open.py", "Fixed", "fixed.py", "Accepted"];
    for text in [&reports.terminal, &reports.markdown, &reports.html] {
        in_order(
            text,
            &[&[tally][..], &groups, &["accepted.py", "Carried", "2 of 4 lines"]].concat(),
        );
        let details = ["It passes a list.", "by Ann, until 2999-01-01"];
        for part in ids.iter().map(String::as_str).chain(details) {
            assert!(text.contains(part), "no {part} in {text}");
        }
    }
    assert!(!reports.html.contains("<b>constant") && !reports.markdown.contains("<b>constant"));
    for anchor in 0..4 {
        assert_eq!(reports.html.matches(&format!("id=\"finding-{anchor}\"")).count(), 1);
    }
}

#[test]
fn json_and_sarif_give_each_its_state() {
    let (reports, ids) = &*SECOND;
    assert_eq!(validate(&serde_json::from_str(SCHEMA).unwrap(), &reports.json), Ok(()));
    assert_is_sarif(&reports.sarif);
    let results = list(&reports.sarif["runs"][0]["results"]);
    let states = |file: &str| {
        let uri = "/locations/0/physicalLocation/artifactLocation/uri";
        let result = results.iter().find(|it| it.pointer(uri).unwrap() == file).unwrap();
        let fingerprint = &result["partialFingerprints"]["primaryLocationLineHash"];
        let mut all = list(&reports.json["findings"]).iter().chain(list(&reports.json["closed"]));
        let finding = all.find(|it| it["id"] == *fingerprint).unwrap();
        json!([
            finding["state"],
            result["baselineState"],
            result["suppressions"][0]["justification"]
        ])
    };
    assert_eq!(
        FILES.map(states),
        [
            json!(["open", "unchanged", null]),
            json!(["fixed", "absent", null]),
            json!(["accepted", "unchanged", "A <b>constant</b>"]),
            json!(["new", "new", null]),
        ]
    );
    assert_eq!(reports.json["closed"][0]["id"], ids[1]);
}
