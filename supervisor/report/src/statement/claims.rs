//! The two predicates. Neither has a field for code, a reviewer's words or a local path.

use std::collections::BTreeSet;

use jiff::civil::Date;
use oqx_policy::alarm::{Rule, Trip};
use oqx_snapshot::{ContentId, RepoPath, Side};
use serde::{Deserialize, Serialize};

use crate::{Category, Finding, Severity, Site, Source, Stamp, State, Tripped, Verdict};

/// A repository, known by its history.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lineage {
    /// Its first commit, unless the signer's clone was shallow.
    pub first: Option<String>,
    /// The commit that the change starts from.
    pub base: String,
}

/// How a change was reviewed, and what was found.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Review {
    /// Where the change is.
    pub repository: Lineage,
    /// How many commits it has, merges aside.
    pub commits: usize,
    /// Under the signer's settings. A verifier takes from it only whether the review is complete.
    pub verdict: Verdict,
    /// The reviews that it rests on.
    pub reviews: Vec<Stamp>,
    /// Each path that differs.
    pub files: Vec<File>,
    /// Accepted or not. Secrets are left out: their ids are hashes of them, and a verifier finds
    /// them itself.
    pub findings: Vec<Noted>,
    /// Findings that a reviewer has ruled fixed.
    pub closed: Vec<Noted>,
    /// Accepted or not.
    pub trips: Vec<NotedTrip>,
    /// The other statements that it may rest on.
    pub relies_on: Option<Reliance>,
}

/// One path of a change.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct File {
    /// The hash of what becomes of it.
    pub change: ContentId,
    /// If it was reviewed, a hash of the path, which tells a later edit to it from its absence.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<ContentId>,
    /// What stands for it.
    pub account: Account,
    /// The reviews that together saw it, by their places.
    pub by: Vec<usize>,
}

/// What stands for a [`File`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Account {
    /// It was put to a reviewer.
    Reviewed,
    /// It cannot be shown. If it may matter, it has a finding.
    Listed,
    /// The team's `skip` or `withhold` kept it out.
    LeftOut,
    /// Nothing does.
    Uncovered,
}

/// A finding without its words, which may quote the code.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[allow(missing_docs, reason = "each field is the finding's own")]
pub struct Noted {
    pub id: String,
    pub aliases: Vec<String>,
    pub source: Source,
    pub severity: Severity,
    pub category: Category,
    pub file: RepoPath,
    pub side: Side,
    pub line: u32,
    pub end_line: u32,
    pub in_change: bool,
    pub site: Option<Site>,
    /// The changes that it is about, among the statement's files.
    pub changes: Vec<ContentId>,
    /// For a closed one, the place of the review that ruled on it.
    pub ruled_by: Option<usize>,
}

/// A trip without its target, which may be a local path.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[allow(missing_docs, reason = "each field is the trip's own")]
pub struct NotedTrip {
    pub id: String,
    pub rule: Rule,
    pub sites: Vec<Site>,
    /// The changes that the reviewer had been given, among the statement's files.
    pub changes: Vec<ContentId>,
}

/// Whose earlier statements were taken on trust, so that signing again launders none of them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Reliance {
    /// The fingerprints of their keys.
    pub keys: BTreeSet<String>,
    /// A hash of the lists of signers and of revoked keys that they were checked against.
    pub signers: ContentId,
}

/// The signer's word that one finding or trip is not to stop the work.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Accepted {
    /// Where it counts.
    pub repository: Lineage,
    /// The id of the finding or the trip.
    pub id: String,
    /// Present if the id is a secret's, which only someone with the base commit can then read.
    pub salt: Option<String>,
    /// Why it is accepted.
    pub reason: String,
    /// The last day on which it counts, in UTC.
    pub until: Date,
    /// The finding's severity then. A worse one is not accepted.
    pub up_to: Option<Severity>,
    /// Its category then. A finding of security is accepted only as one.
    pub category: Option<Category>,
}

impl Review {
    /// Whether each review that it cites is there, and each reviewed file cites one.
    pub(super) fn is_whole(&self) -> bool {
        let cited = self.files.iter().flat_map(|file| &file.by);
        let mut cited = cited.chain(self.closed.iter().flat_map(|it| &it.ruled_by));
        cited.all(|at| *at < self.reviews.len())
            && self.files.iter().all(|it| it.account != Account::Reviewed || !it.by.is_empty())
            && self.closed.iter().all(|it| it.ruled_by.is_some())
    }
}

impl Noted {
    /// It has no site, and is about no change yet.
    pub fn of(finding: &Finding) -> Self {
        let Finding { source, severity, category, side, line, end_line, in_change, .. } = *finding;
        Self {
            id: finding.id.clone(),
            aliases: finding.aliases.clone(),
            file: finding.file.clone(),
            source,
            severity,
            category,
            side,
            line,
            end_line,
            in_change,
            site: None,
            changes: Vec::new(),
            ruled_by: None,
        }
    }

    /// The finding, with words that say where its own are.
    pub fn finding(&self) -> Finding {
        let Self { source, severity, category, side, line, end_line, in_change, .. } = *self;
        Finding {
            id: self.id.clone(),
            aliases: self.aliases.clone(),
            state: if self.ruled_by.is_some() { State::Fixed } else { State::Open },
            site: self.site.clone(),
            file: self.file.clone(),
            source,
            severity,
            category,
            side,
            line,
            end_line,
            in_change,
            title: format!("A {category} finding that an earlier review left open"),
            problem: "It comes from a signed statement, which holds no words about the code. The \
                      report of the run that raised it has them."
                .into(),
            consequence: "It stands until a reviewer rules it fixed, or it is accepted.".into(),
            fix: "Mend what that report describes.".into(),
            ruling: None,
            accepted: None,
            run: None,
            ignored: false,
            fixture: false,
            replacement: None,
            found_by: Vec::new(),
            commit: None,
            excerpt: Vec::new(),
        }
    }
}

impl NotedTrip {
    /// The trip, with words that say where its own are.
    pub fn tripped(&self) -> Tripped {
        let trip = serde_json::json!({
            "call": "",
            "target": "",
            "rule": self.rule,
            "message": "a signed statement says that an earlier review of this content tripped the \
                        alarm; that run's report has the attempt",
        });
        let trip: Trip = serde_json::from_value(trip).expect("these are a trip's fields");
        Tripped {
            id: self.id.clone(),
            state: State::Open,
            sites: self.sites.clone(),
            ..trip.into()
        }
    }
}
