//! Three APIs behind one form of question and one form of reply. Nothing here does any I/O.

mod chat;
mod messages;
mod responses;
mod schema;
mod stream;
#[cfg(test)]
mod tests;
mod types;

use serde::{Deserialize, Serialize};

pub(super) use messages::USUAL_OUTPUT_TOKENS;
pub(super) use schema::is_answer;
pub(super) use types::{END_OF_THOUGHTS, Entry, Extra, Question, ToolResult, ToolSpec};
pub use types::{Ending, Mishap, Reply, ToolCall};

/// How a server wants to be spoken to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Dialect {
    Messages,
    /// Messages, with the model in the path and the reply in binary frames.
    Bedrock,
    /// Messages, with the model in the path.
    Vertex,
    Responses,
    ChatCompletions,
}

impl Dialect {
    /// The body of a request.
    pub(super) fn write(self, question: &Question<'_>) -> serde_json::Result<Vec<u8>> {
        match self {
            Self::Messages => messages::write(question, messages::Host::Plain),
            Self::Bedrock => messages::write(question, messages::Host::Bedrock),
            Self::Vertex => messages::write(question, messages::Host::Vertex),
            Self::Responses => responses::write(question),
            Self::ChatCompletions => chat::write(question),
        }
    }

    /// Reads the whole body of a successful response, which may be a stream or one JSON object.
    pub fn read(self, body: &[u8]) -> Result<Reply, Mishap> {
        let events = match self {
            Self::Bedrock => stream::frames(body)?,
            Self::Messages | Self::Vertex | Self::Responses | Self::ChatCompletions => {
                stream::events(body)?
            }
        };
        match self {
            Self::Messages | Self::Bedrock | Self::Vertex => messages::read(events),
            Self::Responses => responses::read(events),
            Self::ChatCompletions => chat::read(events),
        }
    }
}
