//! Styled, wrapped text for a terminal.

use std::borrow::Cow;
use std::fmt::{self, Write};
use std::iter;

use anstyle::{AnsiColor, Style};
use terminal_size::{Width, terminal_size_of};
use textwrap::core::display_width;

use crate::text::{self, Span};
use crate::{Report, TRIP_ACCEPTED, Verdict};

/// Prose is hard to read in longer lines, however wide the terminal.
const WIDEST: usize = 110;
/// A label that leaves fewer columns than this goes above its text.
const NARROWEST_TEXT: usize = 20;
const INDENT: &str = "    ";
const BAR: &str = "│ ";
const NO_BREAK: &str = "\u{a0}";
const QUOTES_AND_STOP: usize = "``.".len();

/// How a statement should strike the reader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    /// With no emphasis.
    Plain,
    /// A label or an aside.
    Quiet,
    /// All is well.
    Good,
    /// It needs a look.
    Warning,
    /// It stops the work.
    Bad,
}

impl Tone {
    /// A report with findings, or with an accepted trip, never looks like an approval.
    pub fn of(report: &Report) -> Self {
        match report.verdict {
            Verdict::Passed if report.findings.iter().any(|it| !it.ignored) => Self::Warning,
            Verdict::Passed if has_excused_files(report) => Self::Warning,
            Verdict::Passed if report.self_review => Self::Warning,
            Verdict::Passed | Verdict::Empty => Self::Good,
            Verdict::Blocked => Self::Bad,
            Verdict::Incomplete | Verdict::Unavailable => Self::Warning,
        }
    }

    /// Its colour in a terminal.
    pub fn style(self) -> Style {
        match self {
            Self::Plain => Style::new(),
            Self::Quiet => Style::new().dimmed(),
            Self::Good => AnsiColor::Green.on_default(),
            Self::Warning => AnsiColor::Yellow.on_default(),
            Self::Bad => AnsiColor::Red.on_default(),
        }
    }

    /// Says the same without colour.
    pub fn mark(self) -> char {
        match self {
            Self::Plain | Self::Quiet => '·',
            Self::Good => '✓',
            Self::Warning => '!',
            Self::Bad => '✗',
        }
    }

    pub(super) fn class(self) -> &'static str {
        match self {
            Self::Plain => "plain",
            Self::Quiet => "quiet",
            Self::Good => "good",
            Self::Warning => "warning",
            Self::Bad => "bad",
        }
    }
}

/// Whether a file went unreviewed because its trip was accepted.
pub(super) fn has_excused_files(report: &Report) -> bool {
    report.coverage.listed.iter().any(|file| file.code == TRIP_ACCEPTED)
}

/// Lines under construction. All the text that it is given is escaped.
#[derive(Default)]
pub struct Page {
    text: String,
    columns: Option<usize>,
}

impl Page {
    /// Wraps to the terminal, and not at all for a pipe or a file, where lines are searched.
    pub fn for_stdout() -> Self {
        let columns = terminal_size_of(std::io::stdout()).map(|(Width(width), _)| width.into());
        Self { text: String::new(), columns }
    }

    /// Writes `label`, then `body` hanging beside it. So no line of the body starts at the margin,
    /// where it could pose as one of oqx's own.
    pub fn row(&mut self, label: (Style, &str), body: (Style, &str)) {
        let label = self.make_way(label);
        let room = self.room(label.1, WIDEST);
        let pieces = text::lines(body.1).flat_map(|line| wrap_prose(&line, room));
        self.hang(label, body.0, pieces.map(|piece| ("", piece)));
    }

    /// Writes one line of code after a gutter and a bar, which is dotted where the line goes on.
    pub(super) fn code(&mut self, gutter: (Style, &str), code: (Style, &str)) {
        let room = self.room(&format!("{}{BAR}", gutter.1), usize::MAX);
        let bars = iter::once(BAR).chain(iter::repeat("┆ "));
        self.hang(gutter, code.0, bars.zip(wrap(&text::line(code.1), room)));
    }

    /// Writes a command on one line however long it is, so that it can be copied.
    pub fn command(&mut self, indent: &str, command: &str) {
        let line = iter::once(("", text::line(command)));
        self.hang((Style::new(), indent), Style::new(), line);
    }

    /// Writes an empty line.
    pub fn blank(&mut self) {
        self.text.push('\n');
    }

