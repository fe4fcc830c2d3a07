//! A second opinion: the same run again by another reviewer, and the two reports made one.
//!
//! They share the snapshot, the context and the scanners' hits. Each has its own account in the ledger,
//! so each is sent only what it has not seen. Nothing is written there until both have ended.

use std::collections::{BTreeMap, HashSet};
use std::mem;
use std::sync::Arc;

use oqx_agents::{Reviewer, Wanted};
use oqx_report::{
    Code, Coverage, FileRead, Finding, Opinion, Outcome, Reason, Report, Source, State,
};
use oqx_snapshot::Change;
use oqx_state::ledger::{Matter, Sighting};
use oqx_state::settings::Settings;

use super::course::End;
use super::entries::Entries;
use super::run::Run;
use crate::findings;

impl Run<'_> {
    /// Asks both reviewers side by side, or neither.
    pub(super) async fn hear_both(
        &mut self,
        settings: &Settings,
        change: &Arc<Change>,
        (first, name): (Reviewer, &str),
    ) -> End {
        let mut second = Self { wanted: self.wanted.second(name, settings), ..self.clone() };
        let other = match self.stop.or(choose(&second.wanted, settings)).await {
            Ok(other) => other,
            Err(reasons) => return Err(self.unreviewed(settings, change, reasons).await),
        };
        let ends = tokio::join!(
            Box::pin(self.hear(settings, change, first)),
            Box::pin(second.hear(settings, change, other)),
        );
        let own = self.own_report(settings, ends.0);
        let theirs = second.own_report(settings, ends.1);
        let reasons = reasons_of([&own, &theirs]);
        self.take_in_second(second);
        if reasons.is_empty() { Ok(()) } else { Err(reasons) }
    }

    /// What this reviewer alone comes to. If complete, it is set aside for a receipt of its own.
    fn own_report(&mut self, settings: &Settings, end: End) -> Report {
        let mut report = self.outcome.report.clone();
        report.reasons = end.err().unwrap_or_default();
        report.coverage.agents = self.outcome.transcripts.len();
        report.conclude();
        self.entries.allow_for_habits(&report, settings);
        if mem::take(&mut self.entries.earns_receipt) && report.verdict.is_complete() {
            self.entries.opinions.push(report.clone());
        }
        report
    }

    fn take_in_second(&mut self, second: Self) {
        let Outcome { report: mut theirs, transcripts, manifest } = second.outcome;
        let report = &mut self.outcome.report;
        let raised = merge_findings(report, &mut theirs);
        merge_entries(&mut self.entries, second.entries, raised, &report.closed);
        self.candidates.add(second.candidates);
        merge_facts(report, theirs, transcripts.len());
        self.scrub.secrets.extend(second.scrub.secrets);
        self.outcome.transcripts.extend(transcripts);
        self.outcome.manifest = self.outcome.manifest.take().or(manifest);
    }
}

/// The second reviewer is never guessed: it is one more place that the code goes to.
pub(super) async fn choose(wanted: &Wanted, settings: &Settings) -> Result<Reviewer, Vec<Reason>> {
    if wanted.reviewer.iter().any(|name| name.eq_ignore_ascii_case("auto")) {
        let message = "--second-opinion takes a reviewer's name, not auto";
        return Err(Reason::new(Code::BadSettings, message).into());
    }
    let labelled = |it: Reason| Reason { message: format!("second opinion: {it}"), ..it };
    let choice = oqx_agents::choose(wanted, settings).await;
    choice.map_err(|reasons| reasons.into_iter().map(labelled).collect())
}

/// A reason that only one of the two has begins with that reviewer's name.
fn reasons_of(reports: [&Report; 2]) -> Vec<Reason> {
    let mut all = Vec::new();
    for report in reports {
        for reason in &report.reasons {
            let mut named = reason.clone();
            if !reports.iter().all(|it| it.reasons.contains(reason)) {
                named.message = format!("{}: {reason}", name_of(report));
            }
            add_new(&mut all, [named]);
        }
    }
    all
}

