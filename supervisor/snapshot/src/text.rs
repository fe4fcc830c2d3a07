//! Text or binary, decided from content in a way that gives code nowhere to hide.
//!
//! Git calls a file binary for one NUL byte, but shells, Node and C compilers run such files. So a
//! program with stray NULs is shown as text, and one that is too garbled to show is reported.

use std::borrow::Cow;

use bstr::ByteSlice;
use encoding_rs::UTF_8;

use crate::limits::HEAD_BYTES;
use crate::redact::listed;
use crate::{Mode, RepoPath};

/// The extensions of files that something runs.
const PROGRAMS: &str = "\
    asm awk bash bat c cc cjs clj cmake cmd coffee cpp cs cts cxx dart el erb erl ex exs fish fs go \
    gradle groovy h hcl hpp hs htm html java jl js jsp jsx ksh kt kts lua m m4 mjs mk ml mm mts nim \
    nix php phtml pl pm ps1 psm1 py r rake rb rs scala sh sol sql svelte swift tcl tf ts tsx vb \
    vbs vue zig zsh";

/// The extensions of other files that are always text.
const DOCUMENTS: &str = "cfg conf css ini json lock md properties svg toml xml yaml yml";

/// Files that something runs, by whole name.
const PROGRAM_NAMES: &str = "makefile gnumakefile dockerfile containerfile rakefile gemfile";

/// So many printable ASCII bytes in a row are a command, and not UTF-16.
const COMMAND_LENGTH: usize = 12;

/// Search tools pass over a file with a NUL, so this stands for one.
const NUL: &str = "␀";

/// The file as a reviewer can read it, with the same lines; `None` if it is binary. A file without
/// a NUL stays byte for byte, whatever its encoding.
pub(crate) fn readable<'a>(path: &RepoPath, mode: Mode, bytes: &'a [u8]) -> Option<Cow<'a, [u8]>> {
    if memchr::memchr(0, bytes).is_none() {
        return Some(Cow::Borrowed(bytes));
    }
    let may_be_code =
        is_code(path, mode, bytes) || extension(path).is_none() || starts_with_text_line(bytes);
    let as_text = |bytes| {
        // A false byte-order mark must not turn a script into noise.
        let text = if hides_ascii(bytes) { bytes.to_str_lossy() } else { UTF_8.decode(bytes).0 };
        Some(without_nuls(&text))
            .filter(|text| is_mostly_text(text) && (may_be_code || !text.contains(NUL)))
    };
    // The start is enough to rule out most binaries.
    as_text(&bytes[..bytes.len().min(HEAD_BYTES)])?;
    as_text(bytes).map(|text| Cow::Owned(text.into_bytes()))
}

/// Whether a file that starts like this is binary, and does not look like code.
pub(crate) fn is_plain_binary(path: &RepoPath, start: &[u8]) -> bool {
    readable(path, Mode::File, start).is_none() && !is_code(path, Mode::File, start)
}

/// Whether it is a program that is kept in LFS, so that its diff would show only a pointer.
pub(crate) fn is_program_in_lfs(path: &RepoPath, start: &[u8]) -> bool {
    start.starts_with(b"version https://git-lfs.") && is_program(path, start)
}

/// Whether a file with this name and this start ought to be text.
pub(crate) fn is_code(path: &RepoPath, mode: Mode, start: &[u8]) -> bool {
    // A shell runs whatever has no NUL in its first line.
    let is_script = mode == Mode::Executable || extension(path).is_none();
    is_program(path, start)
        || extension(path).is_some_and(|extension| listed(DOCUMENTS, extension))
        || (is_script && starts_with_text_line(start))
}

/// Whether its name or its first line says that something runs it.
pub(crate) fn is_program(path: &RepoPath, start: &[u8]) -> bool {
    start.starts_with(b"#!")
        || listed(PROGRAM_NAMES, path.split().1)
        || extension(path).is_some_and(|extension| listed(PROGRAMS, extension))
}

fn extension(path: &RepoPath) -> Option<&[u8]> {
    let (stem, extension) = path.split().1.rsplit_once_str(".")?;
    (!stem.is_empty()).then_some(extension)
}

fn is_plain(byte: u8) -> bool {
    byte.is_ascii_graphic() || byte.is_ascii_whitespace()
}

fn starts_with_text_line(bytes: &[u8]) -> bool {
    bytes.split_once_str("\n").is_some_and(|(line, _)| line.iter().copied().all(is_plain))
}

/// Whether the bytes hold ASCII, which as UTF-16 would come out as Chinese characters. Real Chinese
/// has such runs by chance, but seldom with a space in them, and every line feed has a NUL.
fn hides_ascii(bytes: &[u8]) -> bool {
    let mut runs = bytes.split(|&byte| !is_plain(byte));
    runs.any(|run| run.len() >= COMMAND_LENGTH && run.find_byteset(" (").is_some())
}

/// At least three quarters, so that a short program with a few NULs counts.
fn is_mostly_text(text: &str) -> bool {
    let is_odd = |character: &char| {
        (character.is_control() && !character.is_whitespace())
            || *character == char::REPLACEMENT_CHARACTER
            || NUL.contains(*character)
    };
    text.chars().filter(is_odd).count() * 4 <= text.chars().count()
}

/// A NUL beside a lone character is dropped, so that a secret with one between its letters, as in
/// UTF-16 with no byte-order mark, is in one piece for the redactor.
fn without_nuls(text: &str) -> String {
    let is_lone = |piece: &str| piece.chars().take(2).count() == 1;
    let mut shown = String::with_capacity(text.len());
    let mut before = None;
    for piece in text.split('\0') {
        if before.replace(piece).is_some_and(|before| !is_lone(before) && !is_lone(piece)) {
            shown += NUL;
        }
        shown += piece;
    }
    shown
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(bytes: &[u8]) -> Option<Vec<u8>> {
        readable(&RepoPath::new("notes.txt"), Mode::File, bytes).map(Cow::into_owned)
    }

    #[test]
    fn utf16_is_read_in_both_orders_with_and_without_a_mark() {
        for order in [u16::to_le_bytes, u16::to_be_bytes] {
            for text in ["\u{feff}café 漢字\r\nдом\r\n", "one line", "one\r\ntwo\r\n"] {
                let file: Vec<u8> = text.encode_utf16().flat_map(order).collect();
                assert_eq!(shown(&file), Some(text.trim_start_matches('\u{feff}').into()));
            }
        }
    }

    #[test]
    fn binary_data_is_no_text_but_latin_1_is() {
        for data in [&b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"[..], b"\x91\x82s\0\x95\x86wh", &[0; 64]] {
            assert_eq!(shown(data), None);
        }
        for text in [&b"caf\xe9"[..], b"\xff\xfe\nreboot\n"] {
            assert_eq!(shown(text).as_deref(), Some(text));
        }
    }

    #[test]
    fn a_script_behind_a_false_mark_is_shown_as_a_shell_reads_it() {
        let script = b"\xff\xfe\nrm -rf build dist #\0 \n";
        let text = readable(&RepoPath::new("install"), Mode::File, script).unwrap();
        assert!(text.contains_str("\nrm -rf build dist #"));
    }
}
