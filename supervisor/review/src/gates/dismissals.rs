//! A person's word that one finding or one trip is not to stop one exact change.

use std::io;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::judge::{describe_finding, quoted};
use crate::receipts::{self, Shelf, name_for};
use crate::report::{ChangeFacts, Finding, Report};
use crate::settings::{Liberty, Settings};

const DISMISSALS: &str = "dismissals";

/// A finding or a trip, tied to the content on both sides of its change.
pub(super) struct Objection<'a> {
    pub(super) id: String,
    pub(super) finding: Option<&'a Finding>,
    text: String,
}

impl<'a> Objection<'a> {
    /// The report's trips, then `findings`.
    pub(super) fn all(
        report: &'a Report,
        findings: impl Iterator<Item = &'a Finding>,
    ) -> impl Iterator<Item = Self> {
        let id = |subject| name_for(json!([report.change.before, report.change.after, subject]));
        let trips = report.alarm.trips.iter().map(move |trip| Self {
            id: id(json!([trip.rule, trip.call, trip.target])),
            finding: None,
            text: format!("alarm, rule {}: {}", trip.rule, quoted(&trip.message)),
        });
        trips.chain(findings.map(move |finding| Self {
            id: id(json!(finding.id)),
            finding: Some(finding),
            text: describe_finding(finding),
        }))
    }

    pub(super) fn describe(&self) -> String {
        format!("[{}] {}", self.id, self.text)
    }
}

/// What is dismissed, by whom and why.
#[derive(Debug, Serialize, Deserialize)]
pub struct Dismissal {
    id: String,
    /// Safe to print.
    pub subject: String,
    pub change: ChangeFacts,
    run: Option<String>,
    user: String,
    reason: String,
}

impl Dismissal {
    /// Finds what `id` stands for: an id that a gate printed, or a finding's own id, which means
    /// that finding in the latest change that had it.
    pub fn of(settings: &Settings, id: &str, reason: &str) -> Option<Self> {
        let account = nix::unistd::User::from_uid(nix::unistd::getuid()).ok().flatten();
        let user = account.map_or_else(|| nix::unistd::getuid().to_string(), |it| it.name);
        receipts::everything(&settings.folders).find_map(|report| {
            let named = |it: &Objection| it.id == id || it.finding.is_some_and(|it| it.id == id);
            let objection = Objection::all(&report, report.findings.iter()).find(named)?;
            Some(Self {
                subject: objection.describe(),
                id: objection.id,
                change: report.change.clone(),
                run: report.run.clone(),
                user: user.clone(),
                reason: reason.to_owned(),
            })
        })
    }

    pub fn record(&self, settings: &Settings) -> io::Result<()> {
        Shelf::new(&settings.folders, DISMISSALS).put(&self.id, self)
    }
}

/// A dismissal made before the organisation forbade them no longer counts.
pub(super) fn holds(settings: &Settings, objection: &Objection) -> bool {
    let recorded = Shelf::new(&settings.folders, DISMISSALS).get::<Dismissal>(&objection.id);
    settings.organisation.allows(Liberty::Dismissals).is_ok()
        && recorded.is_some_and(|dismissal| dismissal.id == objection.id)
}
