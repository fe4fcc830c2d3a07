//! A report in each of its formats.
//!
//! `verdict`, `findings` and `facts` choose the words, as plain text that may quote the model or the
//! repository. Each format lays them out and escapes all of it.

mod facts;
mod findings;
mod github;
mod gitlab;
mod html;
mod markdown;
mod page;
mod preview;
mod sarif;
mod terminal;
mod verdict;

use std::fmt;
use std::str::FromStr;

pub use facts::proven;
pub use page::{Page, Tone};
pub use preview::preview;
pub use terminal::{styled, verdict};

use crate::text::json;
use crate::{Outcome, Report};

/// A way to write a report.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    /// Text for a person.
    #[default]
    Terminal,
    /// The report itself, field by field.
    Json,
    /// For a comment or a job's summary. It holds no link, image, HTML or mention.
    Markdown,
    /// SARIF 2.1.0.
    Sarif,
    /// One page, with the diff, that runs nothing and loads nothing.
    Html,
    /// Workflow commands, which GitHub Actions shows as annotations.
    Github,
    /// A Code Quality report.
    Gitlab,
}

/// A word that names no [`Format`].
#[derive(Debug, thiserror::Error)]
#[error("{0:?} is not a format; use terminal, json, markdown, sarif, html, github or gitlab")]
pub struct UnknownFormat(String);

/// The whole report as a file holds it, ending in a line break. For standard output see [`styled`].
///
/// ```
/// use oqx_report::render::{Format, render};
/// use oqx_report::{Kind, Report};
///
/// let markdown = render(&Report::new(Kind::Review).into(), Format::Markdown);
/// assert!(markdown.starts_with("## ! oqx: unavailable"));
/// ```
pub fn render(outcome: &Outcome, format: Format) -> String {
    match format {
        Format::Terminal => terminal::plain(&outcome.report),
        Format::Json => {
            let change = outcome.report.change.portable();
            json(&Report { change, ..outcome.report.clone() })
        }
        Format::Markdown => markdown::render(&outcome.report),
        Format::Sarif => json(&sarif::log(outcome)),
        Format::Html => html::render(outcome),
        Format::Github => github::render(&outcome.report),
        Format::Gitlab => json(&gitlab::issues(&outcome.report)),
    }
}

impl Format {
    /// Every format.
    pub const ALL: [Self; 7] = [
        Self::Terminal,
        Self::Json,
        Self::Markdown,
        Self::Sarif,
        Self::Html,
        Self::Github,
        Self::Gitlab,
    ];

    /// What `--format` calls it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Terminal => "terminal",
            Self::Json => "json",
            Self::Markdown => "markdown",
            Self::Sarif => "sarif",
            Self::Html => "html",
            Self::Github => "github",
            Self::Gitlab => "gitlab",
        }
    }

    /// How a file of this format ends, without the dot.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Terminal => "txt",
            Self::Markdown => "md",
            other => other.name(),
        }
    }
}

impl FromStr for Format {
    type Err = UnknownFormat;

    fn from_str(word: &str) -> Result<Self, UnknownFormat> {
        let named = Self::ALL.into_iter().find(|format| format.name().eq_ignore_ascii_case(word));
        named.ok_or_else(|| UnknownFormat(word.to_owned()))
    }
}

impl fmt::Display for Format {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(self.name())
    }
}
