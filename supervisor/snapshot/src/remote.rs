//! Fetches what a repository lacks into a bare repository of oqx's own.
//!
//! All that is taken from the user's repository is the remote's URL. Credential helpers, SSH
//! commands and URL rewriting come from the user's global git config, except inside git's own push.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fmt;
use std::fs::{self, DirBuilder, File};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::Path;
use std::time::Duration;

use bstr::ByteSlice;
use tempfile::TempDir;

use crate::git::{Algorithm, Git, Oid, Process, as_lines};
use crate::limits::{FETCH_TIME, LISTING_TIME, SETTINGS_BYTES};
use crate::published::{REMOTE_DEFAULT, Target};
use crate::team::Whereabouts;
use crate::{Error, Options, Repository, TeamFile};

const FOLDER: &str = "remotes";
const PREFIX: &str = "oqx-fetch-";
const ALTERNATES: &str = "GIT_ALTERNATE_OBJECT_DIRECTORIES";

/// A change that a forge keeps under a number.
#[derive(Clone, Copy)]
pub(crate) enum Proposal {
    PullRequest(u64),
    MergeRequest(u64),
}

impl fmt::Display for Proposal {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::PullRequest(number) => write!(out, "pull request #{number}"),
            Self::MergeRequest(number) => write!(out, "merge request !{number}"),
        }
    }
}

/// A bare repository that lasts as long as one change.
#[derive(Debug)]
pub(crate) struct Mirror {
    git: Git,
    remote: String,
    url: String,
    _folder: TempDir,
    /// Tells other runs that the folder is in use.
    _lock: File,
}

impl Mirror {
    /// `name` is `BRANCH` or `REMOTE/BRANCH`.
    pub(crate) fn for_branch(
        repo: &Repository,
        name: &str,
        options: &Options,
    ) -> Result<Self, Error> {
        let (first, _) = name.split_once('/').unwrap_or_default();
        let remote = repo.config.remote(&[first, "origin"]);
        Self::new(repo, remote.ok_or_else(|| Error::UnknownRevision(name.into()))?, options)
    }

    pub(crate) fn for_proposal(
        repo: &Repository,
        proposal: Proposal,
        options: &Options,
    ) -> Result<Self, Error> {
        // In a fork, proposals are on the remote that is usually called `upstream`.
        let Some(remote) = repo.config.remote(&["upstream", "origin"]) else {
            let cause = "this repository has no remote".into();
            return Err(Error::Fetch { what: proposal.to_string(), cause });
        };
        Self::new(repo, remote, options)
    }

    pub(crate) fn for_missing_objects(repo: &Repository, options: &Options) -> Result<Self, Error> {
        Self::new(repo, repo.config.promisor().unwrap_or("origin"), options)
    }

    /// For a push that git has begun, and so has run whatever the repository's config names.
    pub(crate) fn for_running_push(
        repo: &Repository,
        remote: &str,
        url: &str,
        options: &Options,
    ) -> Result<Self, Error> {
        let mirror = Self::at(repo, remote, url, options)?;
        let config = repo.git.start(&["rev-parse", "--git-path", "config"])?.output()?;
        let config = repo.git.printed_path(&config);
        let include = ["config".as_ref(), "include.path".as_ref(), config.as_os_str()];
        mirror.git.start(&include)?.output()?;
        Ok(mirror)
    }

    /// The ids of the remote's branches and tags.
    pub(crate) fn list_tips(&self) -> Result<Vec<String>, Error> {
        let list = ["ls-remote", "--heads", "--tags", "oqx"];
        let listed = self.contact(&list, Vec::new(), "the list of branches", LISTING_TIME)?;
        let ids = listed.lines().filter_map(|line| Oid::parse(line.fields().next()?));
        Ok(ids.map(|id| id.to_string()).collect())
    }

    /// The commits of all its branches, without their files.
    pub(crate) fn fetch_commits(&self) -> Result<(), Error> {
        let args = ["--filter=tree:0", "oqx", "+refs/heads/*:refs/oqx/heads/*"];
        self.run_fetch(&args, Vec::new(), "the branches")
    }

