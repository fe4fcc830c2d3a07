//! The wire shapes of Anthropic's Messages API.

use serde_json::{Value, json};

use super::turn::{Part, Turn};
use super::{list, text_of};

/// The tool through which Claude Code takes an answer when it was given a schema.
const ANSWER_TOOL: &str = "StructuredOutput";

pub(super) fn message(turn: &Turn, parts: &[Part], request: &Value, serial: usize) -> Value {
    let has_schema = list(&request["tools"]).iter().any(|tool| tool["name"] == ANSWER_TOOL);
    let block = |(index, part): (usize, &Part)| {
        let id = format!("toolu_{serial}_{index}");
        let call = |name: &str, input: &Value| tool_use(&id, name, input);
        match part {
            Part::Text(text) => json!({"type": "text", "text": text}),
            Part::Answer(answer) if has_schema => call(ANSWER_TOOL, answer),
            Part::Answer(answer) => json!({"type": "text", "text": answer.to_string()}),
            Part::Tool(name, input) => call(name, input),
            Part::Shell(command) => call("Bash", &json!({"command": command})),
            Part::Refusal => json!({"type": "text", "text": "No."}),
            Part::Script(_) => panic!("Claude Code has no code mode"),
        }
    };
    let content: Vec<Value> = parts.iter().enumerate().map(block).collect();
    let calls = content.iter().any(|block| block["type"] == "tool_use");
    let stop_reason = match parts {
        [Part::Refusal] => "refusal",
        _ if turn.clipped => "max_tokens",
        _ if calls => "tool_use",
        _ => "end_turn",
    };
    json!({
        "id": format!("msg_{serial}"), "type": "message", "role": "assistant",
        "model": turn.model.as_deref().or(request["model"].as_str()), "content": content,
        "stop_reason": stop_reason, "stop_sequence": null,
        "usage": {"input_tokens": turn.tokens, "output_tokens": 10},
    })
}

fn tool_use(id: &str, name: &str, input: &Value) -> Value {
    json!({"type": "tool_use", "id": id, "name": name, "input": input})
}

pub(super) fn events(message: &Value) -> Vec<Value> {
    let mut opening = message.clone();
    opening["content"] = json!([]);
    opening["stop_reason"] = Value::Null;
    let mut events = vec![json!({"type": "message_start", "message": opening})];
    for (index, block) in list(&message["content"]).iter().enumerate() {
        let mut empty = block.clone();
        let delta = if block["type"] == "text" {
            empty["text"] = json!("");
            json!({"type": "text_delta", "text": block["text"]})
        } else {
            empty["input"] = json!({});
            let mut input = block["input"].to_string();
            if message["stop_reason"] == "max_tokens" {
                input.truncate(input.len() - r#""}"#.len());
            }
            json!({"type": "input_json_delta", "partial_json": input})
        };
        events.extend([
            json!({"type": "content_block_start", "index": index, "content_block": empty}),
            json!({"type": "content_block_delta", "index": index, "delta": delta}),
            json!({"type": "content_block_stop", "index": index}),
        ]);
    }
    let stop = json!({"stop_reason": message["stop_reason"], "stop_sequence": null});
    events.push(json!({"type": "message_delta", "delta": stop, "usage": message["usage"]}));
    events.push(json!({"type": "message_stop"}));
    events
}

pub(super) fn step(request: &Value) -> usize {
    list(&request["messages"]).iter().filter(|message| message["role"] == "assistant").count()
}

pub(super) fn results(request: &Value) -> Vec<String> {
    let blocks = list(&request["messages"]).iter().flat_map(|message| list(&message["content"]));
    let results = blocks.filter(|block| block["type"] == "tool_result");
    results.map(|result| text_of(&result["content"])).collect()
}
