//! What a merge does beyond joining its two sides.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use oqx_snapshot::{Commit, Edit, RepoPath};

use super::evidence::{Covered, Evidence};
use crate::signed::Error;

/// Whether statements cover each conflict that a merge resolves and each edit that it slips in.
/// `None` if there is no telling which those are.
///
/// `takes_in` says that its second parent brings work that is published, or accounted for
/// elsewhere, so the merge is measured from that parent. So is a file whose edit it drops, since
/// after a fast-forward nothing shows which parent was the default branch.
pub(super) fn own_part(
    merge: &Commit,
    takes_in: bool,
    evidence: &mut Evidence<'_>,
) -> Result<Option<Covered>, Error> {
    let repository = evidence.repository;
    let [first, second] = &merge.parents[..] else { return Ok(None) };
    let [fork] = &repository.merge_bases(second, std::slice::from_ref(first))?[..] else {
        return Ok(None);
    };
    let brought = repository.edits(fork, second)?;
    let from_second = repository.edits(second, &merge.id)?;
    let made = by_path(&merge.edits);
    let brought = by_path(&brought);
    let from_second = by_path(&from_second);

    let mut own = Vec::<&Edit>::new();
    let mut dropped = Vec::new();
    for path in made.keys().chain(brought.keys()).collect::<BTreeSet<_>>() {
        let is_clean = match (made.get(path), brought.get(path)) {
            (Some(made), Some(brought)) => evidence.is_same_change(made, brought)?,
            // Both sides made the same edit.
            (None, Some(_)) => !from_second.contains_key(path),
            (Some(_), None) | (None, None) => false,
        };
        match (is_clean, takes_in, made.get(path)) {
            (true, ..) => {}
            (false, true, _) => own.extend(from_second.get(path)),
            (false, false, Some(made)) => own.push(*made),
            (false, false, None) => dropped.push(brought[path]),
        }
    }
    for edit in never_made(dropped, (fork, first), evidence)? {
        own.extend(from_second.get(&edit.path));
    }
    let mut covered = evidence.covers(own.iter().copied().cloned(), 1)?;
    if let Ok(cover) = &mut covered
        && !own.is_empty()
    {
        // A review of the merge also names the files that it joins cleanly.
        let all = made.values().chain(from_second.values());
        cover.changes = Rc::new(evidence.ids_of(all.copied())?);
    }
    Ok(Some(covered))
}

/// Those of `edits` that no commit from `fork` to `tip` has made as well, as a cherry-pick does.
fn never_made<'e>(
    edits: Vec<&'e Edit>,
    (fork, tip): (&str, &str),
    evidence: &mut Evidence<'_>,
) -> Result<Vec<&'e Edit>, Error> {
    if edits.is_empty() {
        return Ok(edits);
    }
    let mut left: BTreeMap<_, _> = edits.into_iter().map(|edit| (&edit.path, edit)).collect();
    for made in evidence.repository.commits(fork, tip)?.iter().flat_map(|commit| &commit.edits) {
        if let Some(&edit) = left.get(&made.path)
            && (made.new == edit.new || evidence.is_same_change(made, edit)?)
        {
            left.remove(&edit.path);
        }
    }
    Ok(left.into_values().collect())
}

fn by_path(edits: &[Edit]) -> BTreeMap<&RepoPath, &Edit> {
    edits.iter().map(|edit| (&edit.path, edit)).collect()
}
