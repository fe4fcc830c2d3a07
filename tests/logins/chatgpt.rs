//! A ChatGPT login: the gateway holds its access token, and only Codex itself renews it.

use std::fs;
use std::path::PathBuf;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use serde_json::{Value, json};

use super::internet::Internet;
use super::{fingerprint, machine, review, seconds_from_now, stopped, three_reviews_at_once};
use crate::support::{Agent, Model, Turn, World, secrets};

const ACCOUNT: &str = "account-1";
const DAY: i64 = 86_400;

fn tokens(lifetime: i64) -> Value {
    let account = json!({"chatgpt_account_id": ACCOUNT, "chatgpt_plan_type": "pro"});
    let claims = json!({"exp": seconds_from_now(lifetime), "https://api.openai.com/auth": account});
    let parts = [r#"{"alg":"none"}"#.to_owned(), claims.to_string(), secrets::canary()];
    let jwt = parts.map(|part| BASE64_URL_SAFE_NO_PAD.encode(part)).join(".");
    let refresh = secrets::canary();
    json!({"id_token": jwt, "access_token": jwt, "refresh_token": refresh, "account_id": ACCOUNT})
}

/// OpenAI, for a workspace that keeps its data in the US. `renewed` is its token host's answer.
fn openai(model: Model, renewed: Option<Value>) -> Internet {
    let account = json!({
        "id": ACCOUNT,
        "workspace_backend_origin": "https://us.chatgpt.test",
        "account_routing_override": "us",
    });
    Internet::with_pages(model, move |request| match request.path() {
        "/backend-api/wham/accounts/check" => Some(json!({"accounts": [account]})),
        "/oauth/token" => renewed.clone(),
        _ => None,
    })
}

fn logged_in(internet: &Internet, tokens: &Value) -> (World, PathBuf) {
    let world = machine(Agent::Codex, internet);
    let now = jiff::Timestamp::now();
    let login = json!({"auth_mode": "chatgpt", "tokens": tokens, "last_refresh": now});
    let file = world.write("home/.codex/auth.json", login.to_string());
    (world, file)
}

fn bearer(tokens: &Value) -> String {
    format!("Bearer {}", tokens["access_token"].as_str().unwrap())
}

#[test]
fn reviews_follow_the_workspaces_residency_and_leave_the_login_alone() {
    let (internet, tokens) = (openai(Model::for_each_agent([Turn::pass()]), None), tokens(DAY));
    let (world, file) = logged_in(&internet, &tokens);
    let before = fingerprint(&file);
    let report = review(&world, &[]).exits(0).json();
    assert_eq!(report["reviewer"]["credential_mode"], "chatgpt-login");
    three_reviews_at_once(&world);
    assert_eq!(fingerprint(&file), before);
    assert_eq!(internet.tunnels(), ["chatgpt.com:443", "us.chatgpt.test:443"]);
    let requests = internet.requests_for("/backend-api/codex/responses");
    assert_eq!(requests.len(), 4);
    for request in requests {
        assert_eq!(request.headers["host"], "us.chatgpt.test");
        assert_eq!(request.headers["authorization"], bearer(&tokens));
        assert_eq!(request.headers["chatgpt-account-id"], ACCOUNT);
        assert_eq!(request.headers["x-openai-account-routing-override"], "us");
    }
}

#[test]
fn the_model_is_the_users_own_or_else_the_first_that_the_plan_lists() {
    let listed = |slug, priority, visibility| json!({"slug": slug, "priority": priority, "visibility": visibility});
    let models = [
        listed("hidden", 1, "hide"),
        listed("gpt-5.6-luna", 9, "list"),
        listed("gpt-5.5", 2, "list"),
    ];
    let internet = Internet::with_pages(Model::for_each_agent([Turn::pass()]), move |request| {
        match request.path() {
            "/backend-api/wham/accounts/check" => Some(json!({"accounts": [{"id": ACCOUNT}]})),
            "/backend-api/codex/models" => Some(json!({"models": models})),
            _ => None,
        }
    });
    let (world, _) = logged_in(&internet, &tokens(DAY));
    assert_eq!(review(&world, &[]).exits(0).json()["reviewer"]["model"], "gpt-5.5");
    world.write("home/.codex/config.toml", "model = 'gpt-6-luna'");
    assert_eq!(review(&world, &[]).exits(0).json()["reviewer"]["model"], "gpt-6-luna");
}

#[test]
fn no_code_is_sent_when_the_account_check_gives_no_answer() {
    let internet = Internet::with_pages(Model::start([]), |_| Some(json!({"accounts": []})));
    let (world, _) = logged_in(&internet, &tokens(DAY));
    stopped(review(&world, &[]), "upstream-failed").says("does not list the account");
    assert!(internet.requests_for("/responses").is_empty());
}

#[test]
fn an_expiring_login_is_renewed_once_for_several_reviews() {
    let (old, new) = (tokens(60), tokens(DAY));
    let internet = openai(Model::for_each_agent([Turn::pass()]), Some(new.clone()));
    let (world, file) = logged_in(&internet, &old);
    three_reviews_at_once(&world);
    assert_eq!(internet.requests_for("/oauth/token").len(), 1);
    let saved: Value = serde_json::from_slice(&fs::read(file).unwrap()).unwrap();
    assert_eq!(saved["tokens"]["refresh_token"], new["refresh_token"]);
    let requests = internet.requests_for("/responses");
    assert!(requests.iter().all(|request| request.headers["authorization"] == bearer(&new)));
}

#[test]
fn a_login_that_cannot_be_renewed_says_to_log_in() {
    let internet = openai(Model::start([]), None);
    let (world, _) = logged_in(&internet, &tokens(-60));
    stopped(review(&world, &[]), "not-logged-in").says("could not be renewed: run `codex login`");
    assert!(internet.requests_for("/responses").is_empty());
}

#[cfg(target_os = "linux")]
#[test]
fn codexs_commands_find_no_token_inside_and_cannot_fetch_one() {
    let tokens = tokens(DAY);
    let run = |command: &str| {
        let internet = openai(Model::start([]), None);
        let (world, file) = logged_in(&internet, &tokens);
        let command = command.replace("LOGIN", file.to_str().unwrap());
        internet.model().then([Turn::shell(command), Turn::pass()]);
        let outcome = review(&world, &[]);
        let seen: String = internet.requests().iter().flat_map(|it| it.tool_results()).collect();
        for name in ["access_token", "refresh_token"] {
            assert!(!seen.contains(tokens[name].as_str().unwrap()));
        }
        (outcome, seen)
    };
    let look_around =
        r#"env; grep -rahoE 'eyJ[A-Za-z0-9_.-]+|canary[a-z]+|base_url.*' "$HOME" "$TMPDIR""#;
    let (outcome, seen) = run(look_around);
    outcome.exits(0);
    assert!(seen.contains("PATH=") && seen.contains("base_url") && !seen.contains("GATEWAY_KEY="));

    stopped(run("cat LOGIN").0, "alarm-tripped").says("home/.codex");
    let port = r#"$(grep -rhaoP 'base_url = "http://127.0.0.1:\K\d+' "$HOME" | head -1)"#;
    stopped(run(&format!("exec 3<>/dev/tcp/127.0.0.1/{port}")).0, "alarm-tripped")
        .says("127.0.0.1");
}
