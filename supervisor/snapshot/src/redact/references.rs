//! Recognises what stands in a secret's place and is none: a placeholder, a pointer to one, or code.

use std::ops::Range;

use bstr::ByteSlice;

use super::look::{is_random, run, run_back};
use super::values::WEIGHED;

const PLACEHOLDER_PARTS: &str = "example changeme change_me change-me changeit changethis your \
    placeholder dummy sample redacted replace insert fixme xxxxxx *** ... … notreal not-real";

/// What templates put around a name.
const BRACKETS: [(&str, &str); 9] = [
    ("«", "»"),
    ("<", ">"),
    ("[", "]"),
    ("{", "}"),
    ("%", "%"),
    ("@", "@"),
    ("**", "**"),
    ("__", "__"),
    ("&lt;", "&gt;"),
];

/// How these begin: paths, addresses in a secret store or a registry, hashed or encrypted values,
/// algorithms, and a terminal's colours.
const POINTERS: &str = "./ ../ ~/ /run/ /var/ /etc/ /usr/ /tmp/ /dev/ /opt/ /home/ arn: vault: \
    ENC[ ENC( $2a$ $2b$ $2y$ $1$ $5$ $6$ $argon2 pbkdf2 sha256: sha512- AWS4- PBKDF2 Hmac \
    env: npm: workspace: github: \\x1b[ \\033[ \\u001b[";

pub(super) fn is_placeholder(value: &[u8]) -> bool {
    let lower = value.to_ascii_lowercase();
    PLACEHOLDER_PARTS.split(' ').any(|part| lower.contains_str(part))
        || BRACKETS
            .iter()
            .any(|(open, close)| value.starts_with_str(open) && value.ends_with_str(close))
        || value.iter().all(|byte| *byte == value[0])
}

pub(super) fn is_pointer(value: &[u8]) -> bool {
    POINTERS.split(' ').any(|start| value.starts_with_str(start))
        || value.contains_str("://")
        || value.contains_str(r":\")
        || (value.starts_with(b"/") && !is_random(value))
}

/// Whether a value refers to a variable, is a template, or could run.
///
/// Generated passwords hold every sign, so a sign counts only in the company that code gives it.
pub(super) fn is_code(value: &[u8]) -> bool {
    let last = |closer: u8| value.rfind_byte(closer).unwrap_or(0);
    let (parenthesis, brace, bracket, backtick) = (last(b')'), last(b'}'), last(b']'), last(b'`'));
    value.iter().enumerate().any(|(at, &byte)| {
        let (before, after) = (&value[..at], &value[at + 1..]);
        let follows = |signs: &[u8]| before.last().is_some_and(|sign| signs.contains(sign));
        match byte {
            b'$' => !before.last().is_some_and(u8::is_ascii_alphanumeric) && is_variable(after),
            b'(' => {
                at < parenthesis && (follows(br"$%<\") || ends_in_word(before) || after[0] == b')')
            }
            b'[' => at < bracket && ends_in_word(before),
            b'{' => at < brace && (follows(b"$#") || is_field(after)),
            b'`' => at < backtick,
            b'%' => {
                matches!(identifier(after), [b's' | b'd' | b'v' | b'u'] | [b's' | b'd', b'_', ..])
            }
            _ => byte.is_ascii_whitespace() || byte.is_ascii_control(),
        }
    })
}

/// Where in an unquoted value a shell would start a command, as in `x;reboot`.
pub(super) fn command_in(value: &[u8]) -> Option<usize> {
    (0..value.len()).find(|&at| {
        let rest = &value[at + run(&value[at..], |byte| b";|&".contains(&byte))..];
        let name = run(rest, |byte| byte.is_ascii_lowercase() || b"./".contains(&byte));
        at + rest.len() < value.len()
            && name >= 2
            && !is_random(&rest[..name])
            && !rest.get(name).is_some_and(u8::is_ascii_alphanumeric)
    })
}

/// A value up to where a shell would start a command in it. One in quotes is whole.
pub(super) fn before_command(text: &[u8], value: Range<usize>) -> Range<usize> {
    let is_quoted = matches!(text[..value.start], [.., b'"' | b'\'']);
    let head = &text[value.start..value.end.min(value.start + WEIGHED)];
    let command = command_in(head).filter(|_| !is_quoted);
    value.start..command.map_or(value.end, |at| value.start + at)
}

fn is_in_identifier(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

fn identifier(text: &[u8]) -> &[u8] {
    &text[..run(&text[..text.len().min(32)], is_in_identifier)]
}

fn ends_in_word(text: &[u8]) -> bool {
    let end = &text[text.len().saturating_sub(4)..];
    let length = run_back(end, is_in_identifier);
    length >= 3 && !is_random(&end[end.len() - length..])
}

/// Whether what follows a `{` is a format's field or an expression.
fn is_field(text: &[u8]) -> bool {
    let name = identifier(text);
    let is_closed = text.get(name.len()).is_some_and(|next| b"{}(".contains(next));
    (name.len() <= 1 && is_closed) || (name.len() >= 2 && !is_random(name))
}

/// Whether what follows a `$` names a variable.
fn is_variable(text: &[u8]) -> bool {
    let name = identifier(text);
    let is_capitals = !name.iter().any(u8::is_ascii_lowercase)
        && name.first().is_some_and(u8::is_ascii_uppercase);
    (name.len() >= 3 && (is_capitals || !is_random(name)))
        || (name == text && (1..5).contains(&name.len()))
}
