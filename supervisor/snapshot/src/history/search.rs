//! Searches one version of a file for the secrets that it adds.

use std::collections::HashSet;

use super::edits::{Edit, Step};
use super::found::{Buried, Trace};
use crate::build::version::marks_in;
use crate::build::{pieces, shown_path};
use crate::git::{Blob, Blobs, Oid};
use crate::lfs::{Pointer, Store};
use crate::redact::{Fingerprint, Mark};
use crate::team::Cover;
use crate::{Change, Error, Mode, Place, Redaction, RepoPath};

pub(super) struct Searcher<'a> {
    change: &'a Change,
    blobs: Blobs<'a>,
    lfs: Store<'a>,
}

impl<'a> Searcher<'a> {
    pub(super) fn new(change: &'a Change) -> Self {
        let repository = &change.repository;
        Self { change, blobs: Blobs::new(&repository.git), lfs: Store::new(repository) }
    }

    pub(super) fn search(&mut self, edit: &Edit, step: &Step) -> Result<Vec<Buried>, Error> {
        let Edit { path, mode, new, old, .. } = edit;
        let (shown, in_name) = shown_path(self.change.redactor(), path);
        let is_moved = step.deleted.contains_key(new);
        let mut secrets = Vec::new();
        if !is_moved {
            let (place, marks) = self.marks(path, *mode, *new)?;
            secrets.extend(marks.into_iter().map(|mark| (place, mark)));
        }
        if old.is_empty() && self.change.before.get(path.as_bytes()).is_none() {
            secrets.extend(in_name.into_iter().map(|mark| (Place::Name, mark)));
        }
        secrets.retain(|(_, mark)| mark.certainty.is_secret());
        if !secrets.is_empty() {
            let own = self.fingerprints(old.iter().map(|oid| (oid, path)))?;
            // A new file may be a deleted one under another name.
            let before = if old.is_empty() { self.deleted_secrets(step)? } else { &own };
            secrets.retain(|(_, mark)| !before.contains(&mark.fingerprint));
        }

        let secret = |(place, mark)| Trace::InFile(Redaction::added(&shown, place, &mark));
        let mut traces: Vec<_> = secrets.into_iter().map(secret).collect();
        let holds_credentials = self.change.rules.cover(path) == Some(Cover::CredentialFile);
        if holds_credentials && *mode != Mode::Link && edit.size > 0 && !is_moved {
            traces.push(Trace::CredentialFile { path: shown, id: new.to_string() });
        }
        Ok(traces.into_iter().map(|trace| Buried { commit: step.name.clone(), trace }).collect())
    }

    fn deleted_secrets<'s>(&mut self, step: &'s Step) -> Result<&'s HashSet<Fingerprint>, Error> {
        if let Some(known) = step.deleted_secrets.get() {
            return Ok(known);
        }
        let found = self.fingerprints(&step.deleted)?;
        Ok(step.deleted_secrets.get_or_init(|| found))
    }

    fn fingerprints<'f>(
        &mut self,
        files: impl IntoIterator<Item = (&'f Oid, &'f RepoPath)>,
    ) -> Result<HashSet<Fingerprint>, Error> {
        let mut found = HashSet::new();
        for (oid, path) in files {
            let marks = self.marks(path, Mode::File, *oid)?.1;
            let in_name = shown_path(self.change.redactor(), path).1;
            found.extend(marks.iter().chain(&in_name).map(|mark| mark.fingerprint));
        }
        Ok(found)
    }

    fn marks(
        &mut self,
        path: &RepoPath,
        mode: Mode,
        oid: Oid,
    ) -> Result<(Place, Vec<Mark>), Error> {
        let redactor = self.change.redactor();
        let git = &self.change.repository.git;
        let Blob::Whole(stored) = self.blobs.read(oid)? else {
            return Ok((Place::Binary, pieces::in_blob(redactor, git, oid)?));
        };
        let Some(pointer) = Pointer::parse(&stored) else {
            return Ok(marks_in(redactor, path, mode, &stored));
        };
        // A push uploads the file too. One that is not on this machine it cannot.
        Ok(match self.lfs.read(pointer, path)? {
            None => (Place::Binary, Vec::new()),
            Some(Blob::Whole(file)) => marks_in(redactor, path, mode, &file),
            Some(Blob::Head(_)) => {
                let file = self.lfs.open(pointer, path)?;
                (Place::Binary, pieces::in_file(redactor, &git.cancel, path, file)?)
            }
        })
    }
}
