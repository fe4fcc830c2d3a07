//! Judges a statement again, under the settings of the base.

use oqx_report::statement::Review;
use oqx_report::{Acceptance, BlockOn, Finding, Kind, Report, Verdict};
use oqx_snapshot::ContentId;
use oqx_state::acceptances::Acceptances;
use oqx_state::settings::Organisation;
use oqx_state::team::InForce;

use crate::findings::{self, Leave};
use crate::signed::terms;

/// All that the base and the organisation have to say.
pub(super) struct Bench<'a> {
    pub(super) organisation: &'a Organisation,
    pub(super) team: &'a InForce,
    pub(super) leave: Leave,
    pub(super) acceptances: Acceptances,
    pub(super) block_on: BlockOn,
}

pub(super) struct Standing {
    /// Why it covers nothing.
    pub(super) flaw: Option<String>,
    /// These bind whether it covers anything or not.
    pub(super) objections: Vec<Objection>,
}

/// A trip, or a finding that reaches `block_on`.
#[derive(Clone, Debug)]
pub(super) struct Objection {
    pub(super) id: String,
    pub(super) changes: Vec<ContentId>,
    pub(super) fate: Answer,
}

#[derive(Clone, Debug)]
pub(super) enum Answer {
    /// With what to tell the reader.
    Open(String),
    /// The team's `ignore` has no name or reason to show.
    Accepted(Option<Acceptance>),
}

impl Bench<'_> {
    pub(super) fn standing(&self, review: &Review, content: ContentId) -> Standing {
        let mut report = Report::new(Kind::Review);
        report.change.after = Some(content);
        report.change.files = review.files.len();
        report.findings = review.findings.iter().map(|it| it.finding()).collect();
        report.alarm.trips = review.trips.iter().map(|it| it.tripped()).collect();
        for finding in &mut report.findings {
            // One at a time, which keeps their order.
            findings::settle(std::slice::from_mut(finding), &self.leave);
        }
        self.settle(&mut report);

        let mut objections = Vec::new();
        for (trip, noted) in report.alarm.trips.iter().zip(&review.trips) {
            let fate = match &trip.accepted {
                Some(acceptance) => Answer::Accepted(Some(acceptance.clone())),
                None => Answer::Open(format!("the trip {} is open", trip.id)),
            };
            objections.push(Objection {
                id: trip.id.clone(),
                changes: noted.changes.clone(),
                fate,
            });
        }
        for (finding, noted) in report.findings.iter().zip(&review.findings) {
            let Finding { id, severity, file, line, .. } = finding;
            let open = format!("the {severity} finding {id} at {file}:{line} is open");
            let (id, changes) = (id.clone(), noted.changes.clone());
            objections.extend(self.answer(finding, open).map(|fate| Objection {
                id,
                changes,
                fate,
            }));
        }

        let is_complete = match review.verdict {
            Verdict::Passed | Verdict::Blocked => true,
            Verdict::Empty | Verdict::Incomplete | Verdict::Unavailable => false,
        };
        let unfinished = match report.judge() {
            Verdict::Passed | Verdict::Empty if is_complete => None,
            Verdict::Passed
            | Verdict::Empty
            | Verdict::Blocked
            | Verdict::Incomplete
            | Verdict::Unavailable => {
                let open = objections.iter().find_map(|it| it.fate.if_open().cloned());
                Some(open.unwrap_or("the review is not complete".into()))
            }
        };
        let unfit =
            review.reviews.iter().find_map(|it| terms::flaw(it, self.organisation, self.team));
        Standing { flaw: unfit.or(unfinished), objections }
    }

    pub(super) fn settle(&self, report: &mut Report) {
        report.block_on = self.block_on.least();
        self.acceptances.apply(report);
    }

    /// `None` for a finding that would block nothing anyway.
    pub(super) fn answer(&self, finding: &Finding, if_open: String) -> Option<Answer> {
        let least = self.block_on.least();
        if finding.blocks(least) {
            return Some(Answer::Open(if_open));
        }
        let would_block = Finding { ignored: finding.fixture, ..finding.clone() }.blocks(least);
        would_block.then(|| Answer::Accepted(finding.accepted.clone()))
    }
}

impl Answer {
    pub(super) fn if_open(&self) -> Option<&String> {
        match self {
            Self::Open(why) => Some(why),
            Self::Accepted(_) => None,
        }
    }
}
