//! Finds the runs that look drawn at random, whatever they are and wherever they stand.

use std::ops::Range;

use bstr::ByteSlice;

use super::escapes;
use super::look::{self, after, before, has_both_cases, is_alphabet, oddity, run, run_back};
use super::values::{LONGEST, is_drawn};
use super::words::SHORTEST;

/// The oddity from which a run is masked with nothing else against it.
const ENOUGH: i32 = 20;

/// Letters and digits, and what ties them to those before.
struct Part {
    span: Range<usize>,
    oddity: i32,
    /// The last sign before it, or `None` if no token would go on across them.
    joint: Option<u8>,
}

/// Keeps its memory from one word to the next.
#[derive(Default)]
pub(super) struct Runs {
    parts: Vec<Part>,
    found: Vec<Range<usize>>,
}

impl Runs {
    /// The random runs of one word. The words in it, such as a URL's or a token's label, stay out.
    pub(super) fn of(&mut self, text: &[u8], word: Range<usize>) -> &[Range<usize>] {
        if is_plain_name(&text[word.clone()]) {
            return &[];
        }
        self.found.clear();
        self.split(text, word.clone());
        if self.parts.iter().all(|part| part.oddity <= 0) {
            return &[];
        }
        if let Some(password) = generated_password(text, word) {
            self.found.push(password);
            return &self.found;
        }
        let tied = self.parts.chunk_by(|one, next| one.is_tied_to(next));
        for group in tied.flat_map(|parts| parts.split(|part| part.is_word(text, 4))) {
            // Only base64 has `/` and `+` in it, and it has both letter cases.
            let is_base64 = group
                .iter()
                .any(|part| part.oddity >= 8 && has_both_cases(&text[part.span.clone()]));
            let goes_on =
                |_: &Part, next: &Part| is_base64 || !matches!(next.joint, Some(b'/' | b'+'));
            self.found.extend(group.chunk_by(goes_on).filter_map(|group| random_in(text, group)));
        }
        &self.found
    }

    fn split(&mut self, text: &[u8], word: Range<usize>) {
        self.parts.clear();
        let (mut at, mut joint, mut signs) = (word.start, None, 0);
        while at < word.end {
            let rest = &text[at..word.end];
            let (length, oddity) = match run(rest, |byte| byte.is_ascii_alphanumeric()) {
                0 => {
                    let (sign, size) = escapes::first(rest);
                    let ties = sign.filter(|sign| b"+/-_.~:".contains(sign));
                    let goes_on = joint.is_some_and(|last| last != b':') && signs < 3;
                    joint = ties.filter(|_| signs == 0 || goes_on);
                    (at, signs) = (at + size, signs + 1);
                    continue;
                }
                8 if starts_with_uuid(rest) => (36, 2 * ENOUGH),
                length => (length, oddity(&rest[..length])),
            };
            self.parts.push(Part { span: at..at + length, oddity, joint });
            (at, joint, signs) = (at + length, None, 0);
        }
    }
}

impl Part {
    /// Dots and colons join a token's pieces, but also a host's, a number's or a member's.
    fn is_tied_to(&self, next: &Self) -> bool {
        let is_odd = |part: &Self, length| part.span.len() >= length && part.oddity >= 8;
        match next.joint {
            Some(b'.' | b':') => {
                is_odd(self, 12) || is_odd(next, 12) || (is_odd(self, 6) && is_odd(next, 6))
            }
            joint => joint.is_some(),
        }
    }

    fn is_word(&self, text: &[u8], letters: usize) -> bool {
        self.oddity < 0 && look::is_word(&text[self.span.clone()], letters)
    }
}

/// No digit, few capitals and no long part: most long words of a program, which need no weighing.
fn is_plain_name(word: &[u8]) -> bool {
    let (mut digits, mut capitals, mut part, mut longest) = (0, 0, 0, 0);
    for byte in word {
        digits += usize::from(byte.is_ascii_digit());
        capitals += usize::from(byte.is_ascii_uppercase());
        part = if byte.is_ascii_alphabetic() { part + 1 } else { 0 };
        longest = longest.max(part);
    }
    digits == 0 && capitals * 5 <= word.len() && (longest < 13 || (capitals > 0 && longest < 24))
}

