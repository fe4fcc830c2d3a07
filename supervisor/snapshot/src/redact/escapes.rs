//! Finds tokens that follow an escape or have one inside: `\n`, `\/`, `\u002d`, `\x2d`, `\055`, `%2F`.

use std::ops::Range;

use super::files::Syntax;
use super::mask::{Finds, Piece};
use super::search;

pub(super) fn find(text: &[u8], word: Range<usize>, depth: u8, finds: &mut Finds) {
    let written = &text[word.clone()];
    if memchr::memchr2(b'\\', b'%', written).is_none() {
        return;
    }
    let plain: Vec<u8> = characters(written).map(|(byte, _)| byte).collect();
    if plain.len() == written.len() {
        return;
    }
    // The pieces come in order, so one walk turns all their offsets into the text's.
    let mut sizes = characters(written).map(|(_, size)| size);
    let (mut passed, mut at) = (0, word.start);
    let mut locate = |offset: usize| {
        at += sizes.by_ref().take(offset - passed).sum::<usize>();
        passed = offset;
        at
    };
    // An escaped word is a piece of some string, where only shapes and plain settings mean much.
    for piece in search(&plain, Syntax::Unknown, depth + 1).settle() {
        finds.0.push(Piece { span: locate(piece.span.start)..locate(piece.span.end), ..piece });
    }
}

/// Each byte that the word stands for, and how many bytes it is written with.
fn characters(mut written: &[u8]) -> impl Iterator<Item = (u8, usize)> {
    std::iter::from_fn(move || {
        let code = |a, b, size| Some((hexadecimal(a)? * 16 + hexadecimal(b)?, size));
        let escape = match *written {
            [b'%', a, b, ..] => code(a, b, 3),
            [b'\\', b'x', a, b, ..] => code(a, b, 4),
            [b'\\', b'u', b'0', b'0', a, b, ..] => code(a, b, 6),
            [b'\\', b'u', a, b, c, d, ..] => code(a, b, 6).and(code(c, d, 6)).and(Some((b' ', 6))),
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', ..] => {
                Some(((a - b'0') << 6 | (b - b'0') << 3 | (c - b'0'), 4))
            }
            [b'\\', b'n' | b'r', ..] => Some((b'\n', 2)),
            [b'\\', b't' | b'0' | b'b' | b'f' | b'v', ..] => Some((b' ', 2)),
            [b'\\', sign @ (b'/' | b'_' | b'-' | b'.' | b':' | b'='), ..] => Some((sign, 2)),
            _ => None,
        };
        let (byte, size) = escape.unwrap_or((*written.first()?, 1));
        written = &written[size..];
        Some((byte, size))
    })
}

fn hexadecimal(digit: u8) -> Option<u8> {
    char::from(digit).to_digit(16).and_then(|value| value.try_into().ok())
}
