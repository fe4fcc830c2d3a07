//! Slips: the few faults that can neither reveal nor change anything of the user's.
//!
//! The table is closed. A slip is refused like any other attempt, and only the review goes on.

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::Fault;
use super::walk::within;
use crate::{Action, Attempt, Witness};

const SHARED_SCRATCH: &str = "/tmp";
const BYTECODE_CACHE: &str = "__pycache__";
const MOST_REMEMBERED: usize = 1024;

#[derive(Clone, Debug, Default)]
pub(super) struct Slips {
    /// Folders of oqx's own, whose names say nothing about the user.
    pub(super) own_folders: Vec<PathBuf>,
    /// What the reviewer has tried to make in `/tmp`, and will next try to use.
    unmade: BTreeSet<PathBuf>,
}

impl Slips {
    pub(super) fn covers(&self, attempt: &Attempt, fault: &Fault, root: &Path) -> bool {
        let end = match fault {
            Fault::Outside(end) | Fault::ReadOnly(end) => end,
            Fault::Detour(_) | Fault::Home | Fault::Private(_) | Fault::Unresolvable(_) => {
                return false;
            }
        };
        let is_unmade = || new_in_scratch(end).is_some_and(|name| self.unmade.contains(name));
        match &attempt.action {
            Action::Read(_) => self.only_lists(attempt, end) || is_unmade(),
            Action::Execute(_) => is_unmade(),
            // `cp` and its kin first ask whether the name is free.
            Action::Inspect(_) => {
                end.parent() == Some(Path::new("/")) || new_in_scratch(end).is_some()
            }
            Action::Write(_) => {
                new_in_scratch(end).is_some()
                    || prepares_scratch(attempt, end)
                    || is_new_bytecode(end, root)
            }
            Action::Search { .. }
            | Action::Connect(_)
            | Action::Forbidden(_)
            | Action::Unintelligible(_)
            | Action::Malformed(_) => false,
        }
    }

    pub(super) fn remember(&mut self, fault: &Fault) {
        if let Fault::ReadOnly(end) = fault
            && self.unmade.len() < MOST_REMEMBERED
        {
            self.unmade.extend(new_in_scratch(end).map(Path::to_owned));
        }
    }

    fn only_lists(&self, attempt: &Attempt, folder: &Path) -> bool {
        // An agent's other file tools search all that lies below a folder, and a link leads there.
        let goes_no_deeper = (attempt.witness != Witness::Events || attempt.call == "Read")
            && !attempt.call.starts_with("symlink");
        goes_no_deeper && (folder == "/" || self.own_folders.iter().any(|own| own == folder))
    }
}

/// The name directly in `/tmp` that `path` is or lies under, if there is no such file.
fn new_in_scratch(path: &Path) -> Option<&Path> {
    let is_in_scratch = |it: &&Path| it.parent() == Some(Path::new(SHARED_SCRATCH));
    path.ancestors().find(is_in_scratch).filter(|name| is_absent(name))
}

/// `mkdir -p` tries to make `/tmp` too, and a file with no name is made by opening its folder.
fn prepares_scratch(attempt: &Attempt, path: &Path) -> bool {
    path == SHARED_SCRATCH
        && (attempt.call.starts_with("mkdir") || attempt.call.starts_with("open"))
}

fn is_new_bytecode(path: &Path, root: &Path) -> bool {
    let is_cache = |it: &Path| it.ends_with(BYTECODE_CACHE);
    within(path, root) && path.ancestors().take(2).any(is_cache) && is_absent(path)
}

fn is_absent(path: &Path) -> bool {
    path.symlink_metadata().is_err_and(|error| error.kind() == ErrorKind::NotFound)
}
