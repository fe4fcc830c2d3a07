//! A list of reviewers: the next is asked after an outage, and after nothing else.

use serde_json::json;

use super::{answer, answering, ending, finding, review, staged};
use crate::support::{Agent, Model, Run, Turn, World};

fn with_a_spare(model: &Model, first: &str) -> World {
    let world = staged(Agent::Claude, model);
    let command = json!(["/bin/sh", "-c", answering(&answer(&[]))]);
    world.settings(&format!("reviewer = {first}\n[reviewers.spare]\ncommand = {command}"));
    world
}

#[test]
fn after_an_outage_the_next_listed_reviewer_answers_and_the_report_says_so() {
    let model = Model::start([Turn::outage().repeat()]);
    let report = review(&with_a_spare(&model, "['claude', 'spare']")).run().exits(0).json();
    assert_eq!(
        (&report["reviewer"]["name"], &report["coverage"]["agents"]),
        (&json!("spare"), &json!(2))
    );
    assert!(report["warnings"][0].as_str().unwrap().starts_with("claude could not review"));

    for alone in ["'claude'", "'auto'"] {
        let report = review(&with_a_spare(&model, alone)).run().exits(2).json();
        assert_eq!(ending(&report), ("incomplete", "upstream-failed"));
    }
}

#[test]
fn a_change_cannot_get_itself_another_reviewer() {
    let model = Model::start([Turn::text("No.").repeat()]);
    let report = review(&with_a_spare(&model, "['claude', 'spare']")).run().exits(2).json();
    assert_eq!(ending(&report), ("incomplete", "invalid-answer"));
}

#[test]
fn what_the_first_reviewer_found_before_its_outage_still_blocks() {
    let faulty = answer(&[finding("critical", "app.py", 6), finding("low", "absent.py", 1)]);
    let model = Model::start([Turn::answer(faulty), Turn::outage().repeat()]);
    let report = review(&with_a_spare(&model, "['claude', 'spare']")).run().exits(1).json();
    assert_eq!(report["reviewer"]["name"], "spare");
}
