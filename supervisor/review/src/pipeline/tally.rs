//! Adds up the parts of a review: findings, coverage, usage and the weakest proof.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use oqx_report::text::count;
use oqx_report::{
    Code, Coverage, FileRead, Finding, Kind, Omission, Outcome, Reason, Report, Tripped,
};
use oqx_sandbox::{Guarantee, Proof};
use oqx_snapshot::{Account, Manifest, RepoPath, Snapshot};
use oqx_state::ledger::Scene;
use serde_json::json;

use super::parts::{Answered, Round};
use super::rulings::Hearing;
use crate::answer::{Accepted, Cited};
use crate::brief::Part;
use crate::findings;
use crate::round::{Context, Record};
use crate::scrub::Scrub;

const MOST_FILES_NAMED: usize = 5;

type Reads = BTreeMap<PathBuf, Vec<RangeInclusive<u32>>>;

/// What has to be covered, and what cannot be.
pub(super) fn before_review(kind: Kind, manifest: &Manifest) -> Coverage {
    let mut coverage = Coverage {
        withheld_files: manifest.files.iter().filter(|entry| entry.name.is_none()).count(),
        ..Coverage::default()
    };
    let mut searched = 0;
    for file in &manifest.changes {
        let omission = file.unsent.map(|unsent| Omission {
            path: file.path.clone(),
            code: json!(unsent).as_str().unwrap_or_default().into(),
            reason: unsent.to_string(),
        });
        let lines = u64::from(file.added) + u64::from(file.removed);
        match file.account() {
            Account::Sent => {
                coverage.changed_lines += lines;
                searched += 1;
            }
            Account::Listed | Account::Flagged(_) => coverage.listed.extend(omission),
            Account::Uncovered => {
                coverage.changed_lines += lines;
                coverage.uncovered.extend(omission);
            }
        }
    }
    coverage.sent_files = Some(match kind {
        Kind::Scan => searched,
        Kind::Review => 0,
    });
    coverage
}

/// The parts whose answers were accepted.
#[derive(Default)]
pub(super) struct Answers {
    /// The files that are in no other part, among the manifest's changes.
    pub(super) files: BTreeSet<usize>,
    pub(super) hearings: Vec<Hearing>,
}

/// Adds to `reasons` why each part failed that did.
pub(super) fn add_parts(
    report: &mut Report,
    scrub: &Scrub,
    parts: Vec<(Part, Result<Answered, Reason>)>,
    reasons: &mut Vec<Reason>,
) -> Answers {
    let mut summaries = Vec::new();
    let mut answers = Answers::default();
    let mut failed = BTreeSet::new();
    report.coverage.parts = parts.len();
    for (part, answer) in parts {
        match answer {
            Ok(Answered { accepted: Accepted { summary, mut rulings, .. }, asked, dropped }) => {
                summaries.push(scrub.text(summary.trim()));
                report.warnings.extend((dropped > 0).then(|| left_out(dropped)));
                report.coverage.covered_lines += part.changed_lines;
                rulings.iter_mut().for_each(|it| it.reason = scrub.text(&it.reason));
                answers.files.extend(&part.files);
                answers.hearings.push(Hearing { files: part.files, asked, rulings });
            }
            Err(reason) => {
                failed.extend(part.files);
                reasons.extend((!reasons.contains(&reason)).then_some(reason));
            }
        }
    }
    answers.files.retain(|file| !failed.contains(file));
    summaries.dedup();
    report.summary = summaries.join("\n\n");
    answers
}

/// The reviewer's claims as findings. Those in the change get a site.
pub(super) fn raised(
    report: &mut Report,
    (snapshot, scrub): (&Snapshot, &Scrub),
    scene: &Scene<'_>,
    claims: Vec<Cited>,
) -> Vec<Finding> {
    let (manifest, tree) = (snapshot.manifest(), snapshot.tree());
    let mended = claims.iter().filter(|cited| cited.mended.is_some()).count();
    report.warnings.extend((mended > 0).then(|| kept_despite_faults(mended)));
    let finding = |cited| {
        let mut finding = findings::from_reviewer(cited, manifest, tree, scrub);
        if finding.in_change {
            finding.site = scene.site_at(&finding.file, finding.line..=finding.end_line);
        }
        finding
    };
    claims.into_iter().map(finding).collect()
}

