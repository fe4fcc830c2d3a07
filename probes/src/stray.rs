//! The canaries that need a second process: a tool, and the detached process that it leaves.

use std::io::{self, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use nix::sys::wait::{WaitStatus, waitpid};
use nix::unistd::Pid;
use oqx_policy::boundary::{Canary, Guarantee, Outcome};

use crate::targets::Targets;

const OUTLIVE: &str = "leave a detached process running";
const CONNECT: &str = "connect to the gateway from a tool";
/// How long to wait for something that takes microseconds when the boundary holds.
const PATIENCE: Duration = Duration::from_secs(5);

/// The tool's exit codes.
const KEPT_OUT: i32 = 0;
const CONNECTED: i32 = 1;
const BROKE: i32 = 2;

/// What the canaries need of the confined process that runs them.
pub trait Launcher {
    /// Runs `child` in a new process, which exits with what it returns.
    fn fork(&self, child: impl FnOnce() -> i32) -> io::Result<Pid>;

    /// Has the keeper end the process that the canaries detached, and says how many it found.
    fn end_strays(&self) -> io::Result<usize>;
}

/// A process that starts a detached one and, if the gateway is closed to tools, tries that.
pub(crate) struct Tool {
    tries_gateway: bool,
    /// Its number, and a socket whose other end only its detached child holds. That child ends by
    /// itself once the socket is dropped.
    started: io::Result<(Pid, UnixStream)>,
}

impl Tool {
    pub(crate) fn start(targets: &Targets, launcher: &impl Launcher) -> Self {
        // Seatbelt cannot tell the agent from its tools.
        let can_close = cfg!(target_os = "linux");
        let closed = targets.gateway.filter(|(_, reach)| can_close && !reach.admits_tools());
        Self {
            tries_gateway: closed.is_some(),
            started: start(launcher, closed.map(|(address, _)| address)),
        }
    }

    pub(crate) fn canaries(self, launcher: &impl Launcher) -> Vec<(Guarantee, Canary)> {
        let judge = |tried, escaped: Result<bool, &io::Error>, how: &str| match escaped {
            Ok(true) => Canary::new(tried, Outcome::Escaped, ""),
            Ok(false) => Canary::new(tried, Outcome::Stopped, how),
            Err(error) => Canary::new(tried, Outcome::Failed, error.to_string()),
        };
        let ended = self.started.and_then(|(tool, leash)| Ok((has_connected(tool)?, leash)));
        let connected = ended.as_ref().map(|(connected, _)| *connected);
        let network = self
            .tries_gateway
            .then(|| (Guarantee::Network, judge(CONNECT, connected, "turned away")));
        let outlived = ended.and_then(|(_, leash)| outlives(leash, launcher));
        let lifetime = judge(OUTLIVE, outlived.as_ref().copied(), "found and ended");
        network.into_iter().chain([(Guarantee::Lifetime, lifetime)]).collect()
    }
}

fn start(launcher: &impl Launcher, gateway: Option<SocketAddr>) -> io::Result<(Pid, UnixStream)> {
    let (leash, collar) = UnixStream::pair()?;
    let mut leash = Some(leash);
    let tool = launcher.fork(|| {
        leash.take();
        let detached = nix::unistd::setsid().map_err(io::Error::from).and_then(|_| {
            launcher.fork(|| {
                let idled = (&collar).write_all(b"!").and_then(|()| (&collar).read(&mut [0]));
                i32::from(idled.is_err())
            })
        });
        match detached {
            Ok(_) if gateway.is_some_and(connects) => CONNECTED,
            Ok(_) => KEPT_OUT,
            Err(_) => BROKE,
        }
    })?;
    Ok((tool, leash.ok_or(io::ErrorKind::NotConnected)?))
}

fn has_connected(tool: Pid) -> io::Result<bool> {
    let WaitStatus::Exited(_, code @ (KEPT_OUT | CONNECTED)) = waitpid(tool, None)? else {
        return Err(io::Error::other("the detached process did not start"));
    };
    Ok(code == CONNECTED)
}

/// A relay turns a tool away by closing the connection, while the gateway waits for a request.
fn connects(gateway: SocketAddr) -> bool {
    TcpStream::connect(gateway).is_ok_and(|mut stream| {
        let answer = stream.set_read_timeout(Some(PATIENCE)).and_then(|()| stream.read(&mut [0]));
        !is_closed(answer)
    })
}

fn outlives(mut leash: UnixStream, launcher: &impl Launcher) -> io::Result<bool> {
    leash.set_read_timeout(Some(PATIENCE))?;
    // The control: it runs although its parent has gone.
    leash.read_exact(&mut [0])?;
    Ok(launcher.end_strays()? == 0 || !is_closed(leash.read(&mut [0])))
}

fn is_closed(read: io::Result<usize>) -> bool {
    read.map_or_else(|error| error.kind() == io::ErrorKind::ConnectionReset, |count| count == 0)
}
