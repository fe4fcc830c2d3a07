//! Puts what was found about a range into words.

use std::collections::BTreeSet;

use oqx_report::statement::{CommitResult, Rejection, Status};
use oqx_snapshot::{Change, Commit, NOTES_REF, TEAM_FILE};
use oqx_state::team::Team;

use super::cover::Fate;
use super::evidence::{Cover, Gap};
use super::standing::Answer;
use crate::signed::{Inbox, REVOKED};

const MOST_EDITS_NAMED: usize = 5;

pub(super) struct Words<'a> {
    pub(super) range: &'a Change,
    pub(super) inbox: &'a Inbox,
}

impl Words<'_> {
    pub(super) fn commit(
        &self,
        commit: &Commit,
        fate: Fate,
        secrets: Vec<(String, Answer)>,
    ) -> CommitResult {
        let mut result = CommitResult {
            commit: commit.id.clone(),
            subject: self.redacted(&commit.subject),
            status: Status::NotCovered,
            reason: String::new(),
            signers: Vec::new(),
            acceptances: Vec::new(),
        };
        let reason = match self.account(commit, fate, secrets) {
            Err(reason) => reason,
            Ok((Cover { statements, accepted, unshown, .. }, mut reason)) => {
                if unshown > 0 {
                    reason += &format!(", but no reviewer was shown {unshown} of its files");
                }
                let signers = statements.iter().filter_map(|at| self.inbox.entries[*at].signer());
                let signers: BTreeSet<_> = signers.map(|it| it.name.clone()).collect();
                result.signers = signers.into_iter().collect();
                if !result.signers.is_empty() {
                    reason += &format!("; signed by {}", result.signers.join(", "));
                }
                result.status =
                    if accepted.is_empty() { Status::Covered } else { Status::Accepted };
                for (id, acceptance) in accepted {
                    match acceptance {
                        Some(acceptance) => result.acceptances.push(acceptance),
                        None => reason += &format!("; the team ignores {id}"),
                    }
                }
                reason
            }
        };
        CommitResult { reason: self.redacted(&reason), ..result }
    }

    fn account(
        &self,
        Commit { id, parents, .. }: &Commit,
        fate: Fate,
        secrets: Vec<(String, Answer)>,
    ) -> Result<(Cover, String), String> {
        if let Some(open) = secrets.iter().find_map(|(_, answer)| answer.if_open()) {
            return Err(open.clone());
        }
        let (mut cover, how) = match fate {
            Fate::Merged(cover) if cover.statements.is_empty() => {
                (cover, "a merge that adds nothing of its own".into())
            }
            Fate::Merged(cover) => (cover, "what this merge adds was reviewed".into()),
            Fate::Reviewed { cover, .. } if cover.statements.is_empty() => {
                (cover, "it changes no file".into())
            }
            Fate::Reviewed { cover, commits: 0 | 1 } => (cover, "reviewed".into()),
            Fate::Reviewed { cover, commits } => {
                (cover, format!("reviewed in the net change of {commits} commits"))
            }
            Fate::Gap(gap) => return Err(self.gap(gap)),
            Fate::MergeGap { gap, since } => {
                let gap = self.gap(gap);
                return Err(format!("{gap}; review and sign `{id:.12} --base {since:.12}`"));
            }
            Fate::Tangle => {
                let sides = match parents.len() {
                    ..=2 => "whose sides have no one fork",
                    3.. => "which has more than two sides",
                };
                return Err(format!(
                    "no statement covers this merge, {sides}; review and sign `{id:.12} --base \
                     {id:.12}~`, or the whole branch if the merge took the base in"
                ));
            }
        };
        for (id, answer) in secrets {
            if let Answer::Accepted(acceptance) = answer {
                cover.accepted.insert(id, acceptance);
            }
        }
        Ok((cover, how))
    }

    fn gap(&self, Gap { path, nearest }: Gap) -> String {
        match nearest {
            None => format!("no statement covers its change to {path}"),
            Some((at, why)) => {
                format!("its change to {path} is in {}, but {why}", self.inbox.entries[at].source)
            }
        }
    }

    /// `flaw` says why an authentic statement covers nothing.
    pub(super) fn rejections(&self, flaw: impl Fn(usize) -> Option<String>) -> Vec<Rejection> {
        let mut rejections = Vec::new();
        for (at, entry) in self.inbox.entries.iter().enumerate() {
            let flaw = || entry.signer().and_then(|_| flaw(at));
            if let Some(reason) = entry.refusal().map(String::from).or_else(flaw) {
                let reason = oqx_policy::text::excerpt(&self.redacted(&reason), 400);
                rejections.push(Rejection { source: entry.source.clone(), reason });
            }
        }
        rejections
    }

    pub(super) fn warnings(&self, commits: &[Commit], team: &Team) -> Vec<String> {
        let lists = team.signers.iter().flat_map(|path| [path.clone(), format!("{path}{REVOKED}")]);
        let names: Vec<String> = lists.chain([TEAM_FILE.into()]).collect();
        let mut warnings = Vec::new();
        for Commit { id, edits, .. } in commits.iter().filter(|it| it.parents.len() < 2) {
            let is_edited =
                |name: &&String| edits.iter().any(|it| it.path.as_bytes() == name.as_bytes());
            warnings.extend(names.iter().filter(is_edited).map(|name| {
                format!(
                    "{id:.12} edits {name}, and the whole range is judged by the base's copy; to \
                     judge what follows by the new one, start a range there"
                )
            }));
        }
        warnings.truncate(MOST_EDITS_NAMED);
        if self.inbox.entries.is_empty() {
            warnings.push(format!(
                "there are no statements; name a file with --attestations, or run `git fetch origin \
                 {NOTES_REF}:{NOTES_REF}`"
            ));
        }
        warnings
    }

    fn redacted(&self, text: &str) -> String {
        self.range.redactor().redact_str(text).into_owned()
    }
}
