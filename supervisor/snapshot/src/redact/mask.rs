//! Collects what the rules find and writes the masked text.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::ops::Range;

use super::escapes;
use super::look::is_random;
use super::mark::{CUSTOM_RULE, Certainty, Fingerprint, Mark, RANDOM_RULE};
use super::shape::Shape;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Rule {
    name: &'static str,
    pub(super) certainty: Certainty,
}

impl Rule {
    pub(super) const CUSTOM: Self = Self::known(CUSTOM_RULE);
    pub(super) const RANDOM: Self = Self::new(RANDOM_RULE, Certainty::Silent);
    pub(super) const VALUE: Self = Self::new("value", Certainty::Silent);
    pub(super) const NEARBY: Self = Self::new("maybe-password", Certainty::Silent);
    pub(super) const COPY: Self = Self::new("copy", Certainty::Silent);

    pub(super) const fn new(name: &'static str, certainty: Certainty) -> Self {
        Self { name, certainty }
    }

    pub(super) const fn known(name: &'static str) -> Self {
        Self::new(name, Certainty::Known)
    }

    pub(super) const fn sure(name: &'static str) -> Self {
        Self::new(name, Certainty::Sure)
    }

    pub(super) const fn guess(name: &'static str) -> Self {
        Self::new(name, Certainty::Guess)
    }

    fn is_custom(self) -> bool {
        self.name == CUSTOM_RULE
    }

    /// Of rules that claim the same bytes, the highest gives its name. The caller's patterns come
    /// last, so that their name means that no other finding would have hidden the text.
    fn rank(self) -> (bool, Certainty, bool) {
        (!self.is_custom(), self.certainty, ![Self::COPY, Self::NEARBY].contains(&self))
    }
}

/// A run of bytes to mask.
#[derive(Clone, Debug)]
pub(super) struct Piece {
    pub(super) rule: Rule,
    pub(super) span: Range<usize>,
    /// Where its secret starts. The lines of a key have this in common.
    pub(super) first: usize,
}

#[derive(Debug, Default)]
pub(super) struct Finds(pub(super) Vec<Piece>);

impl Finds {
    pub(super) fn add(&mut self, rule: Rule, span: Range<usize>) {
        self.add_pieces(rule, [span]);
    }

    /// Adds one secret that is written in several pieces. What lies between them stays.
    pub(super) fn add_pieces(&mut self, rule: Rule, spans: impl IntoIterator<Item = Range<usize>>) {
        let mut first = None;
        for span in spans.into_iter().filter(|span| !span.is_empty()) {
            self.0.push(Piece { rule, first: *first.get_or_insert(span.start), span });
        }
    }

    /// Forgets what a rule found within some places, which are in order.
    pub(super) fn spare(&mut self, rule: Rule, places: impl FnOnce() -> Vec<Range<usize>>) {
        if self.0.iter().any(|piece| piece.rule == rule) {
            let places = places();
            self.0.retain(|Piece { rule: own, span, .. }| {
                let next = places.partition_point(|place| place.end <= span.start);
                *own != rule || places.get(next).is_none_or(|place| place.start > span.start)
            });
        }
    }

    /// The pieces in order and apart. A silent one gives way, so that what stands around a secret
    /// has no say in its fingerprint.
    pub(super) fn settle(self, text: &[u8]) -> Vec<Piece> {
        let (silent, loud): (Vec<_>, Vec<_>) =
            self.0.into_iter().partition(|piece| piece.rule.certainty == Certainty::Silent);
        let mut pieces = join(loud);
        let rests: Vec<_> = join(silent).iter().flat_map(|one| rests(text, one, &pieces)).collect();
        pieces.extend(rests);
        pieces.sort_by_key(|piece| piece.span.start);
        // What is masked between two pieces of a secret, as a key's public numbers are, belongs to it.
        for at in (1..pieces.len()).rev() {
            let Piece { rule, first, .. } = pieces[at];
            let earlier = &mut pieces[at - 1];
            if earlier.span.start > first && earlier.rule.certainty < rule.certainty {
                (earlier.rule, earlier.first) = (rule, first);
            }
        }
        pieces
    }

