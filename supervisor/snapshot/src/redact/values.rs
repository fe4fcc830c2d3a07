//! Judges whether what stands in a secret's place looks like a secret.

use bstr::ByteSlice;

use super::files::listed;
use super::look::{has_both_cases, is_random, is_stand_in, run, run_back, wordiness};
use super::references::{is_code, is_placeholder, is_pointer};

/// Only so much of a value's start is weighed.
pub(super) const WEIGHED: usize = 128;

/// What a place promises, from the surest down. The less sure, the more its value must look it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    /// Whatever stands here is a password, as in a URL.
    Login,
    /// Something that a person may have chosen.
    Password,
    /// The same, but often the name of a stored secret.
    Secret,
    /// Something drawn at random.
    Token,
    /// Perhaps no secret at all.
    Unsure,
    /// Most often none. Digests and ids, which have one letter case, do not count.
    Faint,
}

const STOCK_WORDS: &str = "password passwd pass pwd pw secret token key user username test foo bar \
    baz foobar xxx abc none null empty mypassword mypass mysecret postgres mysql root admin guest \
    x-oauth-basic";

impl Kind {
    pub(super) fn admits(self, whole: &[u8]) -> bool {
        let value = &whole[..whole.len().min(WEIGHED)];
        if value.contains(&b' ') {
            return self <= Self::Password && is_phrase(whole);
        }
        let fits = match self {
            Self::Login => value.len() >= 3 && !listed(STOCK_WORDS, value) && !is_constant(value),
            Self::Password => is_chosen(value) || is_drawn(value, 8) || is_phrase(value),
            Self::Secret => {
                (is_chosen(value) && !is_name(value) && !is_type(value)) || is_drawn(value, 12)
            }
            Self::Token => is_drawn(value, 12) && is_token(value),
            Self::Unsure => {
                is_drawn(value, 20) && is_token(value) && !is_uuid(value) && !is_alphabet(value)
            }
            Self::Faint => value.len() >= 24 && has_both_cases(value) && Self::Unsure.admits(value),
        };
        fits && !is_placeholder(value) && !is_pointer(value) && !is_code(whole)
    }
}

/// Letters with digits or signs among them, as password rules demand.
fn is_chosen(value: &[u8]) -> bool {
    let is_sign = |byte: &u8| b"!@#$%^&*+~".contains(byte);
    let inner = value.strip_suffix(b"*").unwrap_or(value).get(1..).unwrap_or_default();
    value.len() >= 6
        && value.iter().filter(|byte| byte.is_ascii_alphanumeric()).count() * 2 >= value.len()
        && (value.iter().any(u8::is_ascii_digit) || inner.iter().any(is_sign))
        && !is_constant(value)
        && !is_member(value)
        && !is_version(value)
        && !is_colour(value)
        && !value.strip_prefix(b"*").is_some_and(is_name)
}

fn is_drawn(value: &[u8], shortest: usize) -> bool {
    let digits = value.iter().filter(|byte| byte.is_ascii_digit()).count();
    let letters = value.iter().filter(|byte| byte.is_ascii_alphabetic()).count();
    let is_hexadecimal = value.iter().all(u8::is_ascii_hexdigit);
    value.len() >= shortest
        && value.is_ascii()
        && letters > if is_hexadecimal { 0 } else { value.len() / 8 }
        && (letters + digits) * 2 > value.len()
        && (is_hexadecimal || !is_name(value))
        && if digits > 0 {
            is_hexadecimal || is_random(value)
        } else {
            wordiness(value) < 45 && (has_both_cases(value) || value.len() >= 16)
        }
}

fn is_token(value: &[u8]) -> bool {
    value.iter().all(|byte| byte.is_ascii_alphanumeric() || br"_-+/=.~:|%!@#$^&*\".contains(byte))
        && !is_stand_in(value)
        && !["_KEY", "_key", "licKey", "ateKey"].iter().any(|name| value.ends_with_str(name))
}

/// Several plain words: a passphrase, a wallet's seed, a mail provider's app password.
fn is_phrase(value: &[u8]) -> bool {
    let words = || value.split(|byte| b" -".contains(byte));
    let shortest = if words().count() >= 12 { 3 } else { 4 };
    value.len() >= 16
        && words().count() != 2
        && words().all(|word| word.len() >= shortest && word.iter().all(u8::is_ascii_lowercase))
        && !["pass", "secret", "auth", "require", "invalid", "wrong", "must"]
            .iter()
            .any(|word| value.contains_str(word))
}

/// Words and numbers with separators between them, such as `tls-cert-2` or `AES_256_GCM`.
fn is_name(value: &[u8]) -> bool {
    let parts = || value.split(|byte| b"_-./:".contains(byte));
    let is_plain = |part: &[u8]| {
        let word = &part[..part.len() - run_back(part, |byte| byte.is_ascii_digit())];
        part.iter().all(u8::is_ascii_alphanumeric) && (word.len() <= 4 || !is_random(word))
    };
    let has_word = parts().any(|part| {
        part.len() >= 4
            && wordiness(part) >= 75
            && part.iter().any(|byte| byte.to_ascii_lowercase() > b'f')
    });
    parts().count() > 1 && has_word && parts().all(is_plain)
}

/// The name of a variable or a field, such as `DB_LOGIN_2` or `new_password2`.
fn is_constant(value: &[u8]) -> bool {
    let is_capitals = !value.iter().any(u8::is_ascii_lowercase);
    value.contains(&b'_') && (is_capitals || value.contains_str("_password")) && is_name(value)
}

/// A path through objects, such as `settings.db2.password`.
fn is_member(value: &[u8]) -> bool {
    value
        .rsplit_once_str(".")
        .is_some_and(|(_, last)| last.first().is_some_and(u8::is_ascii_alphabetic))
        && is_name(value)
}

fn is_colour(value: &[u8]) -> bool {
    matches!(value, [b'#', digits @ ..] if digits.len() == 6 && digits.iter().all(u8::is_ascii_hexdigit))
}

fn is_alphabet(value: &[u8]) -> bool {
    value.array_windows().filter(|&&[a, b]| a.wrapping_add(1) == b).count() * 2 > value.len()
}

/// What a package whose name ends in `password` is pinned to.
fn is_version(value: &[u8]) -> bool {
    let number = &value[run(value, |byte| b"^~<>=v".contains(&byte))..];
    let digits = run(number, |byte| byte.is_ascii_digit());
    matches!(number[digits..], [b'.', b'0'..=b'9', ..] if digits > 0)
}

/// The name of a type, such as `V1SecretSource`.
fn is_type(value: &[u8]) -> bool {
    value.iter().all(u8::is_ascii_alphanumeric)
        && value[0].is_ascii_uppercase()
        && value.last().is_some_and(u8::is_ascii_lowercase)
        && !is_random(value)
}

fn is_uuid(value: &[u8]) -> bool {
    value.split_str("-").map(<[u8]>::len).eq([8, 4, 4, 4, 12])
}
