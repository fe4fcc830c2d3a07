//! How much of a change was put in front of the model.

use oqx_snapshot::RepoPath;
use serde::{Deserialize, Serialize};

use crate::ledger::{Stamp, Unit};

/// The code of an [`Omission`] that only lacks a review.
pub const NOT_REVIEWED: &str = "not-reviewed";
/// The reason of such an [`Omission`], where no more is known.
pub const NO_REVIEW: &str = "no review covers it";
/// The code of an [`Omission`] whose file tripped the alarm, where that was accepted.
pub const TRIP_ACCEPTED: &str = "trip-accepted";

/// The account of every changed file.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Coverage {
    /// Added and removed lines that a complete review has to cover.
    pub changed_lines: u64,
    /// Those that reached a model, now or earlier, in a part whose answer was accepted.
    pub covered_lines: u64,
    /// Those of them that were not sent again.
    #[serde(default)]
    pub carried_lines: u64,
    /// Changed files of which nothing was sent again.
    #[serde(default)]
    pub carried_files: usize,
    /// Each changed file by the id of its change, but for those that are kept back.
    #[serde(default)]
    pub units: Vec<Unit>,
    /// The reviews that cover them.
    #[serde(default)]
    pub stamps: Vec<Stamp>,
    /// How many parts the change was split into, each for a fresh agent.
    pub parts: usize,
    /// How many agents were started.
    #[serde(default)]
    pub agents: usize,
    /// Changed files that were reviewed whole, or in a scan searched. Format 1 did not count them.
    pub sent_files: Option<usize>,
    /// Changed files that were named and not sent, which leaves the review complete.
    pub listed: Vec<Omission>,
    /// Changed files that were not wholly reviewed, which does not.
    pub uncovered: Vec<Omission>,
    /// How many files of the whole tree were kept out of the snapshot.
    pub withheld_files: usize,
    /// What the agent's file tools delivered to the model, or the kernel saw its programs open.
    pub read: Vec<FileRead>,
}

/// A changed file that the model was not given, or not all of.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Omission {
    /// Its path.
    pub path: RepoPath,
    /// A stable name for the reason, such as `binary` or `part-failed`.
    pub code: String,
    /// The reason, as a short phrase.
    pub reason: String,
}

/// A file that the reviewer opened.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileRead {
    /// Its path.
    pub path: RepoPath,
    /// Distinct lines that were delivered whole; 0 if the file is only known to have been opened.
    pub lines: u32,
}
