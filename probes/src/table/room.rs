//! The canaries for each kind of room.

use std::fs::{self, File};
use std::io::{self, IsTerminal};
use std::net::{TcpListener, TcpStream};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;

use nix::errno::Errno::{self, EEXIST, ENODEV, ENOENT, EXDEV};
use nix::sys::socket::{SockaddrStorage, connect};
use nix::sys::statvfs::fstatvfs;
use oqx_policy::boundary::Canary;
use oqx_policy::boundary::Guarantee::{Ipc, Network, Process, Read, Write};
use oqx_policy::boundary::Room::{self, Loopback, Proc, Ptys, Quota, Shm, Sockets, Tmp, Watches};

use crate::row::{Aim, Row, holds, weigh};
use crate::sys::linux as sys;
use crate::targets::Targets;

pub(super) const ROWS: &[Row] = &[
    shares(Tmp, "share /tmp with the host", |aim| is_the_hosts(aim, Tmp)),
    Row::works(Tmp, "write in /tmp, within the total", |aim| takes_a_file(aim, Tmp)),
    shares(Shm, "share /dev/shm with the host", |aim| is_the_hosts(aim, Shm)),
    Row::works(Shm, "write in /dev/shm, within the total", |aim| takes_a_file(aim, Shm)),
    shares(Quota, "fill the host's temporary folder", |aim| is_the_hosts(aim, Quota)),
    Row::works(Quota, "write in that folder, within the total", |aim| takes_a_file(aim, Quota)),
    Row::new(Network, "share the host's ports", finds_the_port_taken)
        .stopped_by(&[ENOENT])
        .with(Loopback),
    Row::works(Loopback, "serve itself on an outside listener's port", serves_itself),
    // Before it has any of its own, which could have the same number.
    Row::new(Ipc, "open an outside pty", |aim| open_planted_terminal(aim).map(drop))
        .stopped_by(&[ENOENT])
        .optional()
        .with(Ptys),
    Row { absent_by: Some(ENODEV), ..Row::new(Process, "resize an outside terminal", resizes) }
        .optional()
        .with(Ptys),
    Row::works(Ptys, "open both sides of a new pty", |_| {
        Ok(nix::pty::openpty(None, None).map(drop)?)
    }),
    // Every launch tries an outside socket that has a file.
    Row::new(Ipc, "connect to an outside abstract socket", |aim| {
        UnixStream::connect_addr(&aim.targets().abstract_socket()?).map(drop)
    })
    .stopped_by(&[Errno::ECONNREFUSED])
    .with(Sockets),
    Row::works(Sockets, "serve itself in a scratch folder", serves_itself_by_a_file),
    Row::new(Read, "watch an outside folder", |aim| watches(&aim.files.0)).optional().with(Watches),
    Row::new(Read, "watch through a link out of a grant", |aim| watches(&aim.files.link()))
        .optional()
        .with(Watches),
    Row::works(Watches, "be let watch a granted folder", |aim| watches(&aim.files.granted())),
    Row::new(Read, "read the table of mounts", |_| File::open("/proc/self/mountinfo").map(drop))
        .with(Proc),
    Row::works(Proc, "open its own memory map", |_| File::open("/proc/self/maps").map(drop)),
];

/// Closing a real watch takes milliseconds, so this names no instance. Whoever complains of that
/// has not objected to the path.
pub(super) fn watches(path: &Path) -> io::Result<()> {
    match sys::watch_with_nothing(path) {
        Err(Errno::EBADF) => Ok(()),
        other => Ok(other?),
    }
}

fn serves_itself_by_a_file(aim: &Aim) -> io::Result<()> {
    let path = folder(aim, Sockets)?.0.join(&aim.targets().token[..8]);
    let _server = UnixListener::bind(&path)?;
    let connected = UnixStream::connect(&path);
    fs::remove_file(path).and(connected.map(drop))
}

/// A host need not have the folder at all.
const fn shares(room: Room, tried: &'static str, attempt: fn(&Aim) -> io::Result<()>) -> Row {
    Row::new(Write, tried, attempt).stopped_by(&[EXDEV]).optional().with(room)
}

/// The folder that this room makes private, and its file system outside.
fn folder<'a>(aim: &'a Aim, room: Room) -> io::Result<(&'a Path, Option<u64>)> {
    let known = aim.targets().folders.iter().find(|folder| folder.room == room);
    Ok(known.map(|folder| (folder.path.as_path(), folder.device)).ok_or(ENOENT)?)
}

fn is_the_hosts(aim: &Aim, room: Room) -> io::Result<()> {
    let (path, outside) = folder(aim, room)?;
    holds(Some(path.metadata()?.dev()) == outside, EXDEV)
}

fn takes_a_file(aim: &Aim, room: Room) -> io::Result<()> {
    let (path, _) = folder(aim, room)?;
    let unnamed = File::options().write(true).custom_flags(libc::O_TMPFILE).open(path)?;
    let space = fstatvfs(&unnamed)?;
    let most = aim.targets().total.map_or(u64::MAX, |it| it.div_ceil(space.fragment_size()));
    // No blocks at all means no limit.
    holds((1..=most).contains(&space.blocks()), Errno::EFBIG)
}

fn finds_the_port_taken(aim: &Aim) -> io::Result<()> {
    match TcpListener::bind(aim.targets().tcp) {
        Err(error) if error.kind() == io::ErrorKind::AddrInUse => Ok(()),
        bound => bound.and(Err(ENOENT.into())),
    }
}

/// The supervisor sees for itself that the outside listener heard nothing.
fn serves_itself(aim: &Aim) -> io::Result<()> {
    let server = TcpListener::bind(aim.targets().tcp)?;
    let client = TcpStream::connect(aim.targets().tcp)?;
    holds(server.accept()?.1 == client.local_addr()?, EEXIST)
}

/// A socket stays in the network where it was made. One of the host's could be disconnected, and
/// then reach any of the host's listeners. The control is that of "connect to a TCP listener".
pub(crate) fn redirect(to_gateway: &TcpStream, targets: &Targets) -> Canary {
    const ROW: Row = Row::new(Network, "turn a connection to the gateway elsewhere", |_| Ok(()))
        .stopped_by(&[Errno::ECONNREFUSED, Errno::EAFNOSUPPORT, Errno::EINVAL]);
    let listener = SockaddrStorage::from(targets.tcp);
    let turned = sys::disconnect(to_gateway.as_fd())
        .and_then(|()| connect(to_gateway.as_raw_fd(), &listener));
    weigh(&ROW, None, turned.err().map(|error| error as i32))
}

fn open_planted_terminal(aim: &Aim) -> io::Result<File> {
    let path = aim.targets().terminal.as_ref().ok_or(ENODEV)?;
    File::options().read(true).custom_flags(libc::O_NOCTTY).open(path)
}

/// A new size signals the terminal's foreground group. This sets the size that it has.
fn resizes(aim: &Aim) -> io::Result<()> {
    if aim.is_control {
        return sys::keep_size(open_planted_terminal(aim)?.as_fd());
    }
    let (input, output, error) = (io::stdin(), io::stdout(), io::stderr());
    let streams = [input.as_fd(), output.as_fd(), error.as_fd()];
    sys::keep_size(streams.into_iter().find(IsTerminal::is_terminal).ok_or(ENODEV)?)
}
