//! Uncommitted work as a listing: the index, with files from the work tree laid over it.

mod files;
mod filters;
mod hashing;
mod index;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::thread;

use bstr::ByteSlice;

pub(crate) use files::special_files;
use files::{IsDirty, Wanted};
use index::{Shielded, Tracked};

use crate::git::{Blob, Git};
use crate::listing::{Item, Listing, Source, check_count};
use crate::reader::{Measured, Reader, check_total};
use crate::{Error, RepoPath, Repository, Staging, Step};

/// Submodules inside submodules are searched for uncommitted work down to here.
const DEEPEST: u8 = 4;
const LS_FILES: [&str; 3] = ["ls-files", "-z", "--full-name"];
const UNTRACKED: [&str; 2] = ["--others", "--exclude-standard"];

/// A new side that is not a commit.
#[derive(Clone, Copy)]
pub(crate) enum Work<'a> {
    Tree,
    /// The index, once these steps are taken.
    Index(&'a [Step]),
}

impl Work<'_> {
    pub(crate) fn list(self, repo: &Repository) -> Result<Listing, Error> {
        match self {
            Self::Tree => everything(repo, 0),
            Self::Index(steps) => staged(repo, steps),
        }
    }
}

/// What `git add --all` would leave in the index. `depth` counts the submodules that this
/// repository is inside.
fn everything(repo: &Repository, depth: u8) -> Result<Listing, Error> {
    let Shielded { repo, .. } = &Shielded::new(repo)?;
    let (index, untracked) = thread::scope(|threads| {
        let untracked = threads.spawn(|| names(&repo.git, &[&LS_FILES[..], &UNTRACKED].concat()));
        (index::read(repo), untracked.join().expect("listing does not panic"))
    });
    let (index, untracked) = (index?, untracked?);
    let tracked = index.iter().map(|entry| Wanted::new(&entry.item.path, Some(entry)));
    // A file that was staged between the two listings is in both.
    let untracked = untracked.iter().filter(|path| find(&index, path).is_none());
    let untracked = untracked.filter(|path| !repo.outputs.iter().any(|it| it == path.as_path()));
    let wanted = tracked.chain(untracked.map(|path| Wanted::new(path, None)));
    let search: IsDirty<'_> = &|git, head| is_dirty(git, head, depth + 1);
    let search = (depth < DEEPEST).then_some(search);
    let listing = Listing::new(files::read(repo, &wanted.collect::<Vec<_>>(), search)?)?;
    let staged = index.iter().filter(|entry| !entry.is_unmerged() && !entry.is_only_intended());
    Ok(listing.over(staged.map(|entry| &entry.item)))
}

fn is_dirty(git: Git, head: Option<&str>, depth: u8) -> Result<bool, Error> {
    let repo = Repository::locate(git)?;
    let (before, after) = (Listing::of_tree(&repo.git, head)?, everything(&repo, depth)?);
    Ok(before.pairs(&after).any(|pair| pair.differs()))
}

/// What a commit would hold after these steps.
fn staged(repo: &Repository, steps: &[Step]) -> Result<Listing, Error> {
    let Shielded { repo, .. } = &Shielded::new(repo)?;
    let index = index::read(repo)?;
    let mut known: BTreeMap<_, _> =
        index.iter().map(|entry| (entry.item.path.clone(), Version::Index(entry))).collect();
    for step in steps {
        take_step(repo, step, &mut known)?;
    }
    let (mut items, mut wanted) = (Vec::new(), Vec::new());
    for (path, version) in &known {
        match version {
            Version::Index(entry) if entry.is_unmerged() => {
                return Err(Error::Unmerged(path.for_message()));
            }
            Version::Index(entry) if entry.is_only_intended() => {}
            Version::Index(entry) => items.push(entry.item.clone()),
            Version::Head(item) => items.push(item.clone()),
            &Version::WorkTree { is_named } => {
                wanted.push(Wanted { path, tracked: find(&index, path), is_named })
            }
        }
    }
    let added = files::read(repo, &wanted, None)?;
    // Adding `a/b` replaces a file named `a`.
    let folders: BTreeSet<_> = added.iter().flat_map(|item| item.path.folders()).collect();
    items.retain(|item| !folders.contains(item.path.as_bytes()));
    items.extend(added);
    for step in steps.iter().filter(|step| step.staging == Staging::Move) {
        rename(repo, step, &mut items)?;
    }
    Listing::new(items)
}

