//! From a scope to the two sides that it means.

mod given;
mod protections;
mod unpushed;
mod witness;

use serde::{Deserialize, Serialize};

use crate::published::{Published, Target};
use crate::remote::{Mirror, Proposal};
use crate::trust::{DefaultBranch, Sources};
use crate::{Error, Options, Repository, Scope};

const GIVEN: &str = "the given base";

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
    /// The newest commit. Uncommitted work, in a scope that has any, lies on top of it.
    pub(crate) tip: Option<String>,
    pub(crate) span: Span,
    pub(crate) settings: Sources,
    /// Set when `HEAD` is the base only for want of another, to what was looked for.
    pub(crate) last_resort: Option<String>,
}

/// Finds the sides of a change, and fetches the commits that they need.
pub(crate) struct Finder<'a> {
    /// It can also read whatever the mirrors hold.
    pub(crate) repo: Repository,
    pub(crate) mirrors: Vec<Mirror>,
    pub(crate) warnings: Vec<String>,
    options: &'a Options,
    published: Published,
    /// The remotes' default branches, the team's own first.
    defaults: Vec<Target>,
    head: Option<String>,
}

impl<'a> Finder<'a> {
    pub(crate) fn new(repo: Repository, options: &'a Options) -> Result<Self, Error> {
        let (published, head) = std::thread::scope(|threads| {
            let head = threads.spawn(|| repo.git.resolve("HEAD", "commit"));
            (Published::read(&repo), head.join().expect("asking git does not panic"))
        });
        let (published, head) = (published?, head?);
        let defaults = published.remote_defaults();
        Ok(Self {
            repo,
            mirrors: Vec::new(),
            warnings: Vec::new(),
            options,
            published,
            defaults,
            head,
        })
    }

    pub(crate) fn sides(&mut self, scope: &Scope) -> Result<Sides, Error> {
        let mut sides = self.bare_sides(scope)?;
        self.protect(&mut sides.settings, scope)?;
        Ok(sides)
    }

    fn bare_sides(&mut self, scope: &Scope) -> Result<Sides, Error> {
        match scope {
            Scope::Default => self.unpushed_or_first_push(),
            Scope::Unpushed => self.unpushed(),
            Scope::Push { object, to } => self.push(object.as_deref(), to),
            Scope::Base(name) => self.since(name, self.head.clone()),
            Scope::Uncommitted => self.at_head(),
            Scope::Staged => self.next_commit(),
            Scope::Message { .. } => Ok(Sides { tip: self.head.clone(), ..self.at_head()? }),
            Scope::Pending { amend, .. } => match self.head.as_deref().filter(|_| *amend) {
                Some(head) => self.on(self.parents(head, "HEAD")?.0, None),
                None => self.next_commit(),
            },
            Scope::Commit(name) => {
                let commit = self.repo.git.commit(name)?;
                let (base, published) = self.parents(&commit, name)?;
                let span = Span { tip: self.repo.git.resolve(name, "object")?, published };
                Ok(Sides { span, ..self.on(base, Some(commit))? })
            }
            Scope::All => {
                let base = Base::new(None, "", "the whole repository was asked for");
                Ok(Sides { base, ..self.at_head()? })
            }
            Scope::Between { base, head } => {
                let commit = base.as_deref().map(|name| self.repo.git.commit(name)).transpose()?;
                let base = Base::new(commit, base.as_deref().unwrap_or_default(), GIVEN);
                self.on(base, Some(self.repo.git.commit(head)?))
            }
            Scope::Branch { name, base } => self.branch(name, base.as_deref()),
            Scope::PullRequest { number, base } => {
                self.proposal(Proposal::PullRequest(*number), base.as_deref())
            }
            Scope::MergeRequest { number, base } => {
                self.proposal(Proposal::MergeRequest(*number), base.as_deref())
            }
        }
    }

    fn next_commit(&self) -> Result<Sides, Error> {
        self.concluding_merge()?.map_or_else(|| self.at_head(), Ok)
    }

    fn at_head(&self) -> Result<Sides, Error> {
        let reason = if self.head.is_some() { "the last commit" } else { "there is no commit yet" };
        let mut sides = self.on(Base::new(self.head.clone(), "HEAD", reason), None)?;
        sides.settings.is_first = self.head.is_none()
            && self.published.is_nothing()
            && sides.settings.defaults.is_empty();
        Ok(sides)
    }

    /// The sides for a base that may not be published itself, and the commits up to `tip`, if any.
    fn on(&self, base: Base, tip: Option<String>) -> Result<Sides, Error> {
        let commit = base.commit.as_deref();
        let published = commit.map(|it| self.published_under(it)).transpose()?.flatten();
        let settings = self.sources(published, commit, tip.as_deref().or(commit))?;
        let span = Span { tip: tip.clone(), published: Vec::from_iter(base.commit.clone()) };
        Ok(Sides { base, tip, span, settings, last_resort: None })
    }

    /// The sides for a base that is no commit, so that nothing up to `tip` is published.
    fn whole_history(&self, base: Base, tip: Option<String>) -> Result<Sides, Error> {
        let settings = self.sources(None, tip.as_deref(), tip.as_deref())?;
        let span = Span { tip: tip.clone(), published: Vec::new() };
        Ok(Sides { base, tip, span, settings, last_resort: None })
    }

    /// The first parent, and all the parents. They are read from the commit itself: a shallow clone
    /// shows its oldest as having none.
    fn parents(&self, commit: &str, name: &str) -> Result<(Base, Vec<String>), Error> {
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
    fn sources(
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
}
