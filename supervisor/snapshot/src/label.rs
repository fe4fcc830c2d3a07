//! Names for a change that mean the same on another machine.

use std::path::Path;

use crate::git::LOCAL;
use crate::{Change, Scope};

/// Where a change is, with no local path and nothing of a remote's login.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Label {
    /// The repository's name at its remote, or else its folder's.
    pub repository: Option<String>,
    /// The branch, or a number such as `#42`.
    pub branch: Option<String>,
    /// The change's newest commit, or the one that its working copy has checked out.
    pub commit: Option<String>,
}

impl Change {
    /// Its names, given the scope that it was found by.
    pub fn label(&self, scope: &Scope) -> Label {
        let head = self.head().map(String::from);
        let (branch, commit) = match scope {
            Scope::PullRequest { number, .. } => (Some(format!("#{number}")), head),
            Scope::MergeRequest { number, .. } => (Some(format!("!{number}")), head),
            Scope::Branch { name, .. } if head.as_ref() != Some(name) => (Some(name.clone()), head),
            _ if head.is_some() => (None, head),
            _ => self.checked_out(),
        };
        Label { repository: self.repository_name(), branch, commit }
    }

    /// The branch and the commit. Before the first commit there is neither.
    fn checked_out(&self) -> (Option<String>, Option<String>) {
        let commit = self.current_commit();
        let branch = commit.and(self.current_branch()).and_then(|name| name.strip_prefix(LOCAL));
        (branch.map(String::from), commit.map(String::from))
    }

    fn repository_name(&self) -> Option<String> {
        let config = &self.repository.config;
        let remote = config.remote(&["origin"]);
        let url = remote.and_then(|remote| config.get(&format!("remote.{remote}.url")));
        let name = url.and_then(name_in_url).or_else(|| last_name(self.repository.root()));
        name.map(String::from)
    }
}

/// A login can be in the host's part, a query, a helper's arguments or a folder of the path. So
/// this takes only the last name of a plain address.
pub(crate) fn name_in_url(url: &str) -> Option<&str> {
    if url.contains(['?', '#', ' ']) {
        return None;
    }
    let path = match url.split_once("://") {
        Some((_, address)) => address.split_once('/')?.1,
        None => url.rsplit(':').next()?,
    };
    last_name(Path::new(path)).filter(|name| !name.contains(['@', ':']))
}

fn last_name(path: &Path) -> Option<&str> {
    let mut names = path.iter().rev().filter_map(|name| name.to_str());
    let name = names.find(|name| *name != ".git")?;
    Some(name.trim_end_matches(".git")).filter(|name| !["/", ".", ".."].contains(name))
}

#[cfg(test)]
mod tests {
    use super::name_in_url;

    #[test]
    fn a_remote_gives_its_last_name() {
        for url in [
            "https://ann:word@git.example:8443/acme/shop.git",
            "https://git.example/token/shop/",
            "git@git.example:shop.git",
            "ssh://git@git.example/acme/shop",
            "/srv/shop/.git",
            "../shop.git",
        ] {
            assert_eq!(name_in_url(url), Some("shop"), "{url}");
        }
    }

    #[test]
    fn an_address_that_could_end_in_a_login_gives_no_name() {
        for url in [
            "https://ann:word@git.example",
            "https://ann:wo/rd@git.example",
            "https://git.example/shop.git?token=wo/rd",
            "ext::helper --password word",
            "..",
        ] {
            assert_eq!(name_in_url(url), None, "{url}");
        }
    }
}
