//! What `oqx findings` lists, in the shape of its JSON.

use std::error::Error;
use std::path::Path;
use std::sync::Arc;

use jiff::Timestamp;
use oqx_gates::{review_command, team_in};
use oqx_report::{
    Acceptance, ChangeFacts, Code, Finding, NOT_REVIEWED, Reason, Report, Severity, Tripped,
};
use oqx_review::Request;
use oqx_snapshot::{RepoPath, Repository, Scope};
use oqx_state::acceptances::{Acceptances, Debt, Override, Overrides, Subject};
use oqx_state::runs;
use oqx_state::settings::Settings;
use serde::Serialize;

use crate::commands::snapshot::ScopeArgs;

#[derive(Serialize)]
pub(super) struct Account {
    version: u32,
    pub(super) change: ChangeFacts,
    pub(super) block_on: Option<Severity>,
    /// Why the lists may be short.
    pub(super) reasons: Vec<Reason>,
    pub(super) findings: Vec<Finding>,
    pub(super) trips: Vec<Tripped>,
    pub(super) not_reviewed: Vec<RepoPath>,
    pub(super) acceptances: Vec<Accepted>,
    /// The team's `ignore` list, which has no reasons and no ends.
    pub(super) ignored: Vec<String>,
    /// The one in force, if any is.
    pub(super) overrides: Vec<Override>,
    pub(super) debts: Vec<Owed>,
}

#[derive(Serialize)]
pub(super) struct Accepted {
    #[serde(flatten)]
    pub(super) acceptance: Acceptance,
    /// What it is about, where that is known here.
    pub(super) subject: Option<String>,
    pub(super) ended: bool,
    /// Its finding is now worse than it covers.
    pub(super) outgrown: bool,
}

#[derive(Serialize)]
pub(super) struct Owed {
    #[serde(flatten)]
    pub(super) debt: Debt,
    /// The review that settles it.
    pub(super) command: String,
}

impl Account {
    pub(super) fn draw_up(scope: &ScopeArgs) -> Result<Self, Box<dyn Error>> {
        let (settings, repo) = (Settings::load()?, Repository::open(scope.dir())?);
        let (team, _) = team_in(repo.root())?;
        let mut report = standing(scope.dir(), scope.scope(), scope.paths.clone());
        report.change.repository = Some(repo.root().to_string_lossy().into_owned());
        runs::forget_missing(&settings.folders, &mut report);
        let not_reviewed = Vec::from_iter(unreviewed(&report).cloned());
        let all = Acceptances::of(&settings, &team, &report.change).all();
        let acceptances = all.into_iter().map(|it| Accepted::of(it, &report)).collect();
        let overrides = Overrides::of(&settings, repo.root());

        let Report { change, block_on, mut reasons, mut findings, alarm, coverage, .. } = report;
        let is_all_read = coverage.uncovered.len() == not_reviewed.len();
        // A clean default branch has no change, and so nothing open.
        let has_no_change = |it: &Reason| it.is(Code::NoBase) && scope.scope() == Scope::Default;
        let is_listed =
            |it: &Reason| it.is(Code::AlarmTripped) || it.is(Code::Uncovered) && is_all_read;
        reasons.retain(|it| !has_no_change(it) && !is_listed(it));
        findings.retain(|finding| !finding.ignored);
        let trips = Vec::from_iter(alarm.trips.into_iter().filter(Tripped::is_open));
        Ok(Self {
            version: 1,
            change: change.portable(),
            block_on,
            reasons,
            findings,
            trips,
            not_reviewed,
            acceptances,
            ignored: team.ignore,
            overrides: Vec::from_iter(overrides.in_force()),
            debts: owed(&overrides, &repo),
        })
    }
}

impl Accepted {
    fn of((acceptance, subject): (Acceptance, Option<String>), report: &Report) -> Self {
        let id = &acceptance.id;
        let finding = report.findings.iter().find(|it| it.is_called(id)).cloned();
        let trip = report.alarm.trips.iter().find(|it| it.id == *id).cloned();
        let outgrown = finding.as_ref().is_some_and(|it| !it.ignored && !acceptance.covers(it));
        let here = finding
            .map(|it| Subject::Finding(it.into()))
            .or(trip.map(|it| Subject::Trip(it.into())));
        let ended = !acceptance.holds_at(Timestamp::now());
        Self { subject: here.map(|it| it.title()).or(subject), acceptance, ended, outgrown }
    }
}

/// What earlier reviews say of a change.
pub(crate) fn standing(dir: &Path, scope: Scope, paths: Vec<String>) -> Report {
    let request = Request { dir: dir.into(), scope, paths, ..Request::default() };
    let asked =
        async { oqx_review::standing(&request, Arc::new(drop), std::future::pending()).await };
    crate::block_on(asked).report
}

/// Settles each debt whose review has since been made, and returns the rest.
fn owed(overrides: &Overrides, repo: &Repository) -> Vec<Owed> {
    let mut owed = Vec::new();
    for debt in overrides.debts() {
        let pushed = Scope::Between { base: debt.base.clone(), head: debt.head.clone() };
        if standing(repo.root(), pushed, Vec::new()).verdict.is_complete() {
            overrides.settle(&debt);
        } else {
            owed.push(Owed {
                command: review_command(repo, debt.base.as_deref(), &debt.head),
                debt,
            });
        }
    }
    owed
}

fn unreviewed(report: &Report) -> impl Iterator<Item = &RepoPath> {
    report.coverage.uncovered.iter().filter(|it| it.code == NOT_REVIEWED).map(|it| &it.path)
}
