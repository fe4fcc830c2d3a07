//! What was reviewed, and what was left out.

use oqx_snapshot::{Redaction, Side};

use super::{Fact, first, was_reviewed};
use crate::text::{count, grouped, joined, place, short};
use crate::{ChangeFacts, Omission, Report, Severity};

const MOST_LISTED_NAMED: usize = 20;

pub(super) fn carried(report: &Report) -> Option<Fact> {
    let coverage = &report.coverage;
    let files = match coverage.carried_files {
        0 => String::new(),
        files => format!(", with {} not sent again", count(files, "file")),
    };
    let text = format!(
        "{} of {} from earlier reviews{files}; --no-cache sends all",
        grouped(coverage.carried_lines),
        count(coverage.changed_lines, "line"),
    );
    (coverage.carried_lines > 0 || coverage.carried_files > 0).then(|| Fact::new("Carried", text))
}

pub(super) fn repository(report: &Report) -> Option<Fact> {
    whereabouts(&report.change).map(|text| Fact::new("Repository", text))
}

/// The repository, the branch and the commit, as a reader on another machine knows them.
pub(in crate::render) fn whereabouts(change: &ChangeFacts) -> Option<String> {
    let branch = change.branch.as_ref().map(|branch| format!("branch {branch}"));
    let commit = match (&change.head, &change.commit) {
        (Some(head), _) => Some(format!("commit {}", short(head))),
        (None, Some(commit)) => Some(format!("working copy at {}", short(commit))),
        (None, None) => None,
    };
    let text = joined([change.name.clone(), branch, commit].into_iter().flatten(), ", ");
    (!text.is_empty()).then_some(text)
}

pub(super) fn change(report: &Report) -> Option<Fact> {
    let (change, coverage) = (&report.change, &report.coverage);
    let (added, removed) = (grouped(change.added), grouped(change.removed));
    let size = format!("{} (+{added} -{removed})", count(change.files, "file"));
    let base = change.base.as_ref().map(|base| format!("against {base}"));
    let paths = (!change.paths.is_empty()).then(|| format!("only {}", change.paths.join(" ")));
    let (covered, all) = (grouped(coverage.covered_lines), coverage.changed_lines);
    let covered =
        was_reviewed(report).then(|| format!("{covered} of {} reviewed", count(all, "line")));
    let parts = (coverage.parts > 1).then(|| format!("in {}", count(coverage.parts, "part")));
    let fact =
        Fact::of("Change", [(change.files > 0).then_some(size), base, paths, covered, parts])?;
    let base = joined(
        change.base_commit.as_deref().map(short).into_iter().chain(change.base_reason.clone()),
        ", ",
    );
    let base = (!base.is_empty()).then(|| format!("base: {base}"));
    Some(fact.listing(base))
}

pub(super) fn uncovered(report: &Report) -> Option<Fact> {
    let files = &report.coverage.uncovered;
    let fact = Fact::new(
        "Uncovered",
        format!("{} not wholly checked", count(files.len(), "changed file")),
    );
    let together = |files: &[Omission]| {
        let names = first(MOST_LISTED_NAMED, files.iter().map(|file| file.path.to_string()));
        format!("{}: {}", names.join(", "), files[0].reason)
    };
    let groups = Vec::from_iter(files.chunk_by(|one, next| one.reason == next.reason));
    let items = first(MOST_LISTED_NAMED, groups.into_iter().map(together));
    (!files.is_empty()).then(|| fact.listing(items).warning())
}

pub(super) fn listed(report: &Report) -> Option<Fact> {
    let files = &report.coverage.listed;
    let fact =
        Fact::new("Listed", format!("{}, by name alone", count(files.len(), "changed file")));
    (!files.is_empty()).then(|| fact.listing(first(MOST_LISTED_NAMED, files.iter().map(omission))))
}

fn omission(file: &Omission) -> String {
    format!("{}: {}", file.path, file.reason)
}

pub(super) fn secrets(report: &Report) -> Option<Fact> {
    let all = &report.redactions;
    if all.is_empty() {
        return was_reviewed(report).then(|| Fact::new("Secrets", "none recognised"));
    }
    let changed: Vec<String> = all.iter().filter(|one| one.changed).map(redaction).collect();
    let fate = if was_reviewed(report) && !report.self_review {
        "hidden from the reviewer"
    } else {
        "masked"
    };
    let is_cut = report.more_redactions > 0 && changed.len() == all.len();
    let on_changed = format!("{}{}", grouped(changed.len()), if is_cut { " or more" } else { "" });
    let all = grouped(all.len() + report.more_redactions);
    let text = format!("{all} {fate}, {on_changed} on changed lines");
    Some(Fact::new("Secrets", text).listing(first(MOST_LISTED_NAMED, changed.into_iter())))
}

fn redaction(one: &Redaction) -> String {
    let side = if one.side == Side::New { "added" } else { "removed" };
    let guess =
        if Severity::of_secret(one.certainty) < Some(Severity::High) { ", a guess" } else { "" };
    format!("{} {} ({side}{guess})", place(&one.path, one.line, one.end_line), one.rule)
}

pub(super) fn withheld(report: &Report) -> Option<Fact> {
    let files = report.coverage.withheld_files;
    let text = format!("{} kept out of the snapshot", count(files, "file"));
    (files > 0 && was_reviewed(report) && !report.self_review).then(|| Fact::new("Withheld", text))
}

#[cfg(test)]
mod tests {
    use oqx_snapshot::RepoPath;

    use super::*;
    use crate::{Kind, NOT_REVIEWED};

    #[test]
    fn uncovered_files_keep_their_own_reasons_and_a_crowd_is_counted() {
        let file = |name: String, reason: &str| Omission {
            path: RepoPath::new(name.as_str()),
            code: NOT_REVIEWED.into(),
            reason: reason.into(),
        };
        let mut report = Report::new(Kind::Review);
        report.coverage.uncovered.push(file("a.py".into(), "its other half is missing"));
        report.coverage.uncovered.extend((0..5000).map(|it| file(format!("{it}.py"), "unseen")));
        let items = uncovered(&report).unwrap().items;
        assert_eq!(items[0], "a.py: its other half is missing");
        assert!(items[1].ends_with(" 19.py, and 4,980 more in the JSON: unseen"), "{items:?}");
    }
}
