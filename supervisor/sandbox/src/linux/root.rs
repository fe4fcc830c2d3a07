//! A new root that holds the grants, at their own paths, and nothing else.

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::os::fd::AsFd;
use std::os::unix::fs::symlink;
use std::path::Path;

use libc::{MOUNT_ATTR_NOEXEC, MOUNT_ATTR_NOSUID, MOUNT_ATTR_RDONLY};
use nix::mount::{MsFlags, mount};
use nix::sys::stat::{Mode, SFlag, mknod};
use nix::unistd::{chdir, chroot};
use oqx_policy::boundary::Access;

use crate::plan::Brief;
use crate::resolve::{is_under, open_resolved};
use crate::step::{At, Failure, NamespaceStep, Quoted};
use crate::sys;

const STREAM_LINKS: [(&str, &str); 4] = [
    ("/dev/fd", "/proc/self/fd"),
    ("/dev/stdin", "/proc/self/fd/0"),
    ("/dev/stdout", "/proc/self/fd/1"),
    ("/dev/stderr", "/proc/self/fd/2"),
];
const NONE: Option<&str> = None;
const INERT: MsFlags = MsFlags::MS_NOSUID.union(MsFlags::MS_NODEV).union(MsFlags::MS_NOEXEC);

/// What the new root has at one path.
enum Entry<'a> {
    /// The outside file or folder, with these `MOUNT_ATTR_` restrictions.
    Mount {
        restrictions: u64,
        is_folder: bool,
    },
    Link(&'a Path),
    Folder,
}

/// Makes an empty root the working folder. It lies over a folder of the probe's, so that it hides
/// nothing that is granted.
pub(super) fn begin(brief: &Brief) -> Result<(), Failure> {
    let site = brief.scene.targets.site();
    mount(Some("oqx"), &site, Some("tmpfs"), INERT, Some("mode=755"))
        .and_then(|()| chdir(&site))
        .at(NamespaceStep::MountRoot)
}

/// Fills the working folder, and puts it over the old root.
pub(super) fn build(brief: &Brief, broker: bool) -> Result<(), Failure> {
    let shown = brief.scene.targets.shown();
    let mut entries = entries(brief);
    // With a broker the canaries test that; without one, read-only mounts stand in for it.
    let restrictions = if broker { 0 } else { MOUNT_ATTR_RDONLY };
    entries.insert(&shown, Entry::Mount { restrictions, is_folder: true });
    fill(&entries)?;
    // Programs find themselves and their descriptors here. Landlock keeps it unreadable.
    let sealed = INERT | MsFlags::MS_RDONLY;
    mount(Some("proc"), "proc", Some("proc"), sealed, NONE).at(NamespaceStep::MountProc)?;
    mount(NONE, ".", NONE, MsFlags::MS_REMOUNT | MsFlags::MS_BIND | sealed, NONE)
        .and_then(|()| mount(Some("."), "/", NONE, MsFlags::MS_MOVE, NONE))
        .at(NamespaceStep::PlaceRoot)
}

/// Not `pivot_root`, which fails on an initial RAM disk and waits for the old root to go. Leaving
/// a `chroot` takes a capability, and a call that the filter refuses.
pub(super) fn enter() -> Result<(), Failure> {
    chroot(".").at(NamespaceStep::EnterRoot)
}

/// Sorted, so that a folder comes just before all that is under it.
fn entries(brief: &Brief) -> BTreeMap<&Path, Entry<'_>> {
    let plan = &brief.plan;
    let mut entries = BTreeMap::from([(plan.folder.real.as_path(), Entry::Folder)]);
    let ways = plan.grants.iter().map(|(grant, _)| grant).chain([&plan.folder]);
    let detours = ways.clone().flat_map(|way| &way.detours);
    entries.extend(detours.map(|detour| (detour.0.as_path(), Entry::Folder)));
    let links = ways.flat_map(|way| &way.links).map(|link| (&*link.path, &*link.target));
    let streams = STREAM_LINKS.map(|(path, target)| (Path::new(path), Path::new(target)));
    entries.extend(links.chain(streams).map(|(path, target)| (path, Entry::Link(target))));
    for (grant, access) in &plan.grants {
        // Grants add up, so only what all of a path's grants restrict is restricted.
        let covering = plan.grants.iter().filter(|(other, _)| is_under(&grant.real, &other.real));
        let restrictions =
            covering.fold(restrictions(*access), |all, (_, it)| all & restrictions(*it));
        entries.insert(&grant.real, Entry::Mount { restrictions, is_folder: grant.is_folder });
    }
    entries.retain(|path, _| !path.starts_with("/proc") && path.parent().is_some());
    entries.insert(Path::new("/proc"), Entry::Folder);
    entries
}

/// A read grant is not `noexec`, since libraries are loaded from there in the base layer too.
fn restrictions(access: Access) -> u64 {
    match (access.writes(), access.executes()) {
        (true, true) => 0,
        (true, false) => MOUNT_ATTR_NOEXEC,
        (false, true | false) => MOUNT_ATTR_RDONLY,
    }
}

/// Makes the entries under the working folder. Nothing is ever created inside a mount.
fn fill(entries: &BTreeMap<&Path, Entry>) -> Result<(), Failure> {
    let mut around: Vec<(&Path, u64)> = Vec::new();
    for (&path, entry) in entries {
        around.retain(|(mount, _)| path.starts_with(mount));
        let place = path.strip_prefix("/").unwrap_or(path);
        if around.is_empty() {
            create(place, entry).at(NamespaceStep::Make(Quoted::new(path)))?;
        }
        if let Entry::Mount { restrictions, .. } = *entry
            && around.last().is_none_or(|(_, outer)| outer & !restrictions != 0)
        {
            let attributes = restrictions | MOUNT_ATTR_NOSUID;
            let opened = open_resolved(path).at(NamespaceStep::OpenGrant(Quoted::new(path)))?;
            sys::linux::copy_mounts(opened.as_fd(), attributes)
                .and_then(|tree| sys::linux::attach_mounts(tree.as_fd(), place))
                .at(NamespaceStep::Mount(Quoted::new(path)))?;
            around.push((path, restrictions));
        }
    }
    Ok(())
}

fn create(place: &Path, entry: &Entry) -> io::Result<()> {
    let make = || match entry {
        Entry::Mount { is_folder: false, .. } => {
            Ok(mknod(place, SFlag::S_IFREG, Mode::empty(), 0)?)
        }
        Entry::Mount { .. } | Entry::Folder => fs::create_dir(place),
        Entry::Link(target) => symlink(target, place),
    };
    make().or_else(|_| place.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| make()))
}
