//! Searches a file that is over the size limit for secrets of known formats, a piece at a time.

use std::collections::HashSet;
use std::fs::File;

use super::masking;
use crate::folder::read_start;
use crate::git::{Git, Oid, start_blob};
use crate::limits::REDACTIONS;
use crate::redact::{Mark, Redactor};
use crate::{Cancel, Error, RepoPath};

const PIECE_BYTES: u64 = 4 << 20;
/// More than any key is long.
const OVERLAP_BYTES: usize = 16 << 10;

pub(crate) fn in_blob(redactor: &Redactor, git: &Git, oid: Oid) -> Result<Vec<Mark>, Error> {
    let (mut process, size) = start_blob(git, oid)?;
    search(redactor, &git.cancel, size, |length| process.exactly(length as usize))
}

pub(crate) fn in_file(
    redactor: &Redactor,
    cancel: &Cancel,
    path: &RepoPath,
    opened: Option<(File, u64)>,
) -> Result<Vec<Mark>, Error> {
    // Its start was read a moment ago.
    let edited = || Error::Edited(path.for_message());
    let (file, size) = opened.ok_or_else(edited)?;
    search(redactor, cancel, size, |length| read_start(&file, length).map_err(|_| edited()))
}

/// Gives each value once.
fn search(
    redactor: &Redactor,
    cancel: &Cancel,
    mut left: u64,
    mut read: impl FnMut(u64) -> Result<Vec<u8>, Error>,
) -> Result<Vec<Mark>, Error> {
    let mut marks = Vec::new();
    let mut seen = HashSet::new();
    let mut window = Vec::new();
    while left > 0 {
        cancel.check()?;
        let length = left.min(PIECE_BYTES);
        window.extend(read(length)?);
        left -= length;
        let end = if left == 0 { window.len() } else { gap_before(&window, window.len()) };
        let found = masking::in_binary(redactor, &window[..end]);
        marks.extend(found.into_iter().filter(|mark| seen.insert(mark.fingerprint)));
        if marks.len() > REDACTIONS {
            return Err(Error::TooLarge(format!("one file holds more than {REDACTIONS} secrets")));
        }
        window.drain(..gap_before(&window, end.saturating_sub(OVERLAP_BYTES)));
    }
    Ok(marks)
}

/// A place at or shortly before `at` that is inside no token: half of one would pass for another.
fn gap_before(bytes: &[u8], at: usize) -> usize {
    let is_gap = |&at: &usize| !(bytes[at].is_ascii_graphic() || bytes[at] == 0);
    (at.saturating_sub(OVERLAP_BYTES)..at).rfind(is_gap).unwrap_or(at)
}
