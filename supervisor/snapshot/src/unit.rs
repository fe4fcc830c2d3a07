//! The id of one file's change: what it does and among which lines, but not where or in which commit.

use std::collections::HashMap;
use std::fmt;
use std::hash::Hash;
use std::ops::Range;

use bstr::ByteSlice;
use imara_diff::{IndentLevel, InternedInput, Token};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::limits::FILE_BYTES;
use crate::text::Decoded;
use crate::{Cancel, ContentId, Error, Mode, Pointer, RepoPath, align, kind};

/// As many lines as a reviewer is shown on each side of an edit.
pub(crate) const SURROUNDINGS: usize = 3;

/// Lines that enclose an edit more deeply than this are left out.
const DEEPEST: usize = 32;

/// Names one file's change, so that it is known again after a rebase or a cherry-pick.
///
/// It covers both names and modes, and each edit's unredacted bytes with the three lines on either
/// side and the less indented lines that enclose it. Where several places in the file look alike, it covers which one is edited. So one id,
/// applied to one old file, can give only one new file.
///
/// ```
/// use oqx_snapshot::{Blob, Mode, RepoPath, UnitId};
///
/// let path = RepoPath::new("notes");
/// let unit = |old: &'static str, new: &'static str| {
///     let blob = |id, text: &'static str| {
///         Some(Blob { path: &path, mode: Mode::File, id, bytes: Some(text.as_bytes()) })
///     };
///     UnitId::of(blob("01", old), blob("02", new))
/// };
/// assert_eq!(unit("1\n2\n3\n", "1\n2\n3\nx\n"), unit("0\n1\n2\n3\n", "0\n1\n2\n3\nx\n"));
/// assert_ne!(unit("1\n2\n3\n", "1\n2\n3\nx\n"), unit("1\n2\n4\n", "1\n2\n4\nx\n"));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct UnitId(ContentId);

/// One side of a file's change, as git has it.
#[derive(Clone, Copy, Debug)]
pub struct Blob<'a> {
    /// Its path, with nothing masked.
    pub path: &'a RepoPath,
    /// What kind of thing it is.
    pub mode: Mode,
    /// Git's id of it, in hexadecimal.
    pub id: &'a str,
    /// Its content. Without that, or if it is not text of at most 8 MiB, the id stands for it.
    pub bytes: Option<&'a [u8]>,
}

impl<'a> Blob<'a> {
    fn text(self) -> Option<&'a [u8]> {
        self.bytes.filter(|bytes| {
            bytes.len() as u64 <= FILE_BYTES
                && Pointer::parse(bytes).is_none()
                && !kind::is_media(self.path, bytes)
                && Decoded::from_bytes(bytes).is_some()
        })
    }
}

impl UnitId {
    /// The id of the change from `old` to `new`. A side is `None` where the file does not exist.
    pub fn of<'a>(old: Option<Blob<'a>>, new: Option<Blob<'a>>) -> Self {
        Self::unless_cancelled(old, new, &Cancel::default()).expect("nothing can cancel it")
    }

    pub(crate) fn unless_cancelled<'a>(
        old: Option<Blob<'a>>,
        new: Option<Blob<'a>>,
        cancel: &Cancel,
    ) -> Result<Self, Error> {
        let mut hash = Fields(Sha256::new_with_prefix("oqx unit 1\0"));
        for side in [old, new] {
            hash.bytes(side.map_or(&[][..], |blob| blob.path.as_bytes()));
            hash.bytes(side.map_or("", |blob| blob.mode.octal()).as_bytes());
        }
        let [old_text, new_text] = [old, new].map(|it| it.map_or(Some(&[][..]), Blob::text));
        if old.map(|blob| blob.id) == new.map(|blob| blob.id) {
            hash.bytes(b"same");
        } else if let (Some(old), Some(new)) = (old_text, new_text) {
            hash.bytes(b"lines");
            hash.edits(old, new, cancel)?;
        } else {
            hash.bytes(b"whole");
            for side in [old, new] {
                hash.bytes(side.map_or("", |blob| blob.id).as_bytes());
            }
        }
        Ok(Self(ContentId(hash.0.finalize().into())))
    }
}

impl From<UnitId> for ContentId {
    fn from(UnitId(id): UnitId) -> Self {
        id
    }
}

/// For a stand-in that no file's change has.
impl From<ContentId> for UnitId {
    fn from(id: ContentId) -> Self {
        Self(id)
    }
}

impl fmt::Display for UnitId {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(out)
    }
}

