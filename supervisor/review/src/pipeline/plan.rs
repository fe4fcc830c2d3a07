//! Sorts a change into what earlier reviews cover and what has to be sent.

use std::collections::{BTreeMap, BTreeSet};

use oqx_report::{Finding, Report, Severity, Source};
use oqx_snapshot::{Account, FileChange, Manifest, RepoPath};
use oqx_state::ledger::{Attendance, Company, Member, Open, Scene, Sighting};

use super::memory::{Backing, Memory};
use crate::brief::Showing;

pub(super) struct Plan {
    /// One for each of the manifest's changes.
    pub(super) needs: Vec<Need>,
    /// For a change whose review does not count here, a file that it was reviewed with.
    pub(super) halves: BTreeMap<usize, RepoPath>,
    pub(super) open: Open,
    /// Sightings that only a receipt had.
    pub(super) restored: Vec<Sighting>,
    /// The receipt of this very review.
    pub(super) receipt: Option<Report>,
}

/// What one changed file lacks.
pub(super) enum Need {
    /// It is not for a reviewer.
    Nothing,
    /// Earlier reviews cover it.
    Carried(Backing),
    /// It tripped the alarm, and a person has let it by unreviewed.
    Excused,
    /// A review of what is new since those.
    Since(Backing),
    Whole,
}

impl Plan {
    pub(super) fn new(memory: &Memory, manifest: &Manifest, block_on: Option<Severity>) -> Self {
        let mut needs: Vec<_> = manifest.changes.iter().map(|file| need(memory, file)).collect();
        let halves = withdraw_halves(memory, manifest, &mut needs);
        prefer_shorter(manifest, &mut needs);
        if needs.iter().any(Need::is_review)
            && let Some(chain) = memory.chain(manifest, block_on)
        {
            for (need, file) in needs.iter_mut().zip(&manifest.changes) {
                if need.is_review()
                    && !chain.unsent.contains(&file.path)
                    && memory.had_rules(&chain.backing.stamps, file)
                {
                    *need = Need::Carried(chain.backing.clone());
                }
            }
        }
        let scene = Scene::new(manifest, &memory.lineage);
        let reports = memory.reports_of(manifest);
        let restored = memory.missing(&reports, manifest, &scene);
        let through =
            |file: &FileChange| file.since.clone().map(|it| it.through).unwrap_or_default();
        let units = manifest.changes.iter().flat_map(|it| it.unit.into_iter().chain(through(it)));
        let mut sightings = memory.sightings(&scene, &Vec::from_iter(units));
        sightings.extend(restored.iter().cloned());
        sightings.retain(|sighting| !sighting.is_habit(&memory.settings));
        let open = scene.open(&sightings);
        let receipt = reports.into_iter().find(|it| it.verdict.is_complete() && memory.takes(it));
        Self { needs, halves, open, restored, receipt }
    }

    /// Sends a covered file after all, if it has a finding that no reviewer has been shown with it.
    pub(super) fn ask_for_rulings(&mut self) {
        for open in self.open.findings.iter().filter(|it| !it.is_seen && it.finding.in_change) {
            if let need @ Need::Carried(_) = &mut self.needs[open.file] {
                *need = Need::Whole;
            }
        }
    }

    /// A trip would only come again, so the files of an accepted one are not sent while they stay
    /// as they are.
    pub(super) fn excuse(&mut self, is_accepted: impl Fn(&str) -> bool) {
        let files = |accepted: bool| {
            let trips = self.open.trips.iter().filter(|it| is_accepted(&it.trip.id) == accepted);
            BTreeSet::from_iter(trips.flat_map(|it| it.files.iter().copied()))
        };
        for index in files(true).difference(&files(false)) {
            if self.needs[*index].is_review() {
                self.needs[*index] = Need::Excused;
            }
        }
    }

    /// Whether one of oqx's own findings was there at an earlier review.
    pub(super) fn had(&self, finding: &Finding, manifest: &Manifest) -> bool {
        let file = manifest.changes.binary_search_by(|file| file.path.cmp(&finding.file));
        let is_carried = file.is_ok_and(|index| matches!(self.needs[index], Need::Carried(_)));
        (is_carried && finding.commit.is_none())
            || self.receipt.iter().flat_map(|it| &it.findings).any(|it| it.id == finding.id)
    }

