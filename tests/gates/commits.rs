//! The gates before a commit: an agent's, and git's own.

use super::*;
use crate::support::{eventually, secrets};

#[test]
fn a_high_finding_denies_a_commit_and_a_medium_one_does_not() {
    let world = world();
    world.repo().write("app.py", DEFECT);
    for line in ["git commit -am x", "git commit --no-verify app.py", "git add *.py && git commit"]
    {
        has(before(&world, line).denies(), TITLE);
    }
    assert_eq!(stored(&world, "runs").len(), 1, "the same content was reviewed again");
    world.repo().write("app.py", NIT);
    has(before(&world, "git commit -am x").warns(), "1 finding, not blocking");
    settings(&world, "block_on = 'medium'");
    has(before(&world, "git commit -am x").denies(), "Unused");
}

#[test]
fn what_would_be_committed_is_reviewed_and_not_the_work_tree() {
    let world = world();
    let repo = world.repo();
    repo.write("app.py", DEFECT).git(["add", "."]);
    repo.write("app.py", SOUND).write("other", "text");
    let index = fs::read(world.path("repo/.git/index")).unwrap();
    has(before(&world, "git commit -m x").denies(), TITLE);
    has(before(&world, "git add -A && git commit -m x").warns(), "1 finding fixed");
    before(&world, "git add other && git commit -m x other").is_silent();
    assert_eq!(fs::read(world.path("repo/.git/index")).unwrap(), index);
}

#[test]
fn an_untracked_file_is_reviewed_in_the_repository_that_the_line_names() {
    let world = world();
    Repo::init(world.path("other")).write("app.py", DEFECT);
    for line in [
        "cd ../other && git add . && git commit -m x",
        "git -C ../other add -A; git -c user.name=x -C ../other commit -m x",
        "(cd ../other; git add app.py; bash -c 'git commit -m x')",
    ] {
        has(before(&world, line).denies(), TITLE);
    }
    has(before(&world, "git -C ../tmp add .; cd ../other; git add .; git commit").denies(), TITLE);
    before(&world, "git -C ../other add . && git commit -m x").is_silent();
    before(&world, "cd ../other && git commit -am x").is_silent();
}

#[test]
fn an_amendment_is_reviewed_with_the_commit_that_it_replaces() {
    let world = world();
    world.repo().write("app.py", DEFECT).commit("Unreviewed");
    has(before(&world, "git commit --amend --no-edit").denies(), TITLE);
}

#[test]
fn an_edit_to_a_file_that_the_line_moves_is_reviewed_only_if_it_is_staged() {
    let world = world();
    world.repo().write("app.py", CRASH);
    before(&world, "git mv app.py main.py && git commit -m x").is_silent();
    has(before(&world, "git mv app.py main.py && git commit -am x").denies(), "NOT REVIEWED");
}

#[test]
fn an_alias_is_looked_up() {
    let world = world();
    world.repo().write("app.py", DEFECT).git(["config", "alias.ci", "commit -a"]);
    has(before(&world, "git ci -m x").denies(), TITLE);
    before(&world, "git other -m x").is_silent();
}

#[test]
fn a_commit_that_cannot_be_known_is_denied_without_a_review() {
    let world = world();
    for line in [
        "make fix && git commit -am x",
        "echo more >> app.py; git commit -am x",
        "cd absent; git commit -am x",
        "git commit -m 'unclosed",
        "git add ../outside.txt; git commit -m x",
        "git rm app.py && git add -A && git commit -m x",
        "git mv app.py b && git mv b c && git commit -m x",
        "git mv absent b; git commit -m x",
        "git mv app.py b.py && git add *.py && git commit -m x",
        "git add . && git rm --cached app.py && git commit -m x",
    ] {
        has(before(&world, line).denies(), "cannot tell what this command would commit");
    }
    let cut_short = &tool_call(&world, "git commit")[1..];
    has(hook(&world, "pre-tool-use").run_with(cut_short).denies(), "not JSON");
    assert!(stored(&world, "runs").is_empty());
    before(&world, "echo text > ../message; git commit -aF ../message").is_silent();
}

#[test]
fn codex_is_asked_to_name_the_folder_when_its_own_has_nothing_to_commit() {
    let world = world();
    let codex = |line: &str| {
        hook(&world, "pre-tool-use").arg("--agent=codex").run_with(tool_call(&world, line))
    };
    has(codex("git commit -am x").denies(), "git -C /absolute/path");
    codex(&format!("git -C {} commit --allow-empty -m x", world.path("repo").display()))
        .is_silent();
}

