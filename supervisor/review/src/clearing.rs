//! Removes a snapshot's tree on many threads.
//!
//! A review lasts long enough for its tree to reach the disk. Where freed blocks are discarded at
//! once, as on many cloud machines, each file then waits a millisecond or two, and the waits overlap.

use std::path::{Path, PathBuf};
use std::{fs, thread};

const MOST_THREADS: usize = 16;
const LEAST_FOR_A_THREAD: usize = 64;

enum Name {
    File(PathBuf),
    Folder(PathBuf),
}

/// Removes most of a tree that no process can write to any more. The caller removes the rest.
pub(crate) fn clear(tree: &Path) {
    let names = names_under(tree);
    let share = names.len().div_ceil(MOST_THREADS).max(LEAST_FOR_A_THREAD);
    let mut shares = names.chunks(share);
    let own = shares.next().unwrap_or_default();
    thread::scope(|threads| {
        for share in shares {
            _ = thread::Builder::new().spawn_scoped(threads, || remove(share));
        }
        remove(own);
    });
}

fn remove(names: &[Name]) {
    for name in names.iter().rev() {
        _ = match name {
            Name::File(path) => fs::remove_file(path),
            Name::Folder(path) => fs::remove_dir(path),
        };
    }
}

/// Each folder comes just before what is in it. No link is followed.
fn names_under(tree: &Path) -> Vec<Name> {
    let is_folder = |path: &PathBuf| path.symlink_metadata().is_ok_and(|it| it.is_dir());
    let mut names = Vec::new();
    let mut folders = vec![tree.to_owned()];
    folders.retain(is_folder);
    while let Some(folder) = folders.pop() {
        let entries = fs::read_dir(&folder);
        names.push(Name::Folder(folder));
        for entry in entries.into_iter().flatten().flatten() {
            match entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                true => folders.push(entry.path()),
                false => names.push(Name::File(entry.path())),
            }
        }
    }
    names
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn every_file_goes_and_no_link_is_followed() {
        let top = tempfile::tempdir().unwrap();
        let [tree, outside, link] = ["tree", "outside", "link"].map(|it| top.path().join(it));
        let files = Vec::from_iter((0..600).map(|it| tree.join(format!("{}/a/{it}", it % 7))));
        for file in files.iter().chain([&outside.join("file")]) {
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, "").unwrap();
        }
        symlink(&outside, tree.join("link")).unwrap();
        symlink(&outside, &link).unwrap();

        clear(&tree);
        clear(&link);

        assert!(files.iter().all(|file| !file.exists()));
        assert!(outside.join("file").exists());
    }
}
