//! The review that a person runs with no scope is the one that the push needs.

use super::*;

/// A reviewed and pushed `topic`, and then a teammate's defect and secret on `main`.
fn behind_main() -> World {
    let world = published("");
    world.repo().git(["switch", "--quiet", "--create", "topic"]);
    world.repo().write("mine", "1\n").commit("Mine");
    oqx(&world, "review").exits(0);
    git(&world, "push --set-upstream origin topic").exits(0);
    let token = crate::support::secrets::github_token();
    teammate_adds(&world, "app.py", &format!("{DEFECT}token = '{token}'\n"));
    world
}

#[track_caller]
fn reviews_files(world: &World, files: usize) {
    let report = oqx(world, "review --format json").exits(0).json();
    assert_eq!(report["change"]["files"], files, "{}", report["change"]);
}

#[test]
fn a_rebase_or_a_merge_brings_in_no_teammates_work() {
    for update in [["rebase", "--quiet"], ["merge", "--no-edit"]] {
        let world = behind_main();
        world.repo().git(update.into_iter().chain(["origin/main"]));
        git(&world, "push --force --dry-run").exits(0);
        reviews_files(&world, 1);
    }
}

#[test]
fn a_stacked_branch_starts_where_the_pushed_one_ends() {
    let world = behind_main();
    world.repo().git(["switch", "--quiet", "--create", "stacked"]);
    world.repo().write("more", "2\n").commit("More");
    reviews_files(&world, 1);
    git(&world, "push origin stacked").exits(0);
}

#[test]
fn in_a_fork_the_teams_own_repository_counts_as_published() {
    let world = behind_main();
    let repo = world.repo();
    repo.git(["clone", "--quiet", "--bare", ".", "../fork.git"]);
    repo.git(["remote", "rename", "origin", "upstream"]);
    repo.git(["remote", "add", "--fetch", "origin", "../fork.git"]);
    repo.git(["branch", "--set-upstream-to", "origin/topic"]);
    repo.git(["rebase", "--quiet", "upstream/main"]);
    reviews_files(&world, 1);
    git(&world, "push --force").exits(0);
}

#[test]
fn a_first_push_is_what_a_review_covers_once_there_is_a_remote() {
    let world = world();
    world.repo().git(["init", "--quiet", "--bare", "../remote.git"]);
    world.repo().git(["remote", "add", "origin", "../remote.git"]);
    oqx(&world, "init --git --yes").exits(0);
    reviews_files(&world, 1);
    git(&world, "push origin main").exits(0);
}

#[test]
fn the_gate_says_why_the_last_review_does_not_count() {
    let world = published("");
    let repo = world.repo();
    repo.write("one", "1").commit("One");
    repo.write("two", "2").commit("Two");
    oqx(&world, "review --path two").exits(0);
    git(&world, "push").exits(1).says("narrowed with --path").says("Not reviewed: \"one\"");
    oqx(&world, "review --commit HEAD").exits(0);
    git(&world, "push").exits(1).says("began at HEAD^").says("origin/main");
    repo.write("check.py", "What the reviewer may have relied on");
    oqx(&world, "review").exits(0);
    git(&world, "push").exits(1).says("together with a change to check.py");
    std::fs::remove_file(world.path("repo/check.py")).unwrap();
    repo.write("notes.txt", "An untracked note in a review takes nothing from it");
    oqx(&world, "review").exits(0);
    git(&world, "push").exits(0);
}

#[test]
fn what_slipped_onto_a_side_branch_does_not_reach_another_unchecked() {
    let world = published("");
    let repo = world.repo();
    git(&world, "push origin main:release").exits(0);
    repo.git(["switch", "--quiet", "--create", "topic"]);
    repo.write("app.py", DEFECT).commit("Change");
    git(&world, "push --no-verify --set-upstream origin topic").exits(0);
    git(&world, "push origin topic:main").exits(1).says(MISSING);
    has(before(&world, "git push origin HEAD:main").denies(), MISSING);
    oqx(&world, "review").exits(1);
    git(&world, "push origin topic:release").exits(1).says(TITLE);
    repo.git(["switch", "--quiet", "main"]);
    repo.git(["merge", "--quiet", "topic"]);
    git(&world, "push").exits(1).says(TITLE);
    oqx(&world, "review").exits(1);
}

