//! Collects what the rules find and writes the masked text.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::ops::Range;

use super::{CUSTOM_RULE, Certainty, Fingerprint, Mark, Redacted, Shape, Values};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Rule {
    name: &'static str,
    pub(super) certainty: Certainty,
}

impl Rule {
    pub(super) const CUSTOM: Self = Self::known(CUSTOM_RULE);

    pub(super) const fn known(name: &'static str) -> Self {
        Self { name, certainty: Certainty::Known }
    }

    pub(super) const fn silent(name: &'static str) -> Self {
        Self { name, certainty: Certainty::Silent }
    }

    pub(super) const fn guess(name: &'static str) -> Self {
        Self { name, certainty: Certainty::Guess }
    }

    /// Of rules that claim the same bytes, the highest gives its name. The caller's patterns come
    /// last, so that their name means that nothing else would have hidden the text.
    fn rank(self) -> (bool, Certainty) {
        (self != Self::CUSTOM, self.certainty)
    }
}

/// A run of bytes to mask.
#[derive(Clone, Debug)]
pub(super) struct Piece {
    pub(super) rule: Rule,
    pub(super) span: Range<usize>,
    /// It belongs to the same secret as the piece before it, as the lines of a key do.
    pub(super) continues: bool,
}

#[derive(Debug, Default)]
pub(super) struct Finds(pub(super) Vec<Piece>);

impl Finds {
    pub(super) fn add(&mut self, rule: Rule, span: Range<usize>) {
        self.add_pieces(rule, [span]);
    }

    /// Adds one secret that is written in several pieces. What lies between them stays.
    pub(super) fn add_pieces(&mut self, rule: Rule, spans: impl IntoIterator<Item = Range<usize>>) {
        let spans = spans.into_iter().filter(|span| !span.is_empty()).enumerate();
        self.0.extend(spans.map(|(index, span)| Piece { rule, span, continues: index > 0 }));
    }

    /// Forgets the guesses that are a digest after a name.
    pub(super) fn spare_digests(&mut self, text: &[u8]) {
        self.0.retain(|Piece { rule, span, .. }| {
            let is_digest = matches!(span.len(), 32 | 40 | 64)
                && text[span.clone()].iter().all(u8::is_ascii_hexdigit)
                && matches!(text[..span.start], [.., b' ' | b'"']);
            !(is_digest && rule.certainty == Certainty::Guess)
        });
    }

    /// The pieces in order, with those that overlap joined.
    pub(super) fn settle(mut self) -> Vec<Piece> {
        self.0.sort_by_key(|piece| (piece.span.start, Reverse(piece.rule.rank())));
        self.0.dedup_by(|next, kept| {
            if next.span.start >= kept.span.end {
                return false;
            }
            // A pattern that reaches past a built-in rule keeps its name on what it alone hides.
            let wider_custom = next.rule == Rule::CUSTOM && next.span.end > kept.span.end;
            if wider_custom || (kept.rule != Rule::CUSTOM && next.rule.rank() > kept.rule.rank()) {
                kept.rule = next.rule;
            }
            kept.span.end = kept.span.end.max(next.span.end);
            true
        });
        self.0
    }

    pub(super) fn mask(self, text: &[u8]) -> Redacted<'_> {
        let mut marks = Vec::<Mark>::new();
        let mut values = Values::default();
        if self.0.is_empty() {
            return Redacted { bytes: Cow::Borrowed(text), marks, values };
        }
        let mut out = Vec::with_capacity(text.len());
        let (mut done, mut end_line) = (0, 1);
        for Piece { rule, span, continues } in self.settle() {
            let (kept, secret) = (&text[done..span.start], &text[span.clone()]);
            let line = end_line + line_breaks(kept);
            end_line = line + line_breaks(secret);
            done = span.end;
            out.extend_from_slice(kept);
            write_marker(&mut out, rule.name, secret);
            let Rule { name, certainty } = rule;
            let shape = Shape::of(secret);
            if certainty == Certainty::Guess {
                values.learn(secret);
            }
            match marks.last_mut().filter(|last| continues && last.rule == name) {
                Some(last) => {
                    (last.end_line, last.span.end) = (end_line, span.end);
                    last.fingerprint = last.fingerprint.and(secret);
                    last.shape.length += shape.length;
                    last.shape.alphabet = last.shape.alphabet.max(shape.alphabet);
                }
                None => {
                    let fingerprint = Fingerprint::default().and(secret);
                    marks.push(Mark {
                        line,
                        end_line,
                        span,
                        rule: name,
                        certainty,
                        fingerprint,
                        shape,
                    });
                }
            }
        }
        out.extend_from_slice(&text[done..]);
        Redacted { bytes: Cow::Owned(out), marks, values }
    }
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
            out.extend([b"[REDACTED:", name.as_bytes(), b"]"].concat());
        }
    }
}
