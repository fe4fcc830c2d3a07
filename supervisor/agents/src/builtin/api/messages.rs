//! The Messages API.

use std::collections::BTreeMap;

use oqx_runner::events::{Usage, total};
use serde_json::{Map, Value, json};

use super::schema::{Strict, With};
use super::types::{Ending, Entry, Extra, Mishap, Question, Reply, ToolCall, append, list, text};

pub(in crate::builtin) const USUAL_OUTPUT_TOKENS: u64 = 32_000;
/// Where a call's input gathers while it is streamed.
const PARTIAL: &str = "partial_json";

pub(super) enum Host {
    Plain,
    Bedrock,
    Vertex,
}

pub(super) fn write(question: &Question<'_>, host: Host) -> serde_json::Result<Vec<u8>> {
    let mut body = match host {
        Host::Plain => json!({"model": question.model, "stream": true}),
        Host::Bedrock => json!({"anthropic_version": "bedrock-2023-05-31"}),
        Host::Vertex => json!({"anthropic_version": "vertex-2023-10-16", "stream": true}),
    };
    body["max_tokens"] = question.output_tokens.unwrap_or(USUAL_OUTPUT_TOKENS).into();
    body["system"] = json!([{"type": "text", "text": question.system}]);
    body["messages"] = question.history.iter().map(message).collect();
    if question.has(Extra::Caching) {
        mark_for_caching(&mut body);
    }
    if question.has(Extra::Reasoning) {
        body["thinking"] = json!({"type": "adaptive"});
    }
    if !question.tools.is_empty() {
        let tools = question.tools.iter().map(|tool| {
            json!({"name": tool.name, "description": tool.description, "input_schema": tool.input})
        });
        body["tools"] = tools.collect();
        if question.is_last {
            body["tool_choice"] = json!({"type": "none"});
        }
    }
    let effort = question.effort.map_or(Value::Null, |effort| json!({"effort": effort}));
    let format =
        question.schema.map(|it| With(json!({"type": "json_schema"}), "schema", Some(Strict(it))));
    let is_configured = format.is_some() || !effort.is_null();
    let config = is_configured.then_some(With(effort, "format", format));
    serde_json::to_vec(&With(body, "output_config", config))
}

fn message(entry: &Entry) -> Value {
    let (role, content) = match entry {
        Entry::User(words) => ("user", json!([{"type": "text", "text": words}])),
        Entry::Said(words) => ("assistant", json!([{"type": "text", "text": words}])),
        Entry::Called(blocks) => ("assistant", json!(blocks)),
        Entry::Results(results) => {
            let blocks = results.iter().map(|it| {
                json!({"type": "tool_result", "tool_use_id": it.id, "content": it.text, "is_error": it.is_error})
            });
            ("user", blocks.collect())
        }
    };
    json!({"role": role, "content": content})
}

/// The instructions are the same for every part. A cache is searched only 20 blocks back from a
/// mark, which one turn's calls can exceed, so the previous request's end keeps its mark too.
fn mark_for_caching(body: &mut Value) {
    let mark = |blocks: &mut Value| {
        if let Some(last) = blocks.as_array_mut().and_then(|blocks| blocks.last_mut()) {
            last["cache_control"] = json!({"type": "ephemeral"});
        }
    };
    mark(&mut body["system"]);
    let messages = body["messages"].as_array_mut().into_iter().flatten();
    for message in messages.filter(|message| message["role"] == "user").rev().take(2) {
        mark(&mut message["content"]);
    }
}

/// A message, as far as it has come.
#[derive(Default)]
struct Message {
    model: Option<String>,
    /// Each is an object.
    blocks: BTreeMap<u64, Value>,
    stop_reason: String,
    /// Later counts replace earlier ones.
    counts: Map<String, Value>,
    is_whole: bool,
}

pub(super) fn read(events: Vec<Value>) -> Result<Reply, Mishap> {
    let mut message = Message::default();
    for event in &events {
        let index = event["index"].as_u64().unwrap_or_default();
        match text(&event["type"]) {
            "message" => {
                message.start(event);
                message.is_whole = true;
            }
            "message_start" => message.start(&event["message"]),
            "content_block_start" => message.add_block(index, &event["content_block"]),
            "content_block_delta" => message.extend_block(index, &event["delta"])?,
            "message_delta" => message.update(&event["delta"], &event["usage"]),
            "message_stop" => message.is_whole = true,
            // Such as `ping`. The API may add kinds.
            _ => {}
        }
    }
    if message.is_whole { message.into_reply() } else { Err(Mishap::cut_short()) }
}

impl Message {
    fn start(&mut self, message: &Value) {
        self.model = message["model"].as_str().map(str::to_owned);
        for (index, block) in (0..).zip(list(&message["content"])) {
            self.add_block(index, block);
        }
        self.update(message, &message["usage"]);
    }

    fn add_block(&mut self, index: u64, block: &Value) {
        if block.is_object() {
            self.blocks.insert(index, block.clone());
        }
    }

    fn extend_block(&mut self, index: u64, delta: &Value) -> Result<(), Mishap> {
        let unopened = || Mishap::lasting("the reply continues a block that it has not begun");
        let block = self.blocks.get_mut(&index).ok_or_else(unopened)?;
        match text(&delta["type"]) {
            "text_delta" => append(&mut block["text"], &delta["text"]),
            "thinking_delta" => append(&mut block["thinking"], &delta["thinking"]),
            "input_json_delta" => append(&mut block[PARTIAL], &delta[PARTIAL]),
            "signature_delta" => block["signature"] = text(&delta["signature"]).into(),
            _ => {}
        }
        Ok(())
    }

    fn update(&mut self, state: &Value, usage: &Value) {
        if let Some(reason) = state["stop_reason"].as_str() {
            reason.clone_into(&mut self.stop_reason);
        }
        let counts = usage.as_object().into_iter().flatten().filter(|(_, count)| count.is_u64());
        self.counts.extend(counts.map(|(name, count)| (name.clone(), count.clone())));
    }

    fn into_reply(self) -> Result<Reply, Mishap> {
        let mut said = String::new();
        let mut calls = Vec::new();
        let mut replay = Vec::new();
        for block in self.blocks.values() {
            match text(&block["type"]) {
                "text" => {
                    said += text(&block["text"]);
                    // The API writes blank blocks, and does not take them back.
                    if !text(&block["text"]).trim().is_empty() {
                        replay.push(json!({"type": "text", "text": block["text"]}));
                    }
                }
                "tool_use" => {
                    let input = match text(&block[PARTIAL]) {
                        "" => block["input"].to_string(),
                        streamed => streamed.to_owned(),
                    };
                    let (id, tool) = (text(&block["id"]).into(), text(&block["name"]).into());
                    let call = ToolCall { id, tool, input };
                    let input = call.input_to_replay();
                    replay.push(json!({"type": "tool_use", "id": call.id, "name": call.tool, "input": input}));
                    calls.push(call);
                }
                "thinking" | "redacted_thinking" => replay.push(block.clone()),
                _ => {}
            }
        }
        let ending = Ending::of(&self.stop_reason)?;
        let count = |name: &str| self.counts.get(name).and_then(Value::as_u64);
        let cached_tokens = count("cache_read_input_tokens");
        let usage = Usage {
            // This API's own count leaves out what the cache gave or took.
            input_tokens: total([
                count("input_tokens"),
                count("cache_creation_input_tokens"),
                cached_tokens,
            ]),
            cached_tokens,
            output_tokens: count("output_tokens"),
            ..Usage::default()
        };
        Ok(Reply { model: self.model, text: said, calls, replay, ending, usage })
    }
}
