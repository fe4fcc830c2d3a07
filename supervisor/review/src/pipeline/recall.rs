//! The ledger's step in a run: what is new, and what is still open.

use std::sync::Arc;

use oqx_agents::Reviewer;
use oqx_report::{Finding, Outcome, Reason, Report, State};
use oqx_snapshot::{Change, Manifest};
use oqx_state::ledger::Records;
use oqx_state::runs;
use oqx_state::settings::Settings;

use super::cover::{self, Fate};
use super::memory::{Asker, Memory};
use super::plan::{Need, Plan};
use super::run::Run;
use super::{origin, tally};

impl Run<'_> {
    /// Opens the ledger for one reviewer, or with none for a gate.
    pub(super) async fn memory(
        &mut self,
        settings: &Settings,
        change: &Arc<Change>,
        reviewer: Option<&Reviewer>,
    ) -> Result<Arc<Memory>, Reason> {
        let found = change.clone();
        let scope = self.request.scope.clone();
        let options = self.options.clone();
        let (lineage, published) = self
            .blocking(move |_| {
                let lineage = origin::lineage(found.repository(), &found, &scope)?;
                // Without these, others' lines are sent too, which is safe.
                Ok((
                    lineage,
                    origin::published(found.repository(), &found, &options).unwrap_or_default(),
                ))
            })
            .await?;
        let outside = self.outside_records(published);
        let report = &mut self.outcome.report;
        report.change.head.clone_from(&lineage.head);
        let asker = Asker {
            reviewer: reviewer.map(|_| report.reviewer.clone()),
            paths: self.request.paths.clone(),
            has_base: change.base().commit.is_some(),
            starts_afresh: self.request.no_cache || self.request.keep_requests,
        };
        Ok(Arc::new(Memory::new(settings, &self.team, (change.clone(), lineage), outside, asker)))
    }

    /// The records that count for this run alone.
    fn outside_records(&self, mut published: Records) -> Records {
        let Records { covers, edits, companies, sightings } = self.carried.records.clone();
        published.covers.extend(covers);
        published.edits.extend(edits);
        published.companies.extend(companies);
        published.sightings.extend(sightings);
        published
    }

    /// Reads the changed files alone, beside what earlier reviews saw of them.
    pub(super) async fn compare(
        &self,
        change: &Arc<Change>,
        memory: &Arc<Memory>,
    ) -> Result<Manifest, Reason> {
        let (change, memory) = (change.clone(), memory.clone());
        self.blocking(move |progress| change.compare_since(&|file| memory.patches(file), progress))
            .await
    }

    /// Starts the report from a manifest, with all that is open in it, and says what is left to do.
    pub(super) fn recall(&mut self, memory: &Memory, manifest: Manifest) -> Plan {
        let mut plan = Plan::new(memory, &manifest, self.outcome.report.block_on);
        self.describe(manifest);
        for open in &mut plan.open.findings {
            self.scrub_again(&mut open.finding);
        }
        self.entries.sightings.clone_from(&plan.restored);
        let Outcome { report, manifest, .. } = &mut self.outcome;
        for finding in &mut report.findings {
            if manifest.as_ref().is_some_and(|manifest| plan.had(finding, manifest)) {
                finding.state = State::Open;
            }
        }
        report.findings.extend(plan.open.findings.iter().map(|it| it.finding.clone()));
        report.alarm.trips = plan.open.trips.iter().map(|it| it.trip.clone()).collect();
        self.accept(&memory.settings);
        if !self.request.no_cache {
            let trips = &self.outcome.report.alarm.trips;
            plan.excuse(|id| trips.iter().any(|trip| trip.id == id && !trip.is_open()));
        }
        if self.asks_reviewer {
            plan.ask_for_rulings();
        }
        plan
    }

    /// Completes the report from the ledger alone. Whatever that lacks is uncovered.
    pub(super) fn carry_over(
        &mut self,
        settings: &Settings,
        plan: &Plan,
    ) -> Result<(), Vec<Reason>> {
        let mut bystanders: Vec<_> = plan.bystanders().cloned().collect();
        for finding in &mut bystanders {
            self.scrub_again(finding);
            finding.state = State::Open;
            finding.accepted = None;
        }
        let report = &mut self.outcome.report;
        let unsendable = tally::unsendable(&report.coverage.uncovered);
        if let Some(manifest) = &self.outcome.manifest {
            cover::account(&mut report.coverage, manifest, plan, &Fate::NotAsked);
        }
        report.findings.extend(bystanders);
        report.cached = plan.is_answered();
        let mut backings = plan.needs.iter().filter_map(|need| match need {
            Need::Carried(backing) => Some(backing),
            Need::Nothing | Need::Excused | Need::Since(_) | Need::Whole => None,
        });
        self.entries.earns_receipt =
            plan.receipt.is_none() && backings.clone().all(|it| it.rests_on.is_empty());
        match &plan.receipt {
            Some(receipt) => repeat(report, receipt.clone()),
            None => report.run = backings.find_map(|backing| backing.run.clone()),
        }
        report.run = report.run.take().filter(|run| runs::exists(&settings.folders, run));
        unsendable.map_or(Ok(()), |reason| Err(reason.into()))
    }

    /// The team may have named more secrets since the text was kept.
    fn scrub_again(&self, finding: &mut Finding) {
        finding.replacement.take_if(|code| self.scrub.text(code) != *code);
        let Finding { title, problem, consequence, fix, ruling, excerpt, .. } = finding;
        let quoted = excerpt.iter_mut().map(|line| &mut line.text);
        for text in [title, problem, consequence, fix].into_iter().chain(ruling).chain(quoted) {
            *text = self.scrub.text(text);
        }
    }
}

/// Takes from the receipt of the same review what the ledger's records leave out.
fn repeat(report: &mut Report, receipt: Report) {
    report.summary = receipt.summary;
    report.reviewer = receipt.reviewer;
    report.boundary = receipt.boundary;
    report.run = receipt.run;
    report.redactions = receipt.redactions;
    report.more_redactions = receipt.more_redactions;
    report.alarm.slips = receipt.alarm.slips;
    report.coverage.read = receipt.coverage.read;
    report.coverage.withheld_files = receipt.coverage.withheld_files;
    report.coverage.parts = receipt.coverage.parts;
}
