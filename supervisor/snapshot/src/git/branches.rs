//! The branches, and what is checked out. One listing serves the base, the ledger and the report.

use std::collections::BTreeMap;

use super::Git;
use crate::Error;

pub(crate) const LOCAL: &str = "refs/heads/";

/// A repository's branches at one moment.
#[derive(Clone, Debug, Default)]
pub(crate) struct Branches {
    /// Local ones and the remotes', by their full names.
    pub(crate) refs: BTreeMap<String, Ref>,
    /// The commit that is checked out, unless the first is yet to be made.
    pub(crate) head: Option<String>,
    /// The full name of its branch. `None` on a detached `HEAD`.
    pub(crate) checked_out: Option<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct Ref {
    pub(crate) tip: String,
    /// The full name of the ref that it stands for, which is usually itself.
    pub(crate) real_name: String,
}

impl Branches {
    pub(crate) fn read(git: &Git) -> Result<Self, Error> {
        let format = "--format=%(HEAD)%(objectname) %(refname) %(symref)";
        let listed = git.text(&["for-each-ref", format, "refs/remotes", LOCAL])?;
        let mut found = Self::default();
        for line in listed.unwrap_or_default().lines() {
            let mut fields = line.trim_start_matches('*').split_ascii_whitespace();
            let (Some(tip), Some(name)) = (fields.next(), fields.next()) else { continue };
            if line.starts_with('*') {
                (found.head, found.checked_out) = (Some(tip.into()), Some(name.into()));
            }
            let real_name = fields.next().unwrap_or(name).into();
            found.refs.insert(name.into(), Ref { tip: tip.into(), real_name });
        }
        // It is detached, or on a branch that has no commit yet.
        if found.head.is_none() {
            found.head = git.resolve("HEAD", "commit")?;
            found.checked_out = git.text(&["symbolic-ref", "--quiet", "HEAD"])?;
        }
        Ok(found)
    }
}
