//! Adds up the parts of a review: findings, coverage, usage and the weakest proof.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use oqx_sandbox::{Guarantee, Proof};
use oqx_snapshot::{FileChange, Manifest, RepoPath};
use serde_json::json;

use super::parts::{Corrected, Reviewed};
use crate::findings;
use crate::render::count;
use crate::report::{Code, Coverage, FileRead, Omission, Outcome, Reason, Report};
use crate::round::{Context, Record};

const MOST_FILES_NAMED: usize = 5;

type Reads = BTreeMap<PathBuf, Vec<RangeInclusive<u32>>>;

/// What has to be covered, and what cannot be.
pub(super) fn before_review(manifest: &Manifest) -> Coverage {
    let mut coverage = Coverage {
        withheld_files: manifest.files.iter().filter(|entry| entry.name.is_none()).count(),
        ..Coverage::default()
    };
    for file in &manifest.changes {
        let omission = file.unsent.map(|unsent| Omission {
            path: file.path.clone(),
            code: json!(unsent).as_str().unwrap_or_default().into(),
            reason: unsent.to_string(),
        });
        if omission.is_some() && file.leaves_complete() {
            coverage.listed.extend(omission);
        } else {
            coverage.uncovered.extend(omission);
            coverage.changed_lines += u64::from(file.added) + u64::from(file.removed);
        }
    }
    coverage
}

/// Says why the review is not complete, if it is not.
pub(super) fn add(
    outcome: &mut Outcome,
    context: &Context,
    parts: Vec<Reviewed>,
) -> Result<(), Vec<Reason>> {
    let (manifest, tree) = (context.snapshot.manifest(), context.snapshot.tree());
    let mut reasons = Vec::from_iter(unsendable(&outcome.report.coverage.uncovered));
    let (mut summaries, mut failed_files, mut reads) = (Vec::new(), BTreeSet::new(), Reads::new());
    outcome.report.coverage.parts = parts.len();
    for Reviewed { part, rounds, answer, sound } in parts {
        rounds.into_iter().for_each(|record| add_round(outcome, record, &mut reads));
        let report = &mut outcome.report;
        let finding = |cited| findings::from_reviewer(cited, manifest, tree, &context.scrub);
        report.findings.extend(sound.into_iter().map(finding));
        match answer {
            Ok(Corrected { accepted, dropped }) => {
                summaries.push(context.scrub.text(accepted.summary.trim()));
                report.warnings.extend((dropped > 0).then(|| left_out(dropped)));
                report.findings.extend(accepted.findings.into_iter().map(finding));
                report.coverage.covered_lines += part.changed_lines;
            }
            Err(reason) => {
                failed_files.extend(part.files);
                reasons.extend((!reasons.contains(&reason)).then_some(reason));
            }
        }
    }

    let report = &mut outcome.report;
    let failed = failed_files.into_iter().map(|index| &manifest.changes[index]);
    report
        .coverage
        .uncovered
        .extend(failed.filter(|file| file.unsent.is_none()).map(in_failed_part));
    report.coverage.read = files_read(manifest, reads);
    summaries.dedup();
    report.summary = summaries.join("\n\n");
    blame_size(report, &mut reasons);
    reasons.extend(miscount(&report.coverage).filter(|_| reasons.is_empty()));
    if reasons.is_empty() { Ok(()) } else { Err(reasons) }
}

fn add_round(outcome: &mut Outcome, record: Record, reads: &mut Reads) {
    let report = &mut outcome.report;
    report.usage += record.usage;
    report.alarm.trips.extend(record.trips);
    report.reviewer.model = record.model.or(report.reviewer.model.take());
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

pub(super) fn unsendable(files: &[Omission]) -> Option<Reason> {
    let named =
        files.iter().take(MOST_FILES_NAMED).map(|it| format!("{} ({})", it.path, it.reason));
    let mut named: Vec<String> = named.collect();
    named
        .extend((files.len() > named.len()).then(|| format!("{} more", files.len() - named.len())));
    let message = format!(
        "changed lines could not be checked: {}. To leave a file out, first commit a `skip` or \
         `withhold` entry for it in .oqx.toml",
        named.join(", ")
    );
    (!files.is_empty()).then(|| Reason::new(Code::Uncovered, message))
}

fn left_out(findings: usize) -> String {
    let findings = count(findings, "faulty finding");
    format!("a correction left out {findings}; the run's messages have every answer")
}

fn in_failed_part(file: &FileChange) -> Omission {
    let reason = "no answer was accepted for that part of the change".into();
    Omission { path: file.path.clone(), code: "part-failed".into(), reason }
}

/// Padding a change until a gate runs out of time must not get it through.
fn blame_size(report: &Report, reasons: &mut [Reason]) {
    for reason in reasons.iter_mut().filter(|reason| reason.is(Code::Timeout)) {
        reason.caused_by_change = report.coverage.parts > 1;
    }
}

/// The snapshot counts the changed lines and the briefs count those they hold, each on its own.
fn miscount(coverage: &Coverage) -> Option<Reason> {
    let Coverage { covered_lines, changed_lines, .. } = coverage;
    let message = format!("only {covered_lines} of {changed_lines} changed lines were reviewed");
    (covered_lines < changed_lines).then(|| Reason::new(Code::Uncovered, message))
}

fn files_read(manifest: &Manifest, reads: Reads) -> Vec<FileRead> {
    let read = |(name, mut ranges): (PathBuf, Vec<RangeInclusive<u32>>)| {
        let entry = manifest.get_by_name(&RepoPath::new(name.as_os_str().as_bytes()))?;
        ranges.sort_by_key(|range| *range.start());
        let (mut lines, mut counted_to) = (0, 0);
        for range in ranges {
            let end = entry.lines.min(*range.end());
            lines += end.saturating_sub(range.start().saturating_sub(1).max(counted_to));
            counted_to = counted_to.max(end);
        }
        Some(FileRead { path: entry.path.clone(), lines })
    };
    reads.into_iter().filter_map(read).collect()
}
