//! The push gate, with real git and a bare remote.

use super::*;

pub(super) const BLOCKING: &str = "block_on = 'high'\n";

fn reviewed_commit(world: &World, file: &str, content: &str) {
    world.repo().write(file, content);
    assert_ne!(oqx(world, "review --uncommitted").status.code(), Some(2));
    world.repo().commit("Change");
}

#[test]
fn a_refusal_prints_the_command_that_cures_it_even_with_a_dirty_work_tree() {
    let world = published(BLOCKING);
    world.repo().write("app.py", SOUND).commit("Change");
    world.repo().write("app.py", DEFECT);
    let refusal = git(&world, "push").exits(1).says(MISSING);
    assert!(stored(&world, "runs").is_empty(), "the push started a review");
    follow(&world, &refusal).exits(0);
    assert!(!git(&world, "push").exits(0).mentions("oqx:"));
}

#[test]
fn notes_need_no_review_but_may_hold_no_secret_and_cover_for_no_code() {
    let world = published(BLOCKING);
    git(&world, "notes --ref oqx add -m Fine").exits(0);
    before(&world, "git push origin refs/notes/oqx").is_silent();
    has(before(&world, "git push origin refs/notes/oqx:refs/heads/x").denies(), MISSING);
    assert!(!git(&world, "push origin refs/notes/oqx").exits(0).mentions("oqx: "));

    world.repo().write("app.py", SOUND).commit("Change");
    git(&world, "push origin HEAD:refs/notes/code").exits(1).says(MISSING);

    let token = crate::support::secrets::github_token();
    git(&world, &format!("notes --ref oqx add -m {token}")).exits(0);
    git(&world, "push origin refs/notes/oqx").exits(1).says("github-token");
}

#[test]
fn a_missing_review_stops_a_push_unless_block_on_is_never() {
    let world = published("");
    world.repo().write("app.py", SOUND).commit("Change");
    git(&world, "push").exits(1).says(MISSING);
    settings(&world, "block_on = 'never'");
    git(&world, "push --dry-run").exits(0).says(MISSING);
    teammate_adds(&world, ".oqx.toml", BLOCKING);
    git(&world, "push origin main:topic").exits(1).says(MISSING);
}

#[test]
fn a_push_that_passes_names_its_lesser_findings_and_what_was_not_shown() {
    let world = published("skip = ['vendor']");
    world.repo().write("app.py", NIT).write("vendor/lib.js", "1").commit("Change");
    oqx(&world, "review").exits(0);
    let push = git(&world, "push").exits(0).says("1 finding, not blocking").says("Unused");
    push.says("not shown to the reviewer: 1 file").says("vendor/lib.js");
}

#[test]
fn a_review_of_uncommitted_work_counts_until_one_byte_changes() {
    let world = published(BLOCKING);
    reviewed_commit(&world, "app.py", SOUND);
    git(&world, "push --dry-run").exits(0);
    world
        .repo()
        .write("app.py", format!("{SOUND} "))
        .git(["commit", "--all", "--amend", "-m", "x"]);
    git(&world, "push").exits(1).says(MISSING);
}

#[test]
fn reviews_of_single_commits_add_up_unless_one_is_left_out() {
    let world = published(BLOCKING);
    reviewed_commit(&world, "one", "1");
    let gap = world.repo().write("two", "2").commit("Unreviewed");
    reviewed_commit(&world, "three", "3");
    world.repo().commit("Empty");
    git(&world, "push").exits(1).says(MISSING);
    oqx(&world, &format!("review --commit {gap}")).exits(0);
    git(&world, "push").exits(0);
}

#[test]
fn a_finding_stops_a_push_until_its_printed_cure_rules_it_fixed() {
    let world = published(BLOCKING);
    world.repo().write("app.py", DEFECT).commit("Change");
    oqx(&world, "review").exits(1);
    let refusal = git(&world, "push").exits(1).says(TITLE).says("still open");
    world.repo().write("app.py", SOUND).commit("Fix");
    git(&world, "push").exits(1).says(TITLE).says("If it is fixed already");
    follow(&world, &refusal).exits(0).says("1 fixed");
    git(&world, "push").exits(0);
}

