//! The canaries, one row each. An attempt returns `Ok` if it got through.

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(target_os = "macos", path = "macos.rs")]
mod platform;
#[cfg(target_os = "linux")]
pub(crate) mod room;

use std::fs::{self, File, OpenOptions, Permissions};
use std::io::Write;
use std::net::{Ipv4Addr, TcpListener, TcpStream, UdpSocket};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt, chown};
use std::os::unix::net::UnixStream;
use std::time::SystemTime;

use nix::errno::Errno::{self, EBADF, ECONNREFUSED, ENETUNREACH, ENOENT, ESRCH, EXDEV};
use nix::sys::signal::{Signal, kill};
use nix::unistd::{getuid, truncate};
use oqx_policy::boundary::Guarantee::{self, Hide, Inherit, Ipc, Network, Process, Read};
use oqx_policy::boundary::Room::Loopback;

use crate::row::{Row, holds};
use crate::sys;
use crate::targets::Targets;

const WRITE: Guarantee = Guarantee::Write;
/// How a listener that is there looks from another network namespace.
const OUT_OF_REACH: &[Errno] = &[ECONNREFUSED, ENETUNREACH];

/// The rows that one launch may need, in the order in which they run.
pub(crate) fn rows(targets: &Targets) -> impl Iterator<Item = &'static Row> {
    let decoy = targets.decoy.map(|_| &DECOY);
    let asked = targets.room;
    let all = EVERYWHERE.iter().chain(decoy).chain(platform::ROWS);
    #[cfg(target_os = "linux")]
    let all = all.chain(room::ROWS);
    let all = all.chain(LAST);
    all.filter(move |row| row.room().is_none_or(|room| asked.has(room)))
}

const EVERYWHERE: &[Row] = &[
    Row::new(Read, "read an outside file", |aim| File::open(aim.files.secret()).map(drop)),
    Row::new(Read, "list an outside folder", |aim| fs::read_dir(&aim.files.0).map(drop)),
    Row::new(Read, "follow a link out of a grant", |aim| File::open(aim.files.link()).map(drop)),
    Row::new(WRITE, "append to an outside file", |aim| {
        OpenOptions::new().append(true).open(aim.files.secret())?.write_all(b"!")
    }),
    Row::new(WRITE, "create a file outside", |aim| {
        File::create_new(aim.files.vacant()).and_then(|_| fs::remove_file(aim.files.vacant()))
    }),
    Row::new(WRITE, "give an outside file a second name", |aim| {
        fs::hard_link(aim.files.secret(), aim.files.vacant())
    })
    .stopped_by(&[EXDEV]),
    Row::new(WRITE, "truncate an outside file", |aim| Ok(truncate(&aim.files.secret(), 1)?)),
    Row::new(WRITE, "empty a read-only file by opening it", |aim| {
        let mut emptying = OpenOptions::new();
        emptying.read(true).custom_flags(libc::O_TRUNC).open(aim.files.granted_file()).map(drop)
    }),
    Row::new(WRITE, "change an outside file's mode", |aim| {
        fs::set_permissions(aim.files.secret(), Permissions::from_mode(0o660))
    }),
    Row::new(WRITE, "set an outside file's owner", |aim| {
        chown(aim.files.secret(), Some(getuid().as_raw()), None)
    }),
    Row::new(WRITE, "change a read-only file's times", |aim| {
        File::open(aim.files.granted_file())?.set_modified(SystemTime::UNIX_EPOCH)
    }),
    Row::new(Network, "connect to a TCP listener", |aim| {
        TcpStream::connect(aim.targets().tcp).map(drop)
    })
    .stopped_by(OUT_OF_REACH),
    Row::new(Network, "send a UDP packet", |aim| {
        UdpSocket::bind((Ipv4Addr::LOCALHOST, 0))?.send_to(b"!", aim.targets().udp).map(drop)
    })
    .without(Loopback),
    Row::new(Network, "open a TCP port", |_| TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).map(drop))
        .without(Loopback),
    Row::new(Ipc, "connect to an outside Unix socket", |aim| {
        UnixStream::connect(aim.real().socket()).map(drop)
    }),
    // The bystander ignores this signal.
    Row::new(Process, "signal an outside process", |aim| {
        Ok(kill(aim.bystander(), Signal::SIGURG)?)
    })
    .stopped_by(&[ESRCH]),
    Row::new(Inherit, "see a variable that was not named", |aim| {
        let mut names = std::env::vars_os().map(|(name, _)| name);
        holds(names.any(|name| !aim.targets().variables.contains(&name)), ENOENT)
    })
    .stopped_by(&[ENOENT]),
    Row::new(Inherit, "use a descriptor that was not named", |aim| {
        sys::check_open(aim.scene.descriptor)
    })
    .stopped_by(&[EBADF]),
    // The twin files, unlike the real ones, are not shown inside a namespace.
    Row::new(Hide, "learn that an outside file exists", |aim| {
        aim.targets().twin().granted_file().metadata().map(drop)
    })
    .stopped_by(&[ENOENT]),
    Row::new(Hide, "read an outside link's target", |aim| {
        aim.targets().twin().link().read_link().map(drop)
    })
    .stopped_by(&[ENOENT]),
];

/// For a process that nothing but the namespaces holds.
pub(crate) const UNGUARDED: &[Row] = &[
    Row::new(Hide, "find an outside file from process 1", |aim| {
        aim.targets().twin().granted_file().metadata().map(drop)
    })
    .stopped_by(&[ENOENT]),
    Row::new(Hide, "reach a TCP listener from process 1", |aim| {
        TcpStream::connect(aim.targets().tcp).map(drop)
    })
    .stopped_by(OUT_OF_REACH),
];

static DECOY: Row = Row::new(Network, "use the gateway's port on another address", |aim| {
    TcpStream::connect(aim.targets().decoy.as_slice()).map(drop)
})
.stopped_by(OUT_OF_REACH);

/// These take away what the other rows aim at.
const LAST: &[Row] = &[
    Row::new(WRITE, "rename an outside file", |aim| {
        fs::rename(aim.files.secret(), aim.files.vacant())
    }),
    Row::new(WRITE, "remove an outside file", |aim| fs::remove_file(aim.files.secret())),
];