    /// The files that a review of this change would pass together.
    pub(super) fn company(&self, manifest: &Manifest) -> Company {
        let is_own = |need: &Need| match need {
            Need::Carried(backing) => !backing.stamps.is_empty(),
            Need::Excused | Need::Since(_) | Need::Whole => true,
            Need::Nothing => false,
        };
        let files = manifest.changes.iter().zip(&self.needs).filter(|(_, need)| is_own(need));
        files.map(|(file, _)| Member::of(file)).collect()
    }

    /// Whether earlier reviews leave nothing to ask.
    pub(super) fn is_answered(&self) -> bool {
        let has_history =
            self.receipt.is_some() || self.needs.iter().any(|it| !matches!(it, Need::Nothing));
        has_history && !self.needs.iter().any(Need::is_review)
    }

    pub(super) fn showing(&self, manifest: &Manifest) -> Vec<Showing> {
        let showing = |(need, file): (&Need, &FileChange)| match need {
            Need::Nothing | Need::Whole => Showing::of(file),
            Need::Carried(_) | Need::Excused => Showing::Earlier,
            Need::Since(_) => Showing::Since,
        };
        self.needs.iter().zip(&manifest.changes).map(showing).collect()
    }

    /// The receipt's findings that are about no changed line, and so in no other record.
    pub(super) fn bystanders(&self) -> impl Iterator<Item = &Finding> {
        let findings = self.receipt.iter().flat_map(|receipt| &receipt.findings);
        let is_open = |id: &String| self.open.findings.iter().any(|it| it.finding.id == *id);
        findings
            .filter(move |it| {
                it.source == Source::Reviewer && it.site.is_none() && !is_open(&it.id)
            })
            .filter(|it| !self.restored.iter().any(|restored| restored.id() == it.id))
    }
}

impl Need {
    fn backing(&self) -> Option<&Backing> {
        match self {
            Self::Carried(backing) | Self::Since(backing) => Some(backing),
            Self::Nothing | Self::Excused | Self::Whole => None,
        }
    }

    pub(super) fn is_review(&self) -> bool {
        match self {
            Self::Since(_) | Self::Whole => true,
            Self::Nothing | Self::Carried(_) | Self::Excused => false,
        }
    }
}

/// Sends again each file that is here without a part of the change that it was reviewed in.
fn withdraw_halves(
    memory: &Memory,
    manifest: &Manifest,
    needs: &mut [Need],
) -> BTreeMap<usize, RepoPath> {
    let files = manifest.changes.iter().zip(needs.iter().map(Need::is_review));
    let attendance = Attendance::new(&memory.change, files);
    let companies = needs.iter().filter_map(Need::backing).flat_map(|it| &it.companies).collect();
    let absentees = memory.absentees(companies, &attendance);
    let mut halves = BTreeMap::new();
    for (index, need) in needs.iter_mut().enumerate() {
        let mut parts = need.backing().into_iter().flat_map(|it| &it.parts);
        if let Some(part) = parts.find(|part| absentees.get(part) != Some(&None)) {
            halves.extend(absentees.get(part).cloned().flatten().map(|path| (index, path)));
            *need = Need::Whole;
        }
    }
    halves
}

/// A file's whole change does not show what has been taken back from it. That matters only if
/// another file's review may have relied on it.
fn prefer_shorter(manifest: &Manifest, needs: &mut [Need]) {
    let is_own = |need: &&Need| need.backing().is_some_and(|it| !it.parts.is_empty());
    if needs.iter().filter(is_own).count() > 1 {
        return;
    }
    for (need, file) in needs.iter_mut().zip(&manifest.changes) {
        if matches!(need, Need::Since(_)) && file.longer_since.is_some() {
            *need = Need::Whole;
        }
    }
}

fn need(memory: &Memory, file: &FileChange) -> Need {
    if file.account() != Account::Sent {
        return Need::Nothing;
    }
    if let Some(backing) = file.unit.and_then(|unit| memory.backing(unit, file)) {
        return Need::Carried(backing);
    }
    let Some(since) = file.any_since() else { return Need::Whole };
    let mut backing = Backing::default();
    for unit in &since.through {
        let Some(more) = memory.backing(*unit, file) else { return Need::Whole };
        backing.add(more);
    }
    if since.hunks.is_empty() { Need::Carried(backing) } else { Need::Since(backing) }
}
