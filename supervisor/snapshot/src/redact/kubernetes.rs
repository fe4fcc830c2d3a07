//! Finds the values of a Kubernetes `Secret`, which are secret whatever they are called.

use std::ops::Range;
use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::bytes::Regex;

use super::look::run;
use super::mask::{Finds, Rule};
use super::names::Name;
use super::pattern::built_in;
use super::values::Kind;
use super::{dotenv, encoded};

const RULE: Rule = Rule::guess("kubernetes-secret");

/// If `word` is the `Secret` of `kind: Secret`, masks that object's values. Reads nothing before
/// `done`, and returns how far it has read.
pub(super) fn find(text: &[u8], done: usize, word: Range<usize>, finds: &mut Finds) -> usize {
    let near = word.start.saturating_sub(64).max(done);
    let line_start = text[near..word.start].rfind_byte(b'\n').map_or(near, |at| near + at + 1);
    let kind = Entry::of(
        text[line_start..text.len().min(word.end + 4)].lines().next().unwrap_or_default(),
    );
    if kind.key != b"kind" || kind.value != b"Secret" {
        let is_json =
            [r#""kind":""#, r#""kind": ""#].map(|key| text[..word.start].ends_with_str(key));
        if !is_json.contains(&true) || text.get(word.end) != Some(&b'"') {
            return done;
        }
        let start = text[done..word.start].rfind_byte(b'\n').map_or(done, |at| done + at);
        let end = text[word.end..].find_byte(b'\n').map_or(text.len(), |at| word.end + at);
        find_in_braces(text, start..end, finds);
        return end;
    }
    let belongs = |line: &&[u8]| {
        line.trim_ascii().is_empty()
            || (!line.starts_with(b"---") && run(line, |byte| b" \t".contains(&byte)) >= kind.depth)
    };
    let earlier = text[done..line_start].lines_with_terminator().rev().take_while(belongs);
    let mut at = line_start - earlier.map(<[u8]>::len).sum::<usize>();
    let mut in_data = false;
    for line in text[at..].lines_with_terminator() {
        if at > line_start && !belongs(&line) {
            break;
        }
        find_in_braces(text, at..at + line.len(), finds);
        let entry = Entry::of(line);
        if entry.depth == kind.depth && !entry.key.is_empty() {
            in_data = entry.key == b"data" || entry.key == b"stringData";
        } else if in_data && !entry.key.is_empty() && entry.depth <= kind.depth + 4 {
            // A line without a key, or deeper down, is part of a block, which may be a script.
            add(entry.key, entry.value, at + entry.value_at, finds);
        }
        at += line.len();
    }
    at
}

/// Masks `data` that is written on one line, as in the copy that `kubectl apply` annotates with.
fn find_in_braces(text: &[u8], line: Range<usize>, finds: &mut Finds) {
    static DATA: LazyLock<Regex> =
        LazyLock::new(|| built_in(r#"\b(?:data|stringData)"?: *\{([^{}]*)"#));
    static VALUE: LazyLock<Regex> =
        LazyLock::new(|| built_in(r#"([\w.-]+)["']?: *["']?([^\s"',]+)"#));
    for data in DATA.captures_iter(&text[line.clone()]).filter_map(|groups| groups.get(1)) {
        for entry in VALUE.captures_iter(data.as_bytes()) {
            if let Some(value) = entry.get(2) {
                add(&entry[1], value.as_bytes(), line.start + data.start() + value.start(), finds);
            }
        }
    }
}

/// Masks a value unless it is plainly no secret, as it stands or in base64.
fn add(key: &[u8], value: &[u8], at: usize, finds: &mut Finds) {
    let name = Name { span: 0..0, text: key };
    let decoded = encoded::decode(value.trim_end_with(|last| last == '='));
    let is_plain = |value: &[u8]| dotenv::is_plain(&name, value.trim_ascii());
    let is_password = name.kind().is_some_and(|kind| kind <= Kind::Password);
    let kind = if is_password && value.contains(&b' ') { Kind::Phrase } else { Kind::Login };
    if kind.secret_in(value).is_some() && !is_plain(value) && !is_plain(&decoded) {
        finds.add(RULE, at..at + value.len());
    }
}

/// A line of YAML, or of JSON that is laid out like it.
struct Entry<'a> {
    depth: usize,
    key: &'a [u8],
    value: &'a [u8],
    value_at: usize,
}

impl<'a> Entry<'a> {
    fn of(line: &'a [u8]) -> Self {
        let is_wrapping =
            |character: char| character.is_ascii_whitespace() || "\"',".contains(character);
        let depth = run(line, |byte| b" \t-".contains(&byte));
        let (key, rest) = line[depth..].split_once_str(":").unwrap_or((b"", &line[depth..]));
        let rest = rest.trim_start_with(is_wrapping);
        let value =
            rest.split_once_str(" #").map_or(rest, |(value, _)| value).trim_end_with(is_wrapping);
        Self { depth, key: key.trim_with(is_wrapping), value, value_at: line.len() - rest.len() }
    }
}
