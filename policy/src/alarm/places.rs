//! The parts of the file system that the alarm knows, and the folders on the way to them.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{self, Path, PathBuf};

use super::walk::{Guide, Step, Walk, normalise, within};

/// What programs may do in a place. Of two entries for one path, the later variant holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Place {
    /// Nothing, though it lies inside a readable place.
    Private,
    /// Read. Its links are the administrator's.
    Read,
    /// Read. Its links came with the repository.
    Root,
    /// Read and change. Its links may be the agent's.
    Write,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Places {
    /// Longest path first, so that the first match is the most specific.
    places: Vec<(PathBuf, Place)>,
    program_folders: Vec<PathBuf>,
    /// Folders that programs list unasked, such as the one that a Python script is in.
    listed: Vec<PathBuf>,
    /// Paths, and names in any passage, under which nothing trips.
    quiet: Vec<PathBuf>,
    /// Every folder and link that leads to a place, and the places themselves.
    passages: BTreeSet<OsString>,
    /// The passages that are links.
    links: BTreeSet<OsString>,
}

impl Places {
    /// Adds a place, and returns its path with links resolved.
    pub(super) fn add(&mut self, path: &Path, kind: Place) -> PathBuf {
        let real = self.add_passages(path);
        self.places.push((real.clone(), kind));
        self.places.sort_by_key(|(path, kind)| std::cmp::Reverse((path.as_os_str().len(), *kind)));
        real
    }

    pub(super) fn add_readable(&mut self, path: &Path) {
        let real = self.add(path, Place::Read);
        self.listed.extend(real.parent().filter(|_| real.is_file()).map(Path::to_owned));
    }

    pub(super) fn add_listed(&mut self, folder: &Path) {
        let real = self.add_passages(folder);
        self.listed.push(real);
    }

    pub(super) fn add_quiet(&mut self, path: &Path) {
        let path = if path.is_absolute() { self.add_passages(path) } else { path.to_owned() };
        self.quiet.push(path);
    }

    pub(super) fn add_program_folder(&mut self, path: &Path) {
        let real = self.add_passages(path);
        self.program_folders.push(real);
    }

    pub(super) fn add_passages(&mut self, path: &Path) -> PathBuf {
        // A path that cannot be resolved is kept as a relative one, which nothing lies under.
        let unresolved = || Path::new(".").join(path.strip_prefix("/").unwrap_or(path));
        let Ok(absolute) = path::absolute(path) else { return unresolved() };
        self.passages.insert("/".into());
        let mut record = |here: &mut PathBuf, _| {
            if is_proc(here) {
                return Step::Outside;
            }
            self.passages.insert(here.clone().into());
            if here.is_symlink() {
                self.links.insert(here.clone().into());
            }
            Step::Look
        };
        let real = Walk::new(&absolute).and_then(|walk| walk.finish(&mut record));
        real.map_or_else(|_| unresolved(), |real| normalise(&real))
    }

    pub(super) fn kind_of(&self, path: &Path) -> Option<Place> {
        self.places.iter().find(|(place, _)| within(path, place)).map(|(_, kind)| *kind)
    }

    pub(super) fn is_writable(&self, path: &Path) -> bool {
        self.places.iter().any(|(place, kind)| *kind == Place::Write && within(path, place))
    }

    fn holds_untrusted_links(&self, path: &Path) -> bool {
        self.places.iter().any(|(place, kind)| *kind >= Place::Root && within(path, place))
    }

    pub(super) fn is_passage(&self, path: &Path) -> bool {
        self.passages.contains(path.as_os_str())
    }

    pub(super) fn is_listed_unasked(&self, path: &Path) -> bool {
        self.listed.iter().any(|folder| folder == path)
    }

    pub(super) fn is_quiet(&self, path: &Path) -> bool {
        self.quiet.iter().any(|name| match name == "." {
            true => self.is_passage(path),
            false => path.ancestors().any(|start| self.is_in_a_passage(start, name)),
        })
    }

    /// Whether `path` is `name`, taken from some passage. An absolute name is taken as it is.
    pub(super) fn is_in_a_passage(&self, path: &Path, name: &Path) -> bool {
        let folder = || path.ancestors().nth(name.components().count());
        path == name || path.ends_with(name) && folder().is_some_and(|it| self.is_passage(it))
    }

    pub(super) fn is_program_folder(&self, path: &Path) -> bool {
        self.program_folders.iter().any(|folder| folder == path)
    }

    /// Steers a walk: it follows links where the alarm knows its way, and stops at the edge.
    pub(super) fn guide(&self, root: &Path) -> impl Guide {
        move |here: &mut PathBuf, last: bool| {
            // Nearly every step is on the way to the root or under it, and needs no table.
            if within(root, here) {
                return Step::Pass;
            } else if within(here, root) && !is_proc(here) {
                return Step::Look;
            }
            self.step(here, last).unwrap_or_else(|| match self.other_case(here) {
                Some(known) => {
                    *here = known;
                    self.step(here, last).unwrap_or(Step::Outside)
                }
                None => Step::Outside,
            })
        }
    }

    fn step(&self, here: &Path, last: bool) -> Option<Step> {
        if is_proc(here) {
            return Some(Step::Outside);
        }
        if self.is_passage(here) {
            let is_link = self.links.contains(here.as_os_str());
            return Some(if is_link { Step::Look } else { Step::Pass });
        }
        match self.kind_of(here)? {
            Place::Private => Some(Step::Outside),
            // Opening `/etc/resolv.conf` is innocent, wherever the administrator has pointed it.
            Place::Read if last && !self.holds_untrusted_links(here) => Some(Step::Pass),
            Place::Read | Place::Root | Place::Write => Some(Step::Look),
        }
    }

    /// The known spelling of `path`, if the file system takes both for the same file.
    fn other_case(&self, path: &Path) -> Option<PathBuf> {
        let folded = |path: &Path| path.to_string_lossy().to_lowercase();
        let identity = |path| fs::symlink_metadata(path).ok().map(|meta| (meta.dev(), meta.ino()));
        let (parent, wanted) = (path.parent(), folded(path));
        let alike = |known: &&Path| known.parent() == parent && folded(known) == wanted;
        let mut candidates = self.passages.iter().map(Path::new).filter(alike);
        let same = |known| identity(known).is_some_and(|known| Some(known) == identity(path));
        candidates.find(|known| same(known)).map(Path::to_owned)
    }
}

/// The links in `/proc` mean something else to each process, so they are never followed from here.
fn is_proc(path: &Path) -> bool {
    within(path, Path::new("/proc"))
}
