//! The keeper's side of the launch: it starts a launcher and waits until that is confined.

use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;

use nix::sys::prctl;
use nix::unistd::Pid;
use oqx_policy::boundary::{Layer, Stack};

use super::handoff::{Handoff, Word};
use super::launch::Launch;
use super::{broker, processes, stack};
use crate::plan::Brief;
use crate::step::{At, Failure, KeeperStep, NamespaceStep};
use crate::switches::Part;
use crate::sys::OneThread;

/// A launcher that is confined.
pub(super) struct Ready {
    pub(super) child: Pid,
    pub(super) agent: Pid,
    pub(super) link: UnixStream,
    pub(super) handoff: Handoff,
    pub(super) listeners: Listeners,
}

pub(super) struct Listeners {
    pub(super) broker: Option<OwnedFd>,
    pub(super) relay: Option<OwnedFd>,
}

/// Gives up each layer that the host refuses, and returns the layers that are left.
pub(super) fn confined(
    alone: &OneThread,
    brief: &Brief,
    meanwhile: impl FnOnce(),
) -> Result<(Stack, Ready), Failure> {
    if brief.plan.switches.keeps(Part::Keeper) {
        prctl::set_child_subreaper(true).at(KeeperStep::BecomeSubreaper)?;
    }
    prctl::set_name(c"oqx-keeper").at(KeeperStep::Name)?;
    empty_core_dumps().at(KeeperStep::EmptyCoreDumps)?;
    let mut stack = stack::fullest(&brief.plan);
    let mut meanwhile = Some(meanwhile);
    // A launcher that got part of the way cannot go back, so each try has a fresh one.
    loop {
        match try_launch(alone, brief, &stack, &mut meanwhile) {
            Ok(confined) => return Ok((stack, confined)),
            Err(failure) => {
                let layer = failure.step.layer();
                if !layer.is_some_and(|layer| stack.give_up(layer, failure.to_string())) {
                    return Err(failure);
                }
            }
        }
    }
}

/// A limit of 1 stops a dump, but a hard limit of 0 cannot be raised to that, and a crash handler
/// behind a socket ignores any. Children inherit this filter, and keep it across `exec`.
fn empty_core_dumps() -> io::Result<()> {
    match std::fs::write("/proc/self/coredump_filter", "0") {
        // This kernel dumps no cores.
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        written => written,
    }
}

fn try_launch(
    alone: &OneThread,
    brief: &Brief,
    stack: &Stack,
    meanwhile: &mut Option<impl FnOnce()>,
) -> Result<Ready, Failure> {
    let (link, their_link) = UnixStream::pair().at(KeeperStep::MakeSocket)?;
    let (handoff, their_handoff) = Handoff::pair().at(KeeperStep::MakeSocket)?;
    let child = Launch { alone, brief, stack, link: their_link, handoff: their_handoff }.start()?;
    if let Some(work) = meanwhile.take() {
        work();
    }
    match await_confinement(&handoff, stack) {
        Ok((agent, listeners)) => Ok(Ready { child, agent, link, handoff, listeners }),
        Err(failure) => {
            processes::end_children(&[child]);
            Err(failure)
        }
    }
}

/// Gives the launcher's number, and the listeners that it sent.
fn await_confinement(handoff: &Handoff, stack: &Stack) -> Result<(Pid, Listeners), Failure> {
    let (word, sender, listener) = match stack.has(Layer::Namespaces) {
        // A host's own filter may kill whatever touches a namespace.
        true => handoff.receive().at(NamespaceStep::HearLauncher)?,
        false => handoff.receive().at(KeeperStep::HearLauncher)?,
    };
    match word {
        Word::Relay => {
            let (agent, listeners) = await_confinement(handoff, stack)?;
            Ok((agent, Listeners { relay: listener, ..listeners }))
        }
        Word::Ready => {
            if stack.has(Layer::Broker) {
                broker::check_sight(sender)?;
            }
            Ok((sender, Listeners { broker: listener, relay: None }))
        }
        Word::Failed(failure) => Err(failure),
        Word::Exited(status) => {
            let death = io::Error::other(format!("it ended with wait status {status}"));
            Err(death).at(KeeperStep::AwaitConfinement)
        }
    }
}
