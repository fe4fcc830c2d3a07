//! The page's diff, with each finding under the last of its lines that the diff shows.

use oqx_snapshot::{FileChange, Hunk, Line, LineKind, Mode, Side, Status};

use super::Note;
use crate::render::findings::Card;
use crate::render::text;
use crate::report::Finding;

/// A browser struggles with a longer table. Files with findings have the first claim on these.
const MOST_ROWS: usize = 30_000;

pub(super) struct Diff<'a> {
    pub(super) files: Vec<File<'a>>,
    /// Findings on lines that the diff does not show.
    pub(super) elsewhere: Vec<Note<'a>>,
}

pub(super) struct File<'a> {
    pub(super) change: &'a FileChange,
    pub(super) hunks: Vec<(&'a Hunk, Vec<Row<'a>>)>,
}

pub(super) struct Row<'a> {
    pub(super) line: &'a Line,
    pub(super) cited: bool,
    pub(super) notes: Vec<Note<'a>>,
}

impl<'a> Diff<'a> {
    pub(super) fn new(changes: &'a [FileChange], cards: Vec<Card<'a>>) -> Self {
        let mut changes: Vec<&FileChange> = changes.iter().collect();
        changes.sort_by_cached_key(|change| {
            cards.iter().position(|card| card.finding.file == change.path).unwrap_or(usize::MAX)
        });
        let mut room = MOST_ROWS;
        let files = changes.into_iter().map(|change| File::new(change, &mut room)).collect();
        let mut diff = Self { files, elsewhere: Vec::new() };
        cards.into_iter().for_each(|card| diff.place(card));
        diff
    }

    fn place(&mut self, card: Card<'a>) {
        let finding = card.finding;
        let files = self.files.iter_mut().filter(|file| file.change.path == finding.file);
        let rows = files.flat_map(|file| &mut file.hunks).flat_map(|(_, rows)| rows);
        let mut last = None;
        for row in rows.filter(|row| row.is_cited_by(finding)) {
            row.cited |= !finding.ignored;
            last = Some(row);
        }
        match last {
            Some(row) => row.notes.push(Note { card, quoting: false }),
            None => self.elsewhere.push(Note { card, quoting: true }),
        }
    }
}

impl<'a> File<'a> {
    fn new(change: &'a FileChange, room: &mut usize) -> Self {
        let rows = |hunk: &'a Hunk| {
            let row = |line| Row { line, cited: false, notes: Vec::new() };
            (hunk, hunk.lines.iter().map(row).collect())
        };
        let Some(left) = room.checked_sub(change.hunks.iter().map(|hunk| hunk.lines.len()).sum())
        else {
            return Self { change, hunks: Vec::new() };
        };
        *room = left;
        Self { change, hunks: change.hunks.iter().map(rows).collect() }
    }

    pub(super) fn name(&self) -> String {
        text::line(&text::joined(self.change.old_path.iter().chain([&self.change.path]), " → "))
    }

    pub(super) fn status(&self) -> String {
        let status = match self.change.status {
            Status::Added => "added",
            Status::Modified => "modified",
            Status::Deleted => "deleted",
            Status::Renamed => "renamed",
        };
        match (self.change.old_mode, self.change.new_mode) {
            (Some(old), Some(new)) if old != new => {
                format!("{status}, mode {} → {}", old.octal(), new.octal())
            }
            (_, Some(Mode::Link)) | (Some(Mode::Link), _) => format!("{status}, a link"),
            _ => status.to_owned(),
        }
    }

    /// Why lines of the file are missing from the page.
    pub(super) fn absence(&self) -> Option<String> {
        let cut = self.hunks.len() < self.change.hunks.len();
        let unsent = self.change.unsent.map(|why| format!("Not shown: {why}."));
        unsent.or(
            cut.then(|| "Too long for this page. `oqx snapshot` writes the whole diff.".to_owned())
        )
    }
}

impl Row<'_> {
    fn is_cited_by(&self, finding: &Finding) -> bool {
        let number = if finding.side == Side::Old { self.line.old } else { self.line.new };
        number.is_some_and(|number| (finding.line..=finding.end_line).contains(&number))
    }

    pub(super) fn class(&self) -> &'static str {
        match self.line.kind {
            LineKind::Context => "same",
            LineKind::Added => "added",
            LineKind::Removed => "removed",
        }
    }

    pub(super) fn code(&self) -> String {
        text::line(&self.line.text())
    }
}
