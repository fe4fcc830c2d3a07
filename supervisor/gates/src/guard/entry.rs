//! A copy in memory of a file, a link or a small folder.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use oqx_state::text_file;

const MOST_BYTES: u64 = 64 << 20;
const MOST_ENTRIES: usize = 1000;

#[derive(PartialEq, Eq)]
pub(super) enum Entry {
    Absent,
    File(Vec<u8>, Permissions),
    Link(PathBuf),
    Folder(BTreeMap<OsString, Entry>, Permissions),
}

#[derive(Default)]
struct Tally {
    bytes: u64,
    entries: usize,
}

impl Entry {
    /// No link is followed.
    pub(super) fn read(path: &Path) -> io::Result<Self> {
        Self::read_counting(path, &mut Tally::default())
    }

    fn read_counting(path: &Path, tally: &mut Tally) -> io::Result<Self> {
        let found = match path.symlink_metadata() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Self::Absent),
            found => found?,
        };
        tally.bytes += found.len();
        tally.entries += 1;
        if tally.bytes > MOST_BYTES || tally.entries > MOST_ENTRIES {
            let limit = format!("{} MiB or {MOST_ENTRIES} files", MOST_BYTES >> 20);
            Err(io::Error::other(format!("it holds more than {limit}")))
        } else if found.is_symlink() {
            fs::read_link(path).map(Self::Link)
        } else if found.is_file() {
            Ok(Self::File(text_file::read_bytes(path, MOST_BYTES)?, found.permissions()))
        } else if found.is_dir() {
            let mut entries = BTreeMap::new();
            for entry in fs::read_dir(path)? {
                let entry = entry?;
                entries.insert(entry.file_name(), Self::read_counting(&entry.path(), tally)?);
            }
            Ok(Self::Folder(entries, found.permissions()))
        } else {
            Err(io::Error::other("it holds something that is no file, folder or link"))
        }
    }

    /// Fails if there is anything at `path`.
    pub(super) fn make(&self, path: &Path) -> io::Result<()> {
        match self {
            Self::Absent => Ok(()),
            Self::Link(target) => symlink(target, path),
            Self::File(bytes, mode) => {
                let mut file = File::create_new(path)?;
                file.set_permissions(mode.clone())?;
                file.write_all(bytes)
            }
            Self::Folder(entries, mode) => {
                fs::create_dir(path)?;
                entries.iter().try_for_each(|(name, entry)| entry.make(&path.join(name)))?;
                fs::set_permissions(path, mode.clone())
            }
        }
    }
}
