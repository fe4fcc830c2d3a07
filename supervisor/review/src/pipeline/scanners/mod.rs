//! The scanners' step in a run.
//!
//! Hits are found afresh, so one goes when its code does. Only two things are remembered: the
//! rulings, and what a scanner said of a file, which stands if it cannot be asked again.

mod candidates;

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::Arc;

use oqx_insight::scanners::{self, Absence, Demand, Hit, Lineup, Order, Scanned, Scanner};
use oqx_report::text::count;
use oqx_report::{Code, Kind, Reason, ScannerFacts};
use oqx_snapshot::{Change, Manifest, Snapshot};
use oqx_state::scanners::Scans;
use oqx_state::settings::Settings;

pub(super) use candidates::Candidates;

use super::memory::Memory;
use super::plan::{Need, Plan};
use super::run::Run;
use crate::workspace::Workspace;

/// By the file's place among the manifest's changes, and by scanner.
type Hits = BTreeMap<(usize, String), Vec<Hit>>;

impl Run<'_> {
    /// For `oqx scan`, which has no reviewer and leaves no record.
    pub(super) async fn scan_unchecked(
        &mut self,
        settings: &Settings,
        change: &Arc<Change>,
    ) -> Result<(), Reason> {
        let Some(mut manifest) = self.outcome.manifest.clone() else { return Ok(()) };
        let lineup = self.lineup(settings);
        let orders = self.orders(settings, &lineup, &manifest, None, |_, _| true);
        let hits = self.carry_out(settings, change, (&lineup, orders), &manifest, None).await?;
        if hits.values().any(|hits| !hits.is_empty()) {
            // A scan for secrets keeps no hunks to quote.
            let change = change.clone();
            manifest = self.blocking(move |hear| change.compare(hear)).await?;
        }
        self.candidates.set(hits, &manifest, |_, _| Vec::new());
        Ok(())
    }

    /// Finds the hits on the change, with the rulings that they have had. `written` is the
    /// snapshot, if there is one yet.
    pub(super) async fn find_hits(
        &mut self,
        change: &Arc<Change>,
        memory: &Memory,
        plan: &Plan,
        written: Option<(&Workspace, &Snapshot)>,
    ) -> Result<(), Reason> {
        let settings = &memory.settings;
        let Some(manifest) = self.outcome.manifest.take() else { return Ok(()) };
        let (lineup, scans) = (self.lineup(settings), Scans::new(&settings.folders));
        let mut hits = remembered(&scans, &lineup, &manifest);
        // Where a signed review or the default branch answers for a file, it does for its hits too.
        let is_own = |file: usize| match &plan.needs[file] {
            Need::Carried(backing) => backing.rests_on.is_empty(),
            Need::Nothing | Need::Excused | Need::Since(_) | Need::Whole => true,
        };
        let asks_afresh = self.asks_reviewer;
        let orders = self.orders(settings, &lineup, &manifest, Some(&scans), |file, scanner| {
            is_own(file) && (asks_afresh || !hits.contains_key(&(file, scanner.name().into())))
        });
        let found = self.carry_out(settings, change, (&lineup, orders), &manifest, written).await;
        let repository = self.scanned_repository().to_owned();
        let manifest = self.outcome.manifest.insert(manifest);
        let mut kept = Ok(());
        for (key, found) in found? {
            let scanner = lineup.scanners.iter().find(|scanner| scanner.name() == key.1);
            if let Some(scanner) = scanner.filter(|_| !self.candidates.failed.contains(&key)) {
                let file = &manifest.changes[key.0];
                kept = kept.and(scans.keep_hits(file, &scanner.identity(), &found));
                kept = kept.and(scans.keep_latest(&repository, file, scanner.name(), &found));
                hits.insert(key, found);
            } else {
                let known = hits.entry(key).or_default();
                known.retain(|old| found.iter().all(|new| new.id != old.id));
                known.extend(found);
            }
        }
        self.candidates.warnings.extend(kept.err().map(|it| format!("hits were not kept: {it}")));
        let starts_afresh = self.request.no_cache;
        self.candidates.set(hits, manifest, |id, whereabouts| {
            candidates::counting(scans.rulings(id, whereabouts), memory, starts_afresh)
        });
        Ok(())
    }

    fn lineup(&mut self, settings: &Settings) -> Lineup {
        let mut lineup = Lineup::new(settings, &self.team.team.scanners);
        lineup.scanners.retain(|scanner| scanner.demand != Demand::Off);
        let is_unchecked = self.outcome.report.kind == Kind::Scan;
        self.candidates = Candidates::new(is_unchecked && !self.team.team.scanners.block_scan);
        self.candidates.warnings.clone_from(&lineup.warnings);
        lineup
    }

    fn scanned_repository(&self) -> &Path {
        Path::new(self.outcome.report.change.repository.as_deref().unwrap_or("."))
    }

    /// One for each scanner that the files call for. One that is optional and not installed is
    /// missed only where it has had hits.
    fn orders(
        &self,
        settings: &Settings,
        lineup: &Lineup,
        manifest: &Manifest,
        scans: Option<&Scans>,
        is_wanted: impl Fn(usize, &Scanner) -> bool,
    ) -> Vec<Order> {
        let repository = self.scanned_repository();
        let mut orders = Vec::new();
        for scanner in &lineup.scanners {
            let calls = |file: &usize| scanner.may_take(&manifest.changes[*file]);
            let files = (0..manifest.changes.len()).filter(calls);
            let mut files = Vec::from_iter(files.filter(|file| is_wanted(*file, scanner)));
            if files.is_empty() {
                continue;
            }
            let latest = |file: &usize| {
                let hits =
                    scans?.latest::<Hit>(repository, &manifest.changes[*file], scanner.name());
                (!hits.is_empty()).then_some((*file, hits))
            };
            let earlier: HashMap<_, _> = files.iter().filter_map(latest).collect();
            let install = scanner.locate(settings, repository);
            if matches!(install, Err(Absence::NotInstalled(_)))
                && scanner.demand != Demand::Required
            {
                files.retain(|file| earlier.contains_key(file));
            }
            if !files.is_empty() {
                orders.push(Order { scanner: scanner.clone(), install, files, earlier });
            }
        }
        orders
    }

    /// Gives an entry for every file of every order, and notes what failed.
    async fn carry_out(
        &mut self,
        settings: &Settings,
        change: &Arc<Change>,
        (lineup, orders): (&Lineup, Vec<Order>),
        manifest: &Manifest,
        written: Option<(&Workspace, &Snapshot)>,
    ) -> Result<Hits, Reason> {
        let mut hits = Hits::new();
        for Order { scanner, files, .. } in &orders {
            hits.extend(files.iter().map(|file| ((*file, scanner.name().into()), Vec::new())));
        }
        if hits.is_empty() {
            return Ok(hits);
        }
        let asked = orders.iter().map(|it| (it.scanner.name().into(), it.files.clone())).collect();
        let scanning = self.scanned(settings, change, orders, written);
        let scanned =
            match self.shared.scans.try_get(asked, scanning).await {
                Ok(scanned) => scanned,
                Err(reason) if reason.is(Code::Cancelled) || reason.is(Code::Timeout) => {
                    return Err(reason);
                }
                Err(reason) => Vec::from_iter(hits.keys().cloned().map(|(file, scanner)| {
                    Scanned { scanner, file, hits: Vec::new(), failure: Some(reason.to_string()) }
                })),
            };
        for scanner in &lineup.scanners {
            let own = Vec::from_iter(scanned.iter().filter(|it| it.scanner == scanner.name()));
            self.note(scanner, &own, manifest);
        }
        for Scanned { scanner, file, hits: mut found, .. } in scanned {
            for Hit { rule, message, .. } in &mut found {
                *rule = self.scrub.text(rule);
                *message = self.scrub.text(message);
            }
            hits.insert((file, scanner), found);
        }
        Ok(hits)
    }

    async fn scanned(
        &self,
        settings: &Settings,
        change: &Arc<Change>,
        orders: Vec<Order>,
        written: Option<(&Workspace, &Snapshot)>,
    ) -> Result<Vec<Scanned>, Reason> {
        let own;
        let (workspace, snapshot) = match written {
            Some(written) => written,
            None => {
                let workspace = Self::workspace(settings)?;
                let (change, folder) = (change.clone(), workspace.snapshot_folder());
                own = (self.blocking(move |hear| change.snapshot(&folder, hear)).await?, workspace);
                (&own.1, &own.0)
            }
        };
        let scratch = workspace.home().map_err(|error| Reason::new(Code::LaunchFailed, error))?;
        let policy = settings.policy();
        self.stop
            .or(async { Ok(scanners::run(orders, snapshot, &policy, scratch.path()).await) })
            .await
    }

    /// Puts what one scanner did into the report. Only a required one's failure bears on the verdict.
    fn note(&mut self, scanner: &Scanner, scanned: &[&Scanned], manifest: &Manifest) {
        let name = scanner.name();
        let mut failures = BTreeMap::<&str, Vec<usize>>::new();
        let mut facts = ScannerFacts { name: name.into(), files: 0, failed: Vec::new() };
        for Scanned { file, failure, .. } in scanned {
            let Some(failure) = failure else {
                facts.files += 1;
                continue;
            };
            failures.entry(failure).or_default().push(*file);
            facts.failed.push(manifest.changes[*file].path.clone());
            self.candidates.failed.insert((*file, name.into()));
        }
        self.candidates.scanners.extend((!scanned.is_empty()).then_some(facts));
        for (why, files) in failures {
            let mut what = manifest.changes[files[0]].path.to_string();
            if files.len() > 1 {
                what += &format!(" and {}", count(files.len() - 1, "more file"));
            }
            match scanner.demand {
                Demand::Required => self.candidates.reasons.push(Reason::new(
                    Code::ScannerFailed,
                    format!("the team requires {name}, which did not check {what}: {why}"),
                )),
                Demand::Optional | Demand::Off => {
                    self.candidates.warnings.push(format!("{name} did not check {what}: {why}"));
                }
            }
        }
    }
}

/// What the scanners last said of just these changes.
fn remembered(scans: &Scans, lineup: &Lineup, manifest: &Manifest) -> Hits {
    let mut hits = Hits::new();
    if scans.is_empty() {
        return hits;
    }
    for (index, file) in manifest.changes.iter().enumerate() {
        for scanner in lineup.scanners.iter().filter(|scanner| scanner.may_take(file)) {
            let known = scans.hits(file, &scanner.identity());
            hits.extend(known.map(|known| ((index, scanner.name().into()), known)));
        }
    }
    hits
}
