//! Judges by its look whether a string was written by a person or drawn at random.
//!
//! A string is priced twice, in half bits: spelt as words and numbers, and spelt as noise. Its
//! oddity is how much dearer the words are.

use std::sync::OnceLock;

use aho_corasick::AhoCorasick;

/// What each letter of a word costs after the two before it. `examples/letter_costs.py` makes it.
const LETTERS: &[u8; 27 * 27 * ROW] = include_bytes!("letters.txt");
const ROW: usize = "ab ".len() + 27 + "\n".len();

/// The cost of a choice: to start another word, to write one in capitals, to take an alphabet.
const CHOICE: i32 = 6;
const DIGIT: i32 = 8;

/// A word of AWS's examples, and parts of those that other vendors print in their manuals.
static EXAMPLES: AnyOf = AnyOf::new(
    "EXAMPLE 4eC39HqLyjWD BQokikJOvBiI 16C7e42F292c Eby8vdM02xNO C2y6yDjf5 QWxhZGRpbjpvcGVu \
    eyJzdWIiOiIxMjM0NTY3ODkw",
);

/// What people type to fill a token's place.
static FILLERS: AnyOf = AnyOf::new("xxxxxxxx 123456789 abcdefgh");

/// Strings to look for in any letter case, with a space between them.
pub(super) struct AnyOf(&'static str, OnceLock<AhoCorasick>);

impl AnyOf {
    pub(super) const fn new(strings: &'static str) -> Self {
        Self(strings, OnceLock::new())
    }

    pub(super) fn is_in(&self, text: &[u8]) -> bool {
        let build = || AhoCorasick::builder().ascii_case_insensitive(true).build(self.0.split(' '));
        self.1.get_or_init(|| build().expect("the strings are few and short")).is_match(text)
    }
}

/// For a run of letters and digits. A word scores about -2 a letter, and noise about 5.
pub(super) fn oddity(part: &[u8]) -> i32 {
    if is_number(part) {
        return -CHOICE;
    }
    let whole = oddity_as_a_whole(part);
    if part.len() <= 16 || whole > 100 {
        return whole;
    }
    // Hexadecimal is cheap noise, which one letter of a prefix such as `0x` or `SK` makes dear.
    let stretches = part.split(|byte| !byte.is_ascii_hexdigit());
    let long = stretches.filter(|digits| digits.len() >= 16 && !is_number(digits));
    long.map(oddity_as_a_whole).fold(whole, i32::max)
}

fn oddity_as_a_whole(part: &[u8]) -> i32 {
    let has = |test: fn(&u8) -> bool| part.iter().fold(false, |found, byte| found | test(byte));
    let is_mixed = has_both_cases(part);
    let has_digit = has(u8::is_ascii_digit);
    let tenths_each = match (is_mixed, has_digit) {
        (false, true) if is_hexadecimal(part) => 80,
        (true, true) if is_hexadecimal(part) => 90,
        (false, false) => 94,
        (false, true) => 103,
        (true, false) => 114,
        (true, true) => 119,
    };
    let mut as_words = -CHOICE as i64;
    for piece in pieces(part) {
        as_words += i64::from(CHOICE)
            + match piece[piece.len() - 1] {
                b'0'..=b'9' => i64::from(DIGIT) * piece.len() as i64,
                b'A'..=b'Z' if is_mixed => i64::from(CHOICE) + word_cost(piece),
                _ => word_cost(piece),
            };
    }
    let as_noise = i64::from(CHOICE) + part.len() as i64 * tenths_each / 10;
    (as_words - as_noise).clamp(-1000, 1000) as i32
}

fn word_cost(word: &[u8]) -> i64 {
    let (mut cost, mut earlier, mut last) = (0, 0, 0);
    // The low bits of a letter are its place in the alphabet, in either case.
    for symbol in word.iter().map(|letter| usize::from(letter & 31)).chain([0]) {
        let usual = LETTERS[(earlier * 27 + last) * ROW + "ab ".len() + symbol] - b'0';
        cost += i64::from(if (earlier, last) == (symbol, symbol) { 2 } else { usual });
        (earlier, last) = (last, symbol);
    }
    cost
}

/// The words and numbers of a part in any style: `dbPassword2`, `APIKey`.
pub(super) fn pieces(mut part: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let capitals = run(part, |byte| byte.is_ascii_uppercase());
        let length = match run(&part[capitals..], |byte| byte.is_ascii_lowercase()) {
            0 if capitals == 0 => run(part, |byte| byte.is_ascii_digit()),
            1.. if capitals > 1 => capitals - 1,
            small => capitals + small,
        };
        part.split_off(..length).filter(|piece| !piece.is_empty())
    })
}

