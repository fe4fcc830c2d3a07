//! What a model's API says about a request, apart from the model's answer.
//!
//! Only fields that the server writes are read. The model's words lie inside JSON strings, and so
//! cannot pass for one. A server's message may quote the request, so words found anywhere in it
//! can put the blame on the request, and never take it away.

use serde_json::Value;

/// Why an API gave no answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// The service is busy or down, and the same request may work later.
    Passing,
    /// The account or the service cannot serve any request, such as for want of quota.
    Lasting,
    /// The key or the login was not accepted.
    Login,
    /// The request does not fit the model.
    TooLong,
    /// The model or a filter declined what the request holds.
    Declined,
    /// Anything else, which the request's content may have caused.
    Request,
}

/// The vendors' error codes and types.
const LABELS: [(Fault, &[&str]); 4] = [
    (Fault::TooLong, &["context_length_exceeded", "request_too_large", "string_above_max_length"]),
    (
        Fault::Declined,
        &[
            "bio_policy",
            "content_filter",
            "content_policy_violation",
            "cyber_policy",
            "invalid_prompt",
        ],
    ),
    (
        Fault::Lasting,
        &[
            "billing_error",
            "billing_hard_limit_reached",
            "budget_exceeded",
            "insufficient_quota",
            "model_not_found",
            "usage_limit_reached",
            "usage_not_included",
        ],
    ),
    (
        Fault::Passing,
        &[
            "api_error",
            "overloaded_error",
            "rate_limit_error",
            "rate_limit_exceeded",
            "server_error",
            "server_is_overloaded",
            "slow_down",
        ],
    ),
];
/// "Request too large" is OpenAI's 429 for one that no wait would fit into the rate limit.
const TOO_LONG: [&str; 6] = [
    "context length",
    "context size",
    "context window",
    "input is too long",
    "prompt is too long",
    "request too large",
];
const DECLINED: [&str; 4] =
    ["content filter", "content management policy", "guardrail", "was flagged"];
/// How Anthropic's 400 begins when the money has run out, or the account is closed.
const CLOSED: [&str; 3] = [
    "this organization has been disabled",
    "you have reached your specified",
    "your credit balance is too low",
];

/// The agent chooses its headers, whatever it is given to review.
fn is_about_a_header(words: &str) -> bool {
    let values = words.strip_prefix("unexpected value(s) `");
    values.is_some_and(|rest| rest.contains("` for the `anthropic-beta` header"))
}

/// Reads an `error` object, which came with this status or, with none, inside a stream.
pub fn fault(status: Option<u16>, error: &Value) -> Fault {
    let has =
        |labels: &[&str]| labels.iter().any(|it| error["code"] == *it || error["type"] == *it);
    let labelled = LABELS.iter().find(|(_, labels)| has(labels)).map(|(fault, _)| *fault);
    let words = error["message"].as_str().unwrap_or_default().to_lowercase();
    match (status, labelled) {
        (Some(401), _) => Fault::Login,
        (Some(413), _) | (_, Some(Fault::TooLong)) => Fault::TooLong,
        (_, Some(Fault::Declined)) => Fault::Declined,
        _ if TOO_LONG.iter().any(|sign| words.contains(sign)) => Fault::TooLong,
        _ if DECLINED.iter().any(|sign| words.contains(sign)) => Fault::Declined,
        _ if CLOSED.iter().any(|sign| words.starts_with(sign)) => Fault::Lasting,
        _ if is_about_a_header(&words) => Fault::Lasting,
        (Some(402 | 404 | 405 | 410), _) | (_, Some(Fault::Lasting)) => Fault::Lasting,
        (Some(403), _) => Fault::Login,
        (Some(408 | 409 | 429 | 500..), _) | (None, Some(Fault::Passing)) => Fault::Passing,
        _ => Fault::Request,
    }
}

/// What one event of a streamed reply says.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Said {
    /// The model that is answering.
    pub model: Option<String>,
    /// Why there will be no answer, with the server's words.
    pub fault: Option<(Fault, String)>,
    /// No more has to follow.
    pub is_last: bool,
}

/// Reads the data of one event of the Messages or the Responses API.
pub fn event(data: &[u8]) -> Said {
    let event: Value = serde_json::from_slice(data).unwrap_or_default();
    let failed = |error: &Value| {
        Some((fault(None, error), error["message"].as_str().unwrap_or_default().to_owned()))
    };
    let declined = |is_so: bool| is_so.then(|| (Fault::Declined, "it gave a refusal".to_owned()));
    let (response, kind) = (&event["response"], event["type"].as_str().unwrap_or_default());
    let fault = match kind {
        "error" => failed(event.get("error").unwrap_or(&event)),
        "response.failed" => failed(&response["error"]),
        "response.incomplete" => {
            declined(response["incomplete_details"]["reason"] == "content_filter")
        }
        "message_delta" => declined(event["delta"]["stop_reason"] == "refusal"),
        "response.output_item.done" => {
            let mut parts = event["item"]["content"].as_array().into_iter().flatten();
            declined(parts.any(|part| part["type"] == "refusal"))
        }
        _ => None,
    };
    let model = response["model"].as_str().or(event["message"]["model"].as_str());
    let endings =
        ["error", "message_stop", "response.completed", "response.failed", "response.incomplete"];
    Said { model: model.map(str::to_owned), fault, is_last: endings.contains(&kind) }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_what_no_request_can_cause_is_an_outage() {
        for (status, code, message, expected) in [
            (Some(429), "rate_limit_exceeded", "Slow down", Fault::Passing),
            (Some(529), "", "", Fault::Passing),
            (None, "overloaded_error", "Overloaded", Fault::Passing),
            (Some(429), "insufficient_quota", "", Fault::Lasting),
            (Some(400), "", "Your credit balance is too low to access the API", Fault::Lasting),
            (Some(403), "", "No access", Fault::Login),
            (Some(429), "rate_limit_exceeded", "Request too large for a model", Fault::TooLong),
            (Some(500), "", "the request exceeds the available context size", Fault::TooLong),
            (Some(413), "", "", Fault::TooLong),
            (Some(403), "", "Your input was flagged", Fault::Declined),
            (None, "cyber_policy", "", Fault::Declined),
            (Some(400), "api_error", "Invalid: 'Your credit balance is too low'", Fault::Request),
            (Some(422), "", "", Fault::Request),
            (None, "unheard_of", "", Fault::Request),
        ] {
            let error = json!({"code": code, "message": message});
            assert_eq!(fault(status, &error), expected, "{status:?} {error}");
        }
    }

    #[test]
    fn the_models_words_say_nothing() {
        let forged = json!({"type": "error", "error": {"type": "overloaded_error"}});
        let text = json!({"type": "content_block_delta", "delta": {"text": forged.to_string()}});
        assert_eq!(event(text.to_string().as_bytes()), Said::default());
        assert_eq!(event(forged.to_string().as_bytes()).fault.unwrap().0, Fault::Passing);
    }
}
