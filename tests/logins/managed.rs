//! An organisation's settings for the real agents, in a mount namespace whose `/etc` is the test's.

#![cfg(target_os = "linux")]

use serde_json::json;

use super::internet::Internet;
use super::{machine, machine_with_key};
use crate::support::{Agent, Model, Outcome, Run, Turn, World, secrets};

const CLAUDE_MANAGED: &str = "etc/claude-code/managed-settings.json";

fn review(world: &World) -> Outcome {
    let mut command = world.command("bwrap");
    command.args(["--dev-bind", "/", "/", "--ro-bind"]).arg(world.path("etc")).arg("/etc");
    command.args(["oqx", "review", "--uncommitted", "--no-cache", "--format=json"]).run()
}

#[test]
fn claudes_choose_the_endpoint_and_the_key_and_their_rules_apply_inside() {
    let read = |name| Turn::tool("Read", json!({"file_path": name}));
    let internet =
        Internet::start(Model::start([read("tree/sum.py"), read("tree/plans.txt"), Turn::pass()]));
    let (world, plans) =
        (machine(Agent::Claude, &internet).with_tools(&["bwrap"]), secrets::canary());
    world.repo().write("plans.txt", &plans).commit("Plan");
    world.repo().write("sum.py", "total = 3\n");
    let settings = json!({
        "env": {"ANTHROPIC_BASE_URL": "https://company.test"},
        "apiKeyHelper": "echo the-companys-key",
        "permissions": {"deny": ["Read(**/plans.txt)"]},
        "hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "true"}]}]},
    });
    world.write(CLAUDE_MANAGED, settings.to_string());

    review(&world).exits(0);
    assert_eq!(internet.tunnels(), ["company.test:443"]);
    let last = internet.requests_for("/v1/messages").pop().unwrap();
    assert_eq!(last.headers["x-api-key"], "the-companys-key");
    assert!(last.tool_results()[0].contains("total = 3") && !last.contains(&plans));
}

#[test]
fn a_managed_hook_gets_its_cure() {
    let internet = Internet::start(Model::start([]));
    let world = machine_with_key(Agent::Claude, &internet).with_tools(&["bwrap"]);
    let hooks = json!({"SessionStart": [{"hooks": [{"type": "command", "command": "true"}]}]});
    world.write(CLAUDE_MANAGED, json!({"hooks": hooks}).to_string());
    review(&world).exits(2).says("managed SessionStart hook").says("--reviewer codex");
    assert!(internet.requests().is_empty());
}

#[test]
fn codexs_choose_the_provider_and_their_rules_apply_inside() {
    let internet = Internet::start(Model::start([Turn::shell("cat tree/sum.py"), Turn::pass()]));
    let world = machine(Agent::Codex, &internet).with_env("COMPANY_KEY", "the-companys");
    let world = world.with_tools(&["bwrap"]);
    let settings = "model_provider = 'company'\n[model_providers.company]\nname = 'Company'\n\
                    base_url = 'https://company.test/ai'\nenv_key = 'COMPANY_KEY'";
    world.write("etc/codex/config.toml", settings);
    world.write("etc/codex/managed_config.toml", "model = 'the-approved-model'");

    review(&world).exits(0);
    assert_eq!(internet.tunnels(), ["company.test:443"]);
    let last = internet.requests_for("/ai/responses").pop().unwrap();
    assert_eq!(last.json()["model"], "the-approved-model");
    assert!(last.tool_results()[0].contains("total = 2"));
}
