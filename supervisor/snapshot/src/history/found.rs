//! What a search of commits finds.

use crate::{Redaction, RepoPath};

/// Something that must not be published, in one commit or tag.
#[derive(Clone, Debug)]
pub struct Buried {
    /// The commit's or the tag's id, or [`Buried::STAGED`].
    pub commit: String,
    /// What it holds.
    pub trace: Trace,
}

impl Buried {
    /// Stands for the commit that has not been made of the index yet.
    pub const STAGED: &str = "index";
}

/// What a commit holds that must not be published.
#[derive(Clone, Debug)]
pub enum Trace {
    /// A secret in a file or in its name.
    InFile(Redaction),
    /// A secret in its message. The path says which kind of message.
    InMessage(Redaction),
    /// A file that exists to hold credentials.
    CredentialFile {
        /// Where it was.
        path: RepoPath,
        /// Git's id of its content.
        id: String,
    },
}
