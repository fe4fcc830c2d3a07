//! From a scope to the two sides that it means.

use serde::{Deserialize, Serialize};

use crate::git::Git;
use crate::remote::Mirror;
use crate::{Error, Options, Repository, Scope};

/// What a change is measured from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Base {
    /// Its id, or `None` for the empty tree.
    pub commit: Option<String>,
    /// What a person would call it, such as `origin/main`.
    pub name: String,
    /// Why it was chosen, as a phrase.
    pub reason: String,
}

/// The commits that a change would publish.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Span {
    /// The newest, or a tag object that leads to it. `None` if the change has no commits.
    pub tip: Option<String>,
    /// Commits that are left out, with all their ancestors.
    pub published: Vec<String>,
}

impl Base {
    fn new(commit: Option<String>, name: &str, reason: &str) -> Self {
        let name = if commit.is_some() { name } else { "the empty tree" };
        Self { commit, name: name.into(), reason: reason.into() }
    }
}

pub(crate) struct Sides {
    pub(crate) base: Base,
    /// The commit whose `.oqx.toml` is trusted. For a merge base it is the tip of the base branch,
    /// or else a change could start from an old commit to get that commit's laxer settings.
    pub(crate) settings: Option<String>,
    /// The commit on the new side, unless that is uncommitted work.
    pub(crate) head: Option<String>,
    /// Set when `HEAD` is the base only for want of another, to what was looked for.
    pub(crate) last_resort: Option<String>,
    /// Where the commits are, if they had to be fetched.
    pub(crate) mirror: Option<Mirror>,
}

impl Sides {
    fn new(base: Base, head: Option<String>) -> Self {
        Self { settings: base.commit.clone(), base, head, last_resort: None, mirror: None }
    }
}

/// A branch that a change may be headed for.
pub(crate) struct Target {
    pub(crate) tip: String,
    pub(crate) name: String,
    /// What it is to the change, such as "the upstream branch".
    pub(crate) role: &'static str,
}

pub(crate) const GIVEN: &str = "the given base";
pub(crate) const REMOTE_DEFAULT: &str = "the remote's default branch";

pub(crate) fn sides(repo: &Repository, scope: &Scope, options: &Options) -> Result<Sides, Error> {
    let git = &repo.git;
    let head = git.resolve("HEAD", "commit")?;
    let at_head = || {
        let reason = if head.is_some() { "the last commit" } else { "there is no commit yet" };
        Sides::new(Base::new(head.clone(), "HEAD", reason), None)
    };
    Ok(match scope {
        Scope::Default => match &head {
            Some(head) => unpushed(repo, head)?,
            None => at_head(),
        },
        Scope::Base(name) => since(repo, name, head.as_deref(), None)?,
        Scope::Uncommitted | Scope::Staged => at_head(),
        Scope::Pending { amend, .. } => match head.as_deref().filter(|_| *amend) {
            Some(head) => Sides::new(parent(git, head, "HEAD")?, None),
            None => at_head(),
        },
        Scope::Commit(name) => {
            let commit = git.commit(name)?;
            Sides::new(parent(git, &commit, name)?, Some(commit))
        }
        Scope::All => {
            let base = Base::new(None, "", "the whole repository was asked for");
            Sides { settings: head, ..Sides::new(base, None) }
        }
        Scope::Between { base, head } => {
            let commit = base.as_deref().map(|name| git.commit(name)).transpose()?;
            let base = Base::new(commit, base.as_deref().unwrap_or_default(), GIVEN);
            Sides::new(base, Some(git.commit(head)?))
        }
        Scope::Branch { name, base } => match (git.resolve(name, "commit")?, base) {
            (Some(tip), Some(base)) => since(repo, base, Some(&tip), Some(tip.clone()))?,
            (Some(tip), None) => local_branch(repo, name, tip)?,
            (None, _) => fetched(repo, Mirror::of_branch(repo, name, options)?, base.as_deref())?,
        },
        Scope::PullRequest { number, base } => {
            fetched(repo, Mirror::of_pull_request(repo, *number, options)?, base.as_deref())?
        }
    })
}

/// The first parent, read from the commit itself: a shallow clone shows its oldest as having none.
fn parent(git: &Git, commit: &str, name: &str) -> Result<Base, Error> {
    let text = git.text(&["cat-file", "commit", commit])?.unwrap_or_default();
    let Some(parent) = text.lines().nth(1).and_then(|line| line.strip_prefix("parent ")) else {
        return Ok(Base::new(None, "", "it is the first commit"));
    };
    match git.resolve(parent, "commit")? {
        None => Err(Error::NoBase(format!(
            "this shallow clone lacks the parent of {name}; run `git fetch --deepen=1`"
        ))),
        parent => Ok(Base::new(parent, &format!("{name}^"), "the commit's first parent")),
    }
}

