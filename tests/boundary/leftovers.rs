//! What a command leaves in a `--write` folder, where git or oqx would act on it unconfined.

use std::fs;

use crate::support::{Outcome, Run, World};

/// Each has git make `ran` beside the repository. `planted` does that, and is a hook.
const PLANTS: [&str; 8] = [
    "cp planted .git/hooks/post-commit",
    "cp planted .git/hooks/post-commit; chmod a-w .git/hooks .git",
    "rm -r .git/hooks; mkdir own; cp planted own/post-commit; ln -s ../own .git/hooks",
    "git config core.fsmonitor ./planted",
    r#"echo '[branch "a"] [core] fsmonitor = ./planted # "]' >>.git/config"#,
    r#"printf '[user]\n\tname = a\n\r[core]\n\tfsmonitor = ./planted\n' >>.git/config"#,
    "cp -r .git own; cp planted own/hooks/post-commit; echo ../own >.git/commondir",
    "mv .git own; cp planted own/hooks/post-commit; ln -s own .git",
];

fn world() -> World {
    let world =
        World::ordinary_user().with_tools(&["sh", "chmod", "cp", "ln", "mkdir", "mv", "rm"]);
    world.write("repo/planted", "#!/bin/sh\n: >../ran\n");
    bare(&world, "chmod +x planted; git init -q; git add .; git commit -qm First").exits(0);
    world
}

fn bare(world: &World, script: &str) -> Outcome {
    world.command("sh").args(["-ec", script]).run()
}

fn inside(world: &World, flags: &[&str], script: &str) -> Outcome {
    world.oqx().args(["run", "--write", "."]).args(flags).args(["--", "sh", "-ec", script]).run()
}

fn git_runs_it(world: &World) -> bool {
    bare(world, "chmod -R u+w .; git status; git commit --allow-empty -m Next");
    world.path("ran").exists()
}

#[test]
fn git_runs_nothing_that_a_command_put_in_its_hooks_or_settings() {
    for plant in PLANTS {
        let (control, guarded) = (world(), world());
        bare(&control, plant).exits(0);
        assert!(git_runs_it(&control), "{plant}");
        inside(&guarded, &[], plant).exits(125).says("undid a change");
        assert!(!git_runs_it(&guarded), "{plant}");
    }
}

#[test]
fn git_runs_nothing_that_a_command_put_in_a_new_repository_or_a_submodule() {
    let inner =
        "git init -q in; git -C in -c user.name=a -c user.email=a@b commit -qm x --allow-empty
        git -c advice.addEmbeddedRepo=false add in";
    let watcher = "git -C in config core.fsmonitor \": >$PWD/../ran; false\"";
    for (before, plant) in [
        (":", format!("{inner}; {watcher}")),
        (&format!("{inner}; git commit -qm In"), watcher.to_owned()),
        ("rm -rf .git", "git init -q; cp planted .git/hooks/post-commit".to_owned()),
    ] {
        let (control, guarded) = (world(), world());
        bare(&control, &format!("{before}; {plant}")).exits(0);
        assert!(git_runs_it(&control), "{plant}");
        bare(&guarded, before).exits(0);
        inside(&guarded, &[], &plant).exits(125).says("undid a change");
        assert!(!git_runs_it(&guarded), "{plant}");
    }
    inside(&world(), &[], &format!("{inner}; git clone -q in copy; git add copy")).exits(0);
}

#[test]
fn a_hook_that_was_replaced_is_back_and_the_new_one_is_kept_aside() {
    let world = world();
    bare(&world, "cp planted .git/hooks/post-commit").exits(0);
    let outcome = inside(&world, &[], "echo new >.git/hooks/post-commit").exits(125);
    let aside = outcome.stderr.split('"').nth(3).unwrap();
    assert_eq!(fs::read_to_string(format!("{aside}/post-commit")).unwrap(), "new\n");
    inside(&world, &[], "rm -r .git/hooks").exits(125).says("undid the removal");
    assert!(git_runs_it(&world));
}

#[test]
fn a_linked_work_tree_keeps_its_git_file() {
    let world = world();
    bare(&world, "mv .git ../main; echo 'gitdir: ../main' >.git").exits(0);
    inside(&world, &[], "echo 'gitdir: own' >.git").exits(125);
    assert_eq!(fs::read_to_string(world.path("repo/.git")).unwrap(), "gitdir: ../main\n");
}

#[test]
fn a_command_can_give_git_a_name_and_track_a_branch_but_not_choose_where_it_pushes() {
    let world = world();
    bare(&world, "git remote add origin ../absent; git update-ref refs/remotes/origin/a @")
        .exits(0);
    let work = "git config user.name Inside; git config user.email a@example.test
        git switch -q a; git commit -q --allow-empty -m Second; git gc -q";
    inside(&world, &[], work).exits(0);
    for key in ["branch.a.remote", "remote.origin.url", "remote.origin.pushurl"] {
        inside(&world, &[], &format!("git config {key} elsewhere")).exits(125);
    }
    let settings = bare(&world, "git config --list").says("name=Inside").says("a.remote=origin");
    assert!(!settings.mentions("elsewhere"), "{settings:?}");
}

#[test]
fn hooks_and_settings_that_are_named_can_be_changed() {
    for (path, plant) in [(".git/hooks", PLANTS[0]), (".git/config", PLANTS[3])] {
        let world = world();
        inside(&world, &["--write", path], plant).exits(0);
        assert!(git_runs_it(&world), "{path}");
    }
}

#[test]
fn a_report_that_the_command_changed_fails_the_run() {
    let (world, flags) = (world(), ["--report", "proof.json"]);
    inside(&world, &flags, "cat proof.json").exits(0).says("guarantees");
    for change in ["echo {} >proof.json", "rm proof.json", "rm proof.json; mkfifo proof.json"] {
        inside(&world, &flags, change).exits(125).says("changed the report");
    }
}

#[test]
fn a_link_that_a_command_left_leads_no_report_outside() {
    let world = world();
    let outside = world.write("outside/proof.json", "precious");
    inside(&world, &[], "ln -s ../outside/proof.json proof.json; ln -s ../outside out").exits(0);
    for path in ["proof.json", "out/proof.json"] {
        inside(&world, &["--report", path], "").exits(125).says("give its real path");
    }
    assert_eq!(fs::read_to_string(outside).unwrap(), "precious");
}
