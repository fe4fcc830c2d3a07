//! Findings in the groups that a reader sees.

use std::collections::BTreeMap;

use oqx_snapshot::Side;

use super::Tone;
use crate::text::{self, place};
use crate::{Acceptance, Finding, Report, Severity, Source, State};

/// Enough to recognise the line. The rest of a minified file would bury the report.
const LONGEST_EXCERPT_LINE: usize = 240;

/// Whether a finding bears on the verdict, or why not.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Standing {
    /// In the change, in a report that has nothing from an earlier review.
    InChange,
    New,
    Open,
    Unchecked,
    Outside,
    Fixed,
    Refuted,
    Accepted,
    Ignored,
}

pub(super) struct Group<'a> {
    pub(super) standing: Standing,
    pub(super) cards: Vec<Card<'a>>,
}

/// One finding, ready to lay out.
pub(super) struct Card<'a> {
    /// Its place among the report's findings, and then its closed ones.
    pub(super) index: usize,
    pub(super) finding: &'a Finding,
    pub(super) standing: Standing,
    blocks: bool,
    /// The report has more than one reviewer.
    names_finders: bool,
}

pub(super) struct Quoted {
    pub(super) number: u32,
    pub(super) text: String,
    /// One of the finding's own lines, and not context.
    pub(super) cited: bool,
}

/// The findings that are on the code as it is now.
pub(super) fn cards(report: &Report) -> impl Iterator<Item = Card<'_>> {
    let is_follow_up = is_follow_up(report);
    report.findings.iter().enumerate().map(move |(index, finding)| {
        let standing = match finding {
            Finding { accepted: Some(_), .. } => Standing::Accepted,
            Finding { ignored: true, .. } => Standing::Ignored,
            Finding { in_change: false, .. } => Standing::Outside,
            Finding { state: State::Open, .. } => Standing::Open,
            Finding { state: State::Unchecked, .. } => Standing::Unchecked,
            _ if is_follow_up => Standing::New,
            _ => Standing::InChange,
        };
        Card {
            index,
            finding,
            standing,
            blocks: finding.blocks(report.block_on),
            names_finders: report.second_opinion.is_some(),
        }
    })
}

/// Those that were ruled fixed or refuted. Their lines may be gone.
pub(super) fn closed(report: &Report) -> impl Iterator<Item = Card<'_>> {
    (report.findings.len()..).zip(&report.closed).map(|(index, finding)| {
        let is_refuted = finding.state == State::Refuted;
        let standing = if is_refuted { Standing::Refuted } else { Standing::Fixed };
        Card {
            index,
            finding,
            standing,
            blocks: false,
            names_finders: report.second_opinion.is_some(),
        }
    })
}

/// Whether an earlier review's finding is in the report, so that the others are new beside it.
fn is_follow_up(report: &Report) -> bool {
    let mut all = report.findings.iter().chain(&report.closed);
    all.any(|finding| [State::Open, State::Fixed].contains(&finding.state))
}

/// The groups that have a finding: first those that block, then those that could.
pub(super) fn groups(report: &Report) -> Vec<Group<'_>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for card in cards(report).chain(closed(report)) {
        groups.entry(card.standing).or_default().push(card);
    }
    let mut groups =
        Vec::from_iter(groups.into_iter().map(|(standing, cards)| Group { standing, cards }));
    groups.sort_by_key(|group| !group.cards.iter().any(|card| card.blocks));
    groups
}

/// Who accepted something, for how long and why.
pub(super) fn acceptance(Acceptance { reason, by, until, origin, .. }: &Acceptance) -> String {
    format!("by {by}, until {until}, in {origin}: {}", reason.trim())
}

impl Standing {
    pub(super) fn heading(self) -> &'static str {
        match self {
            Self::InChange => "Findings",
            Self::New => "New",
            Self::Open => "Still open",
            Self::Unchecked => "Scanners' hits, which no reviewer has checked (these do not block)",
            Self::Outside => "Outside the change (these never block)",
            Self::Fixed => "Fixed",
            Self::Refuted => "Refuted by the reviewer",
            Self::Accepted => "Accepted (these do not block)",
            Self::Ignored => "Ignored by .oqx.toml (these never block)",
        }
    }

    /// Whether it bears on the verdict.
    pub(super) fn counts(self) -> bool {
        [Self::InChange, Self::New, Self::Open].contains(&self)
    }

    /// Whether it has been dealt with, so that a line or two will do.
    pub(super) fn is_settled(self) -> bool {
        !self.counts() && ![Self::Outside, Self::Unchecked].contains(&self)
    }
}

