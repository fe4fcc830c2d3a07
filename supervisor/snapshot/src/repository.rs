//! Finding a repository, and asking it about stored content.

use std::path::{Path, PathBuf};
use std::{env, fs};

use bstr::ByteSlice;

use crate::git::{Algorithm, Config, Git, Kept, LOCATION, Oid, Process};
use crate::listing::Listing;
use crate::{ContentId, Error};

/// A path may hold a line break, but no real path has two slashes in a row. Git echoes this.
const BETWEEN_PATHS: &str = "--//";
const FACTS: [&str; 7] = [
    "rev-parse",
    "--show-object-format",
    "--is-shallow-repository",
    "--is-bare-repository",
    "--absolute-git-dir",
    BETWEEN_PATHS,
    "--show-toplevel",
];

/// A git repository, which is only ever read.
#[derive(Clone, Debug)]
pub struct Repository {
    pub(crate) git: Git,
    pub(crate) config: Config,
    pub(crate) kept: Kept,
    pub(crate) algorithm: Algorithm,
    pub(crate) is_shallow: bool,
    pub(crate) is_bare: bool,
    /// The folder that it was opened in, from the root.
    pub(crate) start: PathBuf,
    /// Passed over unless git tracks them.
    pub(crate) outputs: Vec<PathBuf>,
    root: PathBuf,
    git_dir: PathBuf,
}

impl Repository {
    /// The repository that `dir` is in.
    ///
    /// Inside a git hook, `GIT_INDEX_FILE` and its kin are followed if they are about that
    /// repository, and ignored if `dir` is in another.
    pub fn open(dir: impl AsRef<Path>) -> Result<Self, Error> {
        let unusable = |cause: String| Error::NoRepository { dir: dir.as_ref().into(), cause };
        let dir = fs::canonicalize(&dir).map_err(|cause| unusable(cause.to_string()))?;
        let git = Git::new(&dir);
        let mut hook = git.at(&env::current_dir().unwrap_or_else(|_| dir.clone()));
        hook.env.extend(LOCATION.iter().filter_map(|&name| Some((name, env::var_os(name)?))));
        let found = if hook.dir == dir {
            Self::locate(hook)?
        } else {
            let found = Self::locate(git)?;
            let hooked = if hook.env.is_empty() { None } else { Self::locate(hook).ok() };
            hooked.filter(|hooked| hooked.git_dir == found.git_dir).unwrap_or(found)
        };
        Ok(Self { start: dir.strip_prefix(&found.root).unwrap_or(Path::new("")).into(), ..found })
    }

    pub(crate) fn locate(mut git: Git) -> Result<Self, Error> {
        let dir = git.dir.clone();
        let unusable = |error| match error {
            Error::Git { cause, .. } => Error::NoRepository { dir: dir.clone(), cause },
            other => other,
        };
        let facts = git.start(&FACTS)?;
        let config = Config::read(&git);
        let (facts, root) = facts_and_root(facts).map_err(unusable)?;
        let fact = |index| facts.splitn_str(4, "\n").nth(index).unwrap_or_default();
        let algorithm = if fact(0) == b"sha256" { Algorithm::Sha256 } else { Algorithm::Sha1 };
        let (is_shallow, is_bare) = (fact(1) == b"true", fact(2) == b"true");
        let git_dir = git.printed_path(fact(3));
        let root =
            if is_bare { git_dir.clone() } else { git.printed_path(&root.map_err(unusable)?) };
        git.env.push(("GIT_DIR", git_dir.clone().into()));
        if !is_bare {
            git.env.push(("GIT_WORK_TREE", root.clone().into()));
        }
        git.dir = root.clone();
        Ok(Self {
            git,
            config: config?,
            kept: Kept::default(),
            algorithm,
            is_shallow,
            is_bare,
            start: PathBuf::new(),
            outputs: Vec::new(),
            root,
            git_dir,
        })
    }

    /// The top of the work tree, or the git folder of a bare repository.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The content of a revision, or of the empty tree.
    pub fn content_of(&self, revision: Option<&str>) -> Result<ContentId, Error> {
        let tree = revision.map(|revision| self.tree(revision)).transpose()?;
        Ok(Listing::of_tree(&self.git, tree.as_deref())?.content_id())
    }

    /// The folders of the other repositories that the index names.
    pub fn nested(&self) -> Result<Vec<PathBuf>, Error> {
        let listed = self.git.start(&["ls-files", "--stage", "-z"])?.output()?;
        let links = listed.split_str("\0").filter(|entry| entry.starts_with(b"160000 "));
        let paths = links.filter_map(|entry| entry.split_once_str("\t")?.1.to_path().ok());
        Ok(paths.map(|path| self.root().join(path)).collect())
    }

    /// Runs a git command that only reads, and gives its output without the last line's end.
    /// `None` is exit status 1: no such revision, setting or merge base.
    ///
    /// The arguments must be the caller's own: an option such as `--format=%G?` runs a program.
    pub fn query(&self, args: &[&str]) -> Result<Option<String>, Error> {
        let reads = |word: &&str| word.starts_with("--get") || *word == "--list";
        match args {
            ["rev-parse" | "rev-list" | "merge-base" | "for-each-ref", ..] => self.git.text(args),
            ["config", rest @ ..] if rest.iter().any(reads) => self.git.text(args),
            _ => Err(Error::Git { command: args.join(" "), cause: "it is not a query".into() }),
        }
    }

    /// The commit that is being merged in, if there is just one.
    pub(crate) fn merging(&self) -> Option<String> {
        // A SHA-256 id in hexadecimal, and a line end.
        const LONGEST: u64 = 66;
        let file = self.git_dir.join("MERGE_HEAD");
        file.metadata().ok().filter(|it| it.is_file() && it.len() <= LONGEST)?;
        let text = fs::read(file).ok()?;
        Some(Oid::parse(text.trim_ascii_end())?.to_string())
    }

    pub(crate) fn index_file(&self) -> PathBuf {
        let named = self.git.env.iter().rfind(|(name, _)| *name == "GIT_INDEX_FILE");
        named.map_or_else(|| self.git_dir.join("index"), |(_, file)| self.git.dir.join(file))
    }

    pub(crate) fn tree(&self, revision: &str) -> Result<String, Error> {
        self.git.resolve(revision, "tree")?.ok_or_else(|| Error::UnknownRevision(revision.into()))
    }
}

type Printed = Result<Vec<u8>, Error>;

/// The answer to [`FACTS`]. Git fails at the last of them where there is no work tree.
fn facts_and_root(mut git: Process) -> Result<(Vec<u8>, Printed), Error> {
    let printed = git.rest()?;
    let Some((facts, root)) = printed.split_once_str(&format!("{BETWEEN_PATHS}\n")) else {
        return Err(git.failure());
    };
    Ok((facts.into(), git.output().map(|_| root.into())))
}
