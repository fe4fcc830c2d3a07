//! Tells an outage from an error that the request may have caused.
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
    (
        Fault::TooLong,
        &[
            "context_length_exceeded",
            "exceed_context_size_error",
            "request_too_large",
            "string_above_max_length",
        ],
    ),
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
const TOO_LONG: [&str; 10] = [
    "context length",
    "context size",
    "context window",
    "exceeds the maximum number of tokens",
    "input is too large",
    "input is too long",
    "maximum model length",
    "payload size exceeds",
    "prompt is too long",
    "request too large",
];
const DECLINED: [&str; 4] =
    ["content filter", "content management policy", "guardrail", "was flagged"];
/// Local servers answer 500 when they cannot read what their model wrote, or have no tools.
const MISREAD: [&str; 4] =
    ["error parsing tool call", "failed to parse", "requires --jinja", "unsupported param"];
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

/// An error, out of whichever envelope its server uses.
#[derive(Clone, Copy)]
pub(crate) struct Complaint<'a>(&'a Value);

impl<'a> Complaint<'a> {
    pub(crate) fn within(body: &'a Value) -> Self {
        // Google puts the error of a streaming route in a list.
        let body = body.get(0).unwrap_or(body);
        Self(body.get("error").unwrap_or(body))
    }

    pub(crate) fn field(self, name: &str) -> &'a str {
        self.0[name].as_str().unwrap_or_default()
    }

    pub(crate) fn words(self) -> Option<&'a str> {
        [&self.0["message"], &self.0["Message"], self.0].into_iter().find_map(Value::as_str)
    }

    /// Whether the words begin in one of these ways, which a quoted request cannot bring about.
    pub(crate) fn opens_with(self, openings: &[&str]) -> bool {
        let words = self.words().unwrap_or_default().to_lowercase();
        openings.iter().any(|opening| words.starts_with(opening))
    }

    /// Whether the error's code or type is one of `labels`.
    pub(crate) fn is_labelled(self, labels: &[&str]) -> bool {
        labels.contains(&self.field("code")) || labels.contains(&self.field("type"))
    }

    /// `status` is `None` inside a stream. `own` is what the provider's own labels make of it.
    pub(crate) fn fault(self, status: Option<u16>, own: Option<Fault>) -> Fault {
        let common = LABELS.iter().find(|(_, labels)| self.is_labelled(labels));
        let label = own.or(common.map(|(fault, _)| *fault));
        let words = self.words().unwrap_or_default().to_lowercase();
        let says = |signs: &[&str]| signs.iter().any(|sign| words.contains(sign));
        let status = status.or_else(|| self.status());
        if status == Some(401) || label == Some(Fault::Login) {
            Fault::Login
        } else if status == Some(413) || label == Some(Fault::TooLong) {
            Fault::TooLong
        } else if label == Some(Fault::Declined) {
            Fault::Declined
        } else if says(&TOO_LONG) {
            Fault::TooLong
        } else if says(&DECLINED) {
            Fault::Declined
        } else if says(&MISREAD) {
            Fault::Request
        } else if self.opens_with(&CLOSED)
            || is_about_a_header(&words)
            || label == Some(Fault::Lasting)
            || matches!(status, Some(402 | 404 | 405 | 410))
        {
            Fault::Lasting
        } else if status == Some(403) {
            Fault::Login
        } else if matches!(status, Some(408 | 409 | 429 | 500..))
            || status.is_none() && label == Some(Fault::Passing)
        {
            Fault::Passing
        } else {
            Fault::Request
        }
    }

    /// The status that some servers write into an error in the middle of a stream.
    fn status(self) -> Option<u16> {
        let code = self.0["code"].as_u64().or(self.0["originalStatusCode"].as_u64())?;
        u16::try_from(code).ok().filter(|code| (400..600).contains(code))
    }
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
            (Some(500), "server_error", "Failed to parse input at pos 12", Fault::Request),
            (Some(422), "", "", Fault::Request),
            (None, "unheard_of", "", Fault::Request),
        ] {
            let error = json!({"code": code, "message": message});
            assert_eq!(
                Complaint::within(&error).fault(status, None),
                expected,
                "{status:?} {error}"
            );
        }
    }

    #[test]
    fn the_words_are_found_in_each_envelope() {
        for body in [
            json!({"error": {"message": "why"}}),
            json!([{"error": {"message": "why"}}]),
            json!({"error": "why"}),
            json!({"message": "why"}),
            json!({"Message": "why"}),
        ] {
            assert_eq!(Complaint::within(&body).words(), Some("why"), "{body}");
        }
    }
}