    /// The columns that are left beside a label.
    fn room(&self, label: &str, widest: usize) -> usize {
        let taken = display_width(&text::printable(label));
        let room = self.columns.map(|all| all.min(widest).saturating_sub(taken));
        room.unwrap_or(usize::MAX).max(1)
    }

    /// What is to stand beside a text. A label that is too wide for that is written first.
    fn make_way<'a>(&mut self, (style, label): (Style, &'a str)) -> (Style, &'a str) {
        let has_words = label.contains(char::is_alphanumeric);
        if !has_words || self.room(label, WIDEST) >= NARROWEST_TEXT {
            return (style, label);
        }
        let pieces = wrap(&text::printable(label), self.room("", WIDEST));
        self.hang((style, ""), style, pieces.into_iter().map(|piece| ("", piece)));
        (style, INDENT)
    }

    fn hang(
        &mut self,
        (label_style, label): (Style, &str),
        style: Style,
        pieces: impl Iterator<Item = (&'static str, String)>,
    ) {
        let mut label = text::printable(label).into_owned();
        for (bar, piece) in pieces {
            let bar = Styled(Tone::Quiet.style(), bar);
            let piece = Styled(style, &piece);
            _ = writeln!(self.text, "{}{bar}{piece}", Styled(label_style, &label));
            label = " ".repeat(display_width(&label));
        }
    }
}

/// Paths and flags are copied from here, so a hyphen is no place to break.
fn wrap(line: &str, room: usize) -> Vec<String> {
    let options = textwrap::Options::new(room).word_splitter(textwrap::WordSplitter::NoHyphenation);
    textwrap::wrap(line, options).into_iter().map(Cow::into_owned).collect()
}

/// A command between backticks is copied too, so it stays on one line if it fits on one.
fn wrap_prose(line: &str, room: usize) -> Vec<String> {
    let tie = |span: Span<'_>| match span.is_code {
        true if display_width(span.text) + QUOTES_AND_STOP <= room => {
            format!("`{}`", span.text.replace(' ', NO_BREAK))
        }
        true => format!("`{}`", span.text),
        false => span.text.to_owned(),
    };
    let tied: String = text::spans(line).into_iter().map(tie).collect();
    wrap(&tied, room).iter().map(|piece| piece.replace(NO_BREAK, " ")).collect()
}

impl fmt::Display for Page {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.text)
    }
}

struct Styled<'a>(Style, &'a str);

impl fmt::Display for Styled<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(style, text) = *self;
        if text.trim().is_empty() {
            out.write_str(text)
        } else {
            write!(out, "{style}{text}{style:#}")
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wrapped_and_broken_lines_hang_beside_their_label() {
        let mut page = Page { text: String::new(), columns: Some(26) };
        page.row(
            (Style::new(), "Fix   "),
            (Style::new(), "one two three four five-six\npassed\x07"),
        );
        let expected = "Fix   one two three four\n      five-six\n      passed\\u{7}\n";
        assert_eq!(page.to_string(), expected);
    }

    #[test]
    fn a_label_that_leaves_no_room_goes_above_its_text() {
        let mut page = Page { text: String::new(), columns: Some(24) };
        page.row(
            (Style::new(), "! passed with findings: "),
            (Style::new(), "1 finding, none high"),
        );
        assert_eq!(page.to_string(), "! passed with findings:\n    1 finding, none high\n");
    }

    #[test]
    fn no_line_is_wider_than_the_terminal() {
        let text = "run `oqx dismiss ID --reason TEXT` on src/a/very/long/path/to/日本語.py";
        let margin = " ".repeat(15);
        for columns in 20..120 {
            let mut page = Page { text: String::new(), columns: Some(columns) };
            for label in ["", "  - ", margin.as_str(), "  ✓ reviewers.with-a-long-name  "] {
                page.row((Style::new(), label), (Style::new(), text));
            }
            page.code((Style::new(), margin.as_str()), (Style::new(), text));
            assert!(page.text.lines().all(|line| display_width(line) <= columns), "{page}");
        }
    }

    #[test]
    fn a_quoted_command_is_not_broken() {
        let mut page = Page { text: String::new(), columns: Some(24) };
        page.row((Style::new(), ""), (Style::new(), "not installed; run `oqx init --git` now"));
        assert_eq!(page.to_string(), "not installed; run\n`oqx init --git` now\n");
    }
}
