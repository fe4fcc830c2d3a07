//! Finds out which files in the work tree may differ from the index.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;

use nix::errno::Errno;
use nix::sys::stat::{FileStat, SFlag};

use super::hashing::{self, Suspect};
use super::index::Tracked;
use crate::folder::Folder;
use crate::git::{Git, Oid};
use crate::limits::{FILE_BYTES, MIB};
use crate::listing::{Item, Listing, Source};
use crate::parallel::in_order;
use crate::{Error, Mode, RepoPath, Repository};

/// A path to look for in the work tree.
pub(super) struct Wanted<'a> {
    pub(super) path: &'a RepoPath,
    pub(super) tracked: Option<&'a Tracked>,
    /// It is named on the command line of `git commit`.
    pub(super) is_named: bool,
}

impl<'a> Wanted<'a> {
    pub(super) fn new(path: &'a RepoPath, tracked: Option<&'a Tracked>) -> Self {
        Self { path, tracked, is_named: false }
    }
}

/// Tells whether a submodule, at this commit, has uncommitted work.
pub(super) type IsDirty<'a> = &'a (dyn Fn(Git, Option<&str>) -> Result<bool, Error> + Sync);

/// What a path's kind, size and times tell.
enum Look {
    Gone,
    Known(Item),
    ToHash(Suspect),
}

/// The items for those of the paths that exist. Submodules are searched only if `is_dirty` is given.
pub(super) fn read(
    repo: &Repository,
    wanted: &[Wanted<'_>],
    is_dirty: Option<IsDirty<'_>>,
) -> Result<Vec<Item>, Error> {
    let mut items = Vec::with_capacity(wanted.len());
    let mut suspects = Vec::new();
    let hire = || {
        let mut looker = Looker {
            repo,
            folder: Folder::new(repo.root()),
            is_dirty,
            has_modes: repo.config.flag("core.filemode") != Some(false),
            has_links: repo.config.flag("core.symlinks") != Some(false),
        };
        move |wanted: &Wanted<'_>| looker.look(wanted)
    };
    let sort = |look| {
        match look {
            Look::Gone => {}
            Look::Known(item) => items.push(item),
            Look::ToHash(suspect) => suspects.push(suspect),
        }
        Ok(())
    };
    // A submodule is a repository to search, and so is worth a worker's while.
    let weight = |wanted: &Wanted<'_>| match wanted.tracked {
        Some(entry) if entry.item.mode == Mode::Submodule => MIB,
        Some(_) | None => 0,
    };
    in_order(wanted, weight, &repo.git.cancel, hire, sort)?;
    hashing::hash(repo, &suspects, &mut items)?;
    Ok(items)
}

struct Looker<'a> {
    repo: &'a Repository,
    folder: Folder<'a>,
    is_dirty: Option<IsDirty<'a>>,
    /// The file system keeps the executable bit.
    has_modes: bool,
    /// Links are checked out as links.
    has_links: bool,
}

