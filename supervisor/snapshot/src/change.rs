//! A change whose two sides are known, and whose content has not been read yet.

use bstr::ByteSlice;

use crate::git::{Blob, Branches, LOCAL};
use crate::globs::Globs;
use crate::listing::{Listing, Pair};
use crate::reader::{Reader, measure};
use crate::redact::Redactor;
use crate::remote::Mirror;
use crate::team::Rules;
use crate::{Base, ContentId, Error, Mode, RepoPath, Repository, Scope, Span, TeamFiles};

/// Two sides, each pinned to the ids of its files.
#[derive(Debug)]
pub struct Change {
    pub(crate) repository: Repository,
    pub(crate) before: Listing,
    pub(crate) after: Listing,
    pub(crate) rules: Rules,
    /// The new side is the whole work tree.
    pub(crate) is_work_tree: bool,
    pub(crate) scope: Scope,
    pub(crate) base: Base,
    pub(crate) head: Option<String>,
    pub(crate) span: Span,
    /// As they were when a scope was resolved to it. Empty for one that was named by ids.
    pub(crate) branches: Branches,
    pub(crate) contents: (ContentId, ContentId),
    pub(crate) team_files: TeamFiles,
    pub(crate) warnings: Vec<String>,
    pub(crate) paths: Vec<String>,
    pub(crate) narrowing: Globs,
    pub(crate) _mirrors: Vec<Mirror>,
}

impl Change {
    /// What the change is measured from, and why.
    pub fn base(&self) -> &Base {
        &self.base
    }

    /// The commit on the new side, unless that is uncommitted work.
    pub fn head(&self) -> Option<&str> {
        self.head.as_deref()
    }

    /// Its commits, each of which is searched for secrets.
    pub fn span(&self) -> &Span {
        &self.span
    }

    /// The commit that was checked out when it was found by its scope.
    pub fn current_commit(&self) -> Option<&str> {
        self.branches.head.as_deref()
    }

    /// The full name of the branch that was checked out then. `None` on a detached `HEAD`.
    pub fn current_branch(&self) -> Option<&str> {
        self.branches.checked_out.as_deref()
    }

    /// The full name of each local branch at that time, with its commit.
    pub fn local_branches(&self) -> impl Iterator<Item = (&str, &str)> {
        let local = self.branches.refs.iter().filter(|(name, _)| name.starts_with(LOCAL));
        local.map(|(name, branch)| (name.as_str(), branch.tip.as_str()))
    }

    /// Every path on either side, however the change is narrowed. Names are not redacted.
    pub fn all_paths(&self) -> impl Iterator<Item = &RepoPath> {
        self.before.pairs(&self.after).map(|pair| pair.path)
    }

    /// The globs that narrow it.
    pub(crate) fn paths(&self) -> &[String] {
        &self.paths
    }

    /// Whether no path differs, among those that it is narrowed to.
    pub fn is_empty(&self) -> bool {
        !self.before.pairs(&self.after).any(|pair| self.includes(&pair))
    }

    /// The whole content before and after, however it is narrowed.
    pub fn contents(&self) -> (ContentId, ContentId) {
        self.contents
    }

    /// The copies of the team's file that bear on it.
    pub fn team_files(&self) -> &TeamFiles {
        &self.team_files
    }

    /// A file that the team's settings name, from where the copy that rules was read. See
    /// [`Repository::settings_file`].
    pub fn settings_file(&self, path: &str) -> Result<Option<Vec<u8>>, Error> {
        if self.team_files.is_first {
            return self.new_settings_file(path);
        }
        match &self.team_files.commit {
            Some(commit) => self.repository.settings_file(commit, path),
            None => Ok(None),
        }
    }

    /// The same on the change's new side, which has no say in its own review.
    pub fn new_settings_file(&self, path: &str) -> Result<Option<Vec<u8>>, Error> {
        self.after.get(path.as_bytes()).map(|item| self.repository.named_file(item)).transpose()
    }

    /// The mode and git's id of a file on the new side, whether it is changed or not.
    pub fn new_version(&self, path: &RepoPath) -> Option<(Mode, String)> {
        self.after.get(path.as_bytes()).map(|item| (item.mode, item.oid.to_string()))
    }

    /// Whether a file on the new side really has these bytes as its lines from `first` on, whatever
    /// was masked or converted in a snapshot.
    pub fn has_lines(&self, path: &RepoPath, first: u32, lines: &[u8]) -> Result<bool, Error> {
        let Some(item) = self.after.get(path.as_bytes()) else { return Ok(false) };
        let measured = measure(&self.repository, [item].into_iter())?[0];
        let Ok(Blob::Whole(bytes)) = Reader::new(&self.repository).read(measured)? else {
            return Ok(false);
        };
        let there = bytes.lines_with_terminator().skip(first.saturating_sub(1) as usize);
        Ok(there.take(lines.lines().count()).eq(lines.lines_with_terminator()))
    }

    /// What the user should know, such as work that is left out.
    /// The text may quote the repository.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The built-in rules with the team's patterns, old and new.
    pub fn redactor(&self) -> &Redactor {
        &self.rules.redactor
    }

    /// Whether a file differs, and has a name that the change is narrowed to.
    pub(crate) fn includes(&self, pair: &Pair<'_>) -> bool {
        let mut names = pair.old.iter().chain(&pair.new).map(|item| &item.path);
        pair.differs() && names.any(|name| self.is_narrowed_to(name))
    }

    pub(crate) fn is_narrowed_to(&self, path: &RepoPath) -> bool {
        self.narrowing.is_empty() || self.narrowing.matches(path)
    }
}
