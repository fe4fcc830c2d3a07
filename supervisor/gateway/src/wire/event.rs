//! What a server says in one event of a stream, or in a reply that is not streamed.
//!
//! Only fields that the server writes are read. The model's words lie inside JSON strings, and so
//! cannot pass for one.

use serde_json::Value;

use super::Dialect;

pub(crate) struct Event<'a> {
    pub(crate) model: Option<&'a str>,
    /// An error, in its envelope.
    pub(crate) error: Option<&'a Value>,
    pub(crate) is_refusal: bool,
    /// No more has to follow.
    pub(crate) is_last: bool,
}

pub(crate) fn read(dialect: Dialect, event: &Value) -> Event<'_> {
    match dialect {
        Dialect::Messages => of_messages(event),
        Dialect::Responses => of_responses(event),
        Dialect::Chat => of_chat(event),
        Dialect::Gemini => of_gemini(event),
    }
}

fn of_messages(event: &Value) -> Event<'_> {
    let kind = event["type"].as_str().unwrap_or_default();
    let message = event.get("message").unwrap_or(event);
    let ending = event.get("delta").unwrap_or(message);
    Event {
        model: message["model"].as_str(),
        error: (kind == "error" || has_error(event)).then_some(event),
        is_refusal: ending["stop_reason"] == "refusal",
        is_last: ["error", "message_stop"].contains(&kind),
    }
}

fn of_responses(event: &Value) -> Event<'_> {
    const ENDINGS: [&str; 4] =
        ["error", "response.completed", "response.failed", "response.incomplete"];
    let kind = event["type"].as_str().unwrap_or_default();
    let response = event.get("response").unwrap_or(event);
    let has_failed = ["error", "response.failed"].contains(&kind) || has_error(response);
    let items = list(&response["output"]).iter().chain([&event["item"]]);
    let mut parts = items.flat_map(|item| list(&item["content"]));
    Event {
        model: response["model"].as_str(),
        error: has_failed.then_some(response),
        is_refusal: response["incomplete_details"]["reason"] == "content_filter"
            || parts.any(|part| part["type"] == "refusal"),
        is_last: ENDINGS.contains(&kind),
    }
}

fn of_chat(event: &Value) -> Event<'_> {
    let choices = list(&event["choices"]);
    let refuses = |choice: &Value| {
        let message = choice.get("delta").unwrap_or(&choice["message"]);
        choice["finish_reason"] == "content_filter"
            || message["refusal"].as_str().is_some_and(|words| !words.is_empty())
    };
    let has_failed = has_error(event) || event["object"] == "error";
    // Not every server ends with `[DONE]`, and the count of tokens comes after the last choice.
    let is_last = has_failed
        || choices.iter().any(|choice| choice["finish_reason"].is_string())
        || choices.is_empty() && event["usage"].is_object();
    Event {
        model: event["model"].as_str(),
        error: has_failed.then_some(event),
        is_refusal: choices.iter().any(refuses),
        is_last,
    }
}

fn of_gemini(event: &Value) -> Event<'_> {
    const FILTERS: [&str; 5] = ["BLOCKLIST", "PROHIBITED_CONTENT", "RECITATION", "SAFETY", "SPII"];
    let ending = event["candidates"][0]["finishReason"].as_str();
    let only_counts = list(&event["candidates"]).is_empty() && event["usageMetadata"].is_object();
    let is_blocked = event["promptFeedback"]["blockReason"].is_string();
    Event {
        model: event["modelVersion"].as_str(),
        error: has_error(event).then_some(event),
        is_refusal: is_blocked || ending.is_some_and(|ending| FILTERS.contains(&ending)),
        is_last: is_blocked || ending.is_some() || has_error(event) || only_counts,
    }
}

fn has_error(value: &Value) -> bool {
    !value["error"].is_null()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