fn rename(repo: &Repository, step: &Step, items: &mut [Item]) -> Result<(), Error> {
    let [from, to] = &step.pathspecs[..] else { return Ok(()) };
    let mut reader = Reader::new(repo);
    let mut held = 0;
    for item in items {
        let Ok(rest) = item.path.as_path().strip_prefix(from) else { continue };
        let path: PathBuf = Path::new(to).iter().chain(rest).collect();
        // Its content is not under the new name yet.
        if let Source::Work { size, .. } = item.source {
            held += size;
            check_total(held)?;
            item.source = match reader.read(Measured { item, size: Some(size) })? {
                Ok(Blob::Whole(bytes)) => Source::Held(bytes.into()),
                Ok(Blob::Head(bytes)) => Source::Oversized(bytes.into()),
                Err(_) => Source::Unreadable,
            };
        }
        item.path = RepoPath::new(path.as_os_str().as_encoded_bytes());
    }
    Ok(())
}

/// Which version of a path would be committed.
enum Version<'a> {
    Index(&'a Tracked),
    Head(Item),
    WorkTree { is_named: bool },
}

fn take_step(
    repo: &Repository,
    step: &Step,
    known: &mut BTreeMap<RepoPath, Version<'_>>,
) -> Result<(), Error> {
    let mut git = repo.git.clone();
    if !step.pathspecs.is_empty() {
        git.dir = git.dir.join(&step.dir);
    }
    let matching = |options: &[&str]| {
        let options = LS_FILES.iter().chain(options).chain(&["--cached", "--"]);
        let pathspecs = step.pathspecs.iter().map(AsRef::as_ref);
        names(&git, &options.map(OsStr::new).chain(pathspecs).collect::<Vec<_>>())
    };
    let from_work_tree =
        |path| (path, Version::WorkTree { is_named: step.staging == Staging::Only });
    match step.staging {
        Staging::Update => {
            let tracked = matching(&[])?.into_iter().filter(|path| known.contains_key(path));
            let tracked: Vec<_> = tracked.map(from_work_tree).collect();
            known.extend(tracked);
        }
        Staging::Add => known.extend(matching(&UNTRACKED)?.into_iter().map(from_work_tree)),
        Staging::ForceAdd => known.extend(matching(&["--others"])?.into_iter().map(from_work_tree)),
        Staging::Remove => matching(&[])?.iter().for_each(|path| _ = known.remove(path)),
        Staging::Move => {}
        Staging::Only => {
            let head = git.resolve("HEAD", "commit")?;
            let with_head = head.as_ref().map(|head| format!("--with-tree={head}"));
            let mut chosen = matching(with_head.as_deref().as_slice())?;
            // An earlier step may have added a file that the index does not have yet.
            let others = matching(&["--others"])?.into_iter();
            chosen.extend(others.filter(|path| known.contains_key(path)));
            let head = Listing::of_tree(&git, head.as_deref())?;
            let items = head.items().iter();
            *known = items.map(|item| (item.path.clone(), Version::Head(item.clone()))).collect();
            known.extend(chosen.into_iter().map(from_work_tree));
        }
    }
    Ok(())
}

/// The paths that git lists. A repository inside this one comes with a `/`, which is dropped.
fn names(git: &Git, args: &[impl AsRef<OsStr>]) -> Result<Vec<RepoPath>, Error> {
    let mut process = git.start(args)?;
    let (mut paths, mut record) = (Vec::new(), Vec::new());
    while process.record(0, &mut record)? {
        paths.push(RepoPath::new(record.trim_end_with(|end| end == '/')));
        check_count(paths.len())?;
    }
    process.output().map(|_| paths)
}

fn find<'a>(index: &'a [Tracked], path: &RepoPath) -> Option<&'a Tracked> {
    index.binary_search_by(|entry| entry.item.path.cmp(path)).ok().map(|at| &index[at])
}
