//! A person's word that work may go on unreviewed during an outage, and the reviews that are owed.

use std::io;
use std::path::Path;

use jiff::{SignedDuration, Timestamp};
use oqx_report::{Code, OnFailure, Reason, Report, UnitAccount};
use oqx_snapshot::{ContentId, RepoPath};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::place::Place;
use crate::receipts::{Shelf, name_for};
use crate::settings::{Liberty, POLICY_FILE, Settings};

const DEBT_KEPT_FOR: SignedDuration = SignedDuration::from_hours(366 * 24);

/// It excuses a review that an outage prevents, in one repository. Its text is not escaped.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Override {
    pub reason: String,
    pub by: String,
    pub until: Timestamp,
}

/// A push that an override let through.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Debt {
    /// The ref that was pushed.
    pub name: String,
    /// `None` for a first push.
    pub base: Option<String>,
    /// A commit, or the branch that was about to get one.
    pub head: String,
    pub content: Option<ContentId>,
    /// How many changed files had no review.
    pub files: usize,
    pub pushed: Timestamp,
    #[serde(rename = "override")]
    pub under: Override,
}

pub struct Overrides<'a> {
    settings: &'a Settings,
    place: Place,
}

impl<'a> Overrides<'a> {
    pub fn of(settings: &'a Settings, root: &Path) -> Self {
        Self { settings, place: Place::of(root) }
    }

    /// Nothing overrides the organisation's word that an outage stops the work.
    pub fn are_allowed(&self) -> Result<(), Reason> {
        let organisation = &self.settings.organisation;
        let blocks = organisation.gate.on_failure == Some(OnFailure::Block);
        if blocks || organisation.allows(Liberty::Dismissals).is_err() {
            let refusal = format!("{POLICY_FILE} does not allow an override");
            return Err(Reason::new(Code::Forbidden, refusal));
        }
        Ok(())
    }

    pub fn in_force(&self) -> Option<Override> {
        self.are_allowed().ok()?;
        self.shelf().get(self.place.name()).filter(|it: &Override| Timestamp::now() < it.until)
    }

    pub fn begin(&self, new: &Override) -> io::Result<()> {
        self.shelf().put(self.place.name(), new)
    }

    pub fn end(&self) {
        self.shelf().remove(self.place.name());
    }

    /// Takes note of a review for which a reviewer was started. One that is complete shows that the
    /// outage is over. Files whose review the change itself may have broken lack it for no outage.
    pub fn note(&self, report: &Report) -> io::Result<()> {
        if report.verdict.is_complete() {
            self.end();
        } else if report.reasons.iter().any(|reason| reason.caused_by_change) {
            for unit in
                report.coverage.units.iter().filter(|it| it.account == UnitAccount::Uncovered)
            {
                self.failure_shelf().put(&unit.id.to_string(), &())?;
            }
        }
        Ok(())
    }

    /// A file that lacks a review after such a failure, which no override excuses.
    pub fn inexcusable<'r>(&self, standing: &'r Report) -> Option<&'r RepoPath> {
        let (shelf, units) = (self.failure_shelf(), standing.coverage.units.iter());
        let mut lacking = units.filter(|it| it.account == UnitAccount::Uncovered);
        lacking.find(|it| shelf.get::<()>(&it.id.to_string()).is_some()).map(|it| &it.path)
    }

    /// An agent's gate and git's own see the same push, and leave one debt.
    pub fn owe(&self, debt: &Debt) -> io::Result<()> {
        self.debt_shelf().put(&debt.key(), debt)
    }

    /// Newest first.
    pub fn debts(&self) -> Vec<Debt> {
        self.debt_shelf().all("")
    }

    pub fn settle(&self, debt: &Debt) {
        self.debt_shelf().remove(&debt.key());
    }

    fn shelf(&self) -> Shelf {
        Shelf::new(&self.settings.folders, "overrides")
    }

    fn failure_shelf(&self) -> Shelf {
        Shelf::new(&self.settings.folders, "failures")
    }

    fn debt_shelf(&self) -> Shelf {
        let name = format!("debts/{}", self.place.name());
        Shelf::new(&self.settings.folders, &name).lasting(DEBT_KEPT_FOR)
    }
}

impl Debt {
    fn key(&self) -> String {
        name_for(json!([self.base, self.content]))
    }
}
