//! One run as a tar archive, with checksums.

use std::path::{Path, PathBuf};
use std::{fs, io};

use sha2::{Digest, Sha256};

use super::run::{Error, Run};
use crate::text_file::{LARGEST_RECORD, read_bytes};

const NOTICE: &str = "\
What the checksums in this archive prove

SHA256SUMS was computed when the run was exported, and not when it was reviewed. `sha256sum --check
SHA256SUMS` shows that no file has been damaged since the export.

It does not show that these files are what oqx wrote, that a review took place, or who ran it. Their
owner could have edited any of them before the export, the verdict included, and anyone can edit one
now and compute its checksum again. Nothing here is signed.

For evidence that someone else can check, `oqx attest` signs a statement of a review and
`oqx verify` checks it against the repository.
";

impl Run {
    /// Every file of the run under `oqx-run-ID/`, a `SHA256SUMS` for `sha256sum --check`, and a
    /// `README.txt` on what that proves. The same run always gives the same bytes.
    pub fn archive(&self) -> Result<Vec<u8>, Error> {
        self.pack(&self.files()?).map_err(|error| self.unreadable(error))
    }

    /// The name of the archive's one folder.
    pub fn archive_name(&self) -> String {
        format!("oqx-run-{}", self.record.id)
    }

    /// The run's files, relative to its folder.
    pub fn files(&self) -> Result<Vec<PathBuf>, Error> {
        files_under(&self.folder, Path::new("")).map_err(|error| self.unreadable(error))
    }

    fn unreadable(&self, error: io::Error) -> Error {
        Error::Unreadable(self.folder.clone(), error)
    }

    fn pack(&self, files: &[PathBuf]) -> io::Result<Vec<u8>> {
        let mut archive = tar::Builder::new(Vec::new());
        let mut append = |name: &Path, bytes: &[u8]| {
            let mut header = tar::Header::new_gnu();
            header.set_size(bytes.len() as u64);
            header.set_mode(0o600);
            header.set_uid(0);
            header.set_gid(0);
            header.set_mtime(self.record.ended.as_second().unsigned_abs());
            archive.append_data(&mut header, Path::new(&self.archive_name()).join(name), bytes)
        };
        let mut sums = String::new();
        let mut append_with_sum = |name: &Path, bytes: &[u8]| {
            sums += &format!("{}  {}\n", hex::encode(Sha256::digest(bytes)), name.display());
            append(name, bytes)
        };
        let warning = self.contradiction().map(|it| format!("WARNING: {it}.\n\n"));
        append_with_sum(
            Path::new("README.txt"),
            (warning.unwrap_or_default() + NOTICE).as_bytes(),
        )?;
        for name in files {
            append_with_sum(name, &read_bytes(&self.folder.join(name), LARGEST_RECORD)?)?;
        }
        append(Path::new("SHA256SUMS"), sums.as_bytes())?;
        archive.into_inner()
    }
}

/// The regular files, relative to `root` and in order. A link is no evidence, and is left out.
fn files_under(root: &Path, folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(root.join(folder))? {
        let entry = entry?;
        let (name, kind) = (folder.join(entry.file_name()), entry.file_type()?);
        if kind.is_dir() {
            files.extend(files_under(root, &name)?);
        } else if kind.is_file() {
            files.push(name);
        }
    }
    files.sort();
    Ok(files)
}
