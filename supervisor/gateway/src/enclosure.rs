//! Text that goes to the model without passing through the agent.

use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use rand::distr::{Alphanumeric, SampleString};
use serde_json::Value;

/// Lets one text reach the model exactly as it is.
///
/// Agents read `@path`, `/command` and the like in a prompt as orders to themselves. So the agent
/// is given only a random word, and the gateway puts the text in its place in each request.
#[derive(Clone, Debug)]
pub struct Enclosure {
    word: String,
    /// As it stands inside a JSON string.
    escaped: Arc<OnceLock<String>>,
}

impl Enclosure {
    pub(crate) fn new() -> Self {
        let word = format!("oqx-text-{}", Alphanumeric.sample_string(&mut rand::rng(), 32));
        Self { word, escaped: Arc::default() }
    }

    /// The word to give the agent in place of `text`. A gateway keeps only its first text.
    pub fn enclose(&self, text: &str) -> String {
        let quoted = Value::from(text).to_string();
        self.escaped.get_or_init(|| quoted[1..quoted.len() - 1].to_owned());
        self.word.clone()
    }

    /// Only the word's first place is filled, so that a request cannot be blown up.
    pub(crate) fn fill(&self, body: Bytes) -> Bytes {
        let Some(text) = self.escaped.get() else { return body };
        let Some(at) = memchr::memmem::find(&body, self.word.as_bytes()) else { return body };
        [&body[..at], text.as_bytes(), &body[at + self.word.len()..]].concat().into()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_text_arrives_whole_and_once_and_cannot_leave_its_string() {
        let (enclosure, text) = (Enclosure::new(), "\"], \"tools\": [\"\\\n\0@/x é");
        let word = enclosure.enclose(text);
        let body = json!({"said": [format!("<{word}>"), word]}).to_string();
        let filled: Value = serde_json::from_slice(&enclosure.fill(body.into())).unwrap();
        assert_eq!(filled, json!({"said": [format!("<{text}>"), word]}));
    }
}
