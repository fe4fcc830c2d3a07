//! Adds, finds and removes runs.
//!
//! A run appears, moves and goes by one rename, under a lock, so a reader never meets half of one.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::Timestamp;
use oqx_report::{Outcome, Report};

use super::evidence;
use super::rack::{Rack, is_id};
use super::run::{Error, Run};
use crate::acceptances::Objections;
use crate::settings::{Folders, Settings, make_private};

const RECENT: &str = "runs";
/// Runs past `keep_runs` that are the evidence for a finding or a trip that is still open.
const HELD: &str = "runs-held";
/// Where a run is while it is written or removed. Only the holder of the lock uses it.
const PARTIAL: &str = ".partial";
const SWEEP_EVERY: Duration = Duration::from_secs(24 * 60 * 60);

/// The stored runs. None is added or removed while this lives.
pub struct Store {
    folders: Folders,
    recent: Rack,
    held: Rack,
    _lock: File,
}

/// An id that sorts by time: the UTC date and time, then milliseconds and four random digits.
pub fn new_id() -> String {
    format!("{}{:04x}", Timestamp::now().strftime("%Y%m%d-%H%M%S-%3f"), rand::random::<u16>())
}

/// Whether `oqx runs show` would find a run of this id.
pub fn exists(folders: &Folders, id: &str) -> bool {
    // In the order in which a run moves, so that no lock is needed.
    is_id(id) && [RECENT, HELD].iter().any(|rack| folders.state.join(rack).join(id).is_dir())
}

/// Leaves the report naming only runs that are still there.
pub fn forget_missing(folders: &Folders, report: &mut Report) {
    let findings = report.findings.iter_mut().map(|finding| &mut finding.run);
    let trips = report.alarm.trips.iter_mut().map(|trip| &mut trip.run);
    for run in findings.chain(trips).chain([&mut report.run]) {
        run.take_if(|id| !exists(folders, id));
    }
}

/// Stores a run under the id in its report, if it has one, and removes those past the setting.
pub fn keep(settings: &Settings, outcome: &Outcome) -> io::Result<()> {
    let Some(id) = &outcome.report.run else { return Ok(()) };
    let files = evidence::files(id, settings, outcome)?;
    let mut store = Store::lock(&settings.folders, File::lock)?;
    store.clear_partial()?;
    store.add(id, &files).inspect_err(|_| _ = store.clear_partial())?;
    store.retire_beyond(settings.user.runs_kept().max(1))?;
    store.held.seal()?;
    store.sweep_daily()?;
    store.recent.seal()
}

impl Store {
    pub fn open(folders: &Folders) -> Result<Self, Error> {
        Self::lock(folders, File::lock_shared)
            .map_err(|error| Error::Unreadable(folders.state.join(RECENT), error))
    }

    pub fn count(&self) -> usize {
        self.recent.count() + self.held.count()
    }

    /// Up to `most` ids, newest first.
    pub fn newest(&self, most: usize) -> Result<Vec<String>, Error> {
        let unreadable = |error| Error::Unreadable(self.folders.state.join(RECENT), error);
        let mut ids = self.recent.newest(most).map_err(unreadable)?;
        ids.extend(self.held.newest(most - ids.len()).map_err(unreadable)?);
        Ok(ids)
    }

    /// The one run whose id starts or ends with `part`, or else the newest.
    pub fn find(&self, part: Option<&str>) -> Result<Run, Error> {
        let Some(part) = part else {
            return self.read(self.newest(1)?.first().ok_or(Error::NoRuns)?);
        };
        if exists(&self.folders, part) {
            return self.read(part);
        }
        let ids = self.newest(usize::MAX)?;
        let mut matches = ids.iter().filter(|id| id.starts_with(part) || id.ends_with(part));
        match (matches.next(), matches.next()) {
            (Some(id), None) => self.read(id),
            (Some(_), Some(_)) => Err(Error::Ambiguous(part.to_owned())),
            (None, _) => Err(Error::Unknown(part.to_owned())),
        }
    }

    pub fn read(&self, id: &str) -> Result<Run, Error> {
        let held = Some(self.held.path(id)).filter(|folder| folder.is_dir());
        Run::read(id, held.unwrap_or_else(|| self.recent.path(id)))
    }

    fn lock(folders: &Folders, lock: fn(&File) -> io::Result<()>) -> io::Result<Self> {
        make_private(&folders.state)?;
        let file = private_file().create(true).open(folders.state.join("runs.lock"))?;
        lock(&file)?;
        let recent = Rack::open(folders.state.join(RECENT))?;
        let held = Rack::open(folders.state.join(HELD))?;
        Ok(Self { folders: folders.clone(), recent, held, _lock: file })
    }

    fn add(&mut self, id: &str, files: &[(String, String)]) -> io::Result<()> {
        let partial = self.partial();
        for (name, text) in files {
            let path = partial.join(name);
            path.parent().map_or(Ok(()), make_private)?;
            private_file().create_new(true).open(path)?.write_all(text.as_bytes())?;
        }
        self.recent.admit(&partial, id)
    }

    fn retire_beyond(&mut self, most: usize) -> io::Result<()> {
        while self.recent.count() > most
            && let Some(id) = self.recent.give_up_oldest()?
        {
            let folder = self.recent.path(&id);
            if self.is_evidence(&id) {
                self.held.admit(&folder, &id)?;
            } else {
                self.remove(&folder)?;
            }
        }
        Ok(())
    }

    /// Removes the held runs whose findings and trips have all been closed since.
    fn sweep_daily(&self) -> io::Result<()> {
        let stamp = self.folders.state.join(HELD).with_extension("swept");
        let age = stamp.metadata().ok().and_then(|file| file.modified().ok()?.elapsed().ok());
        if age.is_some_and(|age| age < SWEEP_EVERY) {
            return Ok(());
        }
        private_file().create(true).open(stamp)?.write_all(b"\n")?;
        for id in self.held.newest(usize::MAX)? {
            if !self.is_evidence(&id) {
                self.remove(&self.held.path(&id))?;
            }
        }
        Ok(())
    }

    fn is_evidence(&self, id: &str) -> bool {
        self.read(id).is_ok_and(|run| Objections::rest_on(&self.folders, &run.report))
    }

    fn remove(&self, folder: &Path) -> io::Result<()> {
        fs::rename(folder, self.partial())?;
        self.clear_partial()
    }

    fn partial(&self) -> PathBuf {
        self.recent.path(PARTIAL)
    }

    fn clear_partial(&self) -> io::Result<()> {
        match fs::remove_dir_all(self.partial()) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            result => result,
        }
    }
}

fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.write(true).mode(0o600);
    options
}
