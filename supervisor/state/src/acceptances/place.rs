//! The repository that a person's decision is about.

use std::path::Path;

use serde_json::json;

use crate::git_folder;
use crate::receipts::name_for;

/// One repository, with all its linked work trees.
#[derive(Clone, Debug)]
pub(super) struct Place(String);

impl Place {
    /// `root` is the top of a work tree, as a report gives it.
    pub(super) fn of(root: &Path) -> Self {
        let shared = git_folder::shared(root).unwrap_or_else(|| root.join(".git"));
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
