//! The second layer: user, mount, PID, IPC and network namespaces.
//!
//! Their first process is ours. It builds the root, starts the launcher and reaps orphans. When it
//! dies, the kernel ends every other process inside.

use std::fs::{self, File};
use std::io::{self, PipeReader, Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, UdpSocket};
use std::os::fd::{AsFd, AsRawFd, OwnedFd};

use libc::{CLONE_NEWNS, CLONE_NEWPID, CLONE_NEWUSER};
use nix::sched::{CloneFlags, unshare};
use nix::sys::prctl;
use nix::sys::signal::Signal;
use nix::sys::stat::fstat;
use nix::unistd::{Gid, Pid, Uid, dup2_stderr, dup2_stdin, dup2_stdout, getegid, geteuid};
use oqx_policy::boundary::Layer;

use super::confine::{Launch, keep_capabilities, with_streams};
use super::handoff::{Setback, Word};
use super::root;
use crate::error::{Failure, Step};
use crate::sys;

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
    let (built, mut tell_built) = io::pipe().step("make a pipe")?;
    let launcher = sys::fork(|| match isolate(launch, built) {
        Ok(relay) => launch.run(relay),
        Err(failure) => give_up(launch, failure),
    });
    let launcher = launcher.step("start the launcher")?;
    root::build(launch.brief, launch.stack.has(Layer::Broker))?;
    tell_built.write_all(b"!").step("wake the launcher")?;
    Ok(launcher)
}

/// The launcher's share. Returns the relay's listener, if the launch needs one.
fn isolate(launch: &Launch, mut built: PipeReader) -> Result<Option<OwnedFd>, Failure> {
    unshare(CloneFlags::CLONE_NEWNET | CloneFlags::CLONE_NEWIPC)
        .step("make network and IPC namespaces")?;
    built.read_exact(&mut [0]).step("wait for the new root")?;
    root::enter()?;
    if launch.stack.has(Layer::Broker) {
        return Ok(None);
    }
    reopen_null_streams().step("reopen /dev/null")?;
    let gateway = launch.brief.plan.gateway.map(|(address, _)| listen(address));
    gateway.transpose().step("listen on the gateway's port in a network namespace")
}

/// With no broker, only a read-only mount keeps a stream's mode from being changed.
fn reopen_null_streams() -> io::Result<()> {
    let null = File::options().read(true).write(true).open("/dev/null")?;
    let device = fstat(&null)?.st_rdev;
    let is_null = with_streams(|streams| {
        streams.map(|stream| fstat(stream).is_ok_and(|it| it.st_rdev == device))
    });
    let replacements: [fn(&File) -> _; 3] =
        [|null| dup2_stdin(null), |null| dup2_stdout(null), |null| dup2_stderr(null)];
    let mut chosen = replacements.into_iter().zip(is_null).filter(|(_, is_null)| *is_null);
    Ok(chosen.try_for_each(|(replace, _)| replace(&null))?)
}

fn listen(gateway: SocketAddr) -> io::Result<OwnedFd> {
    sys::linux::raise_loopback(UdpSocket::bind((Ipv4Addr::UNSPECIFIED, 0))?.as_fd())?;
    Ok(TcpListener::bind(gateway)?.into())
}

/// Reaps orphans until the launcher exits, and reports that.
fn outlast(launch: &Launch, launcher: Pid) -> io::Result<()> {
    sys::close_all_but(0, &[launch.handoff.0.as_raw_fd()])?;
    keep_capabilities(&[])?;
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
