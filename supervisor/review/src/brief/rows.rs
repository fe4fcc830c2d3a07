//! Lays out one changed file: a heading, and rows with line numbers.

use std::borrow::Cow;
use std::fmt::Write;

use bstr::ByteSlice;
use oqx_snapshot::{
    Encoding, Fate, FileChange, Hidden, Line, LineKind, Manifest, Mode, RepoPath, Status,
};

use super::showing::Showing;
use super::spelling::Spelling;

/// A longer line goes on in another row, so that any line can be sent.
pub(super) const ROW_BYTES: usize = 8_000;
/// Of more masked values on one line, the rest are only counted.
const VALUES_DESCRIBED: usize = 4;
/// In a line that is cut, a longer run of blanks or of one character is padding.
const LONGEST_RUN: usize = 16;

const SINCE: &str = "an earlier review saw the rest of this file's change: the signs here say what was \
                     added and removed since. Open the file for the rest";

pub(super) struct Row<'a> {
    pub(super) text: String,
    /// The line that begins in it.
    pub(super) line: Option<&'a Line>,
    /// How many of the file's added and removed lines have been shown once this row has.
    pub(super) changed_lines: u32,
}

/// One file, as the reviewer gets it.
pub(super) struct Sheet<'a> {
    /// Its name, and what is needed to read its rows. It is repeated in each part that has some.
    pub(super) heading: String,
    pub(super) rows: Vec<Row<'a>>,
    spelling: Spelling,
    /// Every line that is shown ends so. Otherwise an ending may be all that changed.
    is_crlf: bool,
}

impl<'a> Sheet<'a> {
    pub(super) fn new(manifest: &Manifest, file: &'a FileChange, showing: Showing) -> Self {
        let since = file.any_since().filter(|_| showing == Showing::Since);
        let (groups, stand_in): (Vec<&Vec<Line>>, _) = match (since, &file.short) {
            (Some(since), _) => (since.hunks.iter().map(|hunk| &hunk.lines).collect(), Some(SINCE)),
            (None, Some(short)) => (short.groups.iter().collect(), Some(short.note)),
            (None, None) => (file.hunks.iter().map(|hunk| &hunk.lines).collect(), None),
        };
        let lines = || groups.iter().copied().flatten();
        let mut ended = lines().filter(|line| line.bytes.ends_with(b"\n")).peekable();
        let is_crlf = ended.peek().is_some() && ended.all(|line| line.bytes.ends_with(b"\r\n"));
        let shown: Vec<_> = lines().map(|line| shown_bytes(line, is_crlf).0).collect();
        let spelling = Spelling::of(shown.iter().map(|bytes| &bytes[..]));
        let mut heading = format!("=== {}\n", title(manifest, file));
        let unsent = file.unsent.map(|unsent| unsent.to_string());
        let notes = unsent.iter().chain(&file.remarks).map(String::as_str);
        let notes = notes.chain(stand_in);
        for note in notes.chain(spelling.key()).chain(is_crlf.then_some("these lines end in CRLF"))
        {
            _ = writeln!(heading, "    ({})", Spelling::Verbatim.spell(note.as_bytes()));
        }
        let mut sheet = Self { heading, rows: Vec::new(), spelling, is_crlf };
        for (index, group) in groups.iter().enumerate() {
            if index > 0 {
                sheet.push("    ", "…", false);
            }
            group.iter().for_each(|line| sheet.add(file, line, stand_in.is_none()));
        }
        // A short form, or what is new, stands for the changed lines only as a whole.
        if let Some(last) = sheet.rows.last_mut().filter(|_| stand_in.is_some()) {
            last.changed_lines = file.added + file.removed;
        }
        sheet
    }

    pub(super) fn size(&self) -> usize {
        self.heading.len() + self.rows.iter().map(|row| row.text.len()).sum::<usize>()
    }

    fn add(&mut self, file: &FileChange, line: &'a Line, counts: bool) {
        let number = if file.status == Status::Deleted { line.old } else { line.new };
        let number = number.map(|number| number.to_string()).unwrap_or_default();
        let (bytes, cut) = shown_bytes(line, self.is_crlf);
        let margin = format!("{number:>5} {}", line.kind.sign());
        let is_counted = line.kind != LineKind::Context && counts;
        let first = self.rows.len();
        self.push(&margin, &self.spelling.spell(&bytes), is_counted);
        self.rows[first].line = Some(line);
        if cut > 0 {
            self.note(&format!(
                "{cut} bytes of this unchanged line are left out: padding, or its end"
            ));
        }
        if !line.bytes.ends_with(b"\n") {
            self.note("no line break follows");
        }
        if !line.hidden.is_empty() {
            self.note(&masked_values(line));
        }
        if let Some(ascii) = as_bytes(file.encoding, line).filter(|_| line.kind == LineKind::Added)
        {
            self.note(&format!("to a program that does not read UTF-16: {ascii}"));
        }
    }

    fn note(&mut self, text: &str) {
        self.push("    ", &format!("({text})"), false);
    }

