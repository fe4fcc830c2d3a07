//! The snapshot on disk, while it is being written.

use std::fs::{self, DirBuilder, File, Metadata};
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use nix::errno::Errno;

use super::names;
use crate::folder::Folder;
use crate::{Error, Manifest, Mode, RepoPath};

pub(crate) const TREE: &str = "tree";
pub(crate) const DIFF: &str = "change.diff";
const MANIFEST: &str = "manifest.json";

/// When a file last changed. Unlike the time of modification, no program can set this one back.
fn changed_at(file: &Metadata) -> (i64, i64) {
    (file.ctime(), file.ctime_nsec())
}

/// The three parts of a snapshot. Unless it is finished, dropping it removes them.
pub(crate) struct Output {
    root: PathBuf,
    diff: BufWriter<File>,
    /// How much of the diff each job wrote.
    diff_lengths: Vec<u64>,
    folders: usize,
    made: Made,
}

/// What to remove on failure, latest last. Nothing that was there before is on the list.
struct Made(Vec<PathBuf>);

impl Drop for Made {
    fn drop(&mut self) {
        for path in self.0.iter().rev() {
            _ = if path.ends_with(TREE) { fs::remove_dir_all(path) } else { fs::remove_file(path) };
            _ = fs::remove_dir(path);
        }
    }
}

impl Made {
    fn file(&mut self, path: PathBuf) -> Result<BufWriter<File>, Error> {
        let file = File::options().write(true).create_new(true).mode(0o600).open(&path);
        let file = file.map_err(Error::writing(&path))?;
        self.0.push(path);
        Ok(BufWriter::with_capacity(1 << 16, file))
    }
}

impl Output {
    pub(crate) fn create(out: &Path) -> Result<Self, Error> {
        let is_new = out.symlink_metadata().is_err();
        let mut made = Made(Vec::from_iter(is_new.then(|| out.into())));
        let mut folders = DirBuilder::new();
        folders.mode(0o700).recursive(true).create(out).map_err(Error::writing(out))?;
        let root = out.canonicalize().map_err(Error::writing(out))?;
        let tree = root.join(TREE);
        folders.recursive(false).create(&tree).map_err(Error::writing(&tree))?;
        made.0.push(tree);
        let diff = made.file(root.join(DIFF))?;
        Ok(Self { root, diff, diff_lengths: Vec::new(), folders: 0, made })
    }

    pub(super) fn tree(&self) -> Tree {
        let is_repository =
            |folder: &Path| [".git", ".jj"].iter().any(|name| folder.join(name).exists());
        Tree { root: self.root.join(TREE), in_repository: self.root.ancestors().any(is_repository) }
    }

    /// Adds one job's part of the diff, and the folders that were made for it.
    pub(super) fn record(&mut self, diff: &[u8], folders: usize) -> Result<(), Error> {
        self.folders += folders;
        self.diff_lengths.push(diff.len() as u64);
        self.diff.write_all(diff).map_err(|cause| Error::writing(&self.root.join(DIFF))(cause))
    }

    /// Starts to go through the jobs' parts of the diff again, to replace some.
    pub(super) fn revise_diff(&mut self) -> Result<Revision<'_>, Error> {
        let path = self.root.join(DIFF);
        let first = self.diff.flush().and_then(|()| File::open(&path));
        let first = first.map_err(Error::writing(&path))?;
        Ok(Revision { output: self, first, job: 0, standing: 0, is_begun: false })
    }

    /// Writes the manifest, last, so that a snapshot without one is known to be unfinished. Gives the
    /// folder, and how many folders the tree has.
    pub(crate) fn finish(mut self, manifest: &Manifest) -> Result<(PathBuf, usize), Error> {
        self.diff.flush().map_err(Error::writing(&self.root.join(DIFF)))?;
        let path = self.root.join(MANIFEST);
        let mut file = self.made.file(path.clone())?;
        let written = serde_json::to_writer(&mut file, manifest).map_err(io::Error::from);
        written
            .and_then(|()| writeln!(file))
            .and_then(|()| file.flush())
            .map_err(Error::writing(&path))?;
        self.made.0.clear();
        Ok((self.root, self.folders))
    }
}

