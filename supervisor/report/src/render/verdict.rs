//! The words that a report leads with.

use super::page::{Tone, has_excused_files};
use crate::text::{count, grouped, joined};
use crate::{Kind, Report, Source, State, Tripped, Verdict};

pub(super) const SELF_REVIEW: &str = "an unconfined self-review, which satisfies no gate";

pub(super) struct Headline {
    pub(super) tone: Tone,
    /// The verdict, in words.
    pub(super) verdict: String,
    /// What the verdict means for this change.
    pub(super) meaning: String,
    /// Why there is no complete review.
    pub(super) reasons: Vec<String>,
}

impl Headline {
    pub(super) fn of(report: &Report) -> Self {
        let tone = Tone::of(report);
        let verdict = match (report.verdict, tone) {
            (Verdict::Passed, _) if has_excused_files(report) => "passed in part".to_owned(),
            (Verdict::Passed, _) if report.self_review => "passed its own review".to_owned(),
            (Verdict::Passed, Tone::Warning) => "passed with findings".to_owned(),
            (verdict, _) => verdict.to_string(),
        };
        let clauses = [
            report.self_review.then(|| SELF_REVIEW.to_owned()),
            caveat(report).map(str::to_owned),
            tally(report),
            outside(report),
            settled(report),
            omissions(report),
        ];
        let meaning = joined(clauses.into_iter().flatten(), "; ");
        Self { tone, verdict, meaning, reasons: reasons(report) }
    }
}

fn caveat(report: &Report) -> Option<&'static str> {
    let coverage = &report.coverage;
    Some(match (report.kind, report.verdict) {
        (Kind::Review, Verdict::Passed | Verdict::Blocked) if has_excused_files(report) => {
            "what tripped the alarm was accepted, and has had no review"
        }
        (Kind::Review, Verdict::Passed | Verdict::Blocked)
            if coverage.agents == 0 && coverage.carried_files > 0 =>
        {
            "earlier reviews cover all of it"
        }
        (Kind::Review, Verdict::Passed | Verdict::Blocked) if report.coverage.parts == 0 => {
            "no changed line is for a reviewer, so none started"
        }
        (Kind::Review, Verdict::Passed | Verdict::Blocked) => return None,
        (Kind::Review, Verdict::Empty) if !report.change.paths.is_empty() => {
            "no changed file matches --path, so nothing was reviewed"
        }
        (Kind::Review, Verdict::Empty) => "nothing changed, so there is nothing to review",
        (Kind::Review, Verdict::Incomplete) => "the change was not fully reviewed",
        (Kind::Review, Verdict::Unavailable) => "no reviewer started, so this is not a review",
        (Kind::Scan, Verdict::Passed | Verdict::Blocked) => "a scan, not a review",
        (Kind::Scan, Verdict::Empty) => "a scan, not a review; nothing changed",
        (Kind::Scan, Verdict::Incomplete) => "a scan, not a review; some lines went unchecked",
        (Kind::Scan, Verdict::Unavailable) => "a scan, not a review; it could not run",
    })
}

fn tally(report: &Report) -> Option<String> {
    let live = report.findings.iter().filter(|one| one.in_change && !one.ignored);
    let counted = live.filter(|one| one.state != State::Unchecked);
    let secrets_only = counted.clone().all(|one| one.source == Source::SecretScan);
    let open = counted.clone().filter(|one| one.state == State::Open).count();
    let all = counted.count();
    let mut found = count(all, if secrets_only { "secret finding" } else { "finding" });
    match (all - open, open) {
        (_, 0) => {}
        (0, _) => found += " still open",
        (new, _) => found += &format!(" ({} new, {} still open)", grouped(new), grouped(open)),
    }
    Some(match (all, report.blocking().count(), report.block_on) {
        // Having found nothing says nothing unless the whole change was looked at.
        (0, ..) if !report.verdict.is_complete() => return None,
        (0, ..) if report.findings.iter().any(|one| one.state == State::Unchecked) => {
            "no secret findings".to_owned()
        }
        (0, ..) if report.findings.iter().chain(&report.closed).any(|one| one.in_change) => {
            "no open findings".to_owned()
        }
        (0, ..) if report.kind == Kind::Scan => "no secret findings".to_owned(),
        (0, ..) if report.coverage.parts + report.coverage.carried_files == 0 => return None,
        (0, ..) => "no findings in the change".to_owned(),
        (_, _, None) => format!("{found}, and block_on is never"),
        (_, 0, Some(least)) => format!("{found}, none at {least} or above"),
        (_, blocking, Some(least)) => format!("{found}, {} at {least} or above", grouped(blocking)),
    })
}

fn outside(report: &Report) -> Option<String> {
    let outside = report.findings.iter().filter(|one| !one.in_change && !one.ignored).count();
    (outside > 0).then(|| format!("{} outside the change", count(outside, "finding")))
}

fn settled(report: &Report) -> Option<String> {
    let states = [
        (State::Unchecked, "unchecked"),
        (State::Fixed, "fixed"),
        (State::Refuted, "refuted"),
        (State::Accepted, "accepted"),
    ];
    let clauses = states.into_iter().filter_map(|(state, word)| {
        let all = report.findings.iter().chain(&report.closed);
        let number = all.filter(|one| one.state == state).count();
        (number > 0).then(|| format!("{} {word}", grouped(number)))
    });
    Some(joined(clauses, ", ")).filter(|text| !text.is_empty())
}

fn omissions(report: &Report) -> Option<String> {
    let listed = report.coverage.listed.len();
    let is_told = listed > 0 && report.kind == Kind::Review;
    is_told.then(|| format!("{} listed, not sent", count(listed, "changed file")))
}

fn reasons(report: &Report) -> Vec<String> {
    let stated = report.reasons.iter().map(|one| format!("{} [{}]", one.message, one.code));
    let is_stated =
        |trip: &Tripped| report.reasons.iter().any(|it| it.message.contains(&trip.message));
    let unstated = report.alarm.trips.iter().filter(|trip| trip.is_open() && !is_stated(trip));
    stated.chain(unstated.map(|tripped| tripped.trip.to_string())).collect()
}
