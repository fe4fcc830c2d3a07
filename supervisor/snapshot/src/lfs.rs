//! Git LFS: the pointers that git stores, and the files that they stand for.

use std::fs::File;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use sha2::{Digest, Sha256};

use crate::folder::{Folder, read_start};
use crate::git::Blob;
use crate::limits::{FILE_BYTES, HEAD_BYTES};
use crate::{Error, RepoPath, Repository};

const VERSION: &str = "version https://git-lfs.github.com/spec/v1\n";
/// LFS takes nothing longer for a pointer.
const POINTER_BYTES: usize = 1024;

/// What git stores in place of a file.
#[derive(Clone, Copy, Debug)]
pub struct Pointer {
    pub(crate) sha256: [u8; 32],
    pub(crate) size: u64,
}

impl Pointer {
    /// Reads a pointer as LFS writes it. Anything more would be hidden if the file took its place.
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let rest = bytes.strip_prefix(VERSION.as_bytes())?.strip_prefix(b"oid sha256:")?;
        let (hash, size) = rest.strip_suffix(b"\n")?.split_once_str("\nsize ")?;
        let sha256 = hex::FromHex::from_hex(hash).ok()?;
        let pointer = Self { sha256, size: size.to_str().ok()?.parse().ok()? };
        (pointer.text() == bytes).then_some(pointer)
    }

    pub(crate) fn text(&self) -> Vec<u8> {
        format!("{VERSION}oid sha256:{}\nsize {}\n", hex::encode(self.sha256), self.size).into()
    }

    fn read(&self, file: &File) -> Option<Blob> {
        if self.size <= FILE_BYTES {
            let bytes = read_start(file, self.size).ok()?;
            return (Sha256::digest(&bytes)[..] == self.sha256).then_some(Blob::Whole(bytes));
        }
        // Its start is never shown, and only tells what it is, so the size is proof enough.
        read_start(file, HEAD_BYTES as u64).ok().map(Blob::Head)
    }
}

/// Whether LFS might take this for a pointer. It reads more forms than it writes.
pub(crate) fn resembles_pointer(bytes: &[u8]) -> bool {
    bytes.len() <= POINTER_BYTES
        && bytes.trim().starts_with(b"version http")
        && bytes.contains_str("oid sha256:")
}

/// One worker's way to the files that LFS has on this machine.
pub(crate) struct Store<'a> {
    repository: &'a Repository,
    /// Found when it is first needed.
    folder: Option<PathBuf>,
}

impl<'a> Store<'a> {
    pub(crate) fn new(repository: &'a Repository) -> Self {
        Self { repository, folder: None }
    }

    /// The content that a pointer at `path` stands for.
    pub(crate) fn read(
        &mut self,
        pointer: Pointer,
        path: &RepoPath,
    ) -> Result<Option<Blob>, Error> {
        Ok(self.open(pointer, path)?.and_then(|(file, _)| pointer.read(&file)))
    }

    /// The file of that size in the store, or else in the work tree, and the size.
    pub(crate) fn open(
        &mut self,
        pointer: Pointer,
        path: &RepoPath,
    ) -> Result<Option<(File, u64)>, Error> {
        let root = self.repository.root();
        let hash = hex::encode(pointer.sha256);
        let name = RepoPath::new(format!("objects/{}/{}/{hash}", &hash[..2], &hash[2..4]));
        let open = |folder: &Path, name| {
            Folder::new(folder).open(name).ok().filter(|(_, size)| *size == pointer.size)
        };
        Ok(open(self.folder()?, &name).or_else(|| open(root, path)))
    }

    fn folder(&mut self) -> Result<&PathBuf, Error> {
        let folder = match self.folder.take() {
            Some(folder) => folder,
            None => {
                let Repository { git, config, .. } = self.repository;
                let common = git.start(&["rev-parse", "--git-common-dir"])?.output()?;
                let storage = config.get("lfs.storage").unwrap_or("lfs");
                git.printed_path(&common).join(storage)
            }
        };
        Ok(self.folder.insert(folder))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pointer_with_one_byte_more_is_none_unless_it_lengthens_the_size() {
        let text = format!("{VERSION}oid sha256:{}\nsize 12\n", "ab".repeat(32)).into_bytes();
        assert_eq!(Pointer::parse(&text).map(|it| (it.sha256, it.size)), Some(([0xab; 32], 12)));
        for at in 0..=text.len() {
            for byte in (0..=u8::MAX).filter(|byte| !byte.is_ascii_digit()) {
                assert!(Pointer::parse(&[&text[..at], &[byte], &text[at..]].concat()).is_none());
            }
        }
    }
}
