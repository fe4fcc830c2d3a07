//! What the fuzz targets share.

pub mod events;
pub mod json;

use std::path::{Component, Path, PathBuf};

/// Drops `.` and `..` as text, as an agent does. The alarm has its own, which is under test.
pub fn normalised(path: &Path) -> PathBuf {
    let mut result = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => drop(result.pop()),
            other => result.push(other),
        }
    }
    result
}

/// The path that Claude Code opens for a path field.
pub fn as_claude_resolves(field: &str, cwd: &Path, home: &Path) -> PathBuf {
    // JavaScript's `trim`.
    let path =
        field.trim_matches(|c: char| c == '\u{feff}' || (c.is_whitespace() && c != '\u{85}'));
    match path.strip_prefix('~') {
        Some(rest) if rest.is_empty() || rest.starts_with('/') => {
            normalised(&home.join(format!(".{rest}")))
        }
        _ => normalised(&cwd.join(path)),
    }
}
