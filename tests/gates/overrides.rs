//! `oqx override`, for an outage.

use super::*;
use crate::support::secrets::github_token;

/// Runs the override that a refusal printed.
fn follow_override(world: &World, refusal: &str) {
    let line = refusal.lines().find(|line| line.starts_with("  oqx override")).unwrap();
    let line = line.replace("TEXT", "'The API is down'");
    let mut shell = world.command("/bin/sh");
    assert_eq!(at_terminal(shell.args(["-c", &line]).current_dir(world.root()), "y\n"), Some(0));
}

fn overrule(world: &World) {
    assert_eq!(at_terminal(world.oqx().args(["override", "--reason", "Down"]), "y\n"), Some(0));
}

fn debts(world: &World) -> Vec<Value> {
    oqx(world, "findings --format json").exits(0).json()["debts"].as_array().unwrap().clone()
}

#[test]
fn an_override_lets_a_push_through_and_the_debt_stays_listed_until_it_is_reviewed() {
    let world = published("on_failure = 'block'");
    lose_reviewer(&world, "");
    world.repo().write("app.py", SOUND);
    let refusal = before(&world, "git commit -am x").denies();
    assert!(!refusal.contains("no-verify"), "{refusal}");
    follow_override(&world, &refusal);
    has(before(&world, "git commit -am x && git push").warns(), "The API is down");
    world.repo().commit("Change");
    git(&world, "push").exits(0).says("NOT REVIEWED");
    oqx(&world, "findings").exits(0).says("Override").says("Pushed without a review");

    oqx(&world, "override --end").exits(0);
    world.repo().write("more", "1").commit("More");
    let refusal = git(&world, "push").exits(1).says(MISSING);
    let [debt] = &debts(&world)[..] else { panic!("not one debt") };
    assert_eq!(debt["override"]["reason"], "The API is down");
    follow_override(&world, &refusal.stderr);
    git(&world, "push").exits(0);

    settings(&world, "");
    assert_eq!(debts(&world).len(), 2);
    world.command("/bin/sh").args(["-c", debt["command"].as_str().unwrap()]).run().exits(0);
    assert_eq!(debts(&world).len(), 1);
}

#[test]
fn an_override_covers_no_finding_no_trip_no_secret_and_no_failure_that_a_change_causes() {
    for content in [DEFECT, STRAY, &format!("token = '{}'\n", github_token()), CRASH] {
        let world = published("");
        overrule(&world);
        world.repo().write("app.py", content);
        before(&world, "git commit -am x").denies();
        lose_reviewer(&world, "");
        overrule(&world);
        world.repo().write("unreviewed", "1").commit("Change");
        let why = if content == CRASH { "no override applies" } else { "blocked" };
        git(&world, "push").exits(1).says(why);
        assert_eq!(debts(&world), [] as [Value; 0]);
    }
}

#[test]
fn an_override_ends_once_a_review_works_again() {
    let world = published("");
    overrule(&world);
    world.repo().write("app.py", SOUND).commit("Change");
    git(&world, "push --dry-run").exits(0);
    oqx(&world, "review").exits(0);
    world.repo().write("more", "1").commit("More");
    git(&world, "push").exits(1).says(MISSING);
}

#[test]
fn only_a_person_can_override_for_one_repository_and_for_a_time() {
    let world = published("");
    world.repo().write("app.py", SOUND).commit("Change");
    let args = ["override", "--reason", "Down"];
    world.oqx().args(args).run_with("y\n").exits(2).says("only a person");
    assert_eq!(at_terminal(world.oqx().args(args).env("CLAUDECODE", "1"), "y\n"), Some(2));
    assert_eq!(at_terminal(world.oqx().args(args), "n\n"), Some(1));
    assert_eq!(at_terminal(world.oqx().args(args).args(["--hours", "73"]), "y\n"), Some(2));
    assert_eq!(at_terminal(world.oqx().args(["override", "--reason", ""]), "y\n"), Some(2));
    Repo::init(world.path("other"));
    assert_eq!(at_terminal(world.oqx().args(args).args(["-C", "../other"]), "y\n"), Some(0));
    git(&world, "push").exits(1).says(MISSING);

    let folders = oqx_state::settings::Folders {
        home: None,
        config: world.path("home/.config/oqx"),
        state: world.path("home/.local/state/oqx"),
    };
    fs::remove_dir_all(folders.state.join("overrides")).unwrap();
    assert_eq!(at_terminal(world.oqx().args(args), "y\n"), Some(0));
    git(&world, "push --dry-run").exits(0);
    let file =
        stored(&world, "overrides").into_iter().find(|it| it.extension() == Some("json".as_ref()));
    let ended = json!({"reason": "Down", "by": "Ann", "until": jiff::Timestamp::now()});
    let shelf = oqx_state::receipts::Shelf::new(&folders, "overrides");
    shelf.put(file.unwrap().file_stem().unwrap().to_str().unwrap(), &ended).unwrap();
    git(&world, "push").exits(1).says(MISSING);
}
