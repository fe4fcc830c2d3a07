//! A review by the agent that asks for it, with no boundary around that agent.
//!
//! Nothing shows that it read the brief, so its answer is never written to the ledger, where gates,
//! later reviews and statements would find it. Its rulings are not read at all.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use oqx_report::{BlockOn, Code, Kind, Outcome, Reason, Source, Stamp};
use oqx_snapshot::{Change, Repository, Scope};
use oqx_state::ledger::Scene;
use oqx_state::receipts::{Shelf, name_for};
use oqx_state::settings::Settings;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::course::refuse_nesting;
use super::cover::{self, Fate};
use super::parts::MOST_FAULTS_NAMED;
use super::run::{Run, enforce_limits};
use super::{rulings, size, tally};
use crate::answer;
use crate::brief::{self, Selection};
use crate::request::{Request, Watcher};

/// What reports call the reviewer.
const NAME: &str = "self";
const SHELF: &str = "briefs";

/// What the last brief in a repository was about.
#[derive(Serialize, Deserialize)]
struct Ticket {
    scope: Scope,
    paths: Vec<String>,
    outputs: Vec<PathBuf>,
    block_on: Option<BlockOn>,
    /// A hash of the change's two sides.
    content: String,
    /// A hash of the team's settings and rules.
    settings: String,
}

/// The redacted brief, for the calling agent to answer by itself. See [`finalize`].
///
/// # Errors
///
/// The report, if there is nothing to put to a reviewer or the change cannot be read.
pub async fn self_brief(
    request: &Request,
    watcher: Watcher,
    cancel: impl Future<Output = ()>,
) -> Result<String, Box<Outcome>> {
    let request = Request { no_cache: true, ..request.clone() };
    let mut run = Run::by_caller(&request, watcher);
    let settings = Settings::load();
    let limits = enforce_limits(run.stop.clone(), &request, cancel);
    let brief = tokio::select! {
        brief = run.write_brief(settings.as_ref()) => brief,
        never = limits => match never {},
    };
    match brief {
        Ok(Some(brief)) => Ok(brief),
        Ok(None) | Err(_) => Err(run.conclude(settings.as_ref().ok(), brief.map(drop)).into()),
    }
}

/// Checks an answer to the repository's last [`self_brief`], whose scope is the default here.
///
/// The report is marked as a self-review, and counts for nothing afterwards.
pub async fn finalize(
    request: &Request,
    answer: &str,
    watcher: Watcher,
    cancel: impl Future<Output = ()>,
) -> Outcome {
    let found = Settings::load().and_then(|it| Ok((Ticket::last(&it, request)?, it)));
    let (ticket, settings) = match found {
        Ok(found) => found,
        Err(reason) => return Run::by_caller(request, watcher).conclude(None, Err(reason.into())),
    };
    let request = ticket.complete(request);
    let mut run = Run::by_caller(&request, watcher);
    let limits = enforce_limits(run.stop.clone(), &request, cancel);
    let end = tokio::select! {
        end = run.check_answer(&settings, &ticket, answer) => end,
        never = limits => match never {},
    };
    run.conclude(Some(&settings), end)
}

impl Ticket {
    fn last(settings: &Settings, request: &Request) -> Result<Self, Reason> {
        let root = Repository::open(&request.dir)?.root().to_string_lossy().into_owned();
        Shelf::new(&settings.folders, SHELF).get(&name_for(json!(root))).ok_or_else(|| {
            let message = "no brief was printed in this repository; run `oqx review --agent` first";
            Reason::new(Code::InvalidAnswer, message)
        })
    }

    /// Takes from the brief's request whatever this one leaves unsaid.
    fn complete(&self, request: &Request) -> Request {
        let mut request = Request { no_cache: true, ..request.clone() };
        if request.scope == Scope::Default {
            request.scope = self.scope.clone();
        }
        if request.paths.is_empty() {
            request.paths.clone_from(&self.paths);
        }
        request.outputs.extend_from_slice(&self.outputs);
        Request { block_on: request.block_on.or(self.block_on), ..request }
    }
}

impl<'a> Run<'a> {
    fn by_caller(request: &'a Request, watcher: Watcher) -> Self {
        let mut run = Self::new(Kind::Review, request, watcher);
        run.asks_reviewer = false;
        run.outcome.report.self_review = true;
        run.outcome.report.reviewer.name = Some(NAME.into());
        run
    }

