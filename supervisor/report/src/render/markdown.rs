//! The report as Markdown that stays inert when it is posted: no link, image, HTML or mention.

use std::fmt::Write;
use std::sync::LazyLock;

use regex::Regex;

use super::Tone;
use super::facts::{Fact, facts};
use super::findings::{Card, groups};
use super::verdict::Headline;
use crate::Report;
use crate::text::{self, Block, Span, printable};

/// A word that a forge acts on after it has parsed the Markdown, when escapes are gone: an address,
/// a mention, a reference to an issue or a commit, an emoji or a formula. It leaves code alone.
static LIVE_WORD: LazyLock<Regex> = LazyLock::new(|| {
    let edge = r#"[^\s\[\]()<>`"',;]*"#;
    let live = r"@|://|www\.|[#!][0-9]|gh-[0-9]|[0-9a-f]{7}|:[a-z0-9_+-]+:|\$";
    Regex::new(&format!("{edge}(?i-u:{live}){edge}")).expect("the pattern is valid")
});

pub(super) fn render(report: &Report) -> String {
    let Headline { tone, verdict, meaning, reasons } = Headline::of(report);
    let mut blocks =
        vec![format!("## {} oqx: {verdict}", tone.mark()), format!("**{}**", inline(&meaning))];
    blocks.push(text::joined(
        reasons.iter().map(|reason| format!("- {}", prose(reason, "  "))),
        "\n",
    ));
    if !report.summary.trim().is_empty() {
        blocks.push(format!("> {}", prose(&report.summary, "> ")));
    }
    for group in groups(report) {
        blocks.push(format!("### {}", group.standing.heading()));
        blocks.extend(group.cards.iter().flat_map(finding));
    }
    let facts = facts(report);
    if !facts.is_empty() {
        blocks
            .extend(["### About this run".to_owned(), text::joined(facts.iter().map(fact), "\n")]);
    }
    blocks.retain(|block| !block.is_empty());
    blocks.join("\n\n") + "\n"
}

fn finding(card: &Card<'_>) -> Vec<String> {
    let severity = card.finding.severity.as_str().to_uppercase();
    let mut blocks = vec![
        format!("#### {severity}: {}", inline(&card.title())),
        format!("{} · {}", code(&card.place()), inline(&card.tags())),
    ];
    if !card.standing.is_settled() {
        blocks.extend(details(card));
    }
    blocks.extend(card.since().iter().map(|(label, text)| passage(label, text)));
    blocks
}

fn details(card: &Card<'_>) -> Vec<String> {
    let mut blocks = Vec::new();
    let excerpt = card.excerpt();
    if !excerpt.is_empty() {
        let lines = excerpt.iter().map(|line| format!("{}│ {}", line.gutter(&excerpt), line.text));
        blocks.push(code_block(&text::joined(lines, "\n")));
    }
    blocks.extend(card.prose().iter().map(|(label, text)| passage(label, text)));
    if let Some((place, lines)) = card.suggestion() {
        blocks.extend([passage("Suggestion", &place), code_block(&lines.join("\n"))]);
    }
    blocks
}

fn passage(label: &str, text: &str) -> String {
    let mut passage = format!("**{label}:**");
    for (index, Block { lines, is_code }) in text::blocks(text).into_iter().enumerate() {
        let lines = lines.join("\n");
        passage += if index == 0 && !is_code { " " } else { "\n\n" };
        passage += &if is_code { code_block(&lines) } else { prose(&lines, "") };
    }
    passage
}

fn fact(Fact { label, tone, text, items }: &Fact) -> String {
    let mark = if *tone == Tone::Warning { "⚠ " } else { "" };
    let mut block = format!("- **{mark}{label}:** {}", prose(text, "  "));
    for item in items {
        _ = write!(block, "\n  - {}", inline(&printable(item)));
    }
    block
}

/// Several lines as one paragraph with hard breaks, each later line after `indent`.
fn prose(text: &str, indent: &str) -> String {
    let lines = text::lines(text).map(|line| inline(&line)).filter(|line| !line.is_empty());
    text::joined(lines, &format!("\\\n{indent}"))
}

/// One printable line. What it quotes in backticks is shown as code, and nothing else is markup.
fn inline(line: &str) -> String {
    let spans: Vec<Span<'_>> = text::spans(line.trim()).into_iter().flat_map(defuse).collect();
    let mut markdown = String::new();
    // Two code spans that touched would read as one, with other edges.
    for run in spans.chunk_by(|left, right| left.is_code == right.is_code) {
        let text: String = run.iter().map(|span| span.text).collect();
        let text = printable(&text);
        markdown += &if run[0].is_code { code(&text) } else { escape(&text, markdown.is_empty()) };
    }
    markdown
}

/// Turns each live word of a plain span into code.
fn defuse(span: Span<'_>) -> Vec<Span<'_>> {
    if span.is_code {
        return vec![span];
    }
    let mut spans = Vec::new();
    let mut done = 0;
    for word in LIVE_WORD.find_iter(span.text) {
        spans.push(Span { text: &span.text[done..word.start()], is_code: false });
        spans.push(Span { text: word.as_str(), is_code: true });
        done = word.end();
    }
    spans.push(Span { text: &span.text[done..], is_code: false });
    spans.retain(|span| !span.text.is_empty());
    spans
}

fn escape(text: &str, starts_line: bool) -> String {
    // At the start of a line, `-`, `=` or `1.` would begin a list or a heading.
    let opener = text.find(|one: char| !one.is_ascii_digit()).filter(|_| starts_line);
    let mut escaped = String::new();
    for (at, character) in text.char_indices() {
        match character {
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            '&' => escaped += "&amp;",
            '`' => escaped += "&#96;",
            '\\' | '*' | '_' | '~' | '[' | ']' | '!' | '#' | '|' => {
                escaped.extend(['\\', character])
            }
            '-' | '+' | '=' | '.' | ')' | ':' if opener == Some(at) => {
                escaped.extend(['\\', character])
            }
            _ => escaped.push(character),
        }
    }
    escaped
}

fn code_block(lines: &str) -> String {
    let fence = "`".repeat(longest_backticks(lines).max(2) + 1);
    format!("{fence}text\n{lines}\n{fence}")
}

fn code(text: &str) -> String {
    let fence = "`".repeat(longest_backticks(text) + 1);
    let pad = if text.starts_with([' ', '`']) || text.ends_with([' ', '`']) { " " } else { "" };
    format!("{fence}{pad}{text}{pad}{fence}")
}

fn longest_backticks(text: &str) -> usize {
    text.split(|character| character != '`').map(str::len).max().unwrap_or(0)
}
