//! Joins a deleted file and an added one when at least half of their bytes are in common lines.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use bstr::ByteSlice;

use crate::git::Blob;
use crate::limits::MIB;
use crate::listing::{Item, Pair};
use crate::reader::{Reader, measure};
use crate::{Change, Error, Mode};

/// Past these, on one side, a file that was moved and edited shows as deleted and added.
const CANDIDATES: usize = 1000;
const CANDIDATE_BYTES: u64 = 16 * MIB;
/// A line that more of the deleted files have says nothing about which one moved.
const COMMON: usize = 50;

/// A deleted or an added file, with its place among the pairs.
type Candidate<'a> = (usize, &'a Item);

pub(super) fn join<'a>(change: &Change, pairs: Vec<Pair<'a>>) -> Result<Vec<Pair<'a>>, Error> {
    let mut pairs: Vec<_> = pairs.into_iter().map(Some).collect();
    for find in [identical, similar] {
        let only = |side: fn(&Pair<'a>) -> [Option<&'a Item>; 2]| -> Vec<Candidate<'a>> {
            let alone = |(at, pair): (usize, &Option<Pair<'a>>)| match side(pair.as_ref()?) {
                [Some(item), None] if item.mode != Mode::Submodule => Some((at, item)),
                _ => None,
            };
            pairs.iter().enumerate().filter_map(alone).collect()
        };
        let deleted = only(|pair| [pair.old, pair.new]);
        if deleted.is_empty() {
            break;
        }
        let added = only(|pair| [pair.new, pair.old]);
        for (from, to) in find(change, &deleted, &added)? {
            if let (Some(source), Some(target)) = (pairs[from], &mut pairs[to])
                && target.old.is_none()
            {
                target.old = source.old;
                pairs[from] = None;
            }
        }
    }
    Ok(pairs.into_iter().flatten().collect())
}

/// Only files of one class are joined. Code that leaves a skipped folder was never reviewed, so it
/// has to show as new.
fn class(change: &Change, item: &Item) -> (bool, bool) {
    let is_skipped = change.rules.skips(&item.path) && change.rules.cover(&item.path).is_none();
    (item.mode == Mode::Link, is_skipped)
}

/// Places of a deleted and an added file, the best match first.
type Matches = Result<Vec<(usize, usize)>, Error>;

fn identical(change: &Change, deleted: &[Candidate<'_>], added: &[Candidate<'_>]) -> Matches {
    let empty = change.repository.algorithm.blob(b"");
    let mut sources = HashMap::<_, Vec<_>>::new();
    for &(at, item) in deleted.iter().rev().filter(|(_, item)| item.oid != empty) {
        sources.entry((item.oid, class(change, item))).or_default().push(at);
    }
    let source = |&(to, item): &Candidate<'_>| {
        Some((sources.get_mut(&(item.oid, class(change, item)))?.pop()?, to))
    };
    Ok(added.iter().filter_map(source).collect())
}

fn similar(change: &Change, deleted: &[Candidate<'_>], added: &[Candidate<'_>]) -> Matches {
    if added.is_empty() {
        return Ok(Vec::new());
    }
    let mut deleted = deleted.to_vec();
    // A withheld file that moves must be followed, however many others were deleted.
    deleted.sort_by_cached_key(|(_, item)| change.rules.cover(&item.path).is_none());
    let mut sources = Vec::new();
    let mut owners = Vec::new();
    each_file(change, &deleted, |candidate, size, lines| {
        owners.extend(lines.into_iter().map(|(line, bytes)| (line, sources.len() as u32, bytes)));
        sources.push((candidate, size));
    })?;
    owners.sort_unstable();
    let mut matches = Vec::new();
    each_file(change, added, |(to, target), size, lines| {
        let mut shared = vec![0; sources.len()];
        for (line, bytes) in lines {
            let start = owners.partition_point(|owner| owner.0 < line);
            let having = owners[start..].iter().take_while(|owner| owner.0 == line).take(COMMON);
            having.for_each(|&(_, source, theirs)| shared[source as usize] += bytes.min(theirs));
        }
        for (&((from, source), source_size), shared) in sources.iter().zip(shared) {
            let percent = shared as usize * 100 / size.max(source_size).max(1);
            if percent >= 50 && class(change, source) == class(change, target) {
                let has_new_name = source.path.split().1 != target.path.split().1;
                matches.push((Reverse(percent), has_new_name, from, to));
            }
        }
    })?;
    matches.sort_unstable();
    Ok(matches.into_iter().map(|(_, _, from, to)| (from, to)).collect())
}

/// Visits the first candidates with their size, and the bytes that each distinct line accounts for.
fn each_file<'a>(
    change: &Change,
    candidates: &[Candidate<'a>],
    mut visit: impl FnMut(Candidate<'a>, usize, HashMap<u64, u32>),
) -> Result<(), Error> {
    let candidates = &candidates[..candidates.len().min(CANDIDATES)];
    let measured = measure(&change.repository, candidates.iter().map(|(_, item)| *item))?;
    let mut reader = Reader::new(&change.repository);
    let mut left = CANDIDATE_BYTES;
    for (&candidate, measured) in candidates.iter().zip(measured) {
        change.repository.git.cancel.check()?;
        let Some(rest) = left.checked_sub(measured.weight()) else { continue };
        left = rest;
        let Ok(Blob::Whole(bytes)) = reader.read(measured)? else { continue };
        let mut lines = HashMap::new();
        for line in bytes.lines_with_terminator() {
            let mut hasher = DefaultHasher::new();
            line.trim_ascii_end().hash(&mut hasher);
            *lines.entry(hasher.finish()).or_default() += line.len() as u32;
        }
        visit(candidate, bytes.len(), lines);
    }
    Ok(())
}
