//! The gates beside the pre-commit program.

use oqx_gates::install::GateState;

use super::init::state;
use super::*;
use crate::support::{python_packages, secrets};

#[test]
fn every_pushed_ref_is_checked_whichever_was_installed_first() {
    let packages = python_packages("pre-commit", &["pre-commit==4.7.0"]);
    let world = published("block_on = 'high'")
        .with_tools(&["bash", "dirname"])
        .with_env("PYTHONPATH", packages);
    let (repo, config) = (world.repo(), world.write("hooks.yaml", "repos: []\n"));
    let mut install = world.command("/usr/bin/python3");
    install.args(["-m", "pre_commit", "install", "-t", "pre-push", "-c"]).arg(config);
    install.run().exits(0);
    assert!(matches!(state(&world, "git", "pre-push"), GateState::Live { .. }));
    oqx(&world, "init --git --uninstall --yes").exits(0);
    assert!(matches!(state(&world, "git", "pre-push"), GateState::Absent { .. }));
    oqx(&world, "init --git --yes").exits(0);

    repo.write("app.py", SOUND).commit("Reviewed");
    oqx(&world, "review").exits(0);
    repo.git(["switch", "--quiet", "--create", "topic"]);
    repo.write("key.txt", secrets::github_token()).commit("Leak");
    git(&world, "push origin main topic").exits(1).says("refs/heads/topic");
    git(&world, "push origin main").exits(0);
}

#[test]
fn its_own_hook_for_commits_is_left_alone_and_the_entry_to_add_is_printed() {
    let world = world();
    world.repo().write(".git/hooks/pre-commit", "# see pre-commit.com");
    oqx(&world, "init --git --pre-commit --yes").exits(0).says("id: oqx-pre-commit");
}

/// The commands in `.pre-commit-hooks.yaml`, as they are written there.
#[test]
fn each_hook_for_the_pre_commit_program_stops_what_it_should() {
    let world = published("block_on = 'high'");
    world.repo().write("app.py", SOUND).commit("Unreviewed");
    world.repo().write("app.py", secrets::github_token()).git(["add", "app.py"]);
    let hooks = include_str!("../../.pre-commit-hooks.yaml").lines();
    let entries = Vec::from_iter(hooks.filter_map(|line| line.strip_prefix("  entry: oqx ")));
    let world = world.with_env("PRE_COMMIT_TO_REF", "HEAD");
    let world = world.with_env("PRE_COMMIT_REMOTE_BRANCH", "refs/heads/main");
    let codes = entries.iter().map(|entry| oqx(&world, entry).status.code());
    assert_eq!(Vec::from_iter(codes), [Some(1); 3], "{entries:?}");
}
