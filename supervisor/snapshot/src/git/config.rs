//! Git's settings, read once and treated as data.

use bstr::ByteSlice;

use super::Git;
use crate::Error;

/// Every setting in force, in the order in which git reads them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Config(Vec<(String, String)>);

impl Config {
    pub(crate) fn read(git: &Git) -> Result<Self, Error> {
        let output = git.start(&["config", "--list", "-z"])?.output()?;
        let settings = output.split_str("\0").map(|setting| {
            let (key, value) = setting.split_once_str("\n").unwrap_or((setting, b"true"));
            (key.to_str_lossy().into_owned(), value.to_str_lossy().into_owned())
        });
        Ok(Self(settings.collect()))
    }

    /// The section and the name in `key` are in lower case.
    pub(crate) fn get(&self, key: &str) -> Option<&str> {
        self.0.iter().rev().find(|(name, _)| name == key).map(|(_, value)| value.as_str())
    }

    pub(crate) fn flag(&self, key: &str) -> Option<bool> {
        let is_off = |value: &str| {
            ["", "0", "false", "no", "off"].iter().any(|off| value.eq_ignore_ascii_case(off))
        };
        self.get(key).map(|value| !is_off(value))
    }

    /// The first of these remotes that exists, or else any remote.
    pub(crate) fn remote(&self, preferred: &[&str]) -> Option<&str> {
        let remotes = || self.remotes();
        let found = preferred.iter().find_map(|name| remotes().find(|remote| remote == name));
        found.or_else(|| remotes().next())
    }

    pub(crate) fn remotes(&self) -> impl Iterator<Item = &str> {
        self.remotes_with(".url")
    }

    /// Whether a fetch from the remote brings only some branches that are named one by one.
    pub(crate) fn fetches_few(&self, remote: &str) -> bool {
        let key = format!("remote.{remote}.fetch");
        let mut refspecs = self.0.iter().filter(|(name, _)| *name == key).peekable();
        refspecs.peek().is_some() && refspecs.all(|(_, refspec)| !refspec.contains("refs/heads/*"))
    }

    /// Whether objects may be missing on purpose.
    pub(crate) fn is_partial_clone(&self) -> bool {
        self.promisor().is_some()
    }

    /// The remote that has what a partial clone lacks.
    pub(crate) fn promisor(&self) -> Option<&str> {
        let mut promisors =
            self.remotes_with(".promisor").chain(self.remotes_with(".partialclonefilter"));
        promisors.next().or(self.get("extensions.partialclone"))
    }

    fn remotes_with(&self, suffix: &'static str) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(move |(key, _)| key.strip_prefix("remote.")?.strip_suffix(suffix))
    }
}
