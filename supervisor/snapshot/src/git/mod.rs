//! The one place where git is started.
//!
//! Callers use only commands that list or print stored data (`ls-tree`, `ls-files`, `cat-file`,
//! `check-attr`, `rev-parse` and the like). Anything that compares or converts file content would
//! run the filters that a repository's config names. What even the listing commands can start, a
//! file-system monitor or a fetch of missing objects, is turned off here.

mod branches;
mod config;
mod kept;
mod objects;
mod oid;
mod process;
mod raw;

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use bstr::ByteSlice;
use oqx_policy::Checkout;

pub(crate) use branches::{Branches, LOCAL, Ref};
pub(crate) use config::Config;
pub(crate) use kept::Kept;
pub(crate) use objects::{Blob, Blobs, sizes, start_blob};
pub(crate) use oid::{Algorithm, Oid, digest};
pub(crate) use process::{Process, as_lines};
pub(crate) use raw::raw_sides;

use crate::{Cancel, Error};

/// The variables through which a hook is told where the repository is.
pub(crate) const LOCATION: [&str; 6] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_COMMON_DIR",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
];

/// Git's variables that are the user's own settings or credentials, by prefix. The rest, which
/// redirect git or change what it prints, are dropped.
const INHERITED: [&str; 11] = [
    "GIT_CONFIG_",
    "GIT_CEILING_DIRECTORIES",
    "GIT_DISCOVERY_ACROSS_FILESYSTEM",
    "GIT_ATTR_NOSYSTEM",
    "GIT_EXEC_PATH",
    "GIT_ASKPASS",
    "GIT_TERMINAL_PROMPT",
    "GIT_SSH",
    "GIT_SSL_",
    "GIT_HTTP_",
    "GIT_PROXY_",
];

const FORCED: [(&str, &str); 6] = [
    ("LC_ALL", "C"),
    ("GIT_OPTIONAL_LOCKS", "0"),
    // Replacements and grafts would show other content than a push sends.
    ("GIT_NO_REPLACE_OBJECTS", "1"),
    ("GIT_GRAFT_FILE", "/dev/null/none"),
    // A partial clone fetches by itself, through its own `core.sshCommand`. A git too old for the
    // first variable is stopped by the second.
    ("GIT_NO_LAZY_FETCH", "1"),
    ("GIT_ALLOW_PROTOCOL", "none"),
];

/// On the command line these beat every config file, and leave inherited settings in place.
const SETTINGS: [&str; 4] = [
    "core.fsmonitor=",
    "core.hooksPath=/dev/null",
    // Each worker has a git of its own, so each is kept small.
    "core.deltaBaseCacheLimit=16m",
    "core.packedGitLimit=32m",
];

/// Git, aimed at one repository.
#[derive(Clone, Debug)]
pub(crate) struct Git {
    pub(crate) dir: PathBuf,
    pub(crate) env: Vec<(&'static str, OsString)>,
    pub(crate) cancel: Cancel,
    /// Where git and the programs that it starts are looked for.
    search_path: Option<OsString>,
}

impl Git {
    pub(crate) fn new(dir: &Path) -> Self {
        let search_path = search_path_outside(dir);
        Self { dir: dir.into(), env: Vec::new(), cancel: Cancel::default(), search_path }
    }

    /// Aimed at another repository, for the sake of this one.
    pub(crate) fn at(&self, dir: &Path) -> Self {
        Self { dir: dir.into(), env: Vec::new(), ..self.clone() }
    }

    /// A command for git or for a program that starts git.
    pub(crate) fn program(&self, name: &str) -> Command {
        command(name, self.search_path.as_deref())
    }

    pub(crate) fn start(&self, args: &[impl AsRef<OsStr>]) -> Result<Process, Error> {
        let mut command = self.program("git");
        command.envs(FORCED).envs(self.env.iter().cloned());
        command.arg("--no-pager").arg("-C").arg(&self.dir);
        command.args(SETTINGS.iter().flat_map(|setting| ["-c", setting])).args(args);
        let mut words = args.iter().map(|word| word.as_ref().to_string_lossy());
        let name = words.find(|word| !word.starts_with('-')).unwrap_or_default();
        // Its helpers can then be ended with it. But only the terminal's own group may prompt.
        if ["fetch", "ls-remote"].contains(&&*name) && File::open("/dev/tty").is_err() {
            command.process_group(0);
        }
        Process::start(command, name.into(), self.cancel.clone())
    }

