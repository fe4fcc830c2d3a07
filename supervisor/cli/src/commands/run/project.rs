//! The folders whose content is not trusted, and so has no say in what is granted.

use std::path::{Path, PathBuf};

/// The work tree around the current folder, and whatever the command may change.
pub(super) struct Project {
    /// Free of links.
    folders: Vec<PathBuf>,
}

impl Project {
    /// The home and the folders above it are the user's own, even if a command is started there.
    pub(super) fn around(current: &Path, writable: Vec<PathBuf>, home: Option<&Path>) -> Self {
        let home = home.and_then(|home| home.canonicalize().ok()).unwrap_or_else(|| "/".into());
        let mut own = current.ancestors().take_while(|folder| !home.starts_with(folder)).peekable();
        let nearest = own.peek().copied();
        let top = own.filter(|folder| folder.join(".git").exists()).last().or(nearest);
        Self { folders: writable.into_iter().chain(top.map(PathBuf::from)).collect() }
    }

    pub(super) fn folders(&self) -> &[PathBuf] {
        &self.folders
    }

    /// Whether `path` lies in it, or goes through a link that does.
    pub(super) fn steers(&self, path: &Path) -> bool {
        oqx_sandbox::passes_through(path, &self.folders)
    }
}
