//! A finding stays open until it is ruled fixed after an edit, or accepted.

use std::process::Stdio;

use serde_json::{Value, json};

use super::scripted::{Desk, Review, answering, functions};
use crate::support::eventually;

pub(super) const SAFE: &str = "    rows = ledger.rows_of(order, page=3)\n";
pub(super) const UNSAFE: &str = "    rows = ledger.run('SELECT * FROM rows WHERE id = ' + order)\n";

pub(super) fn injection(file: &str, line: u32, category: &str, severity: &str) -> Value {
    json!({"severity": severity, "category": category, "file": file, "line": line,
           "title": "The order reaches SQL", "problem": "It is joined in.",
           "consequence": "Any query runs.", "fix": "Bind it."})
}

pub(super) fn ruling(id: &str, ruling: &str) -> Value {
    json!({"id": id, "ruling": ruling, "reason": "Line 20 says so."})
}

impl Review {
    /// The id, the state and the place of each finding in one of the report's lists.
    fn listed(&self, list: &str) -> Vec<String> {
        let text =
            |it: &Value| format!("{} {} {}:{}", it["id"], it["state"], it["file"], it["line"]);
        self.report[list].as_array().unwrap().iter().map(|it| text(it).replace('"', "")).collect()
    }
}

fn unsafe_branch() -> Desk {
    let desk = Desk::with(&[("app.py", &functions("app", 0..10)), ("api.py", "pass\n")]);
    desk.edit("app.py", SAFE, UNSAFE);
    desk
}

/// A critical finding on line 20, with its id. From here on the model misses it.
pub(super) fn blocked() -> (Desk, String) {
    let desk = unsafe_branch();
    desk.answers(&[injection("app.py", 20, "security", "critical")], &[]);
    let review = desk.review("", 1);
    let id = review.report["findings"][0]["id"].as_str().unwrap().to_owned();
    assert_eq!(review.listed("findings"), [format!("{id} new app.py:20")]);
    desk.answers(&[], &[]);
    (desk, id)
}

#[test]
fn a_finding_that_the_model_misses_next_time_stays_open_and_follows_its_line() {
    let (desk, id) = blocked();
    let open_at = |args, place| {
        let review = desk.review(args, 1);
        assert_eq!(review.listed("findings"), [format!("{id} open {place}")]);
        review
    };
    open_at("", "app.py:20").was_free();
    open_at("--no-cache", "app.py:20");
    open_at("--focus style", "app.py:20");
    desk.edit("app.py", "def app_0", "\ndef app_0");
    assert!(
        open_at("", "app.py:21").briefs[0].contains(&format!("id {id} (critical) at app.py:21"))
    );
    desk.edit("app.py", "' + order)", "'+order )");
    open_at("", "app.py:21");
    desk.git("mv app.py orders.py");
    open_at("", "orders.py:21");
    desk.repo.commit("Work");
    desk.upstream(|| desk.edit("app.py", "def app_1", "import os\ndef app_1"));
    desk.git("rebase --quiet main");
    desk.git("branch --move renamed");
    open_at("", "orders.py:22").was_free();
}

#[test]
fn a_new_file_takes_its_finding_along_when_it_is_renamed() {
    let desk = Desk::with(&[("api.py", "pass\n")]);
    desk.repo.write("new.py", functions("new", 0..5).replace(SAFE, UNSAFE)).commit("New");
    desk.answers(&[injection("new.py", 20, "security", "high")], &[]);
    desk.review("", 1);
    desk.answers(&[], &[]);
    desk.git("mv new.py moved.py");
    desk.edit("moved.py", "' + order)", "'+order )");
    assert!(desk.review("", 1).listed("findings")[0].contains(" open moved.py:"));
}

#[test]
fn only_a_ruling_of_fixed_after_an_edit_closes_it_and_undoing_the_edit_opens_it() {
    let (desk, id) = blocked();
    desk.answers(&[], &[ruling(&id, "fixed")]);
    desk.review("--no-cache", 1);
    for (step, word) in ["holds", "refuted"].into_iter().enumerate() {
        desk.repo.write("api.py", format!("step = {step}\n"));
        desk.answers(&[], &[ruling(&id, word)]);
        desk.review("", 1);
    }
    let bound = "    rows = ledger.run('SELECT * FROM rows WHERE id = ?', order)\n";
    desk.edit("app.py", UNSAFE, bound);
    desk.answers(&[], &[ruling(&id, "fixed")]);
    let review = desk.review("", 0);
    assert_eq!(review.listed("closed"), [format!("{id} fixed app.py:20")]);
    assert_eq!(review.report["closed"][0]["ruling"], "Line 20 says so.");
    desk.answers(&[], &[]);
    desk.review("", 0).was_free();
    desk.edit("app.py", "id = ?', order)", "id = ?', [order])");
    assert!(desk.review("", 0).listed("findings").is_empty());
    desk.edit("app.py", "id = ?', [order])", "id = ' + order)");
    desk.review("", 1).was_free();
    desk.edit("app.py", "def app_0", "\ndef app_0");
    assert_eq!(desk.review("", 1).listed("findings"), [format!("{id} open app.py:21")]);
}

