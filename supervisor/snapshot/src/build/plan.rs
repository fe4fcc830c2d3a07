//! Decides what has to be read, before any of it is.

use std::collections::{HashMap, HashSet};

use super::masked_paths::MaskedPaths;
use super::renames;
use crate::listing::{Item, Listing, Pair};
use crate::parallel::in_order;
use crate::reader::{Measured, measure};
use crate::redact::is_dotenv_file;
use crate::team::{Cover, Rules};
use crate::{Change, Error, Mode, RepoPath};

/// Shorter files, such as `{}`, are equal without one being a copy of the other.
const TELLING_BYTES: u64 = 16;

/// What a snapshot has to do.
pub(super) struct Plan<'a> {
    /// In the order of their paths, as those are shown.
    pub(super) jobs: Vec<Job<'a>>,
    pub(super) paths: MaskedPaths,
}

/// One file's work.
pub(super) struct Job<'a> {
    pub(super) pair: Pair<'a>,
    /// It goes in the diff. Otherwise it is only context.
    pub(super) is_change: bool,
    /// Why its content is kept back, under either of its names.
    pub(super) cover: Option<Cover>,
    /// It is renamed or copied, and only one of its names is covered.
    pub(super) crosses_cover: bool,
    /// It is added, with the content that a covered file had before the change.
    pub(super) is_copy: bool,
    /// The name of a dotenv file, if it has one on either side. Both are masked as such.
    pub(super) dotenv: Option<&'a RepoPath>,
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
        let replaced = pair.old.filter(|_| pair.differs());
        let mut items = pair.new.into_iter().chain(replaced).filter(|item| is_file(item));
        let dotenv = items.find(|item| is_dotenv_file(item.path.as_bytes())).map(|item| &item.path);
        let cover = new.or(old);
        let mut job = Self {
            pair,
            is_change,
            cover,
            crosses_cover,
            is_copy: false,
            dotenv,
            old: None,
            new: None,
        };
        if dotenv.is_some() && cover.is_none() {
            // Masks that suit a dotenv file would hide the code of any other but its template.
            job.crosses_cover = !is_dotenv_or_template(pair.path);
            // It is shown only for the sake of its changed lines.
            if job.crosses_cover || !is_change || job.is_same_content() {
                job.cover = Some(Cover::CredentialFile);
            }
        }
        job
    }

    pub(super) fn weight(&self) -> u64 {
        self.old.iter().chain(&self.new).map(Measured::weight).sum()
    }

    /// Whether the two sides have the same bytes, whatever their names and modes.
    pub(super) fn is_same_content(&self) -> bool {
        self.pair.old.zip(self.pair.new).is_some_and(|(old, new)| old.oid == new.oid)
    }

    /// Whether the old side has its bytes already, under this name or another.
    pub(super) fn has_no_new_content(&self) -> bool {
        self.is_same_content() || self.is_copy
    }

    /// Whether its name is all that changed.
    pub(super) fn is_pure_rename(&self) -> bool {
        let mode = |item: Option<&Item>| item.map(|item| item.mode);
        self.is_same_content()
            && mode(self.pair.old) == mode(self.pair.new)
            && self.pair.renamed_from().is_some()
    }

    /// A covered file is read when it changes: it is not shown, but a new secret in it is reported.
    /// A credential file is always read, so that its values are masked where they are used.
    fn reads(&self) -> [Option<&'a Item>; 2] {
        let old = self.pair.old.filter(|_| self.is_change && !self.is_same_content());
        let is_withheld = matches!(self.cover, Some(Cover::Withheld | Cover::NewlyWithheld));
        [old, self.pair.new.filter(|_| self.is_change || !is_withheld)]
    }
}

/// A link's target is no credential, whatever the link is called.
fn cover(rules: &Rules, item: &Item) -> Option<Cover> {
    rules.cover(&item.path).filter(|&cover| is_file(item) || cover != Cover::CredentialFile)
}

fn is_dotenv_or_template(path: &RepoPath) -> bool {
    is_dotenv_file(path.as_bytes()) || path.split().1.to_ascii_lowercase().starts_with(b".env")
}

/// Covers each changed file that has the very content of a covered one.
fn cover_copies(change: &Change, jobs: &mut [Job<'_>]) {
    let content = |job: &Job<'_>| {
        let new = job.new.filter(|new| is_file(new.item) && new.size >= Some(TELLING_BYTES))?;
        (job.is_change && job.cover.is_none() && !job.is_same_content()).then_some(new.item.oid)
    };
    let wanted: HashSet<_> = jobs.iter().filter_map(content).collect();
    let holders = |side: &Listing, is_old: bool| -> HashMap<_, _> {
        let mut covers = HashMap::new();
        for item in side.items().iter().filter(|item| wanted.contains(&item.oid)) {
            let cover = cover(&change.rules, item);
            let known = covers.entry(item.oid).or_insert(cover);
            // What the base has in the open as well is no secret.
            *known = if is_old { known.and(cover) } else { known.or(cover) };
        }
        covers
    };
    let (old, new) = (holders(&change.before, true), holders(&change.after, false));
    for job in jobs {
        let Some(oid) = content(job) else { continue };
        if let Some(cover) = old.get(&oid).or(new.get(&oid)).copied().flatten() {
            (job.cover, job.crosses_cover) = (Some(cover), true);
            // Otherwise a change could hide any file, by withholding a copy of it.
            job.is_copy =
                job.pair.old.is_none() && old.contains_key(&oid) && cover != Cover::NewlyWithheld;
        }
    }
}

fn is_file(item: &Item) -> bool {
    matches!(item.mode, Mode::File | Mode::Executable)
}

/// Unchanged files are left out unless `whole_tree` is set.
pub(super) fn make<'a>(change: &'a Change, whole_tree: bool) -> Result<Plan<'a>, Error> {
    let pairs = change.before.pairs(&change.after).filter(|pair| whole_tree || pair.differs());
    // Renames are found before narrowing, since an old name outside it may be a withheld one.
    let pairs = renames::join(change, pairs.collect())?;
    let mut jobs = Vec::with_capacity(pairs.len());
    let keep = |job: Job<'a>| {
        if job.is_change || (whole_tree && job.pair.new.is_some()) {
            jobs.push(job);
        }
        Ok(())
    };
    let hire = || |pair: &Pair<'a>| Ok(Job::new(change, *pair));
    in_order(&pairs, |_| 0, &change.repository.git.cancel, hire, keep)?;
    let items = jobs.iter().flat_map(Job::reads).flatten();
    let mut measured = measure(&change.repository, items)?.into_iter();
    for job in &mut jobs {
        [job.old, job.new] = job.reads().map(|item| item.and_then(|_| measured.next()));
    }
    cover_copies(change, &mut jobs);
    let paths = MaskedPaths::find(change, jobs.iter().map(|job| &job.pair))?;
    if !paths.is_empty() {
        jobs.sort_by_cached_key(|job| paths.shown(job.pair.path).clone());
    }
    Ok(Plan { jobs, paths })
}
