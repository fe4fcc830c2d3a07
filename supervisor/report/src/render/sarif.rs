//! The report as SARIF 2.1.0, with each property that GitHub code scanning requires.

use std::collections::BTreeMap;

use oqx_snapshot::{RepoPath, Side, TEAM_FILE};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use serde_json::{Value, json};

use super::findings::{Card, Standing, cards, closed};
use super::verdict::Headline;
use crate::{Acceptance, Category, Finding, Kind, Outcome, Report, Severity, Source, State, text};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const ESCAPED_IN_URI: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

/// GitHub takes an alert's security rating from its rule, so each severity has a rule of its own.
struct Rule {
    id: String,
    title: String,
    help: &'static str,
    level: &'static str,
    properties: Value,
}

pub(super) fn log(outcome: &Outcome) -> Value {
    let report = &outcome.report;
    let headline = Headline::of(report);
    let succeeded = !report.verdict.is_failure();
    // GitHub opens an alert even for a suppressed result, so an ignored finding is not a result.
    let (ignored, shown): (Vec<_>, Vec<_>) =
        cards(report).chain(closed(report)).partition(|card| card.standing == Standing::Ignored);
    let failure = (!succeeded).then(|| failure(outcome, &headline));
    let (rules, results): (Vec<_>, Vec<_>) =
        failure.into_iter().chain(shown.iter().map(finding)).unzip();
    let rules: BTreeMap<_, _> = rules.iter().map(|rule| (&rule.id, rule.descriptor())).collect();
    // A name of its own keeps a scan's upload from closing a review's alerts.
    let name = match report.kind {
        Kind::Scan => "oqx scan",
        Kind::Review if report.self_review => "oqx self-review",
        Kind::Review => "oqx",
    };
    json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": name,
                "semanticVersion": env!("CARGO_PKG_VERSION"),
                "rules": rules.values().collect::<Vec<_>>(),
            }},
            "invocations": [{
                "executionSuccessful": succeeded,
                "exitCode": report.verdict.exit_code(),
                "toolExecutionNotifications": notifications(report, &headline),
            }],
            "columnKind": "unicodeCodePoints",
            "results": results,
            "properties": {
                "kind": report.kind,
                "verdict": report.verdict,
                "meaning": headline.meaning,
                "ignored": ignored.iter().map(|card| &card.finding.id).collect::<Vec<_>>(),
            },
        }],
    })
}

fn finding(card: &Card<'_>) -> (Rule, Value) {
    let Finding { id, file, side, line, end_line, severity, excerpt, .. } = card.finding;
    let rule =
        if card.standing == Standing::Outside { Rule::outside() } else { Rule::of(card.finding) };
    let last = excerpt.iter().find(|quoted| quoted.line == *end_line);
    let end_column = last.map_or(0, |last| last.text.chars().count()) + 1;
    let deleted = if *side == Side::Old { " (in a deleted file)" } else { "" };
    let prose = card.prose().into_iter().map(|(label, text)| format!("{label}: {text}"));
    let since = card.since().into_iter().map(|(label, text)| format!("{label}: {text}"));
    let finders = card.finders().map(|words| format!(" ({words})")).unwrap_or_default();
    let text = format!(
        "{}{deleted}{finders}\n\n{}",
        card.title(),
        text::joined(prose.chain(since), "\n\n")
    );
    let mut result = rule.result(&text, location(file, *line, *end_line, end_column), id);
    result["properties"] = json!({
        "id": id,
        "severity": severity,
        "state": card.finding.state,
        "foundBy": card.finding.found_by,
    });
    result["baselineState"] = json!(match card.finding.state {
        State::New | State::Unchecked => "new",
        State::Open | State::Accepted => "unchanged",
        State::Fixed | State::Refuted => "absent",
    });
    result["suppressions"] = card.finding.accepted.iter().map(suppression).collect();
    if let Some(code) = card.finding.replacement.as_ref().filter(|_| !card.standing.is_settled()) {
        result["fixes"] = json!([fix(card.finding, code)]);
    }
    (rule, result)
}

/// With no end column, a region ends before its last line's line end, as a replacement does.
fn fix(Finding { file, line, end_line, fix, .. }: &Finding, code: &str) -> Value {
    let region = json!({"startLine": line, "startColumn": 1, "endLine": end_line});
    json!({
        "description": message(fix),
        "artifactChanges": [{
            "artifactLocation": artifact(file),
            "replacements": [{"deletedRegion": region, "insertedContent": {"text": code}}],
        }],
    })
}

fn artifact(file: &RepoPath) -> Value {
    let uri = percent_encode(file.as_bytes(), ESCAPED_IN_URI).to_string();
    json!({"uri": uri, "uriBaseId": "%SRCROOT%"})
}

