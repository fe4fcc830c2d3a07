//! What the remotes have already, as far as this repository knows.
//!
//! Reviews, scans and the push gate all take their base from here, so that they agree.

use std::collections::BTreeMap;

use crate::git::Git;
use crate::{Error, Repository};

/// In a fork, the remote that holds the team's own repository.
const FORKED_FROM: &str = "upstream";
const USUAL_DEFAULTS: [&str; 2] = ["main", "master"];

pub(crate) const REMOTE_DEFAULT: &str = "the remote's default branch";

/// Where a push goes.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Destination {
    /// The remote's name, or its URL.
    pub remote: Option<String>,
    /// The branch there, without `refs/heads/`. `None` for a tag.
    pub branch: Option<String>,
    /// What the remote has there now, if that is known.
    pub replaces: Option<String>,
}

/// A branch that a change may be headed for.
#[derive(Clone, Debug)]
pub(crate) struct Target {
    pub(crate) tip: String,
    pub(crate) name: String,
    /// What it is to the change, such as "the upstream branch".
    pub(crate) role: &'static str,
}

struct Ref {
    tip: String,
    /// The full name of the ref that it stands for, which is usually itself.
    real_name: String,
}

/// The remotes' branches, and a local `main` or `master`.
pub(crate) struct Published {
    refs: BTreeMap<String, Ref>,
    /// `origin`, or else any remote.
    home: String,
}

impl Published {
    pub(crate) fn read(repo: &Repository) -> Result<Self, Error> {
        let listed = repo.git.text(&[
            "for-each-ref",
            "--format=%(objectname) %(refname) %(symref)",
            "refs/remotes",
            "refs/heads/main",
            "refs/heads/master",
        ])?;
        let mut refs = BTreeMap::new();
        for line in listed.unwrap_or_default().lines() {
            let mut fields = line.split_ascii_whitespace();
            if let (Some(tip), Some(name)) = (fields.next(), fields.next()) {
                let real_name = fields.next().unwrap_or(name).into();
                refs.insert(name.into(), Ref { tip: tip.into(), real_name });
            }
        }
        Ok(Self { refs, home: repo.config.remote(&["origin"]).unwrap_or("origin").into() })
    }

    pub(crate) fn home(&self) -> &str {
        &self.home
    }

    /// Whether no branch of any remote is known.
    pub(crate) fn is_nothing(&self) -> bool {
        !self.has_any("refs/remotes/")
    }

    /// A remote's branch, as it was at the last fetch.
    pub(crate) fn branch(&self, remote: &str, name: &str, role: &'static str) -> Option<Target> {
        self.target(&format!("refs/remotes/{remote}/{name}"), role)
    }

    pub(crate) fn default_of(&self, remote: &str) -> Option<Target> {
        let mut names = ["HEAD"].into_iter().chain(USUAL_DEFAULTS);
        names.find_map(|name| self.branch(remote, name, REMOTE_DEFAULT))
    }

    /// The default branch of `origin`, and in a fork that of `upstream`.
    pub(crate) fn remote_defaults(&self) -> Vec<Target> {
        let forked_from = Some(FORKED_FROM).filter(|remote| *remote != self.home);
        let remotes = [self.home.as_str()].into_iter().chain(forked_from);
        remotes.filter_map(|remote| self.default_of(remote)).collect()
    }

    /// A local `main`, then a local `master`.
    pub(crate) fn local_defaults(&self) -> impl Iterator<Item = Target> {
        let local = |name| self.target(&format!("refs/heads/{name}"), "the local default branch");
        USUAL_DEFAULTS.into_iter().filter_map(local)
    }

