//! What the ledger has for one asker: the earlier reviews that still count, and what they left open.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use oqx_report::{Report, ReviewerFacts, Stamp};
use oqx_snapshot::{Change, ContentId, FileChange, Patch, RepoPath, UnitId};
use oqx_state::ledger::{Attendance, Edits, Ledger, Lineage, Records, Scene, Sighting};
use oqx_state::receipts;
use oqx_state::settings::{Roster, Settings, Stage};
use oqx_state::team::InForce;

/// How many earlier names of a file are followed.
const MOST_NAMES: usize = 8;

pub(super) struct Memory {
    pub(super) settings: Settings,
    pub(super) lineage: Lineage,
    pub(super) change: Arc<Change>,
    ledger: Ledger,
    team: InForce,
    roster: Roster,
    terms_hash: ContentId,
    asker: Asker,
    outside_covers: HashMap<UnitId, Vec<Vec<Stamp>>>,
    outside: Records,
}

/// Who wants to know.
pub(super) struct Asker {
    /// `None` for a gate, which takes any review that the team and the organisation allow.
    pub(super) reviewer: Option<ReviewerFacts>,
    pub(super) paths: Vec<String>,
    /// A first push has no published settings to hold its reviews to.
    pub(super) has_base: bool,
    /// Everything is to be sent again. What is open stays open.
    pub(super) starts_afresh: bool,
}

/// Why some lines need not be sent.
#[derive(Clone, Default)]
pub(super) struct Backing {
    pub(super) stamps: Vec<Stamp>,
    /// The units among them that are known only from outside the state folder.
    pub(super) rests_on: Vec<UnitId>,
    /// The units that count only with the rest of a change that they were reviewed in.
    pub(super) parts: Vec<UnitId>,
    /// The ledger's names for such changes.
    pub(super) companies: BTreeSet<String>,
    pub(super) run: Option<String>,
}

impl Backing {
    pub(super) fn add(&mut self, other: Self) {
        for stamp in other.stamps {
            if !self.stamps.contains(&stamp) {
                self.stamps.push(stamp);
            }
        }
        self.rests_on.extend(other.rests_on);
        self.rests_on.sort();
        self.rests_on.dedup();
        self.parts.extend(other.parts);
        self.companies.extend(other.companies);
        self.run = other.run.or(self.run.take());
    }
}

impl Memory {
    pub(super) fn new(
        settings: &Settings,
        team: &InForce,
        (change, lineage): (Arc<Change>, Lineage),
        outside: Records,
        asker: Asker,
    ) -> Self {
        let mut outside_covers = HashMap::<_, Vec<_>>::new();
        for (unit, stamps) in &outside.covers {
            outside_covers.entry(*unit).or_default().push(stamps.clone());
        }
        Self {
            settings: settings.clone(),
            lineage,
            change,
            ledger: Ledger::new(&settings.folders),
            roster: team.team.roster(),
            terms_hash: team.team.terms_digest(),
            team: team.clone(),
            asker,
            outside_covers,
            outside,
        }
    }

    /// The reviews that cover one of a file's units, if they all still count.
    pub(super) fn backing(&self, unit: UnitId, file: &FileChange) -> Option<Backing> {
        let is_given = |unit: &UnitId| self.given(*unit, file).is_some();
        let covers =
            self.ledger.covers(unit).into_iter().filter(|it| self.had_rules(&it.stamps, file));
        let counting =
            covers.filter(|it| self.answers(&it.stamps) && it.rests_on.iter().all(is_given));
        let counting = Vec::from_iter(counting);
        let companies = counting.iter().map(|it| it.company.clone()).collect();
        let own = counting.into_iter().min_by_key(|it| it.stamps.iter().any(is_personal));
        let given = self.given(unit, file);
        let (stamps, rests_on, run) = match own {
            Some(own) => (own.stamps, own.rests_on, own.run),
            None => (given?.clone(), vec![unit], None),
        };
        let is_published = given.is_some_and(Vec::is_empty);
        let parts = Vec::from_iter((!is_published).then_some(unit));
        Some(Backing { stamps, rests_on, parts, companies, run })
    }

    /// For each unit of these companies, a file that it was reviewed with and that is not here.
    /// `None` if it is here with all the rest of one of them.
    pub(super) fn absentees(
        &self,
        companies: BTreeSet<&String>,
        attendance: &Attendance<'_>,
    ) -> HashMap<UnitId, Option<RepoPath>> {
        let own = Vec::from_iter(companies.into_iter().filter_map(|it| self.ledger.company(it)));
        let mut absentees = HashMap::new();
        for company in own.iter().chain(&self.outside.companies) {
            let missed = attendance.misses(company);
            for unit in company.units() {
                let known = absentees.entry(unit).or_insert_with(|| missed.cloned());
                known.take_if(|_| missed.is_none());
            }
        }
        absentees
    }

