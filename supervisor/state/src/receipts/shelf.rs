//! A folder of small records that only oqx writes, and that expire unless they are for good.

use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use nix::fcntl::OFlag;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use sha2::{Digest, Sha256};

use crate::settings::{Folders, make_private};
use crate::text_file::{LARGEST_RECORD, read_open};

const VERSION: u32 = 1;
const LIFETIME: SignedDuration = SignedDuration::from_hours(30 * 24);
/// Pruning reads every name, so it is not done for each record.
const PRUNED_EVERY: Duration = Duration::from_secs(24 * 3600);
/// How far the clock may have been set back since a record was made.
const CLOCK_SLACK: SignedDuration = SignedDuration::from_hours(1);
/// Git checks out no file without its owner's write bit. So a branch cannot carry a record, even
/// where the state folder lies inside a work tree.
const MODE: u32 = 0o400;

#[derive(Clone)]
pub struct Shelf {
    /// The whole shelf, of which `folder` may be the part under one key.
    top: PathBuf,
    folder: PathBuf,
    /// Its age is the time since the shelf was last pruned.
    pruned: PathBuf,
    /// `None` for records that never expire.
    lifetime: Option<SignedDuration>,
}

#[derive(Serialize, Deserialize)]
struct Envelope {
    version: u32,
    issued: Timestamp,
    /// Of `record` as it is written, since damage can leave valid JSON with a finding missing.
    sha256: String,
    record: Box<RawValue>,
}

impl Shelf {
    pub fn new(folders: &Folders, name: &str) -> Self {
        let top = folders.state.join(name);
        let pruned = folders.state.join("pruned").join(name.replace('/', "-"));
        Self { folder: top.clone(), top, pruned, lifetime: Some(LIFETIME) }
    }

    /// For records that last longer than thirty days.
    pub(crate) fn lasting(self, lifetime: SignedDuration) -> Self {
        Self { lifetime: Some(lifetime), ..self }
    }

    /// For records that neither age nor a wrong clock may take away.
    pub(crate) fn for_good(self) -> Self {
        Self { lifetime: None, ..self }
    }

    /// The records under one key, which are found without reading any other's name.
    pub(crate) fn under(&self, key: &str) -> Self {
        Self { folder: self.top.join(key), ..self.clone() }
    }

    pub(crate) fn exists(&self) -> bool {
        self.folder.exists()
    }

    /// Stores a name alone.
    pub(crate) fn mark(&self, name: &str) -> io::Result<()> {
        make_private(&self.folder)?;
        private_file(&self.folder.join(name)).map(drop)
    }

    pub(crate) fn marks(&self) -> impl Iterator<Item = String> {
        entries(&self.folder).filter_map(|entry| entry.file_name().into_string().ok())
    }

    /// Moves a record, as it is, to another shelf.
    pub(crate) fn hand_over(&self, name: &str, to: &Self) -> io::Result<()> {
        make_private(&to.folder)?;
        fs::rename(self.path(name), to.path(name))
    }

    /// Listing a folder that was once large stays slow, even when it is empty.
    pub(crate) fn remove_if_empty(&self) {
        let _ = fs::remove_dir(&self.folder);
    }

    pub(crate) fn keep_newest(&self, most: usize) {
        let mut aged: Vec<_> =
            entries(&self.folder).map(|it| (age(&it.path()), it.path())).collect();
        aged.sort();
        for (_, path) in aged.into_iter().skip(most) {
            // Another oqx may be doing the same.
            let _ = fs::remove_file(path);
        }
    }

    /// Stores a record in one step, in place of any of that name.
    pub fn put(&self, name: &str, record: &impl Serialize) -> io::Result<()> {
        let record = serde_json::value::to_raw_value(record)?;
        let sha256 = hex::encode(Sha256::digest(record.get()));
        let envelope = Envelope { version: VERSION, issued: Timestamp::now(), sha256, record };
        // First, since it may remove this very folder.
        self.prune();
        make_private(&self.folder)?;
        let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
        file.write_all(&serde_json::to_vec(&envelope)?)?;
        file.as_file().set_permissions(Permissions::from_mode(MODE))?;
        file.persist(self.path(name))?;
        Ok(())
    }

