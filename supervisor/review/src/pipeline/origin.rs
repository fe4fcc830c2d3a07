//! Where a change comes from: its branch, its commits, and what it merges that is published.

use std::collections::HashSet;

use oqx_snapshot::{Account, Change, Error, Options, Repository, Scope};
use oqx_state::ledger::{Edits, Lineage, Records, Work};

/// A finding on an older commit than these is followed by its content alone.
const MOST_COMMITS: &str = "--max-count=200";

pub(super) fn lineage(
    repository: &Repository,
    change: &Change,
    scope: &Scope,
) -> Result<Lineage, Error> {
    let (span, (_, after)) = (change.span(), change.contents());
    let branches_at = |is_wanted: &dyn Fn(&str) -> bool| -> Vec<String> {
        let wanted = change.local_branches().filter(|(_, commit)| is_wanted(commit));
        wanted.map(|(name, _)| name.into()).collect()
    };
    let mut head = change.head().map(String::from);
    let branches = match (scope, change.head()) {
        (Scope::PullRequest { number, .. }, _) => vec![format!("#{number}")],
        (Scope::MergeRequest { number, .. }, _) => vec![format!("!{number}")],
        (_, Some(tip)) => branches_at(&|commit| commit == tip),
        (_, None) => match change.current_commit() {
            Some(tip) => {
                let is_base = change.base().commit.as_deref() == Some(tip);
                let content =
                    if is_base { change.contents().0 } else { repository.content_of(Some(tip))? };
                head = (content == after).then(|| tip.into());
                Vec::from_iter(change.current_branch().map(String::from))
            }
            None => vec!["unborn".into()],
        },
    };
    let mut commits = HashSet::new();
    if let Some(tip) = span.tip.as_ref().filter(|tip| !span.published.contains(tip)) {
        let published = span.published.iter().map(String::as_str);
        let list = ["rev-list", MOST_COMMITS, tip, "--not"].into_iter().chain(published);
        let listed = repository.query(&Vec::from_iter(list.chain(["--"])))?;
        commits.extend(listed.unwrap_or_default().lines().map(String::from));
    }
    let mut builds_on = branches_at(&|commit| commits.contains(commit));
    builds_on.retain(|branch| !branches.contains(branch));
    let root = repository.root().to_string_lossy().into_owned();
    let work = Work { repository: root, branches, start: Some(change.contents().0) };
    Ok(Lineage { work, builds_on, commits, head })
}

/// A merge has more than one published base, and is measured from one of them. What the others
/// bring is no part of the work.
pub(super) fn published(
    repository: &Repository,
    change: &Change,
    options: &Options,
) -> Result<Records, Error> {
    let mut records = Records::default();
    let Some(base) = &change.base().commit else { return Ok(records) };
    for other in change.span().published.iter().filter(|other| *other != base) {
        let fork = repository.query(&["merge-base", base, other])?;
        if fork.as_ref() == Some(other) {
            continue;
        }
        let theirs =
            repository.change(&Scope::Between { base: fork, head: other.clone() }, options)?;
        for file in theirs.compare(&|_| {})?.changes {
            if let Some(unit) = file.unit.filter(|_| file.account() == Account::Sent) {
                records.covers.push((unit, Vec::new()));
                let divide = |it: Edits| Edits { patch: it.patch.divisible(), ..it };
                records.edits.extend(Edits::of(&file).map(divide));
            }
        }
    }
    Ok(records)
}
