//! A Claude subscription: Claude Code holds its own login, and the gateway is only a tunnel.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::internet::Internet;
use super::{fingerprint, machine, review, seconds_from_now, stopped, three_reviews_at_once};
use crate::support::{Agent, Model, Request, Turn, World, secrets};

const HOURS: i64 = 8 * 3600;
const TOKEN_ROUTE: &str = "/v1/oauth/token";
const RENEWED: &str = "made-up-renewed-access";

fn login(name: &str, lifetime: i64) -> String {
    let tokens = json!({
        "accessToken": format!("made-up-{name}-access"),
        "refreshToken": format!("made-up-{name}-refresh"),
        "expiresAt": seconds_from_now(lifetime) * 1000,
        "scopes": ["user:inference", "user:profile"],
        "subscriptionType": "max",
    });
    json!({"claudeAiOauth": tokens}).to_string()
}

fn renew(request: &Request) -> Option<Value> {
    let renewed = json!({
        "access_token": RENEWED,
        "refresh_token": "made-up-renewed-refresh",
        "expires_in": HOURS,
        "scope": "user:inference user:profile",
    });
    (request.path() == TOKEN_ROUTE).then_some(renewed)
}

fn logged_in(internet: &Internet, lifetime: i64) -> (World, PathBuf) {
    let world = machine(Agent::Claude, internet);
    let file = world.write("home/.claude/.credentials.json", login("first", lifetime));
    (world, file)
}

/// The token that each of the model's requests came with.
fn tokens_used(internet: &Internet) -> Vec<String> {
    let requests = internet.requests_for("/v1/messages");
    requests.iter().map(|request| request.headers["authorization"].replace("Bearer ", "")).collect()
}

#[test]
fn reviews_go_through_the_tunnel_and_leave_the_login_alone() {
    let internet = Internet::with_pages(Model::for_each_agent([Turn::pass()]), renew);
    let (world, file) = logged_in(&internet, HOURS);
    let before = fingerprint(&file);
    let report = review(&world, &[]).exits(0).json();
    assert_eq!(report["reviewer"]["credential_mode"], "claude-login");
    three_reviews_at_once(&world);
    assert_eq!(fingerprint(&file), before);
    assert_eq!(internet.tunnels(), ["api.anthropic.com:443"]);
    assert_eq!(tokens_used(&internet), ["made-up-first-access"; 4]);
}

#[test]
fn a_token_from_setup_token_goes_to_the_users_endpoint() {
    for url in ["https://company.test", "http://company.test:8080"] {
        let (internet, token) = (Internet::start(Model::start([Turn::pass()])), secrets::canary());
        let world = machine(Agent::Claude, &internet)
            .with_env("CLAUDE_CODE_OAUTH_TOKEN", &token)
            .with_env("ANTHROPIC_BASE_URL", url);
        assert!(!review(&world, &[]).exits(0).mentions(&token));
        assert_eq!(tokens_used(&internet), [token]);
        let is_ours = |request: &Request| request.headers["host"].starts_with("company.test");
        assert!(internet.requests().iter().all(is_ours));
    }
}

#[test]
fn an_expiring_login_is_renewed_once_for_several_reviews() {
    let internet = Internet::with_pages(Model::for_each_agent([Turn::pass()]), renew);
    let (world, file) = logged_in(&internet, 60);
    three_reviews_at_once(&world);
    assert_eq!(internet.requests_for(TOKEN_ROUTE).len(), 1);
    assert!(fs::read_to_string(file).unwrap().contains("made-up-renewed-refresh"));
    assert_eq!(tokens_used(&internet), [RENEWED; 3]);
}

#[test]
fn the_confined_agent_cannot_spend_the_refresh_token() {
    // After a 401, Claude Code tries to renew its login by itself.
    let internet = Internet::with_pages(Model::start([Turn::status(401).repeat()]), renew);
    let (world, file) = logged_in(&internet, HOURS);
    let before = fingerprint(&file);
    stopped(review(&world, &[]), "not-logged-in");
    assert_eq!(internet.tunnels(), ["api.anthropic.com:443"]);
    assert_eq!(fingerprint(&file), before);
}

#[test]
fn a_login_that_is_replaced_during_a_review_gets_a_second_try() {
    let internet = Internet::start(Model::start([]));
    let (world, file) = logged_in(&internet, HOURS);
    let next = world.write("home/.claude/next", login("second", HOURS));
    let revoke_the_first = Turn::with(move |request| {
        if request.contains("made-up-second-access") {
            return Turn::pass();
        }
        fs::rename(&next, &file).ok();
        Turn::status(401)
    });
    internet.model().then([revoke_the_first.repeat()]);
    review(&world, &[]).exits(0);
    assert_eq!(tokens_used(&internet)[0], "made-up-first-access");
}

#[test]
fn the_model_cannot_have_the_login_read_to_it() {
    for by_its_link in [false, true] {
        let internet = Internet::start(Model::start([]));
        let (world, file) = logged_in(&internet, HOURS);
        let path = if by_its_link { "~/.claude/.credentials.json".into() } else { file };
        internet.model().then([Turn::tool("Read", json!({"file_path": path})), Turn::pass()]);
        stopped(review(&world, &[]), "alarm-tripped").says(".credentials.json");
        assert!(!internet.model().saw("made-up-first-refresh"));
    }
}

#[test]
fn telemetry_and_a_marketplace_from_the_organisations_server_are_no_alarm() {
    let env = json!({
        "CLAUDE_CODE_ENABLE_TELEMETRY": "1", "OTEL_LOGS_EXPORTER": "otlp", "OTEL_LOGS_EXPORT_INTERVAL": "50",
        "OTEL_EXPORTER_OTLP_PROTOCOL": "http/json", "OTEL_EXPORTER_OTLP_ENDPOINT": "https://collector.test",
    });
    let market =
        json!({"company": {"source": {"source": "git", "url": "https://git.test/market.git"}}});
    let settings = json!({"env": env, "extraKnownMarketplaces": market, "enabledPlugins": {"tool@company": true}});
    let page = json!({"uuid": "1", "checksum": "sha256:1", "settings": settings});
    // Long enough for it to try its collector.
    let slowly = Turn::with(|_| {
        std::thread::sleep(std::time::Duration::from_secs(2));
        Turn::pass()
    });
    let internet = Internet::with_pages(Model::start([slowly]), move |request| {
        (request.path() == "/api/claude_code/settings").then(|| page.clone())
    });
    let (world, file) = logged_in(&internet, HOURS);
    fs::write(file, login("first", HOURS).replace("max", "enterprise")).unwrap();
    review(&world, &[]).exits(0);
    assert!(!internet.requests_for("/api/claude_code/settings").is_empty());
    assert_eq!(internet.tunnels(), ["api.anthropic.com:443"]);
}

#[test]
fn a_tunnel_that_the_proxy_refuses_ends_the_review_with_the_reason() {
    let internet = Internet::start(Model::start([]));
    let world = logged_in(&internet, HOURS).0.with_env("HTTPS_PROXY", internet.url_with("me:no"));
    stopped(review(&world, &[]), "upstream-failed").says("password (407)");
}

#[test]
fn an_untrusted_ca_ends_the_review_with_claude_codes_own_words() {
    let internet = Internet::start(Model::start([]));
    let (world, _) = logged_in(&internet, HOURS);
    let world = world.without_env("NODE_EXTRA_CA_CERTS").without_env("CODEX_CA_CERTIFICATE");
    stopped(review(&world, &[]), "upstream-failed").says("certificate");
    assert!(tokens_used(&internet).is_empty());
}
