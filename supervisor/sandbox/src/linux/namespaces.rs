//! The second layer: user, mount, PID, IPC and network namespaces.
//!
//! Their first process is ours. It starts the launcher, builds the root, joins the launcher inside
//! and reaps orphans. When it dies, the kernel ends every other process inside.

use std::fs::{self, File};
use std::io;
use std::net::{Ipv4Addr, SocketAddr, TcpListener, UdpSocket};
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixStream;

use libc::{CLONE_NEWNS, CLONE_NEWPID, CLONE_NEWUSER};
use nix::sched::{CloneFlags, setns, unshare};
use nix::sys::prctl;
use nix::sys::signal::Signal;
use nix::unistd::{Gid, Pid, Uid, getegid, geteuid};
use oqx_policy::boundary::Layer;
use oqx_probes::Unguarded;

use super::confine::{Launch, keep_capabilities};
use super::handoff::{Setback, Word};
use super::root;
use super::streams::Standard;
use crate::error::{Failure, Step};
use crate::switches::Part;
use crate::{sys, wire};

/// The namespaces that the launcher makes, while the first process builds the root.
const LATER: CloneFlags = CloneFlags::CLONE_NEWNET.union(CloneFlags::CLONE_NEWIPC);

/// Starts the first process of the new namespaces.
pub(super) fn start(launch: &Launch) -> Result<Pid, Setback> {
    let (user, group) = (geteuid(), getegid());
    let first = || match enter(launch, user, group) {
        Ok(launcher) => i32::from(outlast(launch, launcher).is_err()),
        Err(failure) => give_up(launch, failure),
    };
    sys::linux::fork_into(CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID, first)
        .step("make a user namespace")
        .map_err(Setback::of(Layer::Namespaces))
}

fn give_up(launch: &Launch, failure: Failure) -> i32 {
    launch.handoff.give_up(Setback::of(Layer::Namespaces)(failure))
}

/// Starts the launcher, and builds the root while that makes its network: each is slow.
fn enter(launch: &Launch, user: Uid, group: Gid) -> Result<Pid, Failure> {
    prctl::set_pdeathsig(Signal::SIGKILL).step("tie the namespaces to the keeper")?;
    fs::write("/proc/self/setgroups", "deny")
        .and_then(|()| fs::write("/proc/self/uid_map", format!("{user} {user} 1")))
        .and_then(|()| fs::write("/proc/self/gid_map", format!("{group} {group} 1")))
        .step("map the user into a user namespace")?;
    root::begin(launch.brief)?;
    let (line, their_line) = UnixStream::pair().step("make the launcher's socket")?;
    let launcher = sys::fork(|| match isolate(launch, their_line) {
        Ok((relay, unguarded)) => launch.run(relay, unguarded),
        Err(failure) => give_up(launch, failure),
    });
    let launcher = launcher.step("start the launcher")?;
    root::build(launch.brief, launch.stack.has(Layer::Broker))?;
    wire::receive::<()>(&line).step("wait for the new network")?;
    if launch.brief.plan.switches.keeps(Part::Namespaces) {
        join(launcher)?;
    }
    disarm(&[launch.handoff.0.as_raw_fd(), line.as_raw_fd()]).step("disarm the first process")?;
    // This process has neither Landlock nor the filter, so it shows what the namespaces do alone.
    let unguarded = oqx_probes::unguarded(&launch.brief.scene);
    wire::send(&line, &unguarded).step("wake the launcher")?;
    Ok(launcher)
}

/// `/proc/1` would otherwise show the host's root and the host's sockets.
fn join(launcher: Pid) -> Result<(), Failure> {
    sys::linux::open_process(launcher)
        .and_then(|launcher| setns(launcher, LATER))
        .step("join the network and IPC namespaces")?;
    root::enter()
}

/// Leaves nothing to take from this process, and closes its memory to the others.
fn disarm(sockets: &[i32]) -> io::Result<()> {
    sys::close_all_but(0, sockets)?;
    keep_capabilities(&[])?;
    Ok(prctl::set_dumpable(false)?)
}

/// The launcher's share. Returns the relay's listener, if the launch needs one.
fn isolate(launch: &Launch, line: UnixStream) -> Result<(Option<OwnedFd>, Unguarded), Failure> {
    unshare(LATER).step("make network and IPC namespaces")?;
    let unguarded =
        wire::send(&line, &()).and_then(|()| wire::receive(&line)).step("wait for the new root")?;
    root::enter()?;
    if launch.stack.has(Layer::Broker) {
        return Ok((None, unguarded));
    }
    reopen_null_streams().step("reopen /dev/null")?;
    let gateway = launch.brief.plan.gateway.map(|(address, _)| listen(address));
    let relay = gateway.transpose().step("listen on the gateway's port in a network namespace")?;
    Ok((relay, unguarded))
}

/// With no broker, only a read-only mount keeps a stream's mode from being changed.
fn reopen_null_streams() -> io::Result<()> {
    let null = File::options().read(true).write(true).open("/dev/null")?;
    let device = null.metadata()?.rdev();
    for place in Standard::ALL {
        if place.copy()?.metadata()?.rdev() == device {
            place.replace(&null)?;
        }
    }
    Ok(())
}

fn listen(gateway: SocketAddr) -> io::Result<OwnedFd> {
    sys::linux::raise_loopback(UdpSocket::bind((Ipv4Addr::UNSPECIFIED, 0))?.as_fd())?;
    Ok(TcpListener::bind(gateway)?.into())
}

/// Reaps orphans until the launcher exits, and reports that.
fn outlast(launch: &Launch, launcher: Pid) -> io::Result<()> {
    loop {
        let (child, status) = sys::linux::await_exit()?;
        if child == launcher {
            launch.handoff.send(&Word::Exited(status), None)?;
            // Leaving would free the launcher's number, which the keeper may be about to signal.
            // The keeper ends this process; should it die first, this read returns.
            return launch.handoff.receive().map(drop);
        }
        sys::reap(child, true)?;
    }
}
