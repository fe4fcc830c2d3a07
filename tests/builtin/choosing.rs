//! Where the code goes, with which key, and when `auto` comes to this reviewer.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use super::{Api, bare, fails_with, report, review, staged};
use crate::support::{Model, Run, Turn, World};

/// Where a review would send the code, or else why nowhere.
fn destination(world: &World, more: &[&str]) -> String {
    let outcome = review(world).arg("--dry-run").args(more).run();
    let preview = outcome.json();
    preview["reviewer"]["endpoint"].as_str().map_or(outcome.stdout, str::to_owned)
}

fn with_keys(model: &Model, names: &[&str]) -> World {
    names.iter().fold(bare(model), |world, name| world.with_env(name, "made-up"))
}

#[test]
fn the_variables_are_taken_in_their_order() {
    let model = Model::start([]);
    let (anthropic, openai) = ("https://api.anthropic.com", "https://api.openai.com/v1");
    assert_eq!(destination(&with_keys(&model, &["OPENAI_API_KEY"]), &[]), openai);
    for name in ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"] {
        assert_eq!(destination(&with_keys(&model, &["OPENAI_API_KEY", name]), &[]), anthropic);
    }
    let local = bare(&model).with_env("OPENAI_BASE_URL", "http://127.0.0.1:1/v1");
    assert_eq!(destination(&local, &[]), "http://127.0.0.1:1/v1");
    review(&bare(&model)).run().exits(2).says("builtin: it has no model to ask");
    assert!(model.requests().is_empty());
}

#[test]
fn a_server_in_the_settings_gets_only_the_key_that_they_name() {
    let model = Model::start([Turn::pass().repeat()]);
    let world =
        with_keys(&model, &["OPENAI_API_KEY", "ANTHROPIC_API_KEY"]).with_env("OURS", "our-key");
    let server = format!("[builtin]\nbase_url = '{}/v1'\n", model.url());
    world.settings(&server);
    report(&world, 0);
    assert_eq!(model.questions()[0].header("authorization"), None);
    world.settings(&format!("{server}api = 'Responses'\nkey_env = 'OURS'"));
    report(&world, 0);
    assert_eq!(model.questions()[1].header("authorization"), Some("Bearer our-key"));
    assert!(!model.saw("made-up"));

    world.settings(&format!("{server}key_env = 'the-key-itself'"));
    assert!(!review(&world).run().exits(2).says("key_env").mentions("the-key-itself"));
    assert!(!world.oqx().arg("doctor").run().mentions("the-key-itself"));
}

#[test]
fn a_stray_key_does_not_outweigh_what_else_the_user_has_set_up() {
    let model = Model::start([]);
    let claudes = json!({"env": {"ANTHROPIC_BASE_URL": "https://company.test"}}).to_string();
    let login = json!({"claudeAiOauth": {"accessToken": "made-up"}}).to_string();
    let codexs = "model_provider = 'ours'\nmodel_providers.ours.base_url = 'https://company.test'";
    for (key, file, text, objection) in [
        (
            "ANTHROPIC_API_KEY",
            "home/.claude/settings.json",
            &*claudes,
            "claude is set up for https://company.test",
        ),
        ("OPENAI_API_KEY", "home/.claude/.credentials.json", &login, "claude is set up for"),
        (
            "OPENAI_API_KEY",
            "home/.codex/config.toml",
            codexs,
            "codex is set up for https://company.test",
        ),
    ] {
        let world = with_keys(&model, &[key]);
        world.write(file, text);
        review(&world).run().exits(2).says(objection).says("--reviewer builtin");
        assert!(destination(&world, &["--reviewer", "builtin"]).starts_with("https://api."));
    }
    for variable in ["ANTHROPIC_BASE_URL", "OPENAI_API_BASE", "AZURE_OPENAI_ENDPOINT"] {
        let world =
            with_keys(&model, &["OPENAI_API_KEY"]).with_env(variable, "https://company.test");
        review(&world).run().exits(2).says(&format!("{variable} names"));
    }
    assert!(model.requests().is_empty());
}

