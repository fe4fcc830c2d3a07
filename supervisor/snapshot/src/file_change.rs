//! One changed file, as a reviewer gets it.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::redact::{Certainty, Fingerprint, Mark};
use crate::{Binary, Encoding, Hunk, Mode, Patch, RepoPath, ShortForm, Since, UnitId};

/// One changed file. It displays as its part of the diff.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FileChange {
    /// Its path after the change; for a deleted file, before it.
    pub path: RepoPath,
    /// Its path before a rename.
    pub old_path: Option<RepoPath>,
    /// What happened to it.
    pub status: Status,
    /// Its mode before, unless it was added.
    pub old_mode: Option<Mode>,
    /// Its mode after, unless it was deleted.
    pub new_mode: Option<Mode>,
    /// Lines added, sent or not; 0 where they cannot be counted.
    pub added: u32,
    /// Lines removed.
    pub removed: u32,
    /// Why its lines are not sent. `None` means that every changed line is in `hunks`.
    pub unsent: Option<Unsent>,
    /// What kind of binary it is, if it is one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub binary: Option<Binary>,
    /// What its lines cannot show, in words: a new encoding or new line ends, say.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub remarks: Vec<String>,
    /// How the new version is stored.
    #[serde(skip)]
    pub encoding: Encoding,
    /// The redacted lines. Empty when it is unsent, but for [`Unsent::NewPattern`].
    #[serde(skip)]
    pub hunks: Vec<Hunk>,
    /// What a reviewer gets in place of the hunks, if it is a lockfile or a notebook.
    #[serde(skip)]
    pub short: Option<ShortForm>,
    /// Git's id of the new content. It is never stored: withheld content could be guessed from it.
    #[serde(skip)]
    pub new_id: Option<String>,
    /// Git's id of the old content, which is never stored either.
    #[serde(skip)]
    pub old_id: Option<String>,
    /// The id of this change. A scan, an export and a file that is kept back have none.
    #[serde(skip)]
    pub unit: Option<UnitId>,
    /// Its edits in a form that can be kept, if it has a unit and all of them are shown.
    #[serde(skip)]
    pub patch: Option<Arc<Patch>>,
    /// What is new since the patches that the caller remembered, if that is less than the whole.
    #[serde(skip)]
    pub since: Option<Since>,
    /// The same if it is no less, as when most of those patches were taken back.
    #[serde(skip)]
    pub longer_since: Option<Since>,
    /// A value that could be guessed is masked on either side, if only as a precaution.
    #[serde(skip)]
    pub(crate) masks_weak_value: bool,
}

/// What happened to a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    /// It is new.
    Added,
    /// Its content or mode differs.
    Modified,
    /// It is gone.
    Deleted,
    /// It moved, and may have been edited too.
    Renamed,
}

impl fmt::Display for Status {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(match self {
            Self::Added => "added",
            Self::Modified => "modified",
            Self::Deleted => "deleted",
            Self::Renamed => "renamed",
        })
    }
}

/// Why a changed file's lines are not put before the reviewer. It displays as a short phrase.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Unsent {
    /// Under the base's `withhold`.
    Withheld,
    /// Under the base's `skip`. The file is in the tree.
    Skipped,
    /// Moved, with the same content. Its two names are sent.
    PureRename,
    /// Not text. [`FileChange::binary`] says what it is.
    Binary,
    /// Another repository.
    Submodule,
    /// Another repository, at the same commit and with uncommitted work.
    DirtySubmodule,
    /// A well-known credential file.
    CredentialFile,
    /// Under a `withhold` that the base does not have.
    NewlyWithheld,
    /// A secret pattern that the base does not have masks a changed line or a name.
    NewPattern,
    /// Was text or looks like code, yet is binary, is an odd LFS pointer, or has a credential file's name.
    Disguised,
    /// Moved or copied to or from a withheld name, and edited or given the name of code.
    WithheldRename,
    /// Added, with the very content of a withheld file. Its name is sent.
    WithheldCopy,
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

impl fmt::Display for Unsent {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(match self {
            Self::Withheld => "withheld by .oqx.toml",
            Self::Skipped => "skipped by .oqx.toml",
            Self::PureRename => "renamed without edits",
            Self::Binary => "binary",
            Self::Submodule => "submodule, not reviewed",
            Self::DirtySubmodule => "uncommitted work in a submodule; review it there",
            Self::CredentialFile => "credential file",
            Self::NewlyWithheld => "withheld by a rule that the base does not have",
            Self::NewPattern => "masked by a secret pattern that the base does not have",
            Self::Disguised => {
                "was text or looks like code, but is binary, in LFS or named as a credential file"
            }
            Self::WithheldRename => "moved or copied to or from a withheld name",
            Self::WithheldCopy => "a copy of a withheld file",
            Self::Encrypted => {
                "encrypted, as by git-crypt; if it was only touched, run `git status`"
            }
            Self::Filtered => "under a git filter that oqx does not run; stage it with `git add`",
            Self::NotFetched => "in LFS, and not on this machine; run `git lfs fetch --all`",
            Self::TooLarge => "over the size limit for one file; if a notebook, clear its outputs",
            Self::Missing => "not in this partial clone",
            Self::Unreadable => "not a readable regular file",
        })
    }
}

/// One side of a change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Side {
    /// Before.
    Old,
    /// After.
    New,
}

/// One secret that was masked. On the old side, only those on removed lines are listed. What is
/// masked only as a precaution is not listed at all.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Redaction {
    /// The file, by its name on that side.
    pub path: RepoPath,
    /// Which version of the file.
    pub side: Side,
    /// The secret's first line.
    pub line: u32,
    /// Its last line.
    pub end_line: u32,
    /// The rule that found it.
    pub rule: String,
    /// A known format, or a guess from its place.
    pub certainty: Certainty,
    /// The change adds or removes one of its lines. This is also set in files that are not sent.
    pub changed: bool,
    /// Which part of the file holds it. Outside text, its line is 1.
    #[serde(default)]
    pub place: Place,
    /// Tells its value from others. It is never stored, and never sent to a model.
    #[serde(skip)]
    pub fingerprint: Fingerprint,
}

impl Redaction {
    /// For a secret that the change leaves alone.
    pub(crate) fn new(path: &RepoPath, side: Side, place: Place, mark: &Mark) -> Self {
        let (line, end_line) = match place {
            Place::Text => (mark.line as u32, mark.end_line as u32),
            Place::Name | Place::Binary => (1, 1),
        };
        Self {
            path: path.clone(),
            side,
            line,
            end_line,
            rule: mark.rule.into(),
            certainty: mark.certainty,
            changed: false,
            place,
            fingerprint: mark.fingerprint,
        }
    }

    /// For a secret that the change brings.
    pub(crate) fn added(path: &RepoPath, place: Place, mark: &Mark) -> Self {
        Self { changed: true, ..Self::new(path, Side::New, place, mark) }
    }
}

/// Where in a file a secret is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Place {
    /// On its lines.
    #[default]
    Text,
    /// In its path.
    Name,
    /// Among bytes that are not text.
    Binary,
}
