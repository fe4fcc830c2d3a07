//! What a review would send, for a terminal.

use super::facts::{self, Fact};
use super::terminal::{fact, headline};
use super::verdict::Headline;
use super::{Page, Tone};
use crate::text::{count, kilobytes};
use crate::{Kind, Preview, Report};

/// With styles that `anstream` strips where they are not wanted.
pub fn preview(preview: &Preview) -> String {
    match &preview.second_opinion {
        Some(second) => {
            [section(preview, "dry run, first reviewer"), section(second, "second opinion")]
                .join("\n")
        }
        None => section(preview, "dry run"),
    }
}

fn section(preview: &Preview, title: &str) -> String {
    let Preview { parts, bytes, files, reasons, .. } = preview;
    let size = format!("{} of {}", kilobytes(*bytes), count(files.len(), "file"));
    let (tone, meaning) = match (reasons.is_empty(), preview.cached, parts) {
        (false, ..) => (Tone::Warning, format!("a review of {size} would not complete")),
        (true, true, _) => (Tone::Plain, "a receipt covers this, so nothing would be sent".into()),
        (true, false, 0) => (Tone::Plain, "nothing would be sent".into()),
        (true, false, _) => {
            (Tone::Plain, format!("a review would send {size}, in {}", count(parts, "part")))
        }
    };
    let reasons = reasons.iter().map(|one| format!("{} [{}]", one.message, one.code)).collect();
    let mut page = Page::for_stdout();
    headline(&mut page, &Headline { tone, verdict: title.into(), meaning, reasons });
    page.blank();

    let mut report = Report::new(Kind::Review);
    report.change = preview.change.clone();
    report.reviewer = preview.reviewer.clone();
    report.coverage.listed = preview.listed.clone();
    report.warnings = preview.warnings.clone();
    let sizes = files.iter().map(|file| format!("{}: {}", file.path, kilobytes(file.bytes)));
    let sent = Fact::new("Files", "the reviewer can also read the rest of the redacted snapshot");
    let sent = (!files.is_empty()).then(|| sent.listing(sizes));
    let around =
        format!("at most {} more, of the code around it", kilobytes(preview.context_bytes));
    let around = (preview.context_bytes > 0).then(|| Fact::new("Context", around));
    facts::facts(&report).iter().chain(&sent).chain(&around).for_each(|one| fact(&mut page, one));
    page.to_string()
}