#[test]
fn a_fix_that_the_commit_gate_has_ruled_on_needs_no_other_review() {
    let world = published(BLOCKING);
    reviewed_commit(&world, "app.py", DEFECT);
    world.repo().write("app.py", SOUND);
    has(before(&world, "git commit -am x && git push").warns(), "1 finding fixed");
    world.repo().commit("Fix");
    git(&world, "push").exits(0);
}

#[test]
fn a_narrowed_or_failed_review_or_a_scan_does_not_count() {
    let world = published(BLOCKING);
    world.repo().write("app.py", CRASH).write("other", "text").commit("Change");
    oqx(&world, "review --path other").exits(0);
    oqx(&world, "review").exits(2);
    oqx(&world, "scan").exits(0);
    git(&world, "push").exits(1).says(MISSING);
}

#[test]
fn one_commit_cannot_loosen_the_settings_for_the_next() {
    let world = published(BLOCKING);
    reviewed_commit(&world, ".oqx.toml", "skip = ['app.py']");
    reviewed_commit(&world, "app.py", DEFECT);
    git(&world, "push").exits(1).says(TITLE);
}

#[test]
fn each_ref_is_checked_and_not_the_one_that_is_checked_out() {
    let world = published(BLOCKING);
    let repo = world.repo();
    repo.git(["tag", "--annotate", "-m", "x", "old"]);
    repo.git(["switch", "--quiet", "--create", "good"]);
    reviewed_commit(&world, "app.py", SOUND);
    repo.git(["switch", "--quiet", "--create", "bad", "main"]);
    repo.write("app.py", NIT).commit("Unreviewed");
    repo.git(["tag", "--annotate", "-m", "x", "new"]);
    git(&world, "push origin good old main:copy").exits(0);
    git(&world, "push origin :good :old").exits(0);
    repo.git(["switch", "--quiet", "main"]);
    git(&world, "push origin good bad").exits(1).says("refs/heads/bad");
    follow(&world, &git(&world, "push origin new").exits(1)).exits(0);
    git(&world, "push origin good bad new").exits(0);
    repo.git(["tag", "file", "bad:app.py"]);
    git(&world, "push origin file").exits(1).says("not a commit");
}

#[test]
fn a_merge_and_a_forced_push_are_measured_from_what_the_remote_has() {
    let world = published(BLOCKING);
    let repo = world.repo();
    repo.write("one", "1").commit("Theirs");
    git(&world, "push --no-verify").exits(0);
    repo.git(["switch", "--quiet", "--create", "topic", "main~"]);
    reviewed_commit(&world, "two", "2");
    git(&world, "push origin topic").exits(0);
    repo.git(["merge", "--quiet", "--no-edit", "main"]);
    git(&world, "push origin topic").exits(0);
    repo.git(["reset", "--quiet", "--hard", "main"]);
    repo.write("three", "3").commit("Rewritten");
    follow(&world, &git(&world, "push --force origin topic").exits(1)).exits(0);
    git(&world, "push --force origin topic").exits(0);
}

#[test]
fn being_on_another_remote_is_no_review() {
    let world = published(BLOCKING);
    world.repo().write("app.py", SOUND).commit("Change");
    world.repo().git(["update-ref", "refs/remotes/backup/main", "HEAD"]);
    git(&world, "push").exits(1).says(MISSING);
}

#[test]
fn a_first_push_is_reviewed_from_nothing() {
    let world = world();
    world.repo().write(".oqx.toml", BLOCKING).commit("Settings");
    world.repo().git(["init", "--quiet", "--bare", "../remote.git"]);
    oqx(&world, "init --git --yes").exits(0);
    follow(&world, &git(&world, "push ../remote.git main").exits(1)).exits(0);
    git(&world, "push ../remote.git main").exits(0);
}