/// A hash of fields that cannot run into each other.
struct Fields(Sha256);

impl Fields {
    fn number(&mut self, number: usize) {
        self.0.update((number as u64).to_le_bytes());
    }

    fn bytes(&mut self, bytes: &[u8]) {
        self.number(bytes.len());
        self.0.update(bytes);
    }

    fn edits(&mut self, old: &[u8], new: &[u8], cancel: &Cancel) -> Result<(), Error> {
        if old.is_empty() || new.is_empty() {
            self.bytes(b"");
            self.bytes(old);
            self.bytes(new);
            return Ok(());
        }
        let mut input = InternedInput::default();
        input.update_before(old.lines_with_terminator());
        input.update_after(new.lines_with_terminator());
        let indent = |line| IndentLevel::for_ascii_line(input.interner[line].iter().copied(), 8);
        let edits = align::edits(&input, &indent, cancel)?;
        let starts: Vec<_> = edits.iter().map(|edit| edit.before.start as usize).collect();
        let depth = |line: &Token| depth(input.interner[*line]);
        let mut nesting = Nesting::new(&input.before, &depth);
        self.number(edits.len());
        for (edit, turn) in edits.iter().zip(turns(&input.before, &starts)) {
            let removed = edit.before.start as usize..edit.before.end as usize;
            let (above, below) = around(&input.before, &removed);
            let added = &input.after[edit.after.start as usize..edit.after.end as usize];
            self.number(turn.index);
            self.number(turn.of);
            let start = removed.start;
            let removed = &input.before[removed];
            let within = nesting.around(start, added.iter().chain(removed).find_map(depth));
            for lines in [&within, above, removed, added, below] {
                self.number(lines.len());
                for line in lines {
                    self.bytes(input.interner[*line]);
                }
            }
        }
        Ok(())
    }
}

/// Which of the places that look alike is meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Turn {
    pub(crate) index: usize,
    pub(crate) of: usize,
}

/// How far a line is indented, unless it is blank.
pub(crate) fn depth(line: &[u8]) -> Option<usize> {
    line.iter().position(|byte| !byte.is_ascii_whitespace())
}

/// Goes down a file, and knows which lines enclose the place that it has come to.
pub(crate) struct Nesting<'a, T> {
    lines: &'a [T],
    depth: &'a dyn Fn(&T) -> Option<usize>,
    passed: usize,
    open: Vec<(usize, T)>,
}

impl<'a, T: Copy> Nesting<'a, T> {
    pub(crate) fn new(lines: &'a [T], depth: &'a dyn Fn(&T) -> Option<usize>) -> Self {
        Self { lines, depth, passed: 0, open: Vec::new() }
    }

    /// What encloses a line of that depth in this gap, outermost first. Gaps must come in order.
    pub(crate) fn around(&mut self, gap: usize, depth: Option<usize>) -> Vec<T> {
        for line in self.lines.get(self.passed..gap).unwrap_or_default() {
            if let Some(depth) = (self.depth)(line) {
                self.open.truncate(self.open.partition_point(|(outer, _)| *outer < depth));
                self.open.push((depth, *line));
            }
        }
        self.passed = gap;
        let enclosing = self.open.iter().take_while(|(outer, _)| Some(*outer) < depth);
        enclosing.take(DEEPEST).map(|(_, line)| *line).collect()
    }
}

/// How the gap between two lines looks: the lines above it, and those below.
pub(crate) type Look<'a, T> = (&'a [T], &'a [T]);

/// The surroundings of a range of lines.
pub(crate) fn around<'a, T>(lines: &'a [T], range: &Range<usize>) -> Look<'a, T> {
    let above = range.start.saturating_sub(SURROUNDINGS)..range.start;
    let below = range.end..lines.len().min(range.end + SURROUNDINGS);
    (&lines[above], &lines[below])
}

/// For each of these looks, every gap that has it, from the top.
pub(crate) fn gaps<'a, T: Eq + Hash>(
    lines: &'a [T],
    looks: impl Iterator<Item = Look<'a, T>>,
) -> HashMap<Look<'a, T>, Vec<usize>> {
    let mut found: HashMap<_, Vec<usize>> = looks.map(|look| (look, Vec::new())).collect();
    for gap in 0..=lines.len() {
        if let Some(gaps) = found.get_mut(&around(lines, &(gap..gap))) {
            gaps.push(gap);
        }
    }
    found
}