    /// `None` if no changed line is for a reviewer.
    async fn write_brief(
        &mut self,
        settings: Result<&Settings, &Reason>,
    ) -> Result<Option<String>, Vec<Reason>> {
        refuse_nesting()?;
        let settings = settings.map_err(Reason::clone)?;
        let change = self.find_change(Some(settings)).await?;
        let memory = self.memory(settings, &change, None).await?;
        let manifest = self.compare(&change, &memory).await?;
        let plan = self.recall(&memory, manifest.clone());
        let selection = Selection { manifest: &manifest, showing: &plan.showing(&manifest) };
        let parts = size::parts(selection, self.most_kb, None)?;
        if parts.is_empty() {
            return self.carry_over(settings, &plan).map(|()| None);
        }
        self.find_hits(&change, &memory, &plan, None).await?;
        let hits = self.candidates.standing(&self.scrub);
        let name = name_for(json!(self.outcome.report.change.repository));
        Shelf::new(&settings.folders, SHELF).put(&name, &self.ticket()).map_err(|error| {
            let state = settings.folders.state.display();
            let cure = "set XDG_STATE_HOME to a folder that you can write to";
            Reason::new(Code::WriteFailed, format!("cannot write in {state}: {error}; {cure}"))
        })?;
        Ok(Some(brief::for_caller(selection, &parts, &self.wishes(), &hits)))
    }

    fn ticket(&self) -> Ticket {
        let (request, change) = (self.request, &self.outcome.report.change);
        Ticket {
            scope: request.scope.clone(),
            paths: request.paths.clone(),
            outputs: request.outputs.clone(),
            block_on: request.block_on,
            content: name_for(json!([change.before, change.after, change.paths])),
            settings: name_for(json!([change.team, self.team.rules.hashes()])),
        }
    }

    fn refuse_if_moved(&self, then: &Ticket) -> Result<(), Reason> {
        let now = self.ticket();
        let moved = if now.settings != then.settings {
            "the team's settings are"
        } else if now.content != then.content {
            "the change is"
        } else {
            return Ok(());
        };
        let message = format!(
            "{moved} no longer as in the brief. Run `oqx review --agent` again and answer that \
             brief, editing nothing meanwhile and keeping your own files outside the repository"
        );
        Err(Reason::new(Code::WorkTreeEdited, message))
    }

    async fn check_answer(
        &mut self,
        settings: &Settings,
        ticket: &Ticket,
        answer: &str,
    ) -> Result<(), Vec<Reason>> {
        refuse_nesting()?;
        let change: Arc<Change> = self.find_change(Some(settings)).await?;
        self.refuse_if_moved(ticket)?;
        let memory = self.memory(settings, &change, None).await?;
        let (workspace, snapshot) = self.snapshot(&change, &memory).await?;
        let manifest = snapshot.manifest();
        let plan = self.recall(&memory, manifest.clone());
        self.find_hits(&change, &memory, &plan, Some((&workspace, &snapshot))).await?;
        let mut accepted =
            answer::check_unconfined(answer, manifest).map_err(|it| correction(&it.faults))?;
        answer::check_replacements(&mut accepted.findings, &change, &snapshot, &self.scrub);
        answer::credit(&mut accepted.findings, NAME);

        let report = &mut self.outcome.report;
        let scene = Scene::new(manifest, &memory.lineage);
        let raised = tally::raised(report, (&snapshot, &self.scrub), &scene, accepted.findings);
        let ruled = rulings::apply(&scene, &plan.open.findings, raised, &[]);
        report.findings.retain(|finding| finding.source != Source::Reviewer);
        report.findings.extend(ruled.seen.into_iter().chain(ruled.unseen));
        report.summary = self.scrub.text(accepted.summary.trim());

        let parts =
            size::parts(Selection { manifest, showing: &plan.showing(manifest) }, u64::MAX, None)?;
        let files = BTreeSet::from_iter(parts.iter().flat_map(|part| part.files.iter().copied()));
        report.coverage.parts = parts.len();
        report.coverage.covered_lines = parts.iter().map(|part| part.changed_lines).sum();
        let stamp = Stamp { reviewer: report.reviewer.clone(), ..Stamp::default() };
        let fate = Fate::Asked(&files, &stamp, &self.team.rules);
        cover::account(&mut report.coverage, manifest, &plan, &fate);
        tally::unsendable(&report.coverage.uncovered).map_or(Ok(()), |reason| Err(reason.into()))
    }
}

fn correction(faults: &[String]) -> Reason {
    let faults = faults[..faults.len().min(MOST_FAULTS_NAMED)].join("; ");
    let message = format!(
        "the answer cannot be accepted: {faults}. Correct it, keeping every finding that is real, \
         and run `oqx review --finalize` again"
    );
    Reason::new(Code::InvalidAnswer, message)
}