/// A new diff, made from the first one. It is begun only once a part is replaced.
pub(super) struct Revision<'a> {
    output: &'a mut Output,
    first: File,
    job: usize,
    /// How many bytes of the first diff stand, and are still to be copied.
    standing: u64,
    is_begun: bool,
}

impl Revision<'_> {
    /// Replaces the next job's part, or lets it stand.
    pub(super) fn next(&mut self, replacement: Option<&[u8]>) -> Result<(), Error> {
        let length = self.output.diff_lengths[self.job];
        self.job += 1;
        let Some(replacement) = replacement.filter(|_| length > 0) else {
            self.standing += length;
            return Ok(());
        };
        let path = self.output.root.join(DIFF);
        if !self.is_begun {
            fs::remove_file(&path).map_err(Error::writing(&path))?;
            self.output.diff = self.output.made.file(path.clone())?;
            self.is_begun = true;
        }
        let mut replace = || {
            self.catch_up()?;
            self.first.seek(SeekFrom::Current(length.cast_signed()))?;
            self.output.diff.write_all(replacement)
        };
        replace().map_err(Error::writing(&path))
    }

    pub(super) fn finish(mut self) -> Result<(), Error> {
        let copied = if self.is_begun { self.catch_up() } else { Ok(()) };
        copied.map_err(Error::writing(&self.output.root.join(DIFF)))
    }

    fn catch_up(&mut self) -> io::Result<()> {
        let standing = std::mem::take(&mut self.standing);
        io::copy(&mut (&self.first).take(standing), &mut self.output.diff).map(drop)
    }
}

/// The folder that files are written into.
pub(super) struct Tree {
    root: PathBuf,
    /// It lies inside some repository, where search tools obey `.gitignore`.
    in_repository: bool,
}

impl Tree {
    pub(super) fn writer(&self) -> TreeWriter<'_> {
        TreeWriter { tree: self, folder: Folder::new(&self.root) }
    }
}

/// A file's name in the tree, and when it was written.
type Written = (RepoPath, (i64, i64));

/// One worker's way into the tree.
pub(super) struct TreeWriter<'a> {
    tree: &'a Tree,
    folder: Folder<'a>,
}

impl TreeWriter<'_> {
    /// Writes a new regular file, adding the folders that it makes to `folders`.
    pub(super) fn write(
        &mut self,
        path: &RepoPath,
        mode: Mode,
        bytes: &[u8],
        folders: &mut usize,
    ) -> Result<Written, Error> {
        let mut create = |name: &RepoPath| {
            let length = self.tree.root.as_os_str().len() + 1 + name.as_bytes().len();
            // It could be made, but no tool could open it by its path.
            if length >= nix::libc::PATH_MAX as usize {
                return Err(Errno::ENAMETOOLONG);
            }
            self.folder.create(name, mode == Mode::Executable, folders)
        };
        let mut name = names::inert(path, self.tree.in_repository);
        let file = create(&name).or_else(|errno| match errno {
            // It collides by letter case, is not UTF-8 where that matters, or leads out of the tree.
            Errno::EEXIST
            | Errno::ENOTDIR
            | Errno::EILSEQ
            | Errno::EINVAL
            | Errno::ENAMETOOLONG => {
                name = names::spare(path);
                create(&name)
            }
            _ => Err(errno),
        });
        self.fill(file, name, bytes)
    }

    pub(super) fn rewrite(&mut self, name: &RepoPath, bytes: &[u8]) -> Result<Written, Error> {
        let file = self.folder.truncate(name);
        self.fill(file, name.clone(), bytes)
    }

    /// Reads back a file that was written with this size.
    pub(super) fn read(&mut self, name: &RepoPath, size: u64) -> Option<Vec<u8>> {
        self.folder.read(name, size)
    }

    fn fill(
        &self,
        file: nix::Result<File>,
        name: RepoPath,
        bytes: &[u8],
    ) -> Result<Written, Error> {
        let fill = |mut file: File| file.write_all(bytes).and_then(|()| file.metadata());
        match file.map_err(io::Error::from).and_then(fill) {
            Ok(file) => Ok((name, changed_at(&file))),
            Err(cause) => Err(Error::Write { path: self.tree.root.join(name.as_path()), cause }),
        }
    }
}
