//! Reaches files under a folder without ever following a link.

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::path::Path;

use nix::errno::Errno;
use nix::fcntl::{AtFlags, OFlag, open, openat, readlinkat};
use nix::sys::stat::{FileStat, Mode, fstatat, mkdirat};

use crate::RepoPath;

const FOLDER: OFlag = OFlag::O_RDONLY.union(OFlag::O_DIRECTORY).union(OFlag::O_CLOEXEC);

/// Every worker has a few of these, and macOS allows a process 256 open files.
const KEPT_OPEN: usize = 3;

/// A folder, and the subfolders that were last used: paths come in order, so the next is often near.
pub(crate) struct Folder<'a> {
    root: &'a Path,
    /// Each is inside the one before it.
    open: Vec<(Vec<u8>, OwnedFd)>,
}

impl<'a> Folder<'a> {
    pub(crate) fn new(root: &'a Path) -> Self {
        Self { root, open: Vec::new() }
    }

    pub(crate) fn stat(&mut self, path: &RepoPath) -> nix::Result<FileStat> {
        fstatat(self.parent(path, None)?, path.split().1, AtFlags::AT_SYMLINK_NOFOLLOW)
    }

    pub(crate) fn link_target(&mut self, path: &RepoPath) -> io::Result<Vec<u8>> {
        Ok(readlinkat(self.parent(path, None)?, path.split().1)?.into_encoded_bytes())
    }

    /// Opens a regular file and gives its size. A FIFO that took its place is not waited on.
    pub(crate) fn open(&mut self, path: &RepoPath) -> io::Result<(File, u64)> {
        let flags = OFlag::O_NOFOLLOW | OFlag::O_NONBLOCK | OFlag::O_NOCTTY | OFlag::O_CLOEXEC;
        let file = openat(self.parent(path, None)?, path.split().1, flags, Mode::empty())?;
        let file = File::from(file);
        match file.metadata()? {
            facts if facts.is_file() => Ok((file, facts.len())),
            _ => Err(io::Error::other("it is not a regular file")),
        }
    }

    /// Reads a regular file, provided that it has this size.
    pub(crate) fn read(&mut self, path: &RepoPath, size: u64) -> Option<Vec<u8>> {
        let (file, _) = self.open(path).ok().filter(|(_, found)| *found == size)?;
        read_start(&file, size).ok()
    }

    /// Makes a new file that only this user can read, adding the folders that it makes to `made`.
    pub(crate) fn create(
        &mut self,
        path: &RepoPath,
        executable: bool,
        made: &mut usize,
    ) -> nix::Result<File> {
        let flags = OFlag::O_WRONLY | OFlag::O_CREAT | OFlag::O_EXCL | OFlag::O_CLOEXEC;
        let mode = if executable { Mode::S_IRWXU } else { Mode::S_IRUSR | Mode::S_IWUSR };
        openat(self.parent(path, Some(made))?, path.split().1, flags, mode).map(File::from)
    }

    /// Empties a file that was made here, to write it again.
    pub(crate) fn truncate(&mut self, path: &RepoPath) -> nix::Result<File> {
        let flags = OFlag::O_WRONLY | OFlag::O_TRUNC | OFlag::O_NOFOLLOW | OFlag::O_CLOEXEC;
        openat(self.parent(path, None)?, path.split().1, flags, Mode::empty()).map(File::from)
    }

    fn parent(
        &mut self,
        path: &RepoPath,
        mut made: Option<&mut usize>,
    ) -> nix::Result<BorrowedFd<'_>> {
        if !path.stays_inside() {
            return Err(Errno::EINVAL);
        }
        let wanted = path.split().0;
        let leads_there = |folder: &[u8]| {
            folder.is_empty() || matches!(wanted.strip_prefix(folder), Some([] | [b'/', ..]))
        };
        self.open.retain(|(folder, _)| leads_there(folder));
        let (mut reached, mut folder) = match self.open.pop() {
            Some(nearest) => nearest,
            None => (Vec::new(), open(self.root, FOLDER, Mode::empty())?),
        };
        let rest = wanted[reached.len()..].split(|&byte| byte == b'/');
        for name in rest.filter(|name| !name.is_empty()) {
            let inner = enter(&folder, name, made.as_deref_mut())?;
            let end = reached.len() + usize::from(!reached.is_empty()) + name.len();
            self.open.push((reached, folder));
            if self.open.len() == KEPT_OPEN {
                self.open.remove(0);
            }
            (reached, folder) = (wanted[..end].into(), inner);
        }
        self.open.push((reached, folder));
        Ok(self.open[self.open.len() - 1].1.as_fd())
    }
}

fn enter(parent: &OwnedFd, name: &[u8], made: Option<&mut usize>) -> nix::Result<OwnedFd> {
    let open = || openat(parent, name, FOLDER | OFlag::O_NOFOLLOW, Mode::empty());
    match (open(), made) {
        (Err(Errno::ENOENT), Some(made)) => {
            match mkdirat(parent, name, Mode::S_IRWXU) {
                Ok(()) => *made += 1,
                // Another worker came first.
                Err(Errno::EEXIST) => {}
                Err(errno) => return Err(errno),
            }
            open()
        }
        (opened, _) => opened,
    }
}

/// The first `length` bytes of a file that has at least so many.
pub(crate) fn read_start(file: &File, length: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(length as usize);
    if file.take(length).read_to_end(&mut bytes)? as u64 == length {
        Ok(bytes)
    } else {
        Err(io::ErrorKind::UnexpectedEof.into())
    }
}
