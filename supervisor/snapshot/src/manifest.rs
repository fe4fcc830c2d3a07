//! The list of every path in a snapshot.

use serde::{Deserialize, Serialize};

use crate::{Base, ContentId, FileChange, Mode, Redaction, RepoPath};

/// What `manifest.json` holds.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Manifest {
    /// The format's version, 1.
    pub version: u32,
    /// What the change is measured from.
    pub base: Base,
    /// The commit on the new side, unless that is uncommitted work.
    pub head: Option<String>,
    /// The content before the change.
    pub before: ContentId,
    /// The content after it.
    pub after: ContentId,
    /// The globs that narrow the change.
    pub paths: Vec<String>,
    /// The changed files, by path.
    pub changes: Vec<FileChange>,
    /// The secrets that were masked.
    pub redactions: Vec<Redaction>,
    /// Every path on the new side, in order. A scan lists only the changed ones.
    pub files: Vec<Entry>,
}

impl Manifest {
    /// The entry for a path in the repository.
    pub fn get(&self, path: &RepoPath) -> Option<&Entry> {
        let found = self.files.binary_search_by(|entry| entry.path.cmp(path));
        found.ok().map(|index| &self.files[index])
    }

    /// What happened to a path, if it changed.
    pub fn change_to(&self, path: &RepoPath) -> Option<&FileChange> {
        let found = self.changes.binary_search_by(|change| change.path.cmp(path));
        found.ok().map(|index| &self.changes[index])
    }

    /// The entry for a file as it is named in the tree, relative to the tree's root.
    pub fn get_by_name(&self, name: &RepoPath) -> Option<&Entry> {
        let named = |entry: &&Entry| entry.name.as_ref() == Some(name);
        self.get(name).filter(named).or_else(|| self.files.iter().find(named))
    }

    /// The entry for a path that a reviewer cites, by either of its names, quoted or not.
    pub fn find(&self, cited: &str) -> Option<&Entry> {
        [RepoPath::new(cited), RepoPath::parse(cited)]
            .iter()
            .find_map(|path| self.get(path).or_else(|| self.get_by_name(path)))
    }
}

/// One path on the new side of the change.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Entry {
    /// Its path in the repository, with any secret in it masked.
    pub path: RepoPath,
    /// Its path in the tree, if it is there. This differs for files that would steer an agent.
    pub name: Option<RepoPath>,
    /// What kind of thing it is in the repository.
    pub mode: Mode,
    /// Whether it is in the tree, or why not.
    pub state: State,
    /// Its size in the tree.
    pub size: u64,
    /// How many lines it has in the tree.
    pub lines: u32,
    /// The hash of its bytes in the tree. Never of anything withheld, which could be guessed from it.
    pub sha256: Option<ContentId>,
    /// When its file in the tree last changed.
    #[serde(skip)]
    pub(crate) written: (i64, i64),
}

/// Whether a path is in the tree, or why not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum State {
    /// There, byte for byte. A link is a file that holds its target.
    Copied,
    /// There, with secrets masked.
    Redacted,
    /// There, with UTF-16 turned into UTF-8, CR line ends into LF, or each NUL into `␀`.
    Converted,
    /// Under `withhold`, or renamed from a withheld name.
    Withheld,
    /// A well-known credential file, or a dotenv file whose lines did not change.
    CredentialFile,
    /// Not text.
    Binary,
    /// Another repository.
    Submodule,
    /// Under an encrypting filter.
    Encrypted,
    /// Edited in the work tree, under a filter that oqx does not run.
    Filtered,
    /// In LFS, and not on this machine.
    NotFetched,
    /// Over the limit for one file.
    TooLarge,
    /// Not in this partial clone.
    Missing,
    /// Not a regular file, or not readable by this user.
    Unreadable,
}

impl Entry {
    /// The entry for a path that is not in the tree.
    pub(crate) fn absent(path: RepoPath, mode: Mode, state: State) -> Self {
        Self { path, name: None, mode, state, size: 0, lines: 0, sha256: None, written: (0, 0) }
    }
}
