//! The base layer, as the launcher puts it on itself.

use std::fs::{self, File};
use std::io::{self, IsTerminal};
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream;

use caps::{CapSet, Capability};
use nix::sys::prctl;
use nix::sys::resource::{Resource, setrlimit};
use nix::sys::signal::Signal;
use nix::sys::statvfs::{FsFlags, fstatvfs};
use oqx_policy::boundary::Layer;
use oqx_policy::boundary::syscalls::{self, Context};
use oqx_probes::Unguarded;

use super::handoff::{Handoff, Setback, Word};
use super::landlock;
use super::stack::Stack;
use super::streams::Standard;
use crate::error::{Failure, Step};
use crate::plan::{Brief, Plan};
use crate::switches::Part;
use crate::{launcher, sys};

/// One try at starting a launcher, as the new processes see it.
pub(super) struct Launch<'a> {
    pub(super) brief: &'a Brief,
    pub(super) stack: &'a Stack,
    pub(super) link: UnixStream,
    pub(super) handoff: Handoff,
}

impl Launch<'_> {
    /// The life of the launcher. `relay` is a listener to pass to the keeper.
    pub(super) fn run(&self, relay: Option<OwnedFd>, unguarded: Unguarded) -> i32 {
        let sockets = [self.link.as_raw_fd(), self.handoff.0.as_raw_fd()];
        let kept: Vec<_> = relay.iter().map(AsRawFd::as_raw_fd).chain(sockets).collect();
        let disinherited = launcher::disinherit(&self.brief.plan, &kept).map_err(Setback::from);
        let listener = match disinherited.and_then(|()| confine(&self.brief.plan, self.stack)) {
            Ok(listener) => listener.or(relay),
            Err(setback) => return self.handoff.give_up(setback),
        };
        if self.handoff.send(&Word::Ready, listener.as_ref().map(AsFd::as_fd)).is_err() {
            return 1;
        }
        drop(listener);
        launcher::run(self.brief, &self.link, unguarded)
    }
}

/// Returns the broker's listener, if there is to be a broker.
fn confine(plan: &Plan, stack: &Stack) -> Result<Option<OwnedFd>, Setback> {
    prctl::set_pdeathsig(Signal::SIGKILL).step("tie the launcher to the keeper")?;
    prctl::set_no_new_privs().step("forbid new privileges")?;
    setrlimit(Resource::RLIMIT_LOCKS, plan.mark, plan.mark)
        .step("mark the confined processes by their limit on file locks (`ulimit -x`)")?;
    if stack.has(Layer::Namespaces) && !stack.has(Layer::Broker) {
        // In a new user namespace this counts only what is inside, though it does not bind root.
        launcher::limit(Resource::RLIMIT_NPROC, u64::from(plan.limits.processes) + 1)?;
    }
    if let Ok(abi) = stack.landlock
        && plan.switches.keeps(Part::Landlock)
    {
        landlock::restrict(plan, abi, !stack.has(Layer::Broker))?;
    }
    if plan.switches.keeps(Part::Capabilities) {
        drop_capabilities()?;
    }
    install_filter(plan, stack)
}

fn drop_capabilities() -> Result<(), Failure> {
    const STEP: &str = "drop capabilities";
    let may_bound = caps::has_cap(None, CapSet::Effective, Capability::CAP_SETPCAP);
    if may_bound.map_err(io::Error::other).step(STEP)? {
        sys::linux::clear_bounding_set().step(STEP)?;
    }
    keep_capabilities(&[]).step(STEP)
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

fn install_filter(plan: &Plan, stack: &Stack) -> Result<Option<OwnedFd>, Setback> {
    let broker = stack.has(Layer::Broker);
    let context = Context {
        landlock_abi: stack.landlock.clone().unwrap_or(0),
        namespaces: stack.has(Layer::Namespaces),
        broker,
        watch: plan.watch,
        holds_outside_file: !broker
            && Standard::ALL
                .iter()
                .any(|place| place.copy().as_ref().map_or(true, is_outside_file)),
    };
    let code = match plan.switches.keeps(Part::Seccomp) {
        true => syscalls::compile(&syscalls::rules(context)),
        false => vec![syscalls::answer(syscalls::Verdict::Allow)],
    };
    let installed = sys::linux::install_filter(&code, broker);
    match broker {
        true => installed.step("listen to a seccomp filter").map_err(Setback::of(Layer::Broker)),
        false => Ok(installed.step("install a seccomp filter, which needs CONFIG_SECCOMP_FILTER")?),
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
