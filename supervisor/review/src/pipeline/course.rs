//! A run from its request to its outcome: which change, and whose turn it is to review it.

use std::collections::BTreeSet;
use std::sync::Arc;

use oqx_agents::{INSIDE_REVIEW, Reviewer};
use oqx_report::{Code, Kind, Outcome, Reason};
use oqx_snapshot::Change;
use oqx_state::settings::Settings;

use super::run::{Run, enforce_limits};
use super::shared::Shared;
use super::{size, tally};
use crate::brief::Selection;

pub(super) type End = Result<(), Vec<Reason>>;

impl Run<'_> {
    pub(super) async fn complete(
        mut self,
        settings: Result<Settings, Reason>,
        cancel: impl Future<Output = ()>,
    ) -> Outcome {
        let limits = enforce_limits(self.stop.clone(), self.request, cancel);
        let end = tokio::select! {
            end = self.begin(settings.as_ref()) => end,
            never = limits => match never {},
        };
        self.conclude(settings.as_ref().ok(), end)
    }

    pub(super) fn conclude(mut self, settings: Option<&Settings>, end: End) -> Outcome {
        // The snapshot goes first, since the records may need its room on the disk.
        self.shared = Shared::default();
        self.judge(settings, end);
        if let Some(settings) = settings {
            self.keep(settings);
        }
        self.outcome
    }

    /// Finds the change and the reviewer side by side, and goes on as far as they allow.
    async fn begin(&mut self, settings: Result<&Settings, &Reason>) -> End {
        refuse_nesting()?;
        let asks_reviewer = self.asks_reviewer;
        let wanted = self.wanted.clone();
        let stop = self.stop.clone();
        let (change, first_choice) = tokio::join!(self.find_change(settings.ok()), async {
            let settings = settings.ok().filter(|_| asks_reviewer)?;
            Some(stop.or(oqx_agents::choose(&wanted, settings)).await)
        });
        let change = change?;
        let is_scan = self.outcome.report.kind == Kind::Scan || settings.is_err();
        // Commits that undo each other still publish what they held.
        let is_searched = if change.is_empty() { !self.buried.is_empty() } else { is_scan };
        if is_searched {
            self.scan(change.clone()).await?;
        }
        let unsendable = tally::unsendable(&self.outcome.report.coverage.uncovered);
        let settings = settings
            .map_err(|it| Vec::from_iter([it.clone()].into_iter().chain(unsendable.clone())))?;
        if self.scans_widely {
            self.scan_unchecked(settings, &change).await?;
        }
        if change.is_empty() || is_scan {
            return unsendable.map_or(Ok(()), |reason| Err(reason.into()));
        }
        let Some(mut choice) = first_choice else { return self.look_up(settings, &change).await };
        self.wanted.team = self.team.team.roster();
        if !self.wanted.team.is_open() {
            choice = self.stop.or(oqx_agents::choose(&self.wanted, settings)).await;
        }
        match (choice, &self.request.second_opinion) {
            (Ok(reviewer), None) => self.hear(settings, &change, reviewer).await,
            (Ok(first), Some(second)) => self.hear_both(settings, &change, (first, second)).await,
            (Err(reasons), _) => Err(self.unreviewed(settings, &change, reasons).await),
        }
    }

    /// Asks one reviewer, and after an outage its successors.
    pub(super) async fn hear(
        &mut self,
        settings: &Settings,
        change: &Arc<Change>,
        reviewer: Reviewer,
    ) -> End {
        let mut turn = Some((reviewer, Vec::new()));
        let mut trips = BTreeSet::new();
        while let Some(handover) = turn {
            turn = match self.review(settings, change, handover).await {
                Err(reasons) if self.goes_past_trips(settings, &reasons, &mut trips) => {
                    let again = self.stop.or(oqx_agents::choose(&self.wanted, settings)).await?;
                    Some((again, Vec::new()))
                }
                next => next?,
            };
        }
        self.outcome.report.cached &= self.outcome.transcripts.is_empty();
        Ok(())
    }

    /// How the change stands in the ledger.
    async fn look_up(&mut self, settings: &Settings, change: &Arc<Change>) -> End {
        let memory = self.memory(settings, change, None).await?;
        let plan = self.recall(&memory, self.compare(change, &memory).await?);
        self.find_hits(change, &memory, &plan, None).await?;
        self.carry_over(settings, &plan)
    }

    /// Checks a change that no reviewer will see: finds its secrets and what is open in it, and adds
    /// to `reasons` whatever the change itself is to blame for. A gate blocks on those even where it
    /// forgives the rest.
    pub(super) async fn unreviewed(
        &mut self,
        settings: &Settings,
        change: &Arc<Change>,
        mut reasons: Vec<Reason>,
    ) -> Vec<Reason> {
        if let Err(reason) = self.scan(change.clone()).await {
            return reason.into();
        }
        reasons.extend(tally::unsendable(&self.outcome.report.coverage.uncovered));
        let fits = async {
            let memory = self.memory(settings, change, None).await?;
            let manifest = self.compare(change, &memory).await?;
            let showing = &self.recall(&memory, manifest.clone()).showing(&manifest);
            size::parts(Selection { manifest: &manifest, showing }, self.most_kb, None)
        };
        reasons.extend(fits.await.err());
        self.entries.earns_receipt = true;
        reasons
    }
}

pub(super) fn refuse_nesting() -> Result<(), Reason> {
    let nested =
        "oqx was started by a reviewer that oqx confines, and a review cannot start another";
    std::env::var_os(INSIDE_REVIEW).map_or(Ok(()), |_| Err(Reason::new(Code::Nested, nested)))
}
