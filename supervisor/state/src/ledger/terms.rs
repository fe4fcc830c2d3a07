//! Which of the team's settings a stored review has to have been made under.

use oqx_snapshot::ContentId;

use crate::settings::AllowList;
use crate::team::Team;

impl Team {
    /// A hash of the settings that decide what a reviewer is told, and what is hidden from it. The
    /// others are applied afresh to each stored review, so a change to them voids none.
    pub fn terms_digest(&self) -> ContentId {
        let mut terms = self.clone();
        terms.block_on = None;
        terms.on_failure = None;
        terms.signers = None;
        terms.skip.clear();
        terms.ignore.clear();
        terms.fixtures.clear();
        terms.reviewers = AllowList::default();
        terms.models = AllowList::default();
        // A stamp has the rules of its own file, so that a rule voids only what it covers.
        terms.rules.clear();
        terms.digest()
    }
}
