//! Lays a change out with line numbers, in parts that each fit one brief.

use std::fmt::Write;

use oqx_snapshot::{FileChange, Line, LineKind, Manifest, Mode, Status};

use crate::render::misleads;
use crate::report::{Code, Reason};

/// About 30,000 tokens, which leaves most of a model's context for the code around the change.
pub(crate) const PART_BYTES: usize = 100_000;
const MOST_PARTS: usize = 100;
/// A longer line goes on in another row, so that any line can be sent.
const ROW_BYTES: usize = 8_000;

/// As much of a change as one agent gets.
#[derive(Default)]
pub(crate) struct Part {
    /// From 1.
    pub(crate) number: usize,
    pub(crate) text: String,
    /// Indexes into the manifest's changes, ascending.
    pub(crate) files: Vec<usize>,
    /// The added and removed lines that end in this part.
    pub(crate) changed_lines: u64,
}

struct Row {
    text: String,
    ends_changed_line: bool,
}

/// Every line of every hunk is in exactly one part. A file is split only if it fills a part alone.
pub(crate) fn split(manifest: &Manifest, part_bytes: usize) -> Result<Vec<Part>, Reason> {
    let mut parts = Parts { part_bytes, ..Parts::default() };
    for (index, file) in manifest.changes.iter().enumerate() {
        if file.unsent.is_some() && file.hunks.is_empty() {
            continue;
        }
        let (title, rows) = (format!("=== {}\n", title(manifest, file)), rows(file));
        let size = title.len() + rows.iter().map(|row| row.text.len()).sum::<usize>();
        parts.make_room(if size <= part_bytes { size } else { title.len() + ROW_BYTES })?;
        parts.begin_file(index, &title);
        for row in rows {
            if parts.make_room(row.text.len())? {
                parts.begin_file(index, &format!("{title}    … (continued from another part)\n"));
            }
            parts.open.text += &row.text;
            parts.open.changed_lines += u64::from(row.ends_changed_line);
        }
    }
    parts.close()?;
    Ok(parts.closed)
}

#[derive(Default)]
struct Parts {
    part_bytes: usize,
    closed: Vec<Part>,
    open: Part,
}

impl Parts {
    /// Says whether a new part had to be begun.
    fn make_room(&mut self, bytes: usize) -> Result<bool, Reason> {
        let full = self.open.text.len() + bytes > self.part_bytes;
        if full {
            self.close()?;
        }
        Ok(full)
    }

    fn begin_file(&mut self, index: usize, title: &str) {
        self.open.files.push(index);
        self.open.text += title;
    }

    fn close(&mut self) -> Result<(), Reason> {
        if self.open.files.is_empty() {
            return Ok(());
        }
        if self.closed.len() == MOST_PARTS {
            let message = format!(
                "the change is over the limit of {MOST_PARTS} parts of {} kB; commit it in \
                 pieces, or first commit a `skip` entry for generated files in .oqx.toml. Outside a \
                 gate, --path takes a piece too",
                self.part_bytes / 1000
            );
            return Err(Reason::new(Code::TooLarge, message));
        }
        self.closed.push(Part { number: self.closed.len() + 1, ..std::mem::take(&mut self.open) });
        Ok(())
    }
}

pub(super) fn title(manifest: &Manifest, file: &FileChange) -> String {
    let mut title = format!("{}: {}", file.status, file.path);
    if let Some(old) = &file.old_path {
        _ = write!(title, " (was {old})");
    }
    match (file.old_mode, file.new_mode) {
        (Some(old), Some(new)) if old != new => {
            _ = write!(title, " (was {}, is {})", kind(old), kind(new))
        }
        (_, Some(mode @ (Mode::Link | Mode::Executable))) => _ = write!(title, " ({})", kind(mode)),
        _ => {}
    }
    let name = manifest.get(&file.path).and_then(|entry| entry.name.as_ref());
    if let Some(name) = name.filter(|name| **name != file.path) {
        _ = write!(title, " (to open it, use {name})");
    }
    visible(&title)
}

fn kind(mode: Mode) -> &'static str {
    match mode {
        Mode::File => "a plain file",
        Mode::Executable => "executable",
        Mode::Link => "a symbolic link",
        Mode::Submodule => "a submodule",
    }
}

fn rows(file: &FileChange) -> Vec<Row> {
    let note = |text: &str| Row { text: format!("    {text}\n"), ends_changed_line: false };
    // A line's ending may be all that changed, so only an ending that every line has goes unshown.
    let lines = file.hunks.iter().flat_map(|hunk| &hunk.lines);
    let mut ended = lines.filter(|line| line.bytes.ends_with(b"\n")).peekable();
    let is_crlf = ended.peek().is_some() && ended.all(|line| line.bytes.ends_with(b"\r\n"));
    let mut rows = Vec::from_iter(is_crlf.then(|| note("(these lines end in CRLF)")));
    for (index, hunk) in file.hunks.iter().enumerate() {
        rows.extend((index > 0).then(|| note("…")));
        for line in &hunk.lines {
            let number = if file.status == Status::Deleted { line.old } else { line.new };
            push_line(&mut rows, number, line, is_crlf);
            if file.status != Status::Added && !line.bytes.ends_with(b"\n") {
                rows.push(note("(no line break follows)"));
            }
        }
    }
    rows
}

fn push_line(rows: &mut Vec<Row>, number: Option<u32>, line: &Line, is_crlf: bool) {
    let number = number.map(|number| number.to_string()).unwrap_or_default();
    let text = line.text();
    let text = visible(text.strip_suffix('\r').filter(|_| is_crlf).unwrap_or(&text));
    let mut rest = text.as_str();
    loop {
        let piece;
        (piece, rest) = rest.split_at(rest.floor_char_boundary(ROW_BYTES));
        let more = if rest.is_empty() { "" } else { " (the line goes on)" };
        rows.push(Row {
            text: format!("{number:>5} {}{piece}{more}\n", line.kind.sign()),
            ends_changed_line: rest.is_empty() && line.kind != LineKind::Context,
        });
        if rest.is_empty() {
            return;
        }
    }
}

/// Spells out the characters that could start a row of their own, reorder code or hide text.
fn visible(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        let is_joiner = matches!(character, '\u{200c}' | '\u{200d}');
        if is_joiner || (misleads(character) && character != '\t') {
            shown.extend(character.escape_unicode());
        } else {
            shown.push(character);
        }
    }
    shown
}
