//! `--report`: the file that gets the proof.

use std::fs::File;
use std::io::{self, Write};
use std::path::{self, Path, PathBuf};

use oqx_report::text::json;
use oqx_sandbox::Proof;
use oqx_state::text_file;

use super::Error;

pub(super) struct Report<'a> {
    path: &'a Path,
    file: File,
    /// Whether the command can change it.
    is_exposed: bool,
    written: String,
}

impl<'a> Report<'a> {
    /// Empties the file. The `writable` paths are free of links.
    pub(super) fn create(path: &'a Path, writable: &[PathBuf]) -> Result<Self, Error> {
        let failed = |error| Error::Report(path.into(), error);
        let is_writable = |path: &Path| {
            path.canonicalize().is_ok_and(|real| writable.iter().any(|it| real.starts_with(it)))
        };
        // An earlier command may have left it there, to have oqx write somewhere else.
        let is_planted = |step: &Path| {
            step.parent().is_some_and(is_writable)
                && step.symlink_metadata().is_ok_and(|it| !it.is_file() && !it.is_dir())
        };
        if path::absolute(path).map_err(failed)?.ancestors().any(is_planted) {
            let cause = "its path has a link or a FIFO in a --write folder; give its real path";
            return Err(failed(io::Error::other(cause)));
        }
        let file = File::create(path).map_err(failed)?;
        let is_exposed = path.symlink_metadata().is_ok_and(|it| it.is_file()) && is_writable(path);
        Ok(Self { path, file, is_exposed, written: String::new() })
    }

    pub(super) fn write(&mut self, proof: &Proof) -> Result<(), Error> {
        self.written = json(proof);
        let written = self.file.write_all(self.written.as_bytes());
        written.map_err(|error| Error::Report(self.path.into(), error))
    }

    /// Once the command has ended, fails unless the file is still the proof.
    pub(super) fn check(self) -> Result<(), Error> {
        let read = || text_file::read_if_present(self.path, self.written.len() as u64);
        if self.is_exposed && read().ok().flatten().as_ref() != Some(&self.written) {
            return Err(Error::ReportChanged(self.path.into()));
        }
        Ok(())
    }
}