#[test]
fn auto_prefers_a_custom_reviewer_and_does_not_replace_a_broken_one() {
    let model = Model::start([]);
    let world = staged(Api::Chat, &model);
    let script = r#"cat >/dev/null; echo '{"summary": "Fine.", "findings": []}'"#;
    world.settings(&format!("[reviewers.mine]\ncommand = {}", json!(["/bin/sh", "-c", script])));
    assert_eq!(report(&world, 0)["reviewer"]["name"], "mine");
    world.settings("[reviewers.mine]\ncommand = ['gone']");
    fails_with(&world, "no-reviewer");

    world.settings("");
    let old = world.write("bin/claude", "#!/bin/sh\necho 1.0.0");
    fs::set_permissions(old, fs::Permissions::from_mode(0o755)).unwrap();
    fails_with(&world, "agent-too-old");
    assert!(model.requests().is_empty());
}

#[test]
fn no_custom_reviewer_takes_a_known_agents_name() {
    let model = Model::start([]);
    let world = staged(Api::Chat, &model);
    for name in ["builtin", "Claude"] {
        world.settings(&format!("[reviewers.{name}]\ncommand = ['/bin/true']"));
        review(&world).run().exits(2).says("that name is built in");
    }
}

#[test]
fn doctor_rehearses_it_without_asking_the_model() {
    let model = Model::start([]);
    staged(Api::Chat, &model).oqx().arg("doctor").run().exits(0).says("read a file");
    assert!(model.requests().iter().all(|request| request.path().ends_with("/models")));
}

#[test]
fn doctor_and_the_demo_show_the_ways_to_a_real_review() {
    let world = bare(&Model::start([]));
    for (command, code) in [("doctor", 1), ("demo", 0)] {
        let outcome = world.oqx().arg(command).run().exits(code);
        for way in ["ANTHROPIC_API_KEY=", "Ollama", "llama.cpp", "vLLM", "claude auth login"] {
            assert!(outcome.mentions(way), "{way}: {}", outcome.stdout);
        }
    }
}

#[test]
fn a_server_that_is_named_outweighs_another_vendors_key() {
    let model = Model::start([Turn::pass().repeat()]);
    let world = staged(Api::Chat, &model).with_env("ANTHROPIC_API_KEY", "a-stray-key");
    assert_eq!(destination(&world, &["--reviewer", "builtin"]), model.url() + "/v1");
    report(&world, 0);
    assert!(!model.saw("a-stray-key"));
}

#[test]
fn a_server_on_this_machine_is_not_asked_through_the_proxy() {
    let (model, proxy) = (Model::start([Turn::pass()]), Model::start([]));
    let world = staged(Api::Chat, &model).without_env("NO_PROXY");
    report(&world.with_env("HTTP_PROXY", proxy.url()), 0);
    assert!(proxy.requests().is_empty());
}

#[test]
fn a_base_url_may_stop_short_of_the_version_or_run_on_to_the_route() {
    for (api, written, lists, route) in [
        (Api::Chat, "", "/v1/models", "/v1/chat/completions"),
        (Api::Chat, "/", "/models", "/chat/completions"),
        (Api::Chat, "/v1/chat/completions", "/v1/models", "/v1/chat/completions"),
        (Api::Responses, "/team", "/team/v1/models", "/team/v1/responses"),
        (Api::Messages, "/v1/", "/v1/models", "/v1/messages"),
        (Api::Messages, "/v1/messages", "/v1/models", "/v1/messages"),
    ] {
        let model = Model::start([Turn::pass()]);
        model.publish(lists, json!({"data": [{"id": "ours"}]}));
        let variable = if api == Api::Messages { "ANTHROPIC_BASE_URL" } else { "OPENAI_BASE_URL" };
        report(&staged(api, &model).with_env(variable, model.url() + written), 0);
        assert_eq!(model.questions()[0].path(), route, "{written}");
    }
}

#[test]
fn claude_codes_alias_is_not_sent_to_a_cloud_as_a_models_name() {
    let model = Model::start([Turn::pass()]);
    let world = with_keys(&model, &["ANTHROPIC_FOUNDRY_API_KEY"])
        .with_env("CLAUDE_CODE_USE_FOUNDRY", "1")
        .with_env("ANTHROPIC_FOUNDRY_BASE_URL", model.url());
    world.write("home/.claude/settings.json", json!({"model": "opus[1m]"}).to_string());
    report(&world, 0);
    assert!(model.questions()[0].json()["model"].as_str().unwrap().starts_with("claude-opus-"));
}
