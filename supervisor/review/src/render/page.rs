//! Styled, wrapped text for a terminal.

use std::fmt::{self, Write};

use anstyle::{AnsiColor, Style};
use terminal_size::{Width, terminal_size_of};
use textwrap::core::display_width;

use super::text::{self, Span};
use crate::report::Verdict;

/// Prose is hard to read in longer lines, however wide the terminal.
const WIDEST: usize = 110;
const NARROWEST_TEXT: usize = 20;
const NO_BREAK: &str = "\u{a0}";
const QUOTES_AND_STOP: usize = "``.".len();

/// How a statement should strike the reader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    Plain,
    Quiet,
    Good,
    Warning,
    Bad,
}

impl Tone {
    pub fn of(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Passed | Verdict::Empty => Self::Good,
            Verdict::Blocked => Self::Bad,
            Verdict::Incomplete | Verdict::Unavailable => Self::Warning,
        }
    }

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
        Self { text: String::new(), columns: columns.map(|columns: usize| columns.min(WIDEST)) }
    }

    /// Writes `label`, then `body` hanging beside it. So no line of the body starts at the margin,
    /// where it could pose as one of oqx's own.
    pub fn row(&mut self, label: (Style, &str), body: (Style, &str)) {
        let lines: Vec<String> = text::lines(body.1).collect();
        self.hang(label, "", body.0, &lines);
    }

    /// Writes one line of code, whose indentation is kept, after a gutter that ends in a bar.
    pub(super) fn code(&mut self, gutter: (Style, &str), code: (Style, &str)) {
        self.hang(gutter, "│ ", code.0, &[text::line(code.1)]);
    }

    pub fn blank(&mut self) {
        self.text.push('\n');
    }

    fn hang(
        &mut self,
        (label_style, label): (Style, &str),
        bar: &str,
        style: Style,
        lines: &[String],
    ) {
        let mut label = text::printable(label).into_owned();
        let indent = display_width(&label);
        let taken = indent + display_width(bar);
        let room = self.columns.map_or(usize::MAX, |all| all.saturating_sub(taken));
        // Paths and flags are copied from here, so a hyphen is no place to break.
        let options = textwrap::Options::new(room.max(NARROWEST_TEXT))
            .word_splitter(textwrap::WordSplitter::NoHyphenation);
        let bar = Styled(Tone::Quiet.style(), bar);
        for piece in lines.iter().flat_map(|line| wrap(line, &options)) {
            _ = writeln!(
                self.text,
                "{}{bar}{}",
                Styled(label_style, &label),
                Styled(style, &piece)
            );
            label = " ".repeat(indent);
        }
    }
}

/// A command between backticks is copied too, so it stays on one line if it fits on one.
fn wrap(line: &str, options: &textwrap::Options<'_>) -> Vec<String> {
    if display_width(line) <= options.width {
        return vec![line.trim_end().to_owned()];
    }
    let tie = |span: Span<'_>| match span.is_code {
        true if display_width(span.text) + QUOTES_AND_STOP <= options.width => {
            format!("`{}`", span.text.replace(' ', NO_BREAK))
        }
        true => format!("`{}`", span.text),
        false => span.text.to_owned(),
    };
    let tied: String = text::spans(line).into_iter().map(tie).collect();
    textwrap::wrap(&tied, options).iter().map(|piece| piece.replace(NO_BREAK, " ")).collect()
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
    fn a_quoted_command_is_not_broken() {
        let mut page = Page { text: String::new(), columns: Some(24) };
        page.row((Style::new(), ""), (Style::new(), "not installed; run `oqx init --git` now"));
        assert_eq!(page.to_string(), "not installed; run\n`oqx init --git` now\n");
    }
}
