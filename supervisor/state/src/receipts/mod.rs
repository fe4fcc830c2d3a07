//! Receipts: the reports of complete reviews, filed by the content that they cover.

mod shelf;

use std::io;

use oqx_policy::boundary::Guarantees;
use oqx_snapshot::ContentId;
use serde_json::{Value, json};

pub use shelf::{Shelf, name_for};

use oqx_report::{ChangeFacts, CredentialMode, Kind, Report, ReviewerFacts, Stamp};

use crate::settings::Folders;

const RECEIPTS: &str = "receipts";
/// Incomplete reviews and scans, with what they found.
const STOPPED: &str = "stopped";

/// Files a fresh report. Only a complete review becomes a receipt.
pub fn issue(folders: &Folders, report: &Report) -> io::Result<()> {
    let Some(after) = report.change.after else { return Ok(()) };
    let shelf = match report.kind {
        Kind::Scan => return Ok(()),
        Kind::Review if is_complete(report) => RECEIPTS,
        Kind::Review if report.alarm.trips.is_empty() && report.findings.is_empty() => {
            return Ok(());
        }
        Kind::Review => STOPPED,
    };
    let name = format!("{after}-{}", name_for(key(&report.change, &report.reviewer)));
    keyed(folders, shelf).under(&after.to_string()).put(&name, report)
}

/// The receipts for changes that lead to `content`, newest first.
pub fn ending_at(folders: &Folders, content: ContentId) -> Vec<Report> {
    let mut reports = filed_under(folders, RECEIPTS, content);
    reports.retain(is_complete);
    reports
}

/// The reviews of changes that lead to `content` which did not complete, newest first.
pub fn stopped_at(folders: &Folders, content: ContentId) -> Vec<Report> {
    filed_under(folders, STOPPED, content)
}

/// The reviews that a receipt rests on. One of the first release rests on itself alone.
pub fn stamps(receipt: &Report) -> Vec<Stamp> {
    if !receipt.coverage.stamps.is_empty() {
        return receipt.coverage.stamps.clone();
    }
    vec![Stamp {
        reviewer: receipt.reviewer.clone(),
        guarantees: Guarantees::of(receipt.boundary.proof.as_ref()),
        team_hash: receipt.change.team.clone(),
        paths: receipt.change.paths.clone(),
        ..Stamp::default()
    }]
}

fn keyed(folders: &Folders, shelf: &str) -> Shelf {
    Shelf::new(folders, &format!("ledger/{shelf}"))
}

fn filed_under(folders: &Folders, shelf: &str, content: ContentId) -> Vec<Report> {
    let flat = Shelf::new(folders, shelf);
    let keyed = keyed(folders, shelf);
    let key = content.to_string();
    // The first release kept them in one folder, which would have to be read through each time.
    for name in flat.names() {
        if let Some(after) =
            name.get(..key.len()).and_then(|it| ContentId::try_from(it.to_owned()).ok())
        {
            // One that cannot be moved is read where it is.
            let _ = flat.hand_over(&name, &keyed.under(&after.to_string()));
        }
    }
    flat.remove_if_empty();
    let mut reports: Vec<Report> = keyed.under(&key).all("");
    reports.extend(flat.all(&key));
    // A file's name only speeds up the search.
    reports.retain(|report| report.change.after == Some(content));
    reports
}

fn is_complete(report: &Report) -> bool {
    report.kind == Kind::Review
        && report.verdict.is_complete()
        && report.reasons.is_empty()
        && report.alarm.trips.iter().all(|trip| !trip.is_open())
}

fn key(change: &ChangeFacts, reviewer: &ReviewerFacts) -> Value {
    let ChangeFacts { before, after, paths, team, .. } = change;
    json!([before, after, paths, team, asking(reviewer)])
}

/// What makes two ways of asking the same. A built-in agent's version does not: it changes most days.
/// A reviewer of the user's own has a hash of its command there.
pub fn asking(reviewer: &ReviewerFacts) -> Value {
    let ReviewerFacts { name, requested_model, effort, endpoint, web, focus, instructions, .. } =
        reviewer;
    let is_own = reviewer.credential_mode == Some(CredentialMode::Own);
    let program = reviewer.version.as_ref().filter(|_| is_own);
    json!([name, program, requested_model, effort, endpoint, web, focus, instructions])
}
