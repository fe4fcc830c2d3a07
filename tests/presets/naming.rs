//! The places where a preset can be named, and why one cannot start.

use std::fs;

use super::{Other, with_key};
use crate::review::{answer, change, ending, finding, review};
use crate::support::{Model, Run, Turn, World};

#[test]
fn a_missing_program_or_key_is_named_with_its_cure() {
    let bare = World::new();
    change(&bare);
    for (agent, package, key) in [
        (Other::Gemini, "@google/gemini-cli", "set GEMINI_API_KEY"),
        (Other::Qwen, "@qwen-code/qwen-code", "OPENAI_BASE_URL, or DASHSCOPE_API_KEY"),
        (Other::Opencode, "opencode-ai", "set ANTHROPIC_API_KEY, or"),
    ] {
        let missing = agent.review(&bare).run().exits(2).says(&format!("install -g {package}"));
        assert_eq!(ending(&missing.json()), ("unavailable", "no-reviewer"));
        let keyless = agent.review(&agent.installed()).run().exits(2).says(key);
        assert_eq!(ending(&keyless.json()), ("unavailable", "not-logged-in"));
    }
    let world = Other::Opencode.staged(&Model::start([]));
    fs::remove_file(world.path("bin/rg")).unwrap();
    Other::Opencode.review(&world).run().exits(2).says("it needs `rg`");
}

#[test]
fn the_list_the_doctor_and_a_dry_run_say_where_code_would_go_and_auto_takes_none() {
    let model = Model::start([]);
    let world = with_key(Other::Gemini.installed(), "GEMINI_API_KEY", &model);
    let google = "https://generativelanguage.googleapis.com";
    let list = world.oqx().args(["reviewers", "list"]).run().exits(0);
    list.says(&format!("gemini    ready: sends code to {google}")).says("qwen      cannot start");
    Other::Gemini.review(&world).arg("--dry-run").run().exits(0).says(google);
    assert_eq!(ending(&review(&world).run().exits(2).json()), ("unavailable", "no-reviewer"));
    world.oqx().arg("doctor").run().exits(1).says(google);
    world.settings("reviewer = 'Gemini'");
    world.oqx().arg("doctor").run().exits(0).says(google);
    assert!(model.requests().is_empty());
    World::new().oqx().args(["reviewers", "list"]).run().exits(1);
}

#[test]
fn code_does_not_go_to_the_vendor_if_the_agent_is_set_up_for_another_server() {
    let (agent, model) = (Other::Gemini, Model::start([]));
    let world = with_key(agent.installed(), "GEMINI_API_KEY", &model);
    let dry_run = |world: &World| agent.review(world).arg("--dry-run").run();
    let file = world.write("home/.gemini/settings.json", r#"{"selectedType": "vertex-ai"}"#);
    dry_run(&world).exits(2).says("vertex-ai in").says("nothing was sent");
    fs::remove_file(file).unwrap();
    let world = world.with_env("GOOGLE_GENAI_USE_VERTEXAI", "true");
    dry_run(&world).exits(2).says("GOOGLE_GENAI_USE_VERTEXAI may name");
    dry_run(&world.with_env("GOOGLE_GEMINI_BASE_URL", model.url())).exits(0);
}

#[test]
fn opencode_sends_code_only_to_the_provider_that_its_own_settings_choose() {
    let (agent, model) = (Other::Opencode, Model::start([]));
    let world = with_key(agent.installed(), "ANTHROPIC_API_KEY", &model);
    let world = with_key(world, "OPENAI_API_KEY", &model);
    let dry_run = |world: &World| agent.review(world).arg("--dry-run").run();
    dry_run(&world).exits(0).says("https://api.anthropic.com");
    let file = "home/.config/opencode/opencode.jsonc";
    world.write(file, "// Mine\n{\"model\": \"openai/gpt-x\",}");
    dry_run(&world).exits(0).says("https://api.openai.com").says("gpt-x");
    world.write(file, "{\"model\": ");
    dry_run(&world).exits(2).says("opencode.jsonc");
    world.write("elsewhere/opencode/opencode.json", r#"{"model": "ollama/local"}"#);
    let elsewhere = world.path("elsewhere");
    let refused = dry_run(&world.with_env("XDG_CONFIG_HOME", elsewhere)).exits(2);
    refused.says("does not begin with anthropic/ or google/ or openai/");
}

#[test]
fn settings_in_the_repository_do_not_choose_opencodes_model() {
    let (agent, model) = (Other::Opencode, Model::start([]));
    for (folder, code) in [("repo/config", 2), ("config", 0)] {
        let world = with_key(agent.installed(), "OPENAI_API_KEY", &model);
        world.write(format!("{folder}/opencode/opencode.json"), r#"{"model": "openai/gpt-x"}"#);
        let folder = world.path(folder);
        let world = world.with_env("XDG_CONFIG_HOME", folder);
        let outcome = agent.review(&world).arg("--dry-run").run().exits(code);
        assert_eq!(outcome.mentions("opencode.json leads into the repository"), code == 2);
    }
}

#[test]
fn a_models_name_cannot_become_a_flag_or_a_setting() {
    let world = Other::Opencode.staged(&Model::start([]));
    for name in ["--yolo", "m\", \"plugin\": [\"x", "{file:/etc/passwd}"] {
        let refused = Other::Opencode.review(&world).arg(format!("--model=openai/{name}")).run();
        refused.exits(2).says("is no model's name");
    }
}

#[test]
fn a_team_can_name_one_and_a_gate_then_asks_it() {
    let model = Model::for_each_agent([Turn::answer(answer(&[finding("high", "app.py", 6)]))]);
    let world = Other::Qwen.staged(&model);
    world.settings("reviewer = 'qwen'");
    let commit_under = |team: &str| {
        world.repo().git(["reset", "--hard"]);
        world.repo().write(".oqx.toml", team).git(["add", "-A"]);
        world.repo().git(["commit", "--no-verify", "-m", "Choose the reviewers"]);
        world.repo().write("app.py", "1\n2\n3\n4\n5\n6\n");
        world.repo().git(["add", "app.py"]);
        world.oqx().args(["hook", "pre-commit"]).run()
    };
    commit_under("reviewers = ['gemini']").says("allow the reviewer qwen");
    assert!(model.requests().is_empty());
    commit_under("reviewers = ['qwen']").exits(1).says("The host name reaches a shell");
}

#[test]
fn one_gives_a_second_opinion_and_a_users_own_of_the_same_name_comes_first() {
    let model = Model::start([Turn::answer(answer(&[finding("high", "app.py", 6)]))]);
    let world = Other::Qwen.staged(&model);
    let script =
        serde_json::json!(["/bin/sh", "-c", format!("cat >/dev/null; echo '{}'", answer(&[]))]);
    world.settings(&format!("[reviewers.gemini]\ncommand = {script}"));
    let report = Other::Gemini.review(&world).run().exits(0).json();
    assert_eq!(report["reviewer"]["credential_mode"], "own");
    Other::Gemini.review(&world).args(["--second-opinion", "qwen"]).run().exits(1);
}
