//! Looks up the files and lines that an answer cites: in the manifest, never on disk.

use oqx_snapshot::{FileChange, Manifest, RepoPath, Side, Status, Unsent};

use super::{Claim, Rejected, Ruling, read};
use crate::round::Reply;

/// An answer of the right shape, citing only lines that exist.
pub(crate) struct Accepted {
    pub(crate) summary: String,
    pub(crate) findings: Vec<Cited>,
    pub(crate) rulings: Vec<Ruling>,
    /// Only [`check`] can make one.
    _checked: (),
}

pub(crate) struct Cited {
    pub(crate) claim: Claim,
    pub(crate) path: RepoPath,
    pub(crate) side: Side,
    /// It is on a line that the brief showed.
    pub(crate) in_change: bool,
    pub(crate) mended: Option<Mended>,
    /// The reviewer that raised it.
    pub(crate) by: Option<String>,
    /// The claim's, once it has been checked to apply.
    pub(crate) replacement: Option<String>,
}

/// Which of the fields that bear on the verdict oqx had to supply for a faulty finding.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Mended {
    /// It gave no severity that is known.
    pub severity: bool,
    /// It gave no line that exists.
    pub line: bool,
}

/// A file that a finding can be about.
pub(super) struct Target<'a> {
    pub(super) path: &'a RepoPath,
    pub(super) change: Option<&'a FileChange>,
    side: Side,
    /// Line 1 stands for the whole of a file that is empty or withheld, so this is never 0.
    pub(super) last_line: u32,
}

pub(crate) fn check(reply: &Reply, manifest: &Manifest) -> Result<Accepted, Rejected> {
    check_unconfined(reply.text(), manifest)
}

/// The same check, of an answer that no alarm has watched over. It covers nothing.
pub(crate) fn check_unconfined(reply: &str, manifest: &Manifest) -> Result<Accepted, Rejected> {
    let (summary, findings, rulings) = read(reply, |claim| look_up(claim, manifest))?;
    Ok(Accepted { summary, findings, rulings, _checked: () })
}

/// Names their reviewer, in those that were not handed over by another.
pub(crate) fn credit(findings: &mut [Cited], name: &str) {
    for cited in findings {
        cited.by.get_or_insert_with(|| name.into());
    }
}

fn look_up(claim: Claim, manifest: &Manifest) -> Result<Cited, String> {
    let Some(target) = Target::named(&claim.file, manifest) else {
        let file = &claim.file;
        return Err(format!("the repository has no file {file:?}; give its path from the root"));
    };
    let (path, lines) = (target.path, target.last_line);
    if claim.end_line() > lines {
        return Err(format!("{path} has {lines} lines, so there is no line {}", claim.end_line()));
    }
    Ok(target.cite(claim))
}

impl<'a> Target<'a> {
    /// A reviewer stands beside the tree, and may give a path from there.
    pub(super) fn named(name: &str, manifest: &'a Manifest) -> Option<Self> {
        let name = name.strip_prefix("./").unwrap_or(name);
        let mut names = [Some(name), name.strip_prefix("tree/")].into_iter().flatten();
        names.find_map(|name| match manifest.find(name) {
            Some(entry) => Self::at(&entry.path, manifest),
            None => [RepoPath::new(name), RepoPath::parse(name)]
                .iter()
                .find_map(|path| Self::at(path, manifest)),
        })
    }

    pub(super) fn at(path: &RepoPath, manifest: &'a Manifest) -> Option<Self> {
        let change = manifest.change_to(path);
        let (path, side, lines) = match (manifest.get(path), change) {
            (Some(entry), _) => (&entry.path, Side::New, entry.lines),
            (None, Some(deleted)) => (&deleted.path, Side::Old, deleted.removed),
            (None, None) => return None,
        };
        Some(Self { path, change, side, last_line: lines.max(1) })
    }

    pub(super) fn cite(&self, claim: Claim) -> Cited {
        let in_change = self.change.is_some_and(|change| shows(change, &claim));
        Cited {
            path: self.path.clone(),
            side: self.side,
            in_change,
            claim,
            mended: None,
            by: None,
            replacement: None,
        }
    }
}

/// A hunk's context counts: a line that drops a check makes a defect of the line below it.
fn shows(change: &FileChange, claim: &Claim) -> bool {
    if change.unsent == Some(Unsent::Skipped) {
        return false;
    }
    let has_new_standing = change.old_path.is_some() || change.old_mode != change.new_mode;
    let stands_for_file = claim.line == 1 && (has_new_standing || change.hunks.is_empty());
    let mut hunks =
        change.hunks.iter().chain(change.any_since().into_iter().flat_map(|since| &since.hunks));
    let mut short = change.short.iter().flat_map(|short| short.rows()).filter_map(|row| row.new);
    change.status == Status::Deleted
        || stands_for_file
        || short.any(|line| (claim.line..=claim.end_line()).contains(&line))
        || hunks.any(|hunk| {
            let first = hunk.new_start.max(1);
            claim.line < first + hunk.new_lines.max(1) && first <= claim.end_line()
        })
}
