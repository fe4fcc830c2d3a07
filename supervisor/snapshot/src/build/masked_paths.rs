//! Paths that hold a secret, and what stands for them everywhere.

use std::collections::{HashMap, HashSet};

use super::version::is_secret;
use crate::listing::Pair;
use crate::parallel::in_order;
use crate::redact::{Fingerprint, Mark, Redactor};
use crate::{Change, Error, Place, Redaction, RepoPath, Side};

/// A path with its secrets masked, and those secrets.
pub(crate) fn shown_path(redactor: &Redactor, path: &RepoPath) -> (RepoPath, Vec<Mark>) {
    let found = redactor.redact_known(path.as_bytes());
    let shown = if found.marks.is_empty() { path.clone() } else { RepoPath::new(found.bytes) };
    (shown, found.marks)
}

#[derive(Default)]
pub(super) struct MaskedPaths {
    by_path: HashMap<RepoPath, (RepoPath, Vec<Mark>)>,
    /// The secrets in the old side's names.
    old: HashSet<Fingerprint>,
}

impl MaskedPaths {
    /// If one of these files needs a mask then every path is looked at, so that a scan and a review
    /// call it the same.
    pub(super) fn find<'a>(
        change: &Change,
        files: impl Iterator<Item = &'a Pair<'a>>,
    ) -> Result<Self, Error> {
        let wanted = files.flat_map(|pair| pair.renamed_from().into_iter().chain([pair.path]));
        if with_secrets(change, &wanted.collect::<Vec<_>>())?.is_empty() {
            return Ok(Self::default());
        }
        let all: Vec<_> = change.before.pairs(&change.after).map(|pair| pair.path).collect();
        let mut masked = Self::default();
        let mut uses = HashMap::<RepoPath, usize>::new();
        for (path, shown, marks) in with_secrets(change, &all)? {
            if change.before.get(path.as_bytes()).is_some() {
                masked.old.extend(marks.iter().map(|mark| mark.fingerprint));
            }
            // Two paths may differ in their secrets alone, and a real file may have any name.
            let mut name = shown.clone();
            while all.binary_search(&&name).is_ok() || uses.contains_key(&name) {
                let count = uses.entry(shown.clone()).or_insert(1);
                *count += 1;
                name = RepoPath::new([shown.as_bytes(), format!("~{count}").as_bytes()].concat());
            }
            uses.insert(name.clone(), 1);
            masked.by_path.insert(path, (name, marks));
        }
        Ok(masked)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.by_path.is_empty()
    }

    pub(super) fn shown<'a>(&'a self, path: &'a RepoPath) -> &'a RepoPath {
        self.by_path.get(path).map_or(path, |(shown, _)| shown)
    }

    /// The secrets in a path of the new side. One is changed if no name on the old side has it.
    pub(super) fn redactions(&self, path: &RepoPath, is_change: bool) -> Vec<Redaction> {
        let Some((shown, marks)) = self.by_path.get(path) else { return Vec::new() };
        let describe = |mark: &Mark| Redaction {
            changed: is_change && !self.old.contains(&mark.fingerprint),
            ..Redaction::new(shown, Side::New, Place::Name, mark)
        };
        marks.iter().filter(|mark| is_secret(mark)).map(describe).collect()
    }
}

/// Each of the paths that holds a secret, with its masked form and its secrets.
fn with_secrets(
    change: &Change,
    paths: &[&RepoPath],
) -> Result<Vec<(RepoPath, RepoPath, Vec<Mark>)>, Error> {
    let search = |path: &&RepoPath| {
        let (shown, marks) = shown_path(&change.rules.redactor, path);
        Ok((!marks.is_empty()).then(|| ((*path).clone(), shown, marks)))
    };
    let mut found = Vec::new();
    let keep = |one: Option<_>| {
        found.extend(one);
        Ok(())
    };
    in_order(paths, |_| 0, &change.repository.git.cancel, || search, keep)?;
    Ok(found)
}
