//! Undoes what a confined command did to a repository's hooks and settings.
//!
//! git acts on those unconfined, and shows no change to them. They cannot be left out of a grant:
//! to commit is to make files beside them, and Landlock takes nothing back.

mod config;
mod entry;
mod others;

use std::collections::HashSet;
use std::fs::{self, Permissions};
use std::io;
use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};
use oqx_state::git_folder;

pub use config::{is_harmless_edit, is_plain};
use entry::Entry;

const GIT_FOLDER: &str = ".git";
const CONFIG: &str = "config";
/// `commondir` has git take all of these from another folder.
const GUARDED: [&str; 4] = ["hooks", CONFIG, "config.worktree", "commondir"];
/// By this much the clock that stamps files can lag.
const TICK: SignedDuration = SignedDuration::from_millis(10);

/// The guarded entries of some repositories, as they were before the command.
pub struct Guard {
    repositories: Vec<Repository>,
    /// Where a repository is, or would be found from the current folder if the command made one.
    tops: Vec<PathBuf>,
    writable: Vec<PathBuf>,
    since: Timestamp,
}

/// An entry that the command changed.
#[derive(Debug)]
pub struct Undone {
    pub path: PathBuf,
    /// Where the command's version now is, unless it had removed the entry.
    pub aside: Option<PathBuf>,
}

#[derive(Debug, thiserror::Error)]
pub enum GuardError {
    #[error("cannot keep a copy of {0:?}: {1}. To run without one, name it with --write")]
    Copy(PathBuf, io::Error),
    #[error("cannot put {0:?} back as it was: {1}. Look at it before you run git there")]
    Restore(PathBuf, io::Error),
    #[error("cannot search {0:?} for other repositories: {1}. Look before you run git there")]
    Search(PathBuf, io::Error),
}

struct Repository {
    /// Its `.git`, which is taken for absent if it is a folder.
    top: Kept,
    within: Vec<Kept>,
}

struct Kept {
    path: PathBuf,
    before: Entry,
    folder_mode: Permissions,
}

impl Guard {
    /// Guards the repositories at the top of the `writable` paths and around `current`, except for
    /// entries that are themselves among those paths. All paths are free of links.
    pub fn new(current: &Path, writable: &[PathBuf]) -> Result<Self, GuardError> {
        let folders = writable.iter().map(PathBuf::as_path).chain(current.ancestors());
        let mut tops = Vec::from_iter(folders.map(|folder| match folder.ends_with(GIT_FOLDER) {
            true => folder.to_path_buf(),
            false => folder.join(GIT_FOLDER),
        }));
        tops.retain(|top| writable.iter().any(|grant| top.starts_with(grant)));
        let places = tops.iter().map(|top| folder_of(top).into()).collect();
        tops.retain(|top| top.exists());
        tops.retain(|top| is_folder(top) || !writable.contains(top));
        tops.sort();
        tops.dedup();
        let repositories = tops.into_iter().map(|top| Repository::read(top, writable));
        Ok(Self {
            repositories: repositories.collect::<Result<_, _>>()?,
            tops: places,
            writable: writable.into(),
            since: Timestamp::now() - TICK,
        })
    }

    /// Once the command has ended, puts back each entry that it changed. One failure stops no other.
    pub fn restore(&self) -> Vec<Result<Undone, GuardError>> {
        let due = self.repositories.iter().flat_map(Repository::due);
        let restore = |kept: &Kept| {
            kept.restore().map_err(|error| GuardError::Restore(kept.path.clone(), error))
        };
        let mut changes = Vec::from_iter(due.map(restore).filter_map(Result::transpose));
        changes.extend(self.disarm_the_others());
        changes
    }

