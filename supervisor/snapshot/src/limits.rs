//! How much a snapshot will take on. `docs/limits.md` states the same figures.

use std::time::Duration;

pub(crate) const MIB: u64 = 1 << 20;

/// A larger file is withheld and listed.
pub(crate) const FILE_BYTES: u64 = 8 * MIB;
/// How much of a larger file is read, to tell whether it is binary.
pub(crate) const HEAD_BYTES: usize = 8000;
/// A larger work-tree file is not even hashed: its size and times stand for its content.
pub(crate) const HASHED_FILE_BYTES: u64 = 512 * MIB;
/// Files and folders on one side of a change.
pub(crate) const PATHS: usize = 500_000;
/// All the files that are read, both sides together.
pub(crate) const TOTAL_BYTES: u64 = 4096 * MIB;
/// What one git command may print, and so the total length of all names.
pub(crate) const LISTING_BYTES: u64 = 128 * MIB;
/// Diff text kept in memory as hunks.
pub(crate) const HUNK_BYTES: u64 = 32 * MIB;
/// Diff lines kept in memory as hunks.
pub(crate) const HUNK_LINES: usize = 1_000_000;
/// Secrets in one snapshot.
pub(crate) const REDACTIONS: usize = 500_000;
/// `.oqx.toml`.
pub(crate) const SETTINGS_BYTES: u64 = 256 * 1024;
/// Secret patterns in one copy of `.oqx.toml`. Each is run over every file.
pub(crate) const SECRET_PATTERNS: usize = 100;
/// How long git may say nothing. It waits for ever on a FIFO named `.gitignore`, for one.
pub(crate) const SILENCE: Duration = Duration::from_secs(60);
/// How long a remote may take to list its branches.
pub(crate) const LISTING_TIME: Duration = Duration::from_secs(60);
/// How long a fetch may take.
pub(crate) const FETCH_TIME: Duration = Duration::from_secs(600);
