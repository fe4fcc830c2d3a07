//! The formats that providers share: requests' bodies, errors, streamed events and their framing.

pub(crate) mod body;
pub(crate) mod event;
pub(crate) mod fault;
pub(crate) mod frames;
pub(crate) mod json;
pub(crate) mod mask;
pub(crate) mod tokens;

const LONGEST_NAME: usize = 200;
const LONGEST_QUOTE: usize = 300;

/// The shape of a request and of its answer. One provider may serve several.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dialect {
    Messages,
    Responses,
    Chat,
    Gemini,
}

/// The start of some text from inside, made safe to show.
pub(crate) fn excerpt(text: &str) -> String {
    oqx_policy::text::excerpt(text, LONGEST_NAME)
}

/// A server's words, as one short line.
pub(crate) fn one_line(text: &[u8]) -> String {
    let text = String::from_utf8_lossy(text).replace(['\r', '\n', '\t'], " ");
    oqx_policy::text::excerpt(text.trim(), LONGEST_QUOTE)
}
