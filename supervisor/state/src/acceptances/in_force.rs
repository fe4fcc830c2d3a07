//! The acceptances that count for one change, from the team, its signers and the person at work.

use std::collections::BTreeMap;

use jiff::Timestamp;
use oqx_report::{Acceptance, ChangeFacts, Finding, Origin, Report, Tripped};

use super::dismissals::Dismissals;
use super::first_format::FirstFormat;
use crate::settings::{Liberty, Settings};
use crate::team::{Accept, Team};

pub struct Acceptances {
    /// Those that bind the whole team, by id.
    shared: BTreeMap<String, Vec<Acceptance>>,
    /// `None` where the organisation forbids dismissals, which voids earlier ones too.
    personal: Option<(Dismissals, FirstFormat)>,
    now: Timestamp,
}

impl Acceptances {
    /// `team` must be the settings in force, which take `accept` from published copies alone.
    pub fn of(settings: &Settings, team: &Team, change: &ChangeFacts) -> Self {
        let is_allowed = settings.organisation.allows(Liberty::Dismissals).is_ok();
        let personal = change.repository.as_ref().filter(|_| is_allowed).map(|root| {
            let folders = &settings.folders;
            (Dismissals::of(folders, root.as_ref()), FirstFormat::new(folders, change))
        });
        Self { personal, ..Self::shared(team) }
    }

    /// Only those that bind the whole team.
    pub fn shared(team: &Team) -> Self {
        let mut all = Self { shared: BTreeMap::new(), personal: None, now: Timestamp::now() };
        all.extend(team.accept.iter().cloned().map(|Accept { id, reason, by, until, up_to }| {
            Acceptance { id, reason, by, until, up_to, category: None, origin: Origin::Team }
        }));
        all
    }

    /// Adds acceptances that bind the whole team.
    pub fn extend(&mut self, more: impl IntoIterator<Item = Acceptance>) {
        for new in more {
            let known = self.shared.entry(new.id.clone()).or_default();
            if !known.contains(&new) {
                known.push(new);
            }
        }
    }

    /// Marks what is accepted, and warns of each acceptance that would count had it not ended,
    /// or its finding got worse.
    pub fn apply(&self, report: &mut Report) {
        let (mut ended, mut warnings) = (Vec::new(), Vec::new());
        for finding in report.findings.iter_mut().filter(|it| !it.ignored) {
            let (covering, lesser) =
                self.for_finding(finding).into_iter().partition(|it| it.covers(finding));
            match self.latest(covering) {
                Some(found) if found.holds_at(self.now) => finding.accept(found),
                lapsed => {
                    ended.extend(lapsed);
                    warnings.extend(self.latest(lesser).map(|it| outgrown(&it, finding)));
                }
            }
        }
        for trip in report.alarm.trips.iter_mut().filter(|it| it.is_open()) {
            match self.latest(self.for_trip(trip)) {
                Some(found) if found.holds_at(self.now) => trip.accept(found),
                lapsed => ended.extend(lapsed),
            }
        }
        for Acceptance { id, by, until, .. } in ended {
            warnings.push(format!("the acceptance of {id} by {by} ended on {until}"));
        }
        for warning in warnings {
            if !report.warnings.contains(&warning) {
                report.warnings.push(warning);
            }
        }
    }

    pub fn of_trip(&self, trip: &Tripped) -> Option<Acceptance> {
        self.latest(self.for_trip(trip)).filter(|found| found.holds_at(self.now))
    }

    /// Every one on record, with those that have ended. Only a person's says what it is about.
    pub fn all(&self) -> Vec<(Acceptance, Option<String>)> {
        let mut all: Vec<_> = self.shared.values().flatten().map(|it| (it.clone(), None)).collect();
        if let Some((dismissals, older)) = &self.personal {
            let personal = dismissals.all().into_iter().chain(older.all());
            all.extend(personal.map(|it| (it.acceptance, Some(it.subject))));
        }
        all
    }

    fn for_finding(&self, finding: &Finding) -> Vec<Acceptance> {
        let ids = finding.aliases.iter().chain([&finding.id]);
        let mut found: Vec<_> = ids.flat_map(|id| self.by_id(id)).collect();
        found.extend(self.personal.iter().flat_map(|(_, older)| older.of_finding(finding)));
        found
    }

    fn for_trip(&self, trip: &Tripped) -> Vec<Acceptance> {
        let older = self.personal.iter().flat_map(|(_, older)| older.of_trip(trip));
        self.by_id(&trip.id).chain(older).collect()
    }

    fn by_id(&self, id: &str) -> impl Iterator<Item = Acceptance> {
        let personal = self.personal.as_ref().and_then(|(dismissals, _)| dismissals.get(id));
        self.shared.get(id).into_iter().flatten().cloned().chain(personal.map(|it| it.acceptance))
    }

    /// One that holds if there is one, and the team's before a person's, which proves less.
    fn latest(&self, found: Vec<Acceptance>) -> Option<Acceptance> {
        found
            .into_iter()
            .max_by_key(|it| (it.holds_at(self.now), it.origin != Origin::Person, it.until))
    }
}

fn outgrown(Acceptance { id, by, origin, .. }: &Acceptance, finding: &Finding) -> String {
    let Finding { severity, category, .. } = finding;
    let cure = match origin {
        Origin::Person => "dismiss it again".to_owned(),
        Origin::Signed => "sign another".to_owned(),
        Origin::Team => format!("add up_to = \"{severity}\" to its [[accept]]"),
    };
    format!(
        "the acceptance of {id} by {by} does not cover a {severity} {category} finding; if it should, {cure}"
    )
}
