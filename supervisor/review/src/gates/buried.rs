//! A secret that a review has found stays in the history when a later commit removes it.

use oqx_snapshot::{ContentId, Error, Repository, Severity};

use super::Gate;
use crate::receipts;
use crate::report::{Report, Source};

/// Each commit costs a listing of its tree.
const MOST_COMMITS: &str = "--max-count=200";

impl Gate<'_> {
    /// Why the commits from `bases` to `tip` may not be pushed. Those with the content `end` are left
    /// to its own reviews.
    pub(super) fn buried_secret(
        &self,
        repo: &Repository,
        (bases, tip): (&[String], &str),
        end: ContentId,
        block_on: Severity,
    ) -> Result<Option<String>, Error> {
        let Ok(settings) = &self.settings else { return Ok(None) };
        let objection = |stored: Report| {
            let mut secrets = Report { block_on: Some(block_on), ..stored };
            secrets.findings.retain(|finding| finding.source == Source::SecretScan);
            secrets.alarm.trips.clear();
            Some((secrets.change.after.filter(|it| *it != end)?, self.objections(&secrets)?))
        };
        let known: Vec<_> = receipts::everything(&settings.folders).filter_map(objection).collect();
        if known.is_empty() {
            return Ok(None);
        }
        let mut args = vec!["rev-list", MOST_COMMITS, tip, "--not"];
        args.extend(bases.iter().map(String::as_str).chain(["--"]));
        for commit in repo.query(&args)?.unwrap_or_default().lines() {
            let content = repo.content_of(Some(commit))?;
            if let Some((_, why)) = known.iter().find(|(after, _)| *after == content) {
                return Ok(Some(format!(
                    "commit {commit} holds a secret. Removing it in a later commit leaves it in the \
                     history, so amend or squash that one.\n{why}"
                )));
            }
        }
        Ok(None)
    }
}
