//! From a report's verdict to a gate's decision.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use oqx_report::{Code, OnFailure, Reason, Report, Verdict};
use oqx_review::Request;
use oqx_snapshot::Scope;
use oqx_state::acceptances::Overrides;
use oqx_state::runs;
use oqx_state::settings::{Liberty, Settings};

use crate::decision::Decision;
use crate::quote::shown;
use crate::strictness::{Strictness, team_in};
use crate::words;

/// What a gate asks about a change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Task {
    Review,
    Scan,
    /// What earlier reviews say of it, with no model.
    Standing,
}

/// One passage through a gate.
pub struct Gate<'a> {
    pub(super) settings: Result<Settings, Reason>,
    deadline: Instant,
    run: &'a dyn Fn(Task, Request) -> Report,
}

impl<'a> Gate<'a> {
    /// All the tasks that the gate starts through `run` share `limit`.
    pub fn open(limit: Duration, run: &'a dyn Fn(Task, Request) -> Report) -> Self {
        Self { settings: Settings::load(), deadline: Instant::now() + limit, run }
    }

    /// Git's `pre-commit` hook.
    pub fn pre_commit(&self, dir: &Path) -> Decision {
        self.judge(&self.run(Task::Review, dir.into(), Scope::Staged))
    }

    /// For a failure that the change did not cause, when no change has been read.
    pub fn outage(&self, dir: &Path, cause: &str) -> Decision {
        self.outage_under(None, dir, cause)
    }

    pub(super) fn strictness(&self, dir: &Path) -> Result<Strictness, Reason> {
        let settings = self.settings.as_ref().map_err(Reason::clone)?;
        Ok(Strictness::of(settings, &team_in(dir)?.0))
    }

    pub(super) fn overrides(&self, root: &Path) -> Option<Overrides<'_>> {
        let overrides = Overrides::of(self.settings.as_ref().ok()?, root);
        overrides.are_allowed().is_ok().then_some(overrides)
    }

    /// The report names only runs that are still there.
    pub(super) fn run(&self, task: Task, dir: PathBuf, scope: Scope) -> Report {
        let timeout = Some(self.deadline.saturating_duration_since(Instant::now()));
        let mut report = (self.run)(task, Request { dir, scope, timeout, ..Request::default() });
        if let Ok(settings) = &self.settings {
            runs::forget_missing(&settings.folders, &mut report);
        }
        report
    }

    /// The decision on a fresh review, with all that the user should hear of it.
    pub(super) fn judge(&self, report: &Report) -> Decision {
        let decision = match self.ruling(report) {
            Decision::Block(why) => Decision::Block(why),
            passed => passed.and(words::remarks(&[report])),
        };
        decision.and(words::warnings(report))
    }

    pub(super) fn ruling(&self, report: &Report) -> Decision {
        match report.verdict {
            Verdict::Passed | Verdict::Empty => Decision::Pass,
            Verdict::Blocked => self.objections(report),
            Verdict::Incomplete | Verdict::Unavailable => {
                self.objections(report).and(self.failures(report))
            }
        }
    }

    /// The trips and the blocking findings that nobody has accepted.
    pub(super) fn objections(&self, report: &Report) -> Decision {
        let allows =
            |settings: &Settings| settings.organisation.allows(Liberty::Dismissals).is_ok();
        words::objections(report, self.settings.as_ref().is_ok_and(allows))
    }

    fn failures(&self, report: &Report) -> Decision {
        let has_open_trip = report.alarm.trips.iter().any(|trip| trip.is_open());
        if report.reasons.is_empty() && !has_open_trip {
            return Decision::not_reviewed("the review gave no verdict");
        }
        let root = Path::new(report.change.repository.as_deref().unwrap_or("."));
        let failure = |reason: &Reason| match reason {
            // It is among the objections.
            _ if reason.is(Code::AlarmTripped) && has_open_trip => Decision::Pass,
            _ if is_outage(reason, report) => {
                self.outage_under(self.overrides(root), root, &reason.message)
            }
            _ => Decision::not_reviewed(&reason.message),
        };
        report.reasons.iter().map(failure).collect()
    }

    fn outage_under(&self, overrides: Option<Overrides>, dir: &Path, cause: &str) -> Decision {
        let said = format!("oqx: NOT REVIEWED: {}", shown(cause));
        match self.strictness(dir).map(|strictness| strictness.on_failure) {
            Ok(OnFailure::Warn) => Decision::Warn(said),
            Ok(OnFailure::Block) => match overrides.as_ref().and_then(Overrides::in_force) {
                Some(made) => Decision::Warn(format!("{said}\n{}", words::overridden(&made))),
                None => Decision::Block(format!(
                    "{said}\nThis stops the work because on_failure is \"block\". It is not a \
                     finding: `oqx doctor` helps to mend it.{}",
                    overrides.map(|_| words::how_to_override(dir)).unwrap_or_default()
                )),
            },
            Err(unreadable) if unreadable.message == cause => Decision::Block(said),
            Err(unreadable) => {
                Decision::Block(said).and(Decision::not_reviewed(&unreadable.message))
            }
        }
    }
}

/// Whether only the reviewer was out of reach. A change that was not read may hold a secret.
fn is_outage(reason: &Reason, report: &Report) -> bool {
    let was_searched = report.change.files > 0;
    was_searched
        && !reason.caused_by_change
        && !reason.is(Code::BadSettings)
        && !reason.is(Code::Cancelled)
}
