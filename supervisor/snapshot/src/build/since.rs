//! What has changed since earlier patches.
//!
//! Laid on today's old side, they give the version that somebody has already seen, although no
//! commit may ever have held it.

use std::collections::HashMap;
use std::ops::Range;

use bstr::ByteSlice;

use crate::diff::{Comparison, Text, count_lines};
use crate::hunk::escaped;
use crate::patch::{Added, Edit};
use crate::redact::Redactor;
use crate::unit::{Look, Nesting, SURROUNDINGS, around, depth, gaps, turns};
use crate::{Cancel, ContentId, Error, Patch, Side, Since, UnitId};

/// A patch that was made on another version is tried on the old side, and on this many of the
/// latest versions.
const VERSIONS_TRIED: usize = 3;

/// One side of a file's change.
#[derive(Clone, Copy)]
pub(crate) struct Face<'a> {
    /// A hash of all but its text: its name, its mode and how it is saved. `None` for no file.
    pub(crate) form: Option<ContentId>,
    pub(crate) text: Text<'a>,
}

/// How far each line is indented that is not blank.
type Depths = HashMap<ContentId, usize>;

/// A version that patches lead to.
struct Reached {
    form: Option<ContentId>,
    lines: Vec<ContentId>,
    hash: ContentId,
    /// Indexes of the patches.
    through: Vec<usize>,
}

impl Patch {
    pub(crate) fn new(old: Face<'_>, new: Face<'_>, comparison: &Comparison<'_>) -> Self {
        let wide = |lines: Range<u32>| lines.start as usize..lines.end as usize;
        let (old_lines, new_lines) = (hashes(old.text), Vec::from_iter(both_forms(new.text)));
        let removals: Vec<_> = comparison.changed(Side::Old).map(wide).collect();
        let starts: Vec<_> = removals.iter().map(|removed| removed.start).collect();
        let additions = comparison.changed(Side::New).map(wide);
        let depths: Depths = depths(&old_lines, old.text).collect();
        let depth_of = |line: &ContentId| depths.get(line).copied();
        let mut edits = Vec::new();
        let mut nesting = Nesting::new(&old_lines, &depth_of);
        for ((removed, added), turn) in
            removals.iter().zip(additions).zip(turns(&old_lines, &starts))
        {
            let (above, below) = around(&old_lines, removed);
            let first_added = new_lines[added.clone()].iter().find_map(|(_, shown)| depth(shown));
            let depth =
                first_added.or_else(|| old_lines[removed.clone()].iter().find_map(depth_of));
            edits.push(Edit {
                depth,
                within: nesting.around(removed.start, depth),
                above: above.to_vec(),
                below: [&old_lines[removed.clone()], below].concat(),
                removed: removed.len(),
                turn,
                added: new_lines[added].iter().map(Added::new).collect(),
            });
        }
        Self {
            from: old.form,
            to: new.form,
            made_on: hash_of_all(&old_lines),
            edits,
            is_divisible: false,
        }
    }

    /// The lines after it, if every edit that must finds its place with the same surroundings.
    fn apply(&self, lines: &[ContentId], depths: &Depths) -> Option<Vec<ContentId>> {
        let found = gaps(lines, self.edits.iter().map(Edit::look));
        let depth_of = |line: &ContentId| depths.get(line).copied();
        let mut nesting = Nesting::new(lines, &depth_of);
        let mut made = Vec::with_capacity(lines.len());
        let mut kept_from = 0;
        let mut place = |edit: &Edit| {
            let alike = found.get(&edit.look()).filter(|alike| alike.len() == edit.turn.of)?;
            let start = *alike.get(edit.turn.index)?;
            let end = start.checked_add(edit.removed).filter(|end| *end <= lines.len())?;
            let fits = lines[start..lines.len().min(end + SURROUNDINGS)] == edit.below
                && nesting.around(start, edit.depth) == edit.within;
            fits.then_some((start, end))
        };
        for edit in &self.edits {
            let (start, end) = match place(edit) {
                Some(place) => place,
                None if self.is_divisible => continue,
                None => return None,
            };
            made.extend(lines.get(kept_from..start)?);
            made.extend(edit.added.iter().map(|line| line.parts().0));
            kept_from = end;
        }
        made.extend(&lines[kept_from..]);
        Some(made)
    }
}

impl Edit {
    fn look(&self) -> Look<'_, ContentId> {
        (&self.above, &self.below[..self.below.len().min(SURROUNDINGS)])
    }
}

