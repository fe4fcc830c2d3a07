//! Which of the room that a policy asks for fits around its grants.
//!
//! Landlock's rights flow down into whatever is mounted under a folder. So a grant under a private
//! folder gains all that the folder allows, but for what its own mount forbids.

use std::path::Path;

use oqx_policy::boundary::{Access, Enforcement, Gap, Layer, Reported, Room, Rooms, Stack};

use crate::plan::Plan;
use crate::resolve::{Resolved, is_under};

/// The kinds that are a folder for files.
const STORES: [Room; 2] = [Room::Tmp, Room::Shm];

/// The private folders for files, with this room.
pub(super) fn stores(room: Rooms) -> impl Iterator<Item = &'static Path> {
    STORES.into_iter().filter(move |kind| room.has(*kind)).filter_map(Room::folder)
}

/// The device that stands for whichever terminal controls the process, if the host has it.
pub(super) fn controlling_terminal() -> Option<&'static Path> {
    Some(Path::new("/dev/tty")).filter(|device| device.exists())
}

impl Plan {
    /// The room that a launch with these layers gives.
    pub(crate) fn given(&self, stack: &Stack) -> Rooms {
        stack.gives(self.room).iter().filter(|kind| self.obstacle(*kind, stack).is_none()).collect()
    }

    /// What these layers supply to this plan.
    pub(super) fn enforcement(&self, stack: &Stack) -> Enforcement {
        let mut enforcement = stack.enforcement();
        for kind in stack.gives(self.room).iter() {
            enforcement.room.extend(self.obstacle(kind, stack).map(|gap| (kind, Err(gap))));
        }
        enforcement
    }

    /// Whether any private folder of this room is [guarded](Self::guard_of).
    pub(super) fn has_guarded_store(&self, room: Rooms) -> bool {
        stores(room).any(|store| self.guard_of(store).is_some())
    }

    /// A grant under this private folder that may not be written to. Its mount is read-only, which
    /// would not keep a FIFO in it from being written. So Landlock lets no file of such a folder be
    /// opened for writing, and the broker opens those that really are private.
    pub(super) fn guard_of(&self, store: &Path) -> Option<&Path> {
        let mut paths = self.own_grants().map(|(grant, _)| grant.real.as_path());
        paths.find(|path| is_under(path, store) && !self.lets_change(path))
    }

    /// Whether a writable grant covers this path, which is free of links.
    pub(super) fn lets_change(&self, real: &Path) -> bool {
        self.grants.iter().any(|(grant, access)| access.writes() && is_under(real, &grant.real))
    }

    /// Whether this grant is for the program's own use, and not of files that others use too.
    pub(super) fn is_scratch(&self, (grant, access): &(Resolved, Access)) -> bool {
        *access == Access::Scratch || self.temporary.iter().any(|it| it.real == grant.real)
    }

    /// Whether this is a temporary folder of which the program gets a private copy.
    pub(super) fn is_copied(&self, grant: &Resolved, room: Rooms) -> bool {
        room.has(Room::Quota) && self.temporary.iter().any(|it| it.real == grant.real)
    }

    /// Whether the trace is there to explain a failure, and not to catch an attempt.
    pub(super) fn hears_refusals(&self) -> bool {
        self.watch.is_some_and(|watch| watch.reports(false) == Reported::Ungranted)
    }

    /// All but the canaries' grant, which is mounted elsewhere.
    fn own_grants(&self) -> impl Iterator<Item = &(Resolved, Access)> {
        self.grants.iter().filter(|(grant, _)| !is_under(&grant.real, &self.shown))
    }

    fn obstacle(&self, kind: Room, stack: &Stack) -> Option<Gap> {
        match kind.folder() {
            Some(store) if STORES.contains(&kind) => self.obstacle_to_store(store, stack),
            Some(terminals) => self.obstacle_to_ptys(terminals),
            None if kind == Room::Quota && self.temporary.is_empty() => {
                Some(Gap::new("the policy has no temporary folder", "name one"))
            }
            None if kind == Room::Sockets => self.obstacle_to_sockets(stack),
            None if kind == Room::Proc && self.grants_all_of(Path::new("/proc")) => {
                Some(Gap::new("all of /proc is granted", "grant only what is needed of it"))
            }
            None if kind == Room::Memory && self.limits.total_memory.is_none() => {
                Some(Gap::new("the policy sets no total", "set one"))
            }
            None => None,
        }
    }

    fn grants_all_of(&self, folder: &Path) -> bool {
        self.own_grants().any(|(grant, _)| is_under(folder, &grant.real))
    }

    fn obstacle_to_sockets(&self, stack: &Stack) -> Option<Gap> {
        if !self.grants.iter().any(|grant| self.is_scratch(grant)) {
            Some(Gap::new("the policy has no scratch or temporary folder", "name one"))
        } else if stack.has(Layer::Namespaces) && !self.room.has(Room::Loopback) {
            // The broker cannot bind by a path that only the new root has.
            Some(Gap::new("with namespaces they need a loopback too", "ask for one"))
        } else {
            None
        }
    }

    fn obstacle_to_store(&self, store: &Path, stack: &Stack) -> Option<Gap> {
        let ways = || self.own_grants().map(|(grant, _)| grant).chain([&self.folder]);
        let name = store.display();
        if self.grants_all_of(store) {
            Some(Gap::new(format!("the host's {name} is granted"), "grant only a folder in it"))
        } else if self.folder.real == store {
            // What the program left in its working folder would be lost without a word.
            Some(Gap::new(format!("{name} is the working folder"), "start in a folder under it"))
        } else if ways().flat_map(|way| &way.links).any(|link| link.path == store) {
            let cause = format!("a path of the policy leads through {name}, which is a link");
            Some(Gap::new(cause, "name that path without the link"))
        } else if !stack.has(Layer::Broker) {
            let grant = self.guard_of(store)?;
            let cause = format!("with no broker, {grant:?} would not stay read-only under it");
            Some(Gap::new(cause, format!("move that out of {name}")))
        } else {
            None
        }
    }

    fn obstacle_to_ptys(&self, terminals: &Path) -> Option<Gap> {
        let is_terminal = |path: &Path| {
            let name = path.as_os_str().as_encoded_bytes();
            is_under(terminals, path)
                || name.starts_with(b"/dev/pt")
                || name.starts_with(b"/dev/tty")
        };
        let (grant, _) = self.own_grants().find(|(grant, _)| is_terminal(&grant.real))?;
        let cause = format!("{:?} grants terminals of the host", grant.real);
        Some(Gap::new(cause, "leave that grant out"))
    }
}
