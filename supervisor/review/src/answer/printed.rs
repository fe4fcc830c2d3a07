//! The messages of an agent whose events oqx does not know.

use serde_json::{Deserializer, Value};

const DEEPEST_ANSWER: usize = 4;

/// The agent's messages, oldest first: all that it printed, or else the text at `pointer` in each
/// JSON value that it printed. Output that is not all JSON then holds none.
pub fn messages(printed: &[u8], pointer: Option<&str>) -> Vec<String> {
    let Some(pointer) = pointer else { return vec![String::from_utf8_lossy(printed).into_owned()] };
    let mut messages = Vec::new();
    for value in Deserializer::from_slice(printed).into_iter::<Value>() {
        let Ok(value) = value else { return Vec::new() };
        messages.extend(value.pointer(pointer).and_then(Value::as_str).map(String::from));
    }
    messages
}

/// A pointer with which the last of the [`messages`] is an answer, if the agent has wrapped one in
/// JSON of its own.
pub fn pointer_to_answer(printed: &str) -> Option<String> {
    let values = Deserializer::from_str(printed).into_iter::<Value>().map_while(Result::ok);
    let pointer = values.filter_map(|value| find_answer(&value, DEEPEST_ANSWER)).last()?;
    let last = messages(printed.as_bytes(), Some(&pointer)).pop()?;
    super::parse(&last).is_ok().then_some(pointer)
}

/// Lists are passed over, since a place in one differs from run to run.
fn find_answer(value: &Value, depth: usize) -> Option<String> {
    for (key, value) in value.as_object()? {
        if !key.chars().all(|it| it.is_ascii_alphanumeric() || it == '_') {
            continue;
        }
        let below = match value.as_str() {
            Some(text) => super::parse(text).is_ok().then(String::new),
            None => depth.checked_sub(1).and_then(|depth| find_answer(value, depth)),
        };
        if let Some(below) = below {
            return Some(format!("/{key}{below}"));
        }
    }
    None
}