/// The runs of letters and digits.
pub(super) fn parts(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|byte| !byte.is_ascii_alphanumeric()).filter(|part| !part.is_empty())
}

/// As programs write them: `12`, `5e10`, `7UL`, `0xFF00`. Hexadecimal beyond 64 bits may be a key.
pub(super) fn is_number(part: &[u8]) -> bool {
    let number = &part[..part.len() - run_back(part, |byte| b"uUlLn".contains(&byte)).min(3)];
    match number {
        [b'0', b'x' | b'X', digits @ ..] => digits.len() <= 16 && is_hexadecimal(digits),
        [b'0'..=b'9', ..] => number.iter().filter(|byte| !byte.is_ascii_digit()).nth(1).is_none(),
        _ => false,
    }
}

/// Whether a part reads as words, perhaps with numbers, and starts with so many letters at least.
pub(super) fn is_word(part: &[u8], letters: usize) -> bool {
    part.get(..letters).is_some_and(|start| start.iter().all(u8::is_ascii_alphabetic))
        && oddity(part) < 0
}

/// For a string that is suspected already. One that is not needs more; see `random`.
pub(super) fn is_random(text: &[u8]) -> bool {
    let odd_signs = text.iter().filter(|byte| b"!@#$%^&*+~?".contains(byte)).take(8).count();
    parts(text).map(|part| i64::from(oddity(part))).sum::<i64>() + 4 * odd_signs as i64 >= 8
        && !is_alphabet(text)
}

/// A table of digits names each once, and mostly in order.
pub(super) fn is_alphabet(text: &[u8]) -> bool {
    let mut seen = [false; 256];
    text.iter().all(|&byte| !std::mem::replace(&mut seen[usize::from(byte)], true))
        && text.array_windows().filter(|&&[a, b]| a.wrapping_add(1) == b).count() * 2 > text.len()
}

/// Whether something in a token's shape is a manual's stand-in for one.
pub(super) fn is_stand_in(token: &[u8]) -> bool {
    let start = &token[..token.len().min(128)];
    let filler = start.iter().filter(|byte| b"xX0".contains(byte)).count();
    let oddities = || parts(start).map(oddity);
    filler * 5 > start.len() * 3
        || EXAMPLES.is_in(start)
        // An account's number may be made up beside a secret that is not.
        || parts(start).max_by_key(|part| part.len()).is_some_and(|part| FILLERS.is_in(part))
        || (oddities().all(|oddity| oddity < 8) && oddities().sum::<i32>() < -16)
}

pub(super) fn has_both_cases(text: &[u8]) -> bool {
    text.iter().any(u8::is_ascii_uppercase) && text.iter().any(u8::is_ascii_lowercase)
}

pub(super) fn is_hexadecimal(text: &[u8]) -> bool {
    text.iter().all(u8::is_ascii_hexdigit)
}

/// The length of the run at the start of `text` whose bytes pass the test.
pub(super) fn run(text: &[u8], test: impl Fn(u8) -> bool) -> usize {
    text.iter().take_while(|&&byte| test(byte)).count()
}

/// The length of the run at the end of `text` whose bytes pass the test.
pub(super) fn run_back(text: &[u8], test: impl Fn(u8) -> bool) -> usize {
    text.iter().rev().take_while(|&&byte| test(byte)).count()
}

pub(super) fn is_in_identifier(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// So many bytes before a place, or all that there are.
pub(super) fn before(text: &[u8], at: usize, most: usize) -> &[u8] {
    &text[at.saturating_sub(most)..at]
}

/// So many bytes from a place on, or all that there are.
pub(super) fn after(text: &[u8], at: usize, most: usize) -> &[u8] {
    &text[at..text.len().min(at + most)]
}
