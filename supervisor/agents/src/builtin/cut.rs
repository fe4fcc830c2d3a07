//! Catches a server that cuts a request silently, however little it cuts.
//!
//! Its count of tokens then stops at its context's size, or lags behind the conversation. Either can
//! be chance, so the request is sent again with a longer change: a count that stays put is proof.

use super::api::Entry;

/// No context is smaller. Such a count leaves out what a cache held, or stands for none.
const LEAST_CREDIBLE: u64 = 1_000;
/// Contexts are multiples of one of these, and so are the halves that Ollama keeps.
const STEPS: [u64; 2] = [512, 4_000];
/// The few tokens by which a cut request differs from the context's size.
const SLACK: u64 = 5;
/// No text takes fewer tokens than at this rate, but for long runs of one character.
const MOST_BYTES_PER_TOKEN: usize = 8;
const PADDING_WORDS: usize = 200;

/// The size of one request.
#[derive(Clone, Copy)]
pub(super) struct Size {
    pub(super) bytes: usize,
    /// By the server's count.
    pub(super) tokens: u64,
}

impl Size {
    /// `earlier` is the conversation's last request, all of which this one holds.
    pub(super) fn looks_cut(self, earlier: Option<Self>) -> bool {
        let is_round =
            STEPS.iter().any(|step| self.tokens.saturating_add(SLACK) % step <= 2 * SLACK);
        let lags = earlier.is_some_and(|earlier| {
            let grown = self.bytes.saturating_sub(earlier.bytes) / MOST_BYTES_PER_TOKEN;
            self.tokens < earlier.tokens.saturating_add(grown as u64)
        });
        self.tokens >= LEAST_CREDIBLE && (is_round || lags)
    }

    /// `padded` is the server's count of the same conversation after [`with_padding`].
    pub(super) fn was_cut(self, padded: u64) -> bool {
        padded.abs_diff(self.tokens) <= SLACK
    }
}

/// The history with more words in the message that holds the change.
pub(super) fn with_padding(history: &[Entry]) -> Vec<Entry> {
    let mut history = history.to_vec();
    if let Some(Entry::User(brief)) = history.first_mut() {
        brief.push_str(&" and".repeat(PADDING_WORDS));
    }
    history
}
