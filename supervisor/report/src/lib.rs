//! What a review found: one shape for every outcome, and the JSON that programs read.

#![forbid(unsafe_code)]

mod acceptance;
mod coverage;
mod credential;
mod facts;
mod finding;
mod judge;
mod ledger;
mod outcome;
mod preview;
mod reason;
pub mod render;
mod severity;
pub mod statement;
mod strictness;
pub mod text;

use oqx_policy::alarm::Trip;
use oqx_sandbox::Proof;
use oqx_snapshot::Redaction;
use serde::{Deserialize, Serialize};

pub use acceptance::{Acceptance, Origin};
pub use coverage::{Coverage, FileRead, NO_REVIEW, NOT_REVIEWED, Omission, TRIP_ACCEPTED};
pub use credential::CredentialMode;
pub use facts::{ChangeFacts, ReviewerFacts, ScannerFacts};
pub use finding::{Category, ExcerptLine, Finding, Source};
pub use ledger::{Mending, Print, Site, Stamp, State, Tripped, Unit, UnitAccount};
pub use outcome::{Author, Message, Outcome, Step, StepKind, Transcript};
pub use preview::{FileSize, Preview};
pub use reason::{Code, Reason};
pub use severity::{Severity, UnknownSeverity};
pub use strictness::{BlockOn, OnFailure, UnknownBlockOn};

pub use oqx_runner::events::Usage;

const MOST_REDACTIONS: usize = 1000;

/// The result of `oqx review` or `oqx scan`.
///
/// Its text is redacted but not escaped: much of it comes from the model or the repository.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Report {
    /// The format's version, 1.
    pub version: u32,
    /// Which command made it.
    pub kind: Kind,
    /// What it all comes to.
    pub verdict: Verdict,
    /// Why there is no complete review. Empty for the other verdicts.
    pub reasons: Vec<Reason>,
    /// The reviewer's words on the change as a whole.
    pub summary: String,
    /// Those that are new, still open or accepted. Worst first.
    pub findings: Vec<Finding>,
    /// Those that this review ruled fixed or refuted.
    #[serde(default)]
    pub closed: Vec<Finding>,
    /// The least severity that blocks; `None` for never.
    pub block_on: Option<Severity>,
    /// What was reviewed.
    pub change: ChangeFacts,
    /// Who reviewed.
    pub reviewer: ReviewerFacts,
    /// The outside scanners that ran, or should have.
    #[serde(default)]
    pub scanners: Vec<ScannerFacts>,
    /// What confined the reviewer.
    pub boundary: Boundary,
    /// The other reviewer, if one was asked for. The rest of the report is of both.
    #[serde(default)]
    pub second_opinion: Option<Opinion>,
    /// The caller reviewed its own change, unconfined. That satisfies no gate.
    #[serde(default)]
    pub self_review: bool,
    /// What the alarm saw.
    pub alarm: AlarmFacts,
    /// How much of the change was reviewed.
    pub coverage: Coverage,
    /// The first of them, with those on changed lines before the rest if there are too many.
    pub redactions: Vec<Redaction>,
    /// How many more there are.
    #[serde(default)]
    pub more_redactions: usize,
    /// What the model was paid for.
    pub usage: Usage,
    /// What went wrong without bearing on the verdict.
    pub warnings: Vec<String>,
    /// The id under which `oqx runs` has the evidence.
    pub run: Option<String>,
    /// Earlier reviews cover the whole change, so no model was asked.
    pub cached: bool,
    /// How long it took.
    pub seconds: f64,
}

/// Which command made a report.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// A review by a model.
    Review,
    /// Secrets and scanners' hits, with no model.
    Scan,
}

/// What a report comes to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// Complete, and no finding reaches the blocking severity.
    Passed,
    /// The base is known and nothing changed.
    Empty,
    /// Complete, and a finding reaches the blocking severity.
    Blocked,
    /// The reviewer started, and there is no answer to rely on for the whole change.
    Incomplete,
    /// No reviewer started.
    Unavailable,
}

/// What confined the reviewer.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Boundary {
    /// Each launch has its own proof. This is the one that proves the least.
    pub proof: Option<Proof>,
    /// Whether the kernel reported what the reviewer's programs opened.
    pub reads_recorded: bool,
}

/// The reviewer that gave a second opinion.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Opinion {
    /// Who it was, and how it was asked.
    pub reviewer: ReviewerFacts,
    /// What confined it.
    pub boundary: Boundary,
    /// In how many parts it got the change.
    pub parts: usize,
    /// How many of the run's agents were its own. They are the last.
    pub agents: usize,
    /// Its earlier reviews cover the whole change, so it was not asked.
    pub cached: bool,
}

/// What the alarm saw.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct AlarmFacts {
    /// Of this run, and of earlier reviews of this content.
    pub trips: Vec<Tripped>,
    /// Faults that could neither reveal nor change anything. They have no bearing on the verdict.
    #[serde(default)]
    pub slips: Vec<Trip>,
}

impl Report {
    /// A report of nothing yet. It is `unavailable` until a step earns it another verdict.
    pub fn new(kind: Kind) -> Self {
        Self {
            version: 1,
            kind,
            verdict: Verdict::Unavailable,
            reasons: Vec::new(),
            summary: String::new(),
            findings: Vec::new(),
            closed: Vec::new(),
            block_on: None,
            change: ChangeFacts::default(),
            reviewer: ReviewerFacts::default(),
            scanners: Vec::new(),
            boundary: Boundary::default(),
            second_opinion: None,
            self_review: false,
            alarm: AlarmFacts::default(),
            coverage: Coverage::default(),
            redactions: Vec::new(),
            more_redactions: 0,
            usage: Usage::default(),
            warnings: Vec::new(),
            run: None,
            cached: false,
            seconds: 0.0,
        }
    }

    /// Names the first of these secrets, and counts the rest.
    pub fn note_redactions(&mut self, all: &[Redaction]) {
        let mut named: Vec<&Redaction> = all.iter().collect();
        if named.len() > MOST_REDACTIONS {
            named.sort_by_key(|redaction| !redaction.changed);
        }
        self.redactions = named.into_iter().take(MOST_REDACTIONS).cloned().collect();
        self.more_redactions = all.len() - self.redactions.len();
    }

    /// The findings that reach the blocking severity, whatever the verdict.
    pub fn blocking(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.blocks(self.block_on))
    }
}

impl Verdict {
    /// 0 for a pass, 1 for a block, and 2 for no verdict.
    pub fn exit_code(self) -> u8 {
        match self {
            Self::Passed | Self::Empty => 0,
            Self::Blocked => 1,
            Self::Incomplete | Self::Unavailable => 2,
        }
    }

    /// Whether the run gave no verdict on the change. An empty change has one.
    fn is_failure(self) -> bool {
        match self {
            Self::Incomplete | Self::Unavailable => true,
            Self::Passed | Self::Empty | Self::Blocked => false,
        }
    }

    /// Whether every changed line was reviewed or rightly listed.
    pub fn is_complete(self) -> bool {
        matches!(self, Self::Passed | Self::Blocked)
    }
}

impl std::fmt::Display for Verdict {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(out)
    }
}
