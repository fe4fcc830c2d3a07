//! What a client may ask for. Nothing here names a folder, a program, a reviewer, a host or a grant.

use std::time::Duration;

use oqx_review::Request;
use oqx_snapshot::Scope;
use schemars::JsonSchema;
use serde::Deserialize;

/// Clients commonly give up on a call after 60 seconds, some in spite of progress.
const USUAL_WAIT: u32 = 45;
const LONGEST_TEXT: usize = 64 * 1024;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Review {
    /// What to review. The default is the unpushed commits and all uncommitted work.
    #[serde(default)]
    scope: Extent,
    /// With the default scope: review everything since the merge base with this branch or revision.
    base: Option<String>,
    /// With the scope `commit`: which one. The default is HEAD.
    commit: Option<String>,
    /// Globs that narrow the change. A narrowed review does not count for the push gate.
    #[serde(default)]
    paths: Vec<String>,
    /// What the reviewer should look at hardest.
    focus: Option<String>,
    /// Further instructions for the reviewer, as text.
    instructions: Option<String>,
    /// How long to wait for the report before returning an id. The default is 45.
    pub(super) wait_seconds: Option<u32>,
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
enum Extent {
    #[default]
    Default,
    Uncommitted,
    Staged,
    Commit,
    All,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Collect {
    /// The id that `review` returned.
    pub(super) id: u64,
    /// How long to wait for the report. The default is 45.
    pub(super) wait_seconds: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Cancel {
    /// The id that `review` returned.
    pub(super) id: u64,
}

pub(super) fn wait(seconds: Option<u32>) -> Duration {
    Duration::from_secs(seconds.unwrap_or(USUAL_WAIT).into())
}

impl Review {
    pub(super) fn request(self, caller: Option<String>) -> Result<Request, String> {
        // Some models fill in every field, with empty text for those that they do not mean.
        let [base, commit, focus, instructions] =
            [self.base, self.commit, self.focus, self.instructions]
                .map(|text| text.filter(|text| !text.is_empty()));
        let scope = match (self.scope, base, commit) {
            (Extent::Default, None, None) => Scope::Default,
            (Extent::Default, Some(base), None) => Scope::Base(base),
            (Extent::Uncommitted, None, None) => Scope::Uncommitted,
            (Extent::Staged, None, None) => Scope::Staged,
            (Extent::All, None, None) => Scope::All,
            (Extent::Commit, None, commit) => Scope::Commit(commit.unwrap_or("HEAD".into())),
            _ => {
                return Err(
                    "`base` goes only with the default scope, and `commit` with its own".into()
                );
            }
        };
        if focus.iter().chain(&instructions).any(|text| text.len() > LONGEST_TEXT) {
            return Err(format!(
                "`focus` and `instructions` take {} KiB at most",
                LONGEST_TEXT / 1024
            ));
        }
        let (dir, paths) = (".".into(), self.paths);
        Ok(Request { dir, scope, paths, focus, instructions, caller, ..Request::default() })
    }
}
