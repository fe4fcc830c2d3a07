//! A commit that has not been made yet, checked against the one that git then makes.

use oqx_snapshot::{Options, Repository, Scope, Staging, Step};

use super::*;

type Steps<'a> = &'a [(Staging, &'a [&'a str])];

/// Predicts the commit, runs the commands in `sub/`, and compares.
#[track_caller]
fn check(steps: Steps<'_>, commands: &[&str]) {
    let (world, repo) = started();
    for name in ["top", "assumed", "gone", "sub/edited", "sub/gone", "sub/kept", "sub/was-a-file"] {
        repo.write(name, "old\n");
    }
    repo.write(".gitignore", "*.log\n").commit("More");
    repo.write("staged", "staged\n").git(["add", "staged"]);
    for name in ["gone", "sub/gone", "sub/was-a-file"] {
        fs::remove_file(repo.path().join(name)).unwrap();
    }
    for name in ["top", "staged", "new", "intended", "sub/edited", "sub/new", "sub/a.log"] {
        repo.write(name, format!("new {name}\n"));
    }
    repo.write("sub/was-a-file/inner", "inner\n").git(["add", "--intent-to-add", "intended"]);
    repo.write("assumed", "new\n").git(["update-index", "--assume-unchanged", "assumed"]);
    let sub = Repo::at(world.path("repo/sub"));
    let step = |&(staging, pathspecs): &(Staging, &[&str])| Step {
        staging,
        dir: sub.path().into(),
        pathspecs: pathspecs.iter().map(Into::into).collect(),
    };
    let amend = commands.iter().any(|command| command.contains("--amend"));
    let scope = Scope::Pending { steps: steps.iter().map(step).collect(), amend };
    let repository = Repository::open(sub.path()).unwrap();
    let predicted = repository.change(&scope, &Options::default()).unwrap().contents();
    for command in commands {
        sub.git(command.split(' '));
    }
    let content = |revision| repository.content_of(Some(revision)).unwrap();
    assert_eq!(predicted, (content("HEAD~"), content("HEAD")), "{commands:?}");
    let between = Scope::Between { base: Some("HEAD~".into()), head: "HEAD".into() };
    assert_eq!(repository.change(&between, &Options::default()).unwrap().contents(), predicted);
}

#[test]
fn a_plain_commit_holds_the_index() {
    check(&[], &["commit -m x"]);
    check(&[], &["commit --amend -m x"]);
}

#[test]
fn an_add_before_the_commit_is_foreseen() {
    check(&[(Staging::Add, &[])], &["add -A", "commit -m x"]);
    check(&[(Staging::Add, &["."])], &["add .", "commit -m x"]);
    check(&[(Staging::Add, &[":/", ":!e*"])], &["add :/ :!e*", "commit -m x"]);
    check(&[(Staging::Add, &["was-a-file/inner"])], &["add was-a-file/inner", "commit -m x"]);
    check(&[(Staging::ForceAdd, &["a.log"])], &["add -f a.log", "commit -m x"]);
    check(&[(Staging::Remove, &["kept"])], &["rm kept", "commit -m x"]);
}

#[test]
fn a_commit_that_stages_by_itself_is_foreseen() {
    check(&[(Staging::Update, &[])], &["commit -a -m x"]);
    check(&[(Staging::Only, &["../assumed"])], &["commit -m x ../assumed"]);
    check(&[(Staging::Only, &["edited", "../gone"])], &["commit -m x edited ../gone"]);
    check(&[(Staging::Add, &["new"]), (Staging::Only, &["new"])], &["add new", "commit -m x new"]);
    check(&[(Staging::Add, &["new"]), (Staging::Update, &[])], &["add new", "commit -a -m x"]);
}

#[test]
fn a_query_can_only_read() {
    let (_world, repo) = started();
    let repository = Repository::open(repo.path()).unwrap();
    assert_eq!(repository.query(&["rev-list", "--count", "HEAD"]).unwrap().unwrap(), "1");
    assert_eq!(repository.query(&["config", "--get", "no.such"]).unwrap(), None);
    assert!(repository.query(&["config", "a.b", "c"]).is_err());
    assert!(repository.query(&["status"]).is_err());
}
