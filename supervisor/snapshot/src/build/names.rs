//! The name that a file has in the tree.

use crate::{ContentId, RepoPath};

const SUFFIX: &[u8] = b".inert";

/// Holds the files whose own names the file system cannot take.
const SPARE: &str = "oqx-renamed";

/// Files and folders that an agent or its search tool would obey, at any depth and in any letter
/// case. Under another name they can be read and have no effect.
const STEERING: [&str; 30] = [
    // These hide files from a search, or make the tree count as a repository.
    ".ignore",
    ".rgignore",
    ".fdignore",
    ".git",
    ".jj",
    // Settings, hooks, skills and servers.
    ".agents",
    ".claude",
    ".codex",
    ".cursor",
    ".gemini",
    ".mcp.json",
    ".opencode",
    ".qwen",
    "opencode.json",
    "opencode.jsonc",
    // Instructions.
    "AGENTS.md",
    "AGENTS.override.md",
    "CLAUDE.md",
    "CLAUDE.local.md",
    "CONTEXT.md",
    "GEMINI.md",
    "QWEN.md",
    "QWEN.local.md",
    ".cursorrules",
    ".cursorignore",
    ".geminiignore",
    ".qwenignore",
    ".agentignore",
    ".aiignore",
    SPARE,
];

/// Adds `.inert` to each steering part of a path. A name that already ends so gets one more, which
/// keeps any two paths apart. `.gitignore` has an effect only if the tree is `in_repository`.
pub(super) fn inert(path: &RepoPath, in_repository: bool) -> RepoPath {
    let steers = |mut part: &[u8]| {
        while let Some(stem) = part.strip_suffix(SUFFIX) {
            part = stem;
        }
        let is = |name: &&str| part.eq_ignore_ascii_case(name.as_bytes());
        STEERING.iter().any(is) || (in_repository && is(&".gitignore"))
    };
    if !path.parts().any(steers) {
        return path.clone();
    }
    let renamed = path.parts().map(|part| [part, if steers(part) { SUFFIX } else { b"" }].concat());
    RepoPath::new(bstr::join("/", renamed))
}

/// A name that any file system takes, and that no other file can have.
pub(super) fn spare(path: &RepoPath) -> RepoPath {
    RepoPath::new(format!("{SPARE}/{}", ContentId::of(path.as_bytes())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_two_paths_get_one_name() {
        for (path, name) in [
            ("src/main.rs", "src/main.rs"),
            ("a/.ignore", "a/.ignore.inert"),
            ("a/.ignore.inert", "a/.ignore.inert.inert"),
            (".Claude/skills/x/agents.MD", ".Claude.inert/skills/x/agents.MD.inert"),
            ("oqx-renamed/0", "oqx-renamed.inert/0"),
            ("notes.inert", "notes.inert"),
        ] {
            assert_eq!(inert(&RepoPath::new(path), false), RepoPath::new(name));
        }
    }
}
