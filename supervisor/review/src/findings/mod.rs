//! Turns accepted claims and masked secrets into a report's findings.

mod id;
mod secrets;

use std::cmp::Reverse;
use std::collections::HashMap;
use std::fs;
use std::path::Path;

use bstr::ByteSlice;
use oqx_snapshot::{FileChange, Line, LineKind, Manifest, RepoPath, Side, Status};

pub(crate) use secrets::secret_findings;

use crate::answer::Cited;
use crate::report::{ExcerptLine, Finding, Source};
use crate::scrub::Scrub;

const CONTEXT_LINES: u32 = 2;
const LONGEST_EXCERPT: u32 = 14;
const WIDEST_LINE: usize = 300;

pub(crate) fn from_reviewer(
    cited: Cited,
    manifest: &Manifest,
    tree: &Path,
    scrub: &Scrub,
) -> Finding {
    let Cited { claim, path, side } = cited;
    let (line, end_line) = (claim.line, claim.end_line());
    let change = change_to(manifest, &path);
    let lines = match side {
        Side::New => lines_in_tree(manifest, &path, tree),
        Side::Old => change.into_iter().flat_map(lines_of).map(|line| line.text().into()).collect(),
    };
    let text = lines.get(line as usize - 1).map_or("", |text| text.trim());
    let earlier = lines.iter().take(line as usize - 1).filter(|other| other.trim() == text).count();
    Finding {
        id: id::of(&claim.category.to_string(), &path, text, earlier),
        source: Source::Reviewer,
        severity: claim.severity,
        category: claim.category,
        side,
        line,
        end_line,
        title: scrub.text(&claim.title),
        problem: scrub.text(&claim.problem),
        consequence: scrub.text(&claim.consequence),
        fix: scrub.text(&claim.fix),
        in_change: change.is_some_and(|change| touches(change, line, end_line)),
        ignored: false,
        excerpt: excerpt((1..).zip(&lines), line, end_line),
        file: path,
    }
}

/// Puts findings worst first, tells apart those with one id, and marks those that the team ignores.
pub(crate) fn settle(findings: &mut [Finding], ignore: &[String]) {
    findings.sort_by_cached_key(|it| (Reverse(it.severity), it.file.clone(), it.line));
    let mut seen = HashMap::<String, usize>::new();
    for finding in findings {
        let count = seen.entry(finding.id.clone()).and_modify(|count| *count += 1).or_insert(1);
        if *count > 1 {
            finding.id = format!("{}-{count}", finding.id);
        }
        finding.ignored = ignore.iter().any(|id| id.eq_ignore_ascii_case(&finding.id));
    }
}

fn change_to<'a>(manifest: &'a Manifest, path: &RepoPath) -> Option<&'a FileChange> {
    let found = manifest.changes.binary_search_by(|change| change.path.cmp(path));
    found.ok().map(|index| &manifest.changes[index])
}

fn lines_of(change: &FileChange) -> impl Iterator<Item = &Line> {
    change.hunks.iter().flat_map(|hunk| &hunk.lines)
}

/// The manifest's name for the file is opened, never the reviewer's.
fn lines_in_tree(manifest: &Manifest, path: &RepoPath, tree: &Path) -> Vec<String> {
    let name = manifest.get(path).and_then(|entry| entry.name.as_ref()?.as_bytes().to_path().ok());
    let bytes = name.and_then(|name| fs::read(tree.join(name)).ok()).unwrap_or_default();
    bytes.lines().map(|line| line.to_str_lossy().into_owned()).collect()
}

/// Whether the lines hold an added one, or one next to a deletion.
fn touches(change: &FileChange, first: u32, last: u32) -> bool {
    // With no lines to tell apart, as after a new mode or name, the file as a whole is what changed.
    if change.hunks.is_empty() || change.status == Status::Deleted {
        return change.unsent != Some(oqx_snapshot::Unsent::Skipped);
    }
    let cited = |number: u32| (first..=last).contains(&number.max(1));
    change.hunks.iter().any(|hunk| {
        let mut previous = hunk.new_start.saturating_sub(u32::from(hunk.new_lines > 0));
        hunk.lines.iter().any(|line| {
            previous = line.new.unwrap_or(previous);
            match line.kind {
                LineKind::Context => false,
                LineKind::Added => cited(previous),
                LineKind::Removed => cited(previous) || cited(previous + 1),
            }
        })
    })
}

fn excerpt(
    lines: impl Iterator<Item = (u32, impl AsRef<str>)>,
    first: u32,
    last: u32,
) -> Vec<ExcerptLine> {
    let start = first.saturating_sub(CONTEXT_LINES);
    let shown = start..=(last + CONTEXT_LINES).min(start + LONGEST_EXCERPT);
    let cut = |text: &str| text.trim_end().chars().take(WIDEST_LINE).collect();
    let lines = lines.filter(|(line, _)| shown.contains(line));
    lines.map(|(line, text)| ExcerptLine { line, text: cut(text.as_ref()) }).collect()
}
