//! What `oqx dismiss` records: one person's acceptances in one repository.

use std::io;
use std::path::Path;

use jiff::SignedDuration;
use oqx_report::Acceptance;
use serde::{Deserialize, Serialize};

use super::first_format;
use super::objections::Subject;
use super::place::Place;
use crate::receipts::Shelf;
use crate::settings::Folders;

/// A month more than the longest acceptance, so that one which has ended can be named.
const KEPT_FOR: SignedDuration = SignedDuration::from_hours(400 * 24);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Dismissal {
    pub(super) acceptance: Acceptance,
    /// What was dismissed, in words that are not escaped.
    pub(super) subject: String,
}

pub struct Dismissals {
    shelf: Shelf,
    older: Shelf,
    place: Place,
}

impl Dismissals {
    pub fn of(folders: &Folders, root: &Path) -> Self {
        let shelf = Shelf::new(folders, "acceptances").lasting(KEPT_FOR);
        Self { shelf, older: first_format::shelf(folders), place: Place::of(root) }
    }

    pub fn record(&self, subject: &Subject, acceptance: Acceptance) -> io::Result<()> {
        let up_to = subject.finding().map(|finding| finding.severity);
        let category = subject.finding().map(|finding| finding.category);
        let acceptance = Acceptance { up_to, category, ..acceptance };
        let dismissal = Dismissal { acceptance, subject: subject.title() };
        self.shelf.put(&self.place.record(subject.id()), &dismissal)
    }

    pub(super) fn get(&self, id: &str) -> Option<Dismissal> {
        self.shelf.get(&self.place.record(id)).filter(|it: &Dismissal| it.acceptance.id == id)
    }

    /// With those that have ended.
    pub fn ids(&self) -> impl Iterator<Item = String> {
        self.all().into_iter().map(|it| it.acceptance.id)
    }

    /// Says whether there was one, and is none now.
    pub fn take_back(&self, id: &str) -> bool {
        let was_there = self.get(id).is_some();
        self.shelf.remove(&self.place.record(id));
        was_there && self.get(id).is_none() || first_format::take_back(&self.older, id)
    }

    /// Newest first, with those that have ended.
    pub(super) fn all(&self) -> Vec<Dismissal> {
        self.shelf.all(self.place.name())
    }
}
