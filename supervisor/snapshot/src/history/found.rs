//! What a search of commits finds.

use crate::redact::Mark;
use crate::{Place, Redaction, RepoPath, Side};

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

pub(super) fn redaction(path: &RepoPath, place: Place, mark: &Mark) -> Redaction {
    let number = |line: usize| if place == Place::Text { line as u32 } else { 1 };
    Redaction {
        path: path.clone(),
        side: Side::New,
        line: number(mark.line),
        end_line: number(mark.end_line),
        rule: mark.rule.into(),
        certainty: mark.certainty,
        changed: true,
        place,
        fingerprint: mark.fingerprint,
    }
}