/// Gives the findings that the second reviewer raised, as they now are in `report`.
fn merge_findings(report: &mut Report, theirs: &mut Report) -> Vec<Finding> {
    // It takes both to close a finding.
    let is_closed_in = |report: &Report, id: &str| report.closed.iter().any(|it| it.id == id);
    let (agreed, disputed): (Vec<_>, Vec<_>) =
        mem::take(&mut report.closed).into_iter().partition(|it| is_closed_in(theirs, &it.id));
    report.closed = agreed;

    let is_new = |it: &Finding| it.source == Source::Reviewer && it.state == State::New;
    let (new, known): (Vec<_>, Vec<_>) =
        mem::take(&mut theirs.findings).into_iter().partition(is_new);
    let (mut all, mut own): (Vec<_>, Vec<_>) =
        mem::take(&mut report.findings).into_iter().partition(|it| it.source == Source::Reviewer);
    for finding in known {
        let list = if finding.source == Source::Reviewer { &mut all } else { &mut own };
        match list.iter_mut().find(|it| it.id == finding.id) {
            Some(same) => findings::second_it(same, &finding),
            None => list.push(finding),
        }
    }
    for finding in disputed {
        if all.iter().all(|it| it.id != finding.id) {
            all.push(Finding { state: State::Open, ruling: None, ..finding });
        }
    }
    let raised = findings::merge_opinion(&mut all, new);
    report.findings = own.into_iter().chain(all).collect();
    raised
}

fn merge_entries(all: &mut Entries, second: Entries, raised: Vec<Finding>, closed: &[Finding]) {
    let Entries { sightings, covers, companies, opinions, .. } = second;
    let is_new = |it: &Sighting| match &it.matter {
        Matter::Finding(finding) => finding.state == State::New,
        Matter::Trip(_) => false,
    };
    // These are filed again, under the ids that they have now.
    let (new, others): (Vec<_>, Vec<_>) = sightings.into_iter().partition(is_new);
    all.sightings.extend(others);
    if let Some(Sighting { work, .. }) = new.first().or(all.sightings.first()).cloned() {
        raised.iter().for_each(|finding| all.add_finding(finding, &work, None));
    }
    all.sightings.retain(|it| it.ruled_by.is_none() || closed.iter().any(|one| one.id == it.id()));
    all.covers.extend(covers);
    all.companies.extend(companies);
    all.opinions.extend(opinions);
}

fn merge_facts(report: &mut Report, theirs: Report, agents: usize) {
    let summaries = [&*report, &theirs].into_iter().filter(|it| !it.summary.is_empty());
    let summaries = Vec::from_iter(summaries.map(|it| format!("{}: {}", name_of(it), it.summary)));
    report.summary = summaries.join("\n\n");
    for trip in theirs.alarm.trips {
        if report.alarm.trips.iter().all(|it| it.id != trip.id) {
            report.alarm.trips.push(trip);
        }
    }
    report.alarm.slips.extend(theirs.alarm.slips);
    add_new(&mut report.warnings, theirs.warnings);
    report.usage += theirs.usage;
    report.cached &= theirs.cached;
    report.run = report.run.take().filter(|_| report.cached);
    report.second_opinion = Some(Opinion {
        reviewer: theirs.reviewer,
        boundary: theirs.boundary,
        parts: theirs.coverage.parts,
        agents,
        cached: theirs.cached,
    });
    merge_coverage(&mut report.coverage, theirs.coverage);
}

/// A line counts as reviewed, or as carried over, only as far as it is for both.
fn merge_coverage(all: &mut Coverage, theirs: Coverage) {
    all.covered_lines = all.covered_lines.min(theirs.covered_lines);
    all.carried_lines = all.carried_lines.min(theirs.carried_lines);
    all.carried_files = all.carried_files.min(theirs.carried_files);
    all.parts = all.parts.max(theirs.parts);

    let uncovered: HashSet<_> = all.uncovered.iter().map(|file| file.path.clone()).collect();
    all.uncovered.extend(theirs.uncovered.into_iter().filter(|it| !uncovered.contains(&it.path)));

    let mut read = BTreeMap::<_, u32>::new();
    for FileRead { path, lines } in mem::take(&mut all.read).into_iter().chain(theirs.read) {
        let most = read.entry(path).or_default();
        *most = lines.max(*most);
    }
    all.read = read.into_iter().map(|(path, lines)| FileRead { path, lines }).collect();
}

fn name_of(report: &Report) -> &str {
    report.reviewer.name.as_deref().unwrap_or_default()
}

pub(super) fn add_new<T: PartialEq>(all: &mut Vec<T>, more: impl IntoIterator<Item = T>) {
    for item in more {
        if !all.contains(&item) {
            all.push(item);
        }
    }
}
