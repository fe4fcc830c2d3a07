//! Modes, owners, times and lengths, which Landlock does not guard. The broker opens the file,
//! sees that what it opened is under a writable grant, and makes the change on that descriptor.

use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};

use nix::errno::Errno;
use nix::fcntl::{AT_FDCWD, open, readlink};
use nix::sys::stat::{FchmodatFlags, Mode, UtimensatFlags, fchmodat, fstat, utimensat};
use nix::sys::time::TimeSpec;
use nix::unistd::{Gid, Uid, chown, geteuid, truncate};
use oqx_policy::boundary::Rooms;
use oqx_policy::boundary::syscalls::paths::{Change, PathCall};

use super::caller::{Caller, Named};
use super::opening::{HANDLE, descriptor_named, open_path, pinned};
use super::store;
use crate::plan::Plan;

const SET_ID: u32 = libc::S_ISUID | libc::S_ISGID;

pub(super) fn change(
    caller: &Caller,
    call: &PathCall,
    change: Change,
    plan: &Plan,
    room: Rooms,
) -> nix::Result<()> {
    let file = open_named(caller, call)?;
    let pinned = pinned(&file);
    let real = PathBuf::from(readlink(&pinned)?);
    if !plan.lets_change(&real) && !store::is_private(caller, room, &file) {
        return Err(if matches!(change, Change::Length(_)) { Errno::EACCES } else { Errno::EPERM });
    }
    caller.check_waiting()?;
    match change {
        Change::Mode(mode) => set_mode(&file, &pinned, caller.int(mode) as u32),
        Change::Owner(user) => set_owner(&pinned, caller.int(user), caller.int(user + 1)),
        Change::Times(times) => {
            let [accessed, modified] = read_times(caller, caller.argument(times))?;
            utimensat(AT_FDCWD, &pinned, &accessed, &modified, UtimensatFlags::FollowSymlink)
        }
        Change::Length(length) => truncate(&pinned, caller.argument(length) as i64),
    }
}

fn open_named(caller: &Caller, call: &PathCall) -> nix::Result<OwnedFd> {
    let (place, flags) = (call.places[0], call.flags(caller.arguments()));
    let has_path = place.path.is_some_and(|index| caller.argument(index) != 0);
    let descriptor = match caller.named(place)? {
        Named::Descriptor(_) if has_path && flags & libc::AT_EMPTY_PATH == 0 => Err(Errno::ENOENT),
        Named::Descriptor(libc::AT_FDCWD) if !has_path => Err(Errno::EFAULT),
        Named::Descriptor(descriptor) => Ok(descriptor),
        // C libraries change a mode without following links by way of `/proc/self/fd`.
        Named::Path(path) => match descriptor_named(&path) {
            Some(descriptor) => Ok(descriptor),
            None => return open_path(caller, &path, flags & libc::AT_SYMLINK_NOFOLLOW == 0),
        },
    }?;
    open(&caller.link_to(descriptor), HANDLE, Mode::empty()).map_err(|_| Errno::EBADF)
}

/// No set-id bit is ever added. A folder may keep its own, by which a team shares it.
fn set_mode(file: &OwnedFd, pinned: &Path, wanted: u32) -> nix::Result<()> {
    let present = fstat(file)?.st_mode;
    let keepable = match present & libc::S_IFMT {
        libc::S_IFLNK => return Err(Errno::EOPNOTSUPP),
        libc::S_IFDIR => present & SET_ID,
        _ => 0,
    };
    let mode = Mode::from_bits_truncate(wanted & (!SET_ID | keepable));
    fchmodat(AT_FDCWD, pinned, mode, FchmodatFlags::FollowSymlink)
}

fn set_owner(pinned: &Path, user: i32, group: i32) -> nix::Result<()> {
    let given = |id: i32| (id != -1).then_some(id as u32);
    match chown(pinned, given(user).map(Uid::from), given(group).map(Gid::from)) {
        // `tar` and `cp` take it that root can give files away, and fail if it cannot. The files
        // stay root's, as they would stay an ordinary user's.
        Err(Errno::EPERM) if geteuid().is_root() => Ok(()),
        result => result,
    }
}

fn read_times(caller: &Caller, address: u64) -> nix::Result<[TimeSpec; 2]> {
    if address == 0 {
        return Ok([TimeSpec::UTIME_NOW; 2]);
    }
    let mut raw = [[0; size_of::<i64>()]; 4];
    caller.read(address, raw.as_flattened_mut())?;
    let [a, b, c, d] = raw.map(i64::from_ne_bytes);
    Ok([TimeSpec::new(a, b), TimeSpec::new(c, d)])
}