impl Looker<'_> {
    fn look(&mut self, wanted: &Wanted<'_>) -> Result<Look, Error> {
        let &Wanted { path, tracked, is_named } = wanted;
        if let Some(entry) = tracked.filter(|entry| entry.is_unwatched(is_named)) {
            return Ok(Look::Known(entry.item.clone()));
        }
        let staged = tracked.map(|entry| &entry.item);
        let item = |mode, oid, source| Look::Known(Item { path: path.clone(), mode, oid, source });
        // No blob has this id, so an unreadable file never passes for reviewed content.
        let unreadable = || item(Mode::File, Oid::stand_in("unreadable"), Source::Unreadable);
        let file = match self.folder.stat(path) {
            Ok(file) => file,
            // To git, what lies behind a link or a file that replaced its folder is deleted.
            Err(Errno::ENOENT | Errno::ENOTDIR | Errno::ELOOP) => return Ok(Look::Gone),
            Err(_) => return Ok(unreadable()),
        };
        Ok(match SFlag::from_bits_truncate(file.st_mode) & SFlag::S_IFMT {
            SFlag::S_IFDIR => self.submodule(path, staged)?.map_or(Look::Gone, Look::Known),
            SFlag::S_IFLNK => match self.folder.link_target(path) {
                Ok(to) => item(Mode::Link, self.repo.algorithm.blob(&to), Source::Held(to.into())),
                Err(_) => unreadable(),
            },
            SFlag::S_IFREG => {
                let mode = self.mode(&file, staged);
                let size = file.st_size as u64;
                match tracked.filter(|entry| entry.is_unchanged(&file)) {
                    // The file may be huge where its blob is an LFS pointer.
                    Some(entry) => {
                        let size = Some(size).filter(|&size| size <= FILE_BYTES / 8);
                        item(mode, entry.item.oid, Source::Stored { size })
                    }
                    None => Look::ToHash(Suspect::new(path, mode, &file, staged)),
                }
            }
            _ => unreadable(),
        })
    }

    fn mode(&self, file: &FileStat, staged: Option<&Item>) -> Mode {
        match staged.map(|item| item.mode) {
            Some(Mode::Link) if !self.has_links => Mode::Link,
            Some(Mode::Executable) if !self.has_modes => Mode::Executable,
            _ if self.has_modes && file.st_mode & 0o100 != 0 => Mode::Executable,
            _ => Mode::File,
        }
    }

    /// A folder where a path was expected: a repository, or one that is not checked out, or else a
    /// plain folder, whose files git lists by themselves.
    fn submodule(&self, path: &RepoPath, staged: Option<&Item>) -> Result<Option<Item>, Error> {
        let dir = self.repo.root().join(path.as_path());
        let staged = staged.filter(|item| item.mode == Mode::Submodule);
        if dir.join(".git").symlink_metadata().is_err() {
            return Ok(staged.cloned());
        }
        let mut git = self.repo.git.at(&dir);
        git.env.extend([("GIT_DIR", dir.join(".git").into()), ("GIT_WORK_TREE", dir.into())]);
        let head = git.resolve("HEAD", "commit")?;
        let oid = head.as_ref().and_then(|head| Oid::parse(head.as_bytes()));
        let oid = oid.or(staged.map(|item| item.oid)).unwrap_or(Oid::stand_in("no commit"));
        let mut item = Item::stored(path.clone(), Mode::Submodule, oid);
        // One that is new or has moved is listed as changed in any case.
        let is_unmoved = staged.is_some_and(|staged| staged.oid == oid);
        if let Some(is_dirty) = self.is_dirty.filter(|_| is_unmoved)
            && is_dirty(git, head.as_deref()).unwrap_or(true)
        {
            item.source = Source::DirtySubmodule;
        }
        Ok(Some(item))
    }
}

/// FIFOs, sockets and devices that lie beside listed files. Git does not see them and cannot commit
/// them, so they are no part of a change, but the manifest says that they were left out.
pub(crate) fn special_files(repo: &Repository, listing: &Listing) -> Vec<RepoPath> {
    let files = listing.items().iter().filter(|item| item.path.stays_inside());
    let mut folders: Vec<_> = files.map(|item| item.path.split().0).collect();
    folders.dedup();
    let mut reach = Folder::new(repo.root());
    let mut found = Vec::new();
    for folder in folders.into_iter().chain([&b""[..]]).collect::<BTreeSet<_>>() {
        let entries = fs::read_dir(repo.root().join(OsStr::from_bytes(folder)));
        for entry in entries.into_iter().flatten().flatten() {
            let is_ordinary =
                |kind: fs::FileType| kind.is_file() || kind.is_dir() || kind.is_symlink();
            if entry.file_type().is_ok_and(|kind| !is_ordinary(kind)) {
                let path = std::path::Path::new(OsStr::from_bytes(folder)).join(entry.file_name());
                found.push(RepoPath::new(path.as_os_str().as_bytes()));
            }
        }
    }
    // The second look follows no link, so a name from outside the work tree is dropped.
    found.retain(|path| listing.get(path.as_bytes()).is_none() && reach.stat(path).is_ok());
    found
}
