//! The private folder that holds one review's snapshot and its agents' homes.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use nix::libc::fsblkcnt_t;
use nix::sys::statvfs::statvfs;
use oqx_report::Reason;
use oqx_runner::{Home, remove_all};
use oqx_state::settings::make_private;

use crate::clearing::{clear, is_large, leave_to_another_process};

const FOLDER: &str = "snapshots";
const ROOM: &str = "room";
const WORK: &str = "work";
const TREE: &str = "tree";
const FEW_BLOCKS: fsblkcnt_t = 64;
/// With fewer free, the run's records may need the room that the tree takes.
const BLOCKS_TO_SPARE: fsblkcnt_t = 1 << 16;

/// Removed when its last clone is dropped. If oqx is killed first, the next run finds it unlocked
/// and removes it.
#[derive(Clone)]
pub(crate) struct Workspace(Arc<Folder>);

struct Folder {
    path: PathBuf,
    lock: File,
}

impl Workspace {
    pub(crate) fn create(state: &Path) -> io::Result<Self> {
        let all = state.join(FOLDER);
        make_private(&all)?;
        let all = all.canonicalize()?;
        // Held so that no other review finds this workspace between its making and its locking.
        let _turn = take_turn(&all)?;
        let path = all.join(format!("{:016x}", rand::random::<u64>()));
        make_private(&path.join(ROOM))?;
        let lock = File::open(&path)?;
        lock.lock()?;
        Ok(Self(Arc::new(Folder { path, lock })))
    }

    /// A folder that holds the snapshot's folder and nothing else, so that `ls ..` is harmless.
    pub(crate) fn room(&self) -> PathBuf {
        self.0.path.join(ROOM)
    }

    pub(crate) fn snapshot_folder(&self) -> PathBuf {
        self.room().join(WORK)
    }

    pub(crate) fn tree(&self) -> PathBuf {
        self.snapshot_folder().join(TREE)
    }

    /// This folder, the one that holds every review's, and oqx's state folder.
    pub(crate) fn own_folders(&self) -> impl Iterator<Item = &Path> {
        self.0.path.ancestors().take(3)
    }

    /// An agent that cannot write to its home seldom says why.
    pub(crate) fn explain(&self, mut reason: Reason) -> Reason {
        if has_blocks(&self.0.path, FEW_BLOCKS) == Ok(false) {
            reason.message += &format!("; the disk is full at {}", self.0.path.display());
        }
        reason
    }

    /// A new, empty home for one agent.
    pub(crate) fn home(&self) -> io::Result<Home> {
        Home::inside(&self.0.path)
    }
}

/// Removes the snapshots and the fetched repositories that killed runs left.
pub(crate) fn sweep(state: &Path) {
    drop(abandoned(&state.join(FOLDER)));
    oqx_snapshot::sweep_mirrors(state);
}

fn has_blocks(folder: &Path, free: fsblkcnt_t) -> nix::Result<bool> {
    statvfs(folder).map(|disk| disk.blocks_available() >= free)
}

fn take_turn(all: &Path) -> io::Result<File> {
    let turn = File::open(all)?;
    turn.lock()?;
    Ok(turn)
}

fn abandoned(all: &Path) -> io::Result<Vec<Folder>> {
    let _turn = take_turn(all)?;
    let claim = |path: PathBuf| {
        let lock = File::open(&path).ok()?;
        lock.try_lock().ok()?;
        Some(Folder { path, lock })
    };
    let is_folder = |entry: &fs::DirEntry| entry.file_type().is_ok_and(|kind| kind.is_dir());
    let folders = fs::read_dir(all)?.flatten().filter(is_folder);
    Ok(folders.filter_map(|folder| claim(folder.path())).collect())
}

impl Drop for Folder {
    fn drop(&mut self) {
        let tree = self.path.join(ROOM).join(WORK).join(TREE);
        let can_wait = has_blocks(&self.path, BLOCKS_TO_SPARE) == Ok(true) && is_large(&tree);
        if can_wait && leave_to_another_process(&self.path, &self.lock).is_ok() {
            return;
        }
        clear(&tree);
        _ = remove_all(&self.path);
    }
}
