//! The way to the gateway with no broker, or from a loopback of the program's own: a listener
//! inside the network namespace, at the gateway's own address, whose connections the keeper
//! carries out.

use std::fs;
use std::io;
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::sync::Arc;

use nix::unistd::Pid;
use oqx_policy::boundary::Reach;

use super::broker::dial;
use crate::sys::Threads;
use crate::wire::{Asked, Sighting};

/// Each connection takes two threads, and each thread holds a count.
const MOST_THREADS: usize = 512;

pub(super) struct Relay {
    listener: TcpListener,
    gateway: SocketAddr,
    /// The only process that may connect, if there is such a rule.
    only: Option<Pid>,
    running: Arc<()>,
}

impl Relay {
    pub(super) fn new(
        listener: OwnedFd,
        (gateway, reach): (SocketAddr, Reach),
        agent: Pid,
    ) -> io::Result<Self> {
        // The canary's connection will reach only the relay, so the rest of the way is tried here.
        dial(gateway)?;
        let listener = TcpListener::from(listener);
        listener.set_nonblocking(true)?;
        let only = (!reach.admits_tools()).then_some(agent);
        Ok(Self { listener, gateway, only, running: Arc::default() })
    }

    pub(super) fn descriptor(&self) -> BorrowedFd<'_> {
        self.listener.as_fd()
    }

    /// Takes one connection. One that cannot be carried is closed, which its maker will notice.
    pub(super) fn accept(&self, threads: Threads) -> Option<Sighting> {
        let (inside, from) = self.listener.accept().ok()?;
        if self.only.is_some_and(|agent| !holds_socket(agent, from, self.gateway)) {
            let asked = Asked::Connect(self.gateway.to_string());
            // A connection that is closed already has no owner, and asked for nothing.
            let is_open =
                inside.set_nonblocking(true).is_ok() && !matches!(inside.peek(&mut [0]), Ok(0));
            return is_open.then(|| Sighting { by_agent: false, call: "connect".into(), asked });
        }
        if Arc::strong_count(&self.running) < MOST_THREADS {
            let _ = self.join(threads, inside);
        }
        None
    }

    fn join(&self, threads: Threads, inside: TcpStream) -> io::Result<()> {
        inside.set_nodelay(true)?;
        let outside = dial(self.gateway)?;
        for (mut from, mut to) in [(inside.try_clone()?, outside.try_clone()?), (outside, inside)] {
            let count = Arc::clone(&self.running);
            threads.spawn(move || {
                let how = io::copy(&mut from, &mut to).map_or(Shutdown::Both, |_| Shutdown::Write);
                drop((to.shutdown(how), count));
            })?;
        }
        Ok(())
    }
}

/// Whether `process` has a descriptor for the socket that runs `from` one address `to` another.
fn holds_socket(process: Pid, from: SocketAddr, to: SocketAddr) -> bool {
    let table = if from.is_ipv4() { "tcp" } else { "tcp6" };
    let table = fs::read_to_string(format!("/proc/{process}/net/{table}")).unwrap_or_default();
    let ends = [from, to].map(|end| format!(":{:04X}", end.port()));
    let names: Vec<_> = table
        .lines()
        .filter_map(|line| match line.split_whitespace().collect::<Vec<_>>()[..] {
            [_, local, remote, _, _, _, _, _, _, inode, ..] => {
                let matches = local.ends_with(&ends[0]) && remote.ends_with(&ends[1]);
                matches.then(|| format!("socket:[{inode}]"))
            }
            _ => None,
        })
        .collect();
    let descriptors = fs::read_dir(format!("/proc/{process}/fd")).into_iter().flatten().flatten();
    let mut held = descriptors.filter_map(|descriptor| descriptor.path().read_link().ok());
    held.any(|link| names.iter().any(|name| link.as_os_str() == name.as_str()))
}