#[test]
fn a_fix_in_another_file_counts_for_as_long_as_it_is_there() {
    let (desk, id) = blocked();
    desk.repo.write("api.py", "order = int(request.order)\n");
    desk.answers(&[], &[ruling(&id, "fixed")]);
    assert_eq!(desk.review("", 0).signed(), ["-pass", "+order = int(request.order)"]);
    desk.answers(&[], &[]);
    desk.repo.write("notes.md", "Later work\n");
    desk.review("", 0);
    desk.git("checkout -- api.py");
    desk.review("", 1);
}

#[test]
fn a_fix_in_a_later_commit_is_ruled_on_at_that_commit() {
    let (desk, id) = blocked();
    desk.repo.commit("Unsafe");
    desk.edit("app.py", "total, 8)", "total, 80)");
    desk.git("add --all");
    assert_eq!(desk.review("--staged", 0).report["findings"][0]["in_change"], false);
    desk.repo.commit("Elsewhere");
    desk.review("", 1).was_free();
    desk.edit("app.py", "' + order)", "?', order)");
    desk.git("add --all");
    desk.answers(&[], &[ruling(&id, "fixed")]);
    assert_eq!(desk.review("--staged", 0).listed("closed").len(), 1);
    desk.repo.commit("Fix");
    desk.review("", 0).was_free();
}

#[test]
fn a_finding_blocks_work_that_has_its_code_and_no_other() {
    let (desk, _) = blocked();
    desk.repo.commit("Unsafe");
    desk.git("switch --quiet --create other main");
    desk.edit("app.py", SAFE, "    rows = ledger.rows_of(order, page=30)\n");
    assert!(desk.review("", 0).listed("findings").is_empty());
    desk.git("reset --quiet --hard");
    desk.git("cherry-pick --no-commit work");
    desk.edit("app.py", "total, 8)", "total, 80)");
    desk.review("", 1);
    desk.git("reset --quiet --hard");
    desk.git("switch --quiet --create stacked work");
    desk.edit("app.py", "' + order)", "'+order )");
    desk.review("", 1);
    desk.git("checkout main -- app.py");
    desk.repo.write("api.py", "import app\n");
    assert!(desk.review("", 0).listed("findings").is_empty());
}

#[test]
fn a_review_that_runs_at_the_same_time_cannot_erase_a_finding() {
    for slow_one_finds in [false, true] {
        let desk = unsafe_branch();
        let answers = [&[][..], &[injection("app.py", 20, "security", "critical")]];
        let [fast, slow] =
            [!slow_one_finds, slow_one_finds].map(|it| answering(answers[usize::from(it)], &[]));
        let wait = r#"for _ in $(seq 600); do [ -e "$0/go" ] && break; /bin/sleep 0.1; done"#;
        desk.does(&format!("case $brief in *Slowly*) {wait}; {slow};; *) {fast};; esac"));
        let mut twin = desk
            .command("--focus Slowly")
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut progress = std::io::BufReader::new(twin.stderr.take().unwrap());
        eventually("the slow reviewer starts", || {
            let mut line = String::new();
            std::io::BufRead::read_line(&mut progress, &mut line).unwrap();
            line.contains("script")
        });
        desk.review("", i32::from(!slow_one_finds));
        desk.world.write("reviewer/go", "");
        twin.wait().unwrap();
        desk.answers(&[], &[]);
        desk.review("", 1).was_free();
        desk.review("--focus Slowly", 1).was_free();
    }
}

#[test]
fn a_finding_keeps_its_id_and_its_severity_when_it_is_raised_again_as_something_else() {
    let (desk, id) = blocked();
    desk.answers(&[injection("app.py", 20, "bug", "low")], &[]);
    let review = desk.review("--no-cache", 1);
    assert_eq!(review.listed("findings"), [format!("{id} open app.py:20")]);
    let elsewhere = unsafe_branch();
    elsewhere.answers(&[injection("app.py", 20, "bug", "high")], &[]);
    assert_eq!(elsewhere.review("", 1).listed("findings"), [format!("{id} new app.py:20")]);
}

#[test]
fn an_id_from_the_first_release_is_still_ignored_unless_the_finding_is_now_of_security() {
    // By that release's formula, for this finding as a `bug`.
    const RELEASED: &str = "4246be3be1a89697";
    for (category, code) in [("bug", 0), ("performance", 0), ("security", 1)] {
        let desk = unsafe_branch();
        desk.repo.commit("Unsafe");
        desk.answers(&[injection("app.py", 20, category, "high")], &[]);
        desk.review("", 1);
        desk.upstream(|| _ = desk.repo.write(".oqx.toml", format!("ignore = ['{RELEASED}']")));
        desk.review("", code).was_free();
        desk.answers(&[injection("app.py", 20, "security", "high")], &[]);
        desk.review("--no-cache", 1);
        desk.review("", 1);
    }
}

