//! Fetches what a partial clone lacks of a change, into a repository of oqx's own.

use std::collections::HashSet;

use bstr::ByteSlice;

use crate::base::Sides;
use crate::git::{self, Oid, as_lines, raw_sides};
use crate::listing::{Listing, Source};
use crate::remote::Mirror;
use crate::{Error, Mode, Options, Repository};

/// Does nothing for a whole clone.
pub(crate) struct Supply<'a> {
    options: &'a Options,
    pub(crate) mirror: Option<Mirror>,
    /// Why a fetch failed. What is still missing is then reported by whatever needs it.
    pub(crate) warning: Option<String>,
}

impl<'a> Supply<'a> {
    pub(crate) fn new(options: &'a Options) -> Self {
        Self { options, mirror: None, warning: None }
    }

    /// The folders of every commit that is read.
    pub(crate) fn trees(&mut self, repo: &mut Repository, sides: &Sides) -> Result<(), Error> {
        if !repo.config.is_partial_clone() {
            return Ok(());
        }
        let named = sides.settings.commits().chain(&sides.base.commit).chain(&sides.tip);
        let mut commits = as_lines(named);
        commits.extend(span(repo, sides, &["--boundary"])?.replace("-", ""));
        let list = [
            "rev-list",
            "--objects",
            "--missing=print",
            "--filter=blob:none",
            "--no-walk",
            "--stdin",
        ];
        let listed = repo.git.start(&list)?.with_input(commits).output()?;
        let missing = listed.lines().filter_map(|line| Oid::parse(line.strip_prefix(b"?")?));
        self.fetch(repo, &missing.collect::<Vec<_>>())
    }

    /// The settings, and each version of each changed file. Files that are only context stay away.
    pub(crate) fn blobs(
        &mut self,
        repo: &mut Repository,
        sides: &Sides,
        (before, after): (&Listing, &Listing),
    ) -> Result<(), Error> {
        if !repo.config.is_partial_clone() {
            return Ok(());
        }
        let mut wanted = touched(repo, sides)?;
        for commit in sides.settings.commits().chain(&sides.base.commit).chain(&sides.tip) {
            wanted.extend(repo.settings_in(Some(commit))?.map(|item| item.oid));
        }
        for pair in before.pairs(after).filter(|pair| pair.differs()) {
            let items =
                pair.old.into_iter().chain(pair.new).filter(|it| it.mode != Mode::Submodule);
            let stored = items.filter(|item| matches!(item.source, Source::Stored { .. }));
            wanted.extend(stored.map(|item| item.oid));
        }
        let wanted = Vec::from_iter(wanted);
        let sizes = git::sizes(&repo.git, true, &wanted)?;
        let missing = wanted.into_iter().zip(sizes).filter(|(_, size)| size.is_none());
        self.fetch(repo, &missing.map(|(oid, _)| oid).collect::<Vec<_>>())
    }

    fn fetch(&mut self, repo: &mut Repository, missing: &[Oid]) -> Result<(), Error> {
        if missing.is_empty() || self.warning.is_some() {
            return Ok(());
        }
        let mirror = match self.mirror.take() {
            Some(mirror) => mirror,
            None => {
                let mirror = Mirror::for_missing_objects(repo, self.options)?;
                mirror.lend_to(repo);
                mirror
            }
        };
        match self.mirror.insert(mirror).fetch_objects(missing) {
            Err(error @ Error::Fetch { .. }) => self.warning = Some(format!("{error}. {CURE}")),
            fetched => fetched?,
        }
        Ok(())
    }
}

const CURE: &str =
    "oqx uses only your global git config; `git fetch --refetch --no-filter` makes the clone whole";

/// The ids of the span's commits, one to a line.
fn span(repo: &Repository, sides: &Sides, options: &[&str]) -> Result<Vec<u8>, Error> {
    let Some(tip) = &sides.span.tip else { return Ok(Vec::new()) };
    let mut args = [&["rev-list"], options, &[tip, "--not"]].concat();
    args.extend(sides.span.published.iter().map(String::as_str).chain(["--"]));
    repo.git.start(&args)?.output()
}

/// The blobs that the span's commits add or replace.
fn touched(repo: &Repository, sides: &Sides) -> Result<HashSet<Oid>, Error> {
    let list = ["diff-tree", "--stdin", "-r", "-c", "--raw", "--root", "--no-renames"];
    let listed = repo.git.start(&list)?.with_input(span(repo, sides, &[])?).output()?;
    let mut blobs = HashSet::new();
    for (record, _) in listed.lines().filter_map(|line| line.split_once_str("\t")) {
        let sides = raw_sides(record).unwrap_or_default().into_iter().flatten();
        blobs.extend(sides.filter(|(mode, _)| *mode != Mode::Submodule).map(|(_, oid)| oid));
    }
    Ok(blobs)
}
