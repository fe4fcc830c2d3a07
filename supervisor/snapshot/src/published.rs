//! What the remotes have already, as far as this repository knows.
//!
//! Reviews, scans and the push gate all take their base from here, so that they agree.

use crate::git::{Branches, Git, Ref, as_lines};
use crate::{Destination, Error, Repository};

/// In a fork, the remote that holds the team's own repository.
const FORKED_FROM: &str = "upstream";
const USUAL_DEFAULTS: [&str; 2] = ["main", "master"];

pub(crate) const REMOTE_DEFAULT: &str = "the remote's default branch";

/// A branch whose protections count although the change is not headed for it.
pub(crate) struct Bystander {
    pub(crate) tip: String,
    pub(crate) remote: String,
    /// Otherwise it only could be the remote's default branch.
    pub(crate) is_default: bool,
}

/// A branch that a change may be headed for.
#[derive(Clone, Debug)]
pub(crate) struct Target {
    pub(crate) tip: String,
    pub(crate) name: String,
    /// What it is to the change, such as "the upstream branch".
    pub(crate) role: &'static str,
}

/// The remotes' branches, and a local `main` or `master`.
pub(crate) struct Published {
    pub(crate) branches: Branches,
    /// `origin`, or else any remote.
    home: String,
}

impl Published {
    pub(crate) fn read(repo: &Repository) -> Result<Self, Error> {
        let home = repo.config.remote(&["origin"]).unwrap_or("origin").into();
        Ok(Self { branches: Branches::read(&repo.git)?, home })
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

    /// Every remote's default branch, and all the branches of a remote that has not named one.
    pub(crate) fn bystanders(&self, repo: &Repository) -> Vec<Bystander> {
        let mut found = Vec::new();
        for remote in repo.config.remotes() {
            let one = |tip: &str, is_default| Bystander {
                tip: tip.into(),
                remote: remote.into(),
                is_default,
            };
            found.extend(self.default_of(remote).map(|default| one(&default.tip, true)));
            if !self.names_default(remote) {
                let prefix = format!("refs/remotes/{remote}/");
                let branches =
                    self.branches.refs.iter().filter(|(name, _)| name.starts_with(&prefix));
                found.extend(branches.map(|(_, branch)| one(&branch.tip, false)));
            }
        }
        found
    }

    pub(crate) fn names_default(&self, remote: &str) -> bool {
        self.tip_of(&format!("refs/remotes/{remote}/HEAD")).is_some()
    }

    pub(crate) fn tip_of(&self, full_name: &str) -> Option<&str> {
        self.branches.refs.get(full_name).map(|it| it.tip.as_str())
    }

    pub(crate) fn knows(&self, remote: &str) -> bool {
        self.has_any(&format!("refs/remotes/{remote}/"))
    }

    /// The default branch of the repository that `remote` is taken to be a fork of.
    pub(crate) fn forked_by(&self, remote: &str) -> Option<Target> {
        self.default_of(FORKED_FROM).filter(|_| remote != FORKED_FROM)
    }

    /// A local `main`, then a local `master`.
    pub(crate) fn local_defaults(&self) -> impl Iterator<Item = Target> {
        let local = |name| self.target(&format!("refs/heads/{name}"), "the local default branch");
        USUAL_DEFAULTS.into_iter().filter_map(local)
    }

    /// The newest commits under `tips` that a push to `to` would not publish, the fittest base first.
    pub(crate) fn bases(
        &self,
        git: &Git,
        tips: &[&str],
        to: &Destination,
    ) -> Result<Vec<String>, Error> {
        let replaces = to.replaces.as_deref().map(|old| git.resolve(old, "commit"));
        let remote = to.remote.as_deref().unwrap_or(&self.home);
        let tracked = to.branch.as_deref().and_then(|name| self.branch(remote, name, ""));
        let own = replaces.transpose()?.flatten().or(tracked.map(|branch| branch.tip));
        let known = self.known(remote, to.branch.as_deref(), own.as_deref());
        let mut bases = Vec::new();
        for tip in tips {
            bases.extend(newest_of(git, tip, &known, &[])?);
        }
        if tips.len() > 1 {
            bases = independent(git, bases)?;
        }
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
        let mut remotes =
            self.branches.refs.iter().filter(|(name, _)| name.starts_with("refs/remotes/"));
        if remotes.any(|(_, branch)| branch.tip == tip) {
            return Ok(Some(tip.into()));
        }
        Ok(newest_of(git, tip, &["--remotes".into()], &[])?.into_iter().next())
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
        } else if self.knows(remote) {
            known.push(format!("--remotes={remote}"));
        } else if own.is_none() && !self.is_nothing() {
            // Nothing is known of this remote, as on the first push to a fork.
            known.push("--remotes".into());
        }
        known.extend(self.default_of(FORKED_FROM).map(|default| default.tip));
        known
    }

    fn has_any(&self, prefix: &str) -> bool {
        self.branches.refs.keys().any(|name| name.starts_with(prefix))
    }

    fn target(&self, full_name: &str, role: &'static str) -> Option<Target> {
        let Ref { tip, real_name } = self.branches.refs.get(full_name)?;
        Some(Target { tip: tip.clone(), name: real_name.splitn(3, '/').nth(2)?.into(), role })
    }
}

/// The newest commits under `tip` that are in `known` or under `ids`; `tip` itself if that is. The
/// ids may be many, and need not be in this repository.
pub(crate) fn newest_of(
    git: &Git,
    tip: &str,
    known: &[String],
    ids: &[String],
) -> Result<Vec<String>, Error> {
    if known.is_empty() && ids.is_empty() {
        return Ok(Vec::new());
    }
    if known.iter().any(|known| known == tip) {
        return Ok(vec![tip.into()]);
    }
    let mut args = vec!["rev-list", "--boundary", tip, "--ignore-missing", "--stdin", "--not"];
    args.extend(known.iter().map(String::as_str).chain(["--"]));
    let input = as_lines(ids.iter().map(|id| format!("^{id}")));
    let listed = git.start(&args)?.with_input(input).output()?;
    if listed.is_empty() {
        return Ok(vec![tip.into()]);
    }
    let listed = String::from_utf8_lossy(&listed);
    let boundary = listed.lines().filter_map(|line| line.strip_prefix('-'));
    independent(git, boundary.map(String::from).collect())
}

/// Leaves out each commit that is under another: merging an old commit must not make it a base.
fn independent(git: &Git, commits: Vec<String>) -> Result<Vec<String>, Error> {
    if commits.len() < 2 {
        return Ok(commits);
    }
    let mut args = vec!["merge-base", "--independent"];
    args.extend(commits.iter().map(String::as_str));
    Ok(git.text(&args)?.unwrap_or_default().lines().map(String::from).collect())
}
