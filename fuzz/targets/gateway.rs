//! The gateway's checks: what passes is a model request with oqx's key that makes the provider do
//! nothing but answer, or a connection to a host that is allowed. No quoted text makes an outage,
//! and no reply brings the credential inside.
//!
//! The input is a request line, header lines, an empty line and a body. Nothing is sent anywhere.

#![no_main]

use std::net::IpAddr;
use std::sync::LazyLock;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bstr::ByteSlice;
use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use oqx_fuzz::json::{items, mutate};
use oqx_gateway::check::{
    Call, Fault, Frames, HeaderMap, Method, Reader, Route, Rules, Uri, forwarded, passage,
    passage_below, proxied_host,
};
use oqx_gateway::{Api, Credential, Upstream};
use serde_json::{Value, json};

const PLACEHOLDER: &str = "given";
const SECRET: &str = "the-made-up-credential";
const EVENT_STREAM: &str = "application/vnd.amazon.eventstream";
const VERTEX_MODELS: &str = "/v1/projects/ours/locations/eu/publishers/anthropic/models/";
const GEMINI_MODELS: &str = "/v1beta/models/";
const GEMINI_STREAM: &str = "/v1beta/models/m:streamGenerateContent?alt=sse";
const KEY_HEADERS: [&str; 4] = ["authorization", "x-api-key", "api-key", "x-goog-api-key"];

const WORDS: &str = "type tools Tools tool_choice messages input system content source url base64 image \
    document function custom namespace additional_tools tool_definition definition mcp web_search \
    web_search_20250305 web_fetch_20250910 code_execution_20250825 code_interpreter file_search tool_search \
    execution client mcp_servers container file_id image_url file_url store background \
    error code message response response.failed message_delta stop_reason refusal overloaded_error \
    choices delta finish_reason content_filter data_sources invokeModel body max_tokens bytes __type status \
    contents parts systemInstruction generateContentRequest cachedContent fileData file_data inlineData \
    functionResponse functionDeclarations googleSearch urlContext codeExecution candidates finishReason \
    previous_response_id item_reference input_schema parameters model :online data: https://example.test";

/// Tools that the providers run, by how their types begin.
const SERVER_TOOLS: [&str; 6] =
    ["mcp", "web_fetch", "code_", "file_search", "image_generation", "web_search"];

/// Each provider, with the target of a completion.
static PROVIDERS: LazyLock<Vec<(Upstream, String)>> = LazyLock::new(|| {
    let (url, key) = ("https://model.test", || Credential::bearer(SECRET).unwrap());
    let all = [
        (Upstream::new(Api::Anthropic, url, key()), "/v1/messages"),
        (Upstream::new(Api::OpenAi, url, key()), "/v1/responses"),
        (Upstream::new(Api::ChatGpt, url, key()), "/v1/responses"),
        (Upstream::new(Api::ChatCompletions, url, key()), "/v1/chat/completions"),
        (Upstream::new(Api::OpenAiCompatible, url, key()), "/v1/responses"),
        (Upstream::new(Api::Foundry, url, key()), "/v1/messages"),
        (Upstream::new(Api::AzureOpenAi, url, key()), "/v1/responses"),
        (Upstream::new(Api::Gemini, url, key()), GEMINI_STREAM),
        (Upstream::mantle("eu-west-1", url, key()), "/v1/messages"),
        (Upstream::bedrock("eu-west-1", url, key()), "/model/m/invoke"),
        (Upstream::vertex("ours", &[("eu", url)], key()), &format!("{VERTEX_MODELS}m:rawPredict")),
    ];
    all.into_iter().map(|(upstream, target)| (upstream.unwrap(), target.to_owned())).collect()
});

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    mutate(data, size, max_size, seed, WORDS)
});

fuzz_target!(|input: &[u8]| {
    let (head, body) = input.split_once_str("\n\n").unwrap_or((input, b""));
    // One provider's replies at a time, to keep each input quick.
    let (upstream, target) = &PROVIDERS[input.len() % PROVIDERS.len()];
    check_reply(&rules(upstream, false), target, body);
    let Some((method, uri, headers)) = parse(head) else { return };
    check_wildcard(&method, &uri, body);
    for web in [false, true] {
        check_tunnel(&method, &uri, web);
        for (upstream, _) in PROVIDERS.iter() {
            let rules = rules(upstream, web);
            let Ok(call) = rules.head(&method, &uri, &headers) else { continue };
            check_keys(&headers);
            if call.route == Route::Unserved {
                continue;
            }
            check_route(&method, &uri, &call, web);
            if rules.body(&call, body).is_ok() {
                check_body(&request_in(&uri, body), &uri, web);
            }
        }
    }
});

fn rules(upstream: &Upstream, web: bool) -> Rules {
    Rules { upstream: upstream.clone(), placeholder: PLACEHOLDER.into(), web }
}

