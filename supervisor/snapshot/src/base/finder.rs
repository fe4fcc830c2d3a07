//! What every way of finding a base needs: the known refs, and the sides for a given commit.

use std::cell::OnceCell;

use crate::git::LOCAL;
use crate::published::{Published, Target};
use crate::remote::Mirror;
use crate::trust::{DefaultBranch, Sources};
use crate::{Base, Destination, Error, Options, Repository, Span};

const UPSTREAM: &str = "the upstream branch";

pub(crate) struct Sides {
    pub(crate) base: Base,
    /// The newest commit. Uncommitted work, in a scope that has any, lies on top of it.
    pub(crate) tip: Option<String>,
    pub(crate) span: Span,
    pub(crate) settings: Sources,
    /// Set when `HEAD` is the base only for want of another, to what was looked for.
    pub(crate) last_resort: Option<String>,
}

/// The branch that is checked out.
#[derive(Clone, Default)]
pub(super) struct Current {
    /// `None` on a detached `HEAD`.
    pub(super) name: Option<String>,
    pub(super) upstream: Option<Target>,
    /// Where a plain `git push` would send it.
    pub(super) to: Destination,
}

/// Finds the sides of a change, and fetches the commits that they need.
pub(crate) struct Finder<'a> {
    /// It can also read whatever the mirrors hold.
    pub(crate) repo: Repository,
    pub(crate) mirrors: Vec<Mirror>,
    pub(crate) warnings: Vec<String>,
    pub(super) options: &'a Options,
    pub(crate) published: Published,
    /// The remotes' default branches, the team's own first.
    pub(super) defaults: Vec<Target>,
    pub(super) head: Option<String>,
    current: OnceCell<Current>,
}

impl<'a> Finder<'a> {
    pub(crate) fn new(repo: Repository, options: &'a Options) -> Result<Self, Error> {
        let published = Published::read(&repo)?;
        let head = published.branches.head.clone();
        let defaults = published.remote_defaults();
        Ok(Self {
            repo,
            mirrors: Vec::new(),
            warnings: Vec::new(),
            options,
            published,
            defaults,
            head,
            current: OnceCell::new(),
        })
    }

    pub(super) fn at_head(&self) -> Result<Sides, Error> {
        let reason = if self.head.is_some() { "the last commit" } else { "there is no commit yet" };
        let mut sides = self.on(Base::new(self.head.clone(), "HEAD", reason), None)?;
        sides.settings.is_first = self.head.is_none()
            && self.published.is_nothing()
            && sides.settings.defaults.is_empty();
        Ok(sides)
    }

    /// The sides for a base that may not be published itself, and the commits up to `tip`, if any.
    pub(super) fn on(&self, base: Base, tip: Option<String>) -> Result<Sides, Error> {
        let commit = base.commit.as_deref();
        let published = commit.map(|it| self.published_under(it)).transpose()?.flatten();
        let settings = self.sources(published, commit, tip.as_deref().or(commit))?;
        let span = Span { tip: tip.clone(), published: Vec::from_iter(base.commit.clone()) };
        Ok(Sides { base, tip, span, settings, last_resort: None })
    }

    /// The sides for a base that is no commit, so that nothing up to `tip` is published.
    pub(super) fn whole_history(&self, base: Base, tip: Option<String>) -> Result<Sides, Error> {
        let settings = self.sources(None, tip.as_deref(), tip.as_deref())?;
        let span = Span { tip: tip.clone(), published: Vec::new() };
        Ok(Sides { base, tip, span, settings, last_resort: None })
    }

    /// The first parent, and all the parents. They are read from the commit itself: a shallow clone
    /// shows its oldest as having none.
    pub(super) fn parents(&self, commit: &str, name: &str) -> Result<(Base, Vec<String>), Error> {
        let text = self.repo.git.text(&["cat-file", "commit", commit])?.unwrap_or_default();
        let mut parents = Vec::new();
        for parent in text.lines().skip(1).map_while(|line| line.strip_prefix("parent ")) {
            parents.push(self.repo.git.resolve(parent, "commit")?.ok_or_else(|| {
                Error::NoBase(format!(
                    "this shallow clone lacks the parent of {name}; run `git fetch --deepen=1`"
                ))
            })?);
        }
        let reason =
            if parents.is_empty() { "it is the first commit" } else { "the commit's first parent" };
        Ok((Base::new(parents.first().cloned(), &format!("{name}^"), reason), parents))
    }

