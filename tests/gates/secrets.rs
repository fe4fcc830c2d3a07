//! The push gate's own search, which needs no model and heeds no receipt.

use super::*;
use crate::support::secrets::github_token;

#[test]
fn a_secret_anywhere_in_a_push_stops_it_although_its_review_passed() {
    type Hide = fn(&Repo, &str);
    let places: [(&str, Hide); 6] = [
        ("stays in the history", |repo, token| {
            repo.write("conf.py", format!("token = '{token}'\n")).commit("Leak");
            repo.git(["revert", "--no-edit", "HEAD"]);
        }),
        ("(commit message)", |repo, token| drop(repo.commit(&format!("Use {token}")))),
        ("(tag message)", |repo, token| drop(repo.git(["tag", "-a", "-m", token, "v1"]))),
        ("in a file's name", |repo, token| {
            repo.write(format!("{token}.txt"), "1").commit("Leak");
            repo.git(["revert", "--no-edit", "HEAD"]);
        }),
        ("in a binary file", |repo, token| {
            repo.write(
                "app.db",
                [&b"SQLite format 3\0\xff\0\x01"[..], token.as_bytes(), b"\0"].concat(),
            );
            repo.commit("Leak");
            repo.git(["revert", "--no-edit", "HEAD"]);
        }),
        ("(tag message)", |repo, token| {
            repo.git(["tag", "-a", "-m", token, "v1", "origin/main"]);
        }),
    ];
    for (place, hide) in places {
        let (world, token) = (published(""), github_token());
        world.repo().write("app.py", SOUND).commit("Change");
        oqx(&world, "review").exits(0);
        git(&world, "push --dry-run --tags origin main").exits(0);
        hide(&world.repo(), &token);
        lose_reviewer(&world, "");
        let refusal = git(&world, "push --tags origin main").exits(1).says(place);
        assert!(!refusal.mentions(&token), "{place}");
        has(before(&world, "git push --tags origin main").denies(), place);
    }
}

#[test]
fn a_buried_secret_is_cured_by_a_squash_or_by_a_dismissal() {
    let world = published("");
    let repo = world.repo();
    let leak = repo.write("app.py", format!("token = '{}'\n", github_token())).commit("Leak");
    repo.write("app.py", SOUND);
    has(before(&world, "git commit -am x && git push").denies(), "app.py:1");
    repo.commit("Remove it");
    oqx(&world, "review").exits(1);
    let refusal = git(&world, "push").exits(1).says(&leak[..12]).says("squash");
    repo.git(["branch", "kept"]);
    repo.git(["reset", "--soft", "origin/main"]);
    repo.commit("Squashed");
    git(&world, "push --dry-run").exits(0);
    git(&world, "push origin kept").exits(1);
    dismiss(&world, id_in(&refusal.stderr));
    git(&world, "push origin kept").exits(0).says("was dismissed");
}

#[test]
fn a_secret_that_was_dismissed_at_the_commit_stays_so_and_no_other_does() {
    let world = published("");
    let repo = world.repo();
    repo.write("app.py", format!("token = '{}'\n", github_token()));
    dismiss(&world, id_in(&before(&world, "git commit -am x").denies()));
    repo.commit("A sample");
    for content in [("other", "1"), ("app.py", SOUND)] {
        repo.write(content.0, content.1);
        before(&world, "git add . && git commit").exits(0);
        repo.commit("More");
        git(&world, "push --dry-run").exits(0).says("was dismissed");
    }
    repo.write("app.py", format!("token = '{}'\n", github_token()));
    before(&world, "git commit -am x").denies();
}

#[test]
fn a_blocked_commit_points_to_fixtures_which_count_once_they_are_pushed() {
    let world = published("");
    let repo = world.repo();
    repo.write("samples/login.py", format!("token = '{}'\n", github_token()));
    has(before(&world, "git add . && git commit").denies(), "`fixtures`");
    repo.write(".oqx.toml", "fixtures = ['samples/']");
    has(before(&world, "git commit -am x").warns(), "to `fixtures`");
    repo.git(["commit", "--quiet", "--all", "-m", "Fixtures"]);
    has(before(&world, "git add . && git commit").denies(), "counts once it is pushed");
    git(&world, "push").exits(0);
    before(&world, "git add . && git commit").is_silent();
    repo.commit("A sample");
    git(&world, "push").exits(0);
}