fn header(name: &'static str, value: &str) -> HeaderMap {
    HeaderMap::from_iter([(name.parse().unwrap(), value.parse().unwrap())])
}

/// The same bytes as a reply, as a frame's parts, and as the words of a model or of an error.
fn check_reply(rules: &Rules, target: &str, body: &[u8]) {
    let call = rules
        .head(&Method::POST, &target.parse().unwrap(), &header("x-api-key", PLACEHOLDER))
        .unwrap();
    let read = |kind: &str, reply: &[u8], size: usize| {
        let (key, headers) = (Credential::bearer(SECRET).unwrap(), header("content-type", kind));
        let mut reader = Reader::new(&rules.upstream, &call, &key, &headers);
        let mut passed: Vec<u8> = reply.chunks(size).flat_map(|piece| reader.pass(piece)).collect();
        passed.extend(reader.end());
        assert!(!passed.contains_str(SECRET), "the credential came inside");
        (passed, reader.said().fault.clone())
    };
    let (front, back) = body.split_at(body.len() / 2);
    let quoting = [front, SECRET.as_bytes(), back].concat();
    let chunk = json!({"bytes": BASE64_STANDARD.encode(&quoting)}).to_string();
    let frames = [frame(front, back), frame(b"", chunk.as_bytes()), body.to_vec()].concat();
    for (kind, reply) in [("text/event-stream", &quoting), (EVENT_STREAM, &frames)] {
        assert_eq!(read(kind, reply, 7), read(kind, reply, reply.len()), "the cuts mattered");
    }
    let mut passed = Frames::default();
    passed.push(&read(EVENT_STREAM, &frames, frames.len()).0);
    while let Some(frame) = passed.pop().expect("a damaged frame was passed on") {
        assert!(!frame.event().unwrap_or_default().contains_str(SECRET));
    }
    assert!(passed.is_empty(), "part of a frame was passed on");

    let words = body.to_str_lossy();
    let text = json!({
        "delta": {"text": words},
        "choices": [{"delta": {"content": words}}],
        "candidates": [{"content": {"parts": [{"text": words}]}}],
    });
    let end = json!({"type": "response.completed", "choices": [{"finish_reason": "stop"}]});
    let last = if target.ends_with("responses") || target.ends_with("completions") {
        end
    } else if target == GEMINI_STREAM {
        json!({"candidates": [{"finishReason": "STOP"}]})
    } else {
        json!({"type": "message_stop"})
    };
    let stream = format!("data: {text}\n\ndata: {last}\n\n");
    assert_eq!(read("text/event-stream", stream.as_bytes(), stream.len()).1, None);
    let fault =
        rules.fault(400, &HeaderMap::new(), &json!({"message": format!("Invalid: {words}")}));
    assert!(
        [Fault::Request, Fault::TooLong, Fault::Declined].contains(&fault),
        "a quote made an outage"
    );
}

