//! The files that were one change when they were reviewed.
//!
//! A reviewer passes a file in the light of the others: a check that moves to another file is sound
//! only with both halves. So a file's review counts only where the rest of its company is too.

use std::collections::{HashMap, HashSet};

use oqx_snapshot::{Change, ContentId, FileChange, Mode, RepoPath, UnitId};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::receipts::name_for;

/// How the names of notes and logs end. Builds read patches, and many a `.txt`.
const NOTES: [&str; 7] = [".log", ".md", ".rst", ".sarif", "notes.txt", "scratch.txt", "todo.txt"];

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Company(Vec<Member>);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Member {
    path: RepoPath,
    /// `None` where a statement has a change to this path of which nothing else is known.
    known: Option<Known>,
    /// No other file's soundness can rest on it.
    #[serde(default)]
    is_aside: bool,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Known {
    unit: UnitId,
    /// A hash of the mode and the content that it leads to. `None` for a deletion.
    version: Option<ContentId>,
}

/// What a change has, to hold companies against.
pub struct Attendance<'a> {
    change: &'a Change,
    /// Its units, and those that they build on.
    units: HashSet<UnitId>,
    /// The files that have no review yet, by each name, with their new versions.
    due: HashMap<&'a RepoPath, Option<ContentId>>,
}

impl Member {
    pub fn of(file: &FileChange) -> Self {
        let version = version_of(file);
        Self {
            path: file.path.clone(),
            known: file.unit.map(|unit| Known { unit, version }),
            is_aside: is_aside(file),
        }
    }

    pub fn at(path: RepoPath) -> Self {
        Self { path, known: None, is_aside: false }
    }
}

impl FromIterator<Member> for Company {
    fn from_iter<I: IntoIterator<Item = Member>>(members: I) -> Self {
        Self(members.into_iter().collect())
    }
}

impl Company {
    /// Its key in the ledger.
    pub fn name(&self) -> String {
        name_for(json!(self))
    }

    pub fn units(&self) -> impl Iterator<Item = UnitId> {
        self.0.iter().filter_map(|member| Some(member.known?.unit))
    }
}

impl<'a> Attendance<'a> {
    /// Each of `files` comes with whether it is yet to be reviewed.
    pub fn new(change: &'a Change, files: impl Iterator<Item = (&'a FileChange, bool)>) -> Self {
        let (mut units, mut due) = (HashSet::new(), HashMap::new());
        for (file, is_due) in files {
            units.extend(file.unit);
            units.extend(file.any_since().into_iter().flat_map(|since| &since.through));
            if is_due {
                let names = file.old_path.iter().chain([&file.path]);
                due.extend(names.map(|name| (name, version_of(file))));
            }
        }
        Self { change, units, due }
    }

    /// The first file of the company that is not here as it was reviewed.
    pub fn misses<'c>(&self, company: &'c Company) -> Option<&'c RepoPath> {
        company.0.iter().find(|member| !self.has(member)).map(|member| &member.path)
    }

    fn has(&self, Member { path, known, is_aside }: &Member) -> bool {
        // A reviewer is about to see what has become of it, and is told of the others.
        if *is_aside || self.due.contains_key(path) {
            return true;
        }
        let Some(Known { unit, version }) = known else { return false };
        if self.units.contains(unit) {
            return true;
        }
        let now = self.change.new_version(path).map(|(mode, id)| hash(mode, &id));
        let has_landed = now == *version;
        let is_renamed = || version.is_some() && self.due.values().any(|new| new == version);
        has_landed || is_renamed()
    }
}

/// Notes and logs lie about untracked in most work trees, and are never pushed.
fn is_aside(file: &FileChange) -> bool {
    let name = file.path.as_bytes().to_ascii_lowercase();
    let is_new_plain_file = file.old_mode.is_none() && file.new_mode == Some(Mode::File);
    is_new_plain_file && NOTES.iter().any(|end| name.ends_with(end.as_bytes()))
}

fn version_of(file: &FileChange) -> Option<ContentId> {
    Some(hash(file.new_mode?, file.new_id.as_ref()?))
}

fn hash(mode: Mode, id: &str) -> ContentId {
    ContentId::of([mode.octal(), id].concat().as_bytes())
}
