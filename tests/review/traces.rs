//! What a review could leave behind.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::World;

pub(super) const SNAPSHOTS: &str = "home/.local/state/oqx/snapshots";

pub(crate) fn snapshots(world: &World) -> usize {
    fs::read_dir(world.path(SNAPSHOTS)).map_or(0, Iterator::count)
}

/// The processes that work in this world, found by their working folder.
pub(crate) fn processes(world: &World) -> usize {
    working_in(world.root()).count()
}

/// Their folders in `/proc`.
pub(crate) fn working_in(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let all = fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.path());
    all.filter(move |it| it.join("cwd").read_link().is_ok_and(|cwd| cwd.starts_with(folder)))
}

pub(super) fn fingerprint(path: &Path) -> Vec<(String, Vec<u8>)> {
    if !path.is_dir() {
        return vec![(path.display().to_string(), fs::read(path).unwrap())];
    }
    let mut files: Vec<_> =
        fs::read_dir(path).unwrap().flat_map(|it| fingerprint(&it.unwrap().path())).collect();
    files.sort();
    files
}
