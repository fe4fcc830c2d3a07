//! What oqx reads and keeps outside a repository: settings, receipts and runs.

#![forbid(unsafe_code)]
#![allow(missing_docs, reason = "serves oqx's own crates, and may change in any release")]

pub mod acceptances;
pub mod git_folder;
pub mod ledger;
pub mod receipts;
pub mod runs;
pub mod scanners;
pub mod settings;
pub mod team;
pub mod text_file;
pub mod tool_versions;
