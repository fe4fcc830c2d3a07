//! A git change as a redacted, link-free tree, a diff and a manifest.
//!
//! [`Repository::change`] finds the two sides of a [`Scope`] and names their content;
//! [`Change::snapshot`] reads, redacts and writes them. Nothing that the repository or its git
//! config names is ever run, and nothing is written into it. Every call blocks.
//!
//! This crate serves the `oqx` program, and makes no promise of stability to others.

#![forbid(unsafe_code)]

mod base;
mod build;
mod change;
mod content_id;
mod diff;
mod error;
mod file_change;
mod folder;
mod git;
mod globs;
mod limits;
mod listing;
mod manifest;
mod parallel;
mod path;
mod reader;
pub mod redact;
mod remote;
mod repository;
mod scope;
mod severity;
mod snapshot;
mod team;
mod text;
mod work;

pub use base::Base;
pub use change::Change;
pub use content_id::ContentId;
pub use error::Error;
pub use file_change::{FileChange, Hunk, Line, LineKind, Mode, Redaction, Side, Status, Unsent};
pub use manifest::{Entry, Manifest, State};
pub use path::RepoPath;
pub use repository::Repository;
pub use scope::{Cancel, Options, Progress, Scope, Staging, Step};
pub use severity::{Severity, UnknownSeverity};
pub use snapshot::Snapshot;
pub use team::Team;
