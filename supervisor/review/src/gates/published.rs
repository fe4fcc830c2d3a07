//! What a remote has already, as far as this repository knows.

use oqx_snapshot::{Error, Repository, Team};

/// The commit that a revision leads to, if this repository has it.
pub(super) fn commit(repo: &Repository, revision: &str) -> Result<Option<String>, Error> {
    let peeled = format!("{revision}^{{commit}}");
    repo.query(&["rev-parse", "--verify", "--quiet", "--end-of-options", &peeled])
}

/// The settings on the remote's default branch, or else on `origin`'s, and in the commit that a
/// push replaces. Without them, a push could start from before the settings to be rid of them.
pub(super) fn teams(repo: &Repository, remote: Option<&str>, replaces: Option<&str>) -> Vec<Team> {
    let defaults = remote.into_iter().chain(["origin"]).flat_map(|remote| {
        ["HEAD", "main", "master"].map(|branch| format!("refs/remotes/{remote}/{branch}"))
    });
    let default = defaults.into_iter().find_map(|name| commit(repo, &name).ok()?);
    let commits = default.as_deref().into_iter().chain(replaces);
    commits.filter_map(|commit| repo.team_of(Some(commit)).ok()).collect()
}

/// The newest commits under `tip` that the remote has already; `tip` itself if it has that.
pub(super) fn parents(
    repo: &Repository,
    remote: Option<&str>,
    tip: &str,
    replaces: Option<&str>,
) -> Result<Vec<String>, Error> {
    let replaces = replaces.map(|old| commit(repo, old)).transpose()?.flatten();
    let tracked = |remote: &str| -> Result<bool, Error> {
        let refs =
            repo.query(&["for-each-ref", "--count=1", &format!("refs/remotes/{remote}/")])?;
        Ok(refs.is_some_and(|refs| !refs.is_empty()))
    };
    let known = match remote {
        Some(remote) if tracked(remote)? => Some(format!("--remotes={remote}")),
        _ if replaces.is_some() => None,
        // Nothing is known of this remote, as on the first push to a fork.
        _ => Some("--remotes".to_owned()),
    };
    let mut args = vec!["rev-list", "--boundary", tip, "--not"];
    args.extend(known.iter().chain(&replaces).map(String::as_str));
    let listed = repo.query(&[&args[..], &["--"]].concat())?.unwrap_or_default();
    let boundary: Vec<&str> = listed.lines().filter_map(|line| line.strip_prefix('-')).collect();
    let newest = match boundary[..] {
        [] if listed.is_empty() => tip.to_owned(),
        [] | [_] => boundary.concat(),
        // Merging an old commit must not make it a base.
        _ => repo
            .query(&[&["merge-base", "--independent"], &boundary[..]].concat())?
            .unwrap_or_default(),
    };
    Ok(newest.lines().map(str::to_owned).collect())
}
