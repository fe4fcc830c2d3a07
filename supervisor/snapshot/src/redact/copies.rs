//! Finds further copies of values that were masked for where they stood.

use std::collections::BTreeSet;
use std::fmt;

use aho_corasick::{AhoCorasick, MatchKind};

use super::Certainty;
use super::look::is_in_identifier;
use super::mask::{Finds, Rule};
use super::values::{is_chosen, is_drawn, is_type};
use super::words::SHORTEST;

/// Beyond so many values, those are not sought that are masked as random runs anyway.
const MANY: usize = 64;

/// Masked values that are worth looking for elsewhere. None of them could be a word or code.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Values(BTreeSet<Box<[u8]>>);

impl Values {
    /// Whether there is nothing to look for.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Adds those of another file.
    pub fn merge(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    pub(super) fn learn(&mut self, value: &[u8], certainty: Certainty) {
        let is_password = || certainty > Certainty::Silent && is_chosen(value) && !is_type(value);
        if (8..=128).contains(&value.len())
            && value.iter().any(u8::is_ascii_alphabetic)
            && (is_drawn(value, 8) || is_password())
        {
            self.0.insert(value.into());
        }
    }
}

impl fmt::Debug for Values {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} values", self.0.len())
    }
}

pub(super) struct Copies(AhoCorasick);

impl Copies {
    pub(super) fn of(values: &Values) -> Option<Self> {
        let is_sought = |value: &&[u8]| values.0.len() <= MANY || !is_drawn(value, SHORTEST + 4);
        let mut sought = values.0.iter().map(AsRef::as_ref).filter(is_sought).peekable();
        sought.peek()?;
        let searcher = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(sought);
        Some(Self(searcher.expect("it holds 2^31 bytes, far more than the values of a snapshot")))
    }

    pub(super) fn are_in(&self, text: &[u8]) -> bool {
        self.0.is_match(text)
    }

    pub(super) fn find(&self, text: &[u8], finds: &mut Finds) {
        for span in self.0.find_iter(text).map(|hit| hit.range()) {
            // An option's letter or an escape's may stand before it, as in `-p` and `\n`.
            let is_start = match text[..span.start] {
                [.., b'-' | b'\\', _] | [] => true,
                [.., last] => !is_in_identifier(last),
            };
            let is_end = text.get(span.end).is_none_or(|&next| !is_in_identifier(next));
            if (is_start && is_end) || is_drawn(&text[span.clone()], 12) {
                finds.add(Rule::COPY, span);
            }
        }
    }
}

impl fmt::Debug for Copies {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("Copies")
    }
}
