//! What `--web` opens, and that nothing is open without it.

use serde_json::json;

use super::internet::Internet;
use super::{machine_with_key, review, stopped};
use crate::support::{Agent, Model, Turn};

const PAGE: &str = "what the manual says";

fn internet(turns: impl IntoIterator<Item = Turn>) -> Internet {
    Internet::with_pages(Model::start(turns), |request| {
        let is_page = request.path() == "/manual" || request.path().ends_with("/alpha/search");
        is_page.then(|| json!({"output": PAGE}))
    })
}

fn fetch(url: &str) -> Turn {
    Turn::tool("WebFetch", json!({"url": url, "prompt": "What does it say?"}))
}

#[test]
fn claude_fetches_a_page_only_with_web() {
    let script = || [fetch("https://docs.test/manual"), Turn::text("A summary."), Turn::pass()];
    let open = internet(script());
    let report = review(&machine_with_key(Agent::Claude, &open), &["--web"]).exits(0).json();
    assert!(report["reviewer"]["web"] == true && open.model().saw(PAGE));

    let closed = internet(script());
    stopped(review(&machine_with_key(Agent::Claude, &closed), &[]), "alarm-tripped");
    assert_eq!(closed.tunnels(), ["api.anthropic.com:443"]);
}

#[test]
fn claude_may_use_the_providers_search_with_web() {
    let search = Turn::tool("WebSearch", json!({"query": "the manual"}));
    let internet = internet([search, Turn::text(PAGE), Turn::pass()]);
    review(&machine_with_key(Agent::Claude, &internet), &["--web"]).exits(0);
    assert!(internet.model().saw("web_search_20"));
}

#[test]
fn web_opens_neither_this_machine_nor_a_token_host() {
    let local = Model::start([]);
    for host in [&local.address().to_string(), "platform.claude.com"] {
        let internet = internet([fetch(&format!("https://{host}/manual")), Turn::pass()]);
        let world = machine_with_key(Agent::Claude, &internet).with_env("NO_PROXY", "127.0.0.1");
        stopped(review(&world, &["--web"]), "alarm-tripped").says(host);
        assert_eq!(internet.tunnels(), ["api.anthropic.com:443"]);
    }
    assert!(local.requests().is_empty());
}

#[test]
fn codex_searches_only_with_web() {
    let search = "text(await tools.web__run({search_query: [{q: 'the manual'}]}));";
    let script = || [Turn::script(search), Turn::pass()];
    let open = internet(script());
    review(&machine_with_key(Agent::Codex, &open), &["--web"]).exits(0);
    assert_eq!(open.requests_for("/v1/alpha/search").len(), 1);
    assert!(open.model().saw(PAGE));

    let closed = internet(script());
    review(&machine_with_key(Agent::Codex, &closed), &[]);
    assert!(closed.model().saw("is not a function") && closed.requests_for("/search").is_empty());
}
