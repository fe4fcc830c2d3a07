//! The repositories of which no copy was kept: those that the command made, and submodules.
//!
//! `git status` enters every repository that the index names, and acts on its settings.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use jiff::Timestamp;
use oqx_snapshot::Repository;
use oqx_state::text_file;

use super::config::is_plain;
use super::{CONFIG, GIT_FOLDER, GUARDED};

const LARGEST_FILE: u64 = 64 << 10;
const LARGEST_INDEX: u64 = 64 << 20;
/// The mode of a submodule, as the index spells it.
const GITLINK: [u8; 4] = 0o160_000_u32.to_be_bytes();

/// The entries of a git folder that were written `since`, and that could have git start a program.
pub(super) fn planted(folder: &Path, since: Timestamp) -> Vec<PathBuf> {
    let mut entries = Vec::from(GUARDED.map(|name| folder.join(name)));
    let hooks = folder.join("hooks");
    // What a link leads to is not ours to move. The link itself is.
    if !hooks.is_symlink() {
        let is_sample = |hook: &Path| hook.extension().is_some_and(|ending| ending == "sample");
        entries.extend(paths_in(&hooks).filter(|hook| !is_sample(hook)));
    }
    entries.retain(|path| has_changed(path, since) && !is_harmless(path));
    entries
}

fn is_harmless(path: &Path) -> bool {
    let Ok(entry) = path.symlink_metadata() else { return false };
    if entry.is_dir() {
        // git finds a hook by its name, even in a folder that cannot be listed.
        return fs::read_dir(path).is_ok();
    }
    let is_config = entry.is_file() && path.ends_with(CONFIG);
    is_config && text_file::read(path, LARGEST_FILE).is_ok_and(|text| is_plain(&text))
}

/// The repositories that the one at `top` names. If git cannot say here, it may yet say elsewhere,
/// so then they are all those in its work tree.
pub(super) fn nested(top: &Path, folder: &Path, since: Timestamp) -> io::Result<Vec<PathBuf>> {
    if !may_name_any(folder, since) {
        return Ok(Vec::new());
    }
    let named = Repository::open(top).and_then(|repository| repository.nested());
    named.or_else(|_| repositories_under(top))
}

/// Spares most runs the start of git.
fn may_name_any(folder: &Path, since: Timestamp) -> bool {
    let index = folder.join("index");
    if !index.is_file() {
        return false;
    }
    // A split index keeps most of its entries in `sharedindex.HASH`.
    let is_split = paths_in(folder).any(|it| it.with_extension("").ends_with("sharedindex"));
    if is_split || has_changed(&index, since) {
        return true;
    }
    match text_file::read_bytes(&index, LARGEST_INDEX) {
        Ok(bytes) => memchr::memmem::find(&bytes, &GITLINK).is_some(),
        Err(_) => true,
    }
}

/// No link is followed.
fn repositories_under(top: &Path) -> io::Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    let mut pending = vec![top.to_owned()];
    while let Some(folder) = pending.pop() {
        for entry in fs::read_dir(&folder)? {
            let entry = entry?;
            if entry.file_name() == GIT_FOLDER {
                found.push(folder.clone());
            } else if entry.file_type()?.is_dir() {
                pending.push(entry.path());
            }
        }
    }
    Ok(found)
}

fn paths_in(folder: &Path) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// No program can set this time back.
fn has_changed(path: &Path, since: Timestamp) -> bool {
    let since = (since.as_second(), since.subsec_nanosecond().into());
    path.symlink_metadata().is_ok_and(|it| (it.ctime(), it.ctime_nsec()) >= since)
}
