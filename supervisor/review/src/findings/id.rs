//! Ids that survive a shift of lines and a reviewer's choice of words.

use oqx_report::Category;
use oqx_snapshot::RepoPath;
use sha2::{Digest, Sha256};

/// The first release put a finding's category into its id. Now every finding has this one's.
pub(super) const CATEGORY: Category = Category::Security;
/// Their ids still mean the finding, unless it is one of security.
pub(super) const OTHER_CATEGORIES: [Category; 4] =
    [Category::Bug, Category::Performance, Category::Maintainability, Category::Style];

/// Teams keep these in `.oqx.toml`, so what goes into one must never change.
///
/// `earlier` counts the lines of the file above this one that have the same `text`. The id is long
/// enough that nobody can write a line to match one that is ignored.
pub(super) fn of(kind: &str, path: &RepoPath, text: &str, earlier: usize) -> String {
    let mut hash = Sha256::new();
    for field in [kind.as_bytes(), path.as_bytes(), text.as_bytes(), earlier.to_string().as_bytes()]
    {
        hash.update((field.len() as u64).to_le_bytes());
        hash.update(field);
    }
    hex::encode(&hash.finalize()[..8])
}
