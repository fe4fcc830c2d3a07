//! The Responses API, with nothing stored at the provider.

use oqx_runner::events::Usage;
use serde_json::{Value, json};

use super::schema::{Strict, With};
use super::types::{Ending, Entry, Extra, Mishap, Question, Reply, ToolCall, list, text};

pub(super) fn write(question: &Question<'_>) -> serde_json::Result<Vec<u8>> {
    let input: Vec<Value> = question.history.iter().flat_map(items).collect();
    let mut body = json!({
        "model": question.model, "stream": true, "store": false,
        "instructions": question.system, "input": input,
    });
    if let Some(tokens) = question.output_tokens {
        body["max_output_tokens"] = tokens.into();
    }
    if let Some(effort) = question.effort {
        body["reasoning"] = json!({"effort": effort});
    }
    if question.has(Extra::Reasoning) {
        body["include"] = json!(["reasoning.encrypted_content"]);
    }
    if question.has(Extra::Caching) {
        body["prompt_cache_key"] = question.cache_key.into();
    }
    if !question.tools.is_empty() {
        // A strict tool can have no optional input.
        let tools = question.tools.iter().map(|tool| {
            json!({
                "type": "function", "name": tool.name, "description": tool.description,
                "parameters": tool.input, "strict": false,
            })
        });
        body["tools"] = tools.collect();
        if question.is_last {
            body["tool_choice"] = "none".into();
        }
    }
    let text = question.schema.map(|schema| {
        let format = json!({"type": "json_schema", "name": "review", "strict": true});
        With(Value::Null, "format", Some(With(format, "schema", Some(Strict(schema)))))
    });
    serde_json::to_vec(&With(body, "text", text))
}

fn items(entry: &Entry) -> Vec<Value> {
    match entry {
        Entry::User(words) => vec![json!({"role": "user", "content": words})],
        Entry::Said(words) => vec![json!({
            "type": "message", "role": "assistant",
            "content": [{"type": "output_text", "text": words, "annotations": []}],
        })],
        Entry::Called(items) => items.clone(),
        Entry::Results(results) => (results.iter())
            .map(|it| json!({"type": "function_call_output", "call_id": it.id, "output": it.text}))
            .collect(),
    }
}

/// Each item comes whole when it is done, so its deltas are not read.
pub(super) fn read(events: Vec<Value>) -> Result<Reply, Mishap> {
    let mut done = Vec::new();
    let mut model = None;
    for event in &events {
        let response = &event["response"];
        model = response["model"].as_str().or(model);
        match text(&event["type"]) {
            "response.output_item.done" => done.push(event["item"].clone()),
            "response.completed" | "response.incomplete" => return reply(response, &done, model),
            "response.failed" => return Err(Mishap::of(&response["error"])),
            "" if event["output"].is_array() => return reply(event, &[], event["model"].as_str()),
            _ => {}
        }
    }
    Err(Mishap::cut_short())
}

fn reply(response: &Value, streamed: &[Value], model: Option<&str>) -> Result<Reply, Mishap> {
    let mut ending =
        match (text(&response["status"]), text(&response["incomplete_details"]["reason"])) {
            (_, "content_filter") => Ending::Refused,
            ("completed" | "", "") => Ending::Done,
            ("incomplete" | "", _) => Ending::Clipped,
            _ => return Err(Mishap::lasting("the response did not complete")),
        };
    let mut said = String::new();
    let mut calls = Vec::new();
    let mut replay = Vec::new();
    for item in if streamed.is_empty() { list(&response["output"]) } else { streamed } {
        match text(&item["type"]) {
            "message" => {
                for part in list(&item["content"]) {
                    said += text(&part["text"]);
                    if part["type"] == "refusal" {
                        ending = Ending::Refused;
                    }
                }
                replay.push(item.clone());
            }
            "function_call" => {
                let [id, tool, input] =
                    ["call_id", "name", "arguments"].map(|key| text(&item[key]).to_owned());
                let call = ToolCall { id, tool, input };
                let mut item = item.clone();
                item["arguments"] = call.input_to_replay().to_string().into();
                replay.push(item);
                calls.push(call);
            }
            // Without its content the item is a reference to something that was not stored.
            "reasoning"
                if item["encrypted_content"].is_string() || !list(&item["content"]).is_empty() =>
            {
                replay.push(item.clone());
            }
            _ => {}
        }
    }
    let counts = &response["usage"];
    let usage = Usage {
        input_tokens: counts["input_tokens"].as_u64(),
        cached_tokens: counts["input_tokens_details"]["cached_tokens"].as_u64(),
        output_tokens: counts["output_tokens"].as_u64(),
        ..Usage::default()
    };
    Ok(Reply { model: model.map(str::to_owned), text: said, calls, replay, ending, usage })
}
