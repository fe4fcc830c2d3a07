//! New ptys, where an outside terminal is within reach and must be told from them.
//!
//! With namespaces the kernel makes them, in a set of their own. Without, a Landlock rule for that
//! set would open all of the user's terminals, so the broker makes each pty and opens only those.

use std::fs;
use std::os::fd::{AsFd, OwnedFd};
use std::path::Path;

use nix::errno::Errno;
use nix::fcntl::{OFlag, open};
use nix::pty::{posix_openpt, ptsname_r, unlockpt};
use nix::sys::stat::{FileStat, Mode, fstat, stat};

use super::caller::Caller;
use super::decision::Answer;
use super::opening::{HANDLE, Opening, descriptor_named, is_same, open_path, pinned};
use crate::sys;

/// As many as the namespaces' set has.
const MOST: usize = 256;
const SET: &str = "/dev/pts";
const MASTER: u64 = libc::makedev(5, 2);
const SLAVE_MAJOR: u32 = 136;
const PLAIN: OFlag = OFlag::O_RDWR.union(OFlag::O_NOCTTY).union(OFlag::O_CLOEXEC);

pub(super) enum Ptys {
    /// The namespaces have a set of their own.
    OwnSet,
    /// The broker has made these, in the host's set.
    Made(Vec<Pty>),
}

/// The broker keeps no master, or closing the program's would not hang the terminal up.
pub(super) struct Pty {
    /// A handle to the slave's file, which leads nowhere once the master is closed, even if another
    /// pty then takes its number.
    slave: OwnedFd,
    identity: FileStat,
    /// Held until the program opens the slave. Were a resize to open and close it before that, the
    /// master would read as hung up.
    early: Option<OwnedFd>,
}

impl Ptys {
    /// `None` leaves the call to the kernel and to Landlock.
    pub(super) fn open(&mut self, caller: &Caller, opening: &Opening) -> Option<Answer> {
        let path = opening.path.as_path();
        let opened = match self {
            _ if path == Path::new("/dev/tty") => self.open_controlling(caller, opening),
            Self::Made(made) if path == Path::new("/dev/ptmx") => make(made, opening),
            Self::Made(made) if path.starts_with(SET) || descriptor_named(path).is_some() => {
                let found = fstat(opening.find(caller).ok()?).ok()?;
                own(made, |slave| is_same(slave, &found))?.open(opening)
            }
            Self::Made(_) | Self::OwnSet => return None,
        };
        Some(opening.answer(opened))
    }

    /// Only the number of the caller's terminal is known, and an outside one may have the same. So
    /// this opens whichever of the program's own ptys has that number.
    fn open_controlling(&mut self, caller: &Caller, opening: &Opening) -> nix::Result<OwnedFd> {
        let device = controlling_device(caller).filter(|it| libc::major(*it) == SLAVE_MAJOR);
        let device = device.ok_or(Errno::ENXIO)?;
        match self {
            Self::OwnSet => {
                let path = Path::new(SET).join(libc::minor(device).to_string());
                opening.reopen(&open_path(caller, &path, false).map_err(|_| Errno::ENXIO)?)
            }
            Self::Made(made) => {
                own(made, |slave| slave.st_rdev == device).ok_or(Errno::ENXIO)?.open(opening)
            }
        }
    }

    /// `TIOCSWINSZ`, by either side of one of the program's own ptys.
    pub(super) fn resize(&mut self, caller: &Caller) -> nix::Result<()> {
        let mut size = [0; size_of::<libc::winsize>()];
        caller.read(caller.argument(2), &mut size)?;
        let descriptor = caller.int(0);
        let terminal = match self {
            Self::OwnSet => {
                let terminal = caller.copy_descriptor(descriptor)?;
                let set = stat(&caller.entry("root/dev/pts"))?.st_dev;
                (fstat(&terminal)?.st_dev == set).then_some(terminal).ok_or(Errno::EPERM)?
            }
            Self::Made(made) => {
                let held = stat(&caller.link_to(descriptor)).map_err(|_| Errno::EBADF)?;
                let peer = (held.st_rdev == MASTER).then(|| peer(caller, descriptor)).flatten();
                let pty = own(made, |slave| is_same(slave, &held) || Some(slave.st_rdev) == peer);
                open(&pinned(&pty.ok_or(Errno::EPERM)?.slave), PLAIN, Mode::empty())?
            }
        };
        caller.check_waiting()?;
        sys::linux::resize_terminal(terminal.as_fd(), size)
    }
}

impl Pty {
    fn open(&mut self, opening: &Opening) -> nix::Result<OwnedFd> {
        opening.reopen(&self.slave).inspect(|_| self.early = None)
    }
}

fn make(made: &mut Vec<Pty>, opening: &Opening) -> nix::Result<OwnedFd> {
    forget_closed(made);
    if made.len() >= MOST {
        return Err(Errno::ENOSPC);
    }
    let master = posix_openpt(PLAIN | opening.flags & OFlag::O_NONBLOCK)?;
    unlockpt(&master)?;
    let slave = open(ptsname_r(&master)?.as_str(), HANDLE, Mode::empty())?;
    let early = open(&pinned(&slave), PLAIN, Mode::empty())?;
    made.push(Pty { identity: fstat(&slave)?, slave, early: Some(early) });
    Ok(master.into())
}

fn own(made: &mut Vec<Pty>, is_it: impl Fn(&FileStat) -> bool) -> Option<&mut Pty> {
    forget_closed(made);
    made.iter_mut().find(|pty| is_it(&pty.identity))
}

fn forget_closed(made: &mut Vec<Pty>) {
    made.retain(|pty| fstat(&pty.slave).is_ok_and(|file| file.st_nlink > 0));
}

/// The device of a master's slave.
fn peer(caller: &Caller, master: i32) -> Option<u64> {
    let info = fs::read_to_string(caller.entry(format_args!("fdinfo/{master}"))).ok()?;
    let index = info.lines().find_map(|line| line.strip_prefix("tty-index:"))?;
    Some(libc::makedev(SLAVE_MAJOR, index.trim().parse().ok()?))
}

/// The fifth field after the process's name, which may hold anything.
fn controlling_device(caller: &Caller) -> Option<u64> {
    let line = fs::read(caller.entry("stat")).ok()?;
    let fields = line.rsplit(|byte| *byte == b')').next()?;
    str::from_utf8(fields).ok()?.split_whitespace().nth(4)?.parse().ok()
}
