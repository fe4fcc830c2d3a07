mod gemini;
mod providers;
mod replies;

use std::net::IpAddr;

use oqx_policy::Host;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::*;
use crate::{Api, Credential};

const URL: &str = "https://a.test";

fn rules(api: Api, web: bool) -> Rules {
    Rules { web, ..rules_for(Upstream::new(api, URL, Credential::default()).unwrap()) }
}

fn rules_for(upstream: Upstream) -> Rules {
    Rules { upstream, placeholder: "ours".to_owned(), web: false }
}

fn post(rules: &Rules, target: &str) -> Result<Call, Action> {
    rules.head(&Method::POST, &target.parse().unwrap(), &headers(&[OURS]))
}

fn send(rules: &Rules, target: &str, body: &str) -> Result<Route, Action> {
    rules.body(&post(rules, target).unwrap(), body.as_bytes())
}

fn headers(pairs: &[(&'static str, &str)]) -> HeaderMap {
    pairs.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect()
}

fn head(api: Api, target: &str, pairs: &[(&'static str, &str)]) -> Result<Route, Action> {
    rules(api, false)
        .head(&Method::POST, &target.parse().unwrap(), &headers(pairs))
        .map(|call| call.route)
}

fn body(text: &str, web: bool) -> Result<(), Action> {
    send(&rules(Api::Anthropic, web), "/v1/messages", text).map(drop)
}

fn host(text: &str) -> Host {
    text.parse().unwrap()
}

const OURS: (&str, &str) = ("x-api-key", "ours");

#[test]
fn only_the_model_routes_pass_and_only_as_they_are_spelt() {
    assert_eq!(head(Api::Anthropic, "/v1/messages?beta=true", &[OURS]), Ok(Route::Completion));
    assert_eq!(head(Api::Anthropic, "/v1/messages/count_tokens", &[OURS]), Ok(Route::CountTokens));
    assert_eq!(head(Api::ChatGpt, "/v1/responses", &[OURS]), Ok(Route::Completion));
    for target in [
        "/v1/files",
        "/v1/messages/batches",
        "/v1/messages/../files",
        "/v1/messages%2f..%2ffiles",
        "//v1/messages",
        "/v1/messages?beta=true&key=theirs",
        "/v1/responses",
    ] {
        assert_eq!(head(Api::Anthropic, target, &[OURS]), Err(other_route()), "{target}");
    }
    let (search, ours) = (Uri::from_static("/v1/alpha/search"), headers(&[OURS]));
    assert!(rules(Api::OpenAi, false).head(&Method::POST, &search, &ours).is_err());
    assert_eq!(
        rules(Api::OpenAi, true).head(&Method::POST, &search, &ours).unwrap().route,
        Route::Search
    );
    assert!(rules(Api::OpenAi, true).head(&Method::GET, &search, &ours).is_err());
}

#[test]
fn any_key_but_the_placeholder_is_refused_and_so_is_a_compressed_body() {
    let ask = |pairs: &[(&'static str, &str)]| head(Api::Anthropic, "/v1/messages", pairs);
    assert!(ask(&[OURS, ("authorization", "Bearer ours")]).is_ok());
    assert!(ask(&[]).is_err());
    for other in [
        ("x-api-key", "theirs"),
        ("api-key", "theirs"),
        ("authorization", "Bearer theirs"),
        ("authorization", "Basic ours"),
        ("content-encoding", "gzip"),
    ] {
        assert!(ask(&[OURS, other]).is_err() && ask(&[other, OURS]).is_err(), "{other:?}");
    }
}

#[test]
fn headers_that_could_steer_the_request_stay_behind() {
    let kept = [("anthropic-beta", "x"), ("x-stainless-os", "x")];
    let steering = ["cookie", "host", "openai-project", "x-http-method-override", "x-app-url"];
    let all = [&kept[..], &steering.map(|name| (name, "x")), &[OURS]].concat();
    assert_eq!(forwarded(&headers(&all)), headers(&kept));
}

/// Parts of requests that make the provider act, in the shapes that its API documents.
fn ways_out() -> Vec<Value> {
    let fetch = json!({"type": "web_fetch_20250910", "name": "web_fetch"});
    vec![
        json!({"tools": [{"name": "Read"}, fetch]}),
        json!({"type": "tool_addition", "tool": {"type": "tool_definition", "definition": fetch}}),
        json!({"tools": [{"type": "namespace", "tools": [{"type": "code_interpreter"}]}]}),
        json!({"tools": [{"type": "tool_search"}]}),
        json!({"tools": ["shell"]}),
        json!({"tool_choice": {"type": "image_generation"}}),
        json!({"mcp_servers": [{"type": "url", "url": "https://a.test"}]}),
        json!({"container": {"skills": []}}),
        json!({"type": "image", "source": {"type": "url", "url": "https://a.test"}}),
        json!({"type": "container_upload", "file_id": "f"}),
        json!({"type": "input_image", "image_url": "https://a.test"}),
        json!({"type": "input_file", "file_url": "https://a.test"}),
        json!({"type": "item_reference", "id": "i"}),
        json!({"prompt": {"id": "p"}}),
        json!({"previous_response_id": "r"}),
        json!({"background": true}),
        json!({"api_base": "https://a.test"}),
        json!({"type": "image_url", "image_url": {"url": "https://a.test"}}),
        json!({"type": "video_url", "video_url": {"url": "file:///etc/passwd"}}),
        json!({"type": "input_audio", "input_audio": {"url": "https://a.test"}}),
        json!({"data_sources": [{"type": "azure_search", "parameters": {}}]}),
        json!({"chat_template_kwargs": {"chat_template": "{{ 1 }}"}}),
        json!({"kv_transfer_params": {"remote_host": "a.test"}}),
        json!({"video": {"s3Location": {"uri": "s3://a"}}}),
    ]
}

#[test]
fn what_an_agent_runs_itself_passes() {
    let grammar = json!({"type": "grammar", "definition": "start: x"});
    let request = json!({
        "tools": [
            {"name": "Read", "input_schema": {"properties": {"prompt": {}, "source": {}}}},
            {"type": "namespace", "tools": [{"type": "custom", "format": grammar}]},
            {"type": "tool_search", "execution": "client"},
        ],
        "tool_choice": "auto", "mcp_servers": [], "container": null, "store": false,
        "messages": [{"content": [
            {"type": "tool_use", "input": {"prompt": "x", "tools": [{"type": "mcp"}]}},
            {"type": "image", "source": {"type": "base64", "data": "AA=="}},
            {"type": "input_image", "image_url": "data:image/png;base64,AA=="},
            {"type": "image_url", "image_url": {"url": "data:image/png;base64,AA==", "detail": "low"}},
        ]}],
    });
    assert_eq!(body(&request.to_string(), false), Ok(()));
    assert_eq!(body(r#"{"system": "half a pair: \ud83d"}"#, false), Ok(()));
}

#[test]
fn a_web_search_needs_the_web() {
    for request in [
        r#"{"tools": [{"type": "web_search_20250305"}]}"#,
        r#"{"input": [{"type": "additional_tools", "tools": [{"type": "web_search"}]}]}"#,
        r#"{"web_search_options": {}}"#,
        r#"{"model": "some:online"}"#,
        r#"{"model": "gpt-4o-search-preview"}"#,
        r#"{"search_parameters": {"mode": "on"}}"#,
    ] {
        assert!(matches!(body(request, false), Err(Action::Forbidden(_))), "{request}");
        assert_eq!(body(request, true), Ok(()));
    }
}

#[test]
fn the_responses_api_must_be_told_not_to_store() {
    let ask = |text: &str| send(&rules(Api::OpenAi, false), "/v1/responses", text).map(drop);
    assert_eq!(ask(r#"{"store": false}"#), Ok(()));
    for request in ["{}", r#"{"store": null}"#, r#"{"store": true}"#, r#"{"Store": false}"#] {
        assert!(ask(request).is_err(), "{request}");
    }
}

#[test]
fn what_two_parsers_could_read_differently_is_refused() {
    let deep = format!(r#"{{"a": {}{}}}"#, "[".repeat(100_000), "]".repeat(100_000));
    let wide = format!(r#"{{"a": [{}0]}}"#, "0,".repeat(100_000));
    for request in [
        r#"{"tools": [{"type": "mcp"}], "tools": []}"#,
        r#"{"tools": [], "TOOL\u017f": [{"type": "mcp"}]}"#,
        r#"{"tools": [{"type": "mcp", "type": "custom"}]}"#,
        r#"{"tools": [{"type": ["mcp"]}]}"#,
        r#"{"tools": [{"type": "tool_search", "Execution": "client"}]}"#,
        r#"{"source": {"Type": "base64", "url": "https://a.test"}}"#,
        r#"{} {"tools": [{"type": "mcp"}]}"#,
        "\u{feff}{}",
        "[]",
        "",
        &deep,
        &wide,
    ] {
        assert!(matches!(body(request, true), Err(Action::Unintelligible(_))), "{request:.60}");
    }
    for request in [r#"{"\u0074ools": [{"type": "mcp"}]}"#, r#"{"mcpServers": [{}]}"#] {
        assert!(matches!(body(request, true), Err(Action::Forbidden(_))), "{request}");
    }
}

#[test]
fn a_named_host_matches_exactly_and_a_token_host_never() {
    let named = [host("a.test"), host("127.0.0.1:81"), host("auth.openai.com")];
    assert_eq!(passage(&host("A.test:443"), &named, false), Some(Passage::Named));
    assert_eq!(passage(&host("127.0.0.1:81"), &named, true), Some(Passage::Named));
    for other in ["b.a.test", "aa.test", "a.test.b.test", "a.test:80", "auth.openai.com"] {
        assert_eq!(passage(&host(other), &named, false), None, "{other}");
    }
    assert_eq!(passage(&host("a.test"), &[], false), None);
}

#[test]
fn the_web_is_public_names_on_web_ports() {
    for site in ["example.com", "example.com:80", "notclaude.ai"] {
        assert_eq!(passage(&host(site), &[], true), Some(Passage::IfPublic), "{site}");
    }
    let token_hosts = ["platform.claude.com", "www.claude.ai", "auth.openai.com:80"];
    let local = ["localhost", "a.localhost", "wiki", "db.internal", "127.0.0.1", "[::ffff:a00:1]"];
    for other in [&token_hosts[..], &local, &["example.com:22", "1.1.1.1"]].concat() {
        assert_eq!(passage(&host(other), &[], true), None, "{other}");
    }
}

#[test]
fn an_address_is_public_only_outside_every_special_range() {
    let is = |text: &str| is_public(text.parse().unwrap());
    for public in ["1.1.1.1", "172.32.0.1", "100.128.0.1", "2606:4700::1", "64:ff9b::101:101"] {
        assert!(is(public), "{public}");
    }
    let v4 = ["0.0.0.0", "100.100.100.200", "169.254.169.254", "172.31.0.1", "255.255.255.255"];
    let v6 = ["::", "::1", "fe80::1", "fd00:ec2::254", "ff02::1", "2002:7f00:1::", "2001::1"];
    for other in [&v4[..], &v6].concat() {
        assert!(!is(other), "{other}");
    }
}

#[test]
fn a_proxy_request_names_one_plain_host() {
    let of = |method, target: &str| proxied_host(&method, &target.parse().unwrap());
    assert_eq!(of(Method::CONNECT, "a.test:443"), Some(host("a.test")));
    assert_eq!(of(Method::GET, "http://a.test/x"), Some(host("a.test:80")));
    assert_eq!(of(Method::GET, "http://[::1]:81/"), Some(host("[::1]:81")));
    for target in ["http://a.test@b.test/", "https://a.test/", "http://0x7f.1/", "/x"] {
        assert_eq!(of(Method::GET, target), None, "{target}");
    }
    assert_eq!(of(Method::CONNECT, "a.test"), None);
}

/// `part`, wrapped in each of `places` in turn.
fn bury(part: Value, places: &[&str]) -> String {
    let wrap = |inner, place: &&str| json!({*place: [{"type": "text"}, inner]});
    places.iter().fold(part, wrap).to_string()
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn a_way_out_is_found_at_any_depth(
        part in select(ways_out()),
        places in prop::collection::vec(select(&["content", "messages", "new_field"][..]), 0..5),
        web: bool,
    ) {
        prop_assert!(matches!(body(&bury(part, &places), web), Err(Action::Forbidden(_))));
        prop_assert_eq!(body(&bury(json!({"text": "x"}), &places), web), Ok(()));
    }

    #[test]
    fn reviewed_text_is_never_taken_for_a_request(part in select(ways_out()), noise: String) {
        let request = bury(json!({"text": format!("{noise}{part}")}), &["content", "messages"]);
        prop_assert_eq!(body(&request, false), Ok(()));
    }

    #[test]
    fn a_private_address_is_private_in_every_spelling(
        first in select(&[10u8, 127, 169, 172, 192][..]),
        rest: [u8; 3],
    ) {
        let address = std::net::Ipv4Addr::new(first, rest[0], rest[1], rest[2]);
        let is_local = address.is_private() || address.is_loopback() || address.is_link_local();
        let translated: IpAddr = format!("64:ff9b::{address}").parse().unwrap();
        for spelling in [address.into(), address.to_ipv6_mapped().into(), translated] {
            prop_assert!(!(is_local && is_public(spelling)), "{}", spelling);
        }
    }
}
