//! The work tree under review, which must supply no program that has a say in that review.
//!
//! An activated `.venv`, an `.envrc` or `npm run` is enough to put its folders first on `PATH`.

use std::env::join_paths;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use crate::search_path;

/// The work tree around a folder, if there is one.
#[derive(Clone, Debug)]
pub struct Checkout {
    root: Option<PathBuf>,
}

impl Checkout {
    /// Found without git, which is one of the programs that it must not supply.
    pub fn around(dir: &Path) -> Self {
        let root = dir.canonicalize().ok().and_then(|dir| {
            dir.ancestors().find(|folder| folder.join(".git").exists()).map(Path::to_owned)
        });
        Self { root }
    }

    /// Its top, with no link in it.
    pub fn root(&self) -> Option<&Path> {
        self.root.as_deref()
    }

    /// Whether an absolute path ends there or passes through: a link there leads where it likes.
    pub fn holds(&self, path: &Path) -> bool {
        let Some(root) = &self.root else { return false };
        let is_inside = |step: &Path| step.canonicalize().is_ok_and(|real| real.starts_with(root));
        path.is_absolute() && path.ancestors().any(is_inside)
    }

    /// A `PATH` without the folders that are relative, or that lead there.
    pub fn search_path_outside(&self, path: &OsStr) -> OsString {
        let outside = search_path::folders(path).filter(|folder| !self.holds(folder));
        // An empty list would stand for the current folder.
        let joined = join_paths(outside).ok().filter(|it| !it.is_empty());
        joined.unwrap_or_else(|| "/dev/null".into())
    }
}
