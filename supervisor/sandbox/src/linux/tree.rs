//! The confined processes, as the keeper holds them.

use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;

use caps::Capability;
use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use nix::sys::signal::{SigSet, Signal, kill, killpg};
use nix::sys::signalfd::{SfdFlags, SignalFd};
use nix::unistd::Pid;
use oqx_policy::boundary::{Enforcement, Gap, Layer, Room, Stack};

use super::broker::Broker;
use super::census::{Census, Crowd};
use super::confine::keep_capabilities;
use super::handoff::{Handoff, Word};
use super::lifeline::Lifelines;
use super::memory::{self, Group};
use super::post::Post;
use super::processes;
use super::relay::Relay;
use super::start::{self, Ready};
use super::tick::{self, Ticks};
use crate::launcher;
use crate::plan::Brief;
use crate::step::{At, Failure, KeeperStep};
use crate::switches::Part;
use crate::sys::{self, OneThread, Threads};
use crate::wake::Wake;
use crate::wire::{Asked, Sighting};

const ANY_CHILD: Pid = Pid::from_raw(-1);

pub(crate) struct Tree<'a> {
    brief: &'a Brief,
    stack: Stack,
    /// The keeper's child: the launcher, or the first process of its namespaces.
    child: Pid,
    /// The launcher, by the number that it has outside.
    agent: Pid,
    /// The agent's wait status. Once this is set, its number is never used again.
    status: Option<i32>,
    signals: SignalFd,
    /// Open for as long as there are namespaces, whose first process reports the status on it.
    handoff: Option<Handoff>,
    /// Whether that report has come.
    has_word: bool,
    broker: Option<Broker<'a>>,
    relay: Option<Relay>,
    lifelines: Lifelines,
    /// From when the canaries have run.
    watching: Option<(Ticks, Census)>,
    was_full: bool,
    /// If the policy has a total for memory.
    group: Option<Result<Group, Gap>>,
}

impl<'a> Tree<'a> {
    /// Starts a confined launcher and returns the socket to it. `meanwhile` runs once, unconfined.
    pub(crate) fn start(
        alone: &OneThread,
        brief: &'a Brief,
        meanwhile: impl FnOnce(),
    ) -> Result<(Self, UnixStream), Failure> {
        let (stack, confined) = start::confined(alone, brief, meanwhile)?;
        Self::adopt(brief, stack, confined).inspect_err(|_| processes::end_descendants(|| {}))
    }

    fn adopt(
        brief: &'a Brief,
        stack: Stack,
        Ready { child, agent, link, handoff, listeners }: Ready,
    ) -> Result<(Self, UnixStream), Failure> {
        let plan = &brief.plan;
        // When the host runs out of memory, the kernel is to kill inside first.
        std::fs::write(format!("/proc/{agent}/oom_score_adj"), "1000").at(KeeperStep::Expose)?;
        let group = memory::cap(agent, plan)?;
        // The broker acts for the program, so it may do no more than the program could. Strict
        // Yama lets root read a process only with this one capability.
        keep_capabilities(&[Capability::CAP_SYS_PTRACE]).at(KeeperStep::DropCapabilities)?;
        launcher::limit(Resource::RLIMIT_FSIZE, plan.limits.file_size)?;
        // The keeper holds descriptors for each of the program's groups, sockets and ptys.
        getrlimit(Resource::RLIMIT_NOFILE)
            .and_then(|(_, most)| setrlimit(Resource::RLIMIT_NOFILE, most, most))
            .at(KeeperStep::AllowDescriptors)?;
        // The program leads its session, so it cannot leave this group.
        let mut lifelines = Lifelines::new(plan.mark);
        lifelines.tie(agent).at(KeeperStep::TieProgram)?;
        let watched =
            [Signal::SIGCHLD, Signal::SIGTERM, Signal::SIGINT, Signal::SIGHUP, tick::SIGNAL];
        let signals = SignalFd::with_flags(&SigSet::from_iter(watched), SfdFlags::SFD_CLOEXEC)
            .at(KeeperStep::WatchSignals)?;
        let broker = listeners.broker.map(|listener| Broker::new(listener, brief, &stack, agent));
        let relay = listeners.relay.zip(plan.gateway);
        let relay = relay.map(|(listener, gateway)| Relay::new(listener, gateway, agent));
        let relay = relay.transpose().at(KeeperStep::ReachGateway)?;
        let handoff = stack.has(Layer::Namespaces).then_some(handoff);
        Ok((
            Self {
                brief,
                stack,
                child,
                agent,
                status: None,
                signals,
                handoff,
                has_word: false,
                broker,
                relay,
                lifelines,
                watching: None,
                was_full: false,
                group,
            },
            link,
        ))
    }

