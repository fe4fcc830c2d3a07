//! The hashes by which a statement names what becomes of each path.

use std::collections::{HashMap, HashSet};

use super::commits::{Edit, Version, lacking};
use crate::build::shown_path;
use crate::git::Blob;
use crate::listing::{Item, Source};
use crate::reader::{Measured, Reader, measure};
use crate::team::Cover;
use crate::{
    Change, ContentId, Error, Manifest, RepoPath, Repository, State, UnitId, Unsent, unit,
};

/// One changed path, as a statement names it.
#[derive(Clone, Debug)]
pub struct FileId {
    /// As a manifest has it.
    pub path: RepoPath,
    /// Either of its edit's two ids.
    pub id: ContentId,
    /// The team's settings keep it out of a review.
    pub is_left_out: bool,
    /// No hash of a part of it may be published.
    pub is_private: bool,
}

impl Edit {
    /// A hash of the path and of both whole versions. To guess a line from it takes the rest of
    /// the file, as it does from git's own id.
    pub fn exact_id(&self) -> ContentId {
        let side = |version: Option<Version>| match version {
            Some(Version { mode, oid }) => [mode.octal().as_bytes(), oid.as_bytes()].concat(),
            None => Vec::new(),
        };
        let sides = [self.old, self.new].map(|version| hex::encode(side(version))).join("\0");
        ContentId::of(&[b"oqx edit 1\0", self.path.as_bytes(), b"\0", sides.as_bytes()].concat())
    }
}

/// Works out the id that an edit keeps when it is made to another version of the file.
pub struct EditIds<'a> {
    repository: &'a Repository,
    reader: Reader<'a>,
    known: HashMap<Edit, ContentId>,
}

impl<'a> EditIds<'a> {
    /// For edits in this repository.
    pub fn new(repository: &'a Repository) -> Self {
        Self { repository, reader: Reader::new(repository), known: HashMap::new() }
    }

    /// It rests on the changed lines and their surroundings. An edit that has none has only its
    /// [`Edit::exact_id`].
    pub fn of(&mut self, edit: &Edit) -> Result<ContentId, Error> {
        let (Some(old), Some(new)) = (edit.old, edit.new) else { return Ok(edit.exact_id()) };
        if let Some(known) = self.known.get(edit) {
            return Ok(*known);
        }
        let [old, new] = [old, new].map(|it| Item::stored(edit.path.clone(), it.mode, it.oid));
        let id = self.of_items(&old, &new)?.unwrap_or_else(|| edit.exact_id());
        self.known.insert(edit.clone(), id);
        Ok(id)
    }

    fn of_items(&mut self, old: &Item, new: &Item) -> Result<Option<ContentId>, Error> {
        let (Some(before), Some(after)) = (self.whole(old)?, self.whole(new)?) else {
            return Ok(None);
        };
        let (old_id, new_id) = (old.oid.to_string(), new.oid.to_string());
        let sides = [(old, &old_id, &before), (new, &new_id, &after)];
        let [old, new] = sides.map(|(Item { path, mode, .. }, id, bytes)| {
            Some(unit::Blob { path, mode: *mode, id, bytes: Some(bytes) })
        });
        Ok(Some(UnitId::unless_cancelled(old, new, &self.repository.git.cancel)?.into()))
    }

    fn whole(&mut self, item: &Item) -> Result<Option<Vec<u8>>, Error> {
        // Asking for a size starts git. Only a partial clone has to, to learn what it lacks.
        let measured = match item.source {
            Source::Stored { .. } if !self.repository.config.is_partial_clone() => {
                Measured { item, size: Some(u64::MAX) }
            }
            _ => measure(self.repository, [item].into_iter())?[0],
        };
        match self.reader.read(measured)? {
            Ok(Blob::Whole(bytes)) => Ok(Some(bytes)),
            Err(State::Missing) => Err(lacking(item.path.for_message())),
            Ok(Blob::Head(_)) | Err(_) => Ok(None),
        }
    }
}

impl Change {
    /// Whether the team's published `skip` or `withhold` names a path.
    pub fn leaves_out(&self, path: &RepoPath) -> bool {
        self.rules.skips(path) || self.rules.cover(path) == Some(Cover::Withheld)
    }

    /// One for each path that differs. `manifest` is this change's.
    ///
    /// A file that has a secret, or that is not shown, gets its exact id.
    pub fn file_ids(&self, manifest: &Manifest) -> Result<Vec<FileId>, Error> {
        let private = private_paths(manifest);
        let mut ids = EditIds::new(&self.repository);
        let mut files = Vec::new();
        let version = |item: &Item| Version { mode: item.mode, oid: item.oid };
        for pair in self.before.pairs(&self.after) {
            let (old, new) = (pair.old.map(version), pair.new.map(version));
            if old == new {
                continue;
            }
            let (path, _) = shown_path(self.redactor(), pair.path);
            let is_private = private.contains(&path);
            let movable = match pair.old.zip(pair.new) {
                Some((old, new)) if !is_private => ids.of_items(old, new)?,
                Some(_) | None => None,
            };
            let id = movable.unwrap_or(Edit { path: pair.path.clone(), old, new }.exact_id());
            files.push(FileId { path, id, is_left_out: self.leaves_out(pair.path), is_private });
        }
        Ok(files)
    }
}

/// A few lines around a weak password are soon guessed, whether or not it is a finding.
fn private_paths(manifest: &Manifest) -> HashSet<&RepoPath> {
    let mut private: HashSet<_> = manifest.redactions.iter().map(|secret| &secret.path).collect();
    for file in &manifest.changes {
        let is_shown = matches!(file.unsent, None | Some(Unsent::Skipped));
        if file.masks_weak_value || !is_shown {
            private.insert(&file.path);
        }
    }
    private
}
