//! Tells which random runs are base64 that holds a secret.

use std::ops::Range;

use super::keys;
use super::look::{has_both_cases, is_random, run};
use super::mask::{Finds, Rule};
use super::search::Search;

/// Searches a run and the lines that continue it, and returns where they end.
pub(super) fn find(search: &Search, first: Range<usize>, finds: &mut Finds) -> usize {
    let lines = lines(search.text, first);
    let end = lines[lines.len() - 1].end;
    if has_both_cases(&search.text[lines[0].clone()]) {
        let written: Vec<u8> =
            lines.iter().flat_map(|line| &search.text[line.clone()]).copied().collect();
        // Dots join values that are encoded one by one.
        let rules = written.split(|&byte| byte == b'.').filter_map(|value| rule_in(search, value));
        if let Some(rule) = rules.max_by_key(|rule| rule.certainty) {
            finds.add_pieces(rule, lines);
        }
    }
    end
}

/// A run and, if it is wrapped as encoders do it, the lines that continue it.
fn lines(text: &[u8], first: Range<usize>) -> Vec<Range<usize>> {
    let width = first.len();
    let mut lines = vec![first];
    while let Some(last) = lines.last()
        && (last.len() == width && (60..=128).contains(&width) && text[last.end - 1] != b'=')
    {
        let start = last.end + run(&text[last.end..], |byte| byte.is_ascii_whitespace());
        let is_digit = |byte: u8| byte.is_ascii_alphanumeric() || b"+/-_=".contains(&byte);
        let end = start + run(&text[start..], is_digit);
        let ends_line = text.get(end).is_none_or(|byte| b"\r\n\"'`<".contains(byte));
        let length = end - start;
        let is_below = text[last.end..start].contains(&b'\n');
        let is_encoded = text[start..end].ends_with(b"=") || is_random(&text[start..end]);
        if !(is_below && ends_line && is_encoded && length <= width) {
            break;
        }
        lines.push(start..end);
    }
    lines
}

/// The surest rule that finds something in what a value decodes to.
fn rule_in(search: &Search, value: &[u8]) -> Option<Rule> {
    if value.len() >= 60 && keys::is_binary_key(&decode(&value[..48])) {
        return Some(keys::RULE);
    }
    // What stands before the base64, such as a label, may shift it by up to three characters.
    let shifted = (0..4).filter_map(|shift| value.get(shift..));
    // These are the top bits of a group's three bytes.
    let is_ascii = |&[a, b, c, _]: &[u8; 4]| digit(a) & 32 | digit(b) & 8 | digit(c) & 2 == 0;
    let has_text = |value: &&[u8]| {
        value.as_chunks().0.split(|group| !is_ascii(group)).any(|groups| groups.len() >= 6)
    };
    let found = shifted.filter(has_text).flat_map(|value| {
        // Without its NULs, UTF-16 reads as ASCII.
        let mut plain = decode(value);
        plain.retain(|&byte| byte != 0);
        (search.decoded)(&plain)
    });
    found.map(|piece| piece.rule).max_by_key(|rule| rule.certainty)
}

fn digit(byte: u8) -> u8 {
    match byte {
        b'A'..=b'Z' => byte - b'A',
        b'a'..=b'z' => byte - b'a' + 26,
        b'0'..=b'9' => byte - b'0' + 52,
        b'+' | b'-' => 62,
        b'=' => 0,
        _ => 63,
    }
}

/// Unlike a library's decoder, this takes any run: mixed alphabets, cut anywhere.
pub(super) fn decode(value: &[u8]) -> Vec<u8> {
    let byte = |(at, &[a, b]): (usize, &[u8; 2])| {
        (at % 4 < 3).then(|| digit(a) << (2 + at % 4 * 2) | digit(b) >> (4 - at % 4 * 2))
    };
    value.array_windows().enumerate().filter_map(byte).collect()
}
