//! Tells text from binary data.

use std::borrow::Cow;

/// The bytes as text that can be searched, or `None` for binary data.
///
/// UTF-16 becomes UTF-8. Anything without a NUL is text as it stands, whatever its encoding, so a
/// false byte-order mark cannot turn a script into noise.
pub fn as_text(bytes: &[u8]) -> Option<Cow<'_, [u8]>> {
    let Some(first_nul) = memchr::memchr(0, bytes) else { return Some(Cow::Borrowed(bytes)) };
    let decoded = match bytes {
        [0xFF, 0xFE, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xFE, 0xFF, rest @ ..] => utf16(rest, u16::from_be_bytes),
        // Without a byte-order mark, the first NUL is the high half of an ASCII character.
        _ if first_nul % 2 == 1 => utf16(bytes, u16::from_le_bytes).filter(mostly_ascii),
        _ => utf16(bytes, u16::from_be_bytes).filter(mostly_ascii),
    };
    decoded.map(|text| Cow::Owned(text.into_bytes()))
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Option<String> {
    let (units, []) = bytes.as_chunks() else { return None };
    let characters = char::decode_utf16(units.iter().copied().map(unit));
    characters.map(|character| character.ok().filter(|&character| character != '\0')).collect()
}

/// Most even-sized data is valid UTF-16, but only real text comes out as Latin letters.
#[expect(clippy::ptr_arg, reason = "it is the predicate of an `Option<String>`")]
fn mostly_ascii(text: &String) -> bool {
    let plain = text.bytes().filter(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace());
    plain.count() * 2 > text.chars().count()
}
