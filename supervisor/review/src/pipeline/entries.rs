//! What a run adds to the ledger.

use std::io;

use oqx_report::{Finding, Report, Stamp, Tripped};
use oqx_state::ledger::{Company, Cover, Edits, Ledger, Matter, Sighting, Work};
use oqx_state::settings::Settings;

/// What a run has to add to the ledger, before any acceptance is applied.
#[derive(Clone, Default)]
pub(super) struct Entries {
    pub(super) sightings: Vec<Sighting>,
    pub(super) covers: Vec<(Cover, Option<Edits>)>,
    pub(super) companies: Vec<Company>,
    /// Its report can stand for the same two trees another time.
    pub(super) earns_receipt: bool,
    /// With a second opinion, the reports that do so: one for each reviewer.
    pub(super) opinions: Vec<Report>,
}

impl Entries {
    pub(super) fn add_finding(&mut self, finding: &Finding, work: &Work, ruled_by: Option<&Stamp>) {
        if finding.site.is_some() {
            let matter = Matter::Finding(Box::new(finding.clone()));
            self.sightings.push(Sighting::new(matter, work.clone(), ruled_by.cloned()));
        }
    }

    pub(super) fn add_trip(&mut self, trip: &Tripped, work: &Work) {
        let matter = Matter::Trip(Box::new(trip.clone()));
        self.sightings.push(Sighting::new(matter, work.clone(), None));
    }

    /// Puts its new trips down to the reviewer of `report`.
    pub(super) fn allow_for_habits(&mut self, report: &Report, settings: &Settings) {
        for sighting in &mut self.sightings {
            sighting.allow_for_habits(report.reviewer.name.as_deref(), settings);
        }
    }

    /// What was found goes first, so that no file is ever covered without it.
    pub(super) fn write(&mut self, ledger: &Ledger, run: Option<&String>) -> io::Result<()> {
        for sighting in &mut self.sightings {
            let raised_in = match &mut sighting.matter {
                Matter::Finding(finding) => &mut finding.run,
                Matter::Trip(trip) => &mut trip.run,
            };
            *raised_in = raised_in.take().or(run.cloned());
            ledger.add_sighting(sighting)?;
        }
        for company in &self.companies {
            ledger.add_company(company)?;
        }
        for (cover, edits) in &mut self.covers {
            let is_open_here = |it: &&Sighting| match &it.matter {
                Matter::Finding(finding) => {
                    it.ruled_by.is_none() && finding.site.iter().any(|site| site.unit == cover.unit)
                }
                Matter::Trip(_) => false,
            };
            cover.open = self.sightings.iter().filter(is_open_here).cloned().collect();
            cover.run = run.cloned();
            ledger.add_cover(cover, edits.as_ref())?;
        }
        Ok(())
    }
}