#[test]
fn settings_that_a_side_branch_loosened_do_not_count_on_the_default_one() {
    let world = published("");
    let repo = world.repo();
    repo.git(["switch", "--quiet", "--create", "topic"]);
    repo.write(".oqx.toml", "skip = ['app.py']").commit("Loosen");
    oqx(&world, "review").exits(0);
    git(&world, "push --set-upstream origin topic").exits(0).says("to `skip`");
    repo.write("app.py", DEFECT).commit("Change");
    oqx(&world, "review").exits(0);
    git(&world, "push").exits(0).says("not shown");
    let refusal = git(&world, "push origin topic:main").exits(1).says("not published where");
    follow(&world, &refusal).exits(1);
}

#[test]
fn a_file_over_the_limit_passes_once_its_skip_is_pushed_to_the_default_branch() {
    let world = published("");
    let repo = world.repo();
    repo.git(["switch", "--quiet", "--create", "topic"]);
    repo.write("data.csv", "1,2,3,4\n".repeat(1_100_000));
    repo.write(".oqx.toml", "skip = ['data.csv']").commit("Data");
    oqx(&world, "review").exits(2).says("on the default branch");
    teammate_adds(&world, ".oqx.toml", "skip = ['data.csv']");
    oqx(&world, "review").exits(0);
    git(&world, "push origin topic").exits(0).says("data.csv");
}

#[test]
fn the_end_of_a_turn_is_not_held_up_by_a_branch_that_is_pushed() {
    let world = published("");
    world.repo().git(["switch", "--quiet", "--create", "topic"]);
    world.repo().write("app.py", DEFECT).commit("A teammate's");
    git(&world, "push --no-verify origin topic").exits(0);
    hook(&world, "stop").run_with(json!({"cwd": world.path("repo")}).to_string()).is_silent();
}

#[test]
fn a_review_that_begins_before_the_pushs_base_counts() {
    let world = published("");
    let repo = world.repo();
    repo.git(["remote", "set-branches", "origin", "main"]);
    repo.git(["remote", "set-head", "origin", "main"]);
    repo.git(["switch", "--quiet", "--create", "topic"]);
    for file in ["one", "two"] {
        repo.write(file, "1").commit("More");
        oqx(&world, "review").exits(0);
        git(&world, "push origin topic").exits(0);
    }
    let pushed = repo.git(["rev-parse", "--short=10", "HEAD"]);
    repo.write("three", "1").commit("More");
    repo.write("four", "1").commit("More");
    oqx(&world, "review --commit HEAD").exits(0);
    git(&world, "push origin topic").exits(1).says(&format!("came after {pushed}."));
}

#[test]
fn concluding_a_merge_brings_in_no_teammates_work() {
    let world = behind_main();
    teammate_adds(&world, "mine", "theirs\n");
    git(&world, "merge origin/main").exits(1);
    world.repo().write("mine", "both\n").git(["add", "mine"]);
    reviews_files(&world, 1);
    before(&world, "git commit --no-edit").is_silent();
    hook(&world, "pre-commit").run().exits(0);
    world.repo().write("app.py", "os.system(mine)\n");
    has(before(&world, "git commit -a --no-edit").denies(), TITLE);
    world.repo().git(["commit", "--quiet", "--no-edit"]);
    git(&world, "push").exits(0);
}

