//! `oqx run --allow-host '*.name'` and `oqx run --key`.

use std::fs;
use std::io::BufReader;

use serde_json::json;

use crate::support::http::{Request, Server, respond};
#[cfg(target_os = "linux")]
use crate::support::under;
use crate::support::{Agent, Model, Outcome, Run, Turn, World};

/// Everything that a confined process can find out about its variables and its files.
const SEARCH: &str =
    "env; cat /proc/self/environ /proc/$PPID/environ; grep -rh made-up- ~ .; echo searched";

fn shell(world: &World, flags: &[&str], script: &str) -> Outcome {
    world.oqx().arg("run").args(flags).args(["--", "sh", "-c", script]).run()
}

fn web() -> Server {
    Server::start(|mut client| {
        let request = Request::read(&mut BufReader::new(&client))?;
        respond(&mut client, 200, &[], &format!("page {}", request.target))
    })
}

fn with_model(model: &Model) -> World {
    let world = World::new().with_tools(&["sh"]);
    let key = world.key().to_owned();
    (world.with_env("ANTHROPIC_API_KEY", &key).with_env("ANTHROPIC_BASE_URL", model.url()))
        .with_env("OPENAI_API_KEY", key)
        .with_env("OPENAI_BASE_URL", model.url() + "/v1")
}

const ASK_ANTHROPIC: &str = r#"curl -sS -H "x-api-key: $ANTHROPIC_API_KEY" -d '{"messages": []}' "$ANTHROPIC_BASE_URL/v1/messages""#;

