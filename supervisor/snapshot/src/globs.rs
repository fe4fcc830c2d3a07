//! Path patterns, written as in `.gitignore`.

use std::collections::BTreeSet;

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use crate::RepoPath;

/// Path patterns, written as in `.gitignore`.
///
/// A pattern with no `/` before its end matches at any depth. One that matches a folder matches
/// everything in it.
///
/// ```
/// use oqx_snapshot::{Globs, RepoPath};
///
/// let globs = Globs::new(&["vendor/".into()])?;
/// assert!(globs.matches(&RepoPath::new("web/vendor/lib.js")));
/// assert!(!globs.matches(&RepoPath::new("vendor.js")));
/// # Ok::<_, String>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Globs {
    set: GlobSet,
    /// For each glob, the position of the pattern that it came from.
    origins: Vec<usize>,
}

impl Globs {
    /// Compiles them. The error names the pattern at fault, and the cure.
    pub fn new(patterns: &[String]) -> Result<Self, String> {
        let mut set = GlobSetBuilder::new();
        let mut origins = Vec::new();
        // A stray space would make a `withhold` match nothing.
        for (position, pattern) in patterns.iter().map(|pattern| pattern.trim()).enumerate() {
            if let Some(fault) = fault_in(pattern) {
                return Err(format!("the pattern {pattern:?} {fault}"));
            }
            for glob in expand(pattern) {
                let glob = GlobBuilder::new(&glob).literal_separator(true).build();
                set.add(
                    glob.map_err(|error| format!("the pattern {pattern:?}: {}", error.kind()))?,
                );
                origins.push(position);
            }
        }
        Ok(Self { set: set.build().map_err(|error| error.to_string())?, origins })
    }

    pub(crate) fn one(pattern: &str) -> Result<Self, String> {
        Self::new(&[pattern.into()])
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.set.is_empty()
    }

    /// Whether any of them matches.
    pub fn matches(&self, path: &RepoPath) -> bool {
        !self.is_empty() && self.set.is_match(path.as_path())
    }

    /// The positions of the patterns that match none of these paths.
    pub fn idle<'a>(&self, paths: impl Iterator<Item = &'a RepoPath>) -> BTreeSet<usize> {
        let mut idle: BTreeSet<usize> = self.origins.iter().copied().collect();
        for path in paths {
            if idle.is_empty() {
                break;
            }
            for glob in self.set.matches(path.as_path()) {
                idle.remove(&self.origins[glob]);
            }
        }
        idle
    }
}

/// Why a pattern cannot mean what its author wanted, with the cure.
fn fault_in(pattern: &str) -> Option<&'static str> {
    let escapes_syntax = |rest: &str| rest.starts_with(['[', ']', '{', '}', '!', '#', ',', ' ']);
    let from_root = pattern.strip_prefix("./").unwrap_or(pattern);
    let is_drive =
        matches!(pattern.as_bytes(), [letter, b':', b'/', ..] if letter.is_ascii_alphabetic());
    if pattern.is_empty() || pattern.starts_with('!') {
        Some("is empty or negated")
    } else if pattern.contains(char::is_control) || !pattern.split('\\').skip(1).all(escapes_syntax)
    {
        // In double quotes, TOML has made a tab of the `\t` in "src\tests".
        Some("has a backslash or a control character; put / between folders")
    } else if is_drive
        || pattern.starts_with("~/")
        || pattern.contains("//")
        || pattern != "." && from_root.split('/').any(|name| name == "." || name == "..")
    {
        Some("is not a plain path; write it from the repository's root")
    } else {
        None
    }
}

fn expand(pattern: &str) -> Vec<String> {
    let name = pattern.trim_end_matches('/');
    let glob = match name.strip_prefix("./").or(name.strip_prefix('/')) {
        _ if matches!(name, "" | ".") => return vec!["**".into()],
        Some(from_root) => from_root.into(),
        None if name.contains('/') => name.into(),
        None => format!("**/{name}"),
    };
    let mut globs = vec![format!("{glob}/**")];
    if !pattern.ends_with('/') {
        globs.push(glob);
    }
    // Web frameworks name folders `[id]`, and whoever writes that means the folder.
    if name.contains('[') && !name.contains('\\') {
        globs.extend(expand(&pattern.replace('[', "\\[").replace(']', "\\]")));
    }
    globs
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_mean_what_they_do_in_gitignore() {
        for (pattern, yes, no) in [
            ("secrets", "a/secrets/b/c", "a/secrets.txt"),
            ("secrets/", "a/secrets/b", "a/secrets"),
            ("/secrets", "secrets/b", "a/secrets/b"),
            ("./src/a.rs", "src/a.rs", "x/src/a.rs"),
            ("src/*.rs", "src/a.rs", "src/x/a.rs"),
            ("src/**", "src/x/a\n.rs", "src2/a.rs"),
            (" secrets/\u{a0}", "secrets/b", "secrets"),
            ("*.pem", "a/b.pem", "a/b.pem.txt"),
            ("app/[id]/*.tsx", "app/[id]/page.tsx", "app/id/page.tsx"),
        ] {
            let globs = Globs::one(pattern).unwrap();
            assert!(globs.matches(&RepoPath::new(yes)), "{pattern} should match {yes}");
            assert!(!globs.matches(&RepoPath::new(no)), "{pattern} should not match {no}");
        }
    }
}
