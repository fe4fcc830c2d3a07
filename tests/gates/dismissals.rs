//! `oqx dismiss`.

use super::pushes::BLOCKING;
use super::*;

#[test]
fn only_a_person_at_a_terminal_who_says_yes_can_dismiss() {
    let world = world();
    world.repo().write("app.py", DEFECT);
    let refusal = before(&world, "git commit -am x").denies();
    let args = ["dismiss", id_in(&refusal), "--reason", "Fine"];
    world.oqx().args(args).run_with("y\n").exits(2).says("terminal");
    assert_eq!(at_terminal(world.oqx().args(args).env("CLAUDECODE", "1"), "y\n"), Some(2));
    assert_eq!(at_terminal(world.oqx().args(args), "n\n"), Some(1));
    assert_eq!(at_terminal(world.oqx().args(["dismiss", "0", "--reason", "Fine"]), "y\n"), Some(2));
    before(&world, "git commit -am x").denies();
    assert_eq!(at_terminal(world.oqx().args(args), "y\n"), Some(0));
    before(&world, "git commit -am x").warns();
}

#[test]
fn a_dismissal_is_recorded_and_holds_for_that_content_alone() {
    for content in [DEFECT, STRAY] {
        let world = published(BLOCKING);
        world.repo().write("app.py", content);
        dismiss(&world, id_in(&before(&world, "git commit -am x").denies()));
        has(
            fs::read_to_string(&stored(&world, "dismissals")[0]).unwrap(),
            "The input is a constant",
        );
        has(before(&world, "git commit -am x").warns(), "was dismissed");
        world.repo().write("app.py", format!("{content}\n"));
        before(&world, "git commit -am x").denies();
        world.repo().commit("Other content");
        git(&world, "push").exits(1);
        world.repo().write("app.py", content).git(["commit", "--all", "--amend", "-m", "x"]);
        git(&world, "push").exits(0).says("was dismissed");
    }
}

#[test]
fn the_push_gate_gives_the_id_of_a_trip() {
    let world = published(BLOCKING);
    world.repo().write("app.py", STRAY).commit("Change");
    oqx(&world, "review").exits(2);
    dismiss(&world, id_in(&git(&world, "push").exits(1).stderr));
    git(&world, "push").exits(0).says("was dismissed");
}

#[test]
fn a_findings_own_id_means_this_repository_and_what_it_has_to_push() {
    let world = published(BLOCKING);
    world.repo().write("app.py", DEFECT).commit("Change");
    let report = oqx(&world, "review --format json").exits(1).json();
    let id = report["findings"][0]["id"].as_str().unwrap();
    world.repo().write("notes", "1");
    oqx(&world, "review").exits(1);
    fs::remove_file(world.path("repo/notes")).unwrap();
    let other = Repo::init(world.path("other"));
    other.write("app.py", "pass\n").commit("Start");
    let mut elsewhere = world.oqx();
    elsewhere.args(["dismiss", id, "--reason", "Fine"]).current_dir(other.path());
    assert_eq!(at_terminal(&mut elsewhere, "y\n"), Some(2));
    other.write("app.py", DEFECT);
    oqx(&world, "review -C ../other").exits(1);
    dismiss(&world, id);
    git(&world, "push").exits(0).says("was dismissed");
    has(before(&world, "git -C ../other commit -a").denies(), TITLE);
}
