//! The snapshot on disk, while it is being written.

use std::fs::{self, DirBuilder, File, Metadata};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use nix::errno::Errno;

use super::names;
use crate::folder::Folder;
use crate::listing::Item;
use crate::snapshot::{DIFF, MANIFEST, TREE};
use crate::{Error, Manifest, Mode, RepoPath};

/// What a later check compares the tree with, besides the manifest.
#[derive(Debug, Default)]
pub(crate) struct Seal {
    /// When each file in the tree last changed, in the manifest's order.
    pub(crate) times: Vec<(i64, i64)>,
    pub(crate) folders: usize,
}

impl Seal {
    /// Unlike the time of modification, no program can set this one back.
    pub(crate) fn time(file: &Metadata) -> (i64, i64) {
        (file.ctime(), file.ctime_nsec())
    }
}

/// The three parts of a snapshot. Unless it is finished, dropping it removes them.
pub(crate) struct Output {
    root: PathBuf,
    diff: BufWriter<File>,
    seal: Seal,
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
        let mut made = Made(Vec::from_iter((!out.exists()).then(|| out.into())));
        let mut folders = DirBuilder::new();
        folders.mode(0o700).recursive(true).create(out).map_err(Error::writing(out))?;
        let root = out.canonicalize().map_err(Error::writing(out))?;
        let tree = root.join(TREE);
        folders.recursive(false).create(&tree).map_err(Error::writing(&tree))?;
        made.0.push(tree);
        Ok(Self { diff: made.file(root.join(DIFF))?, root, seal: Seal::default(), made })
    }

    pub(super) fn tree(&self) -> Tree {
        let is_repository =
            |folder: &Path| [".git", ".jj"].iter().any(|name| folder.join(name).exists());
        Tree { root: self.root.join(TREE), in_repository: self.root.ancestors().any(is_repository) }
    }

    pub(super) fn record(&mut self, diff: &[u8], written: Option<Written>) -> Result<(), Error> {
        if let Some(Written { time, folders }) = written {
            self.seal.times.push(time);
            self.seal.folders += folders;
        }
        self.diff.write_all(diff).map_err(|cause| Error::writing(&self.root.join(DIFF))(cause))
    }

    /// Writes the manifest, last, so that a snapshot without one is known to be unfinished.
    pub(crate) fn finish(mut self, manifest: &Manifest) -> Result<(PathBuf, Seal), Error> {
        self.diff.flush().map_err(Error::writing(&self.root.join(DIFF)))?;
        let path = self.root.join(MANIFEST);
        let mut file = self.made.file(path.clone())?;
        let written = serde_json::to_writer(&mut file, manifest).map_err(io::Error::from);
        written
            .and_then(|()| writeln!(file))
            .and_then(|()| file.flush())
            .map_err(Error::writing(&path))?;
        self.made.0.clear();
        Ok((self.root, self.seal))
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

/// One file's part of the seal.
#[derive(Clone, Copy)]
pub(super) struct Written {
    time: (i64, i64),
    folders: usize,
}

/// One worker's way into the tree.
pub(super) struct TreeWriter<'a> {
    tree: &'a Tree,
    folder: Folder<'a>,
}

impl TreeWriter<'_> {
    /// Writes a new regular file, and gives its name in the tree.
    pub(super) fn write(
        &mut self,
        item: &Item,
        bytes: &[u8],
    ) -> Result<(RepoPath, Written), Error> {
        let mut folders = 0;
        let mut create = |name: &RepoPath| {
            let length = self.tree.root.as_os_str().len() + 1 + name.as_bytes().len();
            // It could be made, but no tool could open it by its path.
            if length >= nix::libc::PATH_MAX as usize {
                return Err(Errno::ENAMETOOLONG);
            }
            self.folder.create(name, item.mode == Mode::Executable, &mut folders)
        };
        let mut name = names::inert(&item.path, self.tree.in_repository);
        let file = create(&name).or_else(|errno| match errno {
            // It collides by letter case, is not UTF-8 where that matters, or leads out of the tree.
            Errno::EEXIST
            | Errno::ENOTDIR
            | Errno::EILSEQ
            | Errno::EINVAL
            | Errno::ENAMETOOLONG => {
                name = names::spare(&item.path);
                create(&name)
            }
            _ => Err(errno),
        });
        let fill = |mut file: File| file.write_all(bytes).and_then(|()| file.metadata());
        match file.map_err(io::Error::from).and_then(fill) {
            Ok(file) => Ok((name, Written { time: Seal::time(&file), folders })),
            Err(cause) => Err(Error::Write { path: self.tree.root.join(name.as_path()), cause }),
        }
    }
}
