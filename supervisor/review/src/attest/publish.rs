//! Turns a report into what may be published of it.

use std::collections::{BTreeSet, HashMap, HashSet};

use oqx_report::statement::{Account, File, Lineage, Noted, NotedTrip, Review};
use oqx_report::{CredentialMode, Finding, Report, Site, Source, Stamp, Unit, UnitAccount};
use oqx_snapshot::{Change, ContentId, FileId, Manifest, RepoPath, UnitId};
use oqx_state::ledger::{Ledger, Matter, Sighting};

use crate::carry::Carried;
use crate::signed::Error;

/// Stands for a person's own text. A verifier only needs to know that there was some.
const WITHHELD: &str = "withheld";

/// `report` is what the ledger says of `change`, and `rulings` are those that closed its findings.
pub(super) fn review(
    (report, manifest): (&Report, &Manifest),
    rulings: Vec<(Finding, Stamp)>,
    change: &Change,
    repository: Lineage,
) -> Result<Review, Error> {
    let ids = change.file_ids(manifest)?;
    let censor = Censor::new(report, &ids);
    let merges_aside = change.own_commits()?.iter().filter(|(_, is_merge)| !is_merge).count();
    let mut review = Review {
        repository,
        commits: merges_aside + usize::from(change.has_uncommitted_work()?),
        verdict: report.verdict,
        reviews: report.coverage.stamps.iter().map(stamp).collect(),
        files: files(report, manifest, &ids),
        findings: Vec::new(),
        closed: Vec::new(),
        trips: Vec::new(),
        relies_on: None,
    };
    for finding in report.findings.iter().filter(|it| it.source != Source::SecretScan) {
        review.findings.push(censor.finding(finding));
    }
    for trip in &report.alarm.trips {
        review.trips.push(NotedTrip {
            id: trip.id.clone(),
            rule: trip.rule,
            sites: trip.sites.iter().map(|site| censor.site(site)).collect(),
            changes: trip.sites.iter().filter_map(|site| censor.id_of(&site.file)).collect(),
        });
    }
    for (finding, by) in rulings {
        let by = stamp(&by);
        if !review.reviews.contains(&by) {
            review.reviews.push(by.clone());
        }
        let ruled_by = review.reviews.iter().position(|it| *it == by);
        review.closed.push(Noted { ruled_by, ..censor.finding(&finding) });
    }
    Ok(review)
}

/// The rulings made here on findings that are no longer open. Without them, the statement that
/// raised one would open it again.
pub(super) fn rulings(
    report: &Report,
    carried: &Carried,
    ledger: &Ledger,
) -> Vec<(Finding, Stamp)> {
    let known = carried.records.sightings.iter().map(Sighting::id);
    let mut ids: BTreeSet<&str> = known.chain(report.closed.iter().map(|it| &*it.id)).collect();
    ids.retain(|id| !report.findings.iter().any(|open| open.id == *id));
    let ruling = |Sighting { matter, ruled_by, .. }| match matter {
        Matter::Finding(finding) => Some((*finding, ruled_by?)),
        Matter::Trip(_) => None,
    };
    ids.into_iter().flat_map(|id| ledger.sightings_of(id)).filter_map(ruling).collect()
}

/// A path has the account of its file in the report, under either name. With none, it is uncovered.
fn files(report: &Report, manifest: &Manifest, ids: &[FileId]) -> Vec<File> {
    let coverage = &report.coverage;
    let units: HashMap<&RepoPath, &Unit> = coverage.units.iter().map(|it| (&it.path, it)).collect();
    let listed: HashSet<&RepoPath> = coverage.listed.iter().map(|it| &it.path).collect();
    let uncovered: HashSet<&RepoPath> = coverage.uncovered.iter().map(|it| &it.path).collect();
    let renamed = manifest.changes.iter().filter_map(|it| Some((it.old_path.as_ref()?, &it.path)));
    let renamed: HashMap<&RepoPath, &RepoPath> = renamed.collect();
    let left_out: HashSet<&RepoPath> =
        ids.iter().filter(|it| it.is_left_out).map(|it| &it.path).collect();

    let file = |FileId { path, id, .. }: &FileId| {
        let name = ContentId::of(path.as_bytes());
        let path = renamed.get(path).copied().unwrap_or(path);
        let by = match units.get(path).map(|unit| (unit.account, &unit.by)) {
            Some((UnitAccount::Reviewed | UnitAccount::Carried, by)) => by.clone(),
            Some((UnitAccount::Listed | UnitAccount::Flagged | UnitAccount::Uncovered, _))
            | None => Vec::new(),
        };
        let account = if uncovered.contains(path) {
            Account::Uncovered
        } else if !by.is_empty() {
            Account::Reviewed
        } else if !listed.contains(path) {
            Account::Uncovered
        } else if left_out.contains(path) {
            Account::LeftOut
        } else {
            Account::Listed
        };
        File { change: *id, name: (account == Account::Reviewed).then_some(name), account, by }
    };
    ids.iter().map(file).collect()
}

fn stamp(stamp: &Stamp) -> Stamp {
    let mut stamp = stamp.clone();
    let reviewer = &mut stamp.reviewer;
    let own_words =
        reviewer.focus.iter_mut().chain(&mut reviewer.instructions).chain(&mut stamp.paths);
    own_words.for_each(|text| *text = WITHHELD.into());
    // It is a hash of a command, which may have a password among its arguments.
    if reviewer.credential_mode == Some(CredentialMode::Own) {
        reviewer.version = None;
    }
    stamp
}

/// Keeps the ids of units out of sites, unless they are known to hash no secret.
struct Censor<'a> {
    ids: HashMap<&'a RepoPath, ContentId>,
    public: HashSet<UnitId>,
    /// This change's content, if none of its files has a secret.
    public_tree: Option<ContentId>,
}

impl<'a> Censor<'a> {
    fn new(report: &Report, ids: &'a [FileId]) -> Self {
        let private: HashSet<_> =
            ids.iter().filter(|it| it.is_private).map(|it| &it.path).collect();
        let units = report.coverage.units.iter().filter(|unit| !private.contains(&unit.path));
        Self {
            ids: ids.iter().map(|file| (&file.path, file.id)).collect(),
            public: units.map(|unit| unit.id).collect(),
            public_tree: report.change.after.filter(|_| private.is_empty()),
        }
    }

    fn id_of(&self, path: &RepoPath) -> Option<ContentId> {
        self.ids.get(path).copied()
    }

    fn finding(&self, finding: &Finding) -> Noted {
        Noted {
            site: finding.site.as_ref().map(|site| self.site(site)),
            changes: self.id_of(&finding.file).into_iter().collect(),
            ..Noted::of(finding)
        }
    }

    /// The hash of the whole tree stands in for whatever is kept out.
    fn site(&self, site: &Site) -> Site {
        let mut site = site.clone();
        if !self.public.contains(&site.unit) {
            site.unit = site.tree.into();
        }
        if self.public_tree != Some(site.tree) {
            site.change = site.tree;
        }
        for (unit, tree) in site.mending.iter_mut().flat_map(|mending| &mut mending.closes) {
            *unit = (*tree).into();
        }
        site
    }
}
