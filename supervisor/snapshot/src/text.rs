//! Text or binary, decided from content in a way that gives code nowhere to hide.
//!
//! Git calls a file binary for one NUL byte, but shells, Node and C compilers run such files. So a
//! program with stray NULs is shown as text, and one that is too garbled to show is reported.

use std::borrow::Cow;

use bstr::ByteSlice;

use crate::redact::as_text;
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

/// The file as a reviewer can read it, with the same lines; `None` if it is binary.
pub(crate) fn readable<'a>(path: &RepoPath, mode: Mode, bytes: &'a [u8]) -> Option<Cow<'a, [u8]>> {
    match as_text(bytes) {
        Some(Cow::Borrowed(text)) => Some(Cow::Borrowed(text)),
        Some(Cow::Owned(text)) if !hides_ascii(bytes) => Some(Cow::Owned(text)),
        _ => {
            let may_be_text = is_code(path, mode, bytes)
                || extension(path).is_none()
                || starts_with_text_line(bytes);
            (may_be_text && is_mostly_text(bytes)).then(|| Cow::Owned(without_nuls(bytes)))
        }
    }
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
        || extension(path).is_some_and(|extension| is_listed(DOCUMENTS, extension))
        || (is_script && starts_with_text_line(start))
}

/// Whether its name or its first line says that something runs it.
pub(crate) fn is_program(path: &RepoPath, start: &[u8]) -> bool {
    start.starts_with(b"#!")
        || is_listed(PROGRAM_NAMES, path.split().1)
        || extension(path).is_some_and(|extension| is_listed(PROGRAMS, extension))
}

fn extension(path: &RepoPath) -> Option<&[u8]> {
    let (stem, extension) = path.split().1.rsplit_once_str(".")?;
    (!stem.is_empty()).then_some(extension)
}

fn is_listed(list: &str, word: &[u8]) -> bool {
    list.split(' ').any(|listed| listed.as_bytes().eq_ignore_ascii_case(word))
}

fn is_plain(byte: u8) -> bool {
    byte.is_ascii_graphic() || byte.is_ascii_whitespace()
}

fn starts_with_text_line(bytes: &[u8]) -> bool {
    bytes.split_once_str("\n").is_some_and(|(line, _)| line.iter().copied().all(is_plain))
}

/// Whether bytes that decode as UTF-16 hold ASCII, which would come out as Chinese characters. Real
/// Chinese has such runs by chance, but seldom with a space in them, and every line feed has a NUL.
fn hides_ascii(bytes: &[u8]) -> bool {
    let mut runs = bytes.split(|&byte| !is_plain(byte));
    runs.any(|run| run.len() >= COMMAND_LENGTH && run.find_byteset(" (").is_some())
}

/// At least three quarters, so that a short program with a few NULs counts.
fn is_mostly_text(bytes: &[u8]) -> bool {
    let is_odd = |byte: &u8| byte.is_ascii() && !is_plain(*byte);
    let odd = bytes
        .utf8_chunks()
        .map(|chunk| chunk.invalid().len() + chunk.valid().bytes().filter(is_odd).count());
    odd.sum::<usize>() * 4 <= bytes.len()
}

/// Search tools pass over a file with a NUL, so each becomes `␀`. Those that alternate with letters
/// are dropped instead: that is UTF-16 appended to a file, and the redactor has to be able to read it.
fn without_nuls(bytes: &[u8]) -> Vec<u8> {
    let mut text = Vec::with_capacity(bytes.len());
    let is_nul = |at: usize| bytes.get(at) == Some(&0);
    for (at, &byte) in bytes.iter().enumerate() {
        match byte {
            0 if is_nul(at + 2) || is_nul(at.wrapping_sub(2)) => {}
            0 => text.extend("␀".bytes()),
            _ => text.push(byte),
        }
    }
    text.to_str_lossy().into_owned().into_bytes()
}
