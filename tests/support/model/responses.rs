//! The wire shapes of OpenAI's Responses API.

use serde_json::{Value, json};

use super::turn::{Part, Turn};
use super::{list, text_of};

pub(super) fn events(turn: &Turn, parts: &[Part], request: &Value, serial: usize) -> Vec<Value> {
    let id = format!("resp_{serial}");
    let model = turn.model.as_deref().or(request["model"].as_str());
    let mut events =
        vec![json!({"type": "response.created", "response": {"id": id, "model": model}})];
    for (index, part) in parts.iter().enumerate() {
        let item = item(part, request, &format!("{serial}_{index}"));
        let whole = |kind| json!({"type": kind, "output_index": index, "item": item});
        events.push(whole("response.output_item.added"));
        if let Some(text) = item["content"][0]["text"].as_str() {
            events.push(json!({
                "type": "response.output_text.delta", "item_id": item["id"], "output_index": index,
                "content_index": 0, "delta": text,
            }));
        }
        events.push(whole("response.output_item.done"));
    }
    let usage = json!({
        "input_tokens": turn.tokens, "input_tokens_details": {"cached_tokens": 40},
        "output_tokens": 10, "output_tokens_details": {"reasoning_tokens": 3},
        "total_tokens": turn.tokens + 10,
    });
    let mut end = json!({"type": "response.completed", "response": {"id": id, "usage": usage}});
    if turn.clipped {
        end["type"] = "response.incomplete".into();
        end["response"]["status"] = "incomplete".into();
        end["response"]["incomplete_details"] = json!({"reason": "max_output_tokens"});
    }
    events.push(end);
    events
}

fn item(part: &Part, request: &Value, id: &str) -> Value {
    let call = |kind: &str, name: &str, field: &str, input: &str| {
        let mut call = json!({
            "type": kind, "id": format!("fc_{id}"), "call_id": format!("call_{id}"), "name": name,
            "status": "completed",
        });
        call[field] = json!(input);
        if let Some(Some(namespace)) = offered(request, name) {
            call["namespace"] = namespace.clone();
        }
        call
    };
    let instead = |part: Part| item(&part, request, id);
    match part {
        Part::Text(text) => json!({
            "type": "message", "id": format!("msg_{id}"), "role": "assistant",
            "content": [{"type": "output_text", "text": text}],
        }),
        Part::Refusal => json!({
            "type": "message", "id": format!("msg_{id}"), "role": "assistant",
            "content": [{"type": "refusal", "refusal": "No."}],
        }),
        Part::Answer(answer) => instead(Part::Text(answer.to_string())),
        Part::Tool(name, input) => call("function_call", name, "arguments", &input.to_string()),
        Part::Script(source) => call("custom_tool_call", "exec", "input", source),
        Part::Shell(command) => {
            let input = json!({"cmd": command});
            instead(match offered(request, "exec_command") {
                Some(_) => Part::Tool("exec_command".to_owned(), input),
                None => Part::Script(format!("text(await tools.exec_command({input}));")),
            })
        }
    }
}

/// If the request offers the tool `name`: the namespace that it is in, if any.
fn offered<'a>(request: &'a Value, name: &str) -> Option<Option<&'a Value>> {
    let lists = list(&request["input"]).iter().chain([request]);
    lists.flat_map(|holder| list(&holder["tools"])).find_map(|tool| {
        if list(&tool["tools"]).iter().any(|inner| inner["name"] == name) {
            Some(Some(&tool["name"]))
        } else {
            (tool["name"] == name).then_some(None)
        }
    })
}

pub(super) fn step(request: &Value) -> usize {
    let is_models = |item: &Value| item["role"] == "assistant" || kind(item).ends_with("_call");
    let runs = list(&request["input"]).chunk_by(|one, next| is_models(one) == is_models(next));
    runs.filter(|run| is_models(&run[0])).count()
}

pub(super) fn results(request: &Value) -> Vec<String> {
    let outputs = list(&request["input"]).iter().filter(|item| kind(item).ends_with("_output"));
    outputs.map(|item| text_of(&item["output"])).collect()
}

fn kind(item: &Value) -> &str {
    item["type"].as_str().unwrap_or_default()
}
