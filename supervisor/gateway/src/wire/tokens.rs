//! Tells from a server's own count of tokens that it cut a request before its model saw it.

use serde_json::Value;

use super::Dialect;

/// No context is this small. Such a count leaves out what a cache held, or stands for none.
const LEAST_CREDIBLE: u64 = 1_000;
/// Proxies that have no tokenizer count this way.
const BYTES_PER_TOKEN: usize = 4;
/// The way from a request to the text of its instructions, its messages and its tools' results.
const TEXT_FIELDS: [&str; 9] = [
    "content",
    "contents",
    "input",
    "instructions",
    "messages",
    "output",
    "parts",
    "system",
    "text",
];

/// The size of the request, if `event` of the reply states it.
pub(crate) fn counted(dialect: Dialect, event: &Value) -> Option<u64> {
    let (envelope, fields): (_, &[&str]) = match dialect {
        Dialect::Messages => {
            ("message", &["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"])
        }
        Dialect::Responses => ("response", &["input_tokens"]),
        Dialect::Chat => ("usage", &["prompt_tokens"]),
        Dialect::Gemini => ("usageMetadata", &["promptTokenCount"]),
    };
    let within = event.get(envelope).unwrap_or(event);
    let usage = within.get("usage").unwrap_or(within);
    let counts = fields.iter().filter_map(|field| usage[field].as_u64());
    counts.reduce(u64::saturating_add).filter(|count| *count >= LEAST_CREDIBLE)
}

/// Fewer tokens than a model makes of `request`. What the model itself wrote is left out, since
/// servers drop its earlier reasoning.
pub(crate) fn least_in(request: &Value) -> u64 {
    match request {
        Value::String(text) => pieces(text).min(text.len() / BYTES_PER_TOKEN) as u64,
        Value::Array(items) => items.iter().map(least_in).sum(),
        Value::Object(_) if is_the_models(request) => 0,
        Value::Object(_) => TEXT_FIELDS.iter().map(|field| least_in(&request[field])).sum(),
        Value::Null | Value::Bool(_) | Value::Number(_) => 0,
    }
}

fn is_the_models(item: &Value) -> bool {
    item["role"] == "assistant" || item["role"] == "model" || item["type"] == "reasoning"
}

/// A token holds at most one word, with one character before it. So each word takes a token, and
/// so does each longer gap between two.
fn pieces(text: &str) -> usize {
    let is_in_a_word = |byte: &u8| byte.is_ascii_alphanumeric() || !byte.is_ascii();
    let runs = text.as_bytes().chunk_by(|left, right| is_in_a_word(left) == is_in_a_word(right));
    runs.filter(|run| run.len() > 1 || is_in_a_word(&run[0])).count()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn what_a_cache_held_is_counted_and_a_stand_in_is_not() {
        let usage = json!({"input_tokens": 3, "cache_read_input_tokens": 4_000});
        assert_eq!(counted(Dialect::Messages, &json!({"message": {"usage": usage}})), Some(4_003));
        assert_eq!(counted(Dialect::Messages, &json!({"usage": usage})), Some(4_003));
        assert_eq!(counted(Dialect::Chat, &json!({"usage": {"prompt_tokens": 0}})), None);
    }

    #[test]
    fn long_runs_and_what_a_model_may_not_be_shown_take_next_to_nothing() {
        let words = "total, ".repeat(1_000);
        let messages = json!([
            {"role": "user", "content": [{"text": " ".repeat(9_000)}, {"text": "語".repeat(900)}]},
            {"role": "assistant", "content": words},
            {"type": "reasoning", "content": [{"text": words}]},
        ]);
        assert_eq!(least_in(&json!({"messages": messages, "tools": [{"text": words}]})), 2);
        assert_eq!(least_in(&json!({"input": [{"output": words}]})), 1_750);
    }
}
