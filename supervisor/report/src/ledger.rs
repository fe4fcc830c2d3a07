//! What a report takes from earlier reviews, and what later ones take from it.

use std::fmt;
use std::ops::Deref;

use oqx_policy::alarm::Trip;
use oqx_policy::boundary::Guarantees;
use oqx_snapshot::{ContentId, RepoPath, UnitId};
use serde::{Deserialize, Serialize};

use crate::Acceptance;
use crate::facts::ReviewerFacts;

/// Where a finding or a trip stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    /// This run raised it.
    #[default]
    New,
    /// An earlier review raised it, and nothing has closed it.
    Open,
    /// A reviewer that was shown it and a later edit ruled that the edit mends it.
    Fixed,
    /// A reviewer ruled that a scanner's candidate is no defect.
    Refuted,
    /// Somebody has decided to live with it.
    Accepted,
    /// A scanner raised it in a scan, where no reviewer could rule on it. It does not block.
    Unchecked,
}

/// Who made a review, and under which terms. It decides whether that review still counts.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    /// The reviewer, and how it was asked.
    pub reviewer: ReviewerFacts,
    /// What the weakest of its launches proved.
    pub guarantees: Guarantees,
    /// A hash of the team's settings.
    pub team_hash: Option<String>,
    /// A hash of those among them that decide what a reviewer is told and shown.
    pub terms_hash: Option<ContentId>,
    /// A hash of oqx's standing instructions.
    pub prompt_hash: Option<ContentId>,
    /// A hash of each of the team's `[[rules]]` that covered the file.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rules: Vec<ContentId>,
    /// The globs that narrowed the review.
    pub paths: Vec<String>,
}

/// One changed file, and what stands for it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unit {
    /// Its path after the change; for a deleted file, before it.
    pub path: RepoPath,
    /// Its path before a rename.
    pub old_path: Option<RepoPath>,
    /// The id of its change.
    pub id: UnitId,
    /// What became of it.
    pub account: UnitAccount,
    /// The reviews that together cover it, as indexes into the coverage's stamps. All must count.
    pub by: Vec<usize>,
}

/// What became of a [`Unit`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum UnitAccount {
    /// This run put it to a reviewer, or as much of it as was new.
    Reviewed,
    /// Earlier reviews cover all of it.
    Carried,
    /// Nobody needs to see it.
    Listed,
    /// It cannot be shown, and has a finding of oqx's own.
    Flagged,
    /// Nothing stands for it.
    Uncovered,
}

/// Where a finding or a trip was seen, in hashes, so that it is known again after edits.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Site {
    /// The file.
    pub file: RepoPath,
    /// Its change.
    pub unit: UnitId,
    /// The whole content after the change.
    pub tree: ContentId,
    /// A hash of all the change's units, which a rebase leaves as it is.
    pub change: ContentId,
    /// The commit that has just that content, if there is one.
    pub commit: Option<String>,
    /// A hash of the file before the change.
    pub old: Option<ContentId>,
    /// A hash of the file after it.
    pub new: Option<ContentId>,
    /// The changed line that the finding rests on.
    pub anchor: Option<Print>,
    /// How many other files had that line too.
    #[serde(default)]
    pub twins: usize,
    /// How many lines below that the finding begins.
    pub offset: i64,
    /// Lines that tell this change from others, nearest first.
    pub near: Vec<Print>,
    /// The edit, where it was ruled fixed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mending: Option<Mending>,
}

/// A diff's sign for one line, and a short hash of its redacted text without the indentation.
pub type Print = String;

/// What a ruling of `fixed` rests on. If that edit is undone, the finding is open again.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mending {
    /// The unit and the tree of each site that the ruling closes.
    pub closes: Vec<(UnitId, ContentId)>,
    /// Changed lines that the edit brought.
    pub came: Vec<Print>,
    /// Changed lines that it took away.
    pub went: Vec<Print>,
}

/// A trip of the alarm, in this run or an earlier one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tripped {
    /// The same for the same attempt on the same content. Empty in reports of the first release.
    #[serde(default)]
    pub id: String,
    /// What was attempted.
    #[serde(flatten)]
    pub trip: Trip,
    /// New, open or accepted.
    #[serde(default)]
    pub state: State,
    /// Who let it by, and why.
    #[serde(default)]
    pub accepted: Option<Acceptance>,
    /// The run that has the evidence, if that is an earlier one.
    #[serde(default)]
    pub run: Option<String>,
    /// The files that the reviewer had been given.
    #[serde(default)]
    pub sites: Vec<Site>,
}

impl Tripped {
    /// Lets it by.
    pub fn accept(&mut self, acceptance: Acceptance) {
        self.state = State::Accepted;
        self.accepted = Some(acceptance);
    }

    /// Whether it stands in the way of a pass.
    pub fn is_open(&self) -> bool {
        self.accepted.is_none()
    }
}

impl From<Trip> for Tripped {
    fn from(trip: Trip) -> Self {
        Self {
            id: String::new(),
            trip,
            state: State::New,
            accepted: None,
            run: None,
            sites: Vec::new(),
        }
    }
}

impl fmt::Display for Tripped {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.trip.fmt(out)
    }
}

impl Deref for Tripped {
    type Target = Trip;

    fn deref(&self) -> &Trip {
        &self.trip
    }
}
