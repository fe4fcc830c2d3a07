//! Judges whether what stands in a secret's place looks like a secret, and not like words or code.

use std::ops::Range;

use bstr::ByteSlice;

use super::files::listed;
use super::look::{
    AnyOf, after, has_both_cases, is_in_identifier, is_random, is_stand_in, is_word, oddity, parts,
    run,
};
use super::notation::is_notation;

/// No longer value is a password. A longer token is found as a random run.
pub(super) const LONGEST: usize = 256;

/// What a place promises, from the surest down. The less sure, the more its value must look it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    /// Whatever stands here is a password, as in a URL.
    Login,
    /// Several words, or a password.
    Phrase,
    /// Something that a person may have chosen.
    Password,
    /// The same, but often the name of a stored secret.
    Secret,
    /// Something drawn at random.
    Token,
    /// The same, but it may open nothing.
    Key,
}

const STOCK_WORDS: &str = "password passwd pass pwd pw secret token key user username test foo bar \
    baz foobar xxx abc none null empty mypassword mypass mysecret postgres mysql root admin guest \
    x-oauth-basic";

/// Parts of placeholders, of algorithms' names, and of values that are encrypted or hashed.
static PLACEHOLDERS: AnyOf = AnyOf::new(
    "example changeme change_me change-me changeit changethis your \
    placeholder dummy sample redacted replace insert fixme xxxxxx *** ... … notreal not-real hmac \
    enc[ enc( ej[1 encrypted: $2a$ $2b$ $2y$ $argon2",
);

/// What opens a substitution, a template's field, a comment or an escape, or ends a comment.
static CODE: AnyOf = AnyOf::new(r"${ #{ {{ ` /* */ <!-- --> \u \x");

impl Kind {
    /// Where the secret starts in a value, if there is one. A label such as `sk_live_` stays.
    pub(super) fn secret_in(self, value: &[u8]) -> Option<usize> {
        if !(3..=LONGEST).contains(&value.len()) {
            return None;
        }
        let is_whole = match self {
            _ if value.contains(&b' ') => self <= Self::Password && self.is_phrase(value),
            Self::Login => !listed(STOCK_WORDS, value) && !is_template(value),
            Self::Phrase => is_chosen(value) || self.is_phrase(value) || is_drawn(value, 8),
            Self::Password => is_chosen(value) || is_drawn(value, 8),
            Self::Secret => is_chosen(value) && !is_type(value),
            Self::Token | Self::Key => false,
        };
        let label = if is_whole { 0 } else { label(value) };
        let is_public = value.starts_with(b"pk_") || value.starts_with(b"pk.");
        let is_unbroken = || parts(&value[label..]).any(|part| part.len() >= 6);
        let is_token =
            || !is_public && is_unbroken() && is_drawn(&value[label..], 12) && !is_stand_in(value);
        let is_harmless = || is_placeholder(value) || is_code(value) || is_notation(value);
        ((is_whole || is_token()) && !is_harmless()).then_some(label)
    }

    /// A passphrase, a wallet's seed, or a mail provider's four groups of four letters.
    fn is_phrase(self, value: &[u8]) -> bool {
        let words = || value.split(|byte| b" -".contains(byte));
        let is_drawn = || words().map(<[u8]>::len).eq([4; 4]) && is_random(value);
        words().all(|word| word.len() >= 3 && word.iter().all(u8::is_ascii_lowercase))
            && (is_drawn() || (self == Self::Phrase && words().count() >= 4))
    }
}

/// The length of the label that a token starts with: plain pieces, of which the last is a word.
fn label(value: &[u8]) -> usize {
    let (mut length, mut at) = (0, 0);
    while let letters @ 2.. = run(&value[at..], |byte| byte.is_ascii_alphanumeric())
        && let (piece, [b'_' | b'-' | b':', ..]) = value[at..].split_at(letters)
        && (is_word(piece, 2) || piece.iter().all(u8::is_ascii_lowercase))
    {
        at += letters + 1;
        length = if is_word(piece, 2) { at } else { length };
    }
    length
}

/// A sign that password rules ask for. The signs of rules, paths and calls are not among those.
pub(super) fn is_sign(byte: &u8) -> bool {
    b"!@#$%^&*+~".contains(byte)
}

/// What manuals write for a password: `secret`, `pass123`.
pub(super) fn is_stock(value: &[u8]) -> bool {
    listed(STOCK_WORDS, value.trim_end_with(|last| !last.is_ascii_alphabetic()))
}

/// Letters with digits or signs among them, as password rules demand.
pub(super) fn is_chosen(value: &[u8]) -> bool {
    let unpadded = value.trim_end_with(|last| last == '=');
    let is_version = matches!(value, [b'0'..=b'9', b'.', ..] | [_, b'0'..=b'9', b'.', ..]);
    (6..=48).contains(&value.len())
        && value[0].is_ascii_alphanumeric()
        && unpadded
            .iter()
            .all(|byte| !byte.is_ascii_punctuation() || is_sign(byte) || b"_-.?".contains(byte))
        && value.iter().filter(|byte| byte.is_ascii_alphanumeric()).count() * 2 >= value.len()
        && (value.iter().any(u8::is_ascii_digit) || value[..value.len() - 1].iter().any(is_sign))
        && !value.contains_str("&&")
        && !is_version
        && !is_name(value)
}

