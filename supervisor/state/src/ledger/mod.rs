//! The ledger: which files' changes were reviewed, and what was found in them.
//!
//! Every record is a file of its own under a key that a change can compute, and is written in one
//! step. So a look-up reads only what bears on the change, and writers need no lock.

mod company;
mod habits;
mod open;
mod prune;
mod record;
mod resemblance;
mod scene;
mod terms;
mod view;

use std::collections::BTreeSet;
use std::io;

use jiff::Timestamp;
use oqx_report::Site;
use oqx_snapshot::{ContentId, RepoPath, UnitId};
use serde_json::json;

pub use company::{Attendance, Company, Member};
pub use open::{Open, OpenFinding, OpenTrip};
pub use record::{Cover, Edits, Matter, Records, Sighting, Work};
pub use scene::{Lineage, Scene};

use crate::receipts::{Shelf, name_for};
use crate::settings::Folders;

/// A file that has been reviewed more often than this since its base may be sent whole again.
const EDITS_KEPT: usize = 64;

#[derive(Clone)]
pub struct Ledger {
    /// By unit.
    covers: Shelf,
    /// By the names that covers give.
    companies: Shelf,
    /// By path.
    edits: Shelf,
    /// By the id of a finding or a trip.
    sightings: Shelf,
    /// Those ids, by each [`Key`] of each of their sites.
    index: Shelf,
}

/// One way from a change to what was seen in an earlier one.
enum Key<'a> {
    Unit(UnitId),
    Content(&'a RepoPath, ContentId),
    Commit(&'a str),
    Branch(&'a Work, &'a str, &'a RepoPath),
    Start(&'a Work, &'a str),
    Line(&'a str),
}

impl Ledger {
    pub fn new(folders: &Folders) -> Self {
        let shelf = |name: &str| Shelf::new(folders, &format!("ledger/{name}"));
        Self {
            covers: shelf("covers"),
            companies: shelf("companies"),
            edits: shelf("edits"),
            sightings: shelf("sightings").for_good(),
            index: shelf("index").for_good(),
        }
    }

    /// Newest first.
    pub fn covers(&self, unit: UnitId) -> Vec<Cover> {
        let mut covers: Vec<Cover> = self.covers.under(&unit.to_string()).all("");
        covers.retain(|cover| cover.unit == unit);
        covers
    }

    pub fn company(&self, name: &str) -> Option<Company> {
        self.companies.get(name)
    }

    pub fn add_company(&self, company: &Company) -> io::Result<()> {
        self.companies.put(&company.name(), company)
    }

    /// The latest edits that led to a path, oldest first.
    pub fn edits(&self, path: &RepoPath) -> Vec<(Timestamp, Edits)> {
        let mut edits = self.edits.under(&name_for(json!(path))).all_dated("");
        edits.reverse();
        edits
    }

    pub fn add_cover(&self, cover: &Cover, edits: Option<&Edits>) -> io::Result<()> {
        if let Some(edits) = edits {
            let shelf = self.edits.under(&name_for(json!(edits.path)));
            let name = edits.unit.to_string();
            // Later edits build on it, so it keeps its place in the order.
            if shelf.get::<Edits>(&name).is_none() {
                shelf.put(&name, edits)?;
                shelf.keep_newest(EDITS_KEPT);
            }
        }
        let name = name_for(json!([cover.stamps, cover.rests_on, cover.company]));
        self.covers.under(&cover.unit.to_string()).put(&name, cover)
    }

    /// All that is known of each finding and trip that may bear on a change, newest first.
    pub fn sightings(&self, scene: &Scene<'_>) -> Vec<Sighting> {
        if !self.index.exists() {
            return Vec::new();
        }
        let mut ids = BTreeSet::new();
        for key in keys_of_change(scene) {
            ids.extend(self.index.under(&key.name()).marks());
        }
        ids.iter().flat_map(|id| self.sightings.under(id).all("")).collect()
    }

    /// All that is known of one of them, newest first.
    pub fn sightings_of(&self, id: &str) -> Vec<Sighting> {
        self.sightings.under(&name_for(json!(id))).all("")
    }

    pub fn add_sighting(&self, sighting: &Sighting) -> io::Result<()> {
        self.prune_closed();
        let id = name_for(json!(sighting.id()));
        self.sightings.under(&id).put(&name_for(json!(sighting)), sighting)?;
        for site in sighting.sites() {
            for key in keys_of_site(site, &sighting.work) {
                self.index.under(&key.name()).mark(&id)?;
            }
        }
        Ok(())
    }
}

impl Key<'_> {
    fn name(&self) -> String {
        name_for(match self {
            Self::Unit(unit) => json!(["unit", unit]),
            Self::Content(path, content) => json!(["content", path, content]),
            Self::Commit(commit) => json!(["commit", commit]),
            Self::Branch(work, branch, path) => json!(["branch", work.repository, branch, path]),
            Self::Start(work, branch) => json!(["start", work.repository, work.start, branch]),
            Self::Line(print) => json!(["line", print]),
        })
    }
}

fn keys_of_site<'a>(site: &'a Site, work: &'a Work) -> Vec<Key<'a>> {
    let mut keys = vec![Key::Unit(site.unit)];
    keys.extend(site.new.map(|new| Key::Content(&site.file, new)));
    keys.extend(site.commit.as_deref().map(Key::Commit));
    keys.extend(work.branches.iter().map(|branch| Key::Branch(work, branch, &site.file)));
    keys.extend(work.branches.iter().map(|branch| Key::Start(work, branch)));
    keys.extend(site.near.iter().filter(|it| view::is_changed(it)).map(|print| Key::Line(print)));
    keys
}

fn keys_of_change<'a>(scene: &'a Scene<'_>) -> Vec<Key<'a>> {
    let Lineage { work, commits, .. } = scene.lineage;
    let mut keys = Vec::from_iter(commits.iter().map(|commit| Key::Commit(commit)));
    keys.extend(work.branches.iter().map(|branch| Key::Start(work, branch)));
    let mut lines = BTreeSet::new();
    for view in &scene.views {
        keys.extend([view.unit].iter().chain(view.through()).copied().map(Key::Unit));
        for name in view.names() {
            keys.extend(
                [view.old, view.new].into_iter().flatten().map(|it| Key::Content(name, it)),
            );
            keys.extend(scene.lineage.branches().map(|branch| Key::Branch(work, branch, name)));
        }
        let telling = view.rows().iter().filter(|row| row.is_changed() && row.is_telling());
        lines.extend(telling.map(|row| row.print.as_str()));
    }
    keys.extend(lines.into_iter().map(Key::Line));
    keys
}
