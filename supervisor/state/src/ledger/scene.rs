//! A change, and which of its files goes on from a place where something was seen.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;

use oqx_policy::alarm::Trip;
use oqx_report::{Print, Site, Tripped};
use oqx_snapshot::{Account, ContentId, FileChange, LineKind, Manifest, RepoPath};
use serde_json::json;

use super::record::Work;
use super::view::{Row, View, is_changed};
use crate::receipts::name_for;

/// How many lines a site is known by.
const NEAR: usize = 10;
/// A finding further than this from any changed line rests on none.
const REACH: u32 = 3;
/// Fewer lines than this may well be in two files by chance.
const FEWEST_MOVED: usize = 3;

/// Where a change comes from.
#[derive(Clone, Debug, Default)]
pub struct Lineage {
    pub work: Work,
    /// The other branches that it is stacked on.
    pub builds_on: Vec<String>,
    /// The newest of its commits.
    pub commits: HashSet<String>,
    /// The commit that has exactly its content.
    pub head: Option<String>,
}

impl Lineage {
    pub(super) fn branches(&self) -> impl Iterator<Item = &String> {
        self.work.branches.iter().chain(&self.builds_on)
    }
}

/// A change as the ledger sees it.
pub struct Scene<'a> {
    pub(super) lineage: &'a Lineage,
    pub(super) tree: ContentId,
    pub(super) change: ContentId,
    /// In the manifest's order.
    pub(super) views: Vec<View<'a>>,
    by_name: HashMap<&'a RepoPath, usize>,
}

/// How closely a file goes on from a site, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kin {
    /// It is another file, and has a line with most of the flagged one's words.
    Echoes,
    /// It is another file, and has most of the site's lines.
    Resembles,
    /// It is a later state of the same work.
    Descends,
    /// It is another file, and has the very line.
    Moved,
    /// It has the very line.
    Holds,
    /// Nothing in it has changed since.
    Same,
}

impl<'a> Scene<'a> {
    /// The manifest must have its hunks.
    pub fn new(manifest: &'a Manifest, lineage: &'a Lineage) -> Self {
        let files = manifest.changes.iter().enumerate();
        let files = files.filter(|(_, file)| file.account() != Account::Listed);
        let views: Vec<_> = files.filter_map(|(index, file)| View::new(index, file)).collect();
        let mut by_name = HashMap::new();
        for (at, view) in views.iter().enumerate() {
            by_name.extend(view.names().map(|name| (name, at)));
        }
        let units: String = views.iter().map(|view| view.unit.to_string()).collect();
        let change = ContentId::of(units.as_bytes());
        Self { lineage, tree: manifest.after, change, views, by_name }
    }

    /// The site of a finding on these lines.
    pub fn site_at(&self, path: &RepoPath, lines: RangeInclusive<u32>) -> Option<Site> {
        let view = self.named(path)?;
        let mut rows: Vec<&Row> = view.rows().iter().collect();
        rows.sort_by_key(|row| (row.distance(&lines), row.kind != LineKind::Added));
        let anchor = rows.iter().find(|row| row.is_changed() && row.distance(&lines) <= REACH);
        let telling = rows.iter().filter(|row| row.is_telling());
        Some(Site {
            anchor: anchor.map(|row| row.print.clone()),
            twins: anchor.map_or(0, |row| self.count_beside(path, &row.print)),
            offset: anchor.map_or(0, |row| i64::from(*lines.start()) - i64::from(row.line)),
            near: first_distinct(anchor.into_iter().chain(telling).map(|row| &row.print), NEAR),
            ..self.bare_site(view)
        })
    }

