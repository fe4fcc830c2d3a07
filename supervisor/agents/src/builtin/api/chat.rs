//! The Chat Completions API, which nearly every local server speaks.

use std::collections::BTreeMap;

use oqx_runner::events::Usage;
use serde_json::{Value, json};

use super::schema::{Strict, With};
use super::types::{Ending, Entry, Extra, Mishap, Question, Reply, ToolCall, append, list, text};

/// The fields in which servers stream a model's reasoning. Each wants its own back.
const REASONING: [&str; 2] = ["reasoning", "reasoning_content"];

pub(super) fn write(question: &Question<'_>) -> serde_json::Result<Vec<u8>> {
    let mut all = Vec::from_iter(question.history.iter().flat_map(messages));
    match all.first_mut().filter(|_| !question.has(Extra::SystemRole)) {
        None => all.insert(0, json!({"role": "system", "content": question.system})),
        Some(first) => {
            first["content"] = [question.system, text(&first["content"])].join("\n").into()
        }
    }
    let mut body = json!({"model": question.model, "stream": true, "messages": all});
    if let Some(tokens) = question.output_tokens {
        let name =
            if question.has(Extra::NewLimit) { "max_completion_tokens" } else { "max_tokens" };
        body[name] = tokens.into();
    }
    if let Some(effort) = question.effort {
        body["reasoning_effort"] = effort.into();
    }
    if question.has(Extra::Counts) {
        body["stream_options"] = json!({"include_usage": true});
    }
    if !question.tools.is_empty() {
        let tools = question.tools.iter().map(|tool| {
            let function =
                json!({"name": tool.name, "description": tool.description, "parameters": tool.input});
            json!({"type": "function", "function": function})
        });
        body["tools"] = tools.collect();
        if question.is_last {
            body["tool_choice"] = "none".into();
        }
    }
    let format = question.schema.map(|schema| {
        let named = With(json!({"name": "review", "strict": true}), "schema", Some(Strict(schema)));
        With(json!({"type": "json_schema"}), "json_schema", Some(named))
    });
    serde_json::to_vec(&With(body, "response_format", format))
}

fn messages(entry: &Entry) -> Vec<Value> {
    match entry {
        Entry::User(words) => vec![json!({"role": "user", "content": words})],
        Entry::Said(words) => vec![json!({"role": "assistant", "content": words})],
        Entry::Called(messages) => messages.clone(),
        Entry::Results(results) => (results.iter())
            .map(|it| json!({"role": "tool", "tool_call_id": it.id, "content": it.text}))
            .collect(),
    }
}

/// A completion, as far as it has come.
struct Completion {
    message: Value,
    calls: Vec<ToolCall>,
    /// Where in `calls` each index of the stream is.
    places: BTreeMap<u64, usize>,
    is_refusal: bool,
}

pub(super) fn read(events: Vec<Value>) -> Result<Reply, Mishap> {
    let message = json!({"role": "assistant", "content": ""});
    let mut completion =
        Completion { message, calls: Vec::new(), places: BTreeMap::new(), is_refusal: false };
    let mut model = None;
    let mut finish_reason = None;
    let mut counts = &Value::Null;
    for chunk in &events {
        model = chunk["model"].as_str().filter(|name| !name.is_empty()).or(model);
        if chunk["usage"].is_object() {
            counts = &chunk["usage"];
        }
        let choice = &chunk["choices"][0];
        finish_reason =
            choice["finish_reason"].as_str().filter(|it| !it.is_empty()).or(finish_reason);
        completion.extend(choice.get("message").unwrap_or(&choice["delta"]));
    }
    let ending = Ending::of(finish_reason.unwrap_or_default())?;
    let ending = if completion.is_refusal { Ending::Refused } else { ending };
    let usage = Usage {
        input_tokens: counts["prompt_tokens"].as_u64(),
        cached_tokens: counts["prompt_tokens_details"]["cached_tokens"].as_u64(),
        output_tokens: counts["completion_tokens"].as_u64(),
        ..Usage::default()
    };
    let Completion { mut message, mut calls, .. } = completion;
    let mut replayed = Vec::new();
    for (number, call) in calls.iter_mut().enumerate() {
        if call.id.is_empty() {
            call.id = format!("call_{number}");
        }
        let function = json!({"name": call.tool, "arguments": call.input_to_replay().to_string()});
        replayed.push(json!({"id": call.id, "type": "function", "function": function}));
    }
    message["tool_calls"] = replayed.into();
    let model = model.map(str::to_owned);
    let text = text(&message["content"]).to_owned();
    Ok(Reply { model, text, calls, replay: vec![message], ending, usage })
}

impl Completion {
    fn extend(&mut self, delta: &Value) {
        for field in REASONING.into_iter().chain(["content"]) {
            if delta[field].is_string() {
                append(&mut self.message[field], &delta[field]);
            }
        }
        // Mistral's reasoning models send a list of parts, and their thoughts are another type.
        for part in list(&delta["content"]).iter().filter(|part| part["type"] == "text") {
            append(&mut self.message["content"], &part["text"]);
        }
        self.is_refusal |= !text(&delta["refusal"]).is_empty();
        for (position, piece) in (0..).zip(list(&delta["tool_calls"])) {
            let call =
                self.call_at(piece["index"].as_u64().unwrap_or(position), text(&piece["id"]));
            if call.tool.is_empty() {
                text(&piece["function"]["name"]).clone_into(&mut call.tool);
            }
            match &piece["function"]["arguments"] {
                whole @ Value::Object(_) => call.input = whole.to_string(),
                more => call.input += text(more),
            }
        }
    }

    /// Some servers give every call the index 0, so a new id begins a new call too.
    fn call_at(&mut self, index: u64, id: &str) -> &mut ToolCall {
        let known = self.places.get(&index).copied();
        let place = known.filter(|&at| id.is_empty() || self.calls[at].id == id);
        let place = place.unwrap_or(self.calls.len());
        if place == self.calls.len() {
            self.calls.push(ToolCall { id: id.into(), tool: String::new(), input: String::new() });
            self.places.insert(index, place);
        }
        &mut self.calls[place]
    }
}
