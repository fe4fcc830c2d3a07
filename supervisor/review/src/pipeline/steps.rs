//! The steps of one reviewer's turn, in order. The judge and the report follow the last turn.

use std::sync::Arc;

use oqx_agents::Reviewer;
use oqx_report::Reason;
use oqx_snapshot::{Change, Manifest};
use oqx_state::ledger::Scene;
use oqx_state::settings::Settings;

use super::memory::Memory;
use super::parts::Reviewed;
use super::plan::Plan;
use super::run::Run;
use super::shared::{self, Footing};
use super::tally;
use crate::answer::Cited;
use crate::round::Context;

/// After an outage: the next reviewer that the user has listed, and what the last one had found.
type Handover = (Reviewer, Vec<Cited>);

impl Run<'_> {
    pub(super) async fn review(
        &mut self,
        settings: &Settings,
        change: &Arc<Change>,
        (mut reviewer, found): Handover,
    ) -> Result<Option<Handover>, Vec<Reason>> {
        self.introduce(&reviewer);
        let memory = self.memory(settings, change, Some(&reviewer)).await?;
        let compared = self.compare(change, &memory).await?;
        let footing = shared::footing(&compared);
        if found.is_empty() && self.is_carried_whole(change, &memory, compared).await? {
            return Ok(None);
        }
        let room = self.stop.or(reviewer.size_up(settings)).await?;

        // The snapshot: redacted and free of links.
        let context = self.take_snapshot(change, &memory, footing, reviewer).await?;
        // The ledger: what is new, and what is still open.
        let mut plan = self.what_is_new(&memory, context.snapshot.manifest().clone());
        // The scanners, confined.
        self.run_scanners(change, &memory, &mut plan, Some(&context)).await?;
        // For each part: code context, confine and probe, reviewer and gateway, alarm, answer check.
        let reviewed = self.ask(change, &context, &plan, room, found).await?;
        // Findings, rulings and coverage, for the judge and for the ledger.
        self.settle_turn(&context, &memory, &plan, reviewed).await
    }

    /// The ledger may answer for the whole change, and then no tree is written.
    async fn is_carried_whole(
        &mut self,
        change: &Arc<Change>,
        memory: &Arc<Memory>,
        compared: Manifest,
    ) -> Result<bool, Vec<Reason>> {
        let mut plan = self.what_is_new(memory, compared);
        if plan.is_answered() {
            self.run_scanners(change, memory, &mut plan, None).await?;
        }
        if plan.is_answered() {
            self.carry_over(&memory.settings, &plan)?;
        }
        Ok(plan.is_answered())
    }

    async fn take_snapshot(
        &mut self,
        change: &Arc<Change>,
        memory: &Arc<Memory>,
        footing: Footing,
        reviewer: Reviewer,
    ) -> Result<Arc<Context>, Vec<Reason>> {
        match self.shared.snapshots.try_get(footing, self.snapshot(change, memory)).await {
            Ok(snapshot) => Ok(self.context(&memory.settings, reviewer, snapshot)),
            Err(reason) if reason.caused_by_change => Err(reason.into()),
            Err(reason) => Err(self.unreviewed(&memory.settings, change, reason.into()).await),
        }
    }

    fn what_is_new(&mut self, memory: &Arc<Memory>, manifest: Manifest) -> Plan {
        let mut plan = self.recall(memory, manifest);
        self.honour(&mut plan);
        plan
    }

    /// Adds to the plan the files whose hits have no ruling yet.
    async fn run_scanners(
        &mut self,
        change: &Arc<Change>,
        memory: &Arc<Memory>,
        plan: &mut Plan,
        context: Option<&Context>,
    ) -> Result<(), Vec<Reason>> {
        let tree = context.map(|context| (&context.workspace, &context.snapshot));
        self.find_hits(change, memory, plan, tree).await?;
        self.candidates.ask_for_rulings(plan);
        Ok(())
    }

    /// Takes the answers in, or after an outage hands over to the next reviewer.
    async fn settle_turn(
        &mut self,
        context: &Context,
        memory: &Memory,
        plan: &Plan,
        reviewed: Reviewed,
    ) -> Result<Option<Handover>, Vec<Reason>> {
        let next = self.successor(&context.settings, &reviewed).await;
        let Some(next) = next.filter(|_| context.snapshot.verify().is_ok()) else {
            self.take_in(context, memory, plan, reviewed)?;
            return Ok(None);
        };
        let scene = Scene::new(context.snapshot.manifest(), &memory.lineage);
        tally::add_rounds(&mut self.outcome, context, &scene, reviewed.rounds);
        Ok(Some((next, reviewed.findings)))
    }

    async fn successor(&mut self, settings: &Settings, reviewed: &Reviewed) -> Option<Reviewer> {
        let outage = reviewed.outage()?;
        let failed = self.outcome.report.reviewer.name.clone()?;
        let choosing =
            async { oqx_agents::choose_after(&failed, &self.wanted, settings).await.transpose() };
        let (next, warnings) = match self.stop.or(choosing).await {
            Ok(None) => return None,
            Ok(Some(next)) => (Some(next), vec![format!("{failed} could not review: {outage}")]),
            Err(reasons) => (None, reasons.iter().map(Reason::to_string).collect()),
        };
        self.outcome.report.warnings.extend(warnings.iter().map(|it| self.scrub.text(it)));
        next
    }
}
