//! A git change as a redacted, link-free tree, a diff and a manifest.
//!
//! [`Repository::change`] finds the two sides of a [`Scope`] and names their content;
//! [`Change::snapshot`] reads, redacts and writes them. Nothing that the repository or its git
//! config names is ever run, and nothing but a signed note is written into it. Every call blocks.
//!
//! ```no_run
//! use oqx_snapshot::{Options, Repository, Scope};
//!
//! let change = Repository::open(".")?.change(&Scope::Default, &Options::default())?;
//! let snapshot = change.snapshot("/var/tmp/job-1".as_ref(), &|_| {})?;
//! for file in &snapshot.manifest().changes {
//!     println!("{} {}: {:?}", file.status, file.path, file.account());
//! }
//! // Let a program read `snapshot.tree()` and `snapshot.diff()`, and then:
//! snapshot.verify()?;
//! # Ok::<_, oqx_snapshot::Error>(())
//! ```

#![forbid(unsafe_code)]

mod account;
mod align;
mod audit;
mod base;
mod build;
mod cancel;
mod change;
mod content_id;
mod diff;
mod error;
mod file_change;
mod find;
mod folder;
mod git;
mod globs;
mod history;
mod hunk;
mod kind;
mod label;
mod lfs;
mod limits;
mod listing;
mod manifest;
mod mode;
mod packs;
mod parallel;
mod partial;
mod patch;
mod path;
mod published;
mod reader;
#[cfg(feature = "fuzzing")]
mod readings;
pub mod redact;
mod remote;
mod repository;
mod scope;
mod short;
mod short_form;
mod snapshot;
mod span;
mod team;
mod team_reader;
mod text;
mod toml_file;
mod trust;
mod unit;
mod waiting;
mod work;

pub use account::{Account, Hazard};
pub use audit::{Commit, Edit, EditIds, FileId, NOTES_REF, Note, Version};
pub use build::Recall;
pub use cancel::Cancel;
pub use change::Change;
pub use content_id::ContentId;
pub use error::Error;
pub use file_change::{FileChange, Place, Redaction, Side, Status, Unsent};
pub use git::program;
pub use globs::Globs;
pub use history::{Buried, Trace};
pub use hunk::{Fate, Hidden, Hunk, Line, LineKind};
pub use kind::Binary;
pub use label::Label;
pub use lfs::Pointer;
pub use manifest::{Entry, Manifest, State};
pub use mode::Mode;
pub use patch::{Patch, Since};
pub use path::RepoPath;
#[cfg(feature = "fuzzing")]
pub use readings::{Readings, read_every_way};
pub use remote::sweep_mirrors;
pub use repository::Repository;
pub use scope::{Destination, Options, Progress, Scope, Staging, Step, Witness};
pub use short::locked_versions;
pub use short_form::ShortForm;
pub use snapshot::Snapshot;
pub use span::{Base, Span};
pub use team::{Hiding, Standing, TEAM_FILE, TeamFile, TeamFiles};
pub use text::Encoding;
pub use toml_file::{TomlFault, parse_toml};
pub use unit::{Blob, UnitId};
