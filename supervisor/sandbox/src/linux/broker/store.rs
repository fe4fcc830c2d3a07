//! Files of the private `/tmp` and `/dev/shm`, where a read-only grant under one of them keeps
//! Landlock from letting any be opened for writing. The broker pins the file or its folder, sees
//! that it is private, and opens it.

use std::os::fd::OwnedFd;
use std::path::PathBuf;

use nix::errno::Errno;
use nix::fcntl::{OFlag, openat, readlink};
use nix::sys::stat::{Mode, fchmod, fstat, stat};
use oqx_policy::boundary::Rooms;

use super::caller::Caller;
use super::decision::Answer;
use super::opening::{Opening, open_path, pinned};
use crate::plan::Plan;
use crate::platform::room::stores;

/// Whether a file is in the private `/tmp` or `/dev/shm`. Its path does not tell, since grants are
/// mounted there. Those folders are parts of the new root's own file system, whose other parts are
/// private too, or else mounted read-only.
pub(super) fn is_private(caller: &Caller, room: Rooms, file: &OwnedFd) -> bool {
    let is_on_root = || Ok::<_, Errno>(stat(&caller.entry("root"))?.st_dev == fstat(file)?.st_dev);
    stores(room).next().is_some() && is_on_root() == Ok(true)
}

/// `None` leaves the call to the kernel and to Landlock.
pub(super) fn open(caller: &Caller, opening: Opening, plan: &Plan, room: Rooms) -> Option<Answer> {
    if !opening.flags.intersects(OFlag::O_WRONLY | OFlag::O_RDWR) {
        return None;
    }
    let is_ours = |file: &OwnedFd| {
        let is_granted = |path| plan.lets_change(&PathBuf::from(path));
        is_private(caller, room, file) && !readlink(&pinned(file)).is_ok_and(is_granted)
    };
    match opening.find(caller) {
        Ok(file) => (is_ours(&file) && caller.check_waiting().is_ok())
            .then(|| reopen(caller, opening, file)),
        Err(Errno::ENOENT) if opening.flags.contains(OFlag::O_CREAT) => {
            let folder = open_path(caller, opening.path.parent()?, true).ok().filter(is_ours)?;
            let name = opening.path.file_name()?;
            // With a last `/` it asks for a folder.
            let ends_in_name =
                opening.path.as_os_str().as_encoded_bytes().ends_with(name.as_encoded_bytes());
            caller.check_waiting().ok().filter(|()| ends_in_name)?;
            // Only a new file is sure to be neither a mount nor a link out.
            let made = openat(&folder, name, opening.own_flags() | OFlag::O_EXCL, Mode::S_IRUSR);
            Some(opening.answer(made.and_then(|file| with_mode(caller, &opening, file))))
        }
        Err(_) => None,
    }
}

fn reopen(caller: &Caller, opening: Opening, file: OwnedFd) -> Answer {
    if opening.flags.contains(OFlag::O_TMPFILE) {
        return opening
            .answer(opening.reopen(&file).and_then(|it| with_mode(caller, &opening, it)));
    }
    match fstat(&file).map(|it| it.st_mode & libc::S_IFMT) {
        // This waits for a reader, whose own calls the broker must go on answering.
        Ok(libc::S_IFIFO) => Answer::Later(Box::new(move || opening.answer(opening.reopen(&file)))),
        _ => opening.answer(opening.reopen(&file)),
    }
}

/// Gives a new file the mode that the caller would have.
fn with_mode(caller: &Caller, opening: &Opening, file: OwnedFd) -> nix::Result<OwnedFd> {
    fchmod(&file, Mode::from_bits_truncate(opening.mode & !caller.umask()? & 0o777))?;
    Ok(file)
}
