//! Puts what is new to a reviewer, and takes in its answers.

use std::collections::BTreeSet;
use std::sync::Arc;

use oqx_agents::Reviewer;
use oqx_insight::context::Purpose;
use oqx_policy::boundary::Guarantees;
use oqx_report::{Finding, Reason, Severity, Source, Stamp};
use oqx_snapshot::{Change, ContentId, Scope, Snapshot};
use oqx_state::ledger::{Cover, Edits, Scene};
use oqx_state::scanners::Scans;
use oqx_state::settings::{Settings, Stage};

use super::cover::{self, Fate};
use super::memory::{Backing, Memory};
use super::parts::{self, Question, Reviewed, Task};
use super::plan::{Need, Plan};
use super::run::Run;
use super::{rulings, size, tally};
use crate::answer::{self, Cited};
use crate::brief::{self, Selection, Wishes};
use crate::findings;
use crate::round::{Context, DEFAULT_TIMEOUT};
use crate::stop::Stop;
use crate::workspace::Workspace;

impl Run<'_> {
    pub(super) fn context(
        &self,
        settings: &Settings,
        reviewer: Reviewer,
        (workspace, snapshot): (Workspace, Snapshot),
    ) -> Arc<Context> {
        Arc::new(Context {
            settings: settings.clone(),
            reviewer,
            snapshot,
            workspace,
            scrub: self.scrub.clone(),
            stop: Stop::default(),
            watcher: self.watcher.clone(),
            began: self.began,
            round_limit: self.request.timeout.is_none().then_some(DEFAULT_TIMEOUT),
            deadline: self.request.timeout.and_then(|limit| self.began.checked_add(limit)),
            keep_requests: self.request.keep_requests || settings.user.keep_requests,
        })
    }

    /// `room` is what the model can take in one part. `found` are the findings of a reviewer that could not finish.
    pub(super) async fn ask(
        &self,
        change: &Change,
        context: &Arc<Context>,
        plan: &Plan,
        room: Option<usize>,
        found: Vec<Cited>,
    ) -> Result<Reviewed, Reason> {
        let manifest = context.snapshot.manifest();
        let task = Arc::new(self.task(context, plan));
        let selection = Selection { manifest, showing: &task.showing };
        let mut parts = size::parts(selection, self.most_kb, room)?;
        if context.settings.user.wants_code_context() {
            size::allow_context(selection, &mut parts, self.most_kb, room);
        }
        let asking = parts::review(context, parts, &task, found);
        let mut reviewed = context.stop.following(&self.stop, asking).await;
        answer::check_replacements(
            &mut reviewed.findings,
            change,
            &context.snapshot,
            &context.scrub,
        );
        let name = context.reviewer.facts.name.as_deref().unwrap_or_default();
        answer::credit(&mut reviewed.findings, name);
        Ok(reviewed)
    }

    pub(super) fn wishes(&self) -> Wishes {
        let scrubbed = |wish: &Option<String>| wish.as_deref().map(|text| self.scrub.text(text));
        Wishes {
            team: scrubbed(&self.team.team.instructions),
            rules: self.team.rules.reworded(|text| self.scrub.text(text)),
            instructions: scrubbed(&self.request.instructions),
            focus: scrubbed(&self.request.focus),
        }
    }

    fn task(&self, context: &Context, plan: &Plan) -> Task {
        let wishes = self.wishes();
        let open = plan.open.findings.iter();
        let mut questions: Vec<_> =
            open.map(|it| Question { finding: it.finding.clone(), file: it.file }).collect();
        questions.extend(self.candidates.questions(plan, &context.reviewer.facts));
        questions.sort_by_key(|it| std::cmp::Reverse(it.finding.severity));
        // What it finds may later meet a gate that blocks at the default.
        let asks_from = self.outcome.report.block_on.unwrap_or(Severity::High).min(Severity::High);
        let showing = plan.showing(context.snapshot.manifest());
        let purpose =
            if self.request.scope == Scope::All { Purpose::Whole } else { Purpose::Change };
        let surroundings = self.shared.surroundings.clone();
        Task { showing, wishes, questions, asks_from, purpose, surroundings }
    }

    /// Adds the answers to the report and to the ledger's entries. Says why the review is not
    /// complete, if it is not.
    pub(super) fn take_in(
        &mut self,
        context: &Context,
        memory: &Memory,
        plan: &Plan,
        reviewed: Reviewed,
    ) -> Result<(), Vec<Reason>> {
        let manifest = context.snapshot.manifest();
        let scene = Scene::new(manifest, &memory.lineage);
        let work = &memory.lineage.work;
        let Reviewed { parts, rounds, findings } = reviewed;
        let mut reasons =
            Vec::from_iter(tally::unsendable(&self.outcome.report.coverage.uncovered));

        for trip in tally::add_rounds(&mut self.outcome, context, &scene, rounds) {
            self.entries.add_trip(&trip, work);
        }
        let mut answers =
            tally::add_parts(&mut self.outcome.report, &context.scrub, parts, &mut reasons);
        let stamp = self.stamp();
        if let Err(reason) = self.relies_on(context, &stamp, !answers.hearings.is_empty()) {
            reasons.push(reason);
            answers = Default::default();
        }
        let raised = tally::raised(
            &mut self.outcome.report,
            (&context.snapshot, &context.scrub),
            &scene,
            findings,
        );
        let ruled = rulings::apply(&scene, &plan.open.findings, raised, &answers.hearings);
        for finding in &ruled.seen {
            self.entries.add_finding(finding, work, None);
        }
        for finding in &ruled.closed {
            self.entries.add_finding(finding, work, Some(&stamp));
        }
        self.candidates.hear(&answers.hearings, &stamp, &Scans::new(&context.settings.folders));
        self.add_covers(context, plan, &answers.files, &stamp);

        let report = &mut self.outcome.report;
        let mut open: Vec<Finding> = ruled.seen.into_iter().chain(ruled.unseen).collect();
        for finding in open.iter_mut().filter(|it| it.run.is_some() || it.excerpt.is_empty()) {
            findings::quote_again(finding, manifest, context.snapshot.tree());
        }
        report.findings.retain(|finding| finding.source != Source::Reviewer);
        report.findings.extend(open);
        report.closed = ruled.closed;
        cover::account(
            &mut report.coverage,
            manifest,
            plan,
            &Fate::Asked(&answers.files, &stamp, &self.team.rules),
        );
        if reasons.is_empty() { Ok(()) } else { Err(reasons) }
    }

    fn stamp(&self) -> Stamp {
        let report = &self.outcome.report;
        Stamp {
            reviewer: report.reviewer.clone(),
            guarantees: Guarantees::of(report.boundary.proof.as_ref()),
            team_hash: report.change.team.clone(),
            terms_hash: Some(self.team.team.terms_digest()),
            prompt_hash: Some(ContentId::of(brief::system(report.reviewer.web).as_bytes())),
            rules: Vec::new(),
            paths: self.request.paths.clone(),
        }
    }

    /// Whether the answers were about the tree as it was written, and from a model that is allowed.
    fn relies_on(&self, context: &Context, stamp: &Stamp, has_answers: bool) -> Result<(), Reason> {
        context.snapshot.verify()?;
        let roster = self.team.team.roster();
        let terms = context.settings.terms(&roster);
        if has_answers {
            terms.admit(&stamp.reviewer, Stage::Done(&stamp.guarantees))
        } else {
            Ok(())
        }
    }

    fn add_covers(
        &mut self,
        context: &Context,
        plan: &Plan,
        answered: &BTreeSet<usize>,
        stamp: &Stamp,
    ) {
        self.entries.earns_receipt = true;
        let company = plan.company(context.snapshot.manifest());
        let name = company.name();
        self.entries.companies.extend((!answered.is_empty()).then_some(company));
        for (index, (file, need)) in
            context.snapshot.manifest().changes.iter().zip(&plan.needs).enumerate()
        {
            let mut backing = match need {
                Need::Carried(backing) | Need::Since(backing) => backing.clone(),
                Need::Nothing | Need::Excused | Need::Whole => Backing::default(),
            };
            self.entries.earns_receipt &= backing.rests_on.is_empty();
            if let Some(unit) = file.unit.filter(|_| need.is_review() && answered.contains(&index))
            {
                let stamps = vec![self.team.rules.stamp(stamp, file)];
                backing.add(Backing { stamps, ..Backing::default() });
                let Backing { stamps, rests_on, .. } = backing;
                let company = name.clone();
                let cover = Cover { unit, stamps, rests_on, company, run: None, open: Vec::new() };
                self.entries.covers.push((cover, Edits::of(file)));
            }
        }
    }
}