/// The turn of each of these gaps.
pub(crate) fn turns<T: Eq + Hash>(lines: &[T], starts: &[usize]) -> Vec<Turn> {
    let look = |gap: &usize| around(lines, &(*gap..*gap));
    let found = gaps(lines, starts.iter().map(look));
    let turn = |gap: &usize| {
        let alike = &found[&look(gap)];
        Turn { index: alike.partition_point(|other| other < gap), of: alike.len() }
    };
    starts.iter().map(turn).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn between(names: [&str; 2], modes: [Mode; 2], texts: [&[u8]; 2]) -> UnitId {
        let (paths, ids) =
            (names.map(RepoPath::new), texts.map(|it| ContentId::of(it).to_string()));
        let blob = |at: usize| {
            Some(Blob { path: &paths[at], mode: modes[at], id: &ids[at], bytes: Some(texts[at]) })
        };
        UnitId::of(blob(0), blob(1))
    }

    /// Each letter is a line.
    fn unit(old: &str, new: &str) -> UnitId {
        let [old, new] =
            [old, new].map(|it| String::from_iter(it.chars().flat_map(|it| [it, '\n'])));
        between(["a"; 2], [Mode::File; 2], [old.as_bytes(), new.as_bytes()])
    }

    #[test]
    fn lines_that_nobody_is_shown_do_not_count_and_the_surroundings_do() {
        let reviewed = unit("abcdefgh", "abcdXefgh");
        assert_eq!(reviewed, unit("12bcdefg3", "12bcdXefg3"));
        assert_ne!(reviewed, unit("a1cdefgh", "a1cdXefgh"));
        assert_ne!(reviewed, unit("abcdef1h", "abcdXef1h"));
    }

    #[test]
    fn one_edit_at_two_places_that_look_alike_has_two_ids() {
        let old = "1abcdef2abcdef3";
        let first = unit(old, "1abcXdef2abcdef3");
        assert_ne!(first, unit(old, "1abcdef2abcXdef3"));
        assert_ne!(first, unit("2abcdef3", "2abcXdef3"));
    }

    #[test]
    fn the_function_that_an_edit_is_in_counts_and_its_neighbours_do_not() {
        let unit = |above: &str| {
            let [old, new] =
                ["", "  x\n"].map(|it| format!("{above}  1\n  2\n  3\n  4\n{it}  5\n"));
            between(["a"; 2], [Mode::File; 2], [old.as_bytes(), new.as_bytes()])
        };
        assert_eq!(unit("def test():\n"), unit("def other():\n  0\ndef test():\n  0\n"));
        assert_ne!(unit("def test():\n"), unit("def login():\n"));
    }

    #[test]
    fn for_one_old_file_no_two_new_files_share_an_id() {
        let texts = |length: u32| {
            let letter = |number: u32, at: u32| if number >> at & 1 == 1 { 'a' } else { 'b' };
            (0..1 << length).map(move |it| (0..length).map(|at| letter(it, at)).collect::<String>())
        };
        for old in ["aaaaaaaaa", "ababababa", "aaaabaaaa", ""] {
            let mut seen = HashMap::new();
            for new in (0..=10).flat_map(texts) {
                assert_eq!(seen.insert(unit(old, &new), new.clone()), None, "{old} to {new}");
            }
        }
    }

    #[test]
    fn names_modes_blanks_and_line_ends_count() {
        let (file, runs) = (Mode::File, Mode::Executable);
        let mut ids = vec![
            between(["a", "b"], [file; 2], [b"x\n", b"y\n"]),
            between(["b", "a"], [file; 2], [b"x\n", b"y\n"]),
            between(["a"; 2], [file, runs], [b"x\n", b"y\n"]),
            between(["a"; 2], [runs; 2], [b"x\n", b"y\n"]),
            between(["a"; 2], [file, Mode::Link], [b"x\n", b"y\n"]),
        ];
        for new in [&b"y\n"[..], b"y", b"y \n", b"y\r\n", b"\ty\n", b"\xef\xbb\xbfy\n"] {
            ids.push(between(["a"; 2], [file; 2], [b"x\n", new]));
        }
        assert_eq!(ids.iter().collect::<std::collections::HashSet<_>>().len(), ids.len());
    }

    #[test]
    fn what_is_not_text_counts_whole() {
        let unit = |start: &[u8]| {
            let [old, new] =
                [&b"\xff\x02\x03"[..], b"ok"].map(|it| [start, b"\n1\n2\n3\n", it].concat());
            between(["a"; 2], [Mode::File; 2], [&old, &new])
        };
        assert_ne!(unit(b"harmless"), unit(b"harmful"));
    }
}
