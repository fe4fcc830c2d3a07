//! Blobs that a pack holds whole, read without git.
//!
//! This is only a short cut, at half of git's cost. Deltas, loose objects and whatever looks wrong
//! are left to git, which has the words for it.

use std::fs;
use std::path::PathBuf;

use bstr::ByteSlice;
use gix_pack::Bundle;
use gix_pack::data::entry::Header;
use gix_zlib::Inflate;

use crate::git::{Algorithm, Oid};
use crate::limits::{FILE_BYTES, MIB};
use crate::{Error, RepoPath, Repository};

/// Finding the packs takes two runs of git, which fewer blobs would not repay.
const WORTHWHILE: usize = 32;
/// Each is searched in turn.
const MOST_PACKS: usize = 64;
/// What was read of a pack counts as this process's memory until the pack is opened anew.
const REOPEN_BYTES: u64 = 32 * MIB;

/// One worker's way into the packs.
pub(crate) struct Packs<'a> {
    repository: &'a Repository,
    asked: usize,
    indexes: Vec<PathBuf>,
    open: Vec<Bundle>,
    bytes_since_opening: u64,
    inflate: Inflate,
}

impl<'a> Packs<'a> {
    pub(crate) fn new(repository: &'a Repository) -> Self {
        Self {
            repository,
            asked: 0,
            indexes: Vec::new(),
            open: Vec::new(),
            bytes_since_opening: 0,
            inflate: Inflate::default(),
        }
    }

    pub(crate) fn read(&mut self, oid: Oid) -> Result<Option<Vec<u8>>, Error> {
        self.asked += 1;
        if self.asked == WORTHWHILE {
            self.indexes = indexes(self.repository)?;
        }
        if self.asked == WORTHWHILE || self.bytes_since_opening > REOPEN_BYTES {
            self.reopen();
        }
        Ok(self.inflate_whole(oid))
    }

    fn reopen(&mut self) {
        let hash = match self.repository.algorithm {
            Algorithm::Sha1 => gix_hash::Kind::Sha1,
            Algorithm::Sha256 => gix_hash::Kind::Sha256,
        };
        let packs = self.indexes.iter().filter_map(|index| Bundle::at(index, hash).ok());
        self.open = packs.filter(|one| one.index.pack_checksum() == one.pack.checksum()).collect();
        self.bytes_since_opening = 0;
    }

    fn inflate_whole(&mut self, oid: Oid) -> Option<Vec<u8>> {
        let id = gix_hash::oid::try_from_bytes(oid.as_bytes()).ok()?;
        let (Bundle { pack, index }, at) =
            self.open.iter().find_map(|one| Some((one, one.index.lookup(id)?)))?;
        let entry = pack.entry(index.pack_offset_at_index(at)).ok()?;
        if entry.header != Header::Blob || entry.decompressed_size > FILE_BYTES {
            return None;
        }
        let mut bytes = vec![0; entry.decompressed_size as usize];
        pack.decompress_entry(&entry, &mut self.inflate, &mut bytes).ok()?;
        self.bytes_since_opening += entry.decompressed_size;
        Some(bytes)
    }
}

/// The index files of the repository's own packs, and of those that it borrows.
fn indexes(Repository { git, .. }: &Repository) -> Result<Vec<PathBuf>, Error> {
    let own = git.start(&["rev-parse", "--git-path", "objects"])?;
    let counts = git.start(&["count-objects", "-v"])?.output()?;
    let borrowed = counts.lines().filter_map(|line| line.strip_prefix(b"alternate: "));
    // Git quotes these as it does paths.
    let borrowed = borrowed.map(|folder| RepoPath::parse(&folder.to_str_lossy()));
    let mut folders = vec![git.printed_path(&own.output()?)];
    folders.extend(borrowed.map(|folder| git.printed_path(folder.as_bytes())));
    let files = folders.iter().flat_map(|folder| fs::read_dir(folder.join("pack"))).flatten();
    // Opening a FIFO would wait for ever.
    let is_index = |path: &PathBuf| {
        path.extension().is_some_and(|extension| extension == "idx")
            && path.is_file()
            && path.with_extension("pack").is_file()
    };
    Ok(files.flatten().map(|file| file.path()).filter(is_index).take(MOST_PACKS).collect())
}
