//! Things that a confined program can be given of its own, so that ordinary tools work.

use std::fmt;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{Canary, Gap};

/// Something private to one confined process tree. None of them weakens a guarantee.
///
/// ```
/// use oqx_policy::boundary::{Policy, Room};
///
/// let policy = Policy::new().room(Room::Loopback);
/// assert!(policy.rooms().has(Room::Loopback) && !policy.rooms().has(Room::Ptys));
/// assert!(policy.all_room().rooms().has(Room::Ptys));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Room {
    /// A `/tmp` that holds only the way to the grants under it, and that is gone afterwards.
    /// Programs can be started from it, and so from a read grant under it too. A scratch folder
    /// under it can hold symbolic links.
    Tmp,
    /// Likewise a `/dev/shm`, for shared memory and named semaphores.
    Shm,
    /// Its [temporary](super::Policy::temporary) folders share the total of `/tmp` and `/dev/shm`,
    /// and take no disk space.
    Quota,
    /// A loopback network on which it can listen, and reach only itself.
    Loopback,
    /// New pseudo-terminals.
    Ptys,
    /// Unix sockets in its scratch, temporary and private folders. Where there are namespaces, it
    /// needs `Loopback` too.
    Sockets,
    /// Watches on what it may read. Where it may not write, they hear changes and not readers.
    Watches,
    /// The parts of `/proc` that tell only of the reader, the processors and the memory.
    Proc,
    /// A cgroup that enforces [`max_total_memory`](super::Policy::max_total_memory), which is what
    /// asks for it.
    Memory,
}

/// A set of the kinds of [`Room`].
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rooms(u16);

/// What became of one kind of [`Room`] that the policy asked for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Provision {
    /// Which kind.
    pub room: Room,
    /// Whether it is in place, works and is private.
    pub given: bool,
    /// What was tried. Those that must be stopped also count for a guarantee.
    pub canaries: Vec<Canary>,
    /// Why it is not given, and what to do about that.
    pub gap: Option<Gap>,
}

impl Room {
    /// Every kind, in the order of a proof.
    pub const ALL: &[Self] = &[
        Self::Tmp,
        Self::Shm,
        Self::Quota,
        Self::Loopback,
        Self::Ptys,
        Self::Sockets,
        Self::Watches,
        Self::Proc,
        Self::Memory,
    ];

    /// The name used in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Tmp => "tmp",
            Self::Shm => "shm",
            Self::Quota => "quota",
            Self::Loopback => "loopback",
            Self::Ptys => "ptys",
            Self::Sockets => "sockets",
            Self::Watches => "watches",
            Self::Proc => "proc",
            Self::Memory => "memory",
        }
    }

    /// The system's folder that it makes private, if it is one.
    pub fn folder(self) -> Option<&'static Path> {
        match self {
            Self::Tmp => Some(Path::new("/tmp")),
            Self::Shm => Some(Path::new("/dev/shm")),
            Self::Ptys => Some(Path::new("/dev/pts")),
            Self::Quota
            | Self::Loopback
            | Self::Sockets
            | Self::Watches
            | Self::Proc
            | Self::Memory => None,
        }
    }

    /// What it is, as a phrase for a message.
    pub fn what(self) -> &'static str {
        match self {
            Self::Tmp => "a private /tmp",
            Self::Shm => "a private /dev/shm",
            Self::Quota => "a total for its temporary folders",
            Self::Loopback => "a loopback of its own",
            Self::Ptys => "new ptys",
            Self::Sockets => "Unix sockets in its scratch folders",
            Self::Watches => "watches on granted folders",
            Self::Proc => "the harmless parts of /proc",
            Self::Memory => "one cap on the memory of all its processes",
        }
    }
}

impl Rooms {
    /// No room at all.
    pub const NONE: Self = Self(0);

    /// These and one more.
    #[must_use]
    pub const fn with(self, room: Room) -> Self {
        Self(self.0 | 1 << room as u8)
    }

    /// Whether this kind is among them.
    pub const fn has(self, room: Room) -> bool {
        self.0 & 1 << room as u8 != 0
    }

    /// These, less any that are among the `others`.
    #[must_use]
    pub const fn without(self, others: Self) -> Self {
        Self(self.0 & !others.0)
    }

    /// Each kind, in the order of a proof.
    pub fn iter(self) -> impl Iterator<Item = Room> {
        Room::ALL.iter().copied().filter(move |room| self.has(*room))
    }
}

impl Provision {
    pub(super) fn new(room: Room, supply: Result<(), Gap>, canaries: Vec<Canary>) -> Self {
        let gap = supply.err().or_else(|| Gap::shown_by(&canaries));
        Self { room, given: gap.is_none(), canaries, gap }
    }
}

impl FromIterator<Room> for Rooms {
    fn from_iter<I: IntoIterator<Item = Room>>(kinds: I) -> Self {
        kinds.into_iter().fold(Self::NONE, Self::with)
    }
}

impl fmt::Debug for Rooms {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_set().entries(self.iter()).finish()
    }
}

impl fmt::Display for Room {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(self.name())
    }
}
