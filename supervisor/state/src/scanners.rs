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
        let (shelf, name) =
            (self.hits.under(&place_of(repository, file)), name_for(json!(scanner)));
        if hits.is_empty() {
            shelf.remove(&name);
            return Ok(());
        }
        shelf.put(&name, &hits)
    }

    /// What has been said of a hit in these surroundings.
    pub fn rulings(&self, id: &str, surroundings: &str) -> Vec<Heard> {
        let key = name_for(json!([id, surroundings]));
        [&self.rulings, &self.upheld].iter().flat_map(|shelf| shelf.under(&key).all("")).collect()
    }

    pub fn keep_ruling(&self, id: &str, surroundings: &str, heard: &Heard) -> io::Result<()> {
        let shelf = match heard {
            Heard::Holds { .. } => &self.upheld,
            Heard::Unanswered | Heard::Refuted { .. } => &self.rulings,
        };
        shelf.under(&name_for(json!([id, surroundings]))).put(&name_for(json!(heard)), heard)
    }
}

fn place_of(repository: &Path, file: &FileChange) -> String {
    name_for(json!([repository.to_string_lossy(), file.path]))
}

fn key_of(file: &FileChange) -> Option<String> {
    Some(name_for(json!([file.unit?, file.new_id.as_ref()?])))
}
