//! A real git repository, made without the settings of whoever runs the tests.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::Run;

#[derive(Clone, Debug)]
pub(crate) struct Repo {
    path: PathBuf,
}

impl Repo {
    /// Makes `path` a repository on the branch `main`, with no commit.
    pub(crate) fn init(path: impl Into<PathBuf>) -> Self {
        let repo = Self::at(path);
        fs::create_dir_all(&repo.path).unwrap();
        repo.git(["init", "--quiet", "--initial-branch=main"]);
        repo
    }

    /// A repository that exists already, such as a clone or a linked work tree.
    pub(crate) fn at(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into() }
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// Writes a file of the work tree, and makes its folders.
    pub(crate) fn write(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) -> &Self {
        write(&self.path.join(name), content.as_ref());
        self
    }

    /// Commits the whole work tree, past any hook, and returns the commit's id.
    pub(crate) fn commit(&self, message: &str) -> String {
        self.git(["add", "--all"]);
        self.git(["commit", "--quiet", "--no-verify", "--allow-empty", "--message", message]);
        self.git(["rev-parse", "HEAD"])
    }

    /// Runs git, which must succeed, and returns its output without the final line break.
    #[track_caller]
    pub(crate) fn git(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> String {
        self.command().args(args).run().exits(0).stdout.trim_end().to_owned()
    }

    /// `git` in this repository, for a call that may fail or that needs input.
    pub(crate) fn command(&self) -> Command {
        let mut git = Command::new(which::which("git").expect("the tests need git"));
        git.env_clear().envs(GIT_ENV).env("PATH", "/usr/bin:/bin").current_dir(&self.path);
        // The repository may have been handed to the ordinary user.
        git.args(["-c", "safe.directory=*"]);
        git
    }
}

pub(super) const GIT_ENV: [(&str, &str); 5] = [
    ("GIT_CONFIG_NOSYSTEM", "1"),
    ("GIT_AUTHOR_NAME", "Test"),
    ("GIT_AUTHOR_EMAIL", "test@example.invalid"),
    ("GIT_COMMITTER_NAME", "Test"),
    ("GIT_COMMITTER_EMAIL", "test@example.invalid"),
];

pub(super) fn write(path: &Path, content: &[u8]) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}