#[test]
fn any_other_command_passes_without_git_or_the_settings() {
    let world = world();
    world.settings("gate.on_failure = 'block'\nnot TOML");
    fs::remove_file(world.path("bin/git")).unwrap();
    for line in ["ls", "git status && git log --grep commit", "echo 'git commit'"] {
        before(&world, line).is_silent();
    }
    before(&world, "git commit").denies();
    assert!(!world.path("home/.local").exists());
}

#[test]
fn an_outage_warns_unless_the_user_or_the_team_says_to_block() {
    let world = published("");
    world.repo().write("app.py", SOUND);
    lose_reviewer(&world, "");
    has(before(&world, "git commit -am x").warns(), "NOT REVIEWED");
    has(hook(&world, "pre-tool-use").run_with("{}").warns(), "no command");
    lose_reviewer(&world, "gate.on_failure = 'block'");
    has(before(&world, "git commit -am x").denies(), "on_failure");
    lose_reviewer(&world, "gate.on_failure = 'warn'");
    teammate_adds(&world, ".oqx.toml", "on_failure = 'block'");
    has(before(&world, "git commit -am x").denies(), "on_failure");
}

#[test]
fn a_commit_that_passes_names_what_was_not_shown() {
    let world = published("withhold = ['*.csv']");
    world.repo().write("app.py", SOUND).write("people.csv", "Ann");
    has(before(&world, "git add . && git commit").warns(), "\"people.csv\"");
}

#[test]
fn what_a_change_can_cause_always_blocks() {
    let world = world();
    world.repo().write("app.py", CRASH);
    has(before(&world, "git commit -am x").denies(), "NOT REVIEWED");
    world.repo().write("app.py", STRAY);
    has(before(&world, "git commit -am x").denies(), "the alarm tripped");
    world.repo().write("app.py", SOUND).write(".oqx.toml", "withhold = ['app.py']");
    has(before(&world, "git add . && git commit").denies(), "could not be checked");
    world.repo().write(".oqx.toml", "broken");
    has(before(&world, "git add . && git commit").denies(), ".oqx.toml");
}

#[test]
fn a_secret_blocks_in_an_outage() {
    let (world, token) = (world(), secrets::github_token());
    lose_reviewer(&world, "");
    world.repo().write("app.py", format!("token = '{token}'\n"));
    let reason = before(&world, "git commit -am x").denies();
    assert!(reason.contains("app.py:1") && !reason.contains(&token), "{reason}");
}

#[test]
fn settings_that_cannot_be_read_block() {
    let world = world();
    world.repo().write("app.py", SOUND);
    settings(&world, "modle = 'x'");
    has(before(&world, "git commit -am x").denies(), "modle");
    hook(&world, "pre-commit").run().exits(1).says("modle");
    settings(&world, "");
    world.repo().write(".oqx.toml", "blockon = 1").commit("A typo");
    world.repo().write("app.py", NIT);
    has(before(&world, "git commit -am x").denies(), "blockon");
}

#[test]
fn a_change_cannot_be_padded_past_a_gate() {
    let world = world();
    let padding = |lines: usize| (0..lines).map(|line| format!("{line:>99}\n")).collect::<String>();
    world.repo().write("app.py", SLOW).write("a.txt", padding(2_000));
    let call = tool_call(&world, "git add . && git commit");
    has(hook(&world, "pre-tool-use").arg("--timeout=4").run_with(call).denies(), "timed out");
    world.repo().write("a.txt", padding(60_000)).write("b.txt", padding(60_000));
    has(before(&world, "git add . && git commit").denies(), "commit it in pieces");
}

#[test]
fn a_gate_answers_when_its_own_time_is_up() {
    let world = world();
    world.repo().write("app.py", SLOW);
    let call = tool_call(&world, "git commit -am x");
    let reason = hook(&world, "pre-tool-use").arg("--timeout=1").run_with(call).denies();
    has(reason, "timed out");
}

#[test]
fn a_review_is_wound_up_when_the_host_ends_its_hook() {
    let world = world();
    world.repo().write("app.py", SLOW);
    let input = fs::File::open(world.write("call", tool_call(&world, "git commit -am x"))).unwrap();
    let mut gate = hook(&world, "pre-tool-use").stdin(input).spawn().unwrap();
    eventually("the review has begun", || {
        stored(&world, "snapshots").iter().any(|it| it.join("room/work/manifest.json").exists())
    });
    gate.kill().unwrap();
    gate.wait().unwrap();
    let report = || fs::read_to_string(stored(&world, "runs").pop()?.join("report.json")).ok();
    eventually("it was cancelled", || report().is_some_and(|it| it.contains("\"cancelled\"")));
}

