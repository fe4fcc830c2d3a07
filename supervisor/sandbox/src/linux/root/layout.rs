//! What the new root has at each path.

use std::collections::BTreeMap;
use std::path::Path;

use libc::{MOUNT_ATTR_NOEXEC, MOUNT_ATTR_RDONLY};
use oqx_policy::boundary::{Access, Room, Rooms};

use crate::plan::Plan;
use crate::platform::room::{controlling_terminal, stores};
use crate::resolve::is_under;

const STREAM_LINKS: [(&str, &str); 4] = [
    ("/dev/fd", "/proc/self/fd"),
    ("/dev/stdin", "/proc/self/fd/0"),
    ("/dev/stdout", "/proc/self/fd/1"),
    ("/dev/stderr", "/proc/self/fd/2"),
];

/// Sorted, so that a folder comes just before all that is under it.
pub(super) type Layout<'a> = BTreeMap<&'a Path, Entry<'a>>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Entry<'a> {
    /// An outside file or folder, with these `MOUNT_ATTR_` restrictions.
    Outside {
        source: &'a Path,
        restrictions: u64,
        is_folder: bool,
    },
    Link(&'a Path),
    Folder,
    /// An empty folder that can be written to.
    Store,
    /// Likewise, but it starts as a copy of the outside folder.
    Temporary,
    /// A folder in a store, on the way to a grant or the working folder. It can only be passed
    /// through: it stands for an outside folder, and must not seem empty or take files.
    Way,
    /// A new set of ptys.
    Terminals,
}

/// The canaries' files are the caller's to add.
pub(super) fn layout(plan: &Plan, room: Rooms) -> Layout<'_> {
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
        let (source, is_folder) = (grant.real.as_path(), grant.is_folder);
        entries.insert(source, Entry::Outside { source, restrictions, is_folder });
    }
    entries.retain(|path, _| {
        !path.starts_with("/proc") && path.parent().is_some() && !is_under(path, &plan.shown)
    });
    entries.insert(Path::new("/proc"), Entry::Folder);
    add_room(&mut entries, plan, room);
    entries
}

fn add_room<'a>(entries: &mut Layout<'a>, plan: &'a Plan, room: Rooms) {
    if room.has(Room::Quota) {
        entries.extend(plan.temporary.iter().map(|it| (it.real.as_path(), Entry::Temporary)));
    }
    for store in stores(room) {
        let within = entries.keys().copied().filter(|path| is_under(path, store));
        let ways = within.flat_map(|path| path.ancestors().take_while(|way| *way != store));
        for way in ways.collect::<Vec<_>>() {
            if entries.get(way).is_none_or(|entry| *entry == Entry::Folder) {
                entries.insert(way, Entry::Way);
            }
        }
        entries.insert(store, Entry::Store);
    }
    if let Some(terminals) = Room::Ptys.folder().filter(|_| room.has(Room::Ptys)) {
        if let Some(source) = controlling_terminal() {
            let restrictions = MOUNT_ATTR_RDONLY;
            entries.insert(source, Entry::Outside { source, restrictions, is_folder: false });
        }
        entries.insert(Path::new("/dev/ptmx"), Entry::Link(Path::new("pts/ptmx")));
        entries.insert(terminals, Entry::Terminals);
    }
}

/// A read grant is not `noexec`, since libraries are loaded from there in the base layer too.
fn restrictions(access: Access) -> u64 {
    match (access.writes(), access.executes()) {
        (true, true) => 0,
        (true, false) => MOUNT_ATTR_NOEXEC,
        (false, true | false) => MOUNT_ATTR_RDONLY,
    }
}