#[test]
fn an_agents_push_is_checked_too() {
    let world = published(BLOCKING);
    world.repo().write("app.py", SOUND);
    before(&world, "git push").is_silent();
    before(&world, "git commit -am x && git push origin main").is_silent();
    world.repo().write("one", "1").commit("Unreviewed");
    for line in ["git push --no-verify", "git push --all origin", "git push origin HEAD:x"] {
        has(before(&world, line).denies(), MISSING);
    }
    world.repo().write("app.py", NIT);
    has(before(&world, "git commit -am x && git push").denies(), MISSING);
    has(before(&world, "git pull && git push").denies(), "would push");
}

#[test]
fn the_pre_commit_programs_variables_stand_in_for_gits_input() {
    let world = published(BLOCKING);
    let tip = world.repo().write("app.py", SOUND).commit("Change");
    let variables =
        [("TO_REF", &*tip), ("REMOTE_NAME", "origin"), ("REMOTE_BRANCH", "refs/heads/main")];
    let variables = variables.map(|(name, value)| (format!("PRE_COMMIT_{name}"), value));
    hook(&world, "pre-push").envs(variables).run().exits(1).says(MISSING);
    hook(&world, "pre-push").run_with("not a ref line\n").exits(1);
}

#[test]
fn a_hook_whose_input_was_used_up_says_so() {
    let world = published(BLOCKING);
    assert!(!git(&world, "push").exits(0).mentions("oqx:"));
    world.repo().write("app.py", SOUND).commit("Change");
    hook(&world, "pre-push").run().exits(0).says("checked nothing");
}

#[test]
fn starting_from_before_the_settings_does_not_escape_them() {
    let world = published(BLOCKING);
    let repo = world.repo();
    repo.git(["reset", "--quiet", "--hard", "HEAD~"]);
    repo.write("app.py", DEFECT).commit("Change");
    for push in ["push --force", "push origin main:topic", "push --force ../remote.git main"] {
        git(&world, push).exits(1).says(MISSING);
    }
    has(before(&world, "git push origin main:topic").denies(), MISSING);
    has(before(&world, "git pull && git push").denies(), "would push");
    repo.git(["switch", "--quiet", "--orphan", "unrelated"]);
    repo.write("app.py", DEFECT).commit("Change");
    follow(&world, &git(&world, "push origin unrelated").exits(1).says(MISSING));
    git(&world, "push origin unrelated").exits(1).says(TITLE);
}

#[test]
fn a_review_under_the_default_branchs_newer_settings_counts() {
    let world = published(BLOCKING);
    let repo = world.repo();
    repo.write(".oqx.toml", format!("{BLOCKING}instructions = 'Be brief'")).commit("Theirs");
    git(&world, "push --no-verify").exits(0);
    repo.git(["switch", "--quiet", "--create", "topic", "main~"]);
    repo.write("app.py", SOUND).commit("Change");
    oqx(&world, "review").exits(0);
    git(&world, "push origin topic").exits(0);
}

#[test]
fn a_first_push_cannot_get_by_on_its_own_broken_settings() {
    let world = world();
    world.repo().write(".oqx.toml", "broken").commit("Settings");
    world.repo().git(["init", "--quiet", "--bare", "../remote.git"]);
    oqx(&world, "init --git --yes").exits(0);
    git(&world, "push ../remote.git main").exits(1).says(".oqx.toml");
}

