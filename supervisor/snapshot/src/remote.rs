//! Fetches a branch or a pull request into a bare repository of oqx's own.
//!
//! All that is taken from the user's repository is the remote's URL. Credential helpers, SSH
//! commands and URL rewriting come from the user's global git config.

use std::fs::{self, DirBuilder, File};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::Path;
use std::time::Duration;

use tempfile::TempDir;

use crate::base::{GIVEN, REMOTE_DEFAULT, Target};
use crate::git::{self, Algorithm, Git, Process};
use crate::limits::FETCH_TIME;
use crate::{Error, Options, Repository};

const FOLDER: &str = "remotes";
const PREFIX: &str = "oqx-fetch-";

/// A bare repository that lasts as long as one change.
#[derive(Debug)]
pub(crate) struct Mirror {
    pub(crate) git: Git,
    /// The commit that was asked for.
    pub(crate) head: String,
    remote: String,
    url: String,
    pull_request: Option<u64>,
    _folder: TempDir,
    /// Tells other runs that the folder is in use.
    _lock: File,
}

impl Mirror {
    /// `name` is `BRANCH` or `REMOTE/BRANCH`.
    pub(crate) fn of_branch(
        repo: &Repository,
        name: &str,
        options: &Options,
    ) -> Result<Self, Error> {
        let (first, _) = name.split_once('/').unwrap_or_default();
        let remote = repo.config.remote(&[first, "origin"]);
        let remote = remote.ok_or_else(|| Error::UnknownRevision(name.into()))?;
        let mut mirror = Self::new(repo, remote, options)?;
        mirror.head = mirror.fetch_branch(name)?;
        Ok(mirror)
    }

    pub(crate) fn of_pull_request(
        repo: &Repository,
        number: u64,
        options: &Options,
    ) -> Result<Self, Error> {
        let what = format!("pull request #{number}");
        // In a fork, pull requests are on the remote that is usually called `upstream`.
        let Some(remote) = repo.config.remote(&["upstream", "origin"]) else {
            return Err(Error::Fetch { what, cause: "this repository has no remote".into() });
        };
        let mut mirror = Self::new(repo, remote, options)?;
        mirror.head = mirror.fetch(&format!("refs/pull/{number}/head"), &what)?;
        mirror.pull_request = Some(number);
        Ok(mirror)
    }

    /// The branch that the fetched commit is headed for.
    pub(crate) fn target(&self, repo: &Repository, given: Option<&str>) -> Result<Target, Error> {
        if let Some(name) = given {
            let tip = match repo.git.resolve(name, "commit")? {
                Some(tip) if self.git.resolve(&tip, "commit")?.is_some() => tip,
                Some(tip) => self.fetch(&tip, name)?,
                None => self.fetch_branch(name)?,
            };
            return Ok(Target { tip, name: name.into(), role: GIVEN });
        }
        let remote = &self.remote;
        if let Some(branch) = self.ask_gh() {
            let tip = self.fetch(&format!("refs/heads/{branch}"), &branch)?;
            let role = "the pull request's base, as gh gives it";
            return Ok(Target { tip, name: format!("{remote}/{branch}"), role });
        }
        for source in ["HEAD", "refs/heads/main", "refs/heads/master"] {
            let name = format!("{remote}/{}", source.trim_start_matches("refs/heads/"));
            match self.fetch(source, &name) {
                Err(Error::Fetch { .. }) => {}
                tip => return Ok(Target { tip: tip?, name, role: REMOTE_DEFAULT }),
            }
        }
        Err(Error::NoBase(format!("{remote} has no default branch; name one with --base")))
    }

    fn new(repo: &Repository, remote: &str, options: &Options) -> Result<Self, Error> {
        let parent = options.state_dir.as_ref().map(|state| state.join(FOLDER));
        let (folder, lock) = new_folder(&parent.unwrap_or_else(std::env::temp_dir))?;
        let mut git = Git { cancel: options.cancel.clone(), ..Git::new(folder.path()) };
        let format = match repo.algorithm {
            Algorithm::Sha1 => "--object-format=sha1",
            Algorithm::Sha256 => "--object-format=sha256",
        };
        git.env.push(("GIT_DIR", folder.path().into()));
        git.start(&["init", "--quiet", "--bare", "--template=", format])?.output()?;
        // Borrowing the user's objects keeps the fetch small, but only whole history can be lent.
        if !repo.is_shallow && !repo.config.is_partial_clone() {
            repo.git.lend_objects(&folder.path().join("objects"))?;
        }
        let url = repo.config.get(&format!("remote.{remote}.url")).unwrap_or_default();
        let url = match repo.root().join(url) {
            path if !url.contains(':') && path.exists() => path.to_string_lossy().into_owned(),
            _ => url.into(),
        };
        let (head, remote) = (String::new(), remote.into());
        Ok(Self { git, head, remote, url, pull_request: None, _folder: folder, _lock: lock })
    }

