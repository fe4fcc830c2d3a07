//! What may be said of a masked value without giving it away.

use std::fmt;

/// A masked value's length and alphabet. It reads `32 characters, hexadecimal`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Shape {
    /// In bytes, without whatever wraps its lines.
    pub length: usize,
    /// The narrowest that holds it.
    pub alphabet: Alphabet,
}

/// The characters of a value. Each holds those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Alphabet {
    /// `0-9`
    #[default]
    Digits,
    /// With `a-f`, in either case.
    Hexadecimal,
    /// With every letter.
    Alphanumeric,
    /// With `+ / = - _`.
    Base64,
    /// Anything.
    Any,
}

impl Shape {
    pub(super) fn of(value: &[u8]) -> Self {
        let narrowest = |byte: &u8| match byte {
            b'0'..=b'9' => Alphabet::Digits,
            b'a'..=b'f' | b'A'..=b'F' => Alphabet::Hexadecimal,
            b'g'..=b'z' | b'G'..=b'Z' => Alphabet::Alphanumeric,
            b'+' | b'/' | b'=' | b'-' | b'_' => Alphabet::Base64,
            _ => Alphabet::Any,
        };
        Self {
            length: value.len(),
            alphabet: value.iter().map(narrowest).max().unwrap_or_default(),
        }
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let alphabet = match self.alphabet {
            Alphabet::Digits => "digits",
            Alphabet::Hexadecimal => "hexadecimal",
            Alphabet::Alphanumeric => "letters and digits",
            Alphabet::Base64 => "base64's alphabet",
            Alphabet::Any => "with other signs",
        };
        write!(out, "{} characters, {alphabet}", self.length)
    }
}
