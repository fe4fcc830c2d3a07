//! Gets an item's content, and only that content.

use crate::folder::Folder;
use crate::git::{self, Blob, Blobs, Kept, Oid};
use crate::limits::{FILE_BYTES, MIB, TOTAL_BYTES};
use crate::listing::{Item, Source};
use crate::packs::Packs;
use crate::text::strip_cr;
use crate::{Error, Mode, Repository, State};

/// An item, with about how many bytes reading it takes; `None` if a partial clone lacks it.
#[derive(Clone, Copy)]
pub(crate) struct Measured<'a> {
    pub(crate) item: &'a Item,
    pub(crate) size: Option<u64>,
}

impl Measured<'_> {
    /// How much of it will be in memory.
    pub(crate) fn weight(&self) -> u64 {
        self.size.filter(|&size| size <= FILE_BYTES).unwrap_or(0)
    }
}

/// Finds the sizes of these items, and refuses them if they are too much to read.
pub(crate) fn measure<'a>(
    repository: &Repository,
    items: impl Iterator<Item = &'a Item>,
) -> Result<Vec<Measured<'a>>, Error> {
    let size = |item: &Item| match &item.source {
        _ if item.mode == Mode::Submodule => Some(0),
        Source::Stored { size } => *size,
        Source::Work { size, .. } => Some(*size),
        Source::Held(_)
        | Source::Oversized(_)
        | Source::Encrypted
        | Source::Filtered
        | Source::Unreadable
        | Source::DirtySubmodule => Some(0),
    };
    let mut all: Vec<_> = items.map(|item| Measured { item, size: size(item) }).collect();
    let Repository { git, kept, config, .. } = repository;
    let is_partial = config.is_partial_clone();
    let mut unknown: Vec<_> = all.iter_mut().filter(|one| one.size.is_none()).collect();
    let oids = |items: &[&mut Measured<'_>]| Vec::from_iter(items.iter().map(|one| one.item.oid));
    if !is_partial {
        kept.stock(git, &oids(&unknown))?;
        unknown.iter_mut().for_each(|one| one.size = kept.size(one.item.oid));
        unknown.retain(|one| one.size.is_none());
    }
    let sizes = git::sizes(git, is_partial, &oids(&unknown))?;
    unknown.into_iter().zip(sizes).for_each(|(one, size)| one.size = size);
    check_total(all.iter().map(Measured::weight).sum())?;
    Ok(all)
}

pub(crate) fn check_total(bytes: u64) -> Result<(), Error> {
    if bytes > TOTAL_BYTES {
        let (found, limit) = (bytes.div_ceil(MIB), TOTAL_BYTES / MIB);
        return Err(Error::TooLarge(format!(
            "there are {found} MiB to read, and the limit is {limit}; put bulky folders in \
             .gitignore, or under `withhold` in .oqx.toml"
        )));
    }
    Ok(())
}

/// One worker's way to the work tree and to git's objects.
pub(crate) struct Reader<'a> {
    work_tree: Option<Folder<'a>>,
    kept: &'a Kept,
    packs: Packs<'a>,
    blobs: Blobs<'a>,
}

impl<'a> Reader<'a> {
    pub(crate) fn new(repository: &'a Repository) -> Self {
        let work_tree = (!repository.is_bare).then(|| Folder::new(repository.root()));
        let packs = Packs::new(repository);
        let blobs = Blobs::new(&repository.git);
        Self { work_tree, kept: &repository.kept, packs, blobs }
    }

    /// The content that the item's id names, or why there is none to show.
    pub(crate) fn read(&mut self, measured: Measured<'_>) -> Result<Result<Blob, State>, Error> {
        let Measured { item, size: Some(size) } = measured else { return Ok(Err(State::Missing)) };
        Ok(Ok(match &item.source {
            _ if item.mode == Mode::Submodule => return Ok(Err(State::Submodule)),
            // Reading and hashing a file takes a fraction of the time that inflating its blob does.
            Source::Stored { .. } => match self.checked_out(item, size, false) {
                Some(bytes) => Blob::Whole(bytes),
                None => self.stored(item.oid)?,
            },
            Source::Work { strip_cr, .. } => match self.checked_out(item, size, *strip_cr) {
                Some(bytes) => Blob::Whole(bytes),
                None => return Err(Error::Edited(item.path.for_message())),
            },
            Source::Held(bytes) => Blob::Whole(bytes.to_vec()),
            Source::Oversized(head) => Blob::Head(head.to_vec()),
            Source::Encrypted => return Ok(Err(State::Encrypted)),
            Source::Filtered => return Ok(Err(State::Filtered)),
            Source::Unreadable | Source::DirtySubmodule => return Ok(Err(State::Unreadable)),
        }))
    }

    fn stored(&mut self, oid: Oid) -> Result<Blob, Error> {
        if let Some(blob) = self.kept.get(oid) {
            return Ok(blob);
        }
        match self.packs.read(oid)? {
            Some(bytes) => Ok(Blob::Whole(bytes)),
            None => self.blobs.read(oid),
        }
    }

    /// The work tree's file, if it hashes to the item's id.
    fn checked_out(&mut self, item: &Item, size: u64, strip: bool) -> Option<Vec<u8>> {
        if size > FILE_BYTES {
            return None;
        }
        let bytes = self.work_tree.as_mut()?.read(&item.path, size)?;
        Some(if strip { strip_cr(&bytes) } else { bytes }).filter(|bytes| item.oid.names(bytes))
    }
}