    pub fn get<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        Some(self.dated(name)?.1)
    }

    /// A record, with the time at which it was stored.
    pub(crate) fn dated<T: DeserializeOwned>(&self, name: &str) -> Option<(Timestamp, T)> {
        open(&self.path(name), self.lifetime)
    }

    /// In no order.
    pub(crate) fn names(&self) -> impl Iterator<Item = String> {
        entries(&self.folder)
            .filter_map(|it| Some(it.file_name().to_str()?.strip_suffix(".json")?.into()))
    }

    /// The sound records whose names start with `prefix`, newest first.
    pub(crate) fn all<T: DeserializeOwned>(&self, prefix: &str) -> Vec<T> {
        self.all_dated(prefix).into_iter().map(|(_, record)| record).collect()
    }

    pub(crate) fn all_dated<T: DeserializeOwned>(&self, prefix: &str) -> Vec<(Timestamp, T)> {
        let named = self.names().filter(|name| name.starts_with(prefix));
        let mut records: Vec<_> = named.filter_map(|name| self.dated(&name)).collect();
        records.sort_by_key(|(issued, _)| std::cmp::Reverse(*issued));
        records
    }

    pub fn remove(&self, name: &str) {
        // Usually there is none, and one that stays will expire.
        let _ = fs::remove_file(self.path(name));
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.join(format!("{name}.json"))
    }

    /// Says whether it is time to prune, and if so notes that it is done.
    pub(crate) fn begin_pruning(&self) -> bool {
        let is_due = age(&self.pruned).is_none_or(|age| age > PRUNED_EVERY);
        if is_due {
            // Whatever fails here is tried again, and another oqx may be pruning too.
            let _ = self.pruned.parent().map(make_private);
            let _ = private_file(&self.pruned).and_then(|mut file| file.write_all(b"\n"));
        }
        is_due
    }

    /// How long ago something was last put here.
    pub(crate) fn idle_time(&self) -> Option<Duration> {
        age(&self.folder)
    }

    pub(crate) fn unmark(&self, name: &str) {
        // A mark that stays leads to no record.
        let _ = fs::remove_file(self.folder.join(name));
    }

    fn prune(&self) {
        let Some(lifetime) = self.lifetime.filter(|_| self.begin_pruning()) else { return };
        let is_expired = |path: &Path| age(path).is_some_and(|age| age > lifetime.unsigned_abs());
        for entry in entries(&self.top) {
            // A key's folder goes only when nothing has been put into it for as long.
            let (path, is_idle) = (entry.path(), is_expired(&entry.path()));
            if entry.file_type().is_ok_and(|it| it.is_dir()) {
                for record in entries(&path).map(|it| it.path()).filter(|it| is_expired(it)) {
                    let _ = fs::remove_file(record);
                }
            }
            if is_idle {
                let _ = fs::remove_file(&path).or_else(|_| fs::remove_dir(&path));
            }
        }
    }
}

fn private_file(path: &Path) -> io::Result<File> {
    File::options().write(true).create(true).truncate(true).mode(0o600).open(path)
}

fn entries(folder: &Path) -> impl Iterator<Item = fs::DirEntry> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}

fn age(path: &Path) -> Option<Duration> {
    path.symlink_metadata().ok()?.modified().ok()?.elapsed().ok()
}

/// A record that is damaged, expired, of another version or not oqx's own does not exist.
fn open<T: DeserializeOwned>(
    path: &Path,
    lifetime: Option<SignedDuration>,
) -> Option<(Timestamp, T)> {
    let flags = OFlag::O_NOFOLLOW | OFlag::O_NONBLOCK;
    let file = File::options().read(true).custom_flags(flags.bits()).open(path).ok()?;
    let facts = file.metadata().ok()?;
    let ours = facts.uid() == nix::unistd::geteuid().as_raw() && facts.mode() & 0o777 == MODE;
    if !(ours && facts.is_file()) {
        return None;
    }
    let bytes = read_open(file, LARGEST_RECORD).ok()?;
    let Envelope { version, issued, sha256, record } = serde_json::from_slice(&bytes).ok()?;
    let age = Timestamp::now().duration_since(issued);
    let current = lifetime.is_none_or(|lifetime| (-CLOCK_SLACK..lifetime).contains(&age));
    if version != VERSION || !current || sha256 != hex::encode(Sha256::digest(record.get())) {
        return None;
    }
    Some((issued, serde_json::from_str(record.get()).ok()?))
}

/// A short name for a value, fit for a file.
pub fn name_for(value: serde_json::Value) -> String {
    hex::encode(&Sha256::digest(value.to_string())[..10])
}

#[cfg(test)]
mod tests {
    use std::time::SystemTime;

    use super::*;

    #[test]
    fn a_record_can_be_stored_under_a_key_that_is_due_to_be_pruned() {
        let state = tempfile::tempdir().unwrap();
        let folders = Folders { home: None, config: PathBuf::new(), state: state.path().into() };
        let shelf = Shelf::new(&folders, "shelf").under("key");
        shelf.put("old", &1).unwrap();
        let long_ago = SystemTime::now() - Duration::from_secs(40 * 24 * 3600);
        for path in [&shelf.path("old"), &shelf.folder, &shelf.pruned] {
            File::open(path).unwrap().set_modified(long_ago).unwrap();
        }
        shelf.put("new", &2).unwrap();
        assert_eq!(shelf.all::<u32>(""), [2]);
    }
}
