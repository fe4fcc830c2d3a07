//! One changed file, as a reviewer gets it.

use std::borrow::Cow;
use std::fmt::{self, Write};

use bstr::{BString, ByteSlice};
use serde::{Deserialize, Serialize};

use crate::redact::{Certainty, Fingerprint, Shape};
use crate::text::with_visible_nuls;
use crate::{Binary, Encoding, RepoPath, ShortForm};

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

/// What kind of thing a path is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    /// A plain file.
    File,
    /// A file that can be run.
    Executable,
    /// A symbolic link. Its content is its target.
    Link,
    /// Another repository.
    Submodule,
}

impl Mode {
    /// The number that git writes.
    pub fn octal(self) -> &'static str {
        match self {
            Self::File => "100644",
            Self::Executable => "100755",
            Self::Link => "120000",
            Self::Submodule => "160000",
        }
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

/// Changed lines with up to three lines of context. It displays as in a unified diff.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Hunk {
    /// Its first line in the old file; with no old lines, the line before it.
    pub old_start: u32,
    /// How many old lines it has.
    pub old_lines: u32,
    /// Its first line in the new file; with no new lines, the line before it.
    pub new_start: u32,
    /// How many new lines it has.
    pub new_lines: u32,
    /// The lines.
    pub lines: Vec<Line>,
}

/// One line of a hunk.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Line {
    /// Which sides have it.
    pub kind: LineKind,
    /// Its number in the old file, unless it was added.
    pub old: Option<u32>,
    /// Its number in the new file, unless it was removed.
    pub new: Option<u32>,
    /// Its redacted bytes, with the line ending if it has one.
    pub bytes: BString,
    /// The values that are masked on it, in order, if it is added or removed.
    pub hidden: Vec<Hidden>,
}

/// What may be said of a masked value on a changed line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Hidden {
    /// Its length and alphabet.
    pub shape: Shape,
    /// Whether the other side has it too.
    pub fate: Fate,
}

/// Where the other side of a change has a masked value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// In the same place.
    Kept,
    /// Elsewhere in the file.
    Moved,
    /// Nowhere in the file.
    Changed,
}

impl Line {
    /// An unchanged line is cut here for a reviewer. The file has the rest.
    pub const CONTEXT_BYTES: usize = 2000;

    /// The line as text, without its line feed. A byte that is not UTF-8 reads `\xE9`, and a NUL `␀`.
    pub fn text(&self) -> Cow<'_, str> {
        let bytes = self.bytes.strip_suffix(b"\n").unwrap_or(&self.bytes);
        if let Some(text) = bytes.to_str().ok().filter(|text| !text.contains('\0')) {
            return Cow::Borrowed(text);
        }
        let mut text = String::new();
        for chunk in <[u8]>::utf8_chunks(&with_visible_nuls(bytes)) {
            text += chunk.valid();
            chunk.invalid().iter().for_each(|byte| _ = write!(text, "\\x{byte:02X}"));
        }
        Cow::Owned(text)
    }
}

/// Which sides of a change have a line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LineKind {
    /// Both.
    Context,
    /// The new side.
    Added,
    /// The old side.
    Removed,
}

impl LineKind {
    /// What a diff puts before the line.
    pub fn sign(self) -> char {
        match self {
            Self::Context => ' ',
            Self::Added => '+',
            Self::Removed => '-',
        }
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
