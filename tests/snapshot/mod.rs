//! `oqx snapshot`, and the library behind it, on real repositories.

mod accounts;
mod against_git;
mod contents;
mod faults;
mod files;
mod hiding;
mod inert;
mod lfs;
mod masks;
mod pending;
mod remotes;
mod repositories;
mod scopes;
mod settings;
mod short;

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::Command;

use oqx_snapshot::{Account, ContentId, FileChange, Manifest, RepoPath, State, Unsent};

use crate::support::{Outcome, Repo, Run, World, secrets};

/// What one run of `oqx snapshot` wrote.
struct Taken {
    out: PathBuf,
    manifest: Manifest,
    diff: String,
    outcome: Outcome,
}

impl Taken {
    /// Runs `oqx snapshot`, which must succeed and write nothing but plain files.
    #[track_caller]
    fn by(world: &World, mut oqx: Command, args: &[&str]) -> Self {
        let out = world.path(secrets::canary());
        let outcome = oqx.arg("snapshot").args(args).arg("--out").arg(&out).run().exits(0);
        for path in walk(&out) {
            let file = out.join(&path).symlink_metadata().unwrap();
            assert!(file.is_file() && file.nlink() == 1, "{path:?} is not a plain file");
        }
        let manifest = serde_json::from_slice(&fs::read(out.join("manifest.json")).unwrap());
        let diff = String::from_utf8_lossy(&fs::read(out.join("change.diff")).unwrap()).into();
        Self { out, manifest: manifest.unwrap(), diff, outcome }
    }

    fn changed(&self) -> Vec<String> {
        self.manifest.changes.iter().map(|change| change.path.to_string()).collect()
    }

    #[track_caller]
    fn change(&self, path: &str) -> &FileChange {
        let found = self.manifest.changes.iter().find(|one| one.path == RepoPath::new(path));
        found.unwrap_or_else(|| panic!("{path} is not among {:?}", self.changed()))
    }

    #[track_caller]
    fn unsent(&self, path: &str) -> Option<Unsent> {
        self.change(path).unsent
    }

    fn is_complete(&self) -> bool {
        self.manifest.changes.iter().all(|change| change.account() != Account::Uncovered)
    }

    #[track_caller]
    fn account(&self, path: &str) -> Account {
        self.change(path).account()
    }

    #[track_caller]
    fn state(&self, path: &str) -> State {
        self.manifest.find(path).unwrap_or_else(|| panic!("{path} is not listed")).state
    }

    #[track_caller]
    fn file(&self, name: &str) -> String {
        fs::read_to_string(self.out.join("tree").join(name)).unwrap()
    }

    /// Whether the text is anywhere in what was written or printed.
    fn shows(&self, text: &str) -> bool {
        let holds = |bytes: &Vec<u8>| String::from_utf8_lossy(bytes).contains(text);
        contents_of(&self.out).values().any(holds) || self.outcome.mentions(text)
    }

    fn after(&self) -> ContentId {
        self.manifest.after
    }
}

#[track_caller]
fn take(world: &World, args: &[&str]) -> Taken {
    Taken::by(world, world.oqx(), args)
}

/// Runs `oqx snapshot`, which must fail and leave nothing behind.
#[track_caller]
fn refused(world: &World, args: &[&str]) -> Outcome {
    let out = world.path("refused");
    let outcome = world.oqx().arg("snapshot").args(args).arg("--out").arg(&out).run().exits(2);
    assert!(!out.exists(), "a failed run left its folder");
    outcome
}

/// A world whose repository has one commit, on `main`.
fn started() -> (World, Repo) {
    let world = World::new();
    let repo = world.repo();
    repo.write("app.py", "one\ntwo\n").commit("Start");
    (world, repo)
}

/// Makes `repo/` a clone of `origin`.
fn clone(world: &World, origin: &Repo, options: &[&str]) -> Repo {
    let (repo, url) = (Repo::at(world.path("repo")), format!("file://{}", origin.path().display()));
    repo.git([&["clone", "--quiet"], options, &[&url, "."]].concat());
    repo
}

/// Everything under a folder but folders, by relative path.
fn walk(root: &Path) -> Vec<PathBuf> {
    let (mut found, mut folders) = (Vec::new(), vec![root.to_owned()]);
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
            if entry.file_type().unwrap().is_dir() {
                folders.push(entry.path());
            } else {
                found.push(entry.path().strip_prefix(root).unwrap().to_owned());
            }
        }
    }
    found
}

fn contents_of(root: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    walk(root).into_iter().map(|path| (path.clone(), fs::read(root.join(path)).unwrap())).collect()
}

fn chmod(path: impl AsRef<Path>, mode: u32) {
    fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
}

/// Writes a shell script under the world's root, and gives its path.
fn script(world: &World, name: &str, body: &str) -> String {
    let path = world.write(name, format!("#!/bin/sh\nPATH=/usr/bin:/bin\n{body}\n"));
    chmod(&path, 0o755);
    path.display().to_string()
}

/// Lines that are all different, and different for each label.
fn lines(label: &str, count: usize) -> String {
    (1..=count).map(|line| format!("{label} line {line}\n")).collect()
}

/// Bytes that nobody would take for text.
fn binary(seed: u8) -> Vec<u8> {
    (0..=255).cycle().take(2001).map(|byte: u8| byte.wrapping_mul(seed | 1)).collect()
}

/// A PNG's first bytes, and then anything.
fn png(seed: u8) -> Vec<u8> {
    [b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", &binary(seed)[..]].concat()
}

fn utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

/// Runs git with this input, and gives its output.
fn git_with(repo: &Repo, args: &[&str], input: impl AsRef<[u8]>) -> String {
    repo.command().args(args).run_with(input.as_ref()).exits(0).stdout.trim_end().into()
}
