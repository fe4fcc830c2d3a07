//! Which findings and trips are open in a change, by all that has been seen of them.

use std::collections::{BTreeMap, BTreeSet};

use oqx_report::{Category, Finding, Mending, Site, State, Tripped};
use oqx_snapshot::{LineKind, Side, Status};

use super::record::{Matter, Sighting, Work};
use super::scene::{Kin, Scene, first_distinct, has_anchor, is_in_base, is_same};
use super::view::{Row, View, undoing};

/// How many lines of an edit a ruling is remembered by.
const MOST_MENDED: usize = 32;

/// What earlier reviews have left open in a change.
#[derive(Default)]
pub struct Open {
    pub findings: Vec<OpenFinding>,
    pub trips: Vec<OpenTrip>,
}

#[derive(Clone)]
pub struct OpenFinding {
    /// At its place in this change, with a site there.
    pub finding: Finding,
    /// Its file, among the manifest's changes.
    pub file: usize,
    /// A review has already left it open in just this state of its file.
    pub is_seen: bool,
    /// Where it has been seen open.
    pub sites: Vec<Site>,
    /// Those of them at which a reviewer raised it or ruled on it, and did not just pass it over.
    pub affirmed: Vec<Site>,
}

pub struct OpenTrip {
    pub trip: Tripped,
    /// Those of its files that are still as they were, among the manifest's changes.
    pub files: Vec<usize>,
}

/// One sighting of a finding.
#[derive(Clone, Copy)]
struct Seen<'a> {
    finding: &'a Finding,
    site: &'a Site,
    work: &'a Work,
}

impl Seen<'_> {
    fn is_affirmed(&self) -> bool {
        // A statement names no work and has no words, so silence cannot be told from a ruling.
        let is_signed = *self.work == Work::default();
        self.finding.state == State::New || self.finding.ruling.is_some() || is_signed
    }
}