    /// The settings on the remote's default branch. Its history and large files stay away.
    pub(crate) fn fetch_default_team(&self) -> Result<TeamFile, Error> {
        let filter = format!("--filter=blob:limit={}", SETTINGS_BYTES + 1);
        let fetch = |source: &str| {
            let args = ["--depth=1", &filter, "oqx", &format!("+{source}:refs/oqx/fetched")];
            self.run_fetch(&args, Vec::new(), "the default branch")
        };
        // A bare repository's `HEAD` may name a branch that was never pushed.
        fetch("HEAD").or_else(|error| {
            fetch("refs/heads/main").or_else(|_| fetch("refs/heads/master")).map_err(|_| error)
        })?;
        let fetched = Repository::locate(self.git.clone())?;
        fetched.team_in(fetched.settings_in(Some("refs/oqx/fetched"))?.as_ref(), Whereabouts::Base)
    }

    pub(crate) fn remote(&self) -> &str {
        &self.remote
    }

    pub(crate) fn fetch_branch(&self, name: &str) -> Result<String, Error> {
        let branch = name.strip_prefix(&format!("{}/", self.remote)).unwrap_or(name);
        let source = format!("refs/heads/{branch}");
        // This keeps out `:` and `*`, which would change the meaning of the fetch.
        match self.git.ask(&["check-ref-format", &source])? {
            Some(_) if Oid::parse(name.as_bytes()).is_some() => self.fetch(name, name),
            Some(_) => self.fetch(&source, &format!("the branch {branch:?}")),
            None => Err(Error::UnknownRevision(name.into())),
        }
    }

    pub(crate) fn fetch_proposal(&self, proposal: Proposal) -> Result<String, Error> {
        let source = match proposal {
            Proposal::PullRequest(number) => format!("refs/pull/{number}/head"),
            Proposal::MergeRequest(number) => format!("refs/merge-requests/{number}/head"),
        };
        self.fetch(&source, &proposal.to_string())
    }

    /// A base that the user names, with all its history.
    pub(crate) fn fetch_base(&self, repo: &Repository, name: &str) -> Result<String, Error> {
        match repo.git.resolve(name, "commit")? {
            Some(tip) if self.git.resolve(&tip, "commit")?.is_some() => Ok(tip),
            Some(tip) => self.fetch(&tip, name),
            None => self.fetch_branch(name),
        }
    }

    /// The branch that a proposal is headed for, if the forge's own program can say.
    pub(crate) fn fetch_base_of(&self, proposal: Proposal) -> Result<Option<Target>, Error> {
        let Proposal::PullRequest(number) = proposal else { return Ok(None) };
        let Some(branch) = self.ask_gh(number) else { return Ok(None) };
        let tip = self.fetch(&format!("refs/heads/{branch}"), &branch)?;
        let role = "the pull request's base, as gh gives it";
        Ok(Some(Target { tip, name: format!("{}/{branch}", self.remote), role }))
    }

    pub(crate) fn fetch_default(&self) -> Result<Option<Target>, Error> {
        for source in ["HEAD", "refs/heads/main", "refs/heads/master"] {
            let name = format!("{}/{}", self.remote, source.trim_start_matches("refs/heads/"));
            match self.fetch(source, &name) {
                Err(Error::Fetch { .. }) => {}
                tip => return Ok(Some(Target { tip: tip?, name, role: REMOTE_DEFAULT })),
            }
        }
        Ok(None)
    }

