//! The state of one run, from its request to its verdict.

use std::convert::Infallible;
use std::time::Instant;

use oqx_agents::{Reviewer, Wanted};
use oqx_report::{Code, Kind, Outcome, Reason, Report, State};
use oqx_snapshot::{Buried, Options};
use oqx_state::acceptances::Acceptances;
use oqx_state::settings::Settings;
use oqx_state::team::InForce;

use super::entries::Entries;
use super::scanners::Candidates;
use super::shared::Shared;
use super::size;
use crate::carry::Carried;
use crate::findings::{self, Leave};
use crate::request::{Request, Watcher};
use crate::scrub::Scrub;
use crate::stop::Stop;

#[derive(Clone)]
pub(super) struct Run<'a> {
    pub(super) request: &'a Request,
    /// Otherwise it is a scan, or only looks the change up in the ledger.
    pub(super) asks_reviewer: bool,
    /// For a scan: whether it starts the outside scanners too.
    pub(super) scans_widely: bool,
    pub(super) wanted: Wanted,
    pub(super) watcher: Watcher,
    pub(super) stop: Stop,
    pub(super) began: Instant,
    pub(super) options: Options,
    pub(super) scrub: Scrub,
    pub(super) team: InForce,
    pub(super) leave: Leave,
    /// The most that the briefs may hold.
    pub(super) most_kb: u64,
    pub(super) buried: Vec<Buried>,
    pub(super) carried: Carried,
    pub(super) candidates: Candidates,
    pub(super) entries: Entries,
    pub(super) shared: Shared,
    pub(super) outcome: Outcome,
}

impl<'a> Run<'a> {
    pub(super) fn new(kind: Kind, request: &'a Request, watcher: Watcher) -> Self {
        Self {
            request,
            asks_reviewer: kind == Kind::Review,
            scans_widely: false,
            wanted: request.wanted(),
            watcher,
            stop: Stop::default(),
            began: Instant::now(),
            options: Options::default(),
            scrub: Scrub::default(),
            team: InForce::default(),
            leave: Leave::default(),
            most_kb: size::USUAL_KB,
            buried: Vec::new(),
            carried: Carried::default(),
            candidates: Candidates::default(),
            entries: Entries::default(),
            shared: Shared::default(),
            outcome: Report::new(kind).into(),
        }
    }

    pub(super) fn introduce(&mut self, reviewer: &Reviewer) {
        self.scrub.secrets.extend_from_slice(&reviewer.secrets);
        let facts = &mut self.outcome.report.reviewer;
        *facts = reviewer.facts.clone();
        facts.focus = facts.focus.as_deref().map(|focus| self.scrub.text(focus));
    }

    /// Marks the findings and trips that somebody has accepted.
    pub(super) fn accept(&mut self, settings: &Settings) {
        let report = &mut self.outcome.report;
        let mut acceptances = Acceptances::of(settings, &self.team.team, &report.change);
        acceptances.extend(self.carried.acceptances.clone());
        acceptances.apply(report);
    }

    pub(super) fn judge(&mut self, settings: Option<&Settings>, end: Result<(), Vec<Reason>>) {
        let unscanned =
            std::mem::take(&mut self.candidates).tell(&mut self.outcome.report, &self.scrub);
        findings::settle(&mut self.outcome.report.findings, &self.leave);
        if let Some(settings) = settings {
            self.accept(settings);
        }
        let Outcome { report, transcripts, .. } = &mut self.outcome;
        let mut reasons = end.err().unwrap_or_default();
        reasons.extend(unscanned);
        for trip in report.alarm.trips.iter().filter(|trip| trip.state == State::Open) {
            let message = format!(
                "an earlier review of this content tripped the alarm, and that stays open until a \
                 person runs `oqx dismiss {}`: {}",
                trip.id, trip.message
            );
            reasons.push(Reason::new(Code::AlarmTripped, message));
        }
        let scrubbed = |it: Reason| Reason { message: self.scrub.text(&it.message), ..it };
        report.reasons = reasons.into_iter().map(scrubbed).collect();
        report.coverage.agents = transcripts.len();
        report.conclude();
        report.seconds = self.began.elapsed().as_millis() as f64 / 1000.0;
    }
}

/// Stops the run at its time limit or at the caller's word, and leaves it to wind up.
pub(super) async fn enforce_limits(
    stop: Stop,
    request: &Request,
    cancel: impl Future<Output = ()>,
) -> Infallible {
    let limit = request.timeout.unwrap_or_default();
    stop.raise(tokio::select! {
        () = cancel => Reason::new(Code::Cancelled, "interrupted before it was done"),
        () = tokio::time::sleep(limit), if request.timeout.is_some() => Reason::timeout(limit),
    });
    std::future::pending().await
}
