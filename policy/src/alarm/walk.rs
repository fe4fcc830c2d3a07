//! Follows a path one name at a time, as the kernel does, though the path need not exist.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::fs;
use std::io::ErrorKind;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use super::Fault;

/// A working folder and a relative path, each of the longest length that Linux takes.
const LONGEST_PATH: usize = 2 * 4096;
const LONGEST_NAME: usize = 255;
/// Where Linux gives up too.
const MOST_LINKS: usize = 40;

/// What to do about the name that a walk has just stepped onto.
pub(super) enum Step {
    /// Go on: it is no link, or not one to follow.
    Pass,
    /// Follow it if it is a link.
    Look,
    /// It lies outside. The disk is not asked about it or anything below it, since even a look-up
    /// can make an automounter send a name of the agent's choosing over the network.
    Outside,
}

/// Chooses the [`Step`] for a path, given whether it is the walk's last. It may respell the path.
pub(super) trait Guide: FnMut(&mut PathBuf, bool) -> Step {}
impl<F: FnMut(&mut PathBuf, bool) -> Step> Guide for F {}

pub(super) struct Walk<'a> {
    here: PathBuf,
    /// The names still to take, last first.
    ahead: Vec<Cow<'a, OsStr>>,
    /// How many of the last names of `here` do not exist, and so cannot be links.
    missing: usize,
    links: usize,
}

impl<'a> Walk<'a> {
    pub(super) fn new(path: &'a Path) -> Result<Self, Fault> {
        let bytes = path.as_os_str().as_bytes();
        if bytes.len() > LONGEST_PATH {
            Err(Fault::Unresolvable("is longer than any path"))
        } else if bytes.contains(&0) {
            Err(Fault::Unresolvable("holds a NUL byte"))
        } else if !path.is_absolute() {
            Err(Fault::Unresolvable("is relative to an unknown folder"))
        } else {
            let mut here = PathBuf::with_capacity(bytes.len());
            here.push("/");
            let mut ahead = Vec::with_capacity(bytes.iter().filter(|byte| **byte == b'/').count());
            ahead.extend(names(path).rev().map(Cow::Borrowed));
            Ok(Self { here, ahead, missing: 0, links: 0 })
        }
    }

    /// Where the path ends.
    pub(super) fn finish(mut self, guide: &mut impl Guide) -> Result<PathBuf, Fault> {
        while let Some(name) = self.ahead.pop() {
            if *name == *".." {
                self.here.pop();
                self.missing = self.missing.saturating_sub(1);
                continue;
            }
            self.here.push(&name);
            match guide(&mut self.here, self.ahead.is_empty()) {
                Step::Outside => return self.finish_as_text(),
                _ if self.missing > 0 || name.len() > LONGEST_NAME => self.missing += 1,
                Step::Look => self.follow_link()?,
                Step::Pass => {}
            }
        }
        Ok(self.here)
    }

    fn finish_as_text(mut self) -> Result<PathBuf, Fault> {
        while let Some(name) = self.ahead.pop() {
            if *name == *".." {
                return Err(Fault::Detour(self.here));
            }
            self.here.push(name);
        }
        Ok(self.here)
    }

    fn follow_link(&mut self) -> Result<(), Fault> {
        match fs::read_link(&self.here).map_err(|error| error.kind()) {
            Ok(_) if self.links == MOST_LINKS => Err(Fault::Unresolvable("has too many links")),
            Ok(target) => {
                self.links += 1;
                self.here.pop();
                if target.is_absolute() {
                    self.here.push("/");
                }
                self.ahead.extend(names(&target).rev().map(|name| Cow::Owned(name.to_owned())));
                Ok(())
            }
            // It exists, and is no link.
            Err(ErrorKind::InvalidInput) => Ok(()),
            // The agent runs as the same user, so it gets no further either.
            Err(ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::PermissionDenied) => {
                self.missing = 1;
                Ok(())
            }
            Err(_) => Err(Fault::Unresolvable("cannot be looked up")),
        }
    }
}

fn names(path: &Path) -> impl DoubleEndedIterator<Item = &OsStr> {
    let names = path.as_os_str().as_bytes().split(|byte| *byte == b'/');
    names.filter(|name| !matches!(name, [] | [b'.'])).map(OsStr::from_bytes)
}

pub(super) fn climbs(path: &Path) -> bool {
    names(path).any(|name| name == "..")
}

/// An absolute path with `.` and `..` resolved as text, as Node's `path.resolve` does.
pub fn normalise(path: &Path) -> PathBuf {
    let mut normal = PathBuf::with_capacity(path.as_os_str().len());
    for component in path.components() {
        if component == Component::ParentDir {
            normal.pop();
        } else {
            normal.push(component);
        }
    }
    normal
}

/// Whether `path` is `folder` or lies under it, by whole names. Both must be normal already, which
/// makes this many times quicker than [`Path::starts_with`].
pub(super) fn within(path: &Path, folder: &Path) -> bool {
    let folder = folder.as_os_str().as_bytes();
    let rest = path.as_os_str().as_bytes().strip_prefix(folder);
    rest.is_some_and(|rest| matches!(rest, [] | [b'/', ..]) || folder == b"/")
}
