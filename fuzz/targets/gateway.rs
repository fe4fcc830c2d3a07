//! The gateway's checks: what passes is a model request with oqx's key that makes the provider do
//! nothing but answer, or a connection to a host that is allowed. No quoted text makes an outage.
//!
//! The input is a request line, header lines, an empty line and a body. Nothing is sent anywhere.

#![no_main]

use std::net::IpAddr;

use bstr::ByteSlice;
use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use oqx_fuzz::json::{items, mutate};
use oqx_gateway::Api;
use oqx_gateway::check::reply::{self, Fault, Said};
use oqx_gateway::check::{HeaderMap, Method, Route, Rules, Uri, forwarded, passage, proxied_host};
use serde_json::{Value, json};

const PLACEHOLDER: &str = "given";
const KEY_HEADERS: [&str; 3] = ["authorization", "x-api-key", "api-key"];

const WORDS: &str = "type tools Tools tool_choice messages input system content source url base64 image \
    document function custom namespace additional_tools tool_definition definition mcp web_search \
    web_search_20250305 web_fetch_20250910 code_execution_20250825 code_interpreter file_search tool_search \
    execution client mcp_servers container file_id image_url file_url store background \
    error code message response response.failed message_delta stop_reason refusal overloaded_error \
    previous_response_id item_reference input_schema parameters model :online data: https://example.test";

/// Tools that the providers run, by how their types begin.
const SERVER_TOOLS: [&str; 6] =
    ["mcp", "web_fetch", "code_", "file_search", "image_generation", "web_search"];

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    mutate(data, size, max_size, seed, WORDS)
});

fuzz_target!(|input: &[u8]| {
    let (head, body) = input.split_once_str("\n\n").unwrap_or((input, b""));
    check_reply(body);
    let Some((method, uri, headers)) = parse(head) else { return };
    for web in [false, true] {
        check_tunnel(&method, &uri, web);
        for api in [Api::Anthropic, Api::OpenAi, Api::ChatGpt] {
            let rules = Rules { api, placeholder: PLACEHOLDER.into(), web };
            let Ok(route) = rules.head(&method, &uri, &headers) else { continue };
            check_head(&method, &uri, &headers, web);
            if rules.body(route, body).is_ok() {
                check_body(body, &rules, route);
            }
        }
    }
});

/// The same bytes as a server's event, and as the words of a model or a message inside one.
fn check_reply(body: &[u8]) {
    if reply::event(body).fault.is_some() {
        let event: Value = serde_json::from_slice(body).expect("what is not JSON said something");
        assert!(event["type"].is_string());
    }
    let words = body.to_str_lossy();
    let text = json!({"type": "content_block_delta", "delta": {"text": words}});
    assert_eq!(reply::event(text.to_string().as_bytes()), Said::default());
    let quoting = json!({"message": format!("Invalid: {words}")});
    let fault = reply::fault(Some(400), &quoting);
    assert!(
        [Fault::Request, Fault::TooLong, Fault::Declined].contains(&fault),
        "a quote made an outage"
    );
}

fn parse(head: &[u8]) -> Option<(Method, Uri, HeaderMap)> {
    let mut lines = str::from_utf8(head).ok()?.lines();
    let (method, target) = lines.next()?.split_once(' ')?;
    let mut headers = HeaderMap::new();
    for (name, value) in lines.filter_map(|line| line.split_once(": ")) {
        headers.append(name.parse::<http::HeaderName>().ok()?, value.parse().ok()?);
    }
    Some((method.parse().ok()?, target.parse().ok()?, headers))
}

fn check_tunnel(method: &Method, uri: &Uri, web: bool) {
    let named = ["api.example.test:443".parse().unwrap()];
    let Some(host) = proxied_host(method, uri) else { return };
    if passage(&host, &named, web).is_none() {
        return;
    }
    // The name as a resolver would take it.
    let name = uri.host().unwrap().trim_end_matches('.').to_ascii_lowercase();
    assert_eq!((host.name(), host.port()), (&*name, uri.port_u16().unwrap_or(80)));
    assert!(web || host == named[0], "a host that was not named passed");
    assert!(!["localhost", "claude.ai", "auth.openai.com"].contains(&&*name));
    let is_number = name.split('.').all(|label| label.parse::<u32>().is_ok());
    assert!(!is_number && name.parse::<IpAddr>().is_err(), "an address passed as a web site");
}

fn check_head(method: &Method, uri: &Uri, headers: &HeaderMap, web: bool) {
    let is_model =
        ["/v1/messages", "/v1/messages/count_tokens", "/v1/responses"].contains(&uri.path());
    assert!(method == Method::POST && (is_model || (web && uri.path() == "/v1/alpha/search")));
    let keys: Vec<_> = KEY_HEADERS.iter().flat_map(|&name| headers.get_all(name)).collect();
    let is_given =
        |key: &[u8]| key.strip_prefix(b"Bearer ").unwrap_or(key) == PLACEHOLDER.as_bytes();
    assert!(
        !keys.is_empty() && keys.iter().all(|key| is_given(key.as_bytes())),
        "another key passed"
    );
    for name in forwarded(headers).keys().map(|name| name.as_str()) {
        assert!(
            !KEY_HEADERS.contains(&name)
                && !["host", "cookie", "transfer-encoding"].contains(&name)
        );
    }
}

fn check_body(body: &[u8], rules: &Rules, route: Route) {
    // A tree cannot hold all valid JSON, such as half a surrogate pair.
    let Ok(request) = serde_json::from_slice::<Value>(body) else {
        serde_json::from_slice::<serde::de::IgnoredAny>(body).expect("a malformed body passed");
        return;
    };
    assert!(request.is_object() && items(&request["mcp_servers"]).is_empty());
    assert!(!request["container"].is_string() && !request["previous_response_id"].is_string());
    assert!(request["store"] == false || rules.api == Api::Anthropic || route != Route::Completion);
    let turns = || items(&request["messages"]).iter().chain(items(&request["input"]));
    let holders = turns().chain([&request]).chain(items(&request["tools"]));
    for tool in holders.flat_map(|holder| items(&holder["tools"])).chain([&request["tool_choice"]])
    {
        let kind = tool["type"].as_str().unwrap_or_default();
        let is_granted = rules.web && kind.starts_with("web_search");
        assert!(
            is_granted || !SERVER_TOOLS.iter().any(|start| kind.starts_with(start)),
            "{kind} passed"
        );
    }
    for block in turns().flat_map(|turn| items(&turn["content"])) {
        assert!(block["source"]["type"] != "url" && !block["file_id"].is_string());
        assert!(block["image_url"].as_str().is_none_or(|url| url.starts_with("data:")));
    }
}
