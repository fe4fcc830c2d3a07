//! A confined program's private home and temporary folder.

use std::fs::{DirBuilder, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};

use oqx_sandbox::Policy;

use crate::error::Error;
use crate::remove::remove_all;

const PRIVATE: u32 = 0o700;

/// An empty `HOME` and `TMPDIR` for one session.
///
/// They are removed when this is dropped, however deep the program has made them and whatever
/// their modes.
///
/// ```
/// let home = oqx_runner::Home::new()?;
/// let settings = home.path().join("settings.json");
/// std::fs::write(&settings, "{}")?;
/// drop(home);
/// assert!(!settings.exists());
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Debug)]
pub struct Home {
    /// What is to be removed, until it has been.
    top: Option<PathBuf>,
    home: PathBuf,
    tmp: PathBuf,
    runs_programs: bool,
}

impl Home {
    /// Scratch folders in the system's temporary folder: no program starts from them.
    ///
    /// # Errors
    ///
    /// If they cannot be made.
    pub fn new() -> io::Result<Self> {
        Self::inside(&std::env::temp_dir())
    }

    /// As [`Home::new`], in a new folder under `parent`.
    ///
    /// # Errors
    ///
    /// If they cannot be made.
    pub fn inside(parent: &Path) -> io::Result<Self> {
        let top = private_folder(parent, "agent-")?;
        let (home, tmp) = (top.join("home"), top.join("tmp"));
        let made = Self { top: Some(top), home, tmp, runs_programs: false };
        for folder in [&made.home, &made.tmp] {
            DirBuilder::new().mode(PRIVATE).create(folder)?;
        }
        Ok(made)
    }

    /// One folder for both, in which a build can also make links and start what it has built.
    /// Where [`Room::Quota`](oqx_sandbox::Room::Quota) is given, the program gets a private copy.
    ///
    /// # Errors
    ///
    /// If it cannot be made.
    pub fn for_builds() -> io::Result<Self> {
        let top = private_folder(&std::env::temp_dir(), "oqx-run-")?;
        Ok(Self { home: top.clone(), tmp: top.clone(), top: Some(top), runs_programs: true })
    }

    /// The value of `HOME`.
    pub fn path(&self) -> &Path {
        &self.home
    }

    /// The value of `TMPDIR`.
    pub fn tmp(&self) -> &Path {
        &self.tmp
    }

    pub(crate) fn grant(&self, policy: Policy) -> Policy {
        match self.runs_programs {
            true => policy.temporary(&self.home),
            false => policy.scratch(&self.home).scratch(&self.tmp),
        }
    }

    pub(crate) fn remove(&mut self) -> Result<(), Error> {
        let Some(top) = self.top.take() else { return Ok(()) };
        remove_all(&top).map_err(|error| Error::Remove(top, error))
    }
}

impl Drop for Home {
    fn drop(&mut self) {
        _ = self.remove();
    }
}

fn private_folder(parent: &Path, prefix: &str) -> io::Result<PathBuf> {
    let mut builder = tempfile::Builder::new();
    Ok(builder
        .prefix(prefix)
        .permissions(Permissions::from_mode(PRIVATE))
        .tempdir_in(parent)?
        .keep())
}