impl Scene<'_> {
    /// The newest sighting comes first. Every ruling among them is taken to count.
    pub fn open(&self, sightings: &[Sighting]) -> Open {
        let mut findings = BTreeMap::<&str, Vec<Seen<'_>>>::new();
        let mut trips = BTreeMap::new();
        for Sighting { matter, work, .. } in sightings {
            match matter {
                Matter::Finding(finding) => {
                    let seen = finding.site.iter().map(|site| Seen { finding, site, work });
                    findings.entry(&finding.id).or_default().extend(seen);
                }
                Matter::Trip(trip) => {
                    if let Some(open) = self.open_trip(trip, work) {
                        trips.entry(&trip.id).or_insert(open);
                    }
                }
            }
        }
        Open {
            findings: findings.values().filter_map(|seen| self.open_finding(seen)).collect(),
            trips: trips.into_values().collect(),
        }
    }

    /// Whether anything has been edited since a finding was last affirmed. A rebase is no edit.
    pub fn has_moved_on(&self, open: &OpenFinding) -> bool {
        open.affirmed.iter().all(|site| self.is_edited_since(site))
    }

    fn is_edited_since(&self, site: &Site) -> bool {
        site.tree != self.tree && site.change != self.change
    }

    /// The site of a ruling that the latest edits to these files mend a finding.
    pub fn site_of_ruling(&self, open: &OpenFinding, files: &[usize]) -> Option<Site> {
        let own = self.named(&open.finding.file)?;
        let mut edited = Vec::from_iter(self.views.iter().filter(|it| files.contains(&it.index)));
        edited.sort_by_key(|view| view.index != own.index);
        let was_there = |row: &Row| open.affirmed.iter().any(|site| site.near.contains(&row.print));
        let anchors =
            open.sites.iter().filter(|site| !has_anchor(own, site) && !is_in_base(own, site));
        let mut went = Vec::from_iter(anchors.filter_map(|site| site.anchor.clone()));
        let mut came = Vec::new();
        for view in edited {
            for row in view.latest_rows().into_iter().filter(Row::is_telling) {
                let undone = undoing(&row.print);
                if !view.has(&undone) {
                    went.push(undone);
                }
                if view.has(&row.print) && !was_there(&row) {
                    came.push(row.print);
                }
            }
        }
        let mending = Mending {
            closes: open.sites.iter().map(|site| (site.unit, site.tree)).collect(),
            came: first_distinct(came.iter(), MOST_MENDED),
            went: first_distinct(went.iter(), MOST_MENDED),
        };
        Some(Site { mending: Some(mending), ..self.bare_site(own) })
    }

    fn open_trip(&self, trip: &Tripped, work: &Work) -> Option<OpenTrip> {
        let followed = trip.sites.iter().filter_map(|site| Some((site, self.follow(site, work)?)));
        // What a later commit adds to tripped content is held up at the push, with that content.
        let followed = Vec::from_iter(followed.filter(|(site, (_, view))| !is_in_base(view, site)));
        let same = followed.iter().filter(|(_, (kin, _))| *kin == Kin::Same);
        let files = same.map(|(_, (_, view))| view.index).collect();
        let trip = Tripped { state: State::Open, accepted: None, ..trip.clone() };
        (!followed.is_empty()).then_some(OpenTrip { trip, files })
    }

    fn open_finding(&self, all: &[Seen<'_>]) -> Option<OpenFinding> {
        let (rulings, raised): (Vec<Seen<'_>>, Vec<_>) =
            all.iter().partition(|it| it.site.mending.is_some());
        let mut open = Vec::new();
        for seen in raised {
            if let Some((kin, view)) = self.follow(seen.site, seen.work).or_else(|| self.echo(seen))
                && !rulings.iter().any(|ruling| self.closes(*ruling, seen.site, view))
            {
                open.push((kin, view, seen));
            }
        }
        let (kin, view, nearest) = *open.iter().rev().max_by_key(|(kin, ..)| *kin)?;
        let worst = open.iter().rev().map(|(.., it)| it.finding).max_by_key(|it| it.severity)?;
        // Once it is a matter of security it stays one, and the ids that it had before are void.
        let mut findings = Vec::from_iter(open.iter().map(|(.., it)| it.finding));
        let is_security = findings.iter().any(|it| it.category == Category::Security);
        findings.retain(|it| !is_security || it.category == Category::Security);
        let aliases = BTreeSet::from_iter(findings.iter().flat_map(|it| &it.aliases));
        let sites = Vec::from_iter(open.iter().map(|(.., seen)| seen.site.clone()));
        let affirmed = open.iter().filter(|(.., seen)| seen.is_affirmed());
        let affirmed = affirmed.map(|(.., seen)| seen.site.clone()).collect();
        let Finding { line, end_line, in_change, .. } = *nearest.finding;
        let mut finding = Finding {
            state: State::Open,
            aliases: aliases.into_iter().cloned().collect(),
            category: if is_security { Category::Security } else { worst.category },
            accepted: None,
            ignored: false,
            ruling: nearest.finding.ruling.clone().filter(|_| !self.is_edited_since(nearest.site)),
            excerpt: nearest.finding.excerpt.clone(),
            file: view.file.path.clone(),
            side: if view.file.status == Status::Deleted { Side::Old } else { Side::New },
            line,
            end_line,
            in_change,
            ..worst.clone()
        };
        for (.., seen) in &open {
            finding.credit(&seen.finding.found_by);
        }
        if kin == Kin::Echoes
            && let Some((_, line)) = self.likeness_of(nearest.finding)
        {
            (finding.line, finding.end_line) = (line, line);
        }
        self.place(&mut finding, view, nearest.site, &sites);
        // It was checked against those lines of that content, and no other.
        let is_same_content = worst.site.iter().any(|it| it.new.is_some() && it.new == view.new);
        if !is_same_content || (finding.line, finding.end_line) != (worst.line, worst.end_line) {
            finding.replacement = None;
        }
        Some(OpenFinding { finding, file: view.index, is_seen: kin == Kin::Same, sites, affirmed })
    }

    /// Where a finding goes on whose file and lines are gone.
    fn echo(&self, seen: Seen<'_>) -> Option<(Kin, &View<'_>)> {
        let is_ours = seen.finding.in_change && self.is_earlier_state(seen.site, seen.work);
        let (view, _) = is_ours.then(|| self.likeness_of(seen.finding))??;
        Some((Kin::Echoes, view))
    }

    /// Moves a finding from a site to where that code now is.
    fn place(&self, finding: &mut Finding, view: &View<'_>, site: &Site, all: &[Site]) {
        let was = finding.line..=finding.end_line;
        let nearest = |wanted: &dyn Fn(&Row) -> bool| {
            let rows = view.rows().iter().filter(|row| wanted(row));
            rows.min_by_key(|row| (row.distance(&was), row.kind != LineKind::Added))
        };
        let anchor = site.anchor.as_ref();
        let undone = anchor.map(undoing).and_then(|undone| nearest(&|row| row.print == undone));
        // While the base's line stays where it is, a changed line that reads the same is another.
        let stays_in_base = undone.is_none()
            && all.iter().any(|it| is_in_base(view, it) && it.anchor == site.anchor);
        let kept = anchor.filter(|_| !stays_in_base);
        let kept = kept.and_then(|anchor| nearest(&|row| row.print == *anchor));
        let is_merged = all.iter().any(|site| is_in_base(view, site));
        let is_unmoved = view.unit == site.unit && anchor.is_none();
        if let Some(row) = kept {
            let line = u32::try_from(i64::from(row.line) + site.offset).unwrap_or(1).max(1);
            let shifted = |old: u32| (old + line).saturating_sub(*was.start()).max(1);
            (finding.line, finding.end_line) = (line, shifted(finding.end_line));
            finding.excerpt.iter_mut().for_each(|it| it.line = shifted(it.line));
        } else if is_unmoved || (is_merged && undone.is_none()) {
            // No changed line stands for it, so it keeps the lines that it is known by.
            finding.in_change &= !is_merged;
            let (anchor, near) = (site.anchor.clone(), site.near.clone());
            let Site { offset, twins, .. } = *site;
            finding.site = Some(Site { anchor, near, offset, twins, ..self.bare_site(view) });
            return;
        } else if view.unit == site.unit && !finding.in_change {
            finding.site = Some(Site { tree: self.tree, change: self.change, ..site.clone() });
            return;
        } else {
            let line = undone.or_else(|| nearest(&Row::is_changed)).map_or(1, |row| row.line);
            (finding.line, finding.end_line, finding.excerpt) = (line, line, Vec::new());
        }
        finding.in_change = true;
        finding.site = self.site_at(&finding.file, finding.line..=finding.end_line);
    }

    /// Whether a ruling was about this site, and the edit that it rests on is still there.
    fn closes(&self, ruling: Seen<'_>, site: &Site, view: &View<'_>) -> bool {
        let (fixed, Some(Mending { closes, came, went })) = (ruling.site, &ruling.site.mending)
        else {
            return false;
        };
        if !closes.contains(&(site.unit, site.tree)) {
            return false;
        }
        if fixed.tree == self.tree {
            return true;
        }
        let is_fixed_in_this_file = fixed.unit != site.unit && fixed.new != site.new;
        if is_fixed_in_this_file && is_same(view, fixed) {
            return true;
        }
        let is_back = has_anchor(view, site);
        let was_taken_out = site.anchor.as_ref().is_some_and(|anchor| went.contains(anchor));
        if (is_fixed_in_this_file && is_same(view, site)) || (is_back && was_taken_out) {
            return false;
        }
        let is_here = |print| self.views.iter().any(|view| view.has(print));
        if came.iter().any(is_here) {
            return true;
        }
        if is_back {
            return came.is_empty() && !went.is_empty() && !went.iter().any(is_here);
        }
        self.is_own(fixed, ruling.work)
            || is_in_base(view, fixed)
            || view.through().contains(&fixed.unit)
    }
}
