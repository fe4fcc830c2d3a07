//! JSON, TOML, YAML and Yarn's own syntax as one kind of tree, with line numbers.

mod json;
mod toml;
mod yaml;
mod yarn;

use std::borrow::Cow;
use std::collections::HashSet;
use std::fmt;

pub(super) use self::{json::json, toml::toml, yaml::yaml, yarn::yarn};

/// How deep values may nest.
const DEEPEST: usize = 64;
/// The most commas, brackets, question marks and lines in a text. Each can cost a parser a hundred bytes.
const MOST_VALUES: usize = 500_000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Node {
    /// Where it starts, from 1.
    pub(super) line: u32,
    pub(super) value: Value,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Value {
    Text(String),
    /// A number, a boolean, a date or a null.
    Bare(String),
    List(Vec<Node>),
    /// In the file's order. No key is there twice.
    Map(Vec<(String, Node)>),
}

impl Node {
    /// Parsers differ in which of two equal keys they keep, so there is no map with such a pair.
    fn map(line: u32, fields: Vec<(String, Self)>) -> Option<Self> {
        let mut keys = HashSet::new();
        let are_distinct = fields.iter().all(|(key, _)| keys.insert(key));
        are_distinct.then_some(Self { line, value: Value::Map(fields) })
    }

    pub(super) fn text(&self) -> Option<&str> {
        if let Value::Text(text) = &self.value { Some(text) } else { None }
    }

    pub(super) fn bare(&self) -> Option<&str> {
        if let Value::Bare(text) = &self.value { Some(text) } else { None }
    }

    pub(super) fn scalar(&self) -> Option<&str> {
        self.text().or(self.bare())
    }

    pub(super) fn items(&self) -> Option<&[Self]> {
        if let Value::List(items) = &self.value { Some(items) } else { None }
    }

    pub(super) fn fields(&self) -> Option<&[(String, Self)]> {
        if let Value::Map(fields) = &self.value { Some(fields) } else { None }
    }

    pub(super) fn get(&self, key: &str) -> Option<&Self> {
        self.fields()?.iter().find(|(name, _)| name == key).map(|(_, node)| node)
    }

    /// The value of a map that has this key and no other.
    pub(super) fn only(&self, key: &str) -> Option<&Self> {
        self.get(key).filter(|_| self.fields().is_some_and(|fields| fields.len() == 1))
    }

    /// Where its last value starts.
    pub(super) fn last_line(&self) -> u32 {
        let last = match &self.value {
            Value::Text(_) | Value::Bare(_) => None,
            Value::List(items) => items.last(),
            Value::Map(fields) => fields.last().map(|(_, node)| node),
        };
        last.map_or(self.line, Self::last_line)
    }
}

/// On one line, like JSON with fewer quotes.
impl fmt::Display for Node {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let comma = |index| if index == 0 { "" } else { ", " };
        match &self.value {
            Value::Text(text) if is_bare(text) => write!(out, "{text:?}"),
            Value::Text(text) => out.write_str(&word(text)),
            Value::Bare(text) => out.write_str(text),
            Value::List(items) => {
                out.write_str("[")?;
                for (index, item) in items.iter().enumerate() {
                    write!(out, "{}{item}", comma(index))?;
                }
                out.write_str("]")
            }
            Value::Map(fields) => {
                out.write_str("{")?;
                for (index, (key, value)) in fields.iter().enumerate() {
                    write!(out, "{}{}: {value}", comma(index), word(key))?;
                }
                out.write_str("}")
            }
        }
    }
}

/// The text, in quotes if it could pass for more than one word or for a sign before one.
pub(super) fn word(text: &str) -> Cow<'_, str> {
    let is_plain =
        |byte: u8| byte.is_ascii_alphanumeric() || b"@/._-+^~*:=<>#%()!?&".contains(&byte);
    if text.is_empty() || text.starts_with(['+', '-']) || !text.bytes().all(is_plain) {
        return Cow::Owned(format!("{text:?}"));
    }
    Cow::Borrowed(text)
}

/// Whether the text, with no quotes around it, would be something other than a string.
fn is_bare(text: &str) -> bool {
    let words = ["true", "false", "null", "~"];
    words.iter().any(|word| text.eq_ignore_ascii_case(word)) || text.parse::<f64>().is_ok()
}

fn count(text: &str, wanted: &[u8]) -> usize {
    wanted.iter().map(|byte| memchr::memchr_iter(*byte, text.as_bytes()).count()).sum()
}

/// Whether a parser can be given the text without running away with memory.
pub(super) fn is_modest(text: &str) -> bool {
    count(text, b",[{?\n") <= MOST_VALUES
}

/// Finds the line of an offset.
struct Lines(Vec<usize>);

impl Lines {
    fn of(text: &str) -> Self {
        Self(memchr::memchr_iter(b'\n', text.as_bytes()).collect())
    }

    fn at(&self, offset: usize) -> u32 {
        1 + self.0.partition_point(|end| *end < offset) as u32
    }
}
