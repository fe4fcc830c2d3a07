//! Path patterns, written as in `.gitignore`.

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use crate::RepoPath;

/// A pattern with no `/` before its end matches at any depth. One that matches a folder matches
/// everything in it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Globs(GlobSet);

impl Globs {
    pub(crate) fn new(patterns: &[String]) -> Result<Self, String> {
        let mut set = GlobSetBuilder::new();
        // A stray space would make a `withhold` match nothing, and nobody would be told.
        for pattern in patterns.iter().map(|pattern| pattern.trim()) {
            if pattern.is_empty() || pattern.starts_with('!') {
                return Err(format!("the pattern {pattern:?} is empty or negated"));
            }
            for glob in expand(pattern) {
                let glob = GlobBuilder::new(&glob).literal_separator(true).build();
                set.add(
                    glob.map_err(|error| format!("the pattern {pattern:?}: {}", error.kind()))?,
                );
            }
        }
        set.build().map(Self).map_err(|error| error.to_string())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn matches(&self, path: &RepoPath) -> bool {
        !self.is_empty() && self.0.is_match(path.as_path())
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
            let globs = Globs::new(&[pattern.into()]).unwrap();
            assert!(globs.matches(&RepoPath::new(yes)), "{pattern} should match {yes}");
            assert!(!globs.matches(&RepoPath::new(no)), "{pattern} should not match {no}");
        }
    }
}
