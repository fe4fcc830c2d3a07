//! Capabilities and the filters, as the launcher puts them on itself.

use std::fs::{self, File};
use std::io::{self, IsTerminal};
use std::os::fd::{AsRawFd, OwnedFd};

use caps::{CapSet, Capability};
use libc::{BPF_RET, SECCOMP_RET_ALLOW, sock_filter};
use nix::sys::prctl;
use nix::sys::statvfs::{FsFlags, fstatvfs};
use oqx_policy::boundary::syscalls::{self, Context};
use oqx_policy::boundary::{Layer, Stack};

use super::streams::Standard;
use crate::plan::Plan;
use crate::step::{At, BrokerStep, Failure, LauncherStep};
use crate::switches::Part;
use crate::sys;

pub(super) fn drop_capabilities() -> io::Result<()> {
    let may_bound = caps::has_cap(None, CapSet::Effective, Capability::CAP_SETPCAP);
    if may_bound.map_err(io::Error::other)? {
        sys::linux::clear_bounding_set()?;
    }
    keep_capabilities(&[])
}

/// Drops all other capabilities. The kernel then empties the ambient set too.
pub(super) fn keep_capabilities(wanted: &[Capability]) -> io::Result<()> {
    let keep = || {
        let mut kept = caps::read(None, CapSet::Effective)?;
        kept.retain(|capability| wanted.contains(capability));
        caps::clear(None, CapSet::Inheritable)?;
        caps::set(None, CapSet::Effective, &kept)?;
        caps::set(None, CapSet::Permitted, &kept)
    };
    keep().map_err(io::Error::other)
}

pub(super) fn install_backstop() -> io::Result<()> {
    sys::linux::install_filter(&syscalls::backstop()?, false).map(drop)
}

/// A third filter, for a routine. All of its address space counts as its memory.
pub(super) fn seal(memory: u64) -> io::Result<u64> {
    prctl::set_name(c"oqx-routine")?;
    sys::linux::install_filter(&syscalls::seal()?, false)?;
    Ok(memory)
}

/// Returns the broker's listener, if there is to be a broker.
pub(super) fn install_table(plan: &Plan, stack: &Stack) -> Result<Option<OwnedFd>, Failure> {
    let broker = stack.has(Layer::Broker);
    let room = plan.given(stack);
    let context = Context {
        landlock_abi: stack.landlock.clone().unwrap_or(0),
        namespaces: stack.has(Layer::Namespaces),
        broker,
        watch: plan.watch,
        room,
        lacking: plan.room.without(room),
        holds_terminal: Standard::holds_terminal(),
        guards_private_files: plan.has_guarded_store(room),
        holds_outside_file: !broker
            && Standard::ALL
                .iter()
                .any(|place| place.copy().as_ref().map_or(true, is_outside_file)),
    };
    let code = match plan.switches.keeps(Part::Seccomp) && plan.switches.keeps(Part::Table) {
        true => syscalls::table(context),
        false => vec![sock_filter { code: BPF_RET as u16, jt: 0, jf: 0, k: SECCOMP_RET_ALLOW }],
    };
    let installed = sys::linux::install_filter(&code, broker);
    match broker {
        true => installed.at(BrokerStep::Listen),
        false => installed.at(LauncherStep::InstallTable),
    }
}

/// Whether the stream's mode and times are somebody's to lose. A pipe or a socket is the keeper's,
/// `/dev/null` has been reopened on a read-only mount, and a terminal is the program's to use.
fn is_outside_file(stream: &File) -> bool {
    let link = fs::read_link(format!("/proc/self/fd/{}", stream.as_raw_fd()));
    let is_pipe_or_socket = link.is_ok_and(|name| name.is_relative());
    let is_read_only = fstatvfs(stream).is_ok_and(|it| it.flags().contains(FsFlags::ST_RDONLY));
    !(is_pipe_or_socket || is_read_only || stream.is_terminal())
}
