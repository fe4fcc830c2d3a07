//! The base of a push, which is also that of a review with no scope.

use super::{Base, Finder, Sides, Span};
use crate::published::{Destination, Target};
use crate::{Error, Scope};

const UPSTREAM: &str = "the upstream branch";

/// The branch that is checked out.
#[derive(Default)]
struct Current {
    /// `None` on a detached `HEAD`.
    name: Option<String>,
    upstream: Option<Target>,
    /// Where a plain `git push` would send it.
    to: Destination,
}

impl Finder<'_> {
    pub(super) fn push(&mut self, object: Option<&str>, to: &Destination) -> Result<Sides, Error> {
        let Some(object) = object else { return self.first_push(None) };
        let tip = self.repo.git.commit(object)?;
        let mut sides = match self.outgoing(&[&tip], to, None)? {
            Some(sides) => sides,
            None => self.first_push(Some(tip))?,
        };
        sides.span.tip = self.repo.git.resolve(object, "object")?;
        self.confirm(&mut sides, to)?;
        Ok(sides)
    }

    /// While published work is being merged in, the sides that the push of that merge will have.
    pub(super) fn concluding_merge(&self) -> Result<Option<Sides>, Error> {
        let (Some(head), Some(theirs)) = (&self.head, self.repo.merging()) else { return Ok(None) };
        let current = self.current()?;
        if self.published.bases(&self.repo.git, &[&theirs], &current.to)? != [theirs.as_str()] {
            return Ok(None);
        }
        self.outgoing(&[head, &theirs], &current.to, current.upstream.as_ref())
    }

    pub(super) fn unpushed(&self) -> Result<Sides, Error> {
        let Some(head) = &self.head else { return self.at_head() };
        if let Some(sides) = self.concluding_merge()? {
            return Ok(sides);
        }
        let current = self.current()?;
        match self.outgoing(&[head], &current.to, current.upstream.as_ref())? {
            Some(sides) => Ok(sides),
            None => self.without_remote(head, current),
        }
    }

    /// Where there is a remote that has none of this history, a push would send all of it.
    pub(super) fn unpushed_or_first_push(&self) -> Result<Sides, Error> {
        let sides = self.unpushed()?;
        let fetches = format!("remote.{}.fetch", self.published.home());
        let is_first = self.repo.config.get(&fetches).is_some()
            && !self.repo.is_shallow
            && (sides.last_resort.is_some() || self.published.is_nothing())
            && self.head.is_some()
            && self.current()?.name.is_some();
        if is_first { self.first_push(self.head.clone()) } else { Ok(sides) }
    }

    /// What a review covers when a push would send nothing: the branch, if the default one lacks it.
    pub(crate) fn whole_branch(&self) -> Result<Option<Sides>, Error> {
        let Some(head) = &self.head else { return Ok(None) };
        let mut targets = self.defaults.clone();
        for target in &targets {
            if self.repo.git.is_ancestor(head, &target.tip)? {
                return Ok(None);
            }
        }
        targets.extend(self.local_default_beside(self.current()?.name.as_deref()));
        let mut sides = self.merged_into(&targets, head)?;
        self.protect(&mut sides.settings, &Scope::Default)?;
        sides.base.reason += ", as there is nothing to push";
        Ok(Some(sides))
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

    /// `None` if the remote has nothing of this history. `tips` has a second commit during a merge.
    fn outgoing(
        &self,
        tips: &[&str],
        to: &Destination,
        upstream: Option<&Target>,
    ) -> Result<Option<Sides>, Error> {
        let bases = self.published.bases(&self.repo.git, tips, to)?;
        let tip = tips[0];
        let Some(commit) = bases.first() else { return Ok(None) };
        Ok(Some(Sides {
            base: self.named(commit, upstream)?,
            tip: Some(tip.into()),
            settings: self.sources(Some(commit.clone()), None, tips.last().copied())?,
            span: Span { tip: Some(tip.into()), published: bases },
            last_resort: None,
        }))
    }

    fn first_push(&self, tip: Option<String>) -> Result<Sides, Error> {
        let base = Base::new(None, "", "no remote has any of this history");
        let mut sides = self.whole_history(base, tip)?;
        sides.settings.is_first = self.published.is_nothing() && !self.repo.is_shallow;
        Ok(sides)
    }

    fn without_remote(&self, head: &str, current: Current) -> Result<Sides, Error> {
        let mut targets = Vec::from_iter(current.upstream);
        targets.extend(self.defaults.iter().cloned());
        targets.extend(self.local_default_beside(current.name.as_deref()));
        match self.merged_into(&targets, head) {
            Err(Error::NoBase(cause)) => {
                let reason = format!("a last resort, since {cause}");
                let sides = self.on(Base::new(Some(head.into()), "HEAD", &reason), None)?;
                Ok(Sides { last_resort: Some(cause), ..sides })
            }
            found => found,
        }
    }

    /// A published commit, by the name of a branch that has it.
    fn named(&self, commit: &str, upstream: Option<&Target>) -> Result<Base, Error> {
        for Target { tip, name, role } in upstream.into_iter().chain(&self.defaults) {
            if self.repo.git.is_ancestor(commit, tip)? {
                let reason = format!("the merge base with {role}");
                return Ok(Base::new(Some(commit.into()), name, &reason));
            }
        }
        let list = ["for-each-ref", "--count=1", "--format=%(refname:short)", "--points-at"];
        let name = self.repo.git.text(&[&list[..], &[commit, "refs/remotes"]].concat())?;
        let name = name.filter(|name| !name.is_empty()).unwrap_or(format!("{commit:.10}"));
        Ok(Base::new(Some(commit.into()), &name, "the newest commit that the remote has"))
    }

    fn current(&self) -> Result<Current, Error> {
        let git = &self.repo.git;
        let Some(full_name) = git.text(&["symbolic-ref", "--quiet", "HEAD"])? else {
            return Ok(Current::default());
        };
        let format = "--format=%(push:remotename)%00%(push)%00%(upstream)%00%(upstream:short)";
        let listed = git.text(&["for-each-ref", "--count=1", format, &full_name])?;
        let listed = listed.unwrap_or_default();
        let field = |index| listed.split('\0').nth(index).filter(|field| !field.is_empty());
        let name = full_name.strip_prefix("refs/heads/").unwrap_or(&full_name);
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
