//! The findings and trips that reports have shown, by id: what `oqx dismiss` is about, and which
//! run has the evidence.

use std::io;
use std::path::Path;

use jiff::SignedDuration;
use oqx_report::{Finding, Report, Tripped};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::place::Place;
use crate::receipts::{Shelf, name_for};
use crate::settings::Folders;

/// Since it was last shown. Work that is given up never closes its findings.
const KEPT_FOR: SignedDuration = SignedDuration::from_hours(366 * 24);

/// A finding or a trip, as it was last shown.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Objection {
    pub subject: Subject,
    /// The top of the work tree.
    pub repository: String,
    run: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Subject {
    Finding(Box<Finding>),
    Trip(Box<Tripped>),
}

impl Subject {
    pub fn id(&self) -> &str {
        match self {
            Self::Finding(finding) => &finding.id,
            Self::Trip(trip) => &trip.id,
        }
    }

    pub(super) fn finding(&self) -> Option<&Finding> {
        match self {
            Self::Finding(finding) => Some(finding),
            Self::Trip(_) => None,
        }
    }

    /// In a few words, which are not escaped.
    pub fn title(&self) -> String {
        match self {
            Self::Finding(it) => {
                format!("{} at {}:{}: {}", it.severity, it.file, it.line, it.title)
            }
            Self::Trip(trip) => format!("alarm: {}", trip.message),
        }
    }
}

pub struct Objections(Shelf);

impl Objections {
    pub fn new(folders: &Folders) -> Self {
        Self(Shelf::new(folders, "objections").lasting(KEPT_FOR))
    }

    /// Files what a report shows, and forgets what it closes.
    pub fn note(folders: &Folders, report: &Report) -> io::Result<()> {
        let Some(repository) = &report.change.repository else { return Ok(()) };
        let (Self(shelf), place) = (Self::new(folders), Place::of(repository.as_ref()));
        for closed in &report.closed {
            shelf.remove(&place.record(&closed.id));
        }
        let file = |subject: Subject, aliases: &[String], raised_in: &Option<String>| {
            let earlier = || shelf.get::<Objection>(&place.record(subject.id()))?.run;
            let run = raised_in.clone().or(report.run.clone()).or_else(earlier);
            let objection = Objection { subject, repository: repository.clone(), run };
            let id = objection.subject.id();
            for name in aliases.iter().map(String::as_str).chain([id]) {
                shelf.put(&place.record(name), &objection)?;
            }
            shelf.put(&name_for(json!(id)), &objection)
        };
        for finding in report.findings.iter().filter(|it| !it.fixture) {
            file(Subject::Finding(finding.clone().into()), &finding.aliases, &finding.run)?;
        }
        for trip in &report.alarm.trips {
            file(Subject::Trip(trip.clone().into()), &[], &trip.run)?;
        }
        Ok(())
    }

    pub fn in_repository(&self, root: &Path, id: &str) -> Option<Objection> {
        self.0.get(&Place::of(root).record(id))
    }

    /// Every id that has been shown there, and is not closed.
    pub fn ids(&self, root: &Path) -> impl Iterator<Item = String> {
        let all: Vec<Objection> = self.0.all(&format!("{}-", Place::of(root).name()));
        all.into_iter().map(|it| it.subject.id().to_owned())
    }

    /// In whichever repository it was last shown.
    pub fn anywhere(&self, id: &str) -> Option<Objection> {
        self.0.get(&name_for(json!(id)))
    }

    /// Whether the run that made this report is the evidence for anything that is not closed.
    pub(crate) fn rest_on(folders: &Folders, report: &Report) -> bool {
        let Some(root) = &report.change.repository else { return false };
        let objections = Self::new(folders);
        let findings = report.findings.iter().filter(|it| it.in_change).map(|it| &it.id);
        let mut ids = findings.chain(report.alarm.trips.iter().map(|it| &it.id));
        ids.any(|id| {
            objections.in_repository(root.as_ref(), id).is_some_and(|it| it.run == report.run)
        })
    }
}
