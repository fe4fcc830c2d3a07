//! What the reports of whole trees add to the ledger. Those of the first release are all it left.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use oqx_report::{Report, Severity, Source, State, Tripped};
use oqx_snapshot::{Account, Manifest, RepoPath};
use oqx_state::ledger::{Matter, Scene, Sighting};
use oqx_state::receipts;

use super::memory::{Backing, Memory};

/// How many contents back a chain of receipts is followed.
const LONGEST_CHAIN: usize = 256;

/// Complete reviews that lead, end to end, from the content before a change to the content after.
#[derive(Clone, Default)]
pub(super) struct Chain {
    pub(super) backing: Backing,
    /// The files that some link did not send.
    pub(super) unsent: BTreeSet<RepoPath>,
}

impl Memory {
    /// The reports of this very change, complete or not, however they were asked for.
    pub(super) fn reports_of(&self, manifest: &Manifest) -> Vec<Report> {
        let folders = &self.settings.folders;
        let mut reports = receipts::ending_at(folders, manifest.after);
        reports.extend(receipts::stopped_at(folders, manifest.after));
        reports.retain(|report| report.change.before == Some(manifest.before));
        reports
    }

    pub(super) fn chain(&self, manifest: &Manifest, block_on: Option<Severity>) -> Option<Chain> {
        // A file that one link left out and a later one renamed would never have been shown.
        let is_still_unsent = |path: &RepoPath| {
            manifest.change_to(path).is_some_and(|it| it.account() != Account::Sent)
        };
        let mut chains = BTreeMap::from([(manifest.after, Chain::default())]);
        let mut queue = VecDeque::from([manifest.after]);
        while let Some(after) = queue.pop_front().filter(|_| chains.len() <= LONGEST_CHAIN) {
            for link in receipts::ending_at(&self.settings.folders, after) {
                let Some(before) = link.change.before.filter(|_| self.takes(&link)) else {
                    continue;
                };
                let unsent = link.coverage.listed.iter().map(|file| &file.path);
                let is_whole = (before, after) == (manifest.before, manifest.after);
                // Nothing could follow such a finding through the later links.
                let has_lost_finding = (link.findings.iter()).any(|it| {
                    it.source == Source::Reviewer && it.site.is_none() && it.blocks(block_on)
                });
                if !is_whole && (has_lost_finding || !unsent.clone().all(is_still_unsent)) {
                    continue;
                }
                let mut chain = chains[&after].clone();
                chain.unsent.extend(unsent.cloned());
                chain.backing.add(Backing {
                    stamps: receipts::stamps(&link),
                    run: link.run,
                    ..Backing::default()
                });
                if before == manifest.before {
                    return Some(chain);
                }
                chains.entry(before).or_insert_with(|| {
                    queue.push_back(before);
                    chain
                });
            }
        }
        None
    }

    /// The findings and trips in these reports that the ledger lacks, each with a site in `scene`.
    pub(super) fn missing(
        &self,
        reports: &[Report],
        manifest: &Manifest,
        scene: &Scene<'_>,
    ) -> Vec<Sighting> {
        let mut matters = Vec::new();
        for report in reports {
            let raised =
                report.findings.iter().filter(|it| it.source == Source::Reviewer && it.in_change);
            for finding in raised.filter(|it| it.site.is_none() || !self.has_seen(&it.id)) {
                let mut finding = Box::new(finding.clone());
                finding.site = scene.site_at(&finding.file, finding.line..=finding.end_line);
                finding.run = finding.run.or(report.run.clone());
                matters.extend(finding.site.is_some().then_some(Matter::Finding(finding)));
            }
            for trip in &report.alarm.trips {
                let sent = manifest.changes.iter().filter(|file| file.account() == Account::Sent);
                let trip = match trip.id.is_empty() {
                    true => scene.trip(trip.trip.clone(), sent),
                    false => trip.clone(),
                };
                let run = trip.run.clone().or(report.run.clone());
                if !self.has_seen(&trip.id) {
                    matters.push(Matter::Trip(Box::new(Tripped {
                        run,
                        state: State::Open,
                        ..trip
                    })));
                }
            }
        }
        let work = &self.lineage.work;
        matters.into_iter().map(|matter| Sighting::new(matter, work.clone(), None)).collect()
    }
}
