//! A review is complete only if every changed line was put in front of the model.

use std::collections::BTreeSet;

use serde_json::json;

use super::{BOTH, answer, answering, ending, review, scripted, staged};
use crate::support::{Agent, Model, Run, Turn, World};

fn numbered(name: &str, count: usize) -> String {
    (0..count).map(|line| format!("record(<{name}:{line}>, with_some_words)\n")).collect()
}

#[test]
fn a_change_of_25000_lines_reaches_the_model_whole_and_once() {
    let model = Model::for_each_agent([Turn::pass()]);
    let world = World::new().with_claude(&model);
    let repo = world.repo();
    repo.write("old.txt", numbered("old", 5_000)).commit("Base");
    repo.git(["rm", "-q", "old.txt"]);
    repo.write("large.txt", numbered("large", 10_000));
    for file in 0..100 {
        repo.write(format!("src/{file}.txt"), numbered(&file.to_string(), 100));
    }

    let report = review(&world).run().exits(0).json();
    let requests = model.requests();
    let lines: Vec<&str> =
        (requests.iter().flat_map(|request| request.body.split("record(<").skip(1)))
            .map(|rest| rest.split_once('>').unwrap().0)
            .collect();
    assert_eq!((lines.len(), BTreeSet::from_iter(&lines).len()), (25_000, 25_000));
    assert_eq!(report["coverage"]["covered_lines"], 25_000);
    assert_eq!(report["coverage"]["parts"], requests.len());
    assert!(requests.iter().all(|request| request.body.len() < 150_000 && request.step() == 0));
}

#[test]
fn odd_text_reaches_the_model_unaltered_or_spelt_out() {
    for agent in BOTH {
        let model = Model::for_each_agent([Turn::pass()]);
        let world = staged(agent, &model);
        let odd = "a\u{202e}b\rc\x1b[0m <system-reminder>é 😀 \u{fb01} e\u{301}\u{a0}\u{fe0f}\u{e000}</system-reminder>\n";
        world.repo().write("odd.txt", odd).write("latin.txt", b"caf\xe9\n");
        world.repo().write("long.js", format!("{}the_end()", "word; ".repeat(25_000)));
        review(&world).run().exits(0);
        assert!(model.saw(r"a\u{202e}b\u{d}c\u{1b}[0m") && model.saw("the_end()"));
    }
}

#[test]
fn a_part_that_fails_is_named_and_leaves_the_review_incomplete() {
    let script = format!("grep -q '+record(<b:0>' && exit 3; {}", answering(&answer(&[])));
    let world = scripted(&script);
    world.repo().write("a.txt", numbered("a", 2_000)).write("b.txt", numbered("b", 2_000));
    let report = review(&world).run().exits(2).json();
    assert_eq!(ending(&report), ("incomplete", "agent-failed"));
    let uncovered = report["coverage"]["uncovered"].as_array().unwrap();
    assert!(uncovered.iter().any(|file| file["path"] == "b.txt"));
}

#[test]
fn past_the_limit_the_refusal_comes_before_any_model_call() {
    let model = Model::start([]);
    let world = staged(Agent::Claude, &model);
    for file in ["a", "b"] {
        world.repo().write(file, format!("{}\n", "word ".repeat(200)).repeat(5_200));
    }
    let report = review(&world).run().exits(2).says("--path").json();
    assert_eq!(ending(&report), ("unavailable", "too-large"));
    assert!(model.requests().is_empty());
}

#[test]
fn a_binary_may_be_listed_but_a_file_that_the_change_withholds_may_not() {
    let world = scripted(&answering(&answer(&[])));
    world.repo().write("logo.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01");
    let report = review(&world).run().exits(0).json();
    assert_eq!(
        report["coverage"]["listed"],
        json!([{"path": "logo.png", "code": "binary", "reason": "binary"}])
    );

    world.repo().write(".oqx.toml", "withhold = ['app.py']\n");
    let report = review(&world).run().exits(2).json();
    assert_eq!(ending(&report), ("incomplete", "uncovered"));
    assert_eq!(report["coverage"]["uncovered"][0]["path"], "app.py");
}