impl Added {
    fn new(&(plain, redacted): &(&[u8], &[u8])) -> Self {
        match redacted.to_str() {
            Ok(text) if plain == redacted => Self::Plain(text.into()),
            Ok(_) | Err(_) => Self::Masked(ContentId::of(plain), escaped(redacted).into()),
        }
    }

    fn parts(&self) -> (ContentId, &str) {
        match self {
            Self::Plain(text) => (ContentId::of(text.as_bytes()), text),
            Self::Masked(hash, text) => (*hash, text),
        }
    }
}

impl Since {
    /// `None` if no patch leads to a version with the new side's name and mode. The oldest patch
    /// comes first.
    pub(crate) fn of(
        patches: &[(UnitId, Patch)],
        (old, new): (Face<'_>, Face<'_>),
        redactor: &Redactor,
        cancel: &Cancel,
    ) -> Result<Option<Self>, Error> {
        let (old_lines, new_lines) = (hashes(old.text), hashes(new.text));
        let reached = reach(patches, old, old_lines.clone(), cancel)?;
        let fitting = reached[1..].iter().rev().filter(|version| version.form == new.form);
        let distance = |it: &&Reached| (it.lines != new_lines, distance(&it.lines, &new_lines));
        let Some(nearest) = fitting.min_by_key(distance) else { return Ok(None) };

        // A line that is still there reads as it does now. One that is gone meets today's rules.
        let mut shown = HashMap::<ContentId, Vec<u8>>::new();
        for (lines, text) in [(&old_lines, old.text), (&new_lines, new.text)] {
            let redacted = text.redacted.lines_with_terminator().map(Vec::from);
            shown.extend(lines.iter().copied().zip(redacted));
        }
        let edits = nearest.through.iter().flat_map(|index| &patches[*index].1.edits);
        for (hash, text) in edits.flat_map(|edit| &edit.added).map(Added::parts) {
            // What was masked then and is in the clear now has not been read yet.
            let is_unmasked =
                |now: &Vec<u8>| ContentId::of(now) == hash && marks(now) < marks(text.as_bytes());
            if shown.get(&hash).is_none_or(is_unmasked) {
                shown.insert(hash, redactor.redact_str(text).as_bytes().into());
            }
        }
        let seen: Vec<u8> = nearest.lines.iter().flat_map(|it| &shown[it]).copied().collect();
        let lines = nearest.lines.len() as u32;
        if count_lines(&seen) != lines {
            return Ok(None);
        }
        let (seen_hashes, new_hashes) = (listed(&nearest.lines), listed(&new_lines));
        let seen = Text { plain: &seen_hashes, redacted: &seen, lines };
        let hunks = match nearest.lines == new_lines {
            true => Vec::new(),
            false => {
                Comparison::new(seen, Text { plain: &new_hashes, ..new.text }, cancel)?.hunks()
            }
        };
        let through = nearest.through.iter().map(|index| patches[*index].0).collect();
        Ok(Some(Self { through, hunks }))
    }
}

/// The old side, and then the versions that the patches lead to from there.
fn reach(
    patches: &[(UnitId, Patch)],
    Face { form, text }: Face<'_>,
    lines: Vec<ContentId>,
    cancel: &Cancel,
) -> Result<Vec<Reached>, Error> {
    let mut depths: Depths = depths(&lines, text).collect();
    let mut reached = vec![Reached { form, hash: hash_of_all(&lines), lines, through: Vec::new() }];
    for (index, (_, patch)) in patches.iter().enumerate() {
        cancel.check()?;
        let added = patch.edits.iter().flat_map(|edit| &edit.added).map(Added::parts);
        depths.extend(added.filter_map(|(hash, text)| Some((hash, depth(text.as_bytes())?))));
        let step = |from: &Reached| {
            let lines = Some(from)
                .filter(|it| it.form == patch.from)
                .and_then(|it| patch.apply(&it.lines, &depths))?;
            let through = [&from.through[..], &[index]].concat();
            Some(Reached { form: patch.to, hash: hash_of_all(&lines), lines, through })
        };
        let exact = reached.iter().find(|it| (it.form, it.hash) == (patch.from, patch.made_on));
        let next = match exact {
            Some(exact) => [step(exact), None],
            None => {
                [step(&reached[0]), reached[1..].iter().rev().take(VERSIONS_TRIED).find_map(step)]
            }
        };
        for next in next.into_iter().flatten() {
            if !reached.iter().any(|it| (it.form, it.hash) == (next.form, next.hash)) {
                reached.push(next);
            }
        }
    }
    Ok(reached)
}

