//! A review up to the point where it would call a model.

use std::mem;

use oqx_report::{FileSize, Kind, Preview, Reason, Report};
use oqx_state::settings::Settings;

use super::run::{Run, enforce_limits};
use super::{second, size, tally};
use crate::brief::Selection;
use crate::request::{Request, Watcher};

#[derive(Default)]
struct Plan {
    parts: usize,
    context_bytes: usize,
    files: Vec<FileSize>,
}

/// Says what [`review`](super::review) would send, and where. It runs the scanners, calls no model,
/// and stores no review.
pub async fn preview(
    request: &Request,
    watcher: Watcher,
    cancel: impl Future<Output = ()>,
) -> Preview {
    let run = Run::new(Kind::Review, request, watcher);
    let limits = enforce_limits(run.stop.clone(), request, cancel);
    let both = async {
        let mut preview = for_one(run.clone(), None).await;
        if let Some(name) = &request.second_opinion {
            let mut second = for_one(run, Some(name)).await;
            second::add_new(&mut preview.reasons, second.reasons.clone());
            second.warnings.retain(|warning| !preview.warnings.contains(warning));
            preview.second_opinion = Some(Box::new(second));
        }
        preview
    };
    tokio::select! {
        preview = both => preview,
        never = limits => match never {},
    }
}

/// For the first reviewer, or for the one that gives the `second` opinion.
async fn for_one(mut run: Run<'_>, second: Option<&str>) -> Preview {
    let mut plan = Plan::default();
    let reasons = run.plan(&mut plan, second).await.err().unwrap_or_default();
    let Report { change, reviewer, coverage, warnings, cached, .. } = run.outcome.report;
    let scrubbed = |it: Reason| Reason { message: run.scrub.text(&it.message), ..it };
    Preview {
        version: 1,
        reasons: reasons.into_iter().map(scrubbed).collect(),
        change: change.portable(),
        reviewer,
        cached,
        parts: plan.parts,
        bytes: plan.files.iter().map(|file| file.bytes).sum(),
        context_bytes: plan.context_bytes,
        files: plan.files,
        listed: coverage.listed,
        warnings,
        second_opinion: None,
    }
}

impl Run<'_> {
    async fn plan(&mut self, plan: &mut Plan, second: Option<&str>) -> Result<(), Vec<Reason>> {
        let settings = Settings::load()?;
        let change = self.find_change(Some(&settings)).await?;
        self.wanted.team = self.team.team.roster();
        let choice = match second {
            Some(name) => {
                self.stop.or(second::choose(&self.wanted.second(name, &settings), &settings)).await
            }
            None => self.stop.or(oqx_agents::choose(&self.wanted, &settings)).await,
        };
        choice.iter().for_each(|reviewer| self.introduce(reviewer));
        let memory = self.memory(&settings, &change, choice.as_ref().ok()).await?;
        let manifest = self.compare(&change, &memory).await?;
        let mut needs = self.recall(&memory, manifest.clone());
        self.find_hits(&change, &memory, &needs, None).await?;
        self.candidates.ask_for_rulings(&mut needs);
        self.outcome.report.cached = choice.is_ok() && needs.is_answered();
        let selection = Selection { manifest: &manifest, showing: &needs.showing(&manifest) };
        let mut reasons = choice.err().unwrap_or_default();
        reasons.extend(mem::take(&mut self.candidates).tell(&mut self.outcome.report, &self.scrub));
        plan.files = size::largest_first(selection);
        match size::parts(selection, self.most_kb, None) {
            Ok(mut parts) => {
                if settings.user.wants_code_context() {
                    plan.context_bytes =
                        size::allow_context(selection, &mut parts, self.most_kb, None);
                }
                plan.parts = parts.len();
            }
            Err(reason) => reasons.push(reason),
        }
        reasons.extend(tally::unsendable(&self.outcome.report.coverage.uncovered));
        if reasons.is_empty() { Ok(()) } else { Err(reasons) }
    }
}
