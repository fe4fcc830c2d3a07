//! Dismissals of format 1, whose ids hash the content on both sides of a change with the subject.

use std::cell::OnceCell;

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use oqx_report::{Acceptance, ChangeFacts, Finding, Origin, Source, Tripped};
use serde::Deserialize;
use serde_json::{Value, json};

use super::dismissals::Dismissal;
use crate::receipts::{Shelf, name_for};
use crate::settings::Folders;

const TERM: SignedDuration = SignedDuration::from_hours(30 * 24);
/// Each was confirmed at a terminal, and none is made any more.
const MOST_SEARCHED: usize = 200;

#[derive(Deserialize)]
struct Record {
    id: String,
    subject: String,
    change: ChangeFacts,
    user: String,
    reason: String,
}

pub(super) struct FirstFormat {
    shelf: Shelf,
    change: ChangeFacts,
    here: OnceCell<Vec<(Timestamp, Record)>>,
}

pub(super) fn shelf(folders: &Folders) -> Shelf {
    Shelf::new(folders, "dismissals")
}

/// Says whether there was one, and is none now.
pub(super) fn take_back(shelf: &Shelf, id: &str) -> bool {
    let is_there = || shelf.names().any(|name| name == id);
    if !is_there() {
        return false;
    }
    shelf.remove(id);
    !is_there()
}

impl FirstFormat {
    pub(super) fn new(folders: &Folders, change: &ChangeFacts) -> Self {
        Self { shelf: shelf(folders), change: change.clone(), here: OnceCell::new() }
    }

    pub(super) fn of_finding(&self, finding: &Finding) -> Option<Acceptance> {
        let find = |id: &String| {
            // oqx's own ids name the very value or file, and were dismissed for any change.
            let alone = (finding.source != Source::Reviewer).then(|| name_for(json!(id)));
            alone.and_then(|name| self.named(&name)).or_else(|| self.about(json!(id), true))
        };
        let found = finding.aliases.iter().chain([&finding.id]).find_map(find)?;
        let up_to =
            if finding.source == Source::Reviewer { found.up_to } else { Some(finding.severity) };
        Some(Acceptance { id: finding.id.clone(), up_to, ..found })
    }

    /// An attempt's words say nothing of the content, so only the very same change will do.
    pub(super) fn of_trip(&self, trip: &Tripped) -> Option<Acceptance> {
        let found = self.about(json!([trip.rule, trip.call, trip.target]), false)?;
        Some(Acceptance { id: trip.id.clone(), ..found })
    }

    pub(super) fn all(&self) -> impl Iterator<Item = Dismissal> {
        self.here().iter().map(|(issued, record)| {
            let subject = record.subject.lines().next().unwrap_or_default();
            let subject = subject.split_once("] ").map_or(subject, |(_, words)| words).to_owned();
            Dismissal { acceptance: record.acceptance(*issued), subject }
        })
    }

    fn about(&self, subject: Value, in_any_change: bool) -> Option<Acceptance> {
        let name_in =
            |change: &ChangeFacts| name_for(json!([change.before, change.after, subject]));
        self.named(&name_in(&self.change)).or_else(|| {
            let fits = |it: &Record| in_any_change || it.change.after == self.change.after;
            let mut all = self.here().iter();
            let (issued, record) = all.find(|(_, it)| fits(it) && it.id == name_in(&it.change))?;
            Some(record.acceptance(*issued))
        })
    }

    fn named(&self, name: &str) -> Option<Acceptance> {
        let (issued, record) = self.shelf.dated::<Record>(name)?;
        (record.id == name).then(|| record.acceptance(issued))
    }

    fn here(&self) -> &[(Timestamp, Record)] {
        self.here.get_or_init(|| {
            let names = self.shelf.names().take(MOST_SEARCHED);
            let records = names.filter_map(|name| self.shelf.dated::<Record>(&name));
            records.filter(|(_, it)| it.change.repository == self.change.repository).collect()
        })
    }
}

impl Record {
    fn acceptance(&self, issued: Timestamp) -> Acceptance {
        Acceptance {
            id: self.id.clone(),
            reason: self.reason.clone(),
            by: self.user.clone(),
            until: TimeZone::UTC.to_datetime(issued.checked_add(TERM).unwrap_or(issued)).date(),
            // A finding's subject begins `[ID] SEVERITY at`.
            up_to: self.subject.split(' ').nth(1).and_then(|word| word.parse().ok()),
            category: None,
            origin: Origin::Person,
        }
    }
}