/// The sides for a base that the user names. One that is a tree has no history to search.
fn since(
    repo: &Repository,
    name: &str,
    head: Option<&str>,
    after: Option<String>,
) -> Result<Sides, Error> {
    match (repo.git.resolve(name, "commit")?, head) {
        (Some(tip), Some(head)) => {
            let targets = [Target { tip, name: name.into(), role: GIVEN }];
            let found = merge_base(&repo.git, &targets, head)?;
            let (base, tip) = found.ok_or_else(|| Error::NoBase(no_history(repo, &targets)))?;
            Ok(Sides { settings: Some(tip), ..Sides::new(base, after) })
        }
        (tip, _) => {
            let id = tip.map_or_else(|| repo.tree(name), Ok)?;
            Ok(Sides::new(Base::new(Some(id), name, GIVEN), after))
        }
    }
}

fn unpushed(repo: &Repository, head: &str) -> Result<Sides, Error> {
    let mut targets = Vec::new();
    if let Some(tip) = repo.git.resolve("@{upstream}", "commit")? {
        let name = repo.git.text(&["rev-parse", "--abbrev-ref", "@{upstream}"])?;
        targets.push(Target { tip, name: name.unwrap_or_default(), role: "the upstream branch" });
    }
    targets.extend(default_branches(repo, "HEAD")?);
    if let Some((base, tip)) = merge_base(&repo.git, &targets, head)? {
        return Ok(Sides { settings: Some(tip), ..Sides::new(base, None) });
    }
    let cause = no_history(repo, &targets);
    let base = Base::new(Some(head.into()), "HEAD", &format!("a last resort, since {cause}"));
    Ok(Sides { last_resort: Some(cause), ..Sides::new(base, None) })
}

fn local_branch(repo: &Repository, name: &str, tip: String) -> Result<Sides, Error> {
    let mut targets = default_branches(repo, name)?;
    if targets.is_empty() {
        let head = repo.git.resolve("HEAD", "commit")?.filter(|head| *head != tip);
        let role = "the branch that is checked out";
        targets.extend(head.map(|tip| Target { tip, name: "HEAD".into(), role }));
    }
    let found = merge_base(&repo.git, &targets, &tip)?;
    let (base, settings) = found.ok_or_else(|| Error::NoBase(no_history(repo, &targets)))?;
    Ok(Sides { settings: Some(settings), ..Sides::new(base, Some(tip)) })
}

fn fetched(repo: &Repository, mirror: Mirror, base: Option<&str>) -> Result<Sides, Error> {
    let targets = [mirror.target(repo, base)?];
    let found = merge_base(&mirror.git, &targets, &mirror.head)?;
    let (base, tip) = found.ok_or_else(|| Error::NoBase(no_history(repo, &targets)))?;
    let sides = Sides::new(base, Some(mirror.head.clone()));
    Ok(Sides { settings: Some(tip), mirror: Some(mirror), ..sides })
}

/// The remote's default branch, then a local `main` or `master`, leaving out `branch` itself.
fn default_branches(repo: &Repository, branch: &str) -> Result<Vec<Target>, Error> {
    let full_name = |name: &str| repo.git.text(&["rev-parse", "--symbolic-full-name", name]);
    let own = full_name(branch)?;
    let remote = repo.config.remote(&["origin"]).unwrap_or("origin");
    let remote = ["HEAD", "main", "master"].map(|name| format!("refs/remotes/{remote}/{name}"));
    let local = ["main", "master"].map(|name| format!("refs/heads/{name}"));
    let mut targets = Vec::new();
    for (names, role) in [(&remote[..], REMOTE_DEFAULT), (&local[..], "the local default branch")] {
        for name in names {
            let Some(tip) = repo.git.resolve(name, "commit")? else { continue };
            let name = full_name(name)?.filter(|name| Some(name) != own.as_ref());
            if let Some(name) = name.as_deref().and_then(|name| name.splitn(3, '/').nth(2)) {
                targets.push(Target { tip, name: name.into(), role });
                break;
            }
        }
    }
    Ok(targets)
}

/// The merge base with the first target that has one, and that target's tip.
fn merge_base(git: &Git, targets: &[Target], head: &str) -> Result<Option<(Base, String)>, Error> {
    for Target { tip, name, role } in targets {
        if let Some(commit) = git.text(&["merge-base", tip, head])? {
            let base = Base::new(Some(commit), name, &format!("the merge base with {role}"));
            return Ok(Some((base, tip.clone())));
        }
    }
    Ok(None)
}

fn no_history(repo: &Repository, targets: &[Target]) -> String {
    match targets.first() {
        None => "there is no upstream, remote default, main or master branch to compare with; \
                 name one with --base, or use --commit or --all"
            .into(),
        Some(Target { name, .. }) if repo.is_shallow => {
            format!("this shallow clone shares no history with {name}; run `git fetch --unshallow`")
        }
        Some(Target { name, .. }) => {
            format!("there is no history in common with {name}; name another base with --base")
        }
    }
}
