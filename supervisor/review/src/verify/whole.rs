//! A pass is of a whole change: a check that moves to another file is sound only with both halves.
//!
//! The files need not arrive together. A change may be cut into commits after its review, and a
//! rebase leaves out what the target already has.

use std::collections::{BTreeSet, HashSet};
use std::rc::Rc;

use oqx_snapshot::{Commit, ContentId};

use super::cover::Fate;
use super::evidence::Evidence;
use crate::signed::Error;

/// The statements that `fates` rest on, though some of their files are neither covered in the
/// range nor already in `base`.
pub(super) fn halved(
    fates: &[Fate],
    (base, commits): (&str, &[Commit]),
    evidence: &mut Evidence<'_>,
) -> Result<BTreeSet<usize>, Error> {
    let mut used = BTreeSet::<usize>::new();
    let mut landed = HashSet::<ContentId>::new();
    let mut seen = HashSet::new();
    for cover in fates.iter().filter_map(Fate::cover) {
        // The commits of a run share one.
        if seen.insert(Rc::as_ptr(&cover.changes)) {
            used.extend(&cover.statements);
            landed.extend(cover.changes.iter());
        }
    }
    let mut halved = BTreeSet::new();
    for witness in evidence.witnesses.iter().filter(|it| used.contains(&it.at)) {
        let files = witness.review.files.iter().map(|file| file.change);
        let missing: Vec<ContentId> = files.filter(|id| !landed.contains(id)).collect();
        if missing.is_empty() {
            continue;
        }
        let start = &witness.review.repository.base;
        let earlier = match commits.iter().any(|commit| commit.id == *start) {
            true => HashSet::new(),
            false => landed_between(start, base, evidence)?,
        };
        if !missing.iter().all(|id| earlier.contains(id)) {
            halved.insert(witness.at);
        }
    }
    Ok(halved)
}

/// What `base` has gained since `start`, commit by commit and in all.
fn landed_between(
    start: &str,
    base: &str,
    evidence: &mut Evidence<'_>,
) -> Result<HashSet<ContentId>, Error> {
    let repository = evidence.repository;
    // A branch that was stacked on a rewritten one starts from a commit that no clone has.
    let Ok(start) = repository.commit_of(start) else { return Ok(HashSet::new()) };
    let commits = repository.commits(&start, base)?;
    let net = repository.edits(&start, base)?;
    evidence.ids_of(commits.iter().flat_map(|commit| &commit.edits).chain(&net))
}
