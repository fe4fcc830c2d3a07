//! Branches and pull requests that have to be fetched, from a local bare remote.

use super::*;

/// A clone, and a remote that has since gained `release`, `topic` on top of it, and two proposals.
fn behind_the_remote(clone_options: &[&str]) -> (World, Repo) {
    let world = World::new();
    let author = Repo::init(world.path("author"));
    author.write("first", "0\n").commit("First");
    author.write("app.py", "one\n").commit("Second");
    author.git(["clone", "--quiet", "--bare", ".", "../origin.git"]);
    let repo = clone(&world, &Repo::at(world.path("origin.git")), clone_options);
    let push = |to: &str| author.git(["push", "--quiet", "../origin.git", &format!("HEAD:{to}")]);
    author.write("release", "r\n").commit("Release");
    push("refs/heads/release");
    author.write("topic", "t\n").commit("Topic");
    push("refs/heads/topic");
    push("refs/pull/42/head");
    push("refs/merge-requests/43/head");
    repo.write("mine", "m\n");
    (world, repo)
}

#[test]
fn a_remote_branch_is_read_without_touching_the_repository() {
    for options in [&[][..], &["--depth=1"]] {
        let (world, repo) = behind_the_remote(options);
        let before = contents_of(repo.path());
        assert_eq!(take(&world, &["topic"]).changed(), ["release", "topic"]);
        assert_eq!(take(&world, &["origin/topic", "--base", "release"]).changed(), ["topic"]);
        assert_eq!(take(&world, &["#42", "--base", "main"]).changed(), ["release", "topic"]);
        assert_eq!(take(&world, &["!43"]).changed(), ["release", "topic"]);
        assert_eq!(take(&world, &["release..topic"]).changed(), ["topic"]);
        assert_eq!(take(&world, &["--base", "release"]).changed(), ["mine"]);
        assert!(contents_of(repo.path()) == before);
        assert!(walk(&world.path("tmp")).is_empty() && walk(&world.home()).is_empty());
    }
}

#[test]
fn gh_names_the_base_of_a_pull_request_when_it_is_there() {
    let (world, _) = behind_the_remote(&[]);
    take(&world, &["#42"]).outcome.says("the remote's default branch");
    script(&world, "bin/gh", "exit 4");
    assert_eq!(take(&world, &["#42"]).changed(), ["release", "topic"]);
    script(&world, "bin/gh", r#"[ "$3" = 42 ] && echo '{"baseRefName":"release"}'"#);
    let taken = take(&world, &["#42"]);
    assert_eq!(taken.changed(), ["topic"]);
    assert_eq!(taken.manifest.base.name, "origin/release");
}

#[test]
fn what_the_remote_lacks_is_named() {
    let (world, _) = behind_the_remote(&[]);
    refused(&world, &["#7"]).says("cannot fetch pull request #7 from origin");
    refused(&world, &["!42"]).says("cannot fetch merge request !42 from origin");
    refused(&world, &["tpoic"]).says("cannot fetch the branch \"tpoic\"");
    refused(&world, &["top*"]).says("is not a commit");
}

#[test]
fn a_fetch_obeys_the_users_git_config_and_not_the_repositorys() {
    let (world, repo) = behind_the_remote(&[]);
    let marker = world.path("ran");
    let helper = script(&world, "helper", &format!("touch {}; exit 1", marker.display()));
    let origin = world.path("origin.git");
    world.write("home/.gitconfig", format!("[url \"{}\"]\ninsteadOf = work:app", origin.display()));
    repo.git(["config", "remote.origin.url", "work:app"]);
    repo.git(["config", "remote.origin.uploadpack", &helper]);
    assert_eq!(take(&world, &["topic"]).changed(), ["release", "topic"]);
    repo.git(["config", "protocol.ext.allow", "always"]);
    repo.git(["config", "remote.origin.url", &format!("ext::{helper}")]);
    refused(&world, &["topic"]).says("not allowed");
    assert!(!marker.exists());
    repo.command().args(["fetch", "origin"]).run();
    assert!(marker.exists(), "git itself would have run it");
}
