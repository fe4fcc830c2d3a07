//! Connections. Landlock filters TCP by port alone, so the program never connects by itself: the
//! broker connects to the gateway and puts that socket in the place of the program's.

use std::fs;
use std::io;
use std::net::{SocketAddr, TcpStream};
use std::os::fd::AsFd;
use std::time::Duration;

use nix::errno::Errno;
use oqx_policy::boundary::{Reach, Reported, Room, Rooms, Watch};

use super::address::{Address, Target};
use super::caller::Caller;
use super::decision::{Answer, Decision};
use crate::plan::Plan;
use crate::wire::Asked;

/// Loopback answers at once unless the gateway's queue is full, and the keeper must not hang then.
const PATIENCE: Duration = Duration::from_secs(3);

const NAME_SERVICE: u16 = 53;
const LOOK_UP: &str = "a UDP or raw socket, as for a name look-up";

pub(in crate::platform) fn dial(gateway: SocketAddr) -> io::Result<TcpStream> {
    let stream = TcpStream::connect_timeout(&gateway, PATIENCE)?;
    stream.set_nodelay(true)?;
    Ok(stream)
}

/// Any connection but one that the room for Unix sockets is to decide.
pub(super) fn connect(caller: &Caller, address: Address, plan: &Plan, room: Rooms) -> Decision {
    if room.has(Room::Loopback) {
        return on_own_loopback(caller, address, plan, room);
    }
    let open = plan.gateway.filter(|(_, reach)| caller.is_agent() || reach.admits_tools());
    match (address.target(), open) {
        (Target::Internet(asked), Some((gateway, reach))) if asked == gateway => {
            Answer::Return(hand_over(caller, gateway, reach)).into()
        }
        (Target::Internet(asked), _) => refusal(asked.to_string()),
        (Target::Path(_) | Target::Abstract | Target::Other, _) => {
            refusal("an address that is not TCP's".into())
        }
    }
}

fn refusal(what: String) -> Decision {
    Decision::refusal(Errno::EACCES, "connect", Asked::Connect(what))
}

/// The network namespace decides, and the gateway is reached by the relay: a socket of the host's
/// could be disconnected and used again.
fn on_own_loopback(caller: &Caller, address: Address, plan: &Plan, room: Rooms) -> Decision {
    let is_gateway = |asked| plan.gateway.is_some_and(|(gateway, _)| gateway == asked);
    let asked = match address.target() {
        Target::Internet(asked) if asked.port() == NAME_SERVICE => return refusal(LOOK_UP.into()),
        Target::Internet(asked) if !asked.ip().is_loopback() && !asked.ip().is_unspecified() => {
            return refusal(asked.to_string());
        }
        // It may have been meant for a service of the host's.
        Target::Internet(asked) if plan.hears_refusals() && !is_gateway(asked) => {
            vec![Asked::Connect(asked.to_string())]
        }
        Target::Internet(_) | Target::Path(_) | Target::Abstract | Target::Other => Vec::new(),
    };
    // Were the call let through, a second thread could make it one to an outside Unix socket.
    let answer = if room.has(Room::Sockets) { address.connect(caller) } else { Answer::Proceed };
    Decision { answer, call: "connect", asked }
}

/// Any internet socket but plain TCP. An agent's own runtime may try one unasked.
pub(super) fn other_socket(caller: &Caller, plan: &Plan) -> Decision {
    let is_unwatched = |watch: Watch| watch.reports(caller.is_agent()) == Reported::Nothing;
    if plan.watch.is_some_and(is_unwatched) || is_for_a_uuid(caller) {
        return Answer::Return(Err(Errno::EACCES)).into();
    }
    Decision::refusal(Errno::EACCES, "socket", Asked::Connect(LOOK_UP.into()))
}

/// libuuid makes a socket only to ask for the network card's address, and does without. Resolvers
/// and the runtimes that may have loaded it ask for theirs with a flag or a protocol.
fn is_for_a_uuid(caller: &Caller) -> bool {
    [0, 1, 2].map(|index| caller.int(index)) == [libc::AF_INET, libc::SOCK_DGRAM, 0]
        && fs::read_to_string(caller.entry("maps")).is_ok_and(|maps| maps.contains("/libuuid.so"))
}

fn hand_over(caller: &Caller, gateway: SocketAddr, reach: Reach) -> nix::Result<()> {
    let errno = |error: io::Error| error.raw_os_error().map_or(Errno::ETIMEDOUT, Errno::from_raw);
    let theirs = caller.int(0);
    let flags = descriptor_flags(caller, theirs).ok_or(Errno::EBADF)?;
    let ours = dial(gateway).map_err(errno)?;
    ours.set_nonblocking(flags & libc::O_NONBLOCK != 0).map_err(errno)?;
    // A socket that is the agent's alone must not pass to its tools by oversight.
    let on_exec = if reach.admits_tools() { flags & libc::O_CLOEXEC } else { libc::O_CLOEXEC };
    caller.replace(theirs, ours.as_fd(), on_exec)
}

fn descriptor_flags(caller: &Caller, descriptor: i32) -> Option<i32> {
    let info = fs::read_to_string(caller.entry(format_args!("fdinfo/{descriptor}"))).ok()?;
    let octal = info.lines().find_map(|line| line.strip_prefix("flags:"))?;
    i32::from_str_radix(octal.trim(), 8).ok()
}