fn suppression(Acceptance { reason, by, until, origin, .. }: &Acceptance) -> Value {
    json!({
        "kind": "external",
        "status": "accepted",
        "justification": text::line(reason),
        "properties": {"by": text::line(by), "until": until, "origin": origin},
    })
}

/// A log with no results reads as clean, whatever its invocation says. So a failure is a result.
fn failure(outcome: &Outcome, headline: &Headline) -> (Rule, Value) {
    let rule = Rule {
        id: "no-verdict".to_owned(),
        title: "oqx did not check the whole change".to_owned(),
        help: "The absence of other alerts means nothing. Mend the cause and run oqx again.",
        level: "error",
        properties: json!({"problem.severity": "error"}),
    };
    let uncovered = outcome.report.coverage.uncovered.iter().map(|file| &file.path);
    let changed = outcome.manifest.iter().flat_map(|all| &all.changes).map(|file| &file.path);
    // GitHub shows no result that lacks a file.
    let file = uncovered.chain(changed).next().cloned().unwrap_or(RepoPath::new(TEAM_FILE));
    let Headline { verdict, meaning, reasons, .. } = headline;
    let text = format!("{verdict}: {meaning}.\n\n{}", reasons.join("\n\n"));
    let result = rule.result(&text, location(&file, 1, 1, 1), &rule.id);
    (rule, result)
}

fn notifications(report: &Report, headline: &Headline) -> Vec<Value> {
    let note = |level, text: &String| json!({"level": level, "message": message(text)});
    let errors = headline.reasons.iter().map(|reason| note("error", reason));
    errors.chain(report.warnings.iter().map(|warning| note("warning", warning))).collect()
}

fn location(file: &RepoPath, line: u32, end_line: u32, end_column: usize) -> Value {
    json!({"physicalLocation": {
        "artifactLocation": artifact(file),
        "region": {"startLine": line, "startColumn": 1, "endLine": end_line, "endColumn": end_column},
    }})
}

/// Even a plain SARIF message has links, in brackets, and placeholders, in braces.
fn message(text: &str) -> Value {
    let mut escaped = String::new();
    for character in text::joined(text::lines(text), "\n").chars() {
        match character {
            '\\' | '[' | ']' => escaped.push('\\'),
            '{' | '}' => escaped.push(character),
            _ => {}
        }
        escaped.push(character);
    }
    json!({"text": escaped})
}

impl Rule {
    fn of(Finding { source, category, severity, .. }: &Finding) -> Self {
        let (name, help) = match source {
            Source::SecretScan => {
                ("secret".to_owned(), "Revoke the secret and take it out of the change.")
            }
            Source::NotShown => {
                ("not-shown".to_owned(), "No reviewer could be shown this. Check it another way.")
            }
            Source::Scanner => {
                (format!("scanner-{category}"), "A scanner raised this. Check it against the code.")
            }
            Source::Reviewer => {
                (category.to_string(), "A model raised this. Check it against the code.")
            }
        };
        let (level, problem, score) = match severity {
            Severity::Critical => ("error", "error", "9.5"),
            Severity::High => ("error", "error", "8.0"),
            Severity::Medium => ("warning", "warning", "5.5"),
            Severity::Low => ("note", "recommendation", "2.0"),
        };
        let properties = match category {
            Category::Security => json!({"tags": [category], "security-severity": score}),
            _ => json!({"tags": [category], "problem.severity": problem}),
        };
        let title = format!("A {name} finding of {severity} severity");
        Self { id: format!("{name}/{severity}"), title, help, level, properties }
    }

    fn outside() -> Self {
        Self {
            id: "outside-change".to_owned(),
            title: "A finding outside the change".to_owned(),
            help: "A model raised this about lines that the change leaves alone. It never blocks.",
            level: "note",
            properties: json!({"problem.severity": "recommendation"}),
        }
    }

    fn descriptor(&self) -> Value {
        json!({
            "id": self.id,
            "shortDescription": {"text": self.title},
            "fullDescription": {"text": format!("{}. {}", self.title, self.help)},
            "help": {"text": self.help},
            "defaultConfiguration": {"level": self.level},
            "properties": self.properties,
        })
    }

    fn result(&self, text: &str, location: Value, fingerprint: &str) -> Value {
        json!({
            "ruleId": self.id,
            "level": self.level,
            "message": message(text),
            "locations": [location],
            // Either every result has these two, or none does.
            "baselineState": "new",
            "suppressions": [],
            // The only kind of fingerprint that GitHub reads.
            "partialFingerprints": {"primaryLocationLineHash": fingerprint},
        })
    }
}
