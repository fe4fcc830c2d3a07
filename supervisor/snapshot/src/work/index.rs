//! The index, with the sizes and times by which it knows a file to be unchanged.
//!
//! Git's own comparison (`status`, `diff-files`) runs clean filters whenever it is in doubt, so oqx
//! has git print what it recorded, and compares for itself.

use std::os::unix::fs::MetadataExt;

use bstr::ByteSlice;
use nix::sys::stat::FileStat;
use tempfile::TempDir;

use crate::git::Process;
use crate::listing::{Item, check_count};
use crate::{Error, RepoPath, Repository};

const STAGE: u32 = 0x3000;
const ASSUME_UNCHANGED: u32 = 0x8000;
const INTENT_TO_ADD: u32 = 1 << 29;
const SKIP_WORKTREE: u32 = 1 << 30;

/// One path in the index.
pub(super) struct Tracked {
    pub(super) item: Item,
    flags: u32,
    /// How its file looked when it was staged, if a later edit would be sure to show.
    stamp: Option<Stamp>,
}

impl Tracked {
    pub(super) fn is_unmerged(&self) -> bool {
        self.flags & STAGE != 0
    }

    /// `git add -N`: git knows the name, but would not commit it.
    pub(super) fn is_only_intended(&self) -> bool {
        self.flags & INTENT_TO_ADD != 0
    }

    /// Git was told not to look at its file, as it is outside a sparse checkout, say. A file that
    /// is only assumed to be unchanged is looked at when a commit names it.
    pub(super) fn is_unwatched(&self, is_named: bool) -> bool {
        self.flags & SKIP_WORKTREE != 0 || (self.flags & ASSUME_UNCHANGED != 0 && !is_named)
    }

    pub(super) fn is_unchanged(&self, file: &FileStat) -> bool {
        self.stamp == Some(Stamp::of(file))
    }
}

/// Each number is cut to 32 bits, as in the index.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Stamp {
    changed: (u32, u32),
    modified: (u32, u32),
    inode: u32,
    size: u32,
}

impl Stamp {
    fn of(file: &FileStat) -> Self {
        Self {
            changed: (file.st_ctime as u32, file.st_ctime_nsec as u32),
            modified: (file.st_mtime as u32, file.st_mtime_nsec as u32),
            inode: file.st_ino as u32,
            size: file.st_size as u32,
        }
    }
}

/// The index in order, with one entry for each path, even in a conflict.
pub(super) fn read(repo: &Repository) -> Result<Vec<Tracked>, Error> {
    let file = repo.index_file().metadata();
    let written = file.map_or((0, 0), |file| (file.mtime() as u32, file.mtime_nsec() as u32));
    let mut process = repo.git.start(&["ls-files", "-z", "--stage", "--debug"])?;
    let (mut index, mut record, mut line) = (Vec::new(), Vec::new(), Vec::new());
    while process.record(0, &mut record)? {
        let Some((Some(mode), oid, path)) = Item::parse(&record) else {
            return Err(process.failure());
        };
        let (stamp, flags) = details(&mut process, &mut line)?;
        // A file written in the same tick of the clock as the index may have changed since. Git
        // notes that it saw such a change by setting the size to 0.
        let is_sure = stamp.modified < written && stamp.changed < written && stamp.size != 0;
        let stamp = (is_sure && flags & (STAGE | INTENT_TO_ADD) == 0).then_some(stamp);
        index.push(Tracked { item: Item::stored(RepoPath::new(path), mode, oid), flags, stamp });
        check_count(index.len())?;
    }
    process.output()?;
    index.dedup_by(|later, first| later.item.path == first.item.path);
    Ok(index)
}

/// A repository whose index can be read without a write to it.
pub(super) struct Shielded {
    pub(super) repo: Repository,
    _objects: Option<TempDir>,
}

impl Shielded {
    /// Git stores tree objects whenever it expands a sparse index, so it gets another place for them.
    pub(super) fn new(repo: &Repository) -> Result<Self, Error> {
        if repo.is_bare {
            let cause = "it is bare, so it has no uncommitted work; name a branch or use --commit";
            return Err(Error::NoRepository { dir: repo.root().into(), cause: cause.into() });
        }
        let mut repo = repo.clone();
        if repo.config.flag("core.sparsecheckout") != Some(true) {
            return Ok(Self { repo, _objects: None });
        }
        let objects = tempfile::tempdir().map_err(Error::writing(&std::env::temp_dir()))?;
        repo.git.lend_objects(objects.path())?;
        repo.git.env.push(("GIT_OBJECT_DIRECTORY", objects.path().into()));
        Ok(Self { repo, _objects: Some(objects) })
    }
}

/// Reads the five lines that `--debug` prints: `ctime: S:N`, `mtime: S:N`, `dev: D ino: I`,
/// `uid: U gid: G` and `size: Z flags: HEX`.
fn details(process: &mut Process, line: &mut Vec<u8>) -> Result<(Stamp, u32), Error> {
    let mut pair = |label: &str, separator: &str, radix| {
        process.record(b'\n', line)?;
        let number = |text: &[u8], radix| u32::from_str_radix(text.to_str().ok()?, radix).ok();
        let parse = || {
            let rest = line.strip_prefix(label.as_bytes())?;
            let (first, rest) = rest.split_at(rest.iter().position(|byte| !byte.is_ascii_digit())?);
            Some((number(first, 10)?, number(rest.strip_prefix(separator.as_bytes())?, radix)?))
        };
        parse().ok_or_else(|| process.failure())
    };
    let changed = pair("  ctime: ", ":", 10)?;
    let modified = pair("  mtime: ", ":", 10)?;
    let (_, inode) = pair("  dev: ", "\tino: ", 10)?;
    pair("  uid: ", "\tgid: ", 10)?;
    let (size, flags) = pair("  size: ", "\tflags: ", 16)?;
    Ok((Stamp { changed, modified, inode, size }, flags))
}