    /// Sets aside what could start a program. Each is disarmed before git is asked about it.
    fn disarm_the_others(&self) -> Vec<Result<Undone, GuardError>> {
        let mut changes = Vec::new();
        let mut tops = self.tops.clone();
        let mut seen = HashSet::new();
        while let Some(top) = tops.pop() {
            let Some(folder) = git_folder::own(&top).filter(|it| seen.insert(it.clone())) else {
                continue;
            };
            if self.repositories.iter().all(|kept| kept.top.path != folder) {
                let planted = others::planted(&folder, self.since);
                for path in planted.into_iter().filter(|path| self.is_exposed(path)) {
                    changes.push(match set_aside(&path) {
                        Ok(aside) => Ok(Undone { path, aside: Some(aside) }),
                        Err(error) => Err(GuardError::Restore(path, error)),
                    });
                }
            }
            match others::nested(&top, &folder, self.since) {
                Ok(nested) => tops.extend(nested),
                Err(error) => changes.push(Err(GuardError::Search(top, error))),
            }
        }
        changes
    }

    /// Whether the command could change it, and was not meant to.
    fn is_exposed(&self, path: &Path) -> bool {
        let grants = Vec::from_iter(self.writable.iter().filter(|grant| path.starts_with(grant)));
        let is_named = grants.iter().any(|grant| GUARDED.iter().any(|name| grant.ends_with(name)));
        !grants.is_empty() && !is_named
    }
}

impl Repository {
    fn read(top: PathBuf, named: &[PathBuf]) -> Result<Self, GuardError> {
        if !is_folder(&top) {
            return Ok(Self { top: Kept::read(top, Entry::read)?, within: Vec::new() });
        }
        let paths = GUARDED.iter().map(|name| top.join(name)).filter(|it| !named.contains(it));
        let within = paths.map(|path| Kept::read(path, Entry::read)).collect::<Result<_, _>>()?;
        Ok(Self { top: Kept::read(top, |_| Ok(Entry::Absent))?, within })
    }

    /// A link or a file in the place of the folder would lead git, and this guard, elsewhere.
    fn due(&self) -> &[Kept] {
        match self.top.before == Entry::Absent && is_folder(&self.top.path) {
            true => &self.within,
            false => std::slice::from_ref(&self.top),
        }
    }
}

impl Kept {
    fn read(path: PathBuf, read: fn(&Path) -> io::Result<Entry>) -> Result<Self, GuardError> {
        let failed = |error| GuardError::Copy(path.clone(), error);
        let folder_mode = folder_of(&path).metadata().map_err(failed)?.permissions();
        let before = read(&path).map_err(failed)?;
        Ok(Self { path, before, folder_mode })
    }

    fn is_intact(&self) -> bool {
        match (&self.before, &Entry::read(&self.path)) {
            (Entry::File(before, _), Ok(Entry::File(now, _))) if self.path.ends_with(CONFIG) => {
                is_harmless_edit(before, now)
            }
            (before, now) => now.as_ref().is_ok_and(|now| now == before),
        }
    }

    fn restore(&self) -> io::Result<Option<Undone>> {
        let folder = folder_of(&self.path);
        if self.is_intact() {
            return Ok(None);
        }
        if folder.canonicalize()? != folder {
            return Err(io::Error::other("its folder is now a link"));
        }
        // The command may have locked the folder against this.
        fs::set_permissions(folder, self.folder_mode.clone())?;
        if self.is_intact() {
            return Ok(None);
        }
        let aside =
            self.path.symlink_metadata().is_ok().then(|| set_aside(&self.path)).transpose()?;
        self.before.make(&self.path)?;
        Ok(Some(Undone { path: self.path.clone(), aside }))
    }
}

/// Renames it within its folder. git runs no hook under the new name.
fn set_aside(path: &Path) -> io::Result<PathBuf> {
    let prefix = format!("{}.changed-", path.file_name().unwrap_or_default().display());
    let mut names = tempfile::Builder::new();
    names.prefix(&prefix).disable_cleanup(true);
    Ok(names.make_in(folder_of(path), |aside| fs::rename(path, aside))?.path().into())
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

fn is_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|it| it.is_dir())
}
