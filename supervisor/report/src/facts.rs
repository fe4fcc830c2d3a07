//! What was reviewed, and by whom.

use oqx_snapshot::ContentId;
use serde::{Deserialize, Serialize};

use crate::CredentialMode;

/// What was reviewed. All of it is empty if no change was found.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ChangeFacts {
    /// The top of the work tree. It is a local path, so no format shows it: see [`Self::portable`].
    pub repository: Option<String>,
    /// The repository's name at its remote, or else its folder's.
    pub name: Option<String>,
    /// The branch, or a number such as `#42`.
    pub branch: Option<String>,
    /// The newest commit, or the one that the working copy has checked out.
    pub commit: Option<String>,
    /// The base by name, such as `origin/main`.
    pub base: Option<String>,
    /// The commit that the change is measured from.
    pub base_commit: Option<String>,
    /// Why that base was chosen.
    pub base_reason: Option<String>,
    /// The commit on the new side, unless uncommitted work lies on top of it.
    pub head: Option<String>,
    /// The whole content before the change.
    pub before: Option<ContentId>,
    /// The whole content after it.
    pub after: Option<ContentId>,
    /// A hash of the team's settings.
    #[serde(rename = "team_hash")]
    pub team: Option<String>,
    /// The globs that narrow the change.
    pub paths: Vec<String>,
    /// How many files changed.
    pub files: usize,
    /// Lines added.
    pub added: u64,
    /// Lines removed.
    pub removed: u64,
}

impl ChangeFacts {
    /// The same for a reader on another machine, with the repository's name in place of its path.
    #[must_use]
    pub fn portable(&self) -> Self {
        Self { repository: self.name.clone(), ..self.clone() }
    }
}

/// Who reviewed, and how it was asked. All of it is empty if none was chosen.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ReviewerFacts {
    /// Such as `claude`, or the name of a custom reviewer.
    pub name: Option<String>,
    /// The agent's version, or a hash of a custom reviewer's command.
    pub version: Option<String>,
    /// The model that the agent says it used.
    pub model: Option<String>,
    /// The model that was asked for.
    pub requested_model: Option<String>,
    /// The effort that was asked for.
    pub effort: Option<String>,
    /// Who held the credential.
    pub credential_mode: Option<CredentialMode>,
    /// Where the model was asked.
    pub endpoint: Option<String>,
    /// It had web tools.
    pub web: bool,
    /// The text given with `--focus`.
    pub focus: Option<String>,
    /// A hash of the text given with `--instructions`.
    #[serde(rename = "instructions_hash")]
    pub instructions: Option<String>,
}

/// What one outside scanner did.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ScannerFacts {
    /// Its name.
    pub name: String,
    /// How many changed files it checked.
    pub files: usize,
    /// Those that called for it, and that it did not check.
    pub failed: Vec<oqx_snapshot::RepoPath>,
}