/// How many lines one side has and the other lacks, in whatever order.
fn distance(one: &[ContentId], other: &[ContentId]) -> usize {
    let mut balance = HashMap::<&ContentId, isize>::new();
    for (lines, step) in [(one, 1), (other, -1)] {
        for line in lines {
            *balance.entry(line).or_default() += step;
        }
    }
    balance.values().map(|count| count.unsigned_abs()).sum()
}

fn marks(line: &[u8]) -> usize {
    line.find_iter("[REDACTED:").count()
}

fn both_forms(text: Text<'_>) -> impl Iterator<Item = (&[u8], &[u8])> {
    text.plain.lines_with_terminator().zip(text.redacted.lines_with_terminator())
}

fn depths(hashes: &[ContentId], text: Text<'_>) -> impl Iterator<Item = (ContentId, usize)> {
    let lines = hashes.iter().zip(text.redacted.lines_with_terminator());
    lines.filter_map(|(hash, line)| Some((*hash, depth(line)?)))
}

fn hashes(text: Text<'_>) -> Vec<ContentId> {
    text.plain.lines_with_terminator().map(ContentId::of).collect()
}

fn hash_of_all(lines: &[ContentId]) -> ContentId {
    ContentId::of(&Vec::from_iter(lines.iter().flat_map(|line| line.0)))
}

/// The hashes as a text, which differs in just the lines where the real one does.
fn listed(lines: &[ContentId]) -> Vec<u8> {
    lines.iter().flat_map(|line| format!("{line}\n").into_bytes()).collect()
}

#[cfg(test)]
mod tests {
    use rand::rngs::StdRng;
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::LineKind;

    fn face(bytes: &[u8]) -> Face<'_> {
        let text = Text { plain: bytes, redacted: bytes, lines: count_lines(bytes) };
        Face { form: Some(ContentId::of(b"")), text }
    }

    fn edited(text: &[u8], random: &mut StdRng) -> Vec<u8> {
        let mut lines: Vec<_> = text.lines_with_terminator().collect();
        for _ in 0..random.random_range(1..4) {
            let at = random.random_range(0..=lines.len());
            let gone = random.random_range(0..3).min(lines.len() - at);
            let pool = [&b"a\n"[..], b" a\n", b"  b\n", b"\n"];
            let come = Vec::from_iter(
                (0..random.random_range(0..4)).map(|_| pool[random.random_range(0..4)]),
            );
            lines.splice(at..at + gone, come);
        }
        lines.concat()
    }

    /// Few kinds of line, so that many places look alike.
    #[test]
    fn undoing_what_is_new_gives_a_version_that_was_really_seen() {
        let (mut random, cancel) = (StdRng::seed_from_u64(15), Cancel::default());
        for _ in 0..1500 {
            let base = (0..12).fold(Vec::new(), |text, _| edited(&text, &mut random));
            let (mut seen, mut patches) = (vec![base.clone()], Vec::new());
            for _ in 0..random.random_range(1..5) {
                let old = seen[random.random_range(0..seen.len())].clone();
                seen.push(edited(&old, &mut random));
                let (old, new) = (face(&old), face(&seen[seen.len() - 1]));
                let comparison = Comparison::new(old.text, new.text, &cancel).unwrap();
                patches.push((UnitId::of(None, None), Patch::new(old, new, &comparison)));
            }
            let last = seen[seen.len() - 1].clone();
            for new in [edited(&last, &mut random), last] {
                let since =
                    Since::of(&patches, (face(&base), face(&new)), &Redactor::default(), &cancel);
                let Some(since) = since.unwrap() else {
                    assert!(seen.iter().all(|version| *version == base));
                    continue;
                };
                assert_eq!(since.hunks.is_empty(), seen.contains(&new) && new != base);
                let mut lines: Vec<_> = new.lines_with_terminator().collect();
                for hunk in since.hunks.iter().rev() {
                    let start = (hunk.new_start - u32::from(hunk.new_lines > 0)) as usize;
                    let old = hunk.lines.iter().filter(|line| line.kind != LineKind::Added);
                    lines.splice(
                        start..start + hunk.new_lines as usize,
                        old.map(|it| &it.bytes[..]),
                    );
                }
                assert!(seen.contains(&lines.concat()));
            }
        }
    }
}
