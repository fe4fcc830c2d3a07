//! What is not sent a second time, and what is.

use super::scripted::{Desk, Review, answering, functions};
use crate::support::{Run, secrets};

impl Review {
    /// Each added or removed line that was sent, with its sign.
    pub(super) fn signed(&self) -> Vec<String> {
        let rows = self.briefs.iter().flat_map(|brief| brief.lines());
        let is_row = |row: &&str| row.bytes().take(6).all(|it| it == b' ' || it.is_ascii_digit());
        let signed = rows.filter(is_row).filter_map(|row| row.get(6..));
        signed.filter(|row| row.starts_with(['+', '-'])).map(String::from).collect()
    }

    #[track_caller]
    pub(super) fn was_free(&self) {
        assert_eq!((&self.briefs[..], &self.report["cached"]), (&[][..], &true.into()));
    }
}

/// A branch of two commits that has been reviewed: one edits `app.py`, and one adds `new.py`.
fn reviewed() -> Desk {
    let desk = Desk::with(&[("app.py", &functions("app", 0..20))]);
    desk.edit("app.py", "def app_10(", &format!("{}def app_10(", functions("more", 0..5)));
    desk.repo.commit("More");
    desk.repo.write("new.py", functions("new", 0..10)).commit("New");
    assert_eq!(desk.review("", 0).signed().len(), 90);
    desk
}

fn moves_main(desk: &Desk) {
    desk.upstream(|| {
        desk.edit("app.py", "def app_0(", "import theirs\n\ndef app_0(");
        desk.repo.write("theirs.py", functions("theirs", 0..10));
    });
}

#[test]
fn a_fix_costs_its_own_lines_and_removals_are_among_them() {
    let desk = reviewed();
    desk.edit("new.py", "round(total, 4)", "total");
    desk.edit("app.py", "    ledger.note(order, 'step 2 of more', total)\n", "");
    let review = desk.review("", 0);
    let removed = "-    ledger.note(order, 'step 2 of more', total)";
    assert_eq!(review.signed(), [removed, "-    return round(total, 4)", "+    return total"]);
    let coverage = &review.report["coverage"];
    assert_eq!([&coverage["changed_lines"], &coverage["covered_lines"]], [89, 89]);
    assert_eq!(coverage["carried_lines"], 86);
    desk.review("", 0).was_free();
}

#[test]
fn an_amend_a_rebase_and_a_cherry_pick_cost_nothing() {
    let desk = reviewed();
    desk.git("commit --quiet --amend --message Reworded");
    desk.review("", 0).was_free();
    moves_main(&desk);
    desk.git("rebase --quiet main");
    let review = desk.review("", 0);
    review.was_free();
    assert_eq!(review.report["coverage"]["carried_files"], 2);
    assert_eq!(review.report["change"]["head"], desk.git("rev-parse HEAD"));
    desk.git("switch --quiet --create picked main");
    desk.git("cherry-pick work~1 work");
    desk.review("", 0).was_free();
}

#[test]
fn a_fix_after_a_rebase_and_a_stacked_branch_cost_their_own_lines() {
    let desk = reviewed();
    moves_main(&desk);
    desk.git("rebase --quiet main");
    desk.git("switch --quiet --create stacked");
    desk.edit("app.py", "def more_2(", "@cached\ndef more_2(");
    assert_eq!(desk.review("", 0).signed(), ["+@cached"]);
}

#[test]
fn commits_reviewed_one_by_one_cover_their_branch_after_a_rebase() {
    let desk = Desk::with(&[("app.py", &functions("app", 0..20))]);
    for (old, new) in
        [("total, 9)", "total, 90)"), ("total, 90)", "total, 91)"), ("total, 15)", "0)")]
    {
        desk.edit("app.py", old, new);
        desk.git("add --all");
        assert_eq!(desk.review("--staged", 0).signed().len(), 2);
        desk.repo.commit("Step");
    }
    moves_main(&desk);
    desk.git("rebase --quiet main");
    desk.review("", 0).was_free();
}

