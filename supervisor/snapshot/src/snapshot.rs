//! A finished snapshot, and the check that it is still what was written.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use nix::sys::stat::{FileStat, SFlag};

use crate::build::{self, DIFF, Keep, Output, TREE};
use crate::folder::Folder;
use crate::parallel::in_order;
use crate::{Cancel, Change, Entry, Error, Manifest, Progress, Recall};

/// A change on disk: redacted, and made of nothing but folders and regular files with one link.
/// A clone names the same files.
#[derive(Clone, Debug)]
pub struct Snapshot {
    tree: PathBuf,
    diff: PathBuf,
    manifest: Arc<Manifest>,
    /// How many folders the tree has.
    folders: usize,
}

impl Change {
    /// Writes `tree/`, `change.diff` and `manifest.json` into `out`, which is made if need be.
    /// Nothing is overwritten, and on failure nothing is left. Otherwise the caller removes them.
    pub fn snapshot(&self, out: &Path, progress: &dyn Fn(Progress)) -> Result<Snapshot, Error> {
        self.snapshot_since(out, &|_| Vec::new(), progress)
    }

    /// The same as [`Self::snapshot`], and each file says what is new since its earlier patches.
    pub fn snapshot_since(
        &self,
        out: &Path,
        recall: &Recall<'_>,
        progress: &dyn Fn(Progress),
    ) -> Result<Snapshot, Error> {
        Snapshot::write(self, out, Keep::All(recall), progress)
    }

    /// The same as [`Self::snapshot`] on disk, but no hunks stay in memory, so the limit on the
    /// size of a change does not apply.
    pub fn export(&self, out: &Path, progress: &dyn Fn(Progress)) -> Result<Snapshot, Error> {
        Snapshot::write(self, out, Keep::None, progress)
    }

    /// Reads and redacts the changed files alone, and writes nothing. Hunks are kept only for
    /// files with a secret on a changed line, and only while they are within the limit.
    ///
    /// ```no_run
    /// use oqx_snapshot::{Options, Repository, Scope, Side};
    ///
    /// let change = Repository::open(".")?.change(&Scope::Staged, &Options::default())?;
    /// for secret in change.scan(&|_| {})?.redactions {
    ///     if secret.changed && secret.side == Side::New {
    ///         println!("{}:{} adds a {}", secret.path, secret.line, secret.rule);
    ///     }
    /// }
    /// # Ok::<_, oqx_snapshot::Error>(())
    /// ```
    pub fn scan(&self, progress: &dyn Fn(Progress)) -> Result<Manifest, Error> {
        build::run(self, None, Keep::WithSecrets, progress)
    }

    /// The same as [`Self::scan`], but with every hunk, and with a snapshot's limit on their size.
    pub fn compare(&self, progress: &dyn Fn(Progress)) -> Result<Manifest, Error> {
        self.compare_since(&|_| Vec::new(), progress)
    }

    /// The same as [`Self::compare`], and each file says what is new since its earlier patches.
    pub fn compare_since(
        &self,
        recall: &Recall<'_>,
        progress: &dyn Fn(Progress),
    ) -> Result<Manifest, Error> {
        build::run(self, None, Keep::All(recall), progress)
    }
}

impl Snapshot {
    fn write(
        change: &Change,
        out: &Path,
        keep: Keep<'_>,
        progress: &dyn Fn(Progress),
    ) -> Result<Self, Error> {
        let mut output = Output::create(out)?;
        let manifest = build::run(change, Some(&mut output), keep, progress)?;
        let (root, folders) = output.finish(&manifest)?;
        Ok(Self {
            tree: root.join(TREE),
            diff: root.join(DIFF),
            manifest: manifest.into(),
            folders,
        })
    }

    /// The folder with the files after the change. The path is absolute and goes through no link.
    pub fn tree(&self) -> &Path {
        &self.tree
    }

    /// The file with the diff.
    pub fn diff(&self) -> &Path {
        &self.diff
    }

    /// Every path with its state.
    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    /// Checks that the tree has the names, sizes and change times that it was written with.
    pub fn verify(&self) -> Result<(), Error> {
        let files = &self.manifest.files;
        let hire = || {
            let mut tree = Folder::new(&self.tree);
            move |entry: &Entry| match &entry.name {
                Some(name) if !tree.stat(name).is_ok_and(|file| is_as_written(&file, entry)) => {
                    Err(Error::Altered(format!("{name} was changed or removed")))
                }
                Some(_) | None => Ok(()),
            }
        };
        in_order(files, |_| 0, &Cancel::default(), hire, Ok)?;
        let written = files.iter().filter(|entry| entry.name.is_some());
        // Names are counted, not compared: a file system may spell them differently when it lists.
        match count_names(&self.tree) {
            Ok(names) if names == written.count() + self.folders => Ok(()),
            Ok(_) => Err(Error::Altered("a file or folder was added".into())),
            Err(cause) => Err(Error::Altered(format!("it cannot be listed: {cause}"))),
        }
    }
}

fn is_as_written(file: &FileStat, entry: &Entry) -> bool {
    SFlag::from_bits_truncate(file.st_mode) & SFlag::S_IFMT == SFlag::S_IFREG
        && file.st_size.cast_unsigned() == entry.size
        && (file.st_ctime, file.st_ctime_nsec) == entry.written
}

fn count_names(root: &Path) -> io::Result<usize> {
    let mut names = 0;
    let mut folders = vec![root.to_owned()];
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            names += 1;
            if entry.file_type()?.is_dir() {
                folders.push(entry.path());
            }
        }
    }
    Ok(names)
}
