//! What the ledger keeps.

use oqx_report::{Finding, Site, Stamp, Tripped};
use oqx_snapshot::{ContentId, FileChange, Patch, RepoPath, UnitId};
use serde::{Deserialize, Serialize};

use super::company::Company;

/// That one file's change was put to a reviewer, whose answer was accepted.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Cover {
    pub unit: UnitId,
    /// The reviews that together saw all of it. It counts only while each of them does.
    pub stamps: Vec<Stamp>,
    /// Units from [`Records`] that it builds on. It counts only where those are given again.
    pub rests_on: Vec<UnitId>,
    /// The name of its [`Company`].
    pub company: String,
    /// The run that has the evidence.
    pub run: Option<String>,
    /// Copies of what was open in the file, so that no damage can lose a finding and leave this.
    pub open: Vec<Sighting>,
}

/// A file's edits. They lead somewhere only while a [`Cover`] of the unit counts.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Edits {
    pub unit: UnitId,
    pub path: RepoPath,
    pub old_path: Option<RepoPath>,
    pub patch: Patch,
}

/// That one review saw a finding or a trip, or ruled a finding fixed. None is ever
/// rewritten, so reviews that run at once cannot lose each other's.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sighting {
    pub matter: Matter,
    pub work: Work,
    /// For a ruling: the review that made it, which must count for the ruling to.
    pub ruled_by: Option<Stamp>,
    /// For a trip: the reviewer whose settings could yet call it a habit, and did not at the time.
    #[serde(default)]
    pub reviewer: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Matter {
    Finding(Box<Finding>),
    Trip(Box<Tripped>),
}

/// Whose change it is, as far as names tell.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Work {
    pub repository: String,
    /// The branches or the pull request that the change is on.
    pub branches: Vec<String>,
    /// The content that it starts from.
    #[serde(default)]
    pub start: Option<ContentId>,
}

/// Records from outside the state folder, which count for one run. Whoever gives them has checked
/// where they come from.
#[derive(Clone, Debug, Default)]
pub struct Records {
    /// Each unit, with the reviews that together cover it. What is published needs none.
    pub covers: Vec<(UnitId, Vec<Stamp>)>,
    /// The edits of some of those units, oldest first, so that only what is new since is sent.
    pub edits: Vec<Edits>,
    /// The changes that those units were reviewed in.
    pub companies: Vec<Company>,
    pub sightings: Vec<Sighting>,
}

impl Edits {
    pub fn of(file: &FileChange) -> Option<Self> {
        let (path, old_path) = (file.path.clone(), file.old_path.clone());
        Some(Self { unit: file.unit?, path, old_path, patch: file.patch.as_deref()?.clone() })
    }
}

impl Sighting {
    pub fn new(matter: Matter, work: Work, ruled_by: Option<Stamp>) -> Self {
        Self { matter, work, ruled_by, reviewer: None }
    }

    pub fn id(&self) -> &str {
        match &self.matter {
            Matter::Finding(finding) => &finding.id,
            Matter::Trip(trip) => &trip.id,
        }
    }

    pub(super) fn sites(&self) -> &[Site] {
        match &self.matter {
            Matter::Finding(finding) => finding.site.as_slice(),
            Matter::Trip(trip) => &trip.sites,
        }
    }
}
