//! Finds the vendors' tokens by their shape.

use std::iter;
use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use bstr::ByteSlice;
use regex::bytes::Regex;

use super::built_in;
use super::files::listed;
use super::formats::FORMATS;
use super::look::{has_both_cases, is_stand_in, run_back, wordiness};
use super::mask::{Finds, Rule};

/// Labels of things that are random and no secret.
const PUBLIC_LABELS: &str =
    "pk pub public phc cs id msg req nonce hash diff sha1 sha256 sha384 sha512";

/// Every format's anchors, and for each the row that it came from.
static ANCHORS: LazyLock<(AhoCorasick, Vec<usize>)> = LazyLock::new(|| {
    let rows = FORMATS.iter().enumerate();
    let (anchors, rows): (Vec<_>, _) =
        rows.flat_map(|(row, format)| format.anchors.split(' ').zip(iter::repeat(row))).unzip();
    let searcher =
        AhoCorasick::builder().kind(Some(AhoCorasickKind::DFA)).prefilter(false).build(anchors);
    (searcher.expect("the anchors are few and short"), rows)
});

static PATTERNS: [OnceLock<Regex>; FORMATS.len()] = [const { OnceLock::new() }; FORMATS.len()];

/// Finds the tokens in one word. Each format reads the word at most once.
pub(super) fn find(text: &[u8], word: Range<usize>, finds: &mut Finds) {
    let (anchors, rows) = &*ANCHORS;
    let content = &text[word.clone()];
    if !anchors.is_match(content) || is_checksum(content) {
        return;
    }
    let mut anchored = [false; FORMATS.len()];
    anchors.find_overlapping_iter(content).for_each(|hit| anchored[rows[hit.pattern()]] = true);
    for (row, format) in FORMATS.iter().enumerate().filter(|(row, _)| anchored[*row]) {
        for groups in PATTERNS[row].get_or_init(|| built_in(format.pattern)).captures_iter(content)
        {
            let in_text = |span: Range<usize>| word.start + span.start..word.start + span.end;
            let secret = groups.get(1).unwrap_or(groups.get_match());
            if stands_alone(text, in_text(groups.get_match().range()))
                && !is_stand_in(secret.as_bytes())
            {
                finds.add(Rule::known(format.name), in_text(secret.range()));
            }
        }
    }
}

/// Guesses at the token of a vendor that has no row. Most are a short label and a long random part.
pub(super) fn find_unlisted(text: &[u8], word: Range<usize>, finds: &mut Finds) {
    let start = word.start + text[word.clone()].rfind_byteset(b"=:").map_or(0, |at| at + 1);
    let token = &text[start..word.end];
    let length = run_back(token, |byte| byte.is_ascii_alphanumeric());
    let (label, random) = token.split_at(token.len() - length);
    let parts = || label.split(|byte| b"_-".contains(byte));
    let is_label = (4..=24).contains(&label.len())
        && parts().next_back() == Some(b"")
        && label[..2].iter().all(u8::is_ascii_lowercase)
        && parts()
            .all(|part| part.iter().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit()));
    if is_label
        && (32..=128).contains(&length)
        // A 256-bit digest in base64 for URLs, which now and then starts like a label.
        && token.len() != 43
        && !text[word.start..word.end - length]
            .split(|byte| b"_-=:".contains(byte))
            .any(|part| listed(PUBLIC_LABELS, part))
        && has_both_cases(random)
        && wordiness(random) < 45
        && !is_stand_in(token)
    {
        finds.add(Rule::guess("token"), start..word.end);
    }
}

/// A lockfile's checksum is random, so now and then one holds a token's prefix.
fn is_checksum(word: &[u8]) -> bool {
    [("sha256-", 44), ("sha384-", 64), ("sha512-", 88), ("h1:", 44)].iter().any(|(label, size)| {
        word.strip_prefix(label.as_bytes()).is_some_and(|digest| digest.len() == *size)
    })
}

/// Whether a match is a whole token, and not the middle of a longer name or of encoded data.
fn stands_alone(text: &[u8], span: Range<usize>) -> bool {
    let before = &text[span.start.saturating_sub(16)..span.start];
    let after_colour = before.strip_suffix(b"m").is_some_and(|code| {
        let digits = run_back(code, |byte| byte.is_ascii_digit() || byte == b';');
        code[..code.len() - digits].ends_with(b"[")
    });
    (after_colour || !before.last().is_some_and(u8::is_ascii_alphanumeric))
        && !text.get(span.end).is_some_and(u8::is_ascii_alphanumeric)
}
