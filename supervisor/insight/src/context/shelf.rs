//! The snapshot's files, and the search for those that hold a name.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsStr;
use std::fs::File;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::thread;

use oqx_snapshot::{Mode, RepoPath, Snapshot};

use super::languages::{Language, Layout, Rules};
use super::names::Names;
use super::patience::Patience;
use super::words::{self, LONGEST_NAME};

const LEAST_FOR_A_THREAD: usize = 256;

/// A file's path in the repository, and in the tree.
type Filed = (RepoPath, RepoPath);

/// What is in a snapshot's tree. Nothing else is ever read.
pub(super) struct Shelf {
    root: PathBuf,
    /// In the order of their paths in the repository.
    files: Vec<Filed>,
}

/// A file that holds a name as a whole word.
pub(super) struct Holder {
    pub(super) path: RepoPath,
    pub(super) may_define: bool,
}

/// The holders of each name, in the order of their paths.
#[derive(Default)]
pub(super) struct Found {
    holders: HashMap<String, Vec<Holder>>,
    /// Time ran out, or a file could not be read.
    pub(super) is_short: bool,
}

impl Found {
    pub(super) fn holders(&self, name: &str) -> &[Holder] {
        self.holders.get(name).map_or(&[], Vec::as_slice)
    }

    pub(super) fn holds(&self, path: &RepoPath, name: &str) -> bool {
        self.holders(name).binary_search_by(|holder| holder.path.cmp(path)).is_ok()
    }
}

impl Shelf {
    pub(super) fn new(snapshot: &Snapshot) -> Self {
        let plain = snapshot.manifest().files.iter().filter(|entry| entry.mode != Mode::Link);
        let files = plain.filter_map(|entry| Some((entry.path.clone(), entry.name.clone()?)));
        Self { root: snapshot.tree().into(), files: files.collect() }
    }

    pub(super) fn paths(&self) -> impl Iterator<Item = &RepoPath> {
        self.files.iter().map(|(path, _)| path)
    }

    pub(super) fn has(&self, path: &RepoPath) -> bool {
        self.name_of(path).is_some()
    }

    fn name_of(&self, path: &RepoPath) -> Option<&RepoPath> {
        let at = self.files.binary_search_by(|(its, _)| its.cmp(path)).ok()?;
        Some(&self.files[at].1)
    }

    pub(super) fn read(&self, path: &RepoPath) -> Option<Vec<u8>> {
        let mut bytes = Vec::new();
        self.read_into(self.name_of(path)?, &mut bytes).map(|()| bytes)
    }

    fn read_into(&self, name: &RepoPath, bytes: &mut Vec<u8>) -> Option<()> {
        bytes.clear();
        let file = File::open(self.root.join(OsStr::from_bytes(name.as_bytes()))).ok()?;
        // Through `take`, it does not first ask for the file's size and position.
        file.take(u64::MAX).read_to_end(bytes).ok().map(drop)
    }

    /// One pass over the files of the languages that are wanted, on every core.
    pub(super) fn search(
        &self,
        names: &BTreeSet<String>,
        is_wanted: impl Fn(&Rules) -> bool,
        patience: &Patience,
    ) -> Found {
        let mut found = Found::default();
        if names.is_empty() {
            return found;
        }
        let wanted = |(path, _): &&Filed| Language::of(path).is_some_and(|it| is_wanted(it.rules));
        let (files, finder) = (Vec::from_iter(self.files.iter().filter(wanted)), Names::new(names));
        let search = |files| self.search_in(files, (&finder, names.len()), patience);
        let cores = thread::available_parallelism().map_or(1, usize::from);
        let mut shares = files.chunks(files.len().div_ceil(cores).max(LEAST_FOR_A_THREAD));
        let own = shares.next().unwrap_or_default();
        thread::scope(|threads| {
            let others = Vec::from_iter(shares.map(|share| threads.spawn(move || search(share))));
            let others = others.into_iter().map(|it| it.join().expect("a search does not panic"));
            for (holders, is_short) in [search(own)].into_iter().chain(others) {
                found.is_short |= is_short;
                for (name, holders) in names.iter().zip(holders) {
                    found.holders.entry(name.clone()).or_default().extend(holders);
                }
            }
        });
        found
    }

    /// The holders of each of `count` names, and whether a file went unread.
    fn search_in(
        &self,
        files: &[&Filed],
        (names, count): (&Names<'_>, usize),
        patience: &Patience,
    ) -> (Vec<Vec<Holder>>, bool) {
        let mut holders = Vec::from_iter((0..count).map(|_| Vec::new()));
        let (mut bytes, mut is_short) = (Vec::new(), false);
        for (path, name) in files {
            if patience.is_over() || self.read_into(name, &mut bytes).is_none() {
                is_short = true;
                continue;
            }
            names.find(&bytes, |number, at| {
                note(&mut holders[number], path, &bytes[..at.start], &bytes[at.end..]);
            });
        }
        (holders, is_short)
    }
}

/// Notes one hit, which lies between `before` and `after`.
fn note(holders: &mut Vec<Holder>, path: &RepoPath, before: &[u8], after: &[u8]) {
    if holders.last().is_none_or(|holder| holder.path != *path) {
        holders.push(Holder { path: path.clone(), may_define: false });
    }
    if let Some(holder) = holders.last_mut().filter(|holder| !holder.may_define) {
        let before = &before[before.len().saturating_sub(LONGEST_NAME)..];
        let before = &before[memchr::memrchr(b'\n', before).map_or(0, |end| end + 1)..];
        let after = &after[..after.len().min(LONGEST_NAME)];
        let after = &after[..memchr::memchr(b'\n', after).unwrap_or(after.len())];
        let [before, after] = [before, after].map(String::from_utf8_lossy);
        let is_global =
            Language::of(path).is_some_and(|it| matches!(it.rules.layout, Layout::Global));
        holder.may_define = words::may_define(&before, &after, is_global);
    }
}