    pub(crate) fn enforcement(&self) -> Enforcement {
        let mut enforcement = self.brief.plan.enforcement(&self.stack);
        match &self.group {
            Some(Ok(group)) => enforcement.checks.push((Room::Memory, group.canary(self.agent))),
            Some(Err(gap)) => _ = enforcement.room.insert(Room::Memory, Err(gap.clone())),
            None => {}
        }
        enforcement
    }

    /// Serves the confined processes until the keeper has something else to do.
    pub(crate) fn serve(
        &mut self,
        threads: Threads,
        launcher: Option<BorrowedFd>,
        supervisor: BorrowedFd,
        deliver: impl FnMut(Vec<Sighting>) -> io::Result<()>,
    ) -> io::Result<Wake> {
        let mut post = Post::new(&self.brief.plan, deliver);
        loop {
            let is_tick = self.watching.as_mut().is_some_and(|(ticks, _)| ticks.take());
            let report = |sighting| post.send(sighting);
            let wake = match is_tick {
                true => self.is_overcrowded(report)?.then_some(Wake::Over),
                false => self.serve_next(threads, launcher, supervisor, report)?,
            };
            if is_tick || wake.is_some() {
                post.flush()?;
            }
            if let Some(wake) = wake {
                return Ok(wake);
            }
        }
    }

    /// Waits for one event, and deals with it unless it is for the keeper.
    fn serve_next(
        &mut self,
        threads: Threads,
        launcher: Option<BorrowedFd>,
        supervisor: BorrowedFd,
        mut report: impl FnMut(Sighting) -> io::Result<()>,
    ) -> io::Result<Option<Wake>> {
        let [launcher, supervisor, signal, handoff, broker, relay] = wait([
            launcher,
            Some(supervisor),
            Some(self.signals.as_fd()),
            self.handoff.as_ref().map(|handoff| handoff.0.as_fd()),
            self.broker.as_ref().map(Broker::descriptor),
            self.relay.as_ref().map(Relay::descriptor),
        ])?;
        if !launcher.is_empty() {
            return Ok(Some(Wake::Launcher));
        } else if !handoff.is_empty() || !signal.is_empty() && self.take_signal()? {
            self.has_word = handoff.contains(PollFlags::POLLIN);
            self.report_memory(&mut report)?;
            return Ok(Some(Wake::Over));
        } else if !supervisor.is_empty() {
            return Ok(Some(Wake::Supervisor));
        }
        match &mut self.broker {
            Some(it) if broker.contains(PollFlags::POLLIN) => {
                it.serve(threads, &mut self.lifelines, &mut report)?;
            }
            // The last confined process is on its way out.
            Some(_) if !broker.is_empty() => self.broker = None,
            _ => {}
        }
        if let Some(it) = self.relay.as_ref().filter(|_| !relay.is_empty()) {
            it.accept(threads).map_or(Ok(()), &mut report)?;
        }
        Ok(None)
    }

    /// Reports the first time that the tree is at its cap.
    fn is_overcrowded(
        &mut self,
        report: impl FnOnce(Sighting) -> io::Result<()>,
    ) -> io::Result<bool> {
        let crowd = self.watching.as_mut().map_or(Crowd::Within, |(_, census)| census.look());
        if crowd != Crowd::Within && !std::mem::replace(&mut self.was_full, true) {
            let cap = self.brief.plan.limits.processes;
            report(excess("fork", format!("more than {cap} processes and threads at once")))?;
        }
        Ok(crowd == Crowd::Over)
    }

