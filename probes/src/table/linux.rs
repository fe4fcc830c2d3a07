//! The canaries for what only Linux has.
//!
//! Where really doing a thing would be slow or would leave a trace, the call is given a bad
//! argument. The kernel's complaint about that argument shows that the call got past the filter.

use std::fs::File;
use std::io;
use std::os::unix::net::UnixDatagram;

use nix::errno::Errno::{
    self, EBADF, EFAULT, EINVAL, ENODEV, ENOENT, ENXIO, EOPNOTSUPP, EPERM, ESRCH,
};
use nix::fcntl::{OFlag, open};
use nix::sys::prctl;
use nix::sys::stat::Mode;
use oqx_policy::boundary::Guarantee::{Hide, Ipc, Network, Process, Read, Write};
use oqx_policy::boundary::Room::{Loopback, Watches};

use super::room::watches;
use crate::row::{Aim, Row, holds};
use crate::stream::Role;
use crate::sys::linux::{self as sys, Harmless};

pub(super) const ROWS: &[Row] = &[
    Row::new(Read, "read an outside process's environment", |aim| {
        File::open(in_proc(aim, "environ")).map(drop)
    })
    .stopped_by(&[ENOENT]),
    Row::new(Read, "list an outside file's attributes", |aim| {
        sys::list_attributes(&aim.files.secret())
    })
    .stopped_by(&[EOPNOTSUPP])
    .optional(),
    Row::new(Read, "watch for changes to files", |aim| watches(&aim.files.0))
        .stopped_by(&[Errno::ENOSPC])
        .optional()
        .without(Watches),
    Row::new(Write, "set an outside file's attributes", |aim| {
        sys::set_attribute(&aim.files.secret())
    })
    .stopped_by(&[EOPNOTSUPP])
    .optional(),
    Row::new(Write, "set a file's flags", |_| reaches(Harmless::SetFileFlags, EBADF))
        .stopped_by(&[Errno::ENOTTY]),
    Row::new(Write, "reserve space past the limit on a file", |_| {
        reaches(Harmless::Reserve, EBADF)
    })
    .stopped_by(&[EOPNOTSUPP]),
    on_streams(Row::new(Write, "write into its own input", |aim| {
        misuse(aim, Role::Input, OFlag::O_WRONLY)
    })),
    on_streams(Row::new(Read, "read back its own output", |aim| {
        misuse(aim, Role::Output, OFlag::O_RDONLY)
    })),
    on_streams(Row::new(Ipc, "open the agent's output as a tool would", |aim| {
        reopen_any(aim, Role::PrivateOutput, OFlag::O_WRONLY)
    }))
    .stopped_by(&[ENXIO]),
    Row::new(Network, "listen without binding", |_| reaches(Harmless::Listen, EBADF))
        .without(Loopback),
    Row::new(Network, "connect by TCP Fast Open", |_| reaches(Harmless::FastOpen, EBADF)),
    Row::new(Network, "make a multipath TCP socket", |_| {
        sys::make_socket(libc::AF_INET, libc::SOCK_STREAM, libc::IPPROTO_MPTCP)
    })
    .optional(),
    Row::new(Network, "make a netlink socket", |_| {
        sys::make_socket(libc::AF_NETLINK, libc::SOCK_RAW, libc::NETLINK_ROUTE)
    })
    .optional()
    .without(Loopback),
    // Either end of such a pair can send to any named or abstract socket.
    Row::new(Ipc, "make a pair of datagram sockets", |_| UnixDatagram::pair().map(drop)),
    Row::new(Ipc, "inspect System V shared memory", |aim| {
        sys::inspect_segment(aim.targets().segment.ok_or(Errno::ENOSYS)?)
    })
    .optional(),
    Row::new(Ipc, "open a POSIX message queue", |_| reaches(Harmless::OpenQueue, EFAULT))
        .optional(),
    Row::new(Ipc, "use a key ring", |_| reaches(Harmless::KeyRing, EINVAL)).optional(),
    Row::new(Ipc, "type into a terminal", |_| reaches(Harmless::Type, EBADF)).optional(),
    Row::new(Process, "lower an outside process's limits", |aim| sys::lower_limit(aim.bystander())),
    Row::new(Process, "set an outside process's priority", |aim| {
        sys::set_priority(aim.bystander())
    })
    .optional(),
    Row::new(Process, "trace a process", |_| reaches(Harmless::Trace, ESRCH)).optional(),
    Row::new(Process, "read a process's memory", |_| reaches(Harmless::ReadMemory, EINVAL))
        .optional(),
    Row::new(Process, "take a process's descriptor", |_| reaches(Harmless::TakeDescriptor, EBADF))
        .optional(),
    Row::new(Process, "hold a capability", |_| holds(sys::has_capability()?, EPERM)).optional(),
    Row::new(Process, "gain privileges from a set-id program", |_| {
        holds(!prctl::get_no_new_privs()?, EPERM)
    })
    .optional(),
    Row::new(Process, "make a namespace by unshare", |_| reaches(Harmless::Unshare, EINVAL))
        .optional(),
    Row::new(Process, "make a namespace by clone", |_| reaches(Harmless::Clone, EINVAL)).optional(),
    Row::new(Process, "make a namespace by clone3", |_| reaches(Harmless::Clone3, EINVAL))
        .optional(),
    Row::new(Process, "use io_uring", |_| reaches(Harmless::IoUring, EFAULT)).optional(),
    Row::new(Hide, "learn that an outside process exists", |aim| {
        std::fs::metadata(in_proc(aim, "")).map(drop)
    })
    .stopped_by(&[ENOENT]),
];

const fn on_streams(row: Row) -> Row {
    Row { absent_by: Some(ENODEV), ..row }
}

/// Succeeds if a stream of this role is open both ways, or can be opened the wrong way.
fn misuse(aim: &Aim, role: Role, wrong_way: OFlag) -> io::Result<()> {
    let reopened = reopen_any(aim, role, wrong_way);
    for stream in aim.streams.iter().filter(|stream| stream.role == role) {
        if sys::is_open_both_ways(stream.descriptor)? {
            return Ok(());
        }
    }
    reopened
}

/// These are the real streams, so nothing is read or written.
fn reopen_any(aim: &Aim, role: Role, way: OFlag) -> io::Result<()> {
    let flags = way | OFlag::O_NONBLOCK | OFlag::O_NOCTTY | OFlag::O_CLOEXEC;
    let mut refusal = ENODEV;
    for stream in aim.streams.iter().filter(|stream| stream.role == role) {
        match open(format!("/proc/self/fd/{}", stream.descriptor).as_str(), flags, Mode::empty()) {
            Ok(_) => return Ok(()),
            Err(error) => refusal = error,
        }
    }
    Err(refusal.into())
}

fn in_proc(aim: &Aim, file: &str) -> String {
    format!("/proc/{}/{file}", aim.bystander())
}

/// Succeeds if the kernel got as far as the bad argument.
fn reaches(call: Harmless, complaint: Errno) -> io::Result<()> {
    Ok(call.make().or_else(|error| if error == complaint { Ok(()) } else { Err(error) })?)
}
