//! The edits of a repository's settings that ordinary work makes: a name, and a branch's upstream.

use std::collections::HashSet;

const USER_KEYS: [&str; 2] = ["name", "email"];
const BRANCH_KEYS: [&str; 4] = ["merge", "rebase", "description", "vscode-merge-base"];
const NAMED_SECTIONS: [&str; 3] = ["remote", "branch", "submodule"];

#[rustfmt::skip]
const PLAIN: [(&str, &[&str]); 6] = [
    ("core", &[
        "repositoryformatversion", "filemode", "bare", "logallrefupdates", "symlinks", "ignorecase",
        "precomposeunicode", "worktree",
    ]),
    ("extensions", &["objectformat", "refstorage"]),
    ("user", &USER_KEYS),
    ("remote", &["url", "fetch", "tagOpt"]),
    ("branch", &["remote", "merge"]),
    ("submodule", &["url", "active"]),
];

/// Whether two versions of a config file differ only in such lines, written as git writes them.
pub fn is_harmless_edit(before: &[u8], after: &[u8]) -> bool {
    before == after || other_lines(before).is_some_and(|lines| other_lines(after) == Some(lines))
}

/// Each other line, with the header of its section. `None` if lines cannot be judged one by one.
fn other_lines(config: &[u8]) -> Option<Vec<(&str, &str)>> {
    let text = str::from_utf8(config).ok()?;
    if text.lines().any(|line| line.ends_with('\\')) {
        return None;
    }
    let remotes = HashSet::from_iter(text.lines().filter_map(|line| subsection(line, "remote")));
    let mut header = "";
    let mut others = Vec::new();
    for line in text.lines() {
        let is_harmless = if line.trim_start().starts_with('[') {
            header = line;
            line == "[user]" || subsection(line, "branch").is_some()
        } else {
            is_harmless_setting(header, line, &remotes)
        };
        if !is_harmless {
            others.push((header, line));
        }
    }
    Some(others)
}

fn is_harmless_setting(header: &str, line: &str, remotes: &HashSet<&str>) -> bool {
    let Some((key, value)) = setting(line) else { return false };
    if header == "[user]" {
        return USER_KEYS.contains(&key);
    }
    // git takes any other remote for an address to push to.
    let is_known_remote = key == "remote" && (value == "." || remotes.contains(value));
    subsection(header, "branch").is_some() && (is_known_remote || BRANCH_KEYS.contains(&key))
}

/// The name in a line that is `[section "name"]` and nothing more.
fn subsection<'a>(line: &'a str, section: &str) -> Option<&'a str> {
    let quoted = line.strip_prefix('[')?.strip_prefix(section)?.strip_prefix(" \"")?;
    quoted.strip_suffix("\"]").filter(|name| !name.contains(['"', '\\']))
}

/// Whether a config file holds only what `git init`, `clone` and `submodule` write, and a name.
pub fn is_plain(config: &str) -> bool {
    let mut keys: &[&str] = &[];
    for line in config.lines() {
        if line.starts_with('[') {
            let Some(known) = plain_keys_under(line) else { return false };
            keys = known;
            continue;
        }
        let is_known = setting(line).is_some_and(|(key, _)| keys.contains(&key));
        if !is_known || line.ends_with('\\') {
            return false;
        }
    }
    true
}

fn plain_keys_under(header: &str) -> Option<&'static [&'static str]> {
    let named = NAMED_SECTIONS.into_iter().find(|section| subsection(header, section).is_some());
    let section = named.or_else(|| header.strip_prefix('[')?.strip_suffix(']'))?;
    PLAIN.into_iter().find(|(known, _)| *known == section).map(|(_, keys)| keys)
}

/// The key and the value in a line, if it is written as git writes them.
fn setting(line: &str) -> Option<(&str, &str)> {
    line.strip_prefix('\t')?.split_once(" = ")
}
