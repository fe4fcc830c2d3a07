//! Masks, in silence, what looks like a made-up password near a telling word, whatever the syntax.

use std::ops::Range;

use bstr::ByteSlice;

use super::files::{Syntax, listed};
use super::look::{after, before, has_both_cases, is_word, run, run_back};
use super::mask::{Finds, Rule};
use super::names::Name;
use super::public::is_public_word;
use super::search::Search;
use super::values::{Kind, command_in, is_drawn, is_sign};

/// Telling words that are no part of a secret's name: those of logging in to something.
pub(super) const CUES: [&str; 8] =
    ["login", "connect(", "connection(", "user", "root", "admin", "sql", "ldap"];

/// What starts like a telling word and is too common to tell anything.
const IDLE: [&str; 6] = ["key", "token", "author ", "author:", "authors", "userspace"];

/// How far a line may go on from a telling word. A longer one was not written by hand.
const REACH: usize = 300;

/// The numbers that end the names of types and algorithms.
const SIZES: &str = "128 192 224 256 384 509 512 1024 2048 4096";

/// Takes the telling words of one text, in order.
pub(super) struct Nearby<'a> {
    search: &'a Search<'a>,
    /// Where the last line that was read ends.
    done: usize,
    /// Where the rows end that were read for a heading.
    rows_done: usize,
}

impl<'a> Nearby<'a> {
    pub(super) fn new(search: &'a Search<'a>) -> Self {
        Self { search, done: 0, rows_done: 0 }
    }

    /// Reads the line of a telling word, and the rows below it. `lower` is the text in small letters.
    pub(super) fn find(&mut self, lower: &[u8], word: Range<usize>, finds: &mut Finds) {
        let Search { text, syntax, .. } = *self.search;
        let is_idle = || IDLE.iter().any(|idle| lower[word.start..].starts_with_str(idle));
        let is_read = !matches!(syntax, Syntax::Lockfile | Syntax::Message);
        if word.start < self.done || !is_read || is_idle() {
            return;
        }
        let (lead, tail) = (before(text, word.start, REACH), after(text, word.start, REACH));
        let start = word.start - lead.len() + lead.rfind_byte(b'\n').map_or(0, |at| at + 1);
        self.done = word.start + tail.find_byte(b'\n').unwrap_or(tail.len());
        let line = start..self.done;
        if word.start - line.start == REACH || line.end - word.start == REACH {
            return;
        }
        find_in(text, line.clone(), finds);
        if matches!(syntax, Syntax::Prose)
            && line.start >= self.rows_done
            && lower[line.clone()].contains_str("pass")
        {
            self.rows_done = if lower[line.clone()].contains_str("insert into") {
                find_in_statement(text, line.end, finds)
            } else {
                find_in_column(text, line.clone(), finds).unwrap_or(line.end)
            };
        }
    }
}

/// For a file whose own name is the telling word.
pub(super) fn find_everywhere(text: &[u8], finds: &mut Finds) {
    find_in(text, 0..text.len(), finds);
}

/// Reads on to the end of an SQL statement, and says where that is.
fn find_in_statement(text: &[u8], start: usize, finds: &mut Finds) -> usize {
    if text[..start].trim_ascii_end().ends_with(b";") {
        return start;
    }
    let end = text[start..].find_byte(b';').map_or(text.len(), |at| start + at);
    find_in(text, start..end, finds);
    end
}

/// If a line heads a table with a column of passwords, reads that, and says where the table ends.
fn find_in_column(text: &[u8], heading: Range<usize>, finds: &mut Finds) -> Option<usize> {
    let titles = &text[heading.clone()];
    let separator = *b"|\t;,".iter().find(|sign| titles.contains(sign))?;
    let is_password =
        |title: &[u8]| Name { span: 0..0, text: title }.kind() == Some(Kind::Password);
    let column = titles.split(|&byte| byte == separator).position(is_password)?;
    let mut at = text.len().min(heading.end + 1);
    for row in text[at..].lines_with_terminator().take_while(|row| row.contains(&separator)) {
        let mut cells = row.split_inclusive(|&byte| byte == separator);
        let start = at + cells.by_ref().take(column).map(<[u8]>::len).sum::<usize>();
        find_in(text, start..start + cells.next().map_or(0, <[u8]>::len), finds);
        at += row.len();
    }
    Some(at)
}

fn find_in(text: &[u8], within: Range<usize>, finds: &mut Finds) {
    // Most lines have no digit, and this loop is quick.
    if !text[within.clone()].iter().fold(false, |found, byte| found | byte.is_ascii_digit()) {
        return;
    }
    let is_gap = |&byte: &u8| {
        matches!(byte, 0..=b' ' | b'"' | b'\'' | b'`' | b',' | b';' | b'|' | b'\\' | 0x7f..=0xff)
            || matches!(byte, b'(' | b')' | b'<' | b'>' | b'[' | b']' | b'{' | b'}')
    };
    let mut at = within.start;
    for word in text[within].split(is_gap) {
        let start = at;
        at += word.len() + 1;
        let is_called = text.get(start + word.len()) == Some(&b'(');
        if !(8..=48).contains(&word.len()) || is_called || text[..start].ends_with(b"\\") {
            continue;
        }
        // It may follow a user's name or an option's, but is no step of a path.
        let word = &word[..word.len() - run_back(word, |byte| byte == b'.')];
        let lead = word.rfind_byteset(":=/").map_or(0, |at| at + 1);
        let is_path = word.find_byte(b'/').is_some_and(|at| at + 1 < lead || at == 0);
        let span = start + lead..start + word.len();
        if !is_path && is_made_up(&word[lead..]) && !is_public_word(text, span.clone()) {
            finds.add(Rule::NEARBY, span);
        }
    }
}

/// Both letter cases with digits and signs, noise, or words with a long number after them.
fn is_made_up(word: &[u8]) -> bool {
    let fits = (8..=24).contains(&word.len()) && word[0] != b'-' && !word.contains(&b'.');
    if !fits || !word.iter().any(u8::is_ascii_digit) {
        return false;
    }
    let (letters, number) = word.split_at(run(word, |byte| byte.is_ascii_alphabetic()));
    let is_numbered = letters.len() >= 6
        && number.len() >= 3
        && number.iter().all(u8::is_ascii_digit)
        && !listed(SIZES, number)
        && letters.iter().any(u8::is_ascii_lowercase)
        && is_word(letters, 6);
    // In a string that is printed, `%` starts a field.
    let has_sign = word.iter().any(|byte| is_sign(byte) && *byte != b'%');
    (is_numbered || (has_both_cases(word) && (has_sign || is_drawn(word, 10))))
        && !word.contains_str("0-9")
        && command_in(word).is_none()
        && Kind::Password.secret_in(word) == Some(0)
}
