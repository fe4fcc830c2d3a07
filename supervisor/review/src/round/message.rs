//! All that a round writes to its agent: the brief, and replies to questions about the code.

use std::collections::BTreeSet;
use std::pin::Pin;

use oqx_agents::Look;
use oqx_insight::context::{Code, Gathered};
use tokio::sync::mpsc::{Receiver, Sender};

const NO_CODE: &str = "That is not available in this review. Use `read` or `search`.";
const MOST_WARNINGS: usize = 16;

/// A brief that may still be in the making. The agent starts meanwhile.
pub(crate) struct Message {
    text: String,
    coming: Option<Pin<Box<dyn Future<Output = Gathered> + Send>>>,
    pub(super) code: Option<Code>,
    /// What the report should say of files that gave no context.
    pub(super) warnings: BTreeSet<String>,
}

/// An agent's standard input.
pub(super) struct Feed {
    pub(super) input: Sender<Vec<u8>>,
    pub(super) wrap: Box<dyn FnOnce(&str) -> String + Send>,
    pub(super) looks: Option<Receiver<Look>>,
}

impl From<&str> for Message {
    fn from(text: &str) -> Self {
        Self { text: text.into(), coming: None, code: None, warnings: BTreeSet::new() }
    }
}

impl Message {
    /// The message that `text` will give. The agent may ask about `code`.
    pub(crate) fn coming(
        code: Code,
        text: impl Future<Output = Gathered> + Send + 'static,
    ) -> Self {
        Self { coming: Some(Box::pin(text)), code: Some(code), ..Self::from("") }
    }

    /// For a further round about the same code.
    pub(crate) fn replace(&mut self, text: String) {
        self.text = text;
        self.coming = None;
    }

    /// Empty while it is in the making.
    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    /// Writes the brief once there is one, and then each reply. It is safe to cancel this.
    pub(super) async fn deliver(&mut self, Feed { input, wrap, looks }: Feed) {
        if let Some(coming) = &mut self.coming {
            let gathered = coming.await;
            self.text = self.keep_warnings(gathered);
            self.coming = None;
        }
        // An agent that has gone is found out by its session.
        _ = input.send(wrap(&self.text).into_bytes()).await;
        let Some(mut looks) = looks else { return };
        while let Some(look) = looks.recv().await {
            let reply = self.answer(look).await;
            _ = input.send(Look::reply(&reply)).await;
        }
    }

    async fn answer(&mut self, look: Look) -> String {
        let Some(code) = &self.code else { return NO_CODE.into() };
        let gathered = match look {
            Look::Outline(path) => code.outline(path).await,
            Look::Definition(name) => code.definition(name).await,
            Look::Uses(name) => code.uses(name).await,
        };
        self.keep_warnings(gathered)
    }

    fn keep_warnings(&mut self, Gathered { text, warnings }: Gathered) -> String {
        let room = MOST_WARNINGS.saturating_sub(self.warnings.len());
        self.warnings.extend(warnings.into_iter().take(room));
        text
    }
}