#[test]
fn concluding_a_merge_sends_only_the_resolution_whoever_wrote_either_side() {
    let world = published("");
    let repo = world.repo();
    let file = |first: &str, middle: &str, last: &str| {
        let filler = |name: &str| (0..40).map(|n| format!("{name}_{n} = 0\n")).collect::<String>();
        format!("{first}\n{}{middle}\n{}{last}\n", filler("upper"), filler("lower"))
    };
    teammate_adds(&world, "shared.py", &file("top", "middle", "end"));
    repo.git(["switch", "--quiet", "--create", "topic", "--no-track", "origin/main"]);
    repo.write("shared.py", file("FROM_TOPIC", "topic_side", "end")).write("a.py", "FROM_TOPIC\n");
    repo.commit("A teammate's, on the shared branch");
    git(&world, "push --no-verify --set-upstream origin topic").exits(0);
    teammate_adds(&world, "shared.py", &file("top", "main_side", "FROM_MAIN"));
    teammate_adds(&world, "b.py", "FROM_MAIN\n");
    git(&world, "merge origin/main").exits(1);
    repo.write("shared.py", file("FROM_TOPIC", "resolved", "FROM_MAIN"));

    let sent_the_resolution_alone = || {
        let [run] = &stored(&world, "runs")[..] else { panic!("not one review") };
        let brief = fs::read_to_string(run.join("agent-1/messages/02-oqx.txt")).unwrap();
        assert!(brief.contains("+resolved") && !brief.contains("FROM_"), "{brief}");
    };
    before(&world, "git commit -a --no-edit && git push").is_silent();
    sent_the_resolution_alone();
    repo.commit("Merge");
    git(&world, "push --dry-run").exits(0);

    fs::remove_dir_all(world.path("home/.local/state/oqx")).unwrap();
    follow(&world, &git(&world, "push").exits(1)).exits(0);
    sent_the_resolution_alone();
    git(&world, "push").exits(0);
}

#[test]
fn a_new_projects_own_settings_count_for_its_first_commit_and_push() {
    let world = World::new();
    settings(&world, "");
    let repo = world.repo();
    repo.git(["switch", "--quiet", "--create", "trunk"]);
    repo.write(".oqx.toml", "withhold = ['private']").write("private", DEFECT);
    has(before(&world, "git add -A && git commit").warns(), "nothing is published yet");
    repo.commit("Start");
    repo.git(["init", "--quiet", "--bare", "../remote.git"]);
    repo.git(["remote", "add", "origin", "../remote.git"]);
    oqx(&world, "init --git --yes").exits(0);
    oqx(&world, "review").exits(0);
    git(&world, "push origin trunk").exits(0).says("nothing is published yet");
}

#[test]
fn a_clean_default_branch_with_no_remote_is_told_so() {
    oqx(&world(), "review").exits(2).says("this is the default branch");
}

#[test]
fn an_older_review_does_not_cover_dropping_what_was_published_since() {
    for (theirs, dropping) in [
        ("guard.py", "merge --strategy=ours --no-edit origin/main"),
        ("mine", "merge --strategy=ours --no-edit origin/main"),
        ("guard.py", "reset --soft origin/main"),
    ] {
        let world = published("");
        let repo = world.repo();
        repo.git(["switch", "--quiet", "--create", "topic"]);
        repo.write("mine", "1\n").commit("Mine");
        oqx(&world, "review").exits(0);
        teammate_adds(&world, theirs, "check()\n");
        // Having reviewed their commit too makes no difference.
        oqx(&world, "review --commit origin/main").exits(0);
        repo.git(dropping.split(' '));
        repo.commit("Drop theirs");
        git(&world, "push origin topic:main").exits(1).says(MISSING);
        follow(&world, &git(&world, "push origin topic").exits(1).says(theirs)).exits(0);
        git(&world, "push origin topic").exits(0);
    }
}

#[test]
fn a_review_of_the_whole_branch_covers_an_edit_to_ones_own_pushed_lines_and_no_teammates() {
    let world = published("");
    let repo = world.repo();
    repo.git(["switch", "--quiet", "--create", "topic"]);
    for text in ["first\n", "second\n"] {
        repo.write("mine", text).commit("Mine");
        oqx(&world, "review --base main").exits(0);
        git(&world, "push origin topic").exits(0);
    }
    repo.write("mine", "second\ncheck()\n").commit("A teammate's, on the shared branch");
    git(&world, "push --no-verify origin topic").exits(0);
    repo.write("mine", "second\n").commit("Drop theirs");
    git(&world, "push origin topic").exits(1).says(MISSING);
}
