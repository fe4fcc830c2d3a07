//! Finds a program's strings and comments, which are the only places where a guess may mask.

use std::ops::Range;

use bstr::ByteSlice;

use super::files::listed;
use super::languages::{Grammar, Language, Quote};
use super::look::{after, before, is_in_identifier, run, run_back};

/// Strings that are nested deeper than this are read as plain text.
const DEEPEST: u8 = 24;

/// The contents of the strings and comments, in order, without the code inside them. In a shell
/// script, arguments and assigned values are strings too.
pub(super) fn find(text: &[u8], language: &Language) -> Vec<Range<usize>> {
    let mut lexer = Lexer {
        text,
        language,
        at: 0,
        depth: 0,
        no_regex_before: 0,
        found: Vec::new(),
        heredocs: Vec::new(),
    };
    lexer.code(None, true);
    lexer.found
}

struct Lexer<'a> {
    text: &'a [u8],
    language: &'a Language,
    at: usize,
    depth: u8,
    no_regex_before: usize,
    found: Vec<Range<usize>>,
    /// The last lines of the documents that start on the next line, and whether they hold code.
    heredocs: Vec<(&'a [u8], bool)>,
}

/// What a shell takes the next word for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Next {
    Command,
    /// As after `export`.
    Name,
    Argument,
    /// Of an array, which goes on over lines.
    Item,
    /// More of the value that is being assigned.
    Value,
}

