//! Judges by its look whether a string was written by a person or drawn at random.

use bstr::ByteSlice;

/// For each letter, those that commonly follow it in English and in identifiers.
const FOLLOWERS: [&str; 26] = [
    "bcdfgiklmnprstuvwxy",
    "aeijlorsuy",
    "acehiklortu",
    "adeiorsu",
    "abcdefglmnpqrstvwxy",
    "aefilortu",
    "aehilnorsu",
    "aeiortu",
    "abcdefglmnoprstvxz",
    "aeosu",
    "aeis",
    "adeilostuy",
    "abeimopsu",
    "acdefgiklnostuvy",
    "abcdfgiklmnoprstuvwx",
    "aehiloprstu",
    "u",
    "acdegikmnorstuvy",
    "acehiklopstuy",
    "acehiloprstuy",
    "abcdefgilmnprst",
    "aeio",
    "aehinor",
    "aeipt",
    "enops",
    "ae",
];

/// How many in a hundred of the neighbouring letters and digits could stand together in a word.
/// Names and prose score about 90, random letters and digits about 15.
pub(super) fn wordiness(text: &[u8]) -> usize {
    let (mut natural, mut pairs) = (0, 0);
    for part in text.split(|byte| !byte.is_ascii_alphanumeric()) {
        let is_capitals = !part.iter().any(u8::is_ascii_lowercase);
        for &[a, b] in part.array_windows() {
            pairs += 1;
            natural += usize::from((is_capitals || b.is_ascii_lowercase()) && follows(a, b));
        }
    }
    (natural * 100).checked_div(pairs).unwrap_or(100)
}

fn follows(a: u8, b: u8) -> bool {
    let followers = FOLLOWERS.get(usize::from(a.to_ascii_lowercase().wrapping_sub(b'a')));
    followers.is_some_and(|followers| followers.as_bytes().contains(&b.to_ascii_lowercase()))
}

pub(super) fn is_random(text: &[u8]) -> bool {
    wordiness(text) < 58
}

pub(super) fn has_both_cases(text: &[u8]) -> bool {
    text.iter().any(u8::is_ascii_uppercase) && text.iter().any(u8::is_ascii_lowercase)
}

/// Whether something in a token's shape is a manual's stand-in for one.
pub(super) fn is_stand_in(token: &[u8]) -> bool {
    let filler = token.iter().filter(|byte| b"xX0".contains(byte)).count();
    filler * 5 > token.len() * 3
        || (token.len() < 100
            && ["EXAMPLE", "xxxxxxxxxx", "XXXXXXXXXX"].iter().any(|word| token.contains_str(word)))
        || (token.iter().any(|byte| !matches!(byte, b'A'..=b'Z' | b'0'..=b'9'))
            && wordiness(token) >= 80)
}

/// The length of the run at the start of `text` whose bytes pass the test.
pub(super) fn run(text: &[u8], test: impl Fn(u8) -> bool) -> usize {
    text.iter().take_while(|&&byte| test(byte)).count()
}

/// The length of the run at the end of `text` whose bytes pass the test.
pub(super) fn run_back(text: &[u8], test: impl Fn(u8) -> bool) -> usize {
    text.iter().rev().take_while(|&&byte| test(byte)).count()
}

/// A set of bytes that is quick to ask: the ASCII letters and digits, and some more.
pub(super) struct Alphabet([bool; 256]);

impl Alphabet {
    pub(super) const fn alphanumeric_and(more: &[u8]) -> Self {
        let mut members = [false; 256];
        let mut index = 0;
        while index < members.len() {
            members[index] |= (index as u8).is_ascii_alphanumeric();
            if index < more.len() {
                members[more[index] as usize] = true;
            }
            index += 1;
        }
        Self(members)
    }

    pub(super) fn has(&self, byte: u8) -> bool {
        self.0[usize::from(byte)]
    }
}
