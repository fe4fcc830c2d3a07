//! No surprise bills: the dry run, and the cap on one review's size.

use serde_json::json;

use super::{BOTH, answer, answering, ending, review, scripted, staged, use_script};
use crate::support::{Model, Run, Turn};

fn lines(count: usize) -> String {
    (0..count).map(|line| format!("record({line}, with_some_words, and_some_more)\n")).collect()
}

#[test]
fn a_dry_run_says_what_the_review_then_sends_and_calls_no_model() {
    for agent in BOTH {
        let model = Model::for_each_agent([Turn::pass()]);
        let world = staged(agent, &model);
        world.repo().write("table.py", lines(3_000));
        let preview = review(&world).arg("--dry-run").run().exits(0).json();
        assert!(model.requests().is_empty() && preview.get("verdict").is_none());
        assert!(!world.path("home/.local/state/oqx/runs").exists());
        assert_eq!(
            [&preview["files"][0]["path"], &preview["files"][1]["path"]],
            ["table.py", "app.py"]
        );
        assert!((150_000..170_000).contains(&preview["bytes"].as_u64().unwrap()), "{preview}");
        let shown = || world.oqx().args(["review", "--uncommitted", "--dry-run"]).run().exits(0);
        shown().says("of 2 files, in 2 parts").says(&model.url()).says("table.py: 1");

        review(&world).run().exits(0);
        assert_eq!(preview["parts"], model.requests().len());
        shown().says("nothing would be sent");
    }
}

#[test]
fn a_change_over_the_cap_is_refused_with_its_largest_files_and_each_cure_works() {
    let script = answering(&answer(&[]));
    let world = scripted(&script);
    let repo = world.repo();
    repo.write("gen/table.py", lines(40_000));
    let refused = review(&world).run().exits(2).says("The largest: gen/table.py (2,").json();
    assert_eq!(
        (ending(&refused), &refused["coverage"]["agents"]),
        (("unavailable", "too-large"), &json!(0))
    );
    review(&world).arg("--dry-run").run().exits(2).says("max_review_kb");

    review(&world).args(["--dry-run", "--max-review-kb", "3000"]).run().exits(0);
    let settings = std::fs::read_to_string(world.path("home/.config/oqx/config.toml")).unwrap();
    world.settings(&format!("max_review_kb = 3000\n{settings}"));
    review(&world).arg("--dry-run").run().exits(0);

    use_script(&world, &script, "");
    repo.write(".oqx.toml", "skip = ['gen/']").git(["add", ".oqx.toml"]);
    repo.git(["commit", "--quiet", "--message", "Skip what is generated"]);
    review(&world).run().exits(0);
}

#[test]
fn a_report_in_the_work_tree_is_not_part_of_the_next_review() {
    let world = scripted(&answering(&answer(&[])));
    let run = || review(&world).args(["-o", "-", "-o", "review.html"]).run().exits(0).json();
    assert_eq!(run()["change"]["files"], 1);
    assert_eq!((&run()["change"]["files"], &run()["cached"]), (&json!(1), &json!(true)));
    world.repo().git(["add", "review.html"]);
    assert_eq!(run()["change"]["files"], 2, "what git tracks is always reviewed");
}
