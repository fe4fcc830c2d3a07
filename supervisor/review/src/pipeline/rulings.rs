//! Applies a review's answers to the findings that were open before it.

use oqx_report::{Finding, State};
use oqx_state::ledger::{OpenFinding, Scene};

use crate::answer::{Decision, Ruling};
use crate::findings::{self, Kinship};

/// The answer for one part, as far as open findings go.
pub(super) struct Hearing {
    /// The files that it showed, among the manifest's changes.
    pub(super) files: Vec<usize>,
    /// The ids that were put to it.
    pub(super) asked: Vec<String>,
    /// With their reasons scrubbed.
    pub(super) rulings: Vec<Ruling>,
}

/// The reviewer's findings after a review.
#[derive(Default)]
pub(super) struct Ruled {
    /// Raised now, or shown to a reviewer and left open.
    pub(super) seen: Vec<Finding>,
    /// Open before, and put to no reviewer that answered.
    pub(super) unseen: Vec<Finding>,
    pub(super) closed: Vec<Finding>,
}

pub(super) fn apply(
    scene: &Scene<'_>,
    open: &[OpenFinding],
    raised: Vec<Finding>,
    hearings: &[Hearing],
) -> Ruled {
    let mut earlier: Vec<_> =
        open.iter().map(|it| Finding { ignored: false, ..it.finding.clone() }).collect();
    let kinship = Vec::from_iter(open.iter().map(|it| kinship(it, hearings)));
    let (again, new) = findings::merge(&mut earlier, &kinship, raised);
    let mut ruled = Ruled { seen: new, ..Ruled::default() };
    for (at, (open, mut finding)) in open.iter().zip(earlier).enumerate() {
        let heard = Vec::from_iter(hearings.iter().filter(|it| it.asked.contains(&finding.id)));
        let rulings = heard.iter().flat_map(|it| &it.rulings).filter(|it| it.id == finding.id);
        let mut is_upheld = again.contains(&at);
        let mut fix = None;
        for Ruling { decision, reason, .. } in rulings {
            match decision {
                Decision::Holds => (is_upheld, finding.ruling) = (true, Some(reason.clone())),
                Decision::Fixed => fix = Some(reason.clone()),
                // A second opinion does not undo the first. Only a person can.
                Decision::Refuted => finding.ruling = Some(reason.clone()),
            }
        }
        if is_upheld {
            // The ledger tells by this that the reviewer did not just pass it over.
            finding.ruling.get_or_insert_with(|| "It was raised again.".into());
        }
        let follows_edit = !open.is_seen || scene.has_moved_on(open);
        let files = Vec::from_iter(heard.iter().flat_map(|it| it.files.iter().copied()));
        match fix.filter(|_| follows_edit && !is_upheld) {
            Some(reason) => {
                let site = scene.site_of_ruling(open, &files);
                ruled.closed.push(Finding {
                    state: State::Fixed,
                    replacement: None,
                    ruling: Some(reason),
                    site,
                    ..finding
                });
            }
            None if is_upheld || !heard.is_empty() => ruled.seen.push(finding),
            None => ruled.unseen.push(finding),
        }
    }
    ruled
}

/// A line that has been rewritten may hold another defect. That must neither inherit an acceptance,
/// nor keep open what was ruled fixed.
fn kinship(open: &OpenFinding, hearings: &[Hearing]) -> Kinship {
    let mut rulings =
        hearings.iter().flat_map(|it| &it.rulings).filter(|it| it.id == open.finding.id);
    let is_upheld = rulings.clone().any(|it| matches!(it.decision, Decision::Holds));
    if open.finding.ignored && is_upheld {
        // The reviewer has answered for the accepted one, so what it raises beside that is another.
        Kinship::TitleAlone
    } else if open.is_seen {
        Kinship::Place
    } else if open.finding.ignored {
        Kinship::Id
    } else if rulings.any(|it| matches!(it.decision, Decision::Fixed)) {
        Kinship::Title
    } else {
        Kinship::Place
    }
}
