//! Compares two versions of a file, and writes the result as a unified diff.

use std::borrow::Cow;
use std::fmt;
use std::io::Write;
use std::ops::Range;

use bstr::ByteSlice;
use imara_diff::{Hunk as Edit, IndentLevel, InternedInput};

use crate::text::with_visible_nuls;
use crate::{Cancel, Error, FileChange, Hunk, Line, LineKind, RepoPath, Side, Unsent, align};

const CONTEXT: u32 = 3;
const HUNK_HEADER_BYTES: usize = 64;

/// One version of a file. Both forms have the same lines.
#[derive(Clone, Copy, Default)]
pub(crate) struct Text<'a> {
    pub(crate) plain: &'a [u8],
    pub(crate) redacted: &'a [u8],
    pub(crate) lines: u32,
}

pub(crate) fn count_lines(bytes: &[u8]) -> u32 {
    let unfinished = bytes.last().is_some_and(|&last| last != b'\n');
    memchr::memchr_iter(b'\n', bytes).count() as u32 + u32::from(unfinished)
}

/// Which lines differ between two versions.
pub(crate) struct Comparison<'a> {
    old: Text<'a>,
    new: Text<'a>,
    edits: Vec<Edit>,
}

/// A step through the hunks.
enum Piece<'a> {
    Start(Hunk),
    Line(LineKind, &'a [u8]),
}

impl<'a> Comparison<'a> {
    /// Lines are the same only if both their forms are: a secret that is replaced by another leaves
    /// the same marker, and is still a change.
    pub(crate) fn new(old: Text<'a>, new: Text<'a>, cancel: &Cancel) -> Result<Self, Error> {
        if old.lines == 0 || new.lines == 0 {
            let whole = Edit { before: 0..old.lines, after: 0..new.lines };
            let edits = Vec::from_iter((old.lines != new.lines).then_some(whole));
            return Ok(Self { old, new, edits });
        }
        let lines = |text: Text<'a>| {
            text.plain.lines_with_terminator().zip(text.redacted.lines_with_terminator())
        };
        let mut input = InternedInput::default();
        // Growing the table hashes every line again. Past this many, most lines are repeats.
        input.interner.reserve((old.lines + new.lines).min(1 << 20) as usize);
        input.update_before(lines(old));
        input.update_after(lines(new));
        let indent = |line| IndentLevel::for_ascii_line(input.interner[line].1.iter().copied(), 8);
        Ok(Self { old, new, edits: align::edits(&input, &indent, cancel)? })
    }

    /// The changed lines of one side, counted from 0.
    pub(crate) fn changed(&self, side: Side) -> impl Iterator<Item = Range<u32>> {
        self.edits.iter().map(move |edit| range(edit, side).clone())
    }

    pub(crate) fn count(&self, side: Side) -> u32 {
        self.changed(side).map(|lines| lines.end - lines.start).sum()
    }

    /// Whether any of these lines, counted from 0, is changed.
    pub(crate) fn touches(&self, side: Side, lines: Range<u32>) -> bool {
        let first = self.edits.partition_point(|edit| range(edit, side).end <= lines.start);
        let later = self.edits[first..].iter().map(|edit| range(edit, side));
        later.take_while(|changed| changed.start < lines.end).any(|changed| !changed.is_empty())
    }

    /// How many lines the hunks have.
    pub(crate) fn length(&self) -> usize {
        let mut length = 0;
        self.walk(|_| length += 1);
        length
    }

    pub(crate) fn write(&self, out: &mut Vec<u8>) {
        if self.old.lines == 0 {
            out.reserve(self.new.redacted.len() + self.new.lines as usize + HUNK_HEADER_BYTES);
        }
        self.walk(|piece| match piece {
            Piece::Start(hunk) => write_hunk(&hunk, out),
            Piece::Line(kind, bytes) => write_line(kind, bytes, out),
        });
        if let Cow::Owned(visible) = with_visible_nuls(out) {
            *out = visible;
        }
    }

    pub(crate) fn hunks(&self) -> Vec<Hunk> {
        let mut hunks = Vec::new();
        let (mut olds, mut news) = (0.., 0..);
        self.walk(|piece| match piece {
            Piece::Start(hunk) => {
                (olds, news) = (hunk.old_start.., hunk.new_start..);
                hunks.push(hunk);
            }
            Piece::Line(kind, bytes) => {
                let old = if kind == LineKind::Added { None } else { olds.next() };
                let new = if kind == LineKind::Removed { None } else { news.next() };
                if let Some(hunk) = hunks.last_mut() {
                    hunk.lines.push(Line {
                        kind,
                        old,
                        new,
                        bytes: bytes.into(),
                        hidden: Vec::new(),
                    });
                }
            }
        });
        hunks
    }

    fn walk(&self, mut visit: impl FnMut(Piece<'a>)) {
        let mut old = Cursor::new(self.old.redacted);
        let mut new = Cursor::new(self.new.redacted);
        let are_near = |one: &Edit, next: &Edit| next.before.start - one.before.end <= 2 * CONTEXT;
        for group in self.edits.chunk_by(are_near) {
            let (first, last) = (&group[0], &group[group.len() - 1]);
            let lead = first.before.start.min(CONTEXT);
            let trail = (self.old.lines - last.before.end).min(CONTEXT);
            let olds = first.before.start - lead..last.before.end + trail;
            let news = first.after.start - lead..last.after.end + trail;
            visit(Piece::Start(empty_hunk(&olds, &news)));
            let mut from = olds.start;
            let mut emit = |kind, cursor: &mut Cursor<'a>, lines: Range<u32>| {
                cursor.take(lines).for_each(|bytes| visit(Piece::Line(kind, bytes)));
            };
            for Edit { before, after } in group {
                emit(LineKind::Context, &mut old, from..before.start);
                emit(LineKind::Removed, &mut old, before.clone());
                emit(LineKind::Added, &mut new, after.clone());
                from = before.end;
            }
            emit(LineKind::Context, &mut old, from..olds.end);
        }
    }
}

