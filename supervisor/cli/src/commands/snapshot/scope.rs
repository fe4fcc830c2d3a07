//! The arguments that say which change a command is about.

use std::path::{Path, PathBuf};

use oqx_snapshot::Scope;

const HEADING: &str = "Scope (by default, unpushed commits and all uncommitted work)";

#[derive(clap::Args, Clone, Debug, Default)]
#[command(group = clap::ArgGroup::new("fixed_scope").conflicts_with_all(["branch", "base"]))]
pub(crate) struct ScopeArgs {
    /// A branch, a revision, A..B, a pull request '#42' or a merge request '!43'; fetched if need be
    #[arg(value_name = "BRANCH", help_heading = HEADING)]
    pub(crate) branch: Option<String>,
    /// Everything since the merge base with this revision
    #[arg(long, value_name = "REF", help_heading = HEADING)]
    pub(crate) base: Option<String>,
    /// The work tree, with untracked files, against HEAD
    #[arg(long, group = "fixed_scope", help_heading = HEADING)]
    pub(crate) uncommitted: bool,
    /// The index against HEAD
    #[arg(long, group = "fixed_scope", help_heading = HEADING)]
    pub(crate) staged: bool,
    /// One commit against its first parent
    #[arg(long, value_name = "REV", group = "fixed_scope", help_heading = HEADING)]
    pub(crate) commit: Option<String>,
    /// The whole repository
    #[arg(long, group = "fixed_scope", help_heading = HEADING)]
    pub(crate) all: bool,
    /// Only changes to these paths, written as in .gitignore (repeatable)
    #[arg(long = "path", value_name = "GLOB", help_heading = HEADING)]
    pub(crate) paths: Vec<String>,
    /// The repository, if not the one that the current folder is in
    #[arg(short = 'C', value_name = "DIR", help_heading = HEADING)]
    pub(crate) dir: Option<PathBuf>,
}

impl ScopeArgs {
    pub(crate) fn scope(&self) -> Scope {
        let base = self.base.clone();
        match (&self.branch, &self.commit) {
            (Some(name), _) => named(name, base),
            (_, Some(commit)) => Scope::Commit(commit.clone()),
            _ if self.uncommitted => Scope::Uncommitted,
            _ if self.staged => Scope::Staged,
            _ if self.all => Scope::All,
            _ => base.map_or(Scope::Default, Scope::Base),
        }
    }

    pub(crate) fn dir(&self) -> &Path {
        self.dir.as_deref().unwrap_or(Path::new("."))
    }
}

fn named(name: &str, base: Option<String>) -> Scope {
    let number = |sign| name.strip_prefix(sign).and_then(|digits: &str| digits.parse().ok());
    // Two dots or three, a range means what B has done since it left A.
    let range = name.split_once("...").or(name.split_once("..")).filter(|_| base.is_none());
    let or_head = |end: &str| if end.is_empty() { "HEAD" } else { end }.to_owned();
    match (number('#'), number('!'), range) {
        (Some(number), ..) => Scope::PullRequest { number, base },
        (_, Some(number), _) => Scope::MergeRequest { number, base },
        (.., Some((from, to))) => Scope::Branch { name: or_head(to), base: Some(or_head(from)) },
        _ => Scope::Branch { name: name.into(), base },
    }
}
