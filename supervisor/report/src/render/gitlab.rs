//! The report as GitLab's Code Quality format.

use oqx_snapshot::TEAM_FILE;
use serde_json::{Value, json};

use super::findings::{Card, cards};
use super::verdict::{Headline, SELF_REVIEW};
use crate::{Finding, Report, Severity, text};

pub(super) fn issues(report: &Report) -> Vec<Value> {
    let failure = report.verdict.is_failure().then(|| failure(report));
    let open = cards(report).filter(|card| !card.finding.ignored);
    let caveat = report.self_review.then(self_review);
    failure.into_iter().chain(caveat).chain(open.map(|card| finding(&card))).collect()
}

fn finding(card: &Card<'_>) -> Value {
    let Finding { id, category, file, line, severity, in_change, .. } = card.finding;
    let severity = match (in_change, severity) {
        (false, _) => "info",
        (true, Severity::Critical) => "blocker",
        (true, Severity::High) => "critical",
        (true, Severity::Medium) => "major",
        (true, Severity::Low) => "minor",
    };
    let prose = card.prose().into_iter().map(|(label, text)| format!("{label}: {text}"));
    let words = [format!("{} ({})", card.title(), card.tags())].into_iter().chain(prose);
    json!({
        "description": description(words),
        "check_name": format!("oqx/{category}"),
        "fingerprint": id,
        "severity": severity,
        "location": {"path": String::from_utf8_lossy(file.as_bytes()), "lines": {"begin": line}},
    })
}

/// An empty list reads as clean, so a failure is an issue. Every issue needs a file.
fn failure(report: &Report) -> Value {
    let Headline { verdict, meaning, reasons, .. } = Headline::of(report);
    json!({
        "description": description([format!("oqx: {verdict}: {meaning}.")].into_iter().chain(reasons)),
        "check_name": "oqx/no-verdict",
        "fingerprint": "oqx-no-verdict",
        "severity": "blocker",
        "location": {"path": TEAM_FILE, "lines": {"begin": 1}},
    })
}

fn self_review() -> Value {
    json!({
        "description": format!("oqx: {SELF_REVIEW}."),
        "check_name": "oqx/self-review",
        "fingerprint": "oqx-self-review",
        "severity": "major",
        "location": {"path": TEAM_FILE, "lines": {"begin": 1}},
    })
}

/// One line. The format has no escape and does not promise to show HTML as text, so `<` gives way
/// to its wide form.
fn description(parts: impl Iterator<Item = String>) -> String {
    let whole = text::joined(parts, "\n");
    text::joined(text::lines(&whole), " ").replace('<', "＜")
}
