//! Finds secrets inside base64, and masks the characters that encode them.

use std::ops::Range;

use super::files::Syntax;
use super::look::{Alphabet, has_both_cases, run};
use super::mask::{Finds, Piece, Rule};
use super::words::SHORTEST;
use super::{keys, search};

/// Both the standard alphabet and the one for URLs.
static BASE64: Alphabet = Alphabet::alphanumeric_and(b"+/-_");

/// Where no more than this many encoded bytes surround the secrets, the whole run is masked. Where
/// more do, they stay, so that a token cannot be used to hide an encoded script.
const WRAPPING: usize = 64;

/// Searches each run of base64 that starts in the word, and returns where the last one ends. That
/// is past the word if the run goes on over the next lines.
pub(super) fn find(text: &[u8], word: Range<usize>, depth: u8, finds: &mut Finds) -> usize {
    let mut at = word.start;
    while at < word.end {
        let first = at..at + run(&text[at..], |byte| BASE64.has(byte));
        at = first.end + 1;
        if first.len() >= SHORTEST && has_both_cases(&text[first.clone()]) {
            let lines = lines(text, first);
            at = lines.last().map_or(at, |last| last.end + 1);
            find_in(text, &lines, depth, Some(WRAPPING), finds);
            // What looks wrapped may as well be a list of separate values.
            for line in lines.chunks(1).filter(|line| lines.len() > 1 && line[0].len() >= SHORTEST)
            {
                find_in(text, line, depth, None, finds);
            }
        }
    }
    at
}

/// A run and, if it is wrapped as encoders do it, the lines that continue it.
fn lines(text: &[u8], first: Range<usize>) -> Vec<Range<usize>> {
    let width = first.len();
    let mut lines = vec![first];
    while let Some(last) =
        lines.last().filter(|last| last.len() == width && (60..=128).contains(&width))
    {
        let gap = run(&text[last.end..], |byte| byte.is_ascii_whitespace());
        let start = last.end + gap;
        let end = start + run(&text[start..], |byte| BASE64.has(byte));
        let ends_line = text.get(end).is_none_or(|byte| b"\r\n=\"'`<".contains(byte));
        if !text[last.end..start].contains(&b'\n')
            || !ends_line
            || !(1..=width).contains(&(end - start))
        {
            break;
        }
        lines.push(start..end);
    }
    lines
}

fn find_in(
    text: &[u8],
    lines: &[Range<usize>],
    depth: u8,
    wrapping: Option<usize>,
    finds: &mut Finds,
) {
    let digits: Vec<u8> =
        lines.iter().flat_map(|line| &text[line.clone()]).map(|&byte| digit(byte)).collect();
    if digits.len() >= 60 && keys::is_binary_key(&decode(&digits[..48])) {
        return finds.add_pieces(keys::RULE, locate(text, lines, 0..digits.len()));
    }
    // What stands before the base64, such as a URL's path, may shift it by up to three characters.
    for shift in 0..4 {
        for stretch in stretches(&digits[shift..]) {
            for (rule, span) in
                secrets(&digits, shift + stretch.start..shift + stretch.end, depth, wrapping)
            {
                finds.add_pieces(rule, locate(text, lines, span));
            }
        }
    }
}

/// The digits to mask for the secrets that one stretch encodes.
fn secrets(
    digits: &[u8],
    stretch: Range<usize>,
    depth: u8,
    wrapping: Option<usize>,
) -> Vec<(Rule, Range<usize>)> {
    let bytes = decode(&digits[stretch.clone()]);
    // Without its NULs, UTF-16 reads as ASCII.
    let plain: Vec<u8> = bytes.iter().copied().filter(|&byte| byte != 0).collect();
    let pieces = search(&plain, Syntax::Unknown, depth + 1).settle();
    let hidden: usize = pieces.iter().map(|piece| piece.span.len()).sum();
    let others = (digits.len() - stretch.len()) + (plain.len() - hidden);
    if let Some(main) = pieces.iter().max_by_key(|piece| piece.span.len())
        && wrapping.is_some_and(|wrapping| others <= wrapping + hidden / 8)
    {
        return vec![(main.rule, 0..digits.len())];
    }
    // The pieces come in order, so one walk finds where each was before the NULs went.
    let mut sources = (0..bytes.len()).filter(|&at| bytes[at] != 0).enumerate().peekable();
    let mut source = |offset| {
        while sources.next_if(|&(at, _)| at < offset).is_some() {}
        sources.peek().map_or(bytes.len(), |&(_, source)| source)
    };
    let in_digits = |Piece { rule, span, .. }| {
        let (start, end) = (source(span.start), source(span.end - 1) + 1);
        (rule, stretch.start + start * 4 / 3..stretch.start + (end * 4).div_ceil(3))
    };
    pieces.into_iter().map(in_digits).collect()
}

/// The parts that decode to ASCII, each with a group to spare on both sides.
fn stretches(digits: &[u8]) -> impl Iterator<Item = Range<usize>> {
    // These are the top bits of a group's three bytes.
    let is_ascii = |group: &[u8; 4]| group[0] & 32 == 0 && group[1] & 8 == 0 && group[2] & 2 == 0;
    let mut end = 0;
    digits.as_chunks().0.split(move |group| !is_ascii(group)).filter_map(move |groups| {
        let start = end;
        end += 4 * (groups.len() + 1);
        (groups.len() >= 5).then(|| start.saturating_sub(4)..end.min(digits.len()))
    })
}

/// Where the digits of a span stand in the text, with the padding if it reaches their end.
fn locate<'a>(
    text: &'a [u8],
    lines: &'a [Range<usize>],
    span: Range<usize>,
) -> impl Iterator<Item = Range<usize>> + 'a {
    let width = lines[0].len();
    (span.start / width..span.end.div_ceil(width)).map(move |index| {
        let line = &lines[index];
        let end = line.end.min(line.start + span.end - index * width);
        let padding = run(&text[end..text.len().min(end + 2)], |byte| byte == b'=');
        line.start + span.start.saturating_sub(index * width)..end + padding
    })
}

fn digit(byte: u8) -> u8 {
    match byte {
        b'A'..=b'Z' => byte - b'A',
        b'a'..=b'z' => byte - b'a' + 26,
        b'0'..=b'9' => byte - b'0' + 52,
        b'+' | b'-' => 62,
        _ => 63,
    }
}

/// Unlike a library's decoder, this takes any run: mixed alphabets, cut anywhere.
fn decode(digits: &[u8]) -> Vec<u8> {
    let byte = |(at, &[a, b]): (usize, &[u8; 2])| {
        (at % 4 < 3).then(|| a << (2 + at % 4 * 2) | b >> (4 - at % 4 * 2))
    };
    digits.array_windows().enumerate().filter_map(byte).collect()
}