    /// The patches that lead towards a file's new version, oldest first. None if it needs none.
    pub(super) fn patches(&self, file: &FileChange) -> Vec<(UnitId, Patch)> {
        if self.asker.starts_afresh
            || file.unit.is_some_and(|unit| self.backing(unit, file).is_some())
        {
            return Vec::new();
        }
        let mut names = Vec::from_iter([&file.path].into_iter().chain(&file.old_path).cloned());
        let mut own = Vec::new();
        let mut next = 0;
        while let Some(name) = names.get(next).filter(|_| next < MOST_NAMES) {
            let edits = self.ledger.edits(name);
            let earlier =
                BTreeSet::from_iter(edits.iter().filter_map(|(_, it)| it.old_path.clone()));
            names.extend(Vec::from_iter(earlier.into_iter().filter(|it| !names.contains(it))));
            own.extend(edits);
            next += 1;
        }
        own.sort_by_key(|(time, _)| *time);
        let given = self.outside.edits.iter().filter(|it| names.contains(&it.path)).cloned();
        let all = given.chain(own.into_iter().map(|(_, edits)| edits));
        let counting = all.filter(|edits| self.backing(edits.unit, file).is_some());
        counting.map(|Edits { unit, patch, .. }| (unit, patch)).collect()
    }

    /// What has been seen in this change and those before it, less the rulings that do not count.
    /// `units` are those that the change has or builds on.
    pub(super) fn sightings(&self, scene: &Scene<'_>, units: &[UnitId]) -> Vec<Sighting> {
        let mut all = self.ledger.sightings(scene);
        all.extend(self.outside.sightings.iter().cloned());
        let copies = Vec::from_iter(
            units.iter().flat_map(|unit| self.ledger.covers(*unit)).flat_map(|it| it.open),
        );
        self.restore(&mut all, copies);
        all.retain(|it| it.ruled_by.as_ref().is_none_or(|stamp| self.counts(stamp)));
        all
    }

    /// Adds copies of sightings, with whatever else is known of a matter that the index missed.
    fn restore(&self, all: &mut Vec<Sighting>, copies: Vec<Sighting>) {
        let mut known: BTreeSet<String> = all.iter().map(|it| it.id().into()).collect();
        for copy in copies {
            if known.insert(copy.id().into()) {
                all.extend(self.ledger.sightings_of(copy.id()));
            }
            all.push(copy);
        }
    }

    pub(super) fn has_seen(&self, id: &str) -> bool {
        !self.ledger.sightings_of(id).is_empty()
    }

    /// Whether a receipt can stand in for the review that is asked for.
    pub(super) fn takes(&self, receipt: &Report) -> bool {
        self.answers(&receipts::stamps(receipt))
    }

    /// Whether these reviews were told the rules that now cover a file.
    pub(super) fn had_rules(&self, stamps: &[Stamp], file: &FileChange) -> bool {
        stamps.iter().all(|stamp| self.team.rules.were_given(stamp, file))
    }

    fn given(&self, unit: UnitId, file: &FileChange) -> Option<&Vec<Stamp>> {
        // Another machine's endpoint and agent are bound to differ from this one's.
        let is_asked_alike = |stamp: &Stamp| {
            let theirs = (&stamp.reviewer.focus, &stamp.reviewer.instructions);
            self.asker.reviewer.as_ref().is_none_or(|it| (&it.focus, &it.instructions) == theirs)
        };
        let suffices = |stamps: &&Vec<Stamp>| {
            (stamps.is_empty() || !self.asker.starts_afresh)
                && self.had_rules(stamps, file)
                && stamps.iter().all(|stamp| self.counts(stamp) && is_asked_alike(stamp))
        };
        self.outside_covers.get(&unit)?.iter().find(suffices)
    }

    /// Whether these reviews count, and are what the asker would get by asking again.
    fn answers(&self, stamps: &[Stamp]) -> bool {
        let is_asked_alike = |stamp: &Stamp| match &self.asker.reviewer {
            Some(reviewer) => {
                let has_same_terms = stamp.terms_hash == Some(self.terms_hash)
                    || stamp.team_hash == Some(self.team.digest().to_string());
                has_same_terms
                    && stamp.paths == self.asker.paths
                    && receipts::asking(reviewer) == receipts::asking(&stamp.reviewer)
            }
            None => true,
        };
        !self.asker.starts_afresh && stamps.iter().all(|it| self.counts(it) && is_asked_alike(it))
    }

    /// Whether the team and the organisation, as their settings are now, would allow that review.
    pub(super) fn counts(&self, stamp: &Stamp) -> bool {
        let terms = self.settings.terms(&self.roster);
        let is_published = !self.asker.has_base
            || stamp.terms_hash == Some(self.terms_hash)
            || stamp.team_hash.as_ref().is_some_and(|hash| self.team.accepts(hash));
        is_published
            && (stamp.paths.is_empty() || stamp.paths == self.asker.paths)
            && terms.admit(&stamp.reviewer, Stage::Done(&stamp.guarantees)).is_ok()
    }
}

/// Such a review counts for its author, and may not for a team that is shown a statement of it.
fn is_personal(Stamp { reviewer, guarantees, .. }: &Stamp) -> bool {
    reviewer.focus.is_some() || reviewer.instructions.is_some() || !guarantees.waived.is_empty()
}