#[test]
fn an_open_finding_is_reported_while_no_reviewer_can_be_reached() {
    let (desk, id) = blocked();
    desk.world.settings("reviewer = 'claude'");
    assert_eq!(desk.review("", 2).listed("findings"), [format!("{id} open app.py:20")]);
}

const GUARD: &str = "    order = int(order)\n";

#[test]
fn a_fix_that_got_no_ruling_can_have_one_later_and_counts_while_it_is_there() {
    let (desk, id) = blocked();
    desk.edit("app.py", UNSAFE, &format!("{GUARD}{UNSAFE}"));
    desk.review("", 1);
    desk.answers(&[], &[ruling(&id, "fixed")]);
    assert_eq!(desk.review("--no-cache", 0).listed("closed").len(), 1);
    desk.answers(&[], &[]);
    desk.edit("app.py", "total, 8)", "total, 80)");
    desk.review("", 0);
    desk.edit("app.py", GUARD, "");
    desk.review("", 1);
}

#[test]
fn asking_again_does_not_overturn_a_reviewer_that_saw_the_edit_and_upheld_the_finding() {
    for is_raised_again in [false, true] {
        let (desk, id) = blocked();
        desk.edit("app.py", "' + order)", "'+order )");
        match is_raised_again {
            true => desk.answers(&[injection("app.py", 20, "security", "high")], &[]),
            false => desk.answers(&[], &[ruling(&id, "holds")]),
        }
        desk.review("", 1);
        desk.answers(&[], &[ruling(&id, "fixed")]);
        desk.review("--no-cache", 1);
    }
}

#[test]
fn a_new_line_that_reads_like_a_committed_findings_is_a_finding_of_its_own() {
    let (desk, id) = blocked();
    desk.repo.commit("Unsafe");
    desk.edit("app.py", &SAFE.replace('3', "8"), UNSAFE);
    desk.answers(&[injection("app.py", 50, "security", "high")], &[]);
    for (args, state) in [("--uncommitted", "new"), ("--uncommitted --no-cache", "open")] {
        let listed = desk.review(args, 1).listed("findings");
        assert_eq!(listed.len(), 2, "{listed:?}");
        assert_eq!(listed[0], format!("{id} open app.py:20"));
        assert!(listed[1].ends_with(&format!(" {state} app.py:50")), "{listed:?}");
    }
}

#[test]
fn a_line_that_is_moved_to_another_file_and_edited_keeps_its_finding() {
    let edited = "found = ledger.run('SELECT * FROM rows WHERE key = ' + wanted)\n";
    for (text, is_open) in [(edited, true), ("found = ledger.rows_of(wanted)\n", false)] {
        let (desk, id) = blocked();
        desk.edit("app.py", UNSAFE, SAFE);
        desk.repo.write("api.py", format!("pass\nimport ledger\n{text}"));
        let review = desk.review("", is_open.into());
        let expected = Vec::from_iter(is_open.then(|| format!("{id} open api.py:3")));
        assert_eq!(review.listed("findings"), expected);
        if is_open {
            desk.edit("api.py", "' + wanted)", "?', wanted)");
            desk.answers(&[], &[ruling(&id, "fixed")]);
            desk.review("", 0);
            desk.review("", 0).was_free();
        }
    }
}

#[test]
fn a_finding_that_was_closed_long_ago_is_pruned_and_an_open_one_never_is() {
    let (desk, fixed) = blocked();
    desk.edit("app.py", UNSAFE, "    rows = ledger.rows_of(order, page=33)\n");
    desk.repo.write("api.py", UNSAFE.replace("SELECT *", "DELETE").trim_start());
    desk.answers(&[injection("api.py", 1, "bug", "high")], &[ruling(&fixed, "fixed")]);
    desk.review("", 1);
    let folders = || std::fs::read_dir(desk.state("ledger/sightings")).unwrap();
    let review_later = |days: u64| {
        let then = std::time::SystemTime::now() - std::time::Duration::from_secs(days * 86_400);
        let paths = folders().map(|it| it.unwrap().path());
        for path in paths.chain([desk.state("pruned/ledger-sightings")]) {
            std::fs::File::open(path).unwrap().set_modified(then).unwrap();
        }
        desk.answers(&[], &[]);
        assert_eq!(desk.review("--no-cache", 1).listed("findings").len(), 1);
        folders().count()
    };
    assert_eq!([review_later(80), review_later(100)], [2, 1]);
}

#[test]
fn a_finding_does_not_go_to_another_file_that_had_the_same_line_all_along() {
    let desk = unsafe_branch();
    desk.repo.write("api.py", format!("def other(order):\n{UNSAFE}"));
    desk.answers(&[injection("app.py", 20, "security", "high")], &[]);
    let id = desk.review("", 1).report["findings"][0]["id"].as_str().unwrap().to_owned();
    desk.edit("app.py", "' + order)", "?', order)");
    desk.answers(&[], &[ruling(&id, "fixed")]);
    assert_eq!(desk.review("", 0).listed("closed"), [format!("{id} fixed app.py:20")]);
    desk.review("", 0).was_free();
}
