//! Turns a reviewer's claims, masked secrets and files that cannot be shown into findings.

mod id;
mod merge;
mod own;
mod secrets;
mod unshown;

use std::cmp::Reverse;
use std::collections::HashMap;
use std::fs;
use std::ops::RangeInclusive;
use std::path::Path;

use bstr::ByteSlice;
use oqx_snapshot::{FileChange, Line, LineKind, Manifest, RepoPath, Side, Status};

pub(crate) use merge::{Kinship, merge, merge_opinion, second_it};
pub(crate) use own::{Leave, own};

use oqx_report::{ExcerptLine, Finding, Source, State};

use crate::answer::Cited;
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
    let Cited { claim, path, side, in_change, replacement, by, .. } = cited;
    let (line, end_line) = (claim.line, claim.end_line());
    let change = manifest.change_to(&path);
    let lines = lines_on(side, &path, manifest, tree);
    let changed = change.and_then(|change| changed_line(change, line..=end_line));
    // An id rests on what changed, so that ignoring an old line cannot dismiss what is new near it.
    let (sort, (text, earlier)) = match (change, changed) {
        (Some(change), Some(removed)) if removed.kind == LineKind::Removed => {
            let above =
                lines_of(change).filter(|it| it.kind == removed.kind && it.old <= removed.old);
            (", removed", last_of(above.map(Line::text)))
        }
        _ => {
            let number = changed.and_then(|added| added.new).unwrap_or(line);
            ("", last_of(lines.iter().take(number as usize)))
        }
    };
    let id_as = |category| id::of(&format!("{category}{sort}"), &path, &text, earlier);
    // That of its own category comes first.
    let mut others = id::OTHER_CATEGORIES;
    others.sort_by_key(|category| *category != claim.category);
    // Whoever ignored a matter of style on this line has not ignored one of security.
    let aliases =
        if claim.category == id::CATEGORY { Vec::new() } else { others.map(id_as).into() };
    Finding {
        id: id_as(id::CATEGORY),
        aliases,
        state: State::New,
        ruling: None,
        accepted: None,
        run: None,
        site: None,
        source: Source::Reviewer,
        found_by: Vec::from_iter(by),
        severity: claim.severity,
        category: claim.category,
        side,
        line,
        end_line,
        title: scrub.text(&claim.title),
        problem: scrub.text(&claim.problem),
        consequence: scrub.text(&claim.consequence),
        fix: scrub.text(&claim.fix),
        replacement,
        in_change,
        ignored: false,
        fixture: false,
        commit: None,
        excerpt: excerpt((1..).zip(&lines), line, end_line),
        file: path,
    }
}

/// Quotes the code that is now at an earlier finding's lines.
pub(crate) fn quote_again(finding: &mut Finding, manifest: &Manifest, tree: &Path) {
    let lines = lines_on(finding.side, &finding.file, manifest, tree);
    finding.excerpt = excerpt((1..).zip(&lines), finding.line, finding.end_line);
}

/// Quotes as much of the code at these lines as the file's hunks have.
pub(crate) fn quoted(change: &FileChange, line: u32, end_line: u32) -> Vec<ExcerptLine> {
    excerpt(lines_of(change).filter_map(|it| Some((it.new?, it.text()))), line, end_line)
}

/// Puts findings worst first, tells apart those with one id, and marks those that the team ignores.
pub(crate) fn settle(findings: &mut [Finding], leave: &Leave) {
    findings.sort_by_cached_key(|it| (Reverse(it.severity), it.file.clone(), it.line));
    let mut seen = HashMap::<String, usize>::new();
    for finding in findings {
        let count = seen.entry(finding.id.clone()).and_modify(|count| *count += 1).or_insert(1);
        if *count > 1 {
            finding.id = format!("{}-{count}", finding.id);
        }
        let is_listed = finding.aliases.iter().chain([&finding.id]).any(|id| leave.ignores(id));
        finding.ignored = finding.fixture || is_listed || finding.accepted.is_some();
    }
}

fn lines_of(change: &FileChange) -> impl Iterator<Item = &Line> {
    change.hunks.iter().flat_map(|hunk| &hunk.lines)
}

fn lines_on(side: Side, path: &RepoPath, manifest: &Manifest, tree: &Path) -> Vec<String> {
    match side {
        Side::New => lines_in_tree(manifest, path, tree),
        Side::Old => manifest
            .change_to(path)
            .into_iter()
            .flat_map(lines_of)
            .map(|line| line.text().into())
            .collect(),
    }
}

/// The manifest's name for the file is opened, never the reviewer's.
fn lines_in_tree(manifest: &Manifest, path: &RepoPath, tree: &Path) -> Vec<String> {
    let name = manifest.get(path).and_then(|entry| entry.name.as_ref()?.as_bytes().to_path().ok());
    let bytes = name.and_then(|name| fs::read(tree.join(name)).ok()).unwrap_or_default();
    bytes.lines().map(|line| line.to_str_lossy().into_owned()).collect()
}

/// The last of `lines`, which begin at the top of the file, and how many above it read the same.
fn last_of(lines: impl Iterator<Item = impl AsRef<str>>) -> (String, usize) {
    let mut lines: Vec<_> = lines.collect();
    let last = lines.pop();
    let text = last.as_ref().map_or("", |last| last.as_ref().trim());
    (text.into(), lines.iter().filter(|other| other.as_ref().trim() == text).count())
}

/// The first added line among those cited, or else the first removed line beside them. A blank one
/// is the last choice.
fn changed_line(change: &FileChange, cited: RangeInclusive<u32>) -> Option<&Line> {
    let is_cited = |number: u32| cited.contains(&number.max(1));
    let in_hunks = change.hunks.iter().flat_map(|hunk| {
        let mut previous = hunk.new_start.saturating_sub(u32::from(hunk.new_lines > 0));
        hunk.lines.iter().filter(move |line| {
            previous = line.new.unwrap_or(previous);
            match line.kind {
                LineKind::Context => false,
                LineKind::Added => is_cited(previous),
                _ if change.status == Status::Deleted => line.old.is_some_and(is_cited),
                LineKind::Removed => is_cited(previous) || is_cited(previous + 1),
            }
        })
    });
    in_hunks.min_by_key(|line| (line.bytes.trim().is_empty(), line.kind == LineKind::Removed))
}

fn excerpt(
    lines: impl Iterator<Item = (u32, impl AsRef<str>)>,
    first: u32,
    last: u32,
) -> Vec<ExcerptLine> {
    let start = first.saturating_sub(CONTEXT_LINES);
    let shown =
        start..=last.saturating_add(CONTEXT_LINES).min(start.saturating_add(LONGEST_EXCERPT));
    let cut = |text: &str| text.trim_end().chars().take(WIDEST_LINE).collect();
    let lines = lines.filter(|(line, _)| shown.contains(line));
    lines.map(|(line, text)| ExcerptLine { line, text: cut(text.as_ref()) }).collect()
}
