//! Lists the versions of files that lie between a change's two ends.

use std::collections::{HashMap, HashSet};
use std::sync::OnceLock;

use super::found::Buried;
use crate::git::{Oid, Process, raw_sides, sizes};
use crate::redact::Fingerprint;
use crate::{Change, Error, Mode, RepoPath};

/// One file's new content in one step.
pub(super) struct Edit {
    pub(super) step: usize,
    pub(super) path: RepoPath,
    pub(super) mode: Mode,
    pub(super) new: Oid,
    /// Its content in each parent that has it.
    pub(super) old: Vec<Oid>,
    pub(super) size: u64,
}

/// A commit, or the index.
#[derive(Default)]
pub(super) struct Step {
    pub(super) name: String,
    pub(super) deleted: HashMap<Oid, RepoPath>,
    /// The secrets in the deleted files, once they are needed.
    pub(super) deleted_secrets: OnceLock<HashSet<Fingerprint>>,
}

pub(super) struct Edits<'a> {
    change: &'a Change,
    edits: Vec<Edit>,
    steps: Vec<Step>,
    seen: HashSet<(RepoPath, Oid)>,
}

impl<'a> Edits<'a> {
    pub(super) fn new(change: &'a Change) -> Self {
        Self { change, edits: Vec::new(), steps: Vec::new(), seen: HashSet::new() }
    }

    /// Reads `git diff-tree`'s list. A merge lists only what differs from all of its parents.
    pub(super) fn add_commits(&mut self, mut listing: Process) -> Result<(), Error> {
        let (mut record, mut path) = (Vec::new(), Vec::new());
        while listing.record(0, &mut record)? {
            if let Some(commit) = Oid::parse(&record) {
                self.steps.push(Step { name: commit.to_string(), ..Step::default() });
                continue;
            }
            listing.record(0, &mut path)?;
            let (Some(step), Some(mut sides)) = (self.steps.last_mut(), raw_sides(&record)) else {
                return Err(listing.failure());
            };
            let is_blob = |(mode, _): &(Mode, Oid)| *mode != Mode::Submodule;
            let new = sides.pop().flatten().filter(is_blob);
            let old = sides.into_iter().flatten().filter(is_blob);
            let old: Vec<Oid> = old.map(|(_, oid)| oid).collect();
            let path = RepoPath::new(&path);
            match new {
                Some((mode, new)) => self.add(path, mode, new, old),
                None => step.deleted.extend(old.into_iter().map(|old| (old, path.clone()))),
            }
        }
        listing.output().map(drop)
    }

    /// A plain `git commit` would publish these, whatever the work tree holds.
    pub(super) fn add_staged(&mut self) {
        let Change { before, after, .. } = self.change;
        self.steps.push(Step { name: Buried::STAGED.into(), ..Step::default() });
        let count = self.edits.len();
        for item in after.shadowed().iter().filter(|item| item.mode != Mode::Submodule) {
            let old = before.get(item.path.as_bytes()).filter(|old| old.mode != Mode::Submodule);
            self.add(item.path.clone(), item.mode, item.oid, old.iter().map(|it| it.oid).collect());
        }
        if let Some(step) = self.steps.last_mut().filter(|_| self.edits.len() > count) {
            let gone = before.pairs(after).filter(|pair| pair.new.is_none()).flat_map(|it| it.old);
            let files = gone.filter(|item| item.mode != Mode::Submodule);
            step.deleted.extend(files.map(|item| (item.oid, item.path.clone())));
        }
    }

    fn add(&mut self, path: RepoPath, mode: Mode, new: Oid, old: Vec<Oid>) {
        let is_published = self.change.before.get(path.as_bytes()).is_some_and(|it| it.oid == new);
        if !is_published
            && self.change.is_narrowed_to(&path)
            && self.seen.insert((path.clone(), new))
        {
            self.edits.push(Edit { step: self.steps.len() - 1, path, mode, new, old, size: 0 });
        }
    }

    /// The edits that have to be searched, with their sizes.
    pub(super) fn measured(self) -> Result<(Vec<Edit>, Vec<Step>), Error> {
        let Self { change, mut edits, mut steps, .. } = self;
        // The end result is the snapshot's to search.
        let is_in_snapshot = |edit: &Edit| {
            let end = change.after.get(edit.path.as_bytes());
            end.is_some_and(|end| end.oid == edit.new)
        };
        edits.retain(|edit| !is_in_snapshot(edit));
        let deleted = steps.iter().flat_map(|step| step.deleted.keys());
        let oids = edits.iter().map(|it| &it.new).chain(edits.iter().flat_map(|it| &it.old));
        let oids: Vec<Oid> = oids.chain(deleted).copied().collect();
        let repository = &change.repository;
        let sizes = sizes(&repository.git, repository.config.is_partial_clone(), &oids)?;
        // What a partial clone lacks, its remote has already.
        let absent = oids.iter().zip(&sizes).filter(|(_, size)| size.is_none());
        let absent: HashSet<Oid> = absent.map(|(oid, _)| *oid).collect();
        for (edit, size) in edits.iter_mut().zip(sizes) {
            edit.size = size.unwrap_or(0);
            edit.old.retain(|oid| !absent.contains(oid));
        }
        edits.retain(|edit| !absent.contains(&edit.new));
        steps.iter_mut().for_each(|step| step.deleted.retain(|oid, _| !absent.contains(oid)));
        Ok((edits, steps))
    }
}
