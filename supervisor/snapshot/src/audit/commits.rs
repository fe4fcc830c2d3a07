//! The commits of a range, and what each does to the files of its first parent.

use bstr::ByteSlice;

use crate::git::{Oid, Process, raw_sides};
use crate::{Error, Mode, RepoPath, Repository};

/// The most commits in one range.
const MOST_COMMITS: usize = 20_000;
/// A `.gitmodules` in the work tree could otherwise hide a submodule's new commit.
const RAW_DIFF: [&str; 6] =
    ["diff-tree", "-r", "-z", "--raw", "--no-renames", "--ignore-submodules=none"];

/// One commit of a range.
#[derive(Clone, Debug)]
pub struct Commit {
    /// Its id.
    pub id: String,
    /// The ids of its parents, in order.
    pub parents: Vec<String>,
    /// The first line of its message, neither redacted nor escaped.
    pub subject: String,
    /// How it differs from its first parent.
    pub edits: Vec<Edit>,
}

/// What becomes of one path. A rename is two of these.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Edit {
    /// Not redacted.
    pub path: RepoPath,
    /// What is there before, if anything.
    pub old: Option<Version>,
    /// What is there after, if anything.
    pub new: Option<Version>,
}

/// A file's mode and content.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Version {
    pub(super) mode: Mode,
    pub(super) oid: Oid,
}

impl Repository {
    /// The commits that `head` has and `base` lacks, parents first. Both are ids.
    pub fn commits(&self, base: &str, head: &str) -> Result<Vec<Commit>, Error> {
        let most = format!("--max-count={}", MOST_COMMITS + 1);
        let not_base = format!("^{base}");
        let order = ["rev-list", "--topo-order", "--encoding=UTF-8", "--format=%H %P%x09%s"];
        let listed = self.git.start(&[&order[..], &[&most, head, &not_base, "--"]].concat())?;
        let listed = listed.output()?;
        let mut commits = Vec::new();
        // Git puts a line of its own, with no tab, before each.
        for (ids, subject) in listed.lines().rev().filter_map(|line| line.split_once_str("\t")) {
            let mut ids = ids.fields().map(|id| id.to_str_lossy().into_owned());
            let id = ids.next().unwrap_or_default();
            let subject = subject.to_str_lossy().into();
            commits.push(Commit { id, parents: ids.collect(), subject, edits: Vec::new() });
        }
        if commits.len() > MOST_COMMITS {
            let cause = format!("the range has over {MOST_COMMITS} commits; take it in pieces");
            return Err(Error::TooLarge(cause));
        }
        if self.is_shallow && commits.iter().any(|commit| commit.parents.is_empty()) {
            let cause = "this shallow clone ends inside the range; run `git fetch --unshallow`";
            return Err(Error::NoBase(cause.into()));
        }
        self.add_edits(&mut commits)?;
        Ok(commits)
    }

    fn add_edits(&self, commits: &mut [Commit]) -> Result<(), Error> {
        let pair = |commit: &Commit| match commit.parents.first() {
            Some(parent) => format!("{} {parent}\n", commit.id),
            None => format!("{}\n", commit.id),
        };
        let pairs: String = commits.iter().map(pair).collect();
        let each = [&RAW_DIFF[..], &["--stdin", "--always", "--root"]].concat();
        let mut listing = self.git.start(&each)?.with_input(pairs.into());
        let mut record = Vec::new();
        listing.record(0, &mut record)?;
        for commit in commits {
            if record != commit.id.as_bytes() {
                return Err(listing.failure());
            }
            commit.edits = read_edits(&mut listing, &mut record)?;
        }
        listing.output().map(drop)
    }

    /// How one commit differs from another. Both are ids.
    pub fn edits(&self, from: &str, to: &str) -> Result<Vec<Edit>, Error> {
        let mut listing = self.git.start(&[&RAW_DIFF[..], &[from, to, "--"]].concat())?;
        let edits = read_edits(&mut listing, &mut Vec::new())?;
        listing.output().map(|_| edits)
    }

    /// The newest commits that `commit` has in common with any of `others`. All are ids.
    pub fn merge_bases(&self, commit: &str, others: &[String]) -> Result<Vec<String>, Error> {
        let mut args = vec!["merge-base", "--all", commit];
        args.extend(others.iter().map(String::as_str));
        let bases = self.git.text(&args)?.unwrap_or_default();
        let mut bases: Vec<String> = bases.lines().map(String::from).collect();
        bases.sort();
        Ok(bases)
    }
}

pub(super) fn lacking(what: impl std::fmt::Display) -> Error {
    let cause = format!("this partial clone lacks the content of {what}; clone without --filter");
    Error::Git { command: "cat-file".into(), cause }
}

/// Reads edits up to the end, or up to a record of another kind, which is left in `record`.
fn read_edits(listing: &mut Process, record: &mut Vec<u8>) -> Result<Vec<Edit>, Error> {
    let (mut edits, mut path) = (Vec::new(), Vec::new());
    while listing.record(0, record)? && record.starts_with(b":") {
        listing.record(0, &mut path)?;
        let sides = raw_sides(record).unwrap_or_default();
        let [old, new] = sides[..] else { return Err(listing.failure()) };
        let [old, new] = [old, new].map(|side| side.map(|(mode, oid)| Version { mode, oid }));
        edits.push(Edit { path: RepoPath::new(&path), old, new });
    }
    Ok(edits)
}