#[test]
fn a_merge_of_the_default_branch_sends_its_resolution_and_nobody_elses_files() {
    let desk = reviewed();
    desk.git("push --quiet --set-upstream origin work");
    moves_main(&desk);
    desk.git("merge --quiet --no-commit main");
    desk.review("--staged", 0).was_free();
    desk.edit("theirs.py", "def theirs_3(", "slipped_in()\ndef theirs_3(");
    desk.repo.commit("Merge");
    let signed = desk.review("", 0).signed();
    assert!(signed.contains(&"+slipped_in()".into()) && signed.len() <= 3, "{signed:?}");
    desk.review("", 0).was_free();
}

#[test]
fn only_the_part_that_failed_is_sent_again() {
    let desk = Desk::with(&[("app.py", "pass\n")]);
    for name in ["one", "two", "three"] {
        desk.repo.write(format!("{name}.py"), functions(name, 0..300));
    }
    desk.does(&format!("case $brief in *'+def two_0'*) exit 3;; esac; {}", answering(&[], &[])));
    assert_eq!(desk.review("", 2).briefs.len(), 3);
    desk.answers(&[], &[]);
    let review = desk.review("", 0);
    assert_eq!((review.briefs.len(), review.signed().len()), (1, 1800));
    assert!(review.briefs[0].contains("+def two_0("));
    assert!(review.briefs[0].contains("not shown (sent in an earlier review): added: one.py"));
}

#[test]
fn another_secret_a_new_name_and_a_new_mode_are_sent() {
    let desk = Desk::with(&[("app.py", "pass\n")]);
    let with_token =
        || format!("{}token = '{}'\n", functions("job", 0..5), secrets::github_token());
    desk.repo.write("job.txt", with_token());
    desk.review("", 1);
    desk.repo.write("job.txt", with_token());
    let review = desk.review("", 1);
    assert_eq!(review.signed().len(), 2);
    assert!(review.briefs[0].contains("masked value changed or new"));
    desk.repo.commit("Job");
    desk.git("mv job.txt job.py");
    assert_eq!(desk.review("", 1).signed().len(), 31);
    desk.git("update-index --chmod=+x job.py");
    desk.git("checkout -- job.py");
    assert!(desk.review("", 1).briefs[0].contains("added: job.py (executable)"));
}

#[test]
fn new_instructions_void_a_review_and_a_new_ignore_list_does_not() {
    let desk = reviewed();
    let rebased_on = |team: &str| {
        desk.upstream(|| _ = desk.repo.write(".oqx.toml", team));
        desk.git("rebase --quiet main");
        desk.review("", 0)
    };
    rebased_on("ignore = ['0123456789abcdef']\nblock_on = 'medium'").was_free();
    assert_eq!(rebased_on("instructions = 'Check the rounding.'").signed().len(), 90);
    for asked_otherwise in ["--no-cache", "--focus speed"] {
        assert_eq!(desk.review(asked_otherwise, 0).signed().len(), 90);
    }
}

#[test]
fn a_dry_run_counts_only_what_would_be_sent() {
    let desk = reviewed();
    desk.edit("new.py", "round(total, 4)", "total");
    let preview = desk.command("--dry-run").run().exits(0).json();
    assert_eq!(preview["files"].as_array().unwrap().len(), 1);
    assert!(preview["bytes"].as_u64().unwrap() < 800, "{preview}");
}

#[test]
fn a_week_on_one_branch_sends_little_more_than_its_first_review() {
    let sent = super::week::week(&|desk| desk.world.oqx());
    let (first, all) = (sent[0].1, sent.iter().map(|(_, bytes)| bytes).sum::<usize>());
    // Sending the whole branch each time would come to seven times the first.
    assert!(4 * all <= 7 * first, "{sent:?}");
}
