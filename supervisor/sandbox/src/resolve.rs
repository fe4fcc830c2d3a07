//! Follows a path once, at launch, and remembers the way.

use std::fs;
use std::io;
use std::path::{Component, Path, PathBuf};

use oqx_policy::boundary::raw_path;
use serde::{Deserialize, Serialize};

/// The kernel's own limit.
const MOST_LINKS: usize = 40;

/// Where a path leads, and what must exist for it to lead there.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Resolved {
    /// Absolute, and otherwise as it was given.
    #[serde(with = "raw_path")]
    pub(crate) given: PathBuf,
    /// Absolute, and free of links.
    #[serde(with = "raw_path")]
    pub(crate) real: PathBuf,
    pub(crate) is_folder: bool,
    pub(crate) links: Vec<Link>,
    /// The folders that the way enters only to leave by `..`.
    pub(crate) detours: Vec<Detour>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Detour(#[serde(with = "raw_path")] pub(crate) PathBuf);

/// A symbolic link on the way. Its `path` is free of other links.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Link {
    #[serde(with = "raw_path")]
    pub(crate) path: PathBuf,
    #[serde(with = "raw_path")]
    pub(crate) target: PathBuf,
}

/// [`Path::starts_with`] for paths with no spare `/` or `.`. A launch asks this thousands of times.
#[cfg(target_os = "linux")]
pub(crate) fn is_under(path: &Path, folder: &Path) -> bool {
    path.as_os_str().as_encoded_bytes().starts_with(folder.as_os_str().as_encoded_bytes())
        && path.starts_with(folder)
}

/// Opens a path that the supervisor resolved. A link that has appeared in it since is an error.
#[cfg(target_os = "linux")]
pub(crate) fn open_resolved(real: &Path) -> nix::Result<std::os::fd::OwnedFd> {
    use nix::fcntl::{AT_FDCWD, OFlag, OpenHow, ResolveFlag, openat2};
    let how = OpenHow::new().flags(OFlag::O_PATH | OFlag::O_CLOEXEC);
    openat2(AT_FDCWD, real, how.resolve(ResolveFlag::RESOLVE_NO_SYMLINKS))
}

/// Whether `path`, or a link on the way to it, lies in one of `folders`, which are free of links.
///
/// Whoever can change those folders then chooses what it leads to.
pub fn passes_through(path: &Path, folders: &[PathBuf]) -> bool {
    let is_inside = |place: &Path| folders.iter().any(|folder| place.starts_with(folder));
    !Resolved::once_made(path).is_ok_and(|way| !way.places().any(is_inside))
}

impl Resolved {
    pub(crate) fn new(path: &Path) -> io::Result<Self> {
        Self::walk(path, false)
    }

    /// Where the path would lead if its missing parts were made as folders.
    pub(crate) fn once_made(path: &Path) -> io::Result<Self> {
        Self::walk(path, true)
    }

    fn walk(path: &Path, may_be_missing: bool) -> io::Result<Self> {
        let given: PathBuf = std::path::absolute(path)?.components().collect();
        let mut resolved = Self {
            given: given.clone(),
            real: PathBuf::new(),
            is_folder: true,
            links: Vec::new(),
            detours: Vec::new(),
        };
        resolved.follow(&given, may_be_missing)?;
        Ok(resolved)
    }

    fn follow(&mut self, path: &Path, may_be_missing: bool) -> io::Result<()> {
        for component in path.components() {
            self.is_folder = true;
            match component {
                Component::Normal(name) => self.real.push(name),
                Component::RootDir => self.real = "/".into(),
                Component::ParentDir => {
                    self.detours.push(Detour(self.real.clone()));
                    self.real.pop();
                }
                Component::CurDir | Component::Prefix(_) => {}
            }
            if !matches!(component, Component::Normal(_)) {
                continue;
            }
            match self.real.symlink_metadata() {
                Ok(found) if found.is_symlink() => self.follow_link(may_be_missing)?,
                Ok(found) => self.is_folder = found.is_dir(),
                Err(_) if may_be_missing => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    fn follow_link(&mut self, may_be_missing: bool) -> io::Result<()> {
        if self.links.len() == MOST_LINKS {
            return Err(io::Error::from_raw_os_error(libc::ELOOP));
        }
        let target = fs::read_link(&self.real)?;
        self.links.push(Link { path: self.real.clone(), target: target.clone() });
        self.real.pop();
        self.follow(&target, may_be_missing)
    }

    /// The real path, and the place of each link that leads to it.
    pub(crate) fn places(&self) -> impl Iterator<Item = &Path> {
        self.links.iter().map(|link| link.path.as_path()).chain([self.real.as_path()])
    }
}
