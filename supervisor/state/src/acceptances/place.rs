//! The repository that a person's decision is about.

use std::path::{Path, PathBuf};

use serde_json::json;

use crate::receipts::name_for;
use crate::text_file;

/// For a file that holds one path.
const LARGEST_POINTER: u64 = 64 << 10;

/// One repository, with all its linked work trees.
#[derive(Clone, Debug)]
pub(super) struct Place(String);

impl Place {
    /// `root` is the top of a work tree, as a report gives it.
    pub(super) fn of(root: &Path) -> Self {
        let shared = shared_git_folder(root).unwrap_or_else(|| root.join(".git"));
        Self(name_for(json!(shared.to_string_lossy())))
    }

    pub(super) fn name(&self) -> &str {
        &self.0
    }

    /// The name of a record about `id` here. An id may be typed, so it is never a file's name itself.
    pub(super) fn record(&self, id: &str) -> String {
        format!("{}-{}", self.0, name_for(json!(id)))
    }
}

/// For a linked work tree, as gitrepository-layout(5) describes it.
fn shared_git_folder(root: &Path) -> Option<PathBuf> {
    let read =
        |file: PathBuf| file.is_file().then(|| text_file::read(&file, LARGEST_POINTER).ok())?;
    let own = root.join(read(root.join(".git"))?.strip_prefix("gitdir: ")?.trim_end());
    own.join(read(own.join("commondir"))?.trim_end()).canonicalize().ok()
}
