//! Gives a file in the work tree the id that `git add` would.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek};

use nix::sys::stat::FileStat;
use sha2::Sha256;

use super::filters::{Conversion, conversions, is_crlf_text};
use crate::folder::{Folder, read_start};
use crate::git::{self, Blob, Blobs, Oid};
use crate::lfs::{Pointer, resembles_pointer};
use crate::limits::{FILE_BYTES, HASHED_FILE_BYTES, HEAD_BYTES};
use crate::listing::{Item, Source};
use crate::parallel::in_order;
use crate::reader::check_total;
use crate::text::strip_cr;
use crate::{Cancel, Error, Mode, RepoPath, Repository};

/// A regular file that is new, or may have changed.
pub(super) struct Suspect {
    path: RepoPath,
    mode: Mode,
    size: u64,
    /// Its blob in the index.
    staged: Option<Oid>,
    /// Its id if it is not hashed. Any edit changes it.
    stand_in: Oid,
}

impl Suspect {
    pub(super) fn new(path: &RepoPath, mode: Mode, file: &FileStat, staged: Option<&Item>) -> Self {
        let facts = (file.st_ino, file.st_size, file.st_ctime, file.st_ctime_nsec);
        Self {
            path: path.clone(),
            mode,
            size: file.st_size as u64,
            staged: staged.filter(|item| item.mode != Mode::Submodule).map(|item| item.oid),
            stand_in: Oid::stand_in(&format!("{facts:?}")),
        }
    }
}

/// Adds an item for each suspect.
pub(super) fn hash(
    repo: &Repository,
    suspects: &[Suspect],
    items: &mut Vec<Item>,
) -> Result<(), Error> {
    let sizes = suspects.iter().map(|suspect| suspect.size);
    check_total(sizes.filter(|&size| size <= HASHED_FILE_BYTES).sum())?;
    let conversions = conversions(repo, suspects.iter().map(|suspect| &suspect.path))?;
    let jobs: Vec<_> = suspects.iter().zip(conversions).collect();
    let hire = || {
        let folder = Folder::new(repo.root());
        let blobs = Blobs::new(&repo.git);
        let mut hasher = Hasher { repo, folder, blobs };
        move |&(suspect, conversion): &(&Suspect, Conversion)| hasher.item(suspect, conversion)
    };
    let keep = |item| {
        items.push(item);
        Ok(())
    };
    in_order(&jobs, |(suspect, _)| suspect.size.min(FILE_BYTES), &repo.git.cancel, hire, keep)
}

struct Hasher<'a> {
    repo: &'a Repository,
    folder: Folder<'a>,
    blobs: Blobs<'a>,
}

impl Hasher<'_> {
    fn item(&mut self, suspect: &Suspect, conversion: Conversion) -> Result<Item, Error> {
        let (oid, source) = match self.identify(suspect, conversion) {
            Ok((oid, _)) if Some(oid) == suspect.staged => (oid, Source::Stored { size: None }),
            Ok((oid, _)) if conversion == Conversion::Encrypt => (oid, Source::Encrypted),
            Ok((oid, _)) if conversion == Conversion::Filter => (oid, Source::Filtered),
            Ok(found) => found,
            Err(cause) if cause.kind() == io::ErrorKind::PermissionDenied => {
                (suspect.stand_in, Source::Unreadable)
            }
            // It was a regular file of this size a moment ago.
            Err(_) => {
                self.repo.git.cancel.check()?;
                return Err(Error::Edited(suspect.path.for_message()));
            }
        };
        Ok(Item { path: suspect.path.clone(), mode: suspect.mode, oid, source })
    }

    fn identify(&mut self, suspect: &Suspect, conversion: Conversion) -> io::Result<(Oid, Source)> {
        let (file, size) = self.folder.open(&suspect.path)?;
        let is_whole = size <= FILE_BYTES;
        let start = read_start(&file, if is_whole { size } else { HEAD_BYTES as u64 })?;
        let algorithm = self.repo.algorithm;
        let cancel = &self.repo.git.cancel;
        if size > HASHED_FILE_BYTES {
            return Ok((suspect.stand_in, Source::Oversized(start.into())));
        }
        // LFS leaves a pointer as it is, which is what a checkout has until the file is fetched.
        if conversion == Conversion::Lfs && size > 0 && !resembles_pointer(&start) {
            let sha256 = git::digest::<Sha256>(from_start(&file, cancel)?)?.into();
            let pointer = Pointer { sha256, size }.text();
            let oid = algorithm.blob(&pointer);
            let source = if is_whole {
                Source::Held(pointer.into())
            } else {
                Source::Oversized(start.into())
            };
            return Ok((oid, source));
        }
        if !is_whole {
            let oid = algorithm.streamed_blob(size, from_start(&file, cancel)?)?;
            return Ok((oid, Source::Oversized(start.into())));
        }
        let strip = match conversion {
            Conversion::Text => true,
            Conversion::Auto => is_crlf_text(&start) && !self.is_stored_with_crlf(suspect),
            Conversion::None | Conversion::Lfs | Conversion::Encrypt | Conversion::Filter => false,
        };
        let stored = if strip { strip_cr(&start) } else { start };
        Ok((algorithm.blob(&stored), Source::Work { size, strip_cr: strip }))
    }

    fn is_stored_with_crlf(&mut self, suspect: &Suspect) -> bool {
        // A blob that cannot be read counts as having none, as it does for git.
        let blob = suspect.staged.and_then(|oid| self.blobs.read(oid).ok());
        blob.is_some_and(|(Blob::Whole(bytes) | Blob::Head(bytes))| is_crlf_text(&bytes))
    }
}

fn from_start<'a>(mut file: &'a File, cancel: &'a Cancel) -> io::Result<BufReader<Stoppable<'a>>> {
    file.rewind()?;
    Ok(BufReader::with_capacity(1 << 18, Stoppable { file, cancel }))
}

/// A file whose reads fail once the work is cancelled.
struct Stoppable<'a> {
    file: &'a File,
    cancel: &'a Cancel,
}

impl Read for Stoppable<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.cancel.check().map_err(io::Error::other)?;
        self.file.read(buffer)
    }
}