    /// A trip by a reviewer that had been given these files.
    pub fn trip<'f>(&self, trip: Trip, files: impl Iterator<Item = &'f FileChange>) -> Tripped {
        let sites: Vec<_> = files.filter_map(|file| self.site_of(&file.path)).collect();
        let units: Vec<_> = sites.iter().map(|site| site.unit).collect();
        let mut id = name_for(json!([trip.rule, trip.call, trip.target, units]));
        // As long as a finding's, since the same commands and settings take both.
        id.truncate(16);
        Tripped { id, sites, ..trip.into() }
    }

    /// The site of something that any line of the file may have caused.
    fn site_of(&self, path: &RepoPath) -> Option<Site> {
        let view = self.named(path)?;
        let mut rows =
            Vec::from_iter(view.rows().iter().filter(|it| it.is_changed() && it.is_telling()));
        rows.sort_by_key(|row| Reverse(row.letters));
        let near = first_distinct(rows.iter().map(|row| &row.print), NEAR);
        Some(Site { near, ..self.bare_site(view) })
    }

    pub(super) fn bare_site(&self, view: &View<'_>) -> Site {
        Site {
            file: view.file.path.clone(),
            unit: view.unit,
            tree: self.tree,
            change: self.change,
            commit: self.lineage.head.clone(),
            old: view.old,
            new: view.new,
            anchor: None,
            twins: 0,
            offset: 0,
            near: Vec::new(),
            mending: None,
        }
    }

    pub(super) fn named(&self, path: &RepoPath) -> Option<&View<'a>> {
        self.by_name.get(path).map(|at| &self.views[*at])
    }

    /// The files that do not have this name.
    pub(super) fn beside(&self, path: &RepoPath) -> impl Iterator<Item = &View<'a>> + use<'_, 'a> {
        let own = self.by_name.get(path).map(|at| self.views[*at].index);
        self.views.iter().filter(move |view| Some(view.index) != own)
    }

    fn count_beside(&self, path: &RepoPath, print: &Print) -> usize {
        self.beside(path).filter(|view| view.has(print)).count()
    }

    /// The file that goes on from a site. With none, the code is gone or was never this work's.
    pub(super) fn follow(&self, site: &Site, work: &Work) -> Option<(Kin, &View<'a>)> {
        let is_own = self.is_own(site, work);
        let here = self.named(&site.file);
        let here = here.and_then(|view| Some((self.kin(view, site, is_own)?, view)));
        if here.is_some_and(|(kin, _)| kin >= Kin::Holds) {
            return here;
        }
        // A line has moved only if more files have it than did.
        let is_now_in = |anchor| self.count_beside(&site.file, anchor);
        let has_spread = site.anchor.as_ref().is_some_and(|it| is_now_in(it) > site.twins);
        let others = self.beside(&site.file).filter(|view| has_spread || !has_anchor(view, site));
        let elsewhere = others.filter_map(|view| Some((moved(view, site, is_own)?, view)));
        here.into_iter().chain(elsewhere).max_by_key(|(kin, _)| *kin)
    }

    /// Whether the site was on a branch or a commit that this change is or builds on.
    pub(super) fn is_own(&self, site: &Site, work: &Work) -> bool {
        let is_on_branch = self.lineage.work.repository == work.repository
            && self.lineage.branches().any(|branch| work.branches.contains(branch));
        is_on_branch || self.has_commit_of(site)
    }

    /// Whether the site was in an earlier state of this very change, and not just on its branch.
    pub(super) fn is_earlier_state(&self, site: &Site, work: &Work) -> bool {
        self.has_commit_of(site)
            || (self.is_own(site, work) && work.start == self.lineage.work.start)
    }

    fn has_commit_of(&self, site: &Site) -> bool {
        site.commit.as_ref().is_some_and(|commit| self.lineage.commits.contains(commit))
    }

    fn kin(&self, view: &View<'_>, site: &Site, is_own: bool) -> Option<Kin> {
        if is_same(view, site) {
            return Some(Kin::Same);
        }
        let shared = site.near.iter().filter(|print| view.has(print)).count();
        // A branch outlives its changes, so its name alone says nothing once the file has moved on.
        let descends = is_own && (view.old == site.old || shared > 0)
            || self.has_commit_of(site)
            || view.through().contains(&site.unit)
            || is_in_base(view, site)
            || is_alike(view, site, 2);
        if has_anchor(view, site) && (descends || shared >= site.near.len().min(2)) {
            return Some(Kin::Holds);
        }
        descends.then_some(Kin::Descends)
    }
}

fn moved(view: &View<'_>, site: &Site, is_own: bool) -> Option<Kin> {
    let is_alike = is_alike(view, site, if is_own { 1 } else { FEWEST_MOVED });
    match (is_alike, has_anchor(view, site)) {
        (true, true) => Some(Kin::Moved),
        (true, false) => is_own.then_some(Kin::Resembles),
        (false, true) => {
            let is_anchor = |row: &Row| Some(&row.print) == site.anchor.as_ref();
            let is_telling = view.rows().iter().any(|row| is_anchor(row) && row.is_telling());
            (is_own && is_telling).then_some(Kin::Moved)
        }
        (false, false) => None,
    }
}

pub(super) fn is_same(view: &View<'_>, site: &Site) -> bool {
    let is_reached = view.file.since.as_ref().is_some_and(|since| since.hunks.is_empty());
    view.unit == site.unit
        || (view.file.path == site.file && view.new.is_some() && view.new == site.new)
        || (is_reached && view.through().last() == Some(&site.unit))
}

/// Whether the change starts from what the site's change made.
pub(super) fn is_in_base(view: &View<'_>, site: &Site) -> bool {
    view.old.is_some() && view.old == site.new && site.new != site.old
}

pub(super) fn has_anchor(view: &View<'_>, site: &Site) -> bool {
    site.anchor.as_ref().is_some_and(|anchor| view.has(anchor))
}

/// Whether the file changes most of the site's changed lines too, and at least `fewest`.
fn is_alike(view: &View<'_>, site: &Site, fewest: usize) -> bool {
    let changed = site.near.iter().filter(|print| is_changed(print));
    let shared = changed.clone().filter(|print| view.has(print)).count();
    shared >= fewest && 2 * shared > changed.count()
}

pub(super) fn first_distinct<'p>(
    prints: impl Iterator<Item = &'p Print>,
    most: usize,
) -> Vec<Print> {
    let mut seen = HashSet::new();
    prints.filter(|print| seen.insert(*print)).take(most).cloned().collect()
}
