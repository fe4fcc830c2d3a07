//! Cuts the body of a response into its events.

use oqx_gateway::check::Frames;
use serde_json::Value;

use super::types::Mishap;

/// Server-sent events, or the one object of a server that does not stream.
pub(super) fn events(body: &[u8]) -> Result<Vec<Value>, Mishap> {
    let body = String::from_utf8_lossy(body);
    if body.trim_start().starts_with('{') {
        return Ok(vec![event(body.as_bytes())?]);
    }
    let mut events = Vec::new();
    let mut data = String::new();
    for line in body.lines().chain([""]) {
        if let Some(more) = line.strip_prefix("data:") {
            data.extend([more, "\n"]);
        } else if line.is_empty() {
            match data.trim() {
                "" => {}
                "[DONE]" => break,
                whole => events.push(event(whole.as_bytes())?),
            }
            data.clear();
        }
    }
    Ok(events)
}

/// Bedrock's binary frames.
pub(super) fn frames(body: &[u8]) -> Result<Vec<Value>, Mishap> {
    let mut events = Vec::new();
    let mut frames = Frames::default();
    frames.push(body);
    while let Some(frame) = frames.pop().map_err(|damage| Mishap::lasting(damage.to_string()))? {
        if let Some(error) = frame.error() {
            return Err(Mishap::of(&error));
        }
        events.extend(frame.event().map(|data| event(&data)).transpose()?);
    }
    Ok(events)
}

/// An object that is not an error.
fn event(data: &[u8]) -> Result<Value, Mishap> {
    let event = match serde_json::from_slice(data) {
        Ok(event @ Value::Object(_)) => event,
        Err(error) if error.is_eof() => return Err(Mishap::cut_short()),
        Ok(_) | Err(_) => return Err(Mishap::lasting("the reply is not in the API's form")),
    };
    match (&event["error"], event["type"] == "error") {
        (Value::Null, false) => Ok(event),
        (Value::Null, true) => Err(Mishap::of(&event)),
        (error, _) => Err(Mishap::of(error)),
    }
}
