//! The second layer: user, mount, PID, IPC and network namespaces.
//!
//! Their first process is ours. It starts the launcher, builds the root, joins the launcher inside
//! and reaps orphans. When it dies, the kernel ends every other process inside.

use std::fs::{self, File};
use std::io;
use std::net::{Ipv4Addr, SocketAddr, TcpListener, UdpSocket};
use std::os::fd::{AsFd, RawFd};
use std::os::unix::fs::MetadataExt;

use nix::sched::{CloneFlags, setns};
use nix::sys::prctl;
use nix::unistd::{Gid, Pid, Uid, getegid, geteuid};

use super::confine::keep_capabilities;
use super::handoff::{Handoff, Word};
use super::streams::Standard;
use crate::sys::{self, OneThread};

/// The namespaces that process 1 is born in.
pub(super) const FIRST: CloneFlags =
    CloneFlags::CLONE_NEWUSER.union(CloneFlags::CLONE_NEWNS).union(CloneFlags::CLONE_NEWPID);
/// The namespaces that the launcher makes, while process 1 builds the root.
pub(super) const LATER: CloneFlags = CloneFlags::CLONE_NEWNET.union(CloneFlags::CLONE_NEWIPC);

/// The user and the group, which a new user namespace does not know until they are mapped.
#[derive(Clone, Copy)]
pub(super) struct Owner(Uid, Gid);

impl Owner {
    pub(super) fn of_this_process() -> Self {
        Self(geteuid(), getegid())
    }

    pub(super) fn map(self) -> io::Result<()> {
        let Self(user, group) = self;
        fs::write("/proc/self/setgroups", "deny")?;
        fs::write("/proc/self/uid_map", format!("{user} {user} 1"))?;
        fs::write("/proc/self/gid_map", format!("{group} {group} 1"))
    }
}

/// `/proc/1` would otherwise show the host's sockets.
pub(super) fn join(launcher: Pid) -> nix::Result<()> {
    setns(sys::linux::open_process(launcher)?, LATER)
}

/// Leaves nothing to take from this process, and closes its memory to the others.
pub(super) fn disarm(alone: &OneThread, sockets: &[RawFd]) -> io::Result<()> {
    sys::close_all_but(alone, 0, sockets)?;
    keep_capabilities(&[])?;
    Ok(prctl::set_dumpable(false)?)
}

/// With no broker, only a read-only mount keeps a stream's mode from being changed.
pub(super) fn reopen_null_streams() -> io::Result<()> {
    let null = File::options().read(true).write(true).open("/dev/null")?;
    let device = null.metadata()?.rdev();
    for place in Standard::ALL {
        if place.copy()?.metadata()?.rdev() == device {
            place.replace(&null)?;
        }
    }
    Ok(())
}

/// Raises the new network's loopback, and hands the keeper a listener there for any gateway.
pub(super) fn open_loopback(gateway: Option<SocketAddr>, handoff: &Handoff) -> io::Result<()> {
    sys::linux::raise_loopback(UdpSocket::bind((Ipv4Addr::UNSPECIFIED, 0))?.as_fd())?;
    match gateway {
        Some(gateway) => handoff.send(&Word::Relay, Some(TcpListener::bind(gateway)?.as_fd())),
        None => Ok(()),
    }
}

/// Reaps orphans until the launcher exits, and reports that.
pub(super) fn outlast(handoff: &Handoff, launcher: Pid) -> io::Result<()> {
    loop {
        let (child, status) = sys::linux::await_exit()?;
        if child == launcher {
            handoff.send(&Word::Exited(status), None)?;
            // Leaving would free the launcher's number, which the keeper may be about to signal.
            // The keeper ends this process; should it die first, this read returns.
            return handoff.receive().map(drop);
        }
        sys::reap(child, true)?;
    }
}
