//! A report names the repository, the branch and the commit, so that it can be shared.

use super::scenes::{Reports, answer, reports, scripted};
use crate::support::{Run, World, secrets};

fn for_people(reports: &Reports) -> [&str; 3] {
    [&reports.terminal, &reports.markdown, &reports.html]
}

/// Markdown escapes some punctuation.
#[track_caller]
fn assert_names(reports: &Reports, expected: &str) {
    for text in for_people(reports) {
        assert!(text.replace(['\\', '`'], "").contains(expected), "no {expected:?} in {text}");
    }
}

fn on_topic() -> World {
    let world = scripted(&answer(&[]));
    world.repo().git(["switch", "--quiet", "--create", "topic"]);
    world
}

#[test]
fn a_review_names_its_place_with_no_local_path_and_no_login() {
    let (world, password) = (on_topic(), secrets::token("word", 6));
    let url = format!("https://ann:{password}@git.invalid/acme/shop.git");
    let repo = world.repo();
    repo.git(["remote", "add", "origin", &url]);
    repo.git(["update-ref", "refs/remotes/origin/main", "main"]);
    repo.git(["remote", "set-head", "origin", "main"]);
    let commit = repo.commit("Ping");

    for scope in [&["review"][..], &["review", "topic"]] {
        let reports = reports(&world, world.oqx().args(scope), 1);
        assert_names(&reports, &format!("shop, branch topic, commit {}", &commit[..12]));
        let folder = world.root().file_name().unwrap().to_str().unwrap();
        let sarif = reports.sarif.to_string();
        for text in for_people(&reports).into_iter().chain([sarif.as_str(), &reports.raw_json]) {
            assert!(!text.contains(folder) && !text.contains(&password), "{text}");
        }
        assert_eq!(reports.json["change"]["repository"], "shop");
    }
    let json = |line: &str| world.oqx().args(line.split(' ')).arg("--format=json").run().json();
    for line in ["review --dry-run", "runs show", "findings"] {
        assert_eq!(json(line)["change"]["repository"], "shop", "{line}");
    }
    assert_eq!(json("runs list")["runs"][0]["repository"], repo.path().to_str().unwrap());
}

#[test]
fn uncommitted_work_is_not_passed_off_as_the_commit_under_it() {
    let world = on_topic();
    let commit = world.repo().git(["rev-parse", "--short=12", "HEAD"]);
    for command in ["review", "scan"] {
        let reports = reports(&world, world.oqx().arg(command), 1);
        assert_names(&reports, &format!("repo, branch topic, working copy at {commit}"));
    }
}

#[test]
fn a_secret_in_a_branchs_name_is_masked() {
    let (world, token) = (on_topic(), secrets::github_token());
    world.repo().git(["branch", "--move", &token]);
    let scan = world.oqx().args(["scan", "--uncommitted"]).run().exits(1);
    assert!(!scan.says("branch [REDACTED:github-token]").mentions(&token));
}
