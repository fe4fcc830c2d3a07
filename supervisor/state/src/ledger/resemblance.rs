//! Finds a flagged line that has both moved to another file and been edited, by its words.

use std::collections::HashSet;

use oqx_report::Finding;
use oqx_snapshot::LineKind;

use super::scene::{Scene, has_anchor};
use super::view::View;

/// Lines that share fewer words than this may well do so by chance.
const FEWEST_WORDS: usize = 3;
/// How much of two lines' words must be common to both.
const LEAST_PERCENT: usize = 60;

impl<'a> Scene<'a> {
    /// The added line that is most like one of the finding's, if any is much like it.
    pub(super) fn likeness_of(&self, finding: &Finding) -> Option<(&View<'a>, u32)> {
        let cited = finding.line..=finding.end_line;
        let flagged = finding.excerpt.iter().filter(|it| cited.contains(&it.line));
        let flagged = Vec::from_iter(flagged.map(|it| words(it.text.as_bytes())));
        let is_twin = |view: &View<'_>| finding.site.iter().any(|site| has_anchor(view, site));
        let mut best: Option<(usize, &View<'a>, u32)> = None;
        for view in self.beside(&finding.file).filter(|view| !is_twin(view)) {
            let lines = view.file.hunks.iter().flat_map(|hunk| &hunk.lines);
            for line in lines.filter(|line| line.kind == LineKind::Added) {
                let added = words(&line.bytes);
                let percent = flagged.iter().filter_map(|it| percent_shared(it, &added)).max();
                if percent > best.map(|(percent, ..)| percent) {
                    best = percent.zip(line.new).map(|(percent, line)| (percent, view, line));
                }
            }
        }
        best.map(|(_, view, line)| (view, line))
    }
}

fn words(line: &[u8]) -> HashSet<&[u8]> {
    let is_between = |byte: &u8| byte.is_ascii() && !byte.is_ascii_alphanumeric() && *byte != b'_';
    line.split(is_between).filter(|word| !word.is_empty()).collect()
}

/// `None` if it is too little.
fn percent_shared(one: &HashSet<&[u8]>, other: &HashSet<&[u8]>) -> Option<usize> {
    let shared = Some(one.intersection(other).count()).filter(|it| *it >= FEWEST_WORDS)?;
    Some(200 * shared / (one.len() + other.len())).filter(|it| *it >= LEAST_PERCENT)
}