impl<'a> Lexer<'a> {
    fn rest(&self) -> &'a [u8] {
        self.text.get(self.at..).unwrap_or_default()
    }

    fn keep(&mut self, start: usize) {
        let span = start..self.at.min(self.text.len());
        self.found.extend((!span.is_empty()).then_some(span));
    }

    /// Reads code, up to and with the bracket that closes it.
    fn code(&mut self, close: Option<u8>, spans_lines: bool) {
        let mut open = 0_usize;
        let mut next = Next::Command;
        let grammar = self.language.grammar;
        while let rest @ &[byte, ..] = self.rest() {
            if (Some(byte) == close && open == 0) || (byte == b'\n' && !spans_lines) {
                self.at += usize::from(byte != b'\n');
                return;
            }
            if grammar != Grammar::Shell && (is_in_identifier(byte) || byte == b' ') {
                self.at += run(rest, |byte| is_in_identifier(byte) || byte == b' ');
            } else if let Some(quote) = self.opening() {
                self.at += quote.open.len();
                self.quoted(quote);
                next = if next == Next::Command { Next::Argument } else { next };
            } else if byte == b'\\' && grammar != Grammar::Shell {
                self.at += 2;
            } else if !(self.heredoc() || self.regex() || self.shell(&mut next)) {
                match (byte, close) {
                    (b'{', Some(b'}')) | (b'(', Some(b')')) => open += 1,
                    _ if Some(byte) == close => open -= 1,
                    _ => {}
                }
                self.at += 1;
                if byte == b'\n' {
                    self.documents();
                }
            }
        }
    }

    /// The string or comment that starts here.
    fn opening(&self) -> Option<&'a Quote> {
        let (lead, rest) = (before(self.text, self.at, 4), self.rest());
        let prefix = &lead[lead.len() - run_back(lead, is_in_identifier)..];
        self.language.quotes.iter().find(|quote| {
            rest[0] == quote.open.as_bytes()[0]
                && rest.starts_with_str(quote.open)
                && (quote.prefixes.is_empty() || listed(quote.prefixes, prefix))
                && match (quote.open, self.language.grammar) {
                    ("#", Grammar::Shell) => lead.last().is_none_or(|it| b" \t\n;&|(".contains(it)),
                    // In a string's field it is a part of the format.
                    ("#", _) => self.depth == 0,
                    // It may be a lifetime, or stand between digits.
                    ("'", Grammar::C) => matches!(rest, [_, b'\\', ..] | [_, _, b'\'', ..]),
                    _ => true,
                }
        })
    }

    /// Reads a string or a comment, after what opens it.
    fn quoted(&mut self, quote: &Quote) {
        let mut start = self.at;
        while let rest @ &[byte, ..] = self.rest() {
            let is_closed =
                quote.close.as_bytes().first() == Some(&byte) && rest.starts_with_str(quote.close);
            let ends_line = matches!(rest, [b'\n' | b'\r', ..] | [0xe2, 0x80, 0xa8 | 0xa9, ..]);
            if is_closed || (ends_line && !quote.spans_lines) {
                self.keep(start);
                self.at += if is_closed { quote.close.len() } else { 0 };
                return;
            }
            if byte == b'\\'
                && quote.has_escapes
                && !(quote.field == "{" && rest.starts_with(br"\{"))
            {
                self.at += if rest.starts_with(b"\\\r\n") { 3 } else { 2 };
            } else if quote.field == "{" && rest.starts_with(b"{{") {
                self.at += 2;
            } else if let Some((size, close)) = self.field(quote) {
                self.keep(start);
                self.nested(size, close, quote.spans_lines);
                start = self.at;
            } else {
                self.at += 1;
            }
        }
        self.keep(start);
    }

    /// If code starts here in a string: how it is opened, and what closes it.
    fn field(&self, quote: &Quote) -> Option<(usize, Option<u8>)> {
        let rest = self.rest();
        if self.depth == DEEPEST || quote.field.is_empty() || rest[0].is_ascii_alphanumeric() {
            return None;
        }
        if self.language.grammar == Grammar::Shell {
            return substitution(rest);
        }
        rest.starts_with_str(quote.field).then_some((quote.field.len(), Some(b'}')))
    }

    fn nested(&mut self, opening: usize, close: Option<u8>, spans_lines: bool) {
        self.at += opening;
        if close.is_some() && self.depth < DEEPEST {
            self.depth += 1;
            self.code(close, spans_lines);
            self.depth -= 1;
        }
    }

    /// Passes over a regular expression, whose quotes open nothing.
    fn regex(&mut self) -> bool {
        let is_possible = self.language.has_regexes && self.at >= self.no_regex_before;
        if !is_possible || !matches!(self.rest(), [b'/', next, ..] if *next != b'>') {
            return false;
        }
        let lead = before(self.text, self.at, 64).trim_ascii_end();
        let word = &lead[lead.len() - run_back(lead, is_in_identifier)..];
        if !(lead.last().is_none_or(|sign| b"(,=:[!&|?{;>~+".contains(sign))
            || listed("return typeof case when if unless", word))
        {
            return false;
        }
        let mut at = self.at + 1;
        let mut in_class = false;
        while let Some(&byte) = self.text.get(at).filter(|&&byte| byte != b'\n') {
            at += 1 + usize::from(byte == b'\\');
            in_class = (in_class || byte == b'[') && byte != b']';
            if byte == b'/' && !in_class {
                self.at = at;
                return true;
            }
        }
        self.no_regex_before = at;
        false
    }

    /// Notes a document such as `<<EOF`, whose text starts on the next line.
    fn heredoc(&mut self) -> bool {
        let Some(rest) =
            self.language.heredoc.and_then(|open| self.rest().strip_prefix(open.as_bytes()))
        else {
            return false;
        };
        let is_shell = self.language.grammar == Grammar::Shell;
        let signs =
            run(after(rest, 0, 4), |byte| b"-~'\"\\".contains(&byte) || (is_shell && byte == b' '));
        let name = &rest[signs..signs + run(&rest[signs..], is_in_identifier)];
        let is_name = name.first().is_some_and(|first| {
            first.is_ascii_uppercase() || (!first.is_ascii_digit() && (is_shell || signs > 0))
        });
        if !is_name || self.text[..self.at].ends_with(b"<") {
            return false;
        }
        let is_quoted = matches!(rest[..signs], [.., b'\'' | b'"']);
        self.heredocs.push((name, !is_quoted && !rest[..signs].ends_with(b"\\")));
        self.at = self.text.len() - rest.len() + signs + name.len() + usize::from(is_quoted);
        true
    }

    fn documents(&mut self) {
        for (name, has_code) in std::mem::take(&mut self.heredocs) {
            let goes_on =
                |line: &&[u8]| line.trim_ascii().trim_end_with(|last| ";,)".contains(last)) != name;
            let length: usize =
                self.rest().lines_with_terminator().take_while(goes_on).map(<[u8]>::len).sum();
            let whole = self.text;
            let end = self.at + length;
            let field = if has_code { self.language.quotes[0].field } else { "" };
            self.text = &whole[..end.min(whole.len())];
            self.quoted(&Quote { field, has_escapes: has_code, ..Quote::raw("", "") });
            (self.text, self.at) = (whole, end);
        }
    }

    /// Reads a shell's word or substitution, or else notes what the sign here means.
    fn shell(&mut self, next: &mut Next) -> bool {
        let (start, rest) = (self.at, self.rest());
        if self.language.grammar != Grammar::Shell {
            return false;
        }
        if let Some((size, close)) = substitution(rest) {
            self.nested(size, close, true);
            *next = if *next == Next::Command { Next::Argument } else { *next };
            return true;
        }
        let mut length = 0;
        while let Some(byte) = rest.get(length).filter(|it| !b" \t\r\n;&|<>()'\"`$".contains(it)) {
            if *byte == b'\\' && matches!(rest.get(length + 1), Some(b'\n' | b'\r')) {
                self.at += if length == 0 { 2 + usize::from(rest[1] == b'\r') } else { 0 };
                break;
            }
            length += 1 + usize::from(*byte == b'\\');
        }
        let word = after(rest, 0, length);
        let name = run(word, is_in_identifier);
        let is_assignment = matches!(word[name..], [b'=', ..] | [b'+', b'=', ..]);
        self.at += word.len();
        *next = match (*next, word) {
            (Next::Item, []) if rest[0] == b')' => Next::Command,
            (Next::Item, []) => Next::Item,
            (_, []) if rest[0] == b'(' && self.text[..start].ends_with(b"=") => Next::Item,
            (_, []) if b"\n;&|()".contains(&rest[0]) => Next::Command,
            (Next::Value, []) if b" \t".contains(&rest[0]) => Next::Command,
            (same, []) => same,
            (Next::Command | Next::Name, _) if is_assignment => {
                self.keep(start + name + 1);
                Next::Value
            }
            (Next::Command, _) if listed("if then elif else while until do time ! {", word) => {
                Next::Command
            }
            (Next::Command, _) if listed(DECLARERS, word) => Next::Name,
            (Next::Command, _) => Next::Argument,
            (Next::Name, b"in") => Next::Argument,
            (Next::Name, _) => Next::Name,
            (same @ (Next::Argument | Next::Item | Next::Value), _) => {
                self.keep(start);
                same
            }
        };
        self.at > start
    }
}

const DECLARERS: &str = "export local declare readonly typeset unset read for function";

/// If a shell would put something in the place of what starts here: the length of its start, and
/// what closes the command that follows.
fn substitution(text: &[u8]) -> Option<(usize, Option<u8>)> {
    let name = |from: usize| from + run(&text[from..], is_in_identifier);
    match text {
        [b'$', b'(', b'(', ..] => {
            Some((after(text, 0, 200).find("))").map_or(3, |at| at + 2), None))
        }
        [b'$', b'(', ..] => Some((2, Some(b')'))),
        [b'`', ..] => Some((1, Some(b'`'))),
        [b'$', b'{', b'#' | b'!', ..] => Some((name(3), None)),
        [b'$', b'{', ..] => Some((name(2), None)),
        [b'$', first, ..] if is_in_identifier(*first) => Some((name(1), None)),
        _ => None,
    }
}
