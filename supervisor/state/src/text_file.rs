//! Reads a whole file, without running out of memory or waiting for ever.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::FileTypeExt;
use std::path::Path;

pub const BYTE_ORDER_MARK: &str = "\u{feff}";

/// For an agent's or git's settings, logins and hooks. Claude Code keeps its history in one of them.
const LARGEST_AGENT_FILE: u64 = 64 << 20;

/// For what oqx itself has stored. Anything larger is damaged.
pub(crate) const LARGEST_RECORD: u64 = 1 << 30;

/// The text of a file or a pipe of at most `limit` bytes.
pub fn read(path: &Path, limit: u64) -> io::Result<String> {
    let text = String::from_utf8(read_bytes(path, limit)?);
    text.map_err(|_| io::Error::other("not UTF-8 text; save it as UTF-8"))
}

pub fn read_bytes(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    read_open(File::open(path)?, limit)
}

pub(crate) fn read_open(file: File, limit: u64) -> io::Result<Vec<u8>> {
    if file.metadata()?.len() > limit {
        return Err(too_large(limit));
    }
    // A pipe or a device has no length.
    let mut bytes = Vec::new();
    file.take(limit + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit {
        return Err(too_large(limit));
    }
    Ok(bytes)
}

fn too_large(limit: u64) -> io::Error {
    let (size, unit) = if limit >> 20 > 0 { (limit >> 20, "MiB") } else { (limit >> 10, "KiB") };
    io::Error::other(format!("larger than the limit of {size} {unit}"))
}

/// Nobody is about to write to a FIFO that stands where settings are kept.
pub(crate) fn refuse_fifo(path: &Path) -> io::Result<()> {
    let is_fifo = path.metadata()?.file_type().is_fifo();
    if is_fifo { Err(io::Error::other("it is a FIFO, not a file")) } else { Ok(()) }
}

/// `None` if there is no such file.
pub fn read_agent_file(path: &Path) -> io::Result<Option<String>> {
    read_if_present(path, LARGEST_AGENT_FILE)
}

/// `None` if there is no such file.
pub fn read_if_present(path: &Path, limit: u64) -> io::Result<Option<String>> {
    match refuse_fifo(path).and_then(|()| read(path, limit)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        text => text.map(Some),
    }
}
