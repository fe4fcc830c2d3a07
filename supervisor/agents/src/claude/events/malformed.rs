//! Finds what a malformed call names, such as one that ran out of tokens half-way.
//!
//! Such input cannot be parsed, so every piece of text in it is taken for a path, but for the
//! values of fields that are known to name none.

use oqx_runner::events::json::Text;
use serde::Deserialize;

use super::folders::Folders;
use super::tools::Request;

/// What the agent shows in the place of input that is not JSON.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Unparsed {
    #[serde(rename = "__unparsedToolInput")]
    input: Raw,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Raw {
    raw: String,
    #[serde(rename = "len")]
    _length: Option<u64>,
}

/// What the call would ask for if it were carried out.
pub(super) fn guess(tool: &str, input: &str, folders: &Folders) -> serde_json::Result<Request> {
    let raw = serde_json::from_str(input).ok().map(|Unparsed { input }| input.raw);
    let mut request = Request::default();
    let mut key = String::new();
    let mut rest = raw.as_deref().unwrap_or(input);
    while !rest.is_empty() {
        let (bare, after) = rest.split_once('"').unwrap_or((rest, ""));
        for word in bare.split(|it: char| it.is_whitespace() || "{}[]:,'".contains(it)) {
            request.add_guess(tool, "", word);
        }
        let (quoted, after) = split_at_closing_quote(after);
        let text = decoded(quoted);
        let is_start_of_cwd = after.is_none() && folders.cwd.to_string_lossy().starts_with(&text);
        if !is_start_of_cwd {
            let is_value = bare.trim() == ":";
            request.add_guess(tool, if is_value { &key } else { "" }, &text);
        }
        (key, rest) = (text, after.unwrap_or_default());
    }
    request.within_limits()
}

/// The inside of a string, and what follows it unless it was cut short.
fn split_at_closing_quote(text: &str) -> (&str, Option<&str>) {
    let mut escaped = false;
    for (at, byte) in text.bytes().enumerate() {
        if byte == b'"' && !escaped {
            return (&text[..at], Some(&text[at + 1..]));
        }
        escaped = !escaped && byte == b'\\';
    }
    (text, None)
}

fn decoded(quoted: &str) -> String {
    let json = format!("\"{quoted}\"");
    serde_json::from_str(&json)
        .map_or_else(|_| quoted.replace("\\/", "/"), |Text(text)| text.into_owned())
}
