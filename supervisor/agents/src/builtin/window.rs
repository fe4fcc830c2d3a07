//! How much fits into the model's context.

use oqx_state::settings::Builtin;
use serde::{Deserialize, Serialize};

/// For a server that does not say. If it is too much, the server refuses, and the parts are cut smaller.
const USUAL_TOKENS: u64 = 200_000;
const MOST_OUTPUT_TOKENS: u64 = 32_000;
/// Code takes three to four bytes for a token.
const BYTES_PER_TOKEN: u64 = 3;
const MOST_BYTES_PER_TOKEN: u64 = 4;
/// The instructions, the tools and the words around the change.
const FIXED_BYTES: usize = 8_000;
const SMALLEST_PART: usize = 2_000;

/// What is known of the model's context.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Window {
    pub(super) tokens: Option<u64>,
    /// The user's limit on one reply.
    pub(super) output_tokens: Option<u64>,
    /// The server cuts a request that is too long, and does not say so. What it cuts first is the
    /// change, so here every byte counts as a token until the server has counted it.
    pub(super) is_cut_silently: bool,
    /// The server is one that the user named, and nobody says how much it takes.
    pub(super) is_unknown: bool,
}

impl Window {
    pub(super) fn of(settings: &Builtin) -> Self {
        Self {
            tokens: settings.context_tokens.map(u64::from),
            output_tokens: settings.max_output_tokens.map(u64::from),
            is_cut_silently: false,
            is_unknown: false,
        }
    }

    pub(super) fn size(self) -> u64 {
        self.tokens.unwrap_or(USUAL_TOKENS)
    }

    /// The limit to put on a reply. Servers refuse one that is above the model's own, so there is
    /// none for a model that nothing is known of.
    pub(super) fn reply_limit(self) -> Option<u64> {
        self.output_tokens.or(self.tokens.map(|_| self.reserve()))
    }

    fn reserve(self) -> u64 {
        self.output_tokens.unwrap_or(MOST_OUTPUT_TOKENS.min(self.size() / 4))
    }

    fn bytes_per_token(self) -> u64 {
        if self.is_cut_silently { 1 } else { BYTES_PER_TOKEN }
    }

    /// The most that `bytes` of text are taken to need.
    pub(super) fn tokens_in(self, bytes: usize) -> u64 {
        (bytes as u64).div_ceil(self.bytes_per_token())
    }

    /// What a request of `bytes` took, by the server's count unless that is too low to be of all of it.
    pub(super) fn taken_by(self, bytes: usize, counted: Option<u64>) -> u64 {
        let least = bytes as u64 / MOST_BYTES_PER_TOKEN;
        counted.map_or(self.tokens_in(bytes), |counted| counted.max(least))
    }

    /// How many more bytes fit beside `used` tokens and a reply.
    pub(super) fn room(self, used: u64) -> usize {
        let free = self.size().saturating_sub(self.reserve()).saturating_sub(used);
        usize::try_from(free.saturating_mul(self.bytes_per_token())).unwrap_or(usize::MAX)
    }

    /// Half of the room is for the change, and half for what the model reads around it.
    pub(super) fn part_bytes(self) -> usize {
        (self.room(0).saturating_sub(FIXED_BYTES) / 2).max(SMALLEST_PART)
    }
}
