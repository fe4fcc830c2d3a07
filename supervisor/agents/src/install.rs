//! A reviewer's program, and what the sandbox must grant for it to start.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use oqx_sandbox::{Policy, Program, Room, Routine};

/// Set for every reviewer, so that an oqx started by one can tell.
pub const INSIDE_REVIEW: &str = "OQX_REVIEWER";

/// A program, and what it needs outside the system's folders.
pub struct Install {
    /// Empty for a routine.
    pub program: PathBuf,
    /// A function of this executable, which runs in the place of a program.
    pub routine: Option<Routine>,
    pub(crate) grants: Vec<PathBuf>,
    pub(crate) room: Vec<Room>,
    /// The confined `PATH`. A routine starts no program, so its is empty.
    search_path: OsString,
}

impl Install {
    pub(crate) fn of(program: &Program, extra: impl IntoIterator<Item = PathBuf>) -> Self {
        Self {
            program: program.path().into(),
            routine: None,
            grants: program.needs().iter().cloned().chain(extra).collect(),
            room: Vec::new(),
            search_path: oqx_runner::search_path(program),
        }
    }

    pub(crate) fn of_routine(routine: Routine) -> Self {
        Self {
            program: PathBuf::new(),
            routine: Some(routine),
            grants: Vec::new(),
            room: Vec::new(),
            search_path: OsString::new(),
        }
    }

    /// What it may read and execute.
    pub fn grants(&self) -> &[PathBuf] {
        &self.grants
    }

    /// Adds to the end of its `PATH` those of `folders` that are not in it, and can be.
    pub(crate) fn search_also(&mut self, folders: impl IntoIterator<Item: AsRef<Path>>) {
        for folder in folders {
            let mut all = Vec::from_iter(env::split_paths(&self.search_path));
            if !all.iter().any(|known| known == folder.as_ref()) {
                all.push(folder.as_ref().into());
            }
            if let Ok(longer) = env::join_paths(all) {
                self.search_path = longer;
            }
        }
    }

    /// Adds to `policy` what the program needs in order to start.
    pub fn admit(&self, policy: Policy) -> Policy {
        let policy = policy.env("PATH", &self.search_path).env(INSIDE_REVIEW, "1");
        let policy = self.room.iter().copied().fold(policy, Policy::room);
        self.grants.iter().fold(policy, Policy::execute)
    }
}
