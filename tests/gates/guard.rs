//! What the guard of `oqx run` cannot list, it does not take for absent.

use super::*;

const HOOK: &str = "in/.git/hooks/post-commit";
const WATCHER: &str = "git -C in config core.fsmonitor planted";
const JUNK_INDEX: &str = "echo junk >.git/index";

/// A repository whose index names another, `in`. `more` is run there last.
fn with_inner_repository(more: &str) -> World {
    let world = World::ordinary_user().with_tools(&["sh", "chmod", "mkdir"]);
    let script = "git init -q; git init -q in; git -C in commit -qm First --allow-empty
        mkdir -p in/.git/hooks; git -c advice.addEmbeddedRepo=false add in";
    world.command("sh").args(["-ec", &format!("{script}; {more}")]).run().exits(0);
    world
}

fn confined(world: &World, script: &str) -> Outcome {
    let outcome = world.oqx().args(["run", "--write", ".", "--", "sh", "-ec", script]).run();
    world.command("chmod").args(["-R", "u+r", "."]).run().exits(0);
    outcome
}

#[test]
fn a_repository_is_found_although_the_index_that_names_it_is_damaged_or_split() {
    for (before, during) in [(":", JUNK_INDEX), ("git update-index --split-index", ":")] {
        confined(&with_inner_repository(before), during).exits(0);
        let world = with_inner_repository(before);
        confined(&world, &format!("{WATCHER}; {during}")).exits(125).says("undid a change");
        assert!(!world.path("repo/in/.git/config").exists(), "{before}; {during}");
    }
}

#[test]
fn a_run_fails_if_neither_git_nor_a_search_can_list_the_repositories() {
    let world = with_inner_repository(":");
    confined(&world, "chmod a-r in").exits(0);
    confined(&world, &format!("{JUNK_INDEX}; chmod a-r in")).exits(125).says("cannot search");
}

#[test]
fn a_hook_in_a_folder_that_cannot_be_listed_is_set_aside() {
    let world = with_inner_repository(":");
    let plant = format!("echo planted >{HOOK}; chmod a-r in/.git/hooks");
    confined(&world, &plant).exits(125).says("undid a change");
    assert!(!world.path("repo").join(HOOK).exists());
}
