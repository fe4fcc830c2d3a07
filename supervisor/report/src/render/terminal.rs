//! The report for a terminal: the verdict, each finding, then a few lines of facts.

use anstyle::Style;

use super::facts::{Fact, facts};
use super::findings::{Card, Standing, groups};
use super::verdict::Headline;
use super::{Page, Tone};
use crate::Report;
use crate::text::{Block, blocks, printable};

const PLAIN: Style = Style::new();
const BOLD: Style = PLAIN.bold();
const QUIET: Style = PLAIN.dimmed();

/// The report for standard output, with styles that `anstream` strips where they are not wanted.
pub fn styled(report: &Report) -> String {
    lay_out(report, Page::for_stdout())
}

pub(super) fn plain(report: &Report) -> String {
    anstream::adapter::strip_str(&lay_out(report, Page::default())).to_string()
}

fn lay_out(report: &Report, mut page: Page) -> String {
    headline(&mut page, &Headline::of(report));
    if !report.summary.trim().is_empty() {
        page.blank();
        page.row((PLAIN, "  "), (PLAIN, &report.summary));
    }
    for group in groups(report) {
        if group.standing != Standing::InChange {
            page.blank();
            page.row((QUIET, "── "), (BOLD, group.standing.heading()));
        }
        group.cards.iter().for_each(|card| finding(&mut page, card));
    }
    let facts = facts(report);
    if !facts.is_empty() {
        page.blank();
    }
    facts.iter().for_each(|one| fact(&mut page, one));
    page.to_string()
}

/// The report's first lines alone: the verdict and its reasons.
pub fn verdict(report: &Report) -> String {
    let mut page = Page::for_stdout();
    headline(&mut page, &Headline::of(report));
    page.to_string()
}

pub(super) fn headline(page: &mut Page, Headline { tone, verdict, meaning, reasons }: &Headline) {
    page.row((tone.style().bold(), &format!("{} {verdict}: ", tone.mark())), (BOLD, meaning));
    for reason in reasons {
        page.row((tone.style(), "  - "), (PLAIN, reason));
    }
}

fn finding(page: &mut Page, card: &Card<'_>) {
    let tone = card.tone().style();
    let severity = card.finding.severity.as_str().to_uppercase();
    page.blank();
    page.row((tone.bold(), &format!("{severity}  ")), (BOLD, &card.title()));
    page.row((PLAIN, "  "), (PLAIN, &format!("{} · {}", card.place(), card.tags())));
    if !card.standing.is_settled() {
        details(page, card);
    }
    for (label, text) in card.since() {
        passage(page, label, &text);
    }
}

fn details(page: &mut Page, card: &Card<'_>) {
    let tone = card.tone().style();
    let excerpt = card.excerpt();
    page.blank();
    for line in &excerpt {
        let (number, code) = if line.cited { (tone.bold(), PLAIN) } else { (QUIET, QUIET) };
        page.code((number, &format!("  {}", line.gutter(&excerpt))), (code, &line.text));
    }
    if !excerpt.is_empty() {
        page.blank();
    }
    for (label, text) in card.prose() {
        passage(page, label, text);
    }
    if let Some((place, lines)) = card.suggestion() {
        passage(page, "Suggestion", &place);
        lines.iter().for_each(|line| page.code((QUIET, &margin("")), (PLAIN, line)));
    }
}

fn margin(label: &str) -> String {
    format!("  {label:<13}")
}

fn passage(page: &mut Page, mut label: &str, text: &str) {
    let mut margin = || margin(std::mem::take(&mut label));
    for Block { lines, is_code } in blocks(text) {
        if is_code {
            lines.iter().for_each(|line| page.code((QUIET, &margin()), (PLAIN, line)));
        } else {
            page.row((QUIET, &margin()), (PLAIN, &lines.join("\n")));
        }
    }
}

pub(super) fn fact(page: &mut Page, Fact { label, tone, text, items }: &Fact) {
    let label_style = if *tone == Tone::Plain { QUIET } else { tone.style().bold() };
    page.row((label_style, &format!("{label:<11}")), (tone.style(), text));
    for item in items {
        page.row((QUIET, &format!("{:>13}", "- ")), (PLAIN, &printable(item)));
    }
}
