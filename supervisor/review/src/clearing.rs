//! Removes a snapshot's tree: a small one on many threads, and a large one after oqx has gone on.
//!
//! A review lasts long enough for its tree to reach the disk. Where freed blocks are discarded at
//! once, as on many cloud machines, each file then waits a millisecond or two, and the waits overlap.

use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{io, thread};

const MOST_THREADS: usize = 16;
const MOST_WAITED_FOR: usize = 2000;
const LEAST_FOR_A_THREAD: usize = 64;

enum Name {
    File(PathBuf),
    Folder(PathBuf),
}

/// Whether a person would notice the wait for its removal.
pub(crate) fn is_large(tree: &Path) -> bool {
    names_under(tree, MOST_WAITED_FOR).len() >= MOST_WAITED_FOR
}

/// Leaves `folder` to an `rm` of its own, which holds `lock` until it is done. No reviewer's process
/// may be left. Should `rm` fail, the next run finds the folder unlocked.
pub(crate) fn leave_to_another_process(folder: &Path, lock: &File) -> io::Result<()> {
    let mut command = Command::new("/bin/rm");
    command.arg("-rf").arg(folder).env_clear().current_dir("/").process_group(0);
    command.stdin(lock.try_clone()?).stdout(Stdio::null()).stderr(Stdio::null());
    let mut rm = command.spawn()?;
    // Only so that a program that lives on is left no zombie.
    _ = thread::Builder::new().spawn(move || rm.wait());
    Ok(())
}

/// Removes most of a tree that no process can write to any more. The caller removes the rest.
pub(crate) fn clear(tree: &Path) {
    let names = names_under(tree, usize::MAX);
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

/// Each folder comes just before what is in it. No link is followed, and no folder is entered once
/// there are `enough`.
fn names_under(tree: &Path, enough: usize) -> Vec<Name> {
    let is_folder = |path: &PathBuf| path.symlink_metadata().is_ok_and(|it| it.is_dir());
    let mut names = Vec::new();
    let mut folders = vec![tree.to_owned()];
    folders.retain(is_folder);
    while names.len() < enough
        && let Some(folder) = folders.pop()
    {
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