impl Card<'_> {
    pub(super) fn tone(&self) -> Tone {
        match self.finding.severity {
            _ if self.standing == Standing::Fixed => Tone::Good,
            _ if !self.standing.counts() => Tone::Plain,
            Severity::Critical | Severity::High => Tone::Bad,
            Severity::Medium => Tone::Warning,
            Severity::Low => Tone::Plain,
        }
    }

    /// What has been said of it since it was raised, each with its label.
    pub(super) fn since(&self) -> Vec<(&'static str, String)> {
        let ruling = self.finding.ruling.as_deref().map(str::trim).filter(|it| !it.is_empty());
        let ruling = ruling.map(|ruling| ("Ruling", ruling.to_owned()));
        let accepted = self.finding.accepted.as_ref().map(|it| ("Accepted", acceptance(it)));
        // A refutation cannot be judged without what it refutes.
        let hit = (self.standing == Standing::Refuted)
            .then(|| ("Hit", self.finding.problem.trim().to_owned()));
        hit.into_iter().chain(ruling).chain(accepted).collect()
    }

    pub(super) fn title(&self) -> String {
        text::line(self.finding.title.trim())
    }

    pub(super) fn place(&self) -> String {
        text::line(&place(&self.finding.file, self.finding.line, self.finding.end_line))
    }

    pub(super) fn finders(&self) -> Option<String> {
        let names =
            Some(&self.finding.found_by).filter(|it| self.names_finders && !it.is_empty())?;
        Some(text::line(&format!("found by {}", names.join(" and "))))
    }

    pub(super) fn tags(&self) -> String {
        let Finding { category, side, source, id, commit, fixture, .. } = self.finding;
        let tags = [
            (*side == Side::Old).then(|| "deleted file".to_owned()),
            Some(category.to_string()),
            (*source == Source::SecretScan).then(|| "secret scan".to_owned()),
            (*source == Source::NotShown).then(|| "not shown to the reviewer".to_owned()),
            (*source == Source::Scanner).then(|| "scanner".to_owned()),
            commit.as_deref().map(|commit| format!("in {}", text::line(&text::short(commit)))),
            fixture.then(|| "a fixture".to_owned()),
            self.finders(),
            self.blocks.then(|| "blocks".to_owned()),
            Some(format!("id {}", text::line(id))),
        ];
        text::joined(tags.into_iter().flatten(), " · ")
    }

    /// What is wrong, what follows and what to do, each with its label.
    pub(super) fn prose(&self) -> Vec<(&'static str, &str)> {
        let Finding { problem, consequence, fix, .. } = self.finding;
        let parts = [("Problem", problem), ("Consequence", consequence), ("Fix", fix)];
        let parts = parts.map(|(label, text)| (label, text.trim()));
        parts.into_iter().filter(|(_, text)| !text.is_empty()).collect()
    }

    /// Which lines its replacement is for, and the replacement's own, with their tabs.
    pub(super) fn suggestion(&self) -> Option<(String, Vec<String>)> {
        let Finding { replacement, line, end_line, .. } = self.finding;
        let code = replacement.as_ref().filter(|_| !self.standing.is_settled())?;
        let place = match line == end_line {
            true => format!("for line {line}"),
            false => format!("for lines {line}-{end_line}"),
        };
        let shown = |line: &str| text::joined(line.split('\t').map(text::line), "\t");
        Some((place, code.split('\n').map(shown).collect()))
    }

    pub(super) fn excerpt(&self) -> Vec<Quoted> {
        let Finding { excerpt, line: first, end_line: last, .. } = self.finding;
        let quote = |number, code: &str| {
            let text = match code.char_indices().nth(LONGEST_EXCERPT_LINE) {
                Some((end, _)) => text::line(&code[..end]) + "…",
                None => text::line(code),
            };
            Quoted { number, text, cited: (*first..=*last).contains(&number) }
        };
        let says_nothing = |line: &Quoted| !line.cited && line.text.trim().is_empty();
        let quoted = excerpt.iter().map(|line| quote(line.line, &line.text));
        let mut quoted: Vec<Quoted> = quoted.skip_while(says_nothing).collect();
        while quoted.pop_if(|line| says_nothing(line)).is_some() {}
        quoted
    }
}

impl Quoted {
    /// The line's number, marked if it is cited, as wide as that of the last line.
    pub(super) fn gutter(&self, excerpt: &[Self]) -> String {
        let width = excerpt.last().map_or(0, |last| last.number.to_string().len());
        format!("{} {:>width$} ", if self.cited { '>' } else { ' ' }, self.number)
    }
}
