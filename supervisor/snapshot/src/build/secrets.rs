//! What a snapshot says of the values that it masked.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::version::{Version, Versions, is_secret};
use crate::diff::Comparison;
use crate::redact::Mark;
use crate::{Error, Fate, Hidden, Hunk, LineKind, Place, Redaction, RepoPath, Side};

/// The secrets on a version's lines.
pub(super) fn on_lines(
    path: &RepoPath,
    side: Side,
    version: &Version<'_>,
    comparison: Option<&Comparison<'_>>,
) -> Vec<Redaction> {
    let describe = |mark| {
        let one = Redaction::new(path, side, Place::Text, mark);
        let lines = one.line - 1..one.end_line;
        Redaction { changed: comparison.is_some_and(|all| all.touches(side, lines)), ..one }
    };
    version.marks().iter().filter(|mark| is_secret(mark)).map(describe).collect()
}

/// The secrets in a new version without lines that the old one lacks. `search` finds those of a
/// version that is binary or too large.
pub(super) fn without_lines(
    path: &RepoPath,
    Versions { old, new }: Versions<'_>,
    mut search: impl FnMut(&Version<'_>) -> Result<Vec<Mark>, Error>,
) -> Result<Vec<Redaction>, Error> {
    let mut search = |version: Option<&Version<'_>>| match version {
        Some(version) if version.text.is_err() => search(version),
        _ => Ok(Vec::new()),
    };
    let found = search(new)?;
    if found.is_empty() {
        return Ok(Vec::new());
    }
    let in_old = search(old)?;
    let in_old = in_old.iter().chain(old.map_or(&[][..], Version::marks));
    let known: HashSet<_> = in_old.map(|mark| mark.fingerprint).collect();
    let added = found.iter().filter(|mark| is_secret(mark) && !known.contains(&mark.fingerprint));
    Ok(added.map(|mark| Redaction::added(path, Place::Binary, mark)).collect())
}

/// Says of each masked value on a changed line what it looks like, and whether it changed.
pub(super) fn annotate(hunks: &mut [Hunk], versions: Versions<'_>, comparison: &Comparison<'_>) {
    let marks = |version: Option<_>| version.map_or(&[][..], Version::marks);
    let (old, new) = (marks(versions.old), marks(versions.new));
    if old.is_empty() && new.is_empty() {
        return;
    }
    let edits = || comparison.changed(Side::Old).zip(comparison.changed(Side::New));
    let mut removed = hidden_by_line(old, new, edits());
    let mut added = hidden_by_line(new, old, edits().map(|(old, new)| (new, old)));
    for line in hunks.iter_mut().flat_map(|hunk| &mut hunk.lines) {
        let hidden = match line.kind {
            LineKind::Context => None,
            LineKind::Added => line.new.and_then(|number| added.remove(&number)),
            LineKind::Removed => line.old.and_then(|number| removed.remove(&number)),
        };
        line.hidden = hidden.unwrap_or_default();
    }
}

/// Each edit is its lines on this side and on the other, counted from 0. A value is kept if it has
/// the same turn among the edit's values on both.
fn hidden_by_line(
    marks: &[Mark],
    others: &[Mark],
    edits: impl Iterator<Item = (Range<u32>, Range<u32>)>,
) -> HashMap<u32, Vec<Hidden>> {
    let anywhere: HashSet<_> = others.iter().map(|mark| mark.fingerprint).collect();
    let mut by_line = HashMap::<u32, Vec<Hidden>>::new();
    for (lines, other_lines) in edits {
        let mut counterparts = on(others, &other_lines).iter();
        for mark in on(marks, &lines) {
            let fate = match counterparts.next() {
                Some(other) if other.fingerprint == mark.fingerprint => Fate::Kept,
                _ if anywhere.contains(&mark.fingerprint) => Fate::Moved,
                _ => Fate::Changed,
            };
            let line = (mark.line as u32).max(lines.start + 1);
            by_line.entry(line).or_default().push(Hidden { shape: mark.shape, fate });
        }
    }
    by_line
}

/// The marks that lie at least in part on these lines, counted from 0.
fn on<'a>(marks: &'a [Mark], lines: &Range<u32>) -> &'a [Mark] {
    if lines.is_empty() {
        return &[];
    }
    let marks = &marks[marks.partition_point(|mark| mark.end_line as u32 <= lines.start)..];
    &marks[..marks.partition_point(|mark| mark.line as u32 <= lines.end)]
}
