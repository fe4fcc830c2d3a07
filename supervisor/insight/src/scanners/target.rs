//! A changed file, and what the change did to it.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::ops::RangeInclusive;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::sync::Arc;
use std::{fs, io};

use bstr::ByteSlice;
use oqx_snapshot::{Entry, Hunk, LineKind, Mode, RepoPath, Snapshot};

use super::kinds::{Kind, parts};

pub(super) struct Target {
    /// Among the manifest's changes.
    pub(super) index: usize,
    pub(super) path: RepoPath,
    pub(super) old_path: Option<RepoPath>,
    /// Its path in the snapshot's tree, which any file system takes.
    pub(super) name: PathBuf,
    /// Redacted.
    pub(super) text: Vec<u8>,
    pub(super) added: BTreeSet<u32>,
    /// The lines that were removed, under the number of the line that now follows them.
    pub(super) removed: BTreeMap<u32, Vec<u8>>,
}

/// The files to give a scanner, each with the kind that it takes it for.
pub(super) type Taken = [(Kind, Arc<Target>)];

/// The Terraform files of some folders, by folder and path.
pub(super) type Neighbours = BTreeMap<String, Vec<(RepoPath, Vec<u8>)>>;

impl Target {
    pub(super) fn read(snapshot: &Snapshot, index: usize) -> io::Result<Self> {
        let file = &snapshot.manifest().changes[index];
        let entry = snapshot.manifest().get(&file.path).ok_or(io::ErrorKind::NotFound)?;
        let (name, text) = read(snapshot, entry)?;
        let (added, removed) = edits(&file.hunks);
        let (path, old_path) = (file.path.clone(), file.old_path.clone());
        Ok(Self { index, path, old_path, name, text, added, removed })
    }

    /// Whether one of these lines is added, or one was removed from between them.
    pub(super) fn is_edited_in(&self, lines: &RangeInclusive<u32>) -> bool {
        let mut gaps = self.removed.range(lines.clone());
        self.added.range(lines.clone()).next().is_some() || gaps.any(|(at, _)| at != lines.start())
    }

    /// Its text before the change.
    pub(super) fn old_text(&self) -> Vec<u8> {
        let mut old = Vec::new();
        for (number, line) in (1..).zip(self.text.lines_with_terminator().chain([&b""[..]])) {
            old.extend(self.removed.get(&number).into_iter().flatten());
            if !self.added.contains(&number) {
                old.extend(line);
            }
        }
        old
    }
}

/// A Terraform file means little without the others in its folder.
pub(super) fn terraform_beside(snapshot: &Snapshot, taken: &Taken) -> Neighbours {
    let terraform = taken.iter().filter(|(kind, _)| *kind == Kind::Terraform);
    let mut folders: Neighbours =
        terraform.map(|(_, it)| (parts(&it.path).0, Vec::new())).collect();
    if folders.is_empty() {
        return folders;
    }
    for entry in snapshot.manifest().files.iter().filter(|entry| entry.mode != Mode::Link) {
        if Kind::Terraform.has(&entry.path, None)
            && let Some(folder) = folders.get_mut(&parts(&entry.path).0)
            && let Ok((_, text)) = read(snapshot, entry)
        {
            folder.push((entry.path.clone(), text));
        }
    }
    folders
}

fn read(snapshot: &Snapshot, entry: &Entry) -> io::Result<(PathBuf, Vec<u8>)> {
    let name = entry.name.as_ref().ok_or(io::ErrorKind::NotFound)?;
    let name = PathBuf::from(OsStr::from_bytes(name.as_bytes()));
    let text = fs::read(snapshot.tree().join(&name))?;
    Ok((name, text))
}

fn edits(hunks: &[Hunk]) -> (BTreeSet<u32>, BTreeMap<u32, Vec<u8>>) {
    let (mut added, mut removed) = (BTreeSet::new(), BTreeMap::<_, Vec<u8>>::new());
    for hunk in hunks {
        let mut next = hunk.new_start + u32::from(hunk.new_lines == 0);
        for line in &hunk.lines {
            match line.kind {
                LineKind::Added => added.extend(line.new),
                LineKind::Removed => removed.entry(next).or_default().extend(line.bytes.iter()),
                LineKind::Context => {}
            }
            next = line.new.map_or(next, |number| number + 1);
        }
    }
    (added, removed)
}
