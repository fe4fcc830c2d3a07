//! Finds further copies of values that were masked for where they stood.

use std::collections::BTreeSet;
use std::fmt;
use std::ops::Range;

use aho_corasick::{AhoCorasick, MatchKind};

use super::look::is_random;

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

    pub(super) fn learn(&mut self, value: &[u8]) {
        if (8..=128).contains(&value.len())
            && value.iter().all(u8::is_ascii_alphanumeric)
            && is_random(value)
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
    pub(super) fn of(values: &Values) -> Self {
        let searcher =
            AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(&values.0);
        Self(searcher.expect("the values are short, and their number is limited"))
    }

    pub(super) fn find<'a>(&'a self, text: &'a [u8]) -> impl Iterator<Item = Range<usize>> + 'a {
        self.0.find_iter(text).map(|hit| hit.range())
    }
}

impl fmt::Debug for Copies {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("Copies")
    }
}