    fn report_memory(&self, report: impl FnOnce(Sighting) -> io::Result<()>) -> io::Result<()> {
        match &self.group {
            Some(Ok(group)) if group.has_killed() => {
                report(excess("memory", format!("more than {} MiB of memory", group.bytes >> 20)))
            }
            Some(_) | None => Ok(()),
        }
    }

    /// Reaps what has exited. Returns whether the run is over.
    fn take_signal(&mut self) -> io::Result<bool> {
        let signal = self.signals.read_signal()?.map(|info| info.ssi_signo as i32);
        while let Ok(Some((child, status))) = sys::reap(ANY_CHILD, false) {
            if child == self.child {
                self.status = Some(status);
            }
        }
        Ok(self.status.is_some() || !matches!(signal, Some(libc::SIGCHLD | libc::SIGALRM)))
    }

    /// Signals the program's group. Its number is the unreaped launcher's, so it is no other's.
    pub(crate) fn signal(&self, signal: i32) {
        if let (Ok(signal), None) = (Signal::try_from(signal), self.status) {
            // This fails only if the whole group has exited.
            let _ = killpg(self.agent, signal);
        }
    }

    /// Finds and ends the process that the canaries detached, and says how many it found.
    pub(crate) fn end_strays(&self) -> usize {
        let Brief { plan, scene } = self.brief;
        let spared = [self.agent, Pid::from_raw(scene.bystander)];
        let end = |process: &Pid| match self.stack.has(Layer::Namespaces) {
            true => processes::end_if_marked(*process, plan.mark),
            false => !processes::end_children(&[*process]).is_empty(),
        };
        let others = processes::started_after(self.agent).filter(|it| !spared.contains(it));
        others.filter(|_| plan.switches.keeps(Part::Keeper)).filter(end).take(1).count()
    }

    pub(crate) fn probe_is_over(&mut self) -> io::Result<()> {
        if let Some(broker) = &mut self.broker {
            broker.probing = false;
        }
        self.watching = Some((Ticks::start()?, Census::new(&self.brief.plan)));
        Ok(())
    }

    /// Ends every confined process, and gives the program's wait status.
    pub(crate) fn end(self) -> i32 {
        // The broker answers no more, so from here on no process can leave its group.
        let unreaped = self.status.is_none().then_some(self.child);
        let mut killed = None;
        if unreaped.is_some() && self.has_word && processes::has_only_child(self.child, self.agent)
        {
            // No confined process is left, and process 1 takes a while to die.
            _ = kill(self.child, Signal::SIGKILL);
        } else {
            killed =
                processes::end_children(unreaped.as_slice()).first().map(|(_, status)| *status);
            processes::end_descendants(|| self.lifelines.pull());
        }
        let reported = self.handoff.and_then(|handoff| match handoff.receive() {
            Ok((Word::Exited(status), ..)) => Some(status),
            _ => None,
        });
        reported.or(self.status).or(killed).unwrap_or(libc::SIGKILL)
    }
}

fn excess(call: &str, what: String) -> Sighting {
    Sighting { by_agent: false, call: call.into(), asked: Asked::Forbidden(what) }
}

/// Waits until something happens on a descriptor, and says what happened on each.
fn wait<const N: usize>(descriptors: [Option<BorrowedFd>; N]) -> io::Result<[PollFlags; N]> {
    let watch = |descriptor| PollFd::new(descriptor, PollFlags::POLLIN);
    let mut watched: Vec<_> = descriptors.into_iter().flatten().map(watch).collect();
    match poll(&mut watched, PollTimeout::NONE) {
        Ok(_) | Err(Errno::EINTR) => {}
        Err(error) => return Err(error.into()),
    }
    let mut events = watched.iter().map(PollFd::revents);
    Ok(descriptors.map(|it| it.and_then(|_| events.next()?).unwrap_or(PollFlags::empty())))
}
