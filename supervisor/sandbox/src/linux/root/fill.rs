//! Makes a [`Layout`] under the working folder.
//!
//! The private folders are parts of the root's own file system, mounted once more so that they stay
//! writable. That gives them one total, and costs less than a file system for each.

use std::fs::{self, Permissions};
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use libc::{MOUNT_ATTR_NOSUID, MOUNT_ATTR_RDONLY};
use nix::mount::{MsFlags, mount};
use nix::sys::stat::{Mode, SFlag, mknod};

use super::layout::{Entry, Layout};
use crate::resolve::{is_under, open_resolved};
use crate::step::{At, Failure, NamespaceStep, Quoted};
use crate::sys;

/// All sets of ptys draw on the host's one allowance, which is usually 4,096.
const TERMINALS: &str = "newinstance,ptmxmode=0666,mode=0600,max=256";

/// Nothing is mounted until all is created, so nothing is ever created outside. `is_private` is
/// false only under sabotage, which shares the host's folders in the place of the room.
pub(super) fn fill(layout: &Layout, is_private: bool) -> Result<(), Failure> {
    let mut mounts = Vec::new();
    let mut around: Vec<(&Path, Entry)> = Vec::new();
    for (&path, &entry) in layout {
        around.retain(|(outer, _)| is_under(path, outer));
        let outer = around.last().map(|(_, outer)| *outer);
        let needs_mount = needs_mount(entry, outer);
        if needs_place(entry, outer) {
            create(path, entry).at(NamespaceStep::Make(Quoted::new(path)))?;
        }
        if needs_mount {
            mounts.extend(source(path, entry, is_private)?.map(|source| (path, source)));
        }
        if needs_mount || entry == Entry::Temporary {
            around.push((path, entry));
        }
    }
    mounts.into_iter().try_for_each(|(path, source)| attach(path, source))
}

/// What is to be mounted at a path.
enum Source<'a> {
    /// An outside path, with restrictions. There may be more of these than descriptors.
    Outside(&'a Path, u64),
    /// A part of the root, copied before any other mount could cover it.
    Own(OwnedFd),
    Terminals,
}

fn place(path: &Path) -> &Path {
    path.strip_prefix("/").unwrap_or(path)
}

/// An outside folder, or a copy of one, already has all that is under it.
fn needs_place(entry: Entry, outer: Option<Entry>) -> bool {
    match outer {
        // It is made under the outside folder's mount, and mounted over that.
        Some(Entry::Outside { .. }) => entry == Entry::Temporary,
        Some(Entry::Temporary) => false,
        Some(Entry::Link(_) | Entry::Folder | Entry::Store | Entry::Way | Entry::Terminals)
        | None => true,
    }
}

fn needs_mount(entry: Entry, outer: Option<Entry>) -> bool {
    match (entry, outer) {
        (Entry::Outside { restrictions, .. }, Some(Entry::Outside { restrictions: outer, .. })) => {
            outer & !restrictions != 0
        }
        (Entry::Temporary, Some(Entry::Store | Entry::Temporary)) => false,
        (Entry::Outside { .. } | Entry::Store | Entry::Temporary | Entry::Terminals, _) => true,
        (Entry::Way, _) => outer == Some(Entry::Store),
        (Entry::Link(_) | Entry::Folder, _) => false,
    }
}

fn source<'a>(
    path: &'a Path,
    entry: Entry<'a>,
    is_private: bool,
) -> Result<Option<Source<'a>>, Failure> {
    Ok(Some(match entry {
        Entry::Outside { source, restrictions, .. } => Source::Outside(source, restrictions),
        Entry::Store | Entry::Temporary | Entry::Terminals if !is_private => {
            Source::Outside(path, 0)
        }
        Entry::Store | Entry::Temporary => Source::Own(copy_mounts(place(path), 0)?),
        Entry::Way => Source::Own(copy_mounts(place(path), MOUNT_ATTR_RDONLY)?),
        Entry::Terminals => Source::Terminals,
        Entry::Link(_) | Entry::Folder => return Ok(None),
    }))
}

fn copy_mounts(source: &Path, restrictions: u64) -> Result<OwnedFd, Failure> {
    let opened = open_resolved(source).at(NamespaceStep::OpenGrant(Quoted::new(source)))?;
    sys::linux::copy_mounts(opened.as_fd(), restrictions | MOUNT_ATTR_NOSUID)
        .at(NamespaceStep::Mount(Quoted::new(source)))
}

fn attach(path: &Path, source: Source) -> Result<(), Failure> {
    let tree = match source {
        Source::Outside(source, restrictions) => copy_mounts(source, restrictions)?,
        Source::Own(tree) => tree,
        Source::Terminals => {
            // A host with no ptys must not lose its namespaces. The canary will find that it has none.
            let inert = MsFlags::MS_NOSUID | MsFlags::MS_NOEXEC;
            let _ = mount(Some("devpts"), place(path), Some("devpts"), inert, Some(TERMINALS));
            return Ok(());
        }
    };
    sys::linux::attach_mounts(tree.as_fd(), place(path)).at(NamespaceStep::Mount(Quoted::new(path)))
}

fn create(path: &Path, entry: Entry) -> io::Result<()> {
    let place = place(path);
    let folder = |mode| {
        fs::create_dir(place)?;
        fs::set_permissions(place, Permissions::from_mode(mode))
    };
    let make = || match entry {
        Entry::Outside { is_folder: false, .. } => {
            Ok(mknod(place, SFlag::S_IFREG, Mode::empty(), 0)?)
        }
        Entry::Outside { .. } | Entry::Folder | Entry::Terminals => fs::create_dir(place),
        Entry::Link(target) => symlink(target, place),
        Entry::Store => folder(0o1777),
        Entry::Way => folder(0o111),
        Entry::Temporary => copy(path, place),
    };
    make().or_else(|_| place.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| make()))
}

/// Links are copied as links. What is neither that, a file nor a folder would lead outside.
fn copy(from: &Path, to: &Path) -> io::Result<()> {
    let original = from.symlink_metadata()?;
    if original.is_symlink() {
        symlink(fs::read_link(from)?, to)
    } else if original.is_file() {
        fs::copy(from, to).map(drop)
    } else if original.is_dir() {
        fs::create_dir(to)?;
        for child in fs::read_dir(from)? {
            let name = child?.file_name();
            copy(&from.join(&name), &to.join(&name))?;
        }
        fs::set_permissions(to, original.permissions())
    } else {
        Ok(())
    }
}
