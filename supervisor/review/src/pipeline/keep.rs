//! Leaves a review's evidence and its entries in the ledger.

use oqx_report::{Outcome, Report};
use oqx_state::acceptances::{Objections, Overrides};
use oqx_state::ledger::Ledger;
use oqx_state::settings::Settings;
use oqx_state::{receipts, runs};

use super::run::Run;

impl Run<'_> {
    /// The verdict stands even where nothing can be kept.
    pub(super) fn keep(&mut self, settings: &Settings) {
        let Outcome { report, manifest, transcripts } = &mut self.outcome;
        let is_review = self.asks_reviewer && manifest.is_some();
        let is_run = is_review && !report.cached && settings.user.runs_kept() > 0;
        if is_run {
            report.run = Some(runs::new_id());
        }
        if let Err(error) = Objections::note(&settings.folders, report) {
            report.warnings.push(format!("`oqx dismiss` will not know these ids: {error}"));
        }
        if let Some(root) = report.change.repository.as_ref().filter(|_| !transcripts.is_empty())
            && let Err(error) = Overrides::of(settings, root.as_ref()).note(report)
        {
            report.warnings.push(format!("the failure was not recorded: {error}"));
        }
        if is_run && let Err(error) = runs::keep(settings, &self.outcome) {
            self.outcome.report.run = None;
            self.outcome.report.warnings.push(format!("the run's evidence was not kept: {error}"));
        }
        let report = &mut self.outcome.report;
        if report.second_opinion.is_none() {
            self.entries.allow_for_habits(report, settings);
        }
        let mut written = self.entries.write(&Ledger::new(&settings.folders), report.run.as_ref());
        if is_review && self.entries.earns_receipt {
            written = written
                .and_then(|()| receipts::issue(&settings.folders, &of_content_alone(report)));
        }
        for own in self.entries.opinions.drain(..) {
            let Report { findings, closed, run, .. } = report.clone();
            let own = of_content_alone(&Report { findings, closed, run, ..own });
            written = written.and_then(|()| receipts::issue(&settings.folders, &own));
        }
        if let Err(error) = written {
            report.warnings.push(format!("no receipt was left: {error}"));
        }
    }
}

/// A receipt holds for any history with the same two ends, so it leaves out what only commits hold.
fn of_content_alone(report: &Report) -> Report {
    let mut report = report.clone();
    report.findings.retain(|finding| finding.commit.is_none());
    report.conclude();
    report
}