#[test]
fn a_gate_that_cannot_finish_its_search_lets_nothing_through() {
    use std::os::unix::fs::PermissionsExt;
    let world = published("");
    world.repo().write("app.py", SOUND).commit("Change");
    oqx(&world, "review").exits(0);
    let tip = world.repo().git(["rev-parse", "HEAD"]);
    let line = format!("- {tip} refs/heads/main {}\n", "0".repeat(40));
    world.repo().write("app.py", format!("token = '{}'\n", github_token()));
    let real = fs::read_link(world.path("bin/git")).unwrap();
    // Git's parent is the gate that this test starts. The kernel ends it so when memory runs out.
    for (fault, said) in [
        ("kill -KILL $PPID", "ran out of memory"),
        ("exec /bin/sleep 60", "timed out"),
        ("exit 128", "failed"),
    ] {
        fs::remove_file(world.path("bin/git")).unwrap();
        let script = format!(
            "#!/bin/sh\ncase $* in *ls-tree*) {fault};; esac\nexec {} \"$@\"",
            real.display()
        );
        fs::set_permissions(world.write("bin/git", script), fs::Permissions::from_mode(0o755))
            .unwrap();
        let call = tool_call(&world, "git commit -am x");
        has(hook(&world, "pre-tool-use").arg("--timeout=3").run_with(call).denies(), said);
        assert!(!hook(&world, "pre-push").arg("--timeout=3").run_with(&line).status.success());
    }
}

#[test]
fn a_secret_that_one_remote_has_does_not_reach_another_or_come_back() {
    let world = published("");
    let repo = world.repo();
    repo.git(["switch", "--quiet", "--create", "topic"]);
    repo.write("conf.py", format!("token = '{}'\n", github_token())).commit("Leak");
    git(&world, "push --no-verify origin topic").exits(0);
    let is_stopped = |push: &str| {
        git(&world, push).exits(1).says("conf.py:1");
        has(before(&world, &format!("git {push}")).denies(), "conf.py:1");
    };
    repo.git(["init", "--quiet", "--bare", "../public.git"]);
    repo.git(["remote", "add", "public", "../public.git"]);
    is_stopped("push public topic");
    is_stopped("push ../public.git topic");
    repo.git(["remote", "set-url", "origin", "../public.git"]);
    is_stopped("push origin topic");
    repo.git(["remote", "set-url", "origin", "../remote.git"]);
    git(&world, "push --dry-run origin topic:copy").exits(0);
    repo.git(["--git-dir=../remote.git", "update-ref", "-d", "refs/heads/topic"]);
    is_stopped("push origin topic");
}

#[test]
fn history_that_a_fork_has_is_not_searched_again_even_if_the_fork_has_moved_on() {
    let world = published("");
    let repo = world.repo();
    teammate_adds(&world, "conf.py", &format!("token = '{}'\n", github_token()));
    repo.git(["merge", "--quiet", "origin/main"]);
    repo.git(["clone", "--quiet", "--branch=main", "../remote.git", "../fork"]);
    Repo::at(world.path("fork")).write("newer", "1").commit("Not fetched");
    repo.git(["remote", "add", "fork", "../fork"]);
    repo.write("app.py", SOUND).commit("Change");
    oqx(&world, "review").exits(0);
    before(&world, "git push fork main:topic").is_silent();
    assert!(!git(&world, "push fork main:topic").exits(0).mentions("oqx:"));
}

#[test]
fn a_secret_in_a_message_is_found_before_the_message_is_recorded() {
    let (world, token) = (published(""), github_token());
    world.repo().write("app.py", SOUND);
    world.write("message", format!("Use {token}\n"));
    let mut refusal = String::new();
    for line in [
        "git tag -a v1 -m 'Use TOKEN'",
        "git commit -am 'Use TOKEN' && git push",
        "git commit -a -m Subject --message='Use TOKEN'",
        "git commit -am'Use TOKEN'",
        "git commit -aF ../message",
        "git commit -a -F - <<'END'\nUse TOKEN\nEND",
        "git commit -am \"$(cat <<'END'\nUse TOKEN\nEND\n)\"",
        "git commit --amend --only -m 'Use TOKEN'",
    ] {
        refusal = before(&world, &line.replace("TOKEN", &token)).denies();
        assert!(refusal.contains(" message)") && !refusal.contains(&token), "{line}: {refusal}");
    }
    before(&world, &format!("git commit -am Fine && GH_TOKEN={token} git push")).is_silent();
    dismiss(&world, id_in(&refusal));
    before(&world, &format!("git commit -am 'Use {token}'")).is_silent();
}