    /// What a shallow clone has cut off under `tip`, as far as the remote still has it.
    pub(crate) fn fetch_history_under(&self, repo: &Repository, tip: &str) -> Result<(), Error> {
        let oldest = repo.git.text(&["rev-list", "--max-parents=0", tip, "--"])?;
        for commit in oldest.unwrap_or_default().lines() {
            match self.fetch(commit, commit) {
                Ok(_) | Err(Error::Fetch { .. }) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    /// Blobs, or trees without their blobs.
    pub(crate) fn fetch_objects(&self, objects: &[Oid]) -> Result<(), Error> {
        let args = ["--no-write-fetch-head", "--filter=blob:none", "--stdin", "oqx"];
        self.run_fetch(&args, as_lines(objects), "what this partial clone lacks")
    }

    /// Lets `repo` read the objects that are fetched here. Nothing is written to it.
    pub(crate) fn lend_to(&self, repo: &mut Repository) {
        // In quotes, a path may hold the list's separator.
        let folder = self.git.dir.join("objects");
        let escaped = folder.as_os_str().as_bytes().replace("\\", "\\\\").replace("\"", "\\\"");
        let mut list = [b"\"", &escaped[..], b"\""].concat();
        if let Some((_, others)) = repo.git.env.iter().rfind(|(name, _)| *name == ALTERNATES) {
            list.extend([b":", others.as_bytes()].concat());
        }
        repo.git.env.push((ALTERNATES, OsString::from_vec(list)));
    }

    /// Lets `repo` follow the history that was fetched here, past the cuts of a shallow clone.
    pub(crate) fn deepen(&self, repo: &mut Repository) -> Result<(), Error> {
        let cuts_in = |git: &Git| -> Result<Vec<u8>, Error> {
            let file = git.start(&["rev-parse", "--git-path", "shallow"])?.output()?;
            Ok(fs::read(git.printed_path(&file)).unwrap_or_default())
        };
        let (theirs, mut cuts) = (cuts_in(&repo.git)?, cuts_in(&self.git)?);
        let list = self.git.start(&["rev-list", "--no-walk", "--ignore-missing", "--stdin"])?;
        let fetched = list.with_input(theirs.clone()).output()?;
        let fetched: HashSet<_> = fetched.lines_with_terminator().collect();
        cuts.extend(theirs.lines_with_terminator().filter(|it| !fetched.contains(it)).flatten());
        let file = self.git.dir.join("cuts");
        fs::write(&file, cuts).map_err(Error::writing(&file))?;
        repo.git.env.push(("GIT_SHALLOW_FILE", file.into()));
        Ok(())
    }

    pub(crate) fn new(repo: &Repository, remote: &str, options: &Options) -> Result<Self, Error> {
        let url = repo.config.get(&format!("remote.{remote}.url")).unwrap_or_default();
        Self::at(repo, remote, url, options)
    }

    pub(crate) fn at(
        repo: &Repository,
        remote: &str,
        url: &str,
        options: &Options,
    ) -> Result<Self, Error> {
        let parent = options.state_dir.as_ref().map(|state| state.join(FOLDER));
        let (folder, lock) = new_folder(&parent.unwrap_or_else(std::env::temp_dir))?;
        let mut git = repo.git.at(folder.path());
        git.cancel = options.cancel.clone();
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
        let url = match repo.root().join(url) {
            path if !url.contains(':') && path.exists() => path.to_string_lossy().into_owned(),
            _ => url.into(),
        };
        Ok(Self { git, remote: remote.into(), url, _folder: folder, _lock: lock })
    }

    fn fetch(&self, source: &str, what: &str) -> Result<String, Error> {
        let refspec = format!("+{source}:refs/oqx/fetched");
        self.run_fetch(&["--update-shallow", "oqx", &refspec], Vec::new(), what)?;
        self.git.commit("refs/oqx/fetched")
    }

    fn run_fetch(&self, args: &[&str], input: Vec<u8>, what: &str) -> Result<(), Error> {
        let fetch = ["fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--no-auto-gc"];
        self.contact(&[&fetch[..], args].concat(), input, what, FETCH_TIME).map(drop)
    }

    /// Runs a command in which the remote is called `oqx`.
    fn contact(
        &self,
        args: &[&str],
        input: Vec<u8>,
        what: &str,
        patience: Duration,
    ) -> Result<Vec<u8>, Error> {
        let mut git = self.git.clone();
        // Any other protocol is a program that the URL names.
        git.env.push(("GIT_ALLOW_PROTOCOL", "file:git:http:https:ssh".into()));
        // A URL may hold a password, and other users can see a command line.
        git.env.push(("OQX_REMOTE_URL", self.url.clone().into()));
        let url = ["--config-env=remote.oqx.url=OQX_REMOTE_URL"];
        let command = git.start(&[&url[..], args].concat())?.with_input(input);
        let failed = |cause| Error::Fetch { what: format!("{what} from {}", self.remote), cause };
        match command.with_patience(patience).output() {
            Ok(output) => Ok(output),
            Err(Error::Git { cause, .. }) => Err(failed(cause)),
            Err(Error::Stalled(_)) => Err(failed(format!("it took over {patience:?}"))),
            Err(error) => Err(error),
        }
    }

    /// The pull request's base branch, if `gh` is installed and knows it.
    fn ask_gh(&self, number: u64) -> Option<String> {
        let mut gh = self.git.program("gh");
        gh.args(["pr", "view", &number.to_string(), "--json", "baseRefName"]);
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
