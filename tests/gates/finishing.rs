//! The `stop` and `task-completed` gates.

use super::*;

fn stop(world: &World, session: &str, again: bool) -> Outcome {
    let event =
        json!({"cwd": world.path("repo"), "session_id": session, "stop_hook_active": again});
    hook(world, "stop").run_with(event.to_string())
}

#[track_caller]
fn sent_back(outcome: Outcome) -> String {
    let reply = outcome.exits(0).json();
    assert_eq!(reply["decision"], "block", "{reply}");
    reply["reason"].as_str().unwrap().to_owned()
}

#[test]
fn stop_hands_findings_back_three_times_and_names_the_off_switch() {
    let world = world();
    stop(&world, "a", false).is_silent();
    for round in 0..3 {
        world.repo().write("app.py", DEFECT).write("attempt", round.to_string());
        has(sent_back(stop(&world, "a", round > 0)), TITLE);
    }
    has(stop(&world, "a", true).warns(), "oqx init --uninstall --stop");
    has(stop(&world, "a", false).warns(), "STILL BLOCKED");
    sent_back(stop(&world, "b", false));
    world.repo().write("attempt", "a new turn's work");
    has(sent_back(stop(&world, "a", false)), "round 1 of 3");
}

#[test]
fn a_failure_that_blocks_cannot_loop_either() {
    let world = world();
    world.repo().write("app.py", SOUND);
    lose_reviewer(&world, "");
    has(stop(&world, "a", false).warns(), "NOT REVIEWED");
    lose_reviewer(&world, "gate.on_failure = 'block'");
    (0..3).for_each(|_| drop(sent_back(stop(&world, "a", true))));
    stop(&world, "a", true).warns();
    world.write("blocked/state", "not a folder");
    world.write("blocked/config.toml", "gate.on_failure = 'block'");
    let home = world.path("blocked");
    has(stop(&world.with_env("OQX_HOME", home), "b", true).warns(), "cannot be counted");
}

#[test]
fn unpushed_commits_count_and_a_folder_with_no_repository_does_not() {
    let world = published("");
    world.repo().write("app.py", DEFECT).commit("Change");
    sent_back(stop(&world, "a", false));
    stop(&World::new(), "a", false).is_silent();
}

#[test]
fn task_completed_blocks_with_exit_2_three_times_a_task() {
    let world = world();
    world.repo().write("app.py", DEFECT);
    let complete = |task: &str| {
        let event = json!({"cwd": world.path("repo"), "session_id": "a", "task_id": task});
        hook(&world, "task-completed").run_with(event.to_string())
    };
    (0..3).for_each(|_| has(complete("1").exits(2).stderr, TITLE));
    has(complete("1").warns(), "--task-completed");
    complete("2").exits(2);
}
