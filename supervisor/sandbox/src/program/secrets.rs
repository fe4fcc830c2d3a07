//! Grants around the credentials that people keep inside an install, such as its `etc/npmrc`.
//!
//! A grant cannot be narrowed, so a folder that holds one is granted entry by entry.

use std::fs;
use std::path::{Path, PathBuf};

use glob::Pattern;

use super::shipped::is_as_shipped;

/// The paths that exist under `folder` and match the glob `pattern`.
pub fn matching(folder: &Path, pattern: &str) -> Option<Vec<PathBuf>> {
    let found = glob::glob(&format!("{}/{pattern}", Pattern::escape(folder.to_str()?))).ok()?;
    Some(found.flatten().collect())
}

/// The fewest paths that cover `folder` and none of the files in it that match the globs `secrets`.
///
/// Settings that a tool cannot do without are covered as long as they are the ones that it ships.
pub fn without_secrets(folder: &Path, secrets: &[&str]) -> Vec<PathBuf> {
    let found: Option<Vec<_>> = secrets.iter().map(|it| matching(folder, it)).collect();
    let mut paths = Vec::new();
    if let Some(found) = found {
        let mut found = found.concat();
        found.retain(|file| !is_as_shipped(file));
        cover(folder, &found, &mut paths);
    }
    paths
}

fn cover(path: &Path, secrets: &[PathBuf], paths: &mut Vec<PathBuf>) {
    if !secrets.iter().any(|secret| secret.starts_with(path)) {
        paths.push(path.into());
    } else if !secrets.iter().any(|secret| secret == path) {
        for entry in fs::read_dir(path).into_iter().flatten().flatten() {
            let is_link = entry.file_type().is_ok_and(|kind| kind.is_symlink());
            if !is_link || is_alias(&entry.path(), secrets) {
                cover(&entry.path(), secrets, paths);
            }
        }
    }
}

/// Whether a link, such as mise's `20` for `20.1.0`, stays within its folder and opens no secret.
fn is_alias(link: &Path, secrets: &[PathBuf]) -> bool {
    let folder = link.parent().and_then(|folder| folder.canonicalize().ok());
    let Some((folder, target)) = folder.zip(link.canonicalize().ok()) else { return false };
    let is_covered_in_parts = secrets.iter().any(|secret| secret.starts_with(link));
    let opens = |secret: &PathBuf| secret.canonicalize().is_ok_and(|it| it.starts_with(&target));
    target.starts_with(folder) && (is_covered_in_parts || !secrets.iter().any(opens))
}