    /// The newest commits under `tip` that a push to `to` would not publish, the fittest base first.
    pub(crate) fn bases(
        &self,
        git: &Git,
        tip: &str,
        to: &Destination,
    ) -> Result<Vec<String>, Error> {
        let replaces = to.replaces.as_deref().map(|old| git.resolve(old, "commit"));
        let remote = to.remote.as_deref().unwrap_or(&self.home);
        let tracked = to.branch.as_deref().and_then(|name| self.branch(remote, name, ""));
        let own = replaces.transpose()?.flatten().or(tracked.map(|branch| branch.tip));
        let bases = newest_of(git, tip, &self.known(remote, to.branch.as_deref(), own.as_deref()))?;
        if bases.len() < 2 {
            return Ok(bases);
        }
        // After a merge, only the side that was merged in leaves its authors' work out of the diff.
        let mut ranked = Vec::new();
        for base in bases {
            let mut is_in_default = false;
            for default in self.remote_defaults() {
                is_in_default |= git.is_ancestor(&base, &default.tip)?;
            }
            let is_own = own.as_deref().map(|own| git.is_ancestor(&base, own)).transpose()?;
            ranked.push((!is_in_default, is_own, base));
        }
        ranked.sort();
        Ok(ranked.into_iter().map(|(.., base)| base).collect())
    }

    /// The newest commit under `tip` that any remote has.
    pub(crate) fn anywhere(&self, git: &Git, tip: &str) -> Result<Option<String>, Error> {
        let mut remotes = self.refs.iter().filter(|(name, _)| name.starts_with("refs/remotes/"));
        if remotes.any(|(_, branch)| branch.tip == tip) {
            return Ok(Some(tip.into()));
        }
        Ok(newest_of(git, tip, &["--remotes".into()])?.into_iter().next())
    }

    /// What counts as published for a push, as arguments to `git rev-list`.
    fn known(&self, remote: &str, branch: Option<&str>, own: Option<&str>) -> Vec<String> {
        let default = self.default_of(remote);
        let is_default = branch.is_some_and(|branch| {
            USUAL_DEFAULTS.contains(&branch)
                || default.as_ref().is_some_and(|it| it.name == format!("{remote}/{branch}"))
        });
        let mut known = Vec::from_iter(own.map(String::from));
        if is_default && (own.is_some() || default.is_some()) {
            // Work that slipped onto a side branch must not reach the default one unchecked.
            known.extend(default.map(|default| default.tip));
        } else if self.has_any(&format!("refs/remotes/{remote}/")) {
            known.push(format!("--remotes={remote}"));
        } else if own.is_none() && !self.is_nothing() {
            // Nothing is known of this remote, as on the first push to a fork.
            known.push("--remotes".into());
        }
        known.extend(self.default_of(FORKED_FROM).map(|default| default.tip));
        known
    }

    fn has_any(&self, prefix: &str) -> bool {
        self.refs.keys().any(|name| name.starts_with(prefix))
    }

    fn target(&self, full_name: &str, role: &'static str) -> Option<Target> {
        let Ref { tip, real_name } = self.refs.get(full_name)?;
        Some(Target { tip: tip.clone(), name: real_name.splitn(3, '/').nth(2)?.into(), role })
    }
}

/// The newest commits under `tip` that are in `known`; `tip` itself if that is.
fn newest_of(git: &Git, tip: &str, known: &[String]) -> Result<Vec<String>, Error> {
    if known.is_empty() {
        return Ok(Vec::new());
    }
    let mut args = vec!["rev-list", "--boundary", tip, "--not"];
    args.extend(known.iter().map(String::as_str).chain(["--"]));
    let listed = git.text(&args)?.unwrap_or_default();
    let boundary: Vec<&str> = listed.lines().filter_map(|line| line.strip_prefix('-')).collect();
    let newest = match boundary[..] {
        [] if listed.is_empty() => tip.to_owned(),
        [] | [_] => boundary.concat(),
        // Merging an old commit must not make it a base.
        _ => git
            .text(&[&["merge-base", "--independent"], &boundary[..]].concat())?
            .unwrap_or_default(),
    };
    Ok(newest.lines().map(str::to_owned).collect())
}
