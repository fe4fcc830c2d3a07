//! Decides what has to be read, before any of it is.

use super::renames;
use crate::listing::{Item, Pair};
use crate::reader::{Measured, measure};
use crate::team::{Cover, Rules};
use crate::{Change, Error, Mode};

/// One file's work.
pub(super) struct Job<'a> {
    pub(super) pair: Pair<'a>,
    /// It goes in the diff. Otherwise it is only context.
    pub(super) is_change: bool,
    /// Why its content is kept back, under either of its names.
    pub(super) cover: Option<Cover>,
    /// It is renamed, and only one of its names is covered.
    pub(super) crosses_cover: bool,
    /// The versions to read.
    pub(super) old: Option<Measured<'a>>,
    pub(super) new: Option<Measured<'a>>,
}

impl<'a> Job<'a> {
    fn new(change: &Change, pair: Pair<'a>) -> Self {
        let is_change = change.includes(&pair);
        let cover = |item: Option<&Item>| item.and_then(|item| cover(&change.rules, item));
        let new = cover(pair.new);
        let old = if pair.differs() { cover(pair.old) } else { new };
        let crosses_cover = pair.renamed_from().is_some() && old.is_some() != new.is_some();
        Self { pair, is_change, cover: new.or(old), crosses_cover, old: None, new: None }
    }

    pub(super) fn weight(&self) -> u64 {
        self.old.iter().chain(&self.new).map(Measured::weight).sum()
    }

    /// Whether the two sides have the same bytes, whatever their names and modes.
    pub(super) fn is_same_content(&self) -> bool {
        self.pair.old.zip(self.pair.new).is_some_and(|(old, new)| old.oid == new.oid)
    }

    /// A covered file is read when it changes: it is not shown, but a new secret in it is reported.
    fn reads(&self) -> [Option<&'a Item>; 2] {
        let old = self.pair.old.filter(|_| self.is_change && !self.is_same_content());
        [old, self.pair.new.filter(|_| self.is_change || self.cover.is_none())]
    }
}

/// A link's target is no credential, whatever the link is called.
fn cover(rules: &Rules, item: &Item) -> Option<Cover> {
    let is_file = matches!(item.mode, Mode::File | Mode::Executable);
    rules.cover(&item.path).filter(|&cover| is_file || cover != Cover::CredentialFile)
}

/// The jobs in the order of their paths. Unchanged files are left out unless `whole_tree` is set.
pub(super) fn jobs(change: &Change, whole_tree: bool) -> Result<Vec<Job<'_>>, Error> {
    let pairs = change.before.pairs(&change.after).filter(|pair| whole_tree || pair.differs());
    // Renames are found before narrowing, since an old name outside it may be a withheld one.
    let pairs = renames::join(change, pairs.collect())?;
    let mut jobs: Vec<_> = pairs.into_iter().map(|pair| Job::new(change, pair)).collect();
    jobs.retain(|job| job.is_change || (whole_tree && job.pair.new.is_some()));
    let items = jobs.iter().flat_map(Job::reads).flatten();
    let mut measured = measure(&change.repository, items)?.into_iter();
    for job in &mut jobs {
        [job.old, job.new] = job.reads().map(|item| item.and_then(|_| measured.next()));
    }
    Ok(jobs)
}
