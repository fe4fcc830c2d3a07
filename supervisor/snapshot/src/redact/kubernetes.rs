//! Finds the values of a Kubernetes `Secret`, which are secret whatever they are called.

use std::ops::Range;

use bstr::ByteSlice;

use super::look::run;
use super::mask::{Finds, Rule};
use super::values::Kind;

/// If `word` is the `Secret` of `kind: Secret`, masks that object's values. Reads nothing before
/// `done`, and returns how far it has read.
pub(super) fn find(text: &[u8], done: usize, word: Range<usize>, finds: &mut Finds) -> usize {
    let near = word.start.saturating_sub(64).max(done);
    let line_start = text[near..word.start].rfind_byte(b'\n').map_or(near, |at| near + at + 1);
    let kind = Entry::of(
        text[line_start..text.len().min(word.end + 4)].lines().next().unwrap_or_default(),
    );
    if kind.key != b"kind" || kind.value != b"Secret" {
        return done;
    }
    let belongs = |line: &&[u8]| {
        line.trim_ascii().is_empty()
            || (!line.starts_with(b"---") && run(line, |byte| byte == b' ') >= kind.depth)
    };
    let earlier = text[done..line_start].lines_with_terminator().rev().take_while(belongs);
    let mut at = line_start - earlier.map(<[u8]>::len).sum::<usize>();
    let mut in_data = false;
    for line in text[at..].lines_with_terminator() {
        if at > line_start && !belongs(&line) {
            break;
        }
        let entry = Entry::of(line);
        if entry.depth == kind.depth && !entry.key.is_empty() {
            in_data = entry.key == b"data" || entry.key == b"stringData";
        } else if in_data && entry.depth <= kind.depth + 4 && Kind::Login.admits(entry.value) {
            let start = at + entry.value_at;
            finds.add(Rule::guess("kubernetes-secret"), start..start + entry.value.len());
        }
        at += line.len();
    }
    at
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
        let depth = run(line, |byte| byte == b' ' || byte == b'-');
        let (key, rest) = line[depth..].split_once_str(":").unwrap_or_default();
        let rest = rest.trim_start_with(is_wrapping);
        let value =
            rest.split_once_str(" #").map_or(rest, |(value, _)| value).trim_end_with(is_wrapping);
        Self { depth, key: key.trim_with(is_wrapping), value, value_at: line.len() - rest.len() }
    }
}