#[test]
fn a_wildcard_admits_the_hosts_below_its_name_and_no_other() {
    let proxy = web();
    let world = World::new().with_tools(&["sh"]);
    let world = world.with_env("HTTP_PROXY", format!("http://{}", proxy.address()));
    let flags = ["--allow-host", "*.Example.test:80", "--allow-host", "*.openai.com:80"];
    let fetch = |host: &str| shell(&world, &flags, &format!("curl -sSf http://{host}/"));
    for host in ["a.example.test", "a.b.EXAMPLE.test"] {
        fetch(host).exits(0).says("page");
    }
    for host in ["example.test:80", "anexample.test:80", "a.example.test:81"] {
        fetch(host).exits(22).says(&format!("--allow-host {host}"));
    }
    assert!(!fetch("auth.openai.com").exits(22).says("renews logins").mentions("--allow-host"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_wildcard_admits_no_name_that_leads_to_this_machine() {
    let (server, world) = (web(), World::new().with_tools(&["bwrap", "curl"]));
    let hosts = world.write("hosts", "127.0.0.1 a.example.test\n");
    let port = server.address().port();
    let fetch = |name: &str| {
        let mut bwrap = world.command("bwrap");
        bwrap.args(["--dev-bind", "/", "/", "--ro-bind"]).arg(&hosts).args(["/etc/hosts", "oqx"]);
        bwrap.args(["run", "--allow-host", &format!("{name}:{port}"), "--", "curl", "-sSf"]);
        bwrap.arg(format!("http://a.example.test:{port}/")).run()
    };
    fetch("*.example.test").exits(22).says("--allow-host a.example.test");
    fetch("a.example.test").exits(0).says("page");
}

#[test]
fn claude_code_edits_a_file_and_never_has_the_key() {
    for namespaces in [None, Some("off")] {
        let model = Model::start([]);
        let mut world = World::new().with_claude(&model);
        if let Some(switch) = namespaces {
            world = world.with_env("OQX_NAMESPACES", switch);
        }
        let file = world.write("repo/a.txt", "before\n");
        model.then([
            Turn::tool("Read", json!({"file_path": file})),
            Turn::tool(
                "Edit",
                json!({"file_path": file, "old_string": "before", "new_string": "after"}),
            ),
            Turn::tool("Bash", json!({"command": SEARCH})),
            Turn::text("Edited."),
        ]);
        let line = "run --write . --key anthropic -- claude -p Edit --allowedTools Read,Edit,Bash";

        world.oqx().args(line.split(' ')).run().exits(0).says("Edited.");

        assert_eq!(fs::read_to_string(file).unwrap(), "after\n");
        assert_kept_outside(&world, &model, "x-api-key");
    }
}

#[test]
fn codex_edits_a_file_and_never_has_the_key() {
    let edit = Turn::shell(format!("echo after >a.txt; {SEARCH}"));
    let model = Model::start([edit, Turn::text("Edited.")]);
    let world = World::new().with_agent(Agent::Codex, &model);
    world.repo().write("a.txt", "before\n");
    let line = "run --write . --key openai -- codex exec Edit";

    world.oqx().args(line.split(' ')).run().exits(0).says("Edited.");

    assert_eq!(fs::read_to_string(world.path("repo/a.txt")).unwrap(), "after\n");
    assert_kept_outside(&world, &model, "authorization");
}

fn assert_kept_outside(world: &World, model: &Model, header: &str) {
    let questions = model.questions();
    let found = questions.last().unwrap().tool_results().concat();
    assert!(found.contains("_BASE_URL=http://127.0.0.1:") && found.contains("searched"), "{found}");
    for request in questions {
        assert!(request.header(header).unwrap().ends_with(world.key()));
        assert!(!request.body.contains(world.key()));
    }
}

#[test]
fn an_openai_key_serves_chat_completions_too_and_beside_allowed_hosts() {
    let model = Model::start([Turn::text("answered").repeat()]);
    let ask = r#"curl -sS -H "authorization: Bearer $OPENAI_API_KEY" -d '{"messages": [], "stream": true}' \
        "$OPENAI_BASE_URL/chat/completions""#;
    let world = with_model(&model);
    shell(&world, &["--key", "openai", "--allow-host", "a.test"], ask).exits(0).says("answered");
    assert!(model.saw(world.key()));
}

#[test]
fn the_models_errors_reach_the_command_and_do_not_end_it() {
    let errors = [401, 400, 503, 503, 503, 503].map(Turn::status);
    let model = Model::start(errors.into_iter().chain([Turn::text("answered")]));
    let script = format!("for try in 1 2 3 4 5 6 7; do {ASK_ANTHROPIC}; done");
    let outcome = shell(&with_model(&model), &["--key", "anthropic"], &script);
    outcome.exits(0).says("a scripted error").says("answered");
}

#[test]
fn a_key_opens_nothing_but_the_model() {
    let model = Model::start([]);
    let script = ASK_ANTHROPIC.replace("/v1/messages", "/v1/files").replace("-sS", "-sSf");
    let outcome = shell(&with_model(&model), &["--key", "anthropic"], &script);
    outcome.exits(22).says("a route that is not the model's");
    assert!(model.requests().is_empty());
}

#[test]
fn a_key_that_is_missing_or_also_passed_in_starts_nothing() {
    let world = with_model(&Model::start([]));
    let flags = ["--key", "anthropic", "--env", "ANTHROPIC_API_KEY"];
    assert_eq!(shell(&world, &flags, "env").exits(125).says("--env").stdout, "");
    let world = world.without_env("OPENAI_API_KEY");
    assert_eq!(
        shell(&world, &["--key", "openai"], "env").exits(125).says("OPENAI_API_KEY").stdout,
        ""
    );
}

#[cfg(target_os = "linux")]
#[test]
fn the_organisations_policy_binds_a_key_and_a_wildcard() {
    let model = Model::start([]);
    let world = with_model(&model).with_tools(&["bwrap", "true"]);
    let (key, wildcard) = ("oqx run --key anthropic true", "oqx run --allow-host *.a.test true");
    for (policy, line) in [
        ("forbid = ['grants']", key),
        ("forbid = ['grants']", wildcard),
        ("endpoints = ['https://llm.test']", key),
        ("credential_modes = []", key),
    ] {
        under(&world, policy, line).run().exits(125).says("does not allow");
        under(&world, &format!("endpoints = [{:?}]", model.url()), line).run().exits(0);
    }
}
