//! Each verdict and its exit code, through the real agents.

use serde_json::json;

use super::{BOTH, DEFECT, answer, answering, ending, finding, read, review, scripted, staged};
use crate::support::{Agent, Model, Run, Turn, World, secrets};

#[test]
fn each_agent_reads_the_code_and_its_finding_blocks() {
    for agent in BOTH {
        let model = Model::start([
            read(agent, "app.py"),
            Turn::answer(answer(&[finding("Major", "app.py", 6)])),
        ]);
        let world = staged(agent, &model);
        let report = review(&world).args(["--block-on", "HIGH"]).run().exits(1).json();

        assert_eq!(ending(&report), ("blocked", ""));
        assert_eq!(report["findings"][0]["severity"], "high");
        assert_eq!(report["findings"][0]["excerpt"][2], json!({"line": 6, "text": DEFECT}));
        assert_eq!(report["reviewer"]["version"], agent.version());
        assert_eq!(report["coverage"]["covered_lines"], 2);
        if cfg!(target_os = "linux") || agent == Agent::Claude {
            assert_eq!(report["coverage"]["read"][0]["path"], "app.py");
        }
        assert!(report["usage"]["output_tokens"].as_u64().unwrap() > 0);
        let requests = model.requests();
        assert!(requests[0].contains(&format!("    6 +{DEFECT}")));
        assert!(requests[0].contains(world.key()), "the gateway adds the real key");
        assert!(requests[1].tool_results()[0].contains("def version"));
        assert!(!model.saw("Add ping"), "commit messages are left out");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn each_agent_works_for_an_ordinary_user_with_and_without_namespaces() {
    for agent in BOTH {
        for namespaces in [true, false] {
            let model = Model::start([read(agent, "app.py"), Turn::pass()]);
            let world = World::ordinary_user().with_agent(agent, &model);
            let world = if namespaces { world } else { world.with_env("OQX_NAMESPACES", "off") };
            super::change(&world);
            let report = review(&world).run().exits(0).json();
            let layers = report["boundary"]["proof"]["layers"].as_array().unwrap();
            assert_eq!(layers.contains(&json!("namespaces")), namespaces);
            assert!(model.requests()[1].tool_results()[0].contains("def version"));
        }
    }
}

#[test]
fn a_high_finding_blocks_unless_someone_says_otherwise_and_never_looks_like_an_approval() {
    let world = scripted(&answering(&answer(&[finding("high", "app.py", 6)])));
    assert_eq!(review(&world).run().exits(1).json()["verdict"], "blocked");
    review(&world).args(["--block-on", "P1"]).run().exits(1);
    for (block_on, format) in [("critical", "terminal"), ("never", "markdown"), ("Never", "html")] {
        let args = ["review", "--uncommitted", "--block-on", block_on, "--format", format];
        let run = world.oqx().args(args).run().exits(0).says("passed with findings");
        assert!(!run.mentions("✓ passed") && !run.mentions("✓ oqx"));
    }
}

#[test]
fn a_clean_tree_is_empty_and_calls_no_model() {
    let model = Model::start([]);
    let world = staged(Agent::Claude, &model);
    world.repo().commit("Use a shell");
    assert_eq!(review(&world).run().exits(0).json()["verdict"], "empty");
    assert!(model.requests().is_empty());
}

#[test]
fn with_no_reviewer_the_secrets_are_still_reported() {
    let (world, token) = (World::new(), secrets::github_token());
    world.repo().write("ci.py", format!("client = connect('{token}')\n"));
    let report = review(&world).run().exits(2).says("npm install -g @openai/codex").json();
    assert_eq!(ending(&report), ("unavailable", "no-reviewer"));
    assert_eq!(report["findings"][0]["source"], "secret-scan");
    assert!(
        !world
            .oqx()
            .args(["review", "--uncommitted"])
            .run()
            .exits(2)
            .says("ci.py:1")
            .mentions(&token)
    );
}

#[test]
fn outside_a_repository_the_json_has_the_same_shape() {
    let world = World::new();
    let report = review(&world).run().exits(2).json();
    assert_eq!(ending(&report), ("unavailable", "no-repository"));
    for field in ["change", "reviewer", "boundary", "alarm", "coverage", "usage"] {
        assert!(report[field].is_object(), "{field}");
    }
}

#[test]
fn one_review_writes_several_formats() {
    let world = scripted(&answering(&answer(&[finding("low", "app.py", 6)])));
    let args = ["review", "--uncommitted", "-o", "../r.sarif", "-o", "../r.HTML", "-o", "../r.txt"];
    world.oqx().args(args).run().exits(0).says("The host name reaches a shell");
    let written = |name| std::fs::read_to_string(world.path(name)).unwrap();
    assert!(written("r.sarif").contains("2.1.0") && written("r.HTML").contains("<html"));
    assert!(written("r.txt").contains("app.py:6") && !written("r.txt").contains('\x1b'));
    review(&world).args(["-o", "no/folder.json"]).run().exits(2).says("a folder that exists");
}

#[test]
fn a_report_follows_no_link_and_takes_no_others_place() {
    let world = scripted(&answering(&answer(&[])));
    let write = |args: &[&str]| world.oqx().args(["review", "--uncommitted"]).args(args).run();
    let mine = world.write("mine.txt", "mine");
    std::os::unix::fs::symlink(&mine, world.path("repo/review.sarif")).unwrap();
    write(&["-o", "review.sarif"]).exits(2).says("is a symbolic link");
    assert_eq!(std::fs::read_to_string(mine).unwrap(), "mine");

    write(&["-o", "../r.md", "-o", "../r.md"]).exits(2).says("given twice");
    write(&["--format", "json", "--format", "html"]).exits(2).says("only one format");
    for stdout in ["-", "/dev/stdout"] {
        assert_eq!(write(&["--format", "JSON", "-o", stdout]).exits(0).json()["verdict"], "passed");
    }
}
