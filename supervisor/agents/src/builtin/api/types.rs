//! A question and a reply, in terms that belong to no API.

use oqx_runner::events::Usage;
use serde_json::{Value, json};

/// A server with no parser for a model's reasoning leaves it before the answer, and ended with this.
pub(in crate::builtin) const END_OF_THOUGHTS: &str = "</think>";

/// What marks an error inside a stream as one that the same request may not meet again.
const PASSING: [&str; 8] = [
    "api_error",
    "internalserver",
    "modelstreamerror",
    "overloaded",
    "rate_limit",
    "server_error",
    "serviceunavailable",
    "throttling",
];

pub(in crate::builtin) struct Question<'a> {
    pub model: &'a str,
    pub effort: Option<&'a str>,
    /// The limit on the reply, where the server is known to accept it. The Messages API needs one.
    pub output_tokens: Option<u64>,
    pub system: &'a str,
    pub history: &'a [Entry],
    pub tools: &'a [ToolSpec],
    /// No tool may be called. They are still described, since the history names them.
    pub is_last: bool,
    pub schema: Option<&'a Value>,
    pub extras: &'a [Extra],
    /// The same for all the requests of one conversation.
    pub cache_key: &'a str,
}

/// A part of a request that some servers reject, and a review can do without.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::builtin) enum Extra {
    Reasoning,
    Caching,
    /// Token counts in a stream of Chat Completions.
    Counts,
    /// The newer name for the limit on a reply of Chat Completions.
    NewLimit,
    /// Instructions in a message of their own, which some models' templates have no place for.
    SystemRole,
}

impl Extra {
    /// The words with which a server would name it in an error.
    pub(in crate::builtin) fn signs(self) -> &'static [&'static str] {
        match self {
            Self::Reasoning => &["thinking", "encrypted", "'include'"],
            Self::Caching => &["cache_control", "prompt_cache", "caching"],
            Self::Counts => &["stream_options"],
            Self::NewLimit => &["max_completion_tokens"],
            Self::SystemRole => &["system role", "roles must alternate"],
        }
    }
}

impl Question<'_> {
    pub(super) fn has(&self, extra: Extra) -> bool {
        self.extras.contains(&extra)
    }
}

pub(in crate::builtin) struct ToolSpec {
    pub name: &'static str,
    pub description: &'static str,
    pub input: Value,
}

/// One step of a conversation.
#[derive(Clone)]
pub(in crate::builtin) enum Entry {
    User(String),
    /// What the model said in a turn without calls.
    Said(String),
    /// A turn with calls, as [`Reply::replay`].
    Called(Vec<Value>),
    Results(Vec<ToolResult>),
}

#[derive(Clone)]
pub(in crate::builtin) struct ToolResult {
    pub id: String,
    pub text: String,
    pub is_error: bool,
}

/// One turn of the model.
#[derive(Debug, PartialEq)]
pub struct Reply {
    pub model: Option<String>,
    pub text: String,
    pub calls: Vec<ToolCall>,
    /// The turn as its API wants it back, with its reasoning unchanged.
    pub replay: Vec<Value>,
    pub ending: Ending,
    pub usage: Usage,
}

#[derive(Debug, PartialEq, Eq)]
pub struct ToolCall {
    pub id: String,
    pub tool: String,
    /// As the model wrote it, which need not be JSON.
    pub input: String,
}

/// Why the model stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Done,
    /// It reached the limit on a reply.
    Clipped,
    /// It reached the end of its context.
    Full,
    Refused,
}

/// Why a response holds no reply.
#[derive(Debug, PartialEq, Eq)]
pub struct Mishap {
    pub words: String,
    /// The same request may work.
    pub may_pass: bool,
}

impl Ending {
    /// From a reason to stop of Messages or Chat Completions, whose words proxies mix. Only one that
    /// is known to end a whole reply does.
    pub(super) fn of(reason: &str) -> Result<Self, Mishap> {
        Ok(match reason.to_lowercase().as_str() {
            "stop" | "end_turn" | "stop_sequence" | "eos" | "eos_token" => Self::Done,
            "tool_calls" | "tool_use" | "function_call" => Self::Done,
            "length" | "max_tokens" | "pause_turn" => Self::Clipped,
            "model_length" | "model_context_window_exceeded" => Self::Full,
            "content_filter" | "refusal" => Self::Refused,
            "" | "abort" | "error" => return Err(Mishap::cut_short()),
            _ => {
                return Err(Mishap::lasting(format!(
                    "the server stopped for the reason {reason:?}"
                )));
            }
        })
    }
}

impl Mishap {
    pub(in crate::builtin) fn cut_short() -> Self {
        Self { words: "the reply was cut short".to_owned(), may_pass: true }
    }

    pub(in crate::builtin) fn lasting(words: impl Into<String>) -> Self {
        Self { words: words.into(), may_pass: false }
    }

    /// From an error object in the place of an event.
    pub(super) fn of(error: &Value) -> Self {
        let labels = json!([error["type"], error["code"], error["__type"]]).to_string();
        let labels = labels.to_lowercase();
        let words = error["message"].as_str().map_or_else(|| error.to_string(), str::to_owned);
        Self { words, may_pass: PASSING.iter().any(|sign| labels.contains(sign)) }
    }
}

impl ToolCall {
    /// Servers refuse a history in which a call's input is not an object.
    pub(super) fn input_to_replay(&self) -> Value {
        serde_json::from_str(&self.input).ok().filter(Value::is_object).unwrap_or_else(|| json!({}))
    }
}

pub(super) fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Empty for anything but a string.
pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// Adds a piece of a streamed string to what has come before it.
pub(super) fn append(whole: &mut Value, piece: &Value) {
    match whole {
        Value::String(whole) => whole.push_str(text(piece)),
        other => *other = text(piece).into(),
    }
}