    /// Where the team's settings are to be read for a change that ends at `tip`. `published` is the
    /// newest published commit under `start`.
    pub(super) fn sources(
        &self,
        published: Option<String>,
        start: Option<&str>,
        tip: Option<&str>,
    ) -> Result<Sources, Error> {
        let has_remote_default = !self.defaults.is_empty();
        let local = self.published.local_defaults().next().filter(|_| !has_remote_default);
        let mut defaults = Vec::new();
        for default in self.defaults.iter().chain(&local) {
            let fork_of = |commit: Option<&str>| match commit {
                Some(commit) => self.repo.git.merge_base(&default.tip, commit),
                None => Ok(None),
            };
            let fork = fork_of(published.as_deref())?;
            let holds_change = published.as_ref() != Some(&default.tip) && fork_of(tip)? != fork;
            let is_published = has_remote_default || self.published.is_nothing();
            let tip = default.tip.clone();
            defaults.push(DefaultBranch { tip, fork, is_published, holds_change });
        }
        let unpublished = start.filter(|start| Some(*start) != published.as_deref());
        Ok(Sources {
            unpublished: unpublished.map(String::from),
            published,
            defaults,
            ..Sources::default()
        })
    }

    /// The newest commit under this one whose settings are published. Where no remote is known, the
    /// local default branch stands for one.
    pub(super) fn published_under(&self, commit: &str) -> Result<Option<String>, Error> {
        if self.published.is_nothing() {
            return match self.published.local_defaults().next() {
                Some(default) => self.repo.git.merge_base(&default.tip, commit),
                None => Ok(Some(commit.into())),
            };
        }
        let bases = self.published.bases(&self.repo.git, &[commit], &self.current()?.to)?;
        Ok(bases.into_iter().next().or(self.defaults.is_empty().then(|| commit.into())))
    }

    pub(super) fn local_default_beside(&self, branch: Option<&str>) -> Option<Target> {
        self.published.local_defaults().find(|default| Some(default.name.as_str()) != branch)
    }

    pub(super) fn current(&self) -> Result<Current, Error> {
        if let Some(known) = self.current.get() {
            return Ok(known.clone());
        }
        let found = self.published.branches.checked_out.as_ref().map(|name| self.describe(name));
        let found = found.transpose()?.unwrap_or_default();
        Ok(self.current.get_or_init(|| found).clone())
    }

    fn describe(&self, full_name: &str) -> Result<Current, Error> {
        let git = &self.repo.git;
        let format = "--format=%(push:remotename)%00%(push)%00%(upstream)%00%(upstream:short)";
        let listed = git.text(&["for-each-ref", "--count=1", format, full_name])?;
        let listed = listed.unwrap_or_default();
        let field = |index| listed.split('\0').nth(index).filter(|field| !field.is_empty());
        let name = full_name.strip_prefix(LOCAL).unwrap_or(full_name);
        let remote = field(0).filter(|remote| *remote != ".").unwrap_or(self.published.home());
        let pushed_as = field(1).and_then(|it| it.strip_prefix(&format!("refs/remotes/{remote}/")));
        let branch = Some(pushed_as.unwrap_or(name).into());
        let tip_of = |name| match self.published.tip_of(name) {
            Some(tip) => Ok(Some(tip.to_owned())),
            None => git.resolve(name, "commit"),
        };
        let upstream = field(2).map(tip_of).transpose()?.flatten();
        let upstream = upstream.zip(field(3));
        Ok(Current {
            name: Some(name.into()),
            upstream: upstream.map(|(tip, name)| Target { tip, name: name.into(), role: UPSTREAM }),
            to: Destination { remote: Some(remote.into()), branch, ..Destination::default() },
        })
    }
}