fn random_in(text: &[u8], group: &[Part]) -> Option<Range<usize>> {
    let group = trim(text, group);
    let span = with_edges(text, group.first()?.span.start..group.last()?.span.end);
    // Short cryptic parts make a name more often than a token.
    let is_unbroken = group.iter().any(|part| part.span.len() >= 12 && part.oddity >= 8);
    let value = &text[span.clone()];
    let is_constant = value.contains(&b'_') && !value.iter().any(u8::is_ascii_lowercase);
    let enough = match (is_unbroken, is_constant) {
        (true, _) => ENOUGH,
        (false, false) => ENOUGH * 7 / 4,
        (false, true) => ENOUGH * 3,
    };
    let is_random = span.len() >= SHORTEST && evidence(group) >= enough;
    (is_random && !is_alphabet(value)).then_some(span)
}

/// The oddity of the oddest stretch. Names have many signs and tokens few, so each costs.
fn evidence(group: &[Part]) -> i32 {
    let (mut best, mut sum, mut width) = (0, 0, 0);
    for part in group {
        let cost = match part.joint {
            // As in a licence key.
            Some(b'-') if part.span.len() == width && width >= 4 => 0,
            Some(b'+') => 0,
            _ if part.span.len().min(width) < 5 => 14,
            _ => 6,
        };
        sum = (sum - cost).clamp(0, 2 * ENOUGH) + part.oddity;
        (best, width) = (best.max(sum), part.span.len());
    }
    best
}

/// Without a label before it, or a version or a file's extension on either side.
fn trim<'a>(text: &[u8], mut group: &'a [Part]) -> &'a [Part] {
    let is_apart = |part: &Part, joint: Option<u8>| match joint {
        Some(b'+') => false,
        Some(b'.' | b':') => part.oddity < 8,
        _ => part.is_word(text, 2),
    };
    while let [first, next, ..] = group
        && is_apart(first, next.joint)
    {
        group = &group[1..];
    }
    while let [rest @ .., _, last] = group
        && is_apart(last, last.joint)
    {
        group = &group[..=rest.len()];
    }
    group
}

/// With the signs that base64 may start or end with, where nothing else could be meant by them.
fn with_edges(text: &[u8], span: Range<usize>) -> Range<usize> {
    let is_digit = |byte| b"+/-_".contains(&byte) && has_both_cases(after(text, span.start, 32));
    let mut start = span.start - run_back(before(text, span.start, 2), is_digit);
    let is_open = matches!(text[..start], [.., b'"' | b'\'' | b'=' | b'>' | b' ']);
    if !is_open || text[start..].starts_with(b"//") {
        start = span.start;
    }
    let mut end = span.end + run(after(text, span.end, 2), is_digit);
    end += run(after(text, end, 6), |byte| byte == b'=');
    let is_closed = text.get(end).is_none_or(|byte| b"\"'` \t\r\n<,;&\\)}".contains(byte));
    start..if is_closed { end } else { span.end }
}

fn starts_with_uuid(text: &[u8]) -> bool {
    let Some((uuid, rest)) = text.split_at_checked(36) else { return false };
    uuid.split_str("-").map(<[u8]>::len).eq([8, 4, 4, 4, 12])
        && look::parts(uuid).all(look::is_hexadecimal)
        && !rest.first().is_some_and(u8::is_ascii_alphanumeric)
        && uuid.iter().filter(|&&byte| byte == b'0').count() < 20
}

/// A whole value with the signs of a password generator, which elsewhere would be operators.
fn generated_password(text: &[u8], word: Range<usize>) -> Option<Range<usize>> {
    let name = run(&text[word.clone()], |byte| byte.is_ascii_uppercase() || byte == b'_');
    let is_setting = name > 0 && text.get(word.start + name) == Some(&b'=');
    let span = word.start + if is_setting { name + 1 } else { 0 }..word.end;
    let is_whole = match (&text[..span.start], &text[span.end..]) {
        ([.., open @ (b'"' | b'\'')], [close, ..]) => open == close,
        ([] | [.., b'\n' | b'='] | [.., b':' | b'=', b' '], [] | [b'\r' | b'\n', ..]) => true,
        ([.., b'>'], [b'<', b'/', ..]) => true,
        _ => false,
    };
    let value = &text[span.clone()];
    let is_query = value.split_once_str("=").is_some_and(|(name, _)| {
        name.iter().all(|byte| byte.is_ascii_lowercase() || b"&_-".contains(byte))
    });
    let is_password = is_whole
        && !is_query
        && value.len() <= LONGEST
        && value.trim_end_with(|last| last == '=').find_byteset("!@#$^&*=").is_some()
        && value.find_byteset(r"\:").is_none()
        && look::parts(value).map(oddity).sum::<i32>() > ENOUGH
        && !look::parts(value).next().is_some_and(|first| look::is_word(first, 2))
        && is_drawn(value, SHORTEST);
    is_password.then_some(span)
}
