//! The wire shapes of Google's Gemini API.

use serde_json::{Value, json};

use super::list;
use super::turn::{Part, Turn};
use crate::support::Request;

pub(super) fn chunks(turn: &Turn, parts: &[Part], request: &Request) -> Vec<Value> {
    let asked = request.path().rsplit(['/', ':']).nth(1);
    let model = turn.model.as_deref().or(asked);
    let part = |part: &Part| match part {
        Part::Text(text) => json!({"text": text}),
        Part::Answer(answer) => json!({"text": answer.to_string()}),
        Part::Tool(name, input) => json!({"functionCall": {"name": name, "args": input}}),
        Part::Refusal => json!({"text": "No."}),
        Part::Shell(_) | Part::Script(_) => panic!("no agent with a shell speaks this API"),
    };
    let chunk = |it: &Part| {
        let content = json!({"role": "model", "parts": [part(it)]});
        json!({"candidates": [{"content": content}], "modelVersion": model})
    };
    let mut chunks = Vec::from_iter(parts.iter().map(chunk));
    let last = chunks.last_mut().unwrap();
    let is_refusal = matches!(parts, [Part::Refusal]);
    last["candidates"][0]["finishReason"] = if is_refusal { "SAFETY" } else { "STOP" }.into();
    last["usageMetadata"] = json!({"promptTokenCount": turn.tokens, "candidatesTokenCount": 10});
    chunks
}

pub(super) fn step(request: &Value) -> usize {
    list(&request["contents"]).iter().filter(|content| content["role"] == "model").count()
}

pub(super) fn results(request: &Value) -> Vec<String> {
    let parts = list(&request["contents"]).iter().flat_map(|content| list(&content["parts"]));
    parts.filter_map(|part| Some(part.get("functionResponse")?["response"].to_string())).collect()
}
