//! Writes down what stands for each changed file.

use std::collections::BTreeSet;

use oqx_report::{
    Coverage, NO_REVIEW, NOT_REVIEWED, Omission, Stamp, TRIP_ACCEPTED, Unit, UnitAccount,
};
use oqx_snapshot::{Account, FileChange, LineKind, Manifest};
use oqx_state::team::Rules;

use super::plan::{Need, Plan};

/// What became of the files that needed a review.
pub(super) enum Fate<'a> {
    /// These were answered for in full, by this review.
    Asked(&'a BTreeSet<usize>, &'a Stamp, &'a Rules),
    /// No reviewer is to be asked.
    NotAsked,
}

/// Adds to a coverage that has only the lines of this run's own parts.
pub(super) fn account(coverage: &mut Coverage, manifest: &Manifest, plan: &Plan, fate: &Fate<'_>) {
    let mut sent_files = 0;
    for (index, (file, need)) in manifest.changes.iter().zip(&plan.needs).enumerate() {
        let lines = u64::from(file.added) + u64::from(file.removed);
        let omission = |code: &str, reason: &str| Omission {
            path: file.path.clone(),
            code: code.into(),
            reason: reason.into(),
        };
        let mut stamps = Vec::new();
        let account = match (need, fate) {
            (Need::Nothing, _) => match file.account() {
                Account::Listed => UnitAccount::Listed,
                Account::Flagged(_) => UnitAccount::Flagged,
                Account::Sent | Account::Uncovered => UnitAccount::Uncovered,
            },
            (Need::Excused, _) => {
                coverage.changed_lines -= lines;
                coverage.listed.push(omission(
                    TRIP_ACCEPTED,
                    "not reviewed: it tripped the alarm, and that was accepted",
                ));
                UnitAccount::Listed
            }
            (Need::Carried(backing), _) => {
                stamps.extend_from_slice(&backing.stamps);
                coverage.covered_lines += lines;
                coverage.carried_lines += lines;
                coverage.carried_files += 1;
                UnitAccount::Carried
            }
            (Need::Since(_) | Need::Whole, Fate::Asked(answered, stamp, rules))
                if answered.contains(&index) =>
            {
                if let Need::Since(backing) = need {
                    stamps.extend_from_slice(&backing.stamps);
                    coverage.carried_lines += lines.saturating_sub(lines_since(file));
                }
                stamps.push(rules.stamp(stamp, file));
                UnitAccount::Reviewed
            }
            (Need::Since(_) | Need::Whole, Fate::Asked(..)) => {
                coverage.uncovered.push(omission(
                    "part-failed",
                    "no answer was accepted for that part of the change",
                ));
                UnitAccount::Uncovered
            }
            (Need::Since(_) | Need::Whole, Fate::NotAsked) => {
                let reason = plan.halves.get(&index).map_or(NO_REVIEW.into(), |other| {
                    format!("it was reviewed together with a change to {other}, which is not in this one")
                });
                coverage.uncovered.push(omission(NOT_REVIEWED, &reason));
                UnitAccount::Uncovered
            }
        };
        sent_files += usize::from(matches!(account, UnitAccount::Carried | UnitAccount::Reviewed));
        let by = BTreeSet::from_iter(stamps.iter().map(|it| number(&mut coverage.stamps, it)));
        coverage.units.extend(file.unit.map(|id| Unit {
            path: file.path.clone(),
            old_path: file.old_path.clone(),
            id,
            account,
            by: by.into_iter().collect(),
        }));
    }
    coverage.sent_files = Some(sent_files);
}

fn lines_since(file: &FileChange) -> u64 {
    let lines =
        file.any_since().into_iter().flat_map(|since| &since.hunks).flat_map(|hunk| &hunk.lines);
    lines.filter(|line| line.kind != LineKind::Context).count() as u64
}

fn number(stamps: &mut Vec<Stamp>, stamp: &Stamp) -> usize {
    stamps.iter().position(|it| it == stamp).unwrap_or_else(|| {
        stamps.push(stamp.clone());
        stamps.len() - 1
    })
}
