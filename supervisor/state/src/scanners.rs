//! What is kept about scanners: which of a team's are trusted, their hits, and the rulings on those.

use std::io;
use std::path::Path;

use oqx_report::Stamp;
use oqx_snapshot::FileChange;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::receipts::{Shelf, name_for};
use crate::settings::{CustomScanner, Folders, Settings};

/// Which of a team's own scanners may run in one repository.
pub struct Trust<'a> {
    settings: &'a Settings,
    repository: &'a Path,
    shelf: Shelf,
}

impl<'a> Trust<'a> {
    pub fn new(settings: &'a Settings, repository: &'a Path) -> Self {
        Self { settings, repository, shelf: Shelf::new(&settings.folders, "trusted").for_good() }
    }

    /// Whether a person has approved this very entry, or has it in their own settings too.
    pub fn has(&self, name: &str, entry: &CustomScanner) -> bool {
        self.settings.user.scanners.custom.get(name) == Some(entry)
            || self.shelf.get::<CustomScanner>(&self.key(name, entry)).as_ref() == Some(entry)
    }

    pub fn give(&self, name: &str, entry: &CustomScanner) -> io::Result<()> {
        self.shelf.put(&self.key(name, entry), entry)
    }

    /// Whether there was an approval to take back.
    pub fn revoke(&self, name: &str, entry: &CustomScanner) -> bool {
        let key = self.key(name, entry);
        let is_there = || self.shelf.get::<CustomScanner>(&key).is_some();
        let was_there = is_there();
        self.shelf.remove(&key);
        was_there && !is_there()
    }

    fn key(&self, name: &str, entry: &CustomScanner) -> String {
        name_for(json!([self.repository.to_string_lossy(), name, entry]))
    }
}

/// What came of putting one hit to one reviewer.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Heard {
    Unanswered,
    Holds {
        reason: String,
    },
    /// It counts only while the review that said so does.
    Refuted {
        reason: String,
        by: Box<Stamp>,
    },
}

/// What a ruling on a hit depends on.
#[derive(Clone)]
pub struct Whereabouts {
    /// A hash of the nearby lines. While they stay, so does a ruling that the hit holds.
    pub surroundings: String,
    /// The id of the whole file. A refutation may rest on any line of it, such as a constant's.
    pub version: Option<String>,
}

/// Hits and rulings, each under a key that a change can compute.
pub struct Scans {
    hits: Shelf,
    rulings: Shelf,
    /// Rulings that a hit holds, which time does not undo.
    upheld: Shelf,
}

impl Scans {
    pub fn new(folders: &Folders) -> Self {
        let shelf = |name: &str| Shelf::new(folders, &format!("ledger/{name}"));
        Self { hits: shelf("hits"), rulings: shelf("rulings"), upheld: shelf("upheld").for_good() }
    }

    pub fn is_empty(&self) -> bool {
        !self.hits.exists()
    }

    /// What a scanner last said of just this change to this file.
    pub fn hits<T: DeserializeOwned>(&self, file: &FileChange, scanner: &str) -> Option<T> {
        self.hits.under(&key_of(file)?).get(&name_for(json!(scanner)))
    }

    pub fn keep_hits(
        &self,
        file: &FileChange,
        scanner: &str,
        hits: &impl Serialize,
    ) -> io::Result<()> {
        key_of(file)
            .map_or(Ok(()), |key| self.hits.under(&key).put(&name_for(json!(scanner)), hits))
    }

    /// What a scanner last found under this file's path in a repository, whatever the change was.
    pub fn latest<T: DeserializeOwned>(
        &self,
        repository: &Path,
        file: &FileChange,
        scanner: &str,
    ) -> Vec<T> {
        let shelf = self.hits.under(&place_of(repository, file));
        shelf.get(&name_for(json!(scanner))).unwrap_or_default()
    }

    pub fn keep_latest(
        &self,
        repository: &Path,
        file: &FileChange,
        scanner: &str,
        hits: &[impl Serialize],
    ) -> io::Result<()> {
        let shelf = self.hits.under(&place_of(repository, file));
        let name = name_for(json!(scanner));
        if hits.is_empty() {
            shelf.remove(&name);
            return Ok(());
        }
        shelf.put(&name, &hits)
    }

    /// What has been said of a hit that still holds where it is now.
    pub fn rulings(&self, id: &str, whereabouts: &Whereabouts) -> Vec<Heard> {
        let [others, upheld] = self.shelves(id, whereabouts);
        [others.all(""), upheld.all("")].concat()
    }

    pub fn keep_ruling(
        &self,
        id: &str,
        whereabouts: &Whereabouts,
        heard: &Heard,
    ) -> io::Result<()> {
        let [others, upheld] = self.shelves(id, whereabouts);
        let shelf = match heard {
            Heard::Holds { .. } => upheld,
            Heard::Unanswered | Heard::Refuted { .. } => others,
        };
        shelf.put(&name_for(json!(heard)), heard)
    }

    fn shelves(&self, id: &str, Whereabouts { surroundings, version }: &Whereabouts) -> [Shelf; 2] {
        let key = |place| name_for(json!([id, place]));
        [self.rulings.under(&key(json!(version))), self.upheld.under(&key(json!(surroundings)))]
    }
}

fn place_of(repository: &Path, file: &FileChange) -> String {
    name_for(json!([repository.to_string_lossy(), file.path]))
}

fn key_of(file: &FileChange) -> Option<String> {
    Some(name_for(json!([file.unit?, file.new_id.as_ref()?])))
}
