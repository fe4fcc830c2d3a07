//! What the start of an executable file says has to run next.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use elf::abi::{EI_NIDENT, PT_INTERP};
use elf::endian::AnyEndian;
use elf::file::{FileHeader, parse_ident};
use elf::segment::SegmentTable;

use super::error::LocateError;

/// Enough for a `#!` line, a loader's path or a whole one-line wrapper.
const HEAD_BYTES: u64 = 4096;
/// The kernel starts no program with a larger table of segments.
const LARGEST_TABLE: usize = 64 << 10;

/// Another file that has to be executed.
pub(super) enum Next {
    Path(PathBuf),
    /// A name that `env` looks up on the search path.
    Search(PathBuf),
}

pub(super) fn read(path: &Path) -> Result<Vec<Next>, LocateError> {
    let failed = |error| LocateError::Io(path.into(), error);
    let file = match File::open(path) {
        // A binary can be executed without being readable.
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => return Ok(vec![]),
        opened => opened.map_err(failed)?,
    };
    let mut head = vec![];
    (&file).take(HEAD_BYTES).read_to_end(&mut head).map_err(failed)?;
    let Some(script) = head.strip_prefix(b"#!") else {
        return Ok(loader(&file, &head).map(Next::Path).into_iter().collect());
    };
    let mut lines = script.split(|byte| *byte == b'\n');
    let first = lines.next().unwrap_or_default();
    if first.ends_with(b"\r") {
        return Err(LocateError::CarriageReturn(path.into()));
    }
    let mut next = interpreters(first);
    if is_system_shell(first) {
        next.extend(wrapped(lines).map(Next::Path));
    }
    Ok(next)
}

/// Reads no sections: a file can claim any number of them.
fn loader(file: &File, head: &[u8]) -> Option<PathBuf> {
    let (ident, tail) = head.split_at_checked(EI_NIDENT)?;
    let header = FileHeader::parse_tail(parse_ident::<AnyEndian>(ident).ok()?, tail).ok()?;
    let length = usize::from(header.e_phnum) * usize::from(header.e_phentsize);
    let mut table = vec![0; length.min(LARGEST_TABLE)];
    file.read_exact_at(&mut table, header.e_phoff).ok()?;
    let segments = SegmentTable::new(header.endianness, header.class, &table);
    let segment = segments.iter().find(|segment| segment.p_type == PT_INTERP)?;
    let mut name = vec![0; usize::try_from(segment.p_filesz.min(HEAD_BYTES)).ok()?];
    file.read_exact_at(&mut name, segment.p_offset).ok()?;
    name.strip_suffix(b"\0").map(as_path)
}

fn interpreters(line: &[u8]) -> Vec<Next> {
    let mut words = line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
    let Some(interpreter) = words.next() else { return vec![] };
    let mut next = vec![Next::Path(as_path(interpreter))];
    if matches!(interpreter, b"/usr/bin/env" | b"/bin/env") {
        next.extend(program_of_env(words).map(|name| Next::Search(as_path(name))));
    }
    next
}

/// The first of `env`'s arguments that is not an option, an option's value or an assignment.
fn program_of_env<'a>(mut words: impl Iterator<Item = &'a [u8]>) -> Option<&'a [u8]> {
    loop {
        let word = words.next()?;
        let word = word.strip_prefix(b"-S").unwrap_or(word);
        match word {
            b"-u" | b"-C" | b"-P" => drop(words.next()),
            [] | [b'-', ..] => {}
            _ if word.contains(&b'=') => {}
            _ => return Some(word),
        }
    }
}

fn is_system_shell(line: &[u8]) -> bool {
    matches!(
        line.trim_ascii(),
        b"/bin/sh" | b"/bin/bash" | b"/usr/bin/env sh" | b"/usr/bin/env bash"
    )
}

/// The program behind a script whose only command is `exec /some/path "$@"`.
///
/// A script that does anything more is not followed: it could name a file just to read it.
fn wrapped<'a>(lines: impl Iterator<Item = &'a [u8]>) -> Option<PathBuf> {
    let mut commands =
        lines.map(<[u8]>::trim_ascii).filter(|line| !matches!(line, [] | [b'#', ..]));
    let word = commands.next()?.strip_prefix(b"exec ")?.strip_suffix(b" \"$@\"")?;
    let (target, special): (_, &[u8]) = match word {
        [b'"', inner @ .., b'"'] | [b'\'', inner @ .., b'\''] => (inner, b"\"'$`\\"),
        _ => (word, b"\"'$`\\ \t;&|<>()*?[{"),
    };
    let literal = target.starts_with(b"/") && !target.iter().any(|byte| special.contains(byte));
    (literal && commands.next().is_none()).then(|| as_path(target))
}

fn as_path(bytes: &[u8]) -> PathBuf {
    OsStr::from_bytes(bytes).into()
}
