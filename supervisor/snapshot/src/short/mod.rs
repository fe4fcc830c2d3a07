//! Lockfiles and notebooks, without what cannot matter to a review.
//!
//! Both sides are parsed whole, and the rows say how they differ. Only a field that is known by its
//! name and its shape is ever left out. If a side does not parse, or could be read in two ways,
//! there is no short form and the text is sent.

mod lock;
mod notebook;
mod picture;
#[cfg(test)]
mod tests;
mod tree;

use bstr::ByteSlice;

use crate::diff::{Comparison, Text, count_lines};
use crate::{Cancel, Encoding, FileChange, Hunk, Line, LineKind, Mode, RepoPath};

/// What a row costs in a brief beside its text: a number, a sign and a space.
const MARGIN_BYTES: usize = 7;
/// How the redactor's marker starts.
const MARKER: &str = "[REDACTED:";

/// What a reviewer gets in place of a file's hunks. It stands for all of their lines.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ShortForm {
    /// What it is, in a few words.
    pub note: &'static str,
    /// Rows that belong together. Each has the number of a real line: in `new`, or in `old` if the
    /// file is deleted. What is removed has the number of the line that is now in its place.
    pub groups: Vec<Vec<Line>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Format {
    Notebook,
    Lock(lock::Format),
}

impl Format {
    fn of(path: &RepoPath) -> Option<Self> {
        let (_, name) = path.split();
        if name.ends_with(b".ipynb") {
            return Some(Self::Notebook);
        }
        lock::Format::named(name).map(Self::Lock)
    }
}

/// The two sides of a file, and the lines that differ.
#[derive(Clone, Copy)]
struct Sides<'a> {
    old: Text<'a>,
    new: Text<'a>,
    hunks: &'a [Hunk],
}

impl ShortForm {
    /// The short form of a file that has its hunks, if there is one and it is smaller than they are.
    pub(crate) fn of(file: &FileChange, old: Text, new: Text, cancel: &Cancel) -> Option<Self> {
        let format = Format::of(&file.path)?;
        let was_the_same = file.old_path.as_ref().is_none_or(|old| Format::of(old) == Some(format));
        // What is executable may be run by a program that reads it quite differently.
        let is_data = file.new_mode.or(file.old_mode) == Some(Mode::File);
        if !was_the_same || !is_data || file.unsent.is_some() || file.encoding != Encoding::Utf8 {
            return None;
        }
        Self::new(format, Sides { old, new, hunks: &file.hunks }, cancel)
    }

    /// The same for two texts in which nothing is masked. An empty one stands for no file.
    pub fn between(path: &RepoPath, old: &[u8], new: &[u8]) -> Option<Self> {
        let text = |plain| Text { plain, redacted: plain, lines: count_lines(plain) };
        let (format, old, new) = (Format::of(path)?, text(old), text(new));
        let cancel = Cancel::default();
        let hunks = Comparison::new(old, new, &cancel).ok()?.hunks();
        Self::new(format, Sides { old, new, hunks: &hunks }, &cancel)
    }

    fn new(format: Format, sides: Sides, cancel: &Cancel) -> Option<Self> {
        let room = size(sides.lines());
        if room == 0 {
            return None;
        }
        let (note, mut groups) = match format {
            Format::Notebook => ("a notebook, in short form", notebook::rows(sides, cancel)?),
            Format::Lock(format) => ("a lockfile, in short form", lock::rows(format, sides, room)?),
        };
        groups.retain(|group| !group.is_empty());
        if groups.is_empty() {
            groups.push(vec![sides.remark("(only its layout or bookkeeping differs)")]);
        }
        number_removed(&mut groups, sides);
        let form = Self { note, groups };
        (form.size() < room).then_some(form)
    }

    /// Every row, in order.
    pub fn rows(&self) -> impl Iterator<Item = &Line> {
        self.groups.iter().flatten()
    }

    /// About how many bytes it takes in a brief.
    pub fn size(&self) -> usize {
        MARGIN_BYTES + self.note.len() + size(self.rows())
    }
}

impl<'a> Sides<'a> {
    fn lines(self) -> impl Iterator<Item = &'a Line> {
        self.hunks.iter().flat_map(|hunk| &hunk.lines)
    }

    /// A row about the whole change, which has the number of the first line that differs.
    fn remark(self, text: &str) -> Line {
        let first = self.hunks.first().map_or(1, |hunk| hunk.new_start.max(1));
        let new = (self.new.lines > 0).then_some(first);
        Line { old: Some(1), new, ..row(LineKind::Context, first, text) }
    }
}

/// `line` is in the old file for what is removed, and otherwise in the new one.
fn row(kind: LineKind, line: u32, text: &str) -> Line {
    let (old, new) = match kind {
        LineKind::Removed => (Some(line), None),
        LineKind::Added | LineKind::Context => (None, Some(line)),
    };
    Line { kind, old, new, bytes: format!("{text}\n").into(), hidden: Vec::new() }
}

fn size<'a>(lines: impl Iterator<Item = &'a Line>) -> usize {
    let shown = |line: &Line| match line.kind {
        LineKind::Context => line.bytes.len().min(Line::CONTEXT_BYTES),
        LineKind::Added | LineKind::Removed => line.bytes.len(),
    };
    lines.map(|line| MARGIN_BYTES + shown(line)).sum()
}

/// A short form may hold nothing but removals, and a finding about one needs a line to stand on.
fn number_removed(groups: &mut [Vec<Line>], sides: Sides) {
    let mut places = Vec::new();
    for hunk in sides.hunks {
        let mut next = hunk.new_start;
        for line in &hunk.lines {
            places.extend(line.old.map(|old| (old, next)));
            next += u32::from(line.new.is_some());
        }
    }
    for row in groups.iter_mut().flatten().filter(|row| row.new.is_none()) {
        let at = places.partition_point(|(old, _)| Some(*old) < row.old);
        let new = places.get(at).or(places.last()).map_or(1, |(_, new)| *new);
        row.new = (sides.new.lines > 0).then(|| new.clamp(1, sides.new.lines));
    }
}

/// The text, unless parsers would disagree on its characters or on where its lines end.
fn readable(bytes: &[u8]) -> Option<&str> {
    let has_lone_cr = bytes.find_iter("\r").any(|at| bytes.get(at + 1) != Some(&b'\n'));
    let text = str::from_utf8(bytes).ok().filter(|text| !has_lone_cr && !text.contains('\0'))?;
    Some(text.strip_prefix('\u{feff}').unwrap_or(text))
}

fn is_base64(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte))
}
