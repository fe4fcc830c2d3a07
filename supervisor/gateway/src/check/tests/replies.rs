//! What is read from a reply, in each dialect and framing.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::providers::bedrock;
use super::*;

const SESSION: &str = "made-up/session+token-long-enough";
const EVENT_STREAM: (&str, &str) = ("content-type", "application/vnd.amazon.eventstream");

/// What is passed on and what is said, which must be the same however the reply is cut.
fn read(
    rules: &Rules,
    target: &str,
    kind: &[(&'static str, &str)],
    reply: &[u8],
) -> (Vec<u8>, Option<String>, Option<Fault>) {
    let keys = Credential::aws("id", "secret", Some(SESSION)).unwrap();
    let [first, second] = [1, reply.len().max(1)].map(|size| {
        let call = post(rules, target).unwrap();
        let mut reader = Reader::new(&rules.upstream, &call, &keys, &headers(kind));
        let mut passed: Vec<u8> = reply.chunks(size).flat_map(|it| reader.pass(it)).collect();
        passed.extend(reader.end());
        assert!(!format!("{:?}", reader.said()).contains(SESSION));
        (passed, reader.said().model.clone(), reader.said().fault.as_ref().map(|(fault, _)| *fault))
    });
    assert_eq!(first, second);
    first
}

pub(super) fn said(api: Api, target: &str, reply: &str) -> (Option<String>, Option<Fault>) {
    let (passed, model, fault) = read(&rules(api, false), target, &[], reply.as_bytes());
    assert_eq!(passed, reply.as_bytes());
    (model, fault)
}

fn stream(events: &[Value]) -> String {
    events.iter().map(|event| format!("data: {event}\n\n")).collect()
}

fn frame(headers: &[(&str, &str)], payload: &Value) -> Vec<u8> {
    // A header that is no string comes first: a time, of eight bytes.
    let mut head = [&[1, b't', 8][..], &[0; 8]].concat();
    for (name, value) in headers {
        head.extend(
            [&[name.len() as u8], name.as_bytes(), &[7, 0, value.len() as u8], value.as_bytes()]
                .concat(),
        );
    }
    let payload = payload.to_string();
    let lengths = [16 + head.len() + payload.len(), head.len()];
    let mut frame: Vec<u8> = lengths.iter().flat_map(|&it| (it as u32).to_be_bytes()).collect();
    frame.extend(crc32fast::hash(&frame).to_be_bytes());
    frame.extend([&head, payload.as_bytes()].concat());
    frame.extend(crc32fast::hash(&frame).to_be_bytes());
    frame
}

fn chunk(event: &Value) -> Vec<u8> {
    frame(&[(":event-type", "chunk")], &json!({"bytes": BASE64_STANDARD.encode(event.to_string())}))
}

fn exception(name: &str, message: &str) -> Vec<u8> {
    frame(
        &[(":message-type", "exception"), (":exception-type", name)],
        &json!({"message": message}),
    )
}

fn read_frames(reply: &[u8]) -> (Vec<u8>, Option<String>, Option<Fault>) {
    read(&bedrock(), "/model/m/invoke-with-response-stream", &[EVENT_STREAM], reply)
}

fn start() -> Value {
    json!({"type": "message_start", "message": {"model": "m"}})
}

#[test]
fn the_models_words_say_nothing() {
    let forged = json!({"type": "error", "error": {"type": "overloaded_error"}});
    let text =
        json!({"type": "content_block_delta", "delta": {"text": format!("\ndata: {forged}\n")}});
    let fault = |event| {
        said(Api::Anthropic, "/v1/messages", &stream(&[event, json!({"type": "message_stop"})])).1
    };
    assert_eq!([fault(text), fault(forged)], [None, Some(Fault::Passing)]);
}

#[test]
fn a_chat_stream_names_its_model_and_how_it_ends() {
    let chat = |reply: &str| said(Api::ChatCompletions, "/v1/chat/completions", reply);
    let choice = |delta: Value, end: Value| json!({"model": "m", "choices": [{"delta": delta, "finish_reason": end}]});
    let begun = stream(&[
        json!({"model": "", "choices": []}),
        choice(json!({"content": "a", "refusal": null}), Value::Null),
    ]);
    let stop = choice(json!({}), "stop".into());
    for (ending, expected) in [
        ("data: [DONE]\n\n".to_owned(), None),
        (stream(&[stop, json!({"choices": [], "usage": {}})]), None),
        (String::new(), Some(Fault::Passing)),
        (stream(&[choice(json!({}), "content_filter".into())]), Some(Fault::Declined)),
        (stream(&[choice(json!({"refusal": "No"}), Value::Null)]), Some(Fault::Declined)),
        (
            stream(&[json!({"error": {"code": 400, "type": "exceed_context_size_error"}})]),
            Some(Fault::TooLong),
        ),
        (stream(&[json!({"error": {"code": 502, "message": "gone"}})]), Some(Fault::Passing)),
        (stream(&[json!({"object": "error", "message": "no", "code": 400})]), Some(Fault::Request)),
    ] {
        assert_eq!(chat(&format!("{begun}{ending}")), (Some("m".into()), expected), "{ending}");
    }
}

#[test]
fn a_reply_that_is_not_streamed_is_read_too() {
    for (api, target, refusal) in [
        (
            Api::Anthropic,
            "/v1/messages",
            json!({"type": "message", "model": "m", "stop_reason": "refusal"}),
        ),
        (
            Api::OpenAi,
            "/v1/responses",
            json!({"model": "m", "error": null, "output": [{"content": [{"type": "refusal"}]}]}),
        ),
        (
            Api::AzureOpenAi,
            "/v1/chat/completions",
            json!({"model": "m", "choices": [{"message": {"refusal": "No"}}]}),
        ),
    ] {
        let refusal = refusal.to_string();
        assert_eq!(said(api, target, &refusal), (Some("m".into()), Some(Fault::Declined)));
        assert_eq!(
            said(api, target, &refusal.replace("refusal", "text")),
            (Some("m".into()), None)
        );
        assert_eq!(said(api, target, &refusal[..20]), (None, Some(Fault::Passing)));
    }
}

#[test]
fn frames_pass_unchanged_and_say_how_the_reply_ends() {
    let stop = chunk(&json!({"type": "message_stop"}));
    let guarded = json!({"type": "message_stop", "amazon-bedrock-guardrailAction": "INTERVENED"});
    let failed =
        frame(&[(":error-code", "InternalServerException"), (":error-message", "x")], &Value::Null);
    for (ending, expected) in [
        (stop, None),
        (Vec::new(), Some(Fault::Passing)),
        (chunk(&guarded), Some(Fault::Declined)),
        (failed, Some(Fault::Passing)),
        (exception("throttlingException", "Too many tokens"), Some(Fault::Passing)),
        (
            exception("validationException", "Input is too long for requested model."),
            Some(Fault::TooLong),
        ),
        (exception("modelStreamErrorException", "throttlingException"), Some(Fault::Request)),
    ] {
        let reply = [chunk(&start()), ending].concat();
        assert_eq!(read_frames(&reply), (reply, Some("m".into()), expected));
    }
}

#[test]
fn a_credential_is_masked_inside_a_frame_and_inside_its_base64() {
    let quoting = |words: &str| {
        [chunk(&json!({"delta": {"text": words}})), exception("validationException", words)]
            .concat()
    };
    assert_eq!(read_frames(&quoting(SESSION)).0, quoting(&"*".repeat(SESSION.len())));
}

#[test]
fn nothing_passes_from_a_damaged_or_unfinished_frame_on() {
    let (first, last) = (chunk(&start()), chunk(&json!({"type": "message_stop"})));
    for at in 0..last.len() {
        let mut damaged = last.clone();
        damaged[at] ^= 1;
        for rest in [&[&damaged[..], &last].concat(), &last[..at]] {
            let (passed, _, fault) = read_frames(&[&first, rest].concat());
            assert_eq!((passed, fault), (first.clone(), Some(Fault::Passing)), "byte {at}");
        }
    }
}

#[test]
fn the_empty_frame_of_awss_own_tests_is_read() {
    let mut frames = Frames::default();
    frames.push(b"\0\0\0\x10\0\0\0\0\x05\xc2\x48\xeb\x7d\x98\xc8\xff");
    assert!(frames.pop().unwrap().is_some() && frames.is_empty());
}
