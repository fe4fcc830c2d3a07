//! Where a work tree keeps git's own files, as gitrepository-layout(5) describes it.
//!
//! git is not started, so this is quick, and safe in a repository whose settings are in doubt.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::text_file;

/// git's own limit for a `.git` file.
const LARGEST_POINTER: u64 = 1 << 20;

/// The folder that has the index of the work tree at `top`. It is free of links.
pub fn own(top: &Path) -> Option<PathBuf> {
    let entry = top.join(".git");
    let folder = match path_in(&entry, "gitdir: ") {
        Some(named) => top.join(named),
        None => entry,
    };
    folder.canonicalize().ok().filter(|folder| folder.is_dir())
}

/// The folder that all the work trees of that repository share. It is free of links.
pub fn shared(top: &Path) -> Option<PathBuf> {
    let folder = own(top)?;
    match path_in(&folder.join("commondir"), "") {
        Some(named) => folder.join(named).canonicalize().ok(),
        None => Some(folder),
    }
}

fn path_in(file: &Path, prefix: &str) -> Option<PathBuf> {
    if !file.is_file() {
        return None;
    }
    let bytes = text_file::read_bytes(file, LARGEST_POINTER).ok()?;
    path_after(prefix, &bytes)
}

/// The path after `prefix`, as git reads it: any bytes, up to a NUL or the last line end. It is
/// public for the fuzzer.
pub fn path_after(prefix: &str, bytes: &[u8]) -> Option<PathBuf> {
    let mut path = bytes.strip_prefix(prefix.as_bytes())?;
    while let [rest @ .., b'\n' | b'\r'] = path {
        path = rest;
    }
    let before_nul = path.split(|byte| *byte == 0).next()?;
    Some(PathBuf::from(OsStr::from_bytes(before_nul)))
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_git_file_leads_where_it_leads_git() {
        let folder = tempfile::tempdir().unwrap();
        let top = folder.path().canonicalize().unwrap();
        fs::create_dir(top.join("kept")).unwrap();
        fs::create_dir(top.join("kept ")).unwrap();
        let padded = format!("gitdir: kept{}", "\n".repeat(100_000));
        for (text, wanted) in [
            ("gitdir: kept\r\n", Some("kept")),
            ("gitdir: kept \n", Some("kept ")),
            ("gitdir: kept\0more", Some("kept")),
            (padded.as_str(), Some("kept")),
            ("gitdir: absent\n", None),
            ("kept\n", None),
        ] {
            fs::write(top.join(".git"), text).unwrap();
            assert_eq!(own(&top), wanted.map(|name| top.join(name)), "{text:.20}");
        }
    }

    #[test]
    fn linked_work_trees_share_a_folder_even_if_it_is_kept_apart() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        for (name, text) in [
            ("main/.git", "gitdir: ../apart\n"),
            ("linked/.git", "gitdir: ../apart/worktrees/linked\n"),
            ("apart/worktrees/linked/commondir", "../..\n"),
        ] {
            let file = root.join(name);
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, text).unwrap();
        }
        for top in ["main", "linked"] {
            assert_eq!(shared(&root.join(top)), Some(root.join("apart")), "{top}");
        }
    }
}
