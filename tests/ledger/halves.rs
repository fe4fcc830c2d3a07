//! A part of a reviewed change is not a reviewed change.

use super::scripted::{Desk, functions};
use crate::support::Run;

const CHECK: &str = "require_owner(order)\n";

/// Two commits, reviewed together, that move a check from `view.py` to `model.py`.
fn moved_check() -> Desk {
    let view = format!("{CHECK}{}", functions("view", 0..3));
    let desk = Desk::with(&[("view.py", &view), ("model.py", &functions("model", 0..3))]);
    desk.edit("model.py", "def model_0", &format!("{CHECK}def model_0"));
    desk.repo.commit("Add it there");
    desk.edit("view.py", CHECK, "");
    desk.repo.commit("Remove it here");
    assert_eq!(desk.review("", 0).signed().len(), 2);
    desk
}

fn is_unreviewed(desk: &Desk) -> bool {
    let listed = desk.world.oqx().args(["findings", "--format", "json"]).run().json();
    listed["not_reviewed"].as_array().unwrap().contains(&"view.py".into())
}

#[test]
fn a_removal_without_the_addition_that_made_it_sound_is_sent_again_and_once() {
    let desk = moved_check();
    desk.git("switch --quiet --create half main");
    desk.git("cherry-pick work");
    assert!(is_unreviewed(&desk));
    assert_eq!(desk.review("", 0).signed(), ["-require_owner(order)"]);

    desk.upstream(|| _ = desk.repo.write("theirs.py", "pass\n"));
    desk.git("rebase --quiet main");
    desk.review("", 0).was_free();
    desk.git("switch --quiet work");
    desk.git("rebase --quiet main");
    desk.review("", 0).was_free();
}

#[test]
fn a_half_costs_nothing_once_the_base_has_the_other() {
    let desk = moved_check();
    desk.upstream(|| desk.edit("model.py", "def model_0", &format!("{CHECK}def model_0")));
    desk.git("rebase --quiet main");
    desk.review("", 0).was_free();
}

#[test]
fn a_companion_that_goes_back_to_a_version_reviewed_alone_does_not_stand_in() {
    let desk = Desk::with(&[("view.py", CHECK), ("model.py", "pass\n")]);
    desk.repo.write("model.py", "tidy()\n");
    desk.review("", 0);
    desk.repo.write("model.py", format!("tidy()\n{CHECK}")).write("view.py", "pass\n");
    desk.review("", 0);
    desk.repo.write("model.py", "tidy()\n");
    assert!(is_unreviewed(&desk));
    assert_eq!(desk.review("", 0).signed(), ["-require_owner(order)", "+pass"]);
}

#[test]
fn an_edit_to_a_companion_shows_what_it_takes_back_and_costs_nothing_later() {
    let desk = moved_check();
    desk.edit("model.py", CHECK, "require_admin(order)\n");
    desk.repo.commit("Stricter");
    assert_eq!(desk.review("", 0).signed(), ["-require_owner(order)", "+require_admin(order)"]);
    desk.upstream(|| _ = desk.repo.write("theirs.py", "pass\n"));
    desk.git("rebase --quiet main");
    desk.review("", 0).was_free();
}

#[test]
fn only_a_new_note_can_be_left_out_of_a_reviewed_change() {
    for (name, text, is_companion) in [
        ("requirements.txt", "guard==2.0\n", true),
        ("CMakeLists.txt", "add_compile_definitions(CHECKED)\n", true),
        ("patches/guard.patch", "+require_owner(order)\n", true),
        ("__init__.py", "", true),
        ("NOTES.txt", "Ask Kim.\n", false),
        ("plan.md", "Ask Kim.\n", false),
    ] {
        let desk = Desk::with(&[("view.py", CHECK)]);
        desk.repo.write("view.py", "pass\n").commit("Remove the check");
        desk.repo.write(name, text);
        desk.review("", 0);
        std::fs::remove_file(desk.repo.path().join(name)).unwrap();
        assert_eq!(is_unreviewed(&desk), is_companion, "{name}");
    }
}