    /// What git prints, or `None` if it exits with 1, its way to say "no such thing".
    pub(crate) fn ask(&self, args: &[impl AsRef<OsStr>]) -> Result<Option<Vec<u8>>, Error> {
        let mut process = self.start(args)?;
        let output = process.rest()?;
        Ok(process.found()?.then_some(output))
    }

    /// Like [`Self::ask`], for an answer that is text.
    pub(crate) fn text(&self, args: &[&str]) -> Result<Option<String>, Error> {
        Ok(self.ask(args)?.map(|output| output.trim_ascii_end().to_str_lossy().into_owned()))
    }

    /// The path in the last line of an answer from `rev-parse`.
    pub(crate) fn printed_path(&self, line: &[u8]) -> PathBuf {
        self.dir.join(OsStr::from_bytes(line.strip_suffix(b"\n").unwrap_or(line)))
    }

    /// Makes this repository's objects readable through another folder of objects.
    pub(crate) fn lend_objects(&self, borrower: &Path) -> Result<(), Error> {
        let objects = self.start(&["rev-parse", "--git-path", "objects"])?.output()?;
        let objects = self.printed_path(&objects);
        let write = || {
            fs::create_dir_all(borrower.join("info"))?;
            fs::write(borrower.join("info/alternates"), objects.as_os_str().as_bytes())
        };
        write().map_err(Error::writing(borrower))
    }

    /// The id of the object of this kind that a revision leads to.
    pub(crate) fn resolve(&self, revision: &str, kind: &str) -> Result<Option<String>, Error> {
        if revision.is_empty() || revision.starts_with(['-', '^']) {
            return Ok(None);
        }
        let verify = |name: &str| self.text(&["rev-parse", "--verify", "--quiet", name]);
        let peel = |name: &str| verify(&format!("{name}^{{{kind}}}"));
        if revision.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
            return peel(revision);
        }
        // In two steps, because a suffix would become part of a search such as `:/fix`.
        match verify(revision) {
            Ok(Some(id)) => peel(&id),
            // Git dies on `@{upstream}` where there is none, and on other well-formed names.
            Ok(None) | Err(Error::Git { .. }) => Ok(None),
            Err(error) => Err(error),
        }
    }

    pub(crate) fn merge_base(&self, one: &str, other: &str) -> Result<Option<String>, Error> {
        if one == other { Ok(Some(one.into())) } else { self.text(&["merge-base", one, other]) }
    }

    pub(crate) fn is_ancestor(&self, older: &str, newer: &str) -> Result<bool, Error> {
        Ok(older == newer || self.ask(&["merge-base", "--is-ancestor", older, newer])?.is_some())
    }

    pub(crate) fn commit(&self, revision: &str) -> Result<String, Error> {
        self.resolve(revision, "commit")?.ok_or_else(|| Error::UnknownRevision(revision.into()))
    }
}

/// A command for git or for a program that starts git, with the user's environment made safe.
/// Nothing on its `PATH` leads into the work tree around `dir`.
pub fn program(name: &str, dir: &Path) -> Command {
    command(name, search_path_outside(dir).as_deref())
}

fn search_path_outside(dir: &Path) -> Option<OsString> {
    env::var_os("PATH").map(|path| Checkout::around(dir).search_path_outside(&path))
}

fn command(name: &str, path: Option<&OsStr>) -> Command {
    // With a bare name and a changed `PATH`, starting it would first copy this whole process.
    let found = path.and_then(|path| oqx_policy::search_path::find(name, path));
    let mut command = Command::new(found.unwrap_or_else(|| name.into()));
    command.envs(path.map(|path| ("PATH", path)));
    for (variable, _) in env::vars_os() {
        let has = |prefix: &str| variable.as_bytes().starts_with(prefix.as_bytes());
        if has("GIT_") && !INHERITED.into_iter().any(has) {
            command.env_remove(variable);
        }
    }
    command
}
