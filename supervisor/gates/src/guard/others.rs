//! The repositories of which no copy was kept: those that the command made, and submodules.
//!
//! `git status` enters every repository that the index names, and acts on its settings.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use oqx_snapshot::Repository;
use oqx_state::text_file;

use super::config::is_plain;
use super::{CONFIG, GUARDED};

const LARGEST_FILE: u64 = 64 << 10;
const LARGEST_INDEX: u64 = 64 << 20;
/// The mode of a submodule, as the index spells it.
const GITLINK: [u8; 4] = 0o160_000_u32.to_be_bytes();

/// The entries of a git folder that were written `since`, and that could have git start a program.
pub(super) fn planted(folder: &Path, since: Timestamp) -> Vec<PathBuf> {
    let hooks =
        fs::read_dir(folder.join("hooks")).into_iter().flatten().flatten().map(|it| it.path());
    let hooks = hooks.filter(|hook| hook.extension().is_none_or(|ending| ending != "sample"));
    let is_harmless = |path: &PathBuf| {
        let is_plain = || text_file::read(path, LARGEST_FILE).is_ok_and(|text| is_plain(&text));
        path.symlink_metadata()
            .is_ok_and(|it| it.is_dir() || it.is_file() && path.ends_with(CONFIG) && is_plain())
    };
    // A link in the place of `hooks` comes first, and what it leads to is not ours to move.
    let own_hooks = hooks.filter(|_| !folder.join("hooks").is_symlink());
    let entries = GUARDED.iter().map(|name| folder.join(name)).chain(own_hooks);
    entries.filter(|path| has_changed(path, since) && !is_harmless(path)).collect()
}

/// The repositories that the one at `top` names. git is asked only if it may name any.
pub(super) fn nested(top: &Path, folder: &Path, since: Timestamp) -> Vec<PathBuf> {
    let index = folder.join("index");
    let has_links = |bytes: Vec<u8>| memchr::memmem::find(&bytes, &GITLINK).is_some();
    let may_name_any = index.is_file()
        && (has_changed(&index, since)
            || text_file::read_bytes(&index, LARGEST_INDEX).map_or(true, has_links));
    // What git cannot list, it will not enter either.
    let listed = may_name_any.then(|| Repository::open(top).and_then(|it| it.nested()).ok());
    listed.flatten().unwrap_or_default()
}

/// No program can set this time back.
fn has_changed(path: &Path, since: Timestamp) -> bool {
    let since = (since.as_second(), since.subsec_nanosecond().into());
    path.symlink_metadata().is_ok_and(|it| (it.ctime(), it.ctime_nsec()) >= since)
}
