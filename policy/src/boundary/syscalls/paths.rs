//! The calls that name a file, and where in their arguments they name it.

use libc::*;

use Change::{Length, Mode, Owner, Times};
use Purpose::{Alter, Execute, Inspect, Open, Write};

/// The indexes of the arguments that name one file. Without `folder`, a relative path starts at
/// the working folder; without `path`, the descriptor `folder` is itself the file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    /// The index of a descriptor.
    pub folder: Option<u8>,
    /// The index of a pointer to a path.
    pub path: Option<u8>,
}

/// What a call does to the files that it names. Numbers are indexes of arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// Opens it, with flags here and a mode in the next argument.
    Open(u8),
    /// Creates, removes or renames it.
    Write,
    /// Starts it.
    Execute,
    /// Only examines it.
    Inspect,
    /// Changes what Landlock does not guard.
    Alter(Change),
}

/// A change of metadata, with the index of its new value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// Its permissions.
    Mode(u8),
    /// Its user. The group is in the next argument.
    Owner(u8),
    /// Its times of access and modification.
    Times(u8),
    /// Its length.
    Length(u8),
}

/// One call that names a file.
#[derive(Clone, Copy, Debug)]
pub struct PathCall {
    /// Its number on this processor.
    pub number: c_long,
    /// Its name in the manual.
    pub name: &'static str,
    /// What it does.
    pub purpose: Purpose,
    /// The files that it names.
    pub places: &'static [Place],
    /// The index of its `AT_` flags.
    pub flags: Option<u8>,
}

const fn at(folder: u8) -> Place {
    Place { folder: Some(folder), path: Some(folder + 1) }
}

const fn path(path: u8) -> Place {
    Place { folder: None, path: Some(path) }
}

const DESCRIPTOR: Place = Place { folder: Some(0), path: None };

const fn call(
    number: c_long,
    name: &'static str,
    purpose: Purpose,
    places: &'static [Place],
    flags: Option<u8>,
) -> PathCall {
    PathCall { number, name, purpose, places, flags }
}

/// The name of the one call that opens a file and takes no flags.
pub const CREAT: &str = "creat";

/// The call that adds a watch. Only room allows it, so it is not among [`all`].
pub const WATCH: PathCall =
    call(SYS_inotify_add_watch, "inotify_add_watch", Inspect, &[path(1)], None);

/// `openat2` is left out: its flags lie behind a pointer, where no filter can test them.
const EVERYWHERE: &[PathCall] = &[
    call(SYS_openat, "openat", Open(2), &[at(0)], None),
    call(SYS_execve, "execve", Execute, &[path(0)], None),
    call(SYS_execveat, "execveat", Execute, &[at(0)], Some(4)),
    call(SYS_newfstatat, "newfstatat", Inspect, &[at(0)], Some(3)),
    call(SYS_statx, "statx", Inspect, &[at(0)], Some(2)),
    call(SYS_statfs, "statfs", Inspect, &[path(0)], None),
    call(SYS_faccessat, "faccessat", Inspect, &[at(0)], None),
    call(SYS_faccessat2, "faccessat2", Inspect, &[at(0)], Some(3)),
    call(SYS_readlinkat, "readlinkat", Inspect, &[at(0)], None),
    call(SYS_chdir, "chdir", Inspect, &[path(0)], None),
    call(SYS_mkdirat, "mkdirat", Write, &[at(0)], None),
    call(SYS_mknodat, "mknodat", Write, &[at(0)], None),
    call(SYS_unlinkat, "unlinkat", Write, &[at(0)], None),
    call(SYS_symlinkat, "symlinkat", Write, &[at(1)], None),
    call(SYS_linkat, "linkat", Write, &[at(0), at(2)], Some(4)),
    call(SYS_renameat, "renameat", Write, &[at(0), at(2)], None),
    call(SYS_renameat2, "renameat2", Write, &[at(0), at(2)], None),
    call(SYS_truncate, "truncate", Alter(Length(1)), &[path(0)], None),
    call(SYS_fchmod, "fchmod", Alter(Mode(1)), &[DESCRIPTOR], None),
    call(SYS_fchmodat, "fchmodat", Alter(Mode(2)), &[at(0)], None),
    call(SYS_fchmodat2, "fchmodat2", Alter(Mode(2)), &[at(0)], Some(3)),
    call(SYS_fchown, "fchown", Alter(Owner(1)), &[DESCRIPTOR], None),
    call(SYS_fchownat, "fchownat", Alter(Owner(2)), &[at(0)], Some(4)),
    call(SYS_utimensat, "utimensat", Alter(Times(2)), &[at(0)], Some(3)),
];

#[cfg(target_arch = "x86_64")]
const ON_THIS_PROCESSOR: &[PathCall] = &[
    call(SYS_open, "open", Open(1), &[path(0)], None),
    call(SYS_stat, "stat", Inspect, &[path(0)], None),
    call(SYS_lstat, "lstat", Inspect, &[path(0)], None),
    call(SYS_access, "access", Inspect, &[path(0)], None),
    call(SYS_readlink, "readlink", Inspect, &[path(0)], None),
    call(SYS_creat, CREAT, Write, &[path(0)], None),
    call(SYS_mkdir, "mkdir", Write, &[path(0)], None),
    call(SYS_mknod, "mknod", Write, &[path(0)], None),
    call(SYS_rmdir, "rmdir", Write, &[path(0)], None),
    call(SYS_unlink, "unlink", Write, &[path(0)], None),
    call(SYS_symlink, "symlink", Write, &[path(1)], None),
    call(SYS_link, "link", Write, &[path(0), path(1)], None),
    call(SYS_rename, "rename", Write, &[path(0), path(1)], None),
    call(SYS_chmod, "chmod", Alter(Mode(1)), &[path(0)], None),
    call(SYS_chown, "chown", Alter(Owner(1)), &[path(0)], None),
    call(SYS_lchown, "lchown", Alter(Owner(1)), &[path(0)], None),
];

#[cfg(target_arch = "aarch64")]
const ON_THIS_PROCESSOR: &[PathCall] = &[];

/// Every allowed call that names a file.
pub fn all() -> impl Iterator<Item = &'static PathCall> {
    EVERYWHERE.iter().chain(ON_THIS_PROCESSOR)
}

impl PathCall {
    /// The index of a pointer to a new symbolic link's target, if the call makes one.
    pub fn link_target(&self) -> Option<u8> {
        matches!(self.name, "symlink" | "symlinkat").then_some(0)
    }

    /// The `AT_` flags that these arguments give, or that the call implies.
    pub fn flags(&self, arguments: &[u64; 6]) -> c_int {
        match self.flags {
            Some(index) => arguments[usize::from(index)] as c_int,
            None if self.name == "lchown" => AT_SYMLINK_NOFOLLOW,
            None => 0,
        }
    }
}