    pub(super) fn mask(self, text: &[u8]) -> (Cow<'_, [u8]>, Vec<Mark>) {
        let mut marks = Vec::new();
        if self.0.is_empty() {
            return (Cow::Borrowed(text), marks);
        }
        let mut out = Vec::with_capacity(text.len());
        let mut value = Vec::new();
        let (mut done, mut end_line) = (0, 1);
        let pieces = self.settle(text);
        for secret in pieces.chunk_by(|one, next| (one.first, one.rule) == (next.first, next.rule))
        {
            let rule = secret[0].rule;
            let span = secret[0].span.start..secret[secret.len() - 1].span.end;
            let line = end_line + line_breaks(&text[done..span.start]);
            end_line = line + line_breaks(&text[span.clone()]);
            value.clear();
            for piece in secret {
                out.extend_from_slice(&text[done..piece.span.start]);
                write_marker(&mut out, rule.name, &text[piece.span.clone()]);
                value.extend_from_slice(&text[piece.span.clone()]);
                done = piece.span.end;
            }
            // A key is the same however it is escaped and padded.
            if rule.certainty == Certainty::Known && !rule.is_custom() {
                value = escapes::undone(&value).filter(|&byte| byte != b'=').collect();
            }
            let fingerprint = Fingerprint::of(&value);
            let shape = Shape::of(&value);
            let Rule { name, certainty } = rule;
            marks.push(Mark { line, end_line, span, rule: name, certainty, fingerprint, shape });
        }
        out.extend_from_slice(&text[done..]);
        (Cow::Owned(out), marks)
    }
}

/// The pieces in order, with those that overlap joined.
fn join(mut pieces: Vec<Piece>) -> Vec<Piece> {
    pieces.sort_by_key(|piece| (piece.span.start, Reverse(piece.rule.rank()), piece.first));
    pieces.dedup_by(|next, kept| {
        if next.span.start >= kept.span.end {
            return false;
        }
        let certainty = kept.rule.certainty.max(next.rule.certainty);
        // A pattern that reaches past a built-in rule keeps its name on what it alone hides.
        let wider_custom = next.rule.is_custom() && next.span.end > kept.span.end;
        if wider_custom || (!kept.rule.is_custom() && next.rule.rank() > kept.rule.rank()) {
            (kept.rule, kept.first) = (next.rule, next.first);
        }
        (kept.rule.certainty, kept.span.end) = (certainty, kept.span.end.max(next.span.end));
        true
    });
    pieces
}

/// What is left of a piece around others, which are in order, without mere signs and labels.
fn rests(text: &[u8], piece: &Piece, others: &[Piece]) -> Vec<Piece> {
    let Range { mut start, end } = piece.span;
    let others = &others[others.partition_point(|other| other.span.end <= start)..];
    let mut spans = Vec::new();
    for other in others.iter().take_while(|other| other.span.start < end) {
        spans.push(start..other.span.start.max(start));
        start = other.span.end.min(end);
    }
    spans.push(start..end);
    let is_kept = |span: &Range<usize>| {
        let rest = &text[span.clone()];
        *span == piece.span
            || match piece.rule {
                Rule::RANDOM | Rule::NEARBY => rest.len() >= 8 && is_random(rest),
                _ => escapes::undone(rest).any(|byte| byte.is_ascii_alphanumeric()),
            }
    };
    let rest = |span: Range<usize>| Piece { rule: piece.rule, first: span.start, span };
    spans.into_iter().filter(is_kept).map(rest).collect()
}

fn line_breaks(text: &[u8]) -> usize {
    memchr::memchr_iter(b'\n', text).count()
}

/// Writes one marker for each line of the secret, and the line endings as they were.
fn write_marker(out: &mut Vec<u8>, name: &str, secret: &[u8]) {
    let is_ending = |byte: &u8| matches!(byte, b'\r' | b'\n');
    for run in secret.chunk_by(|a, b| is_ending(a) == is_ending(b)) {
        if is_ending(&run[0]) {
            out.extend_from_slice(run);
        } else {
            out.extend([b"[REDACTED:", name.as_bytes(), b"]"].into_iter().flatten());
        }
    }
}