fn range(edit: &Edit, side: Side) -> &Range<u32> {
    if side == Side::Old { &edit.before } else { &edit.after }
}

/// Hands out a text's lines by number, going forwards only.
pub(crate) struct Cursor<'a> {
    lines: bstr::LinesWithTerminator<'a>,
    next: u32,
}

impl<'a> Cursor<'a> {
    pub(crate) fn new(text: &'a [u8]) -> Self {
        Self { lines: text.lines_with_terminator(), next: 0 }
    }

    /// The lines must all be taken before more are asked for.
    pub(crate) fn take(&mut self, lines: Range<u32>) -> impl Iterator<Item = &'a [u8]> {
        self.lines.by_ref().take((lines.start - self.next) as usize).for_each(drop);
        self.next = lines.end;
        self.lines.by_ref().take(lines.len())
    }
}

fn empty_hunk(old: &Range<u32>, new: &Range<u32>) -> Hunk {
    let start = |lines: &Range<u32>| lines.start + u32::from(!lines.is_empty());
    Hunk {
        old_start: start(old),
        old_lines: old.end - old.start,
        new_start: start(new),
        new_lines: new.end - new.start,
        lines: Vec::new(),
    }
}

fn write_hunk(hunk: &Hunk, out: &mut Vec<u8>) {
    let Hunk { old_start, old_lines, new_start, new_lines, lines } = hunk;
    _ = writeln!(out, "@@ -{old_start},{old_lines} +{new_start},{new_lines} @@");
    lines.iter().for_each(|line| write_line(line.kind, &line.bytes, out));
}

fn write_line(kind: LineKind, bytes: &[u8], out: &mut Vec<u8>) {
    out.push(kind.sign() as u8);
    out.extend_from_slice(bytes);
    if !bytes.ends_with(b"\n") {
        out.extend_from_slice(b"\n\\ No newline at end of file\n");
    }
}

impl FileChange {
    /// Whether the diff has its lines, if it has any.
    pub(crate) fn is_in_diff(&self) -> bool {
        matches!(self.unsent, None | Some(Unsent::PureRename | Unsent::NewPattern))
    }

    /// What comes before the hunks, as `git apply` reads it. A file that is not sent gets one line,
    /// and so does each remark; `git apply` passes over those.
    pub(crate) fn header(&self) -> String {
        let (old, new) = (self.old_path.as_ref().unwrap_or(&self.path), &self.path);
        if let Some(reason) = self.unsent.filter(|_| !self.is_in_diff()) {
            let from = self.old_path.as_ref().map(|old| format!("{old} to ")).unwrap_or_default();
            return format!("Not shown ({reason}): {} {from}{new}\n", self.status);
        }
        let under = |side: &[u8], path: &RepoPath| RepoPath::new([side, path.as_bytes()].concat());
        let (a, b) = (under(b"a/", old), under(b"b/", new));
        let mut header: String =
            self.remarks.iter().map(|remark| format!("Note on {new}: {remark}\n")).collect();
        header += &format!("diff --git {a} {b}\n");
        header += &match (self.old_mode, self.new_mode) {
            (None, Some(mode)) => format!("new file mode {}\n", mode.octal()),
            (Some(mode), None) => format!("deleted file mode {}\n", mode.octal()),
            (Some(old), Some(new)) if old != new => {
                format!("old mode {}\nnew mode {}\n", old.octal(), new.octal())
            }
            _ => String::new(),
        };
        if old != new {
            header += &format!("rename from {old}\nrename to {new}\n");
        }
        if self.added + self.removed > 0 {
            let label = |path: RepoPath, exists: bool| match path.to_string() {
                _ if !exists => "/dev/null".into(),
                // The tab marks where a name with spaces ends.
                name if name.contains(' ') => name + "\t",
                name => name,
            };
            let (a, b) = (label(a, self.old_mode.is_some()), label(b, self.new_mode.is_some()));
            header += &format!("--- {a}\n+++ {b}\n");
        }
        header
    }
}

impl fmt::Display for FileChange {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.header())?;
        self.hunks.iter().try_for_each(|hunk| hunk.fmt(out))
    }
}

impl fmt::Display for Hunk {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut bytes = Vec::new();
        write_hunk(self, &mut bytes);
        out.write_str(&with_visible_nuls(&bytes).to_str_lossy())
    }
}