/// Noise, with no word in it but what chance would put there.
pub(super) fn is_drawn(value: &[u8], shortest: usize) -> bool {
    value.len() >= shortest
        && value.iter().all(|byte| byte.is_ascii_graphic() && !b"\"'`".contains(byte))
        && value.iter().filter(|byte| byte.is_ascii_alphanumeric()).count() * 2 > value.len()
        && is_random(value)
        && !parts(value).any(|part| is_word(part, 6))
        && parts(value).filter(|part| is_word(part, 4)).count() <= value.len() / 40
        && !is_code(value)
}

/// Several words with separators between them: `min-length-8`, `DB_LOGIN_2`, `config.db2Url`.
pub(super) fn is_name(value: &[u8]) -> bool {
    value.iter().all(|&byte| is_in_identifier(byte) || b"-.".contains(&byte))
        && (!has_both_cases(value) || value.contains(&b'.'))
        && parts(value).filter(|part| is_word(part, 2)).count() >= 2
}

/// Words with a number among them, not after them: `V1SecretSource`, `utf8mb`.
pub(super) fn is_type(value: &[u8]) -> bool {
    value.iter().all(u8::is_ascii_alphanumeric)
        && value.last().is_some_and(u8::is_ascii_lowercase)
        && oddity(value) < 0
}

fn is_placeholder(value: &[u8]) -> bool {
    PLACEHOLDERS.is_in(value) || value.iter().all(|byte| *byte == value[0])
}

/// What a template puts a password in the place of: `<password>`, `%s`, `DB_LOGIN`, `db_password`.
fn is_template(value: &[u8]) -> bool {
    let is_capitals = !value.iter().any(u8::is_ascii_lowercase);
    let is_variable =
        is_name(value) && value.contains(&b'_') && (is_capitals || parts(value).any(is_stock));
    matches!(value, [b'<' | b'[' | b'{' | b'%' | b'_', .., b'>' | b']' | b'}' | b'%' | b'_' | b's'])
        || is_variable
}

/// Whether a value refers to a variable, or could run.
pub(super) fn is_code(value: &[u8]) -> bool {
    let is_variable = |at: usize| {
        let rest = after(value, at + 1, 32);
        let name = &rest[..run(rest, is_in_identifier)];
        let is_capitals = name.len() >= 3
            && name[0].is_ascii_uppercase()
            && !name.iter().any(u8::is_ascii_lowercase);
        let is_whole = at == 0 && name.len() + 1 == value.len() && !is_random(name);
        !value[..at].last().is_some_and(u8::is_ascii_alphanumeric)
            && (is_capitals || is_whole || is_word(name, 3))
    };
    let closed = &value[..value.rfind_byte(b')').unwrap_or(0)];
    CODE.is_in(value)
        || closed.array_windows().any(|pair| matches!(pair, [b'$' | b'<' | b'%', b'(']))
        || memchr::memchr_iter(b'$', value).any(is_variable)
}

fn is_separator(byte: u8) -> bool {
    b";|&".contains(&byte)
}

/// What may be masked of a password that stands unquoted in what may be a command line. If a shell
/// would find commands in it, as in `x&&reboot&&`, that is only its start and its random runs.
pub(super) fn around_commands(text: &[u8], password: Range<usize>) -> Vec<Range<usize>> {
    let value = &text[password.clone()];
    let steps = || value.split(|&byte| is_separator(byte));
    let mut between = steps().skip(1).take(steps().count().saturating_sub(2));
    if command_in(value).is_none() && !between.any(|step| parts(step).any(|it| is_word(it, 2))) {
        return vec![password];
    }
    let mut secrets = Vec::new();
    let mut at = password.start;
    for step in steps() {
        let is_noise = has_both_cases(step) && is_drawn(step, 4);
        if is_noise || is_drawn(step, 10) || (at == password.start && is_chosen(step)) {
            secrets.push(at..at + step.len());
        }
        at += step.len() + 1;
    }
    secrets
}

/// Where in an unquoted value a shell would start a command, as in `x;reboot`.
pub(super) fn command_in(value: &[u8]) -> Option<usize> {
    (0..value.len().min(LONGEST)).filter(|&at| is_separator(value[at])).find(|&at| {
        let rest = after(value, at, LONGEST);
        let rest = &rest[run(rest, is_separator)..];
        let name = run(rest, |byte| byte.is_ascii_lowercase() || b"./".contains(&byte));
        let name = name + run(&rest[name..], |byte| name > 3 && byte.is_ascii_digit());
        name >= 2 && rest.get(name).is_none_or(|next| b" \t;|&<>$-_".contains(next))
    })
}
