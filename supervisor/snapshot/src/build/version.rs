//! One side of a file, read and redacted.

use crate::redact::{Mark, Redactor};
use crate::{Mode, Place, RepoPath, text};

/// The secrets in a blob, as a snapshot would find them.
#[allow(dead_code, reason = "the search of a change's history will call it")]
pub(crate) fn marks_in(
    redactor: &Redactor,
    path: &RepoPath,
    mode: Mode,
    bytes: &[u8],
) -> (Place, Vec<Mark>) {
    match text::readable(path, mode, bytes) {
        Some(text) => (Place::Text, redactor.redact_file(path.as_bytes(), &text).marks),
        None => (Place::Binary, redactor.redact_known(bytes).marks),
    }
}