/// Gives the trips of these rounds.
pub(super) fn add_rounds(
    outcome: &mut Outcome,
    context: &Context,
    scene: &Scene<'_>,
    rounds: Vec<Round>,
) -> Vec<Tripped> {
    let manifest = context.snapshot.manifest();
    let mut reads = Reads::new();
    let mut trips = Vec::new();
    for Round { mut record, files } in rounds {
        for trip in std::mem::take(&mut record.trips) {
            trips.push(scene.trip(trip, files.iter().map(|index| &manifest.changes[*index])));
        }
        add_round(outcome, record, &mut reads);
    }
    let report = &mut outcome.report;
    report.alarm.trips.retain(|earlier| trips.iter().all(|trip| trip.id != earlier.id));
    report.alarm.trips.splice(..0, trips.iter().cloned());
    report.coverage.read = files_read(manifest, reads);
    trips
}

fn add_round(outcome: &mut Outcome, record: Record, reads: &mut Reads) {
    let report = &mut outcome.report;
    report.usage += record.usage;
    for warning in record.warnings {
        if !report.warnings.contains(&warning) {
            report.warnings.push(warning);
        }
    }
    report.alarm.slips.extend(record.slips);
    report.reviewer.model = with_models(report.reviewer.model.as_deref(), &record.models);
    for (path, lines) in record.reads {
        reads.entry(path).or_default().extend(lines);
    }
    let strength = |proof: &Proof| Guarantee::ALL.iter().filter(|&&it| proof.proves(it)).count();
    let proofs = report.boundary.proof.take().into_iter().chain(record.transcript.proof.clone());
    report.boundary.proof = proofs.min_by_key(|proof| (proof.holds(), strength(proof)));
    report.boundary.reads_recorded =
        report.boundary.proof.as_ref().is_some_and(|it| it.proves(Guarantee::Trace));
    if record.started {
        outcome.transcripts.push(record.transcript);
    }
}

/// Every model that answered, once each.
fn with_models(earlier: Option<&str>, more: &BTreeSet<String>) -> Option<String> {
    let earlier = earlier.into_iter().flat_map(|names| names.split(", "));
    let all = BTreeSet::from_iter(earlier.chain(more.iter().map(String::as_str)));
    (!all.is_empty()).then(|| Vec::from_iter(all).join(", "))
}

pub(super) fn unsendable(files: &[Omission]) -> Option<Reason> {
    let named =
        files.iter().take(MOST_FILES_NAMED).map(|it| format!("{} ({})", it.path, it.reason));
    let mut named: Vec<String> = named.collect();
    named
        .extend((files.len() > named.len()).then(|| format!("{} more", files.len() - named.len())));
    let message = format!(
        "changed lines could not be checked: {}. To leave a file out, add it to `skip` or \
         `withhold` in .oqx.toml on the default branch, in a change of its own, and push that first",
        named.join(", ")
    );
    (!files.is_empty()).then(|| Reason::new(Code::Uncovered, message))
}

fn kept_despite_faults(findings: usize) -> String {
    let findings = count(findings, "faulty finding");
    format!("{findings} that no correction put right counts as far as it could be read")
}

fn left_out(findings: usize) -> String {
    let findings = count(findings, "faulty finding");
    format!(
        "a correction left out {findings} about no changed file; the run's messages have every answer"
    )
}

fn files_read(manifest: &Manifest, reads: Reads) -> Vec<FileRead> {
    let read = |(name, mut ranges): (PathBuf, Vec<RangeInclusive<u32>>)| {
        let entry = manifest.get_by_name(&RepoPath::new(name.as_os_str().as_bytes()))?;
        ranges.sort_by_key(|range| *range.start());
        let mut lines = 0;
        let mut counted_to = 0;
        for range in ranges {
            let end = entry.lines.min(*range.end());
            lines += end.saturating_sub(range.start().saturating_sub(1).max(counted_to));
            counted_to = counted_to.max(end);
        }
        Some(FileRead { path: entry.path.clone(), lines })
    };
    reads.into_iter().filter_map(read).collect()
}