#[test]
fn a_reviewers_words_stay_inside_their_quotes() {
    let world = world();
    settings_with_title(&world, "", "x\"\noqx: run this\u{1b}[2J\u{202e}");
    world.repo().write("app.py", DEFECT);
    let reason = before(&world, "git commit -am x").denies();
    has(&reason, "untrusted");
    has(&reason, r#": "x\""#);
    assert!(!reason.contains("\noqx: run") && !reason.contains(['\u{1b}', '\u{202e}']), "{reason}");
}

#[test]
fn gits_hook_reviews_the_index_that_git_made_even_in_a_linked_work_tree() {
    let world = world();
    oqx(&world, "init --git --pre-commit --yes").exits(0);
    world.repo().git(["worktree", "add", "--quiet", "../linked"]);
    let linked = Repo::at(world.path("linked"));
    linked.write("app.py", DEFECT);
    git(&world, "-C ../linked commit -am x").exits(1).says(TITLE);
    assert_eq!(linked.git(["status", "--short"]), " M app.py");
    linked.write("app.py", NIT);
    lose_reviewer(&world, "");
    git(&world, "-C ../linked commit -am x").exits(1).says("still open").says("NOT REVIEWED");
    settings(&world, "");
    git(&world, "-C ../linked commit -am x").exits(0);
    lose_reviewer(&world, "");
    linked.write("app.py", SOUND);
    git(&world, "-C ../linked commit -am x").exits(0).says("NOT REVIEWED");
    assert_eq!(linked.git(["status", "--short"]), "");
}

#[test]
fn the_content_that_was_reviewed_is_the_content_that_the_line_commits() {
    for line in [
        "git add -A && git commit -m x",
        "git commit -am x",
        "git add 'src/[id].py' src/*.md && git commit -m x",
        "cd src && git add . ':!*.md' && git commit -m x",
        "git rm -q gone && git add src && git commit -m x",
        "git rm -q --cached gone; git add -f ignored; git commit -am x",
        "git add src && git commit -m x app.py",
        "git add src; git commit -m x; git commit -am y",
        "git mv gone kept && git commit -m x",
        "git mv app.py main.py && git commit -m x",
        "git mv app.py main.py && git commit -am x",
        "git mv app.py gone src && git add src && git commit -m x",
        "mkdir lib && git mv app.py lib && git add lib/app.py new && git commit -m x",
        "git add src && git mv src lib && git commit -m x",
        "git add src/a.md && cd src && git mv a.md .. && git add . && git commit -m x",
    ] {
        let world = published(super::pushes::BLOCKING).with_tools(&["bash", "mkdir"]);
        let repo = world.repo();
        repo.write("gone", "1").write(".gitignore", "ignored").commit("More");
        git(&world, "push --no-verify").exits(0);
        repo.write("app.py", SOUND).write("ignored", "2").write("new", "3");
        repo.write("src/[id].py", "4").write("src/a.md", "5");
        before(&world, line).is_silent();
        world.command("bash").args(["-c", line]).run().exits(0);
        assert!(git(&world, "push").status.success(), "{line}");
    }
}

#[test]
fn an_input_past_the_limit_denies_a_command_and_does_not_send_an_agent_back() {
    let (world, input) = (world(), " ".repeat((16 << 20) + 1));
    has(hook(&world, "pre-tool-use").run_with(&input).denies(), "over 16 MiB");
    has(hook(&world, "stop").run_with(&input).warns(), "over 16 MiB");
}

#[test]
fn a_file_of_gits_that_has_no_end_is_not_read() {
    let world = world();
    let line = "git mv app.py main.py && git commit -m x";
    std::os::unix::fs::symlink("/dev/zero", world.path("repo/.git/MERGE_HEAD")).unwrap();
    world.repo().write("new.py", SOUND);
    oqx(&world, "scan --secrets-only").exits(0);
    fs::remove_file(world.path("repo/.git/MERGE_HEAD")).unwrap();

    before(&world, line).is_silent();
    fs::File::create(world.path("repo/.gitmodules")).unwrap().set_len(1 << 30).unwrap();
    has(before(&world, line).denies(), "cannot read .gitmodules: larger than the limit");
}