#[test]
fn settings_that_cannot_be_read_stop_a_push_until_they_are_repaired() {
    let world = published("blockon = 1");
    let repo = world.repo();
    repo.write("app.py", SOUND).commit("Change");
    git(&world, "push").exits(1).says("blockon").says("touches no other file");
    repo.git(["switch", "--quiet", "--create", "repair", "origin/main"]);
    repo.write(".oqx.toml", BLOCKING);
    has(before(&world, "git commit -am x").warns(), "its repair is checked");
    repo.commit("Repair");
    git(&world, "push origin repair:main").exits(0);

    repo.git(["cherry-pick", "main"]);
    oqx(&world, "review").exits(0);
    for broken in [&b"modle = 'x'"[..], b"# caf\xe9\n"] {
        world.write("home/.config/oqx/config.toml", broken);
        git(&world, "push origin repair:main").exits(1).says("config.toml");
    }
    settings(&world, "");
    git(&world, "push origin repair:main").exits(0);
}

#[test]
fn lfs_that_is_adopted_after_the_gate_still_uploads_its_files() {
    let world = published(BLOCKING).with_tools(&["sh"]);
    let (repo, lfs) = (world.repo(), world.path("bin/git-lfs"));
    repo.git(["lfs", "install", "--local", "--skip-repo"]);
    repo.write(".gitattributes", "*.csv filter=lfs -text\n").write("rows.csv", "1,2\n");
    repo.commit("Data");
    oqx(&world, "review").exits(0);
    _ = fs::remove_file(&lfs);
    git(&world, "push").exits(1).says("without their files");
    std::os::unix::fs::symlink(which::which("git-lfs").expect("git-lfs is installed"), lfs)
        .unwrap();
    git(&world, "push").exits(0);
    assert!(world.path("remote.git/lfs/objects").read_dir().unwrap().next().is_some());
}

#[test]
fn an_agent_may_ask_git_for_the_branch_and_the_root() {
    let world = published(BLOCKING);
    world.repo().write("app.py", DEFECT);
    let commit = "cd \"$(git rev-parse --show-toplevel)\" && git add -A && git commit -m x";
    has(before(&world, commit).denies(), TITLE);
    world.repo().write("app.py", SOUND);
    let both = format!("{commit} && git push origin $(git branch --show-current)");
    assert!(!before(&world, &both).warns().contains(MISSING));
}

#[test]
fn winding_a_branch_back_to_before_its_fix_meets_the_finding_again() {
    let world = published(BLOCKING);
    world.repo().git(["switch", "--quiet", "--create", "topic"]);
    for (file, content) in [("one", "1"), ("app.py", DEFECT), ("app.py", SOUND)] {
        reviewed_commit(&world, file, content);
    }
    git(&world, "push origin topic").exits(0);
    git(&world, "push --force origin topic~:topic").exits(1).says(TITLE);
    git(&world, "push --force origin topic~2:topic").exits(0);
}

#[test]
fn a_fix_that_was_reviewed_by_itself_has_a_printed_cure_that_asks_for_the_ruling() {
    let world = published(BLOCKING);
    reviewed_commit(&world, "app.py", DEFECT);
    reviewed_commit(&world, "other.py", SOUND);
    let refusal = git(&world, "push").exits(1);
    let cure = refusal.stderr.lines().find(|line| line.ends_with(" --no-cache")).unwrap();
    let ruling = json!({"id": id_in(&refusal.stderr), "ruling": "fixed", "reason": "Checked."});
    let answer = json!({"summary": "Sound.", "findings": [], "rulings": [ruling]}).to_string();
    let script = json!(["/bin/sh", "-c", "cat >/dev/null; printf %s \"$0\"", answer]);
    world.settings(&format!("reviewer = 'script'\n[reviewers.script]\ncommand = {script}"));
    world.command("/bin/sh").args(["-c", cure]).run().exits(0);
    git(&world, "push").exits(0);
}

#[test]
fn a_trip_is_not_sent_to_a_review_that_cannot_close_it() {
    let world = published(BLOCKING);
    world.repo().write("app.py", STRAY).commit("Change");
    oqx(&world, "review").exits(2);
    assert!(!git(&world, "push").exits(1).says("No review closes a trip").mentions("oqx review"));
}