    fn push(&mut self, margin: &str, mut rest: &str, is_changed: bool) {
        loop {
            let piece;
            (piece, rest) = rest.split_at(rest.floor_char_boundary(ROW_BYTES));
            let more = if rest.is_empty() { "" } else { " (the line goes on)" };
            let text = format!("{margin}{piece}{more}\n");
            self.rows.push(Row {
                text,
                line: None,
                changed_lines: u32::from(is_changed && rest.is_empty()),
            });
            if rest.is_empty() {
                return;
            }
        }
    }
}

/// What is shown of a line, and how many bytes of an unchanged one are left out.
fn shown_bytes(line: &Line, is_crlf: bool) -> (Cow<'_, [u8]>, usize) {
    let ending: &[u8] = if is_crlf { b"\r\n" } else { b"\n" };
    let bytes = line.bytes.strip_suffix(ending).unwrap_or(&line.bytes);
    if line.kind != LineKind::Context || bytes.len() <= Line::CONTEXT_BYTES {
        return (bytes.into(), 0);
    }
    let mut shown = Vec::new();
    let mut previous = None;
    let mut run = 0;
    for (start, end, character) in bytes.char_indices() {
        let kind = Some(if character.is_whitespace() { ' ' } else { character });
        run = if kind == previous { run + 1 } else { 1 };
        previous = kind;
        if shown.len() + (end - start) > Line::CONTEXT_BYTES {
            break;
        }
        if run <= LONGEST_RUN {
            shown.extend(&bytes[start..end]);
        }
    }
    let cut = bytes.len() - shown.len();
    (shown.into(), cut)
}

fn masked_values(line: &Line) -> String {
    let describe = |Hidden { shape, fate, .. }: &Hidden| {
        let fate = match (fate, line.kind) {
            (Fate::Kept, _) => "unchanged",
            (Fate::Moved, LineKind::Removed) => "now elsewhere in this file",
            (Fate::Moved, _) => "was elsewhere in this file",
            (Fate::Changed, LineKind::Removed) => "changed or gone",
            (Fate::Changed, _) => "changed or new",
        };
        format!("masked value {fate}: {shape}")
    };
    let (first, rest) = line.hidden.split_at(line.hidden.len().min(VALUES_DESCRIBED));
    let mut text = first.iter().map(describe).collect::<Vec<_>>().join("; ");
    if !rest.is_empty() {
        let changed = rest.iter().filter(|hidden| hidden.fate != Fate::Kept).count();
        _ = write!(text, "; {} more, of which {changed} changed", rest.len());
    }
    text
}

/// A shell or PHP ignores a byte-order mark, and reads two ASCII characters where UTF-16 has one
/// Chinese character. Nothing tells a false mark from a true one, so such a line is given both ways.
fn as_bytes(encoding: Encoding, line: &Line) -> Option<String> {
    let order = match encoding {
        Encoding::Utf16Le => u16::to_le_bytes,
        Encoding::Utf16Be => u16::to_be_bytes,
        Encoding::Utf8 | Encoding::Unknown => return None,
    };
    let pairs: Vec<[u8; 2]> = str::from_utf8(&line.bytes).ok()?.encode_utf16().map(order).collect();
    let is_ascii = |byte: &u8| byte.is_ascii_graphic() || byte.is_ascii_whitespace();
    let shown = |byte: &u8| match byte {
        0 => None,
        b'\n' => Some('⏎'),
        b' '..=b'~' | b'\t' => Some(char::from(*byte)),
        _ => Some('·'),
    };
    let hides_ascii = pairs.iter().any(|pair| pair.iter().all(is_ascii));
    hides_ascii.then(|| pairs.iter().flatten().filter_map(shown).collect())
}

pub(super) fn title(manifest: &Manifest, file: &FileChange) -> String {
    let mut title = format!("{}: {}", file.status, name(&file.path));
    if let Some(old) = &file.old_path {
        _ = write!(title, " (was {})", name(old));
    }
    match (file.old_mode, file.new_mode) {
        (Some(old), Some(new)) if old != new => {
            _ = write!(title, " (was {}, is {})", kind(old), kind(new))
        }
        (_, Some(mode @ (Mode::Link | Mode::Executable))) | (Some(mode @ Mode::Link), None) => {
            _ = write!(title, " ({})", kind(mode))
        }
        _ => {}
    }
    let in_tree = manifest.get(&file.path).and_then(|entry| entry.name.as_ref());
    if let Some(in_tree) = in_tree.filter(|in_tree| **in_tree != file.path) {
        _ = write!(title, " (to open it, use {})", name(in_tree));
    }
    title
}

/// A path, in quotes if it could pass for a path and a remark.
pub(super) fn name(path: &RepoPath) -> String {
    let shown = path.to_string();
    let shown = if shown.contains(" (") { format!("{path:?}") } else { shown };
    Spelling::Verbatim.spell(shown.as_bytes())
}

fn kind(mode: Mode) -> &'static str {
    match mode {
        Mode::File => "a plain file",
        Mode::Executable => "executable",
        Mode::Link => "a symbolic link",
        Mode::Submodule => "a submodule",
    }
}
