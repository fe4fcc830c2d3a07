//! Reads the team's file, and the files that it names, from a repository.

use crate::folder::{Folder, read_start};
use crate::git::Blob;
use crate::limits::SETTINGS_BYTES;
use crate::listing::{Item, ls_tree};
use crate::reader::{Reader, measure};
use crate::team::{self, TEAM_FILE, TeamFile, Whereabouts};
use crate::{Error, Mode, RepoPath, Repository, State};

impl Repository {
    /// The team's settings file in a commit.
    pub(crate) fn settings_in(&self, commit: Option<&str>) -> Result<Option<Item>, Error> {
        let Some(commit) = commit else { return Ok(None) };
        Ok(ls_tree(&self.git, &[commit, TEAM_FILE])?.pop())
    }

    pub(crate) fn team_in(
        &self,
        item: Option<&Item>,
        place: Whereabouts,
    ) -> Result<TeamFile, Error> {
        let Some(item) = item else { return Ok(TeamFile::default()) };
        let copy = self.small_file(item)?.and_then(|bytes| TeamFile::at(place, &bytes));
        copy.map_err(|cause| place.error(cause))
    }

    /// The bytes of a file of settings, or why there are none.
    fn small_file(&self, item: &Item) -> Result<Result<Vec<u8>, String>, Error> {
        let measured = measure(self, [item].into_iter())?[0];
        Ok(match Reader::new(self).read(measured)? {
            Ok(Blob::Whole(bytes)) if bytes.len() as u64 > SETTINGS_BYTES => Err(team::too_large()),
            Ok(Blob::Whole(bytes)) if item.mode != Mode::Link => Ok(bytes),
            Ok(Blob::Head(_)) => Err(team::too_large()),
            Err(State::Missing) => Err(format!(
                "this partial clone lacks it; `git cat-file -e {}` fetches it",
                item.oid
            )),
            Ok(Blob::Whole(_)) | Err(_) => Err("it is not a regular file that can be read".into()),
        })
    }

    /// A file of settings in a commit, by its path from the top; `None` if there is no such file.
    /// It is not redacted. A link, or a file over 256 KiB, is an error.
    pub fn settings_file(&self, commit: &str, path: &str) -> Result<Option<Vec<u8>>, Error> {
        let listed = ls_tree(&self.git, &[&self.tree(commit)?, "--", path])?;
        let item = listed.iter().find(|item| item.path.as_bytes() == path.as_bytes());
        item.map(|item| self.named_file(item)).transpose()
    }

    pub(crate) fn named_file(&self, item: &Item) -> Result<Vec<u8>, Error> {
        let unusable = |cause| format!("it names {}, but {cause}", item.path.for_message());
        self.small_file(item)?.map_err(|cause| Whereabouts::Base.error(unusable(cause)))
    }

    /// The copy on disk, which may be ignored, unstaged, or newer than the commit under review.
    pub(crate) fn team_on_disk(&self) -> Result<TeamFile, Error> {
        let opened = Folder::new(self.root()).open(&RepoPath::new(TEAM_FILE));
        match opened.and_then(|(file, size)| read_start(&file, size.min(SETTINGS_BYTES + 1))) {
            Ok(bytes) => TeamFile::at(Whereabouts::WorkTree, &bytes),
            Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => Ok(TeamFile::default()),
            Err(cause) => Err(format!("it is not a regular file that can be read: {cause}")),
        }
        .map_err(|cause| Whereabouts::WorkTree.error(cause))
    }
}