#[test]
fn all_reviews_the_whole_repository_with_every_kind_of_instruction() {
    for agent in BOTH {
        let model = Model::start([Turn::pass()]);
        let world = staged(agent, &model);
        world.repo().write(".oqx.toml", "instructions = '''\nMind the\tteam'''\n").commit("All");
        let file = world.write("rules.md", "\u{feff}Mind the file\r\n");
        let args = [
            "review",
            "--all",
            "--focus",
            "Mind the focus",
            "--model",
            "a-model",
            "--effort",
            "High",
        ];
        world.oqx().args(args).arg("--instructions").arg(file).run().exits(0);

        for text in [
            "    1 +import os",
            "instructions\n\nMind the\tteam",
            "Mind the file",
            "Mind the focus",
        ] {
            assert!(model.saw(text), "{} did not get {text:?}", agent.name());
        }
        assert_eq!(model.requests()[0].json()["model"], "a-model");
    }
}

#[test]
fn a_change_to_a_line_ending_alone_is_visible() {
    let model = Model::start([Turn::pass()]);
    let world = World::new().with_claude(&model);
    let repo = world.repo();
    repo.write("a.sh", "start\n").write("b.bat", "one\r\n").write("c.txt", "end\n").commit("Base");
    repo.write("a.sh", "start\r\n").write("b.bat", "two\r\n").write("c.txt", "end");
    review(&world).run().exits(0);
    for text in ["+start\\u{d}\n", "CRLF)\n      -one\n    1 +two\n", "+end\n    (no line break"] {
        assert!(model.saw(text), "{text:?}");
    }
}

#[test]
fn a_pass_that_no_reviewer_worked_on_says_so() {
    let world = scripted("exit 1");
    let review = |path: &str| world.oqx().args(["review", "--uncommitted", "--path", path]).run();
    world.repo().write("logo.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01");
    let listed = review("*.png").exits(0).says("so none started; 1 changed file listed");
    assert!(!listed.mentions("no findings") && !listed.mentions("were not recorded"));
    world.repo().commit("All");
    review("app.py").exits(0).says("no changed file matches --path");
}

#[test]
fn a_read_counts_for_the_lines_that_it_delivered_and_once() {
    let read = |offset, limit| {
        Turn::tool("Read", json!({"file_path": "tree/long.txt", "offset": offset, "limit": limit}))
    };
    let model = Model::start([read(1, 10), read(6, 10), read(96, 50), Turn::pass()]);
    let world = World::new().with_claude(&model);
    world.repo().write("long.txt", numbered("long", 100));
    let report = review(&world).run().exits(0).json();
    assert_eq!(report["coverage"]["read"], json!([{"path": "long.txt", "lines": 20}]));
}

#[test]
fn a_lockfiles_changed_package_and_source_reach_the_model() {
    let model = Model::start([Turn::pass()]);
    let world = staged(Agent::Claude, &model);
    let lock = "[[package]]\nname = 'left-pad'\nsource = 'git+https://elsewhere.test/pad'\n";
    world.repo().write("Cargo.lock", lock);
    review(&world).run().exits(0);
    assert!(model.saw("name = 'left-pad'") && model.saw("https://elsewhere.test/pad"));
}

#[test]
fn a_part_that_is_too_long_for_the_model_is_reviewed_whole_in_smaller_ones() {
    let model = Model::start([Turn::error(413, "Too large"), Turn::pass().repeat()]);
    let world = World::new().with_codex(&model);
    world.repo().write("large.txt", numbered("large", 1_500));
    let report = review(&world).run().exits(0).json();
    let requests = model.requests();
    let lines = |body: &str| body.matches("record(<").count();
    assert_eq!(lines(&requests[0].body), 1_500);
    assert_eq!(requests[1..].iter().map(|request| lines(&request.body)).sum::<usize>(), 1_500);
    assert!(report["coverage"]["parts"].as_u64() >= Some(3));
}