/// With the right checksums, which chance would not find.
fn frame(headers: &[u8], payload: &[u8]) -> Vec<u8> {
    let lengths = [16 + headers.len() + payload.len(), headers.len()];
    let mut frame: Vec<u8> = lengths.iter().flat_map(|&it| (it as u32).to_be_bytes()).collect();
    frame.extend(crc32fast::hash(&frame).to_be_bytes());
    frame.extend([headers, payload].concat());
    frame.extend(crc32fast::hash(&frame).to_be_bytes());
    frame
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

/// The body is the wildcard's text. Names are compared label by label, from the right.
fn check_wildcard(method: &Method, uri: &Uri, body: &[u8]) {
    let text = body.trim_ascii().to_str_lossy().to_ascii_lowercase();
    let (Ok(wildcard), Some(host)) = (text.parse(), proxied_host(method, uri)) else { return };
    if passage_below(&host, &[wildcard]).is_none() {
        return;
    }
    let (pattern, port) = text.split_once(':').unwrap_or((&text, "443"));
    assert_eq!(port.parse(), Ok(uri.port_u16().unwrap_or(80)));
    let name = uri.host().unwrap().to_ascii_lowercase();
    let wanted: Vec<_> = pattern.split('.').skip(1).collect();
    let labels: Vec<_> = name.split('.').collect();
    assert!(wanted.len() >= 2 && labels.len() > wanted.len() && labels.ends_with(&wanted));
    assert!(name != "auth.openai.com" && name.parse::<IpAddr>().is_err(), "{name} passed");
}

/// Reads the path as a server would, decoded.
fn check_route(method: &Method, uri: &Uri, call: &Call, web: bool) {
    let path = percent_encoding::percent_decode_str(uri.path()).decode_utf8_lossy();
    assert!(method == Method::POST && !path.split('/').any(|part| [".", ".."].contains(&part)));
    let only_query = if path.starts_with(GEMINI_MODELS) { "alt=sse" } else { "beta=true" };
    assert!(uri.query().is_none_or(|query| query == only_query));
    assert!(uri.path().ends_with(call.path.trim_start_matches("/codex")), "it went elsewhere");
    if let Some(rest) = path.strip_prefix("/model/") {
        let (model, verb) = rest.rsplit_once('/').unwrap();
        assert!(["invoke", "invoke-with-response-stream", "count-tokens"].contains(&verb));
        let is_ours = if model.starts_with("arn:") {
            model.contains(":bedrock:eu-west-1:")
        } else {
            !model.contains('/')
        };
        assert!(is_ours, "{model} passed");
    } else if let Some(rest) = path.strip_prefix(VERTEX_MODELS) {
        assert!(
            !rest.contains('/')
                && (rest.ends_with(":rawPredict") || rest.ends_with(":streamRawPredict"))
        );
    } else if let Some(rest) = path.strip_prefix(GEMINI_MODELS) {
        let (model, verb) = rest.split_once(':').unwrap();
        assert!(["streamGenerateContent", "generateContent", "countTokens"].contains(&verb));
        assert!(!model.contains('/'), "{model} passed");
    } else {
        let models =
            ["/v1/messages", "/v1/messages/count_tokens", "/v1/responses", "/v1/chat/completions"];
        assert!(models.contains(&&*path) || (web && path == "/v1/alpha/search"), "{path} passed");
    }
}

/// Bedrock's count holds a request in base64.
fn request_in(uri: &Uri, body: &[u8]) -> Vec<u8> {
    if !uri.path().ends_with("/count-tokens") {
        return body.to_vec();
    }
    let mut inner: Value = serde_json::from_slice(body).expect("a malformed count passed");
    while let Value::Object(object) = inner {
        assert_eq!(object.len(), 1, "something beside the request passed");
        inner = object.into_values().next().unwrap();
    }
    BASE64_STANDARD.decode(inner.as_str().unwrap()).expect("what is not base64 passed")
}

fn check_keys(headers: &HeaderMap) {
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

fn check_body(body: &[u8], uri: &Uri, web: bool) {
    // A tree cannot hold all valid JSON, such as half a surrogate pair.
    let Ok(request) = serde_json::from_slice::<Value>(body) else {
        serde_json::from_slice::<serde::de::IgnoredAny>(body).expect("a malformed body passed");
        return;
    };
    if uri.path().starts_with(GEMINI_MODELS) {
        let counted = fields(&request, "generatecontentrequest");
        return counted.into_iter().chain([&request]).for_each(|it| check_gemini_request(it, web));
    }
    assert!(request.is_object() && items(&request["mcp_servers"]).is_empty());
    assert!(!request["container"].is_string() && !request["previous_response_id"].is_string());
    assert!(request["store"] == false || uri.path() != "/v1/responses");
    assert!(items(&request["data_sources"]).is_empty());
    let turns = || items(&request["messages"]).iter().chain(items(&request["input"]));
    let holders = turns().chain([&request]).chain(items(&request["tools"]));
    for tool in holders.flat_map(|holder| items(&holder["tools"])).chain([&request["tool_choice"]])
    {
        let kind = tool["type"].as_str().unwrap_or_default();
        let is_granted = web && kind.starts_with("web_search");
        assert!(
            is_granted || !SERVER_TOOLS.iter().any(|start| kind.starts_with(start)),
            "{kind} passed"
        );
    }
    for block in turns().flat_map(|turn| items(&turn["content"])) {
        assert!(block["source"]["type"] != "url" && !block["file_id"].is_string());
        let url = block["image_url"].get("url").unwrap_or(&block["image_url"]);
        assert!(url.as_str().is_none_or(|url| url.starts_with("data:")));
    }
}

fn check_gemini_request(request: &Value, web: bool) {
    assert!(request.is_object() && fields(request, "cachedcontent").is_empty());
    for tool in fields(request, "tools") {
        for kind in tool.as_object().unwrap().keys().map(|key| folded(key)) {
            assert!(
                kind == "functiondeclarations" || (web && kind == "googlesearch"),
                "{kind} passed"
            );
        }
    }
    let turns = [fields(request, "contents"), fields(request, "systeminstruction")].concat();
    for part in turns.into_iter().flat_map(|turn| fields(turn, "parts")) {
        let results = fields(part, "functionresponse").into_iter();
        for part in results.flat_map(|result| fields(result, "parts")).chain([part]) {
            assert!(fields(part, "filedata").is_empty(), "an address passed");
        }
    }
}

/// What `object` holds under any spelling of `name`. To Google, one value is a list of one.
fn fields<'a>(object: &'a Value, name: &str) -> Vec<&'a Value> {
    let mut found = Vec::new();
    for (key, value) in object.as_object().into_iter().flatten() {
        match value {
            _ if folded(key) != name => {}
            Value::Null => {}
            Value::Array(values) => found.extend(values),
            _ => found.push(value),
        }
    }
    found
}

fn folded(key: &str) -> String {
    key.to_uppercase().to_lowercase().replace('_', "")
}