    fn fetch_branch(&self, name: &str) -> Result<String, Error> {
        let branch = name.strip_prefix(&format!("{}/", self.remote)).unwrap_or(name);
        let source = format!("refs/heads/{branch}");
        // This keeps out `:` and `*`, which would change the meaning of the fetch.
        match self.git.ask(&["check-ref-format", &source])? {
            Some(_) => self.fetch(&source, &format!("the branch {branch:?}")),
            None => Err(Error::UnknownRevision(name.into())),
        }
    }

    fn fetch(&self, source: &str, what: &str) -> Result<String, Error> {
        let mut git = self.git.clone();
        // Any other protocol is a program that the URL names.
        git.env.push(("GIT_ALLOW_PROTOCOL", "file:git:http:https:ssh".into()));
        // A URL may hold a password, and other users can see a command line.
        git.env.push(("OQX_REMOTE_URL", self.url.clone().into()));
        let refspec = format!("+{source}:refs/oqx/fetched");
        let fetch = git.start(&[
            "--config-env=remote.oqx.url=OQX_REMOTE_URL",
            "fetch",
            "--quiet",
            "--no-tags",
            "--no-recurse-submodules",
            "--no-auto-gc",
            "--update-shallow",
            "oqx",
            &refspec,
        ])?;
        let failed = |cause| Error::Fetch { what: format!("{what} from {}", self.remote), cause };
        match fetch.with_patience(FETCH_TIME).output() {
            Ok(_) => self.git.commit("refs/oqx/fetched"),
            Err(Error::Git { cause, .. }) => Err(failed(cause)),
            Err(Error::Stalled(_)) => Err(failed(format!("it took over {FETCH_TIME:?}"))),
            Err(error) => Err(error),
        }
    }

    /// The pull request's base branch, if `gh` is installed and knows it.
    fn ask_gh(&self) -> Option<String> {
        let mut gh = git::program("gh");
        gh.args(["pr", "view", &self.pull_request?.to_string(), "--json", "baseRefName"]);
        gh.env("GH_REPO", &self.url).env("GH_PROMPT_DISABLED", "1").current_dir(&self.git.dir);
        let output =
            Process::start(gh, "gh".into(), self.git.cancel.clone()).ok()?.output().ok()?;
        let answer: serde_json::Value = serde_json::from_slice(&output).ok()?;
        Some(answer["baseRefName"].as_str().filter(|name| !name.contains([':', '*']))?.into())
    }
}

fn new_folder(parent: &Path) -> Result<(TempDir, File), Error> {
    let make = || {
        DirBuilder::new().recursive(true).mode(0o700).create(parent)?;
        sweep_all(parent);
        let private = fs::Permissions::from_mode(0o700);
        let mut builder = tempfile::Builder::new();
        let folder = builder.prefix(PREFIX).permissions(private).tempdir_in(parent)?;
        let lock = File::open(folder.path())?;
        lock.lock()?;
        Ok((folder, lock))
    };
    make().map_err(Error::writing(parent))
}

/// Removes the fetched repositories that killed runs left in oqx's state folder.
pub fn sweep_mirrors(state: &Path) {
    sweep_all(&state.join(FOLDER));
}

fn sweep_all(parent: &Path) {
    fs::read_dir(parent).into_iter().flatten().flatten().for_each(|entry| _ = sweep(&entry));
}

/// Removes a folder that a killed run left. A new, empty one may be about to be locked.
fn sweep(entry: &fs::DirEntry) -> Option<()> {
    let name = entry.file_name();
    let facts = name.as_bytes().starts_with(PREFIX.as_bytes()).then(|| entry.metadata())?.ok()?;
    let is_old = facts.modified().ok()?.elapsed().ok()? > Duration::from_secs(60);
    if facts.is_dir() && (is_old || entry.path().join("HEAD").exists()) {
        File::open(entry.path()).ok()?.try_lock().ok()?;
        fs::remove_dir_all(entry.path()).ok()?;
    }
    Some(())
}
