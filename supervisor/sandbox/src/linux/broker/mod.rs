//! The broker: decides, in the keeper, the calls that neither Landlock nor the filter can.
//!
//! A second thread can change what a pointer points to after the broker has read it. So no call
//! is ever let through because of such contents: the broker either acts itself, on its own copy,
//! or lets through what would have been let through unasked.

mod address;
mod caller;
mod connect;
mod decision;
mod metadata;
mod opening;
mod proc;
mod process;
mod ptys;
mod sockets;
mod store;
mod trace;
mod watches;

use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::rc::Rc;
use std::sync::Arc;

use nix::errno::Errno;
use nix::unistd::Pid;
use oqx_policy::boundary::syscalls::paths::{self, PathCall, Purpose};
use oqx_policy::boundary::{Layer, Reported, Room, Rooms, Stack, Watch};

use super::lifeline::Lifelines;
use crate::plan::{Brief, Plan};
use crate::switches::Part;
use crate::sys::Threads;
use crate::sys::linux::Listener;
use crate::wire::{Asked, Sighting};
use address::{Address, Target};
use caller::Caller;
use decision::{Answer, Decision};
use opening::Opening;
use ptys::Ptys;
use sockets::Sockets;
use watches::Watches;

pub(super) use caller::check_sight;
pub(super) use connect::dial;

pub(super) struct Broker<'a> {
    listener: Rc<Listener>,
    plan: &'a Plan,
    agent: Pid,
    /// The room that the launch gives.
    room: Rooms,
    ptys: Option<Ptys>,
    sockets: Sockets<'a>,
    watches: Watches<'a>,
    has_guarded_store: bool,
    /// Counts the threads that wait to answer.
    waiting: Arc<()>,
    /// While the canaries run, the launcher is traced whatever the policy's choice.
    pub(super) probing: bool,
}

impl<'a> Broker<'a> {
    pub(super) fn new(listener: OwnedFd, brief: &'a Brief, stack: &Stack, agent: Pid) -> Self {
        let listener = Rc::new(Listener(listener));
        listener.prefer_speed();
        let plan = &brief.plan;
        let room = plan.given(stack);
        let ptys = if stack.has(Layer::Namespaces) { Ptys::OwnSet } else { Ptys::Made(Vec::new()) };
        Self {
            listener,
            plan,
            agent,
            room,
            ptys: room.has(Room::Ptys).then_some(ptys),
            sockets: Sockets::new(plan, room),
            watches: Watches::new(brief, room),
            has_guarded_store: plan.has_guarded_store(room),
            waiting: Arc::default(),
            probing: true,
        }
    }

    pub(super) fn descriptor(&self) -> BorrowedFd<'_> {
        self.listener.0.as_fd()
    }

    /// Decides one call, and reports it before it answers.
    pub(super) fn serve(
        &mut self,
        threads: Threads,
        lifelines: &mut Lifelines,
        report: impl FnMut(Sighting) -> io::Result<()>,
    ) -> io::Result<()> {
        let call = match self.listener.receive() {
            // The caller was interrupted or killed.
            Err(Errno::ENOENT | Errno::EINTR) => return Ok(()),
            call => call?,
        };
        let listener = Rc::clone(&self.listener);
        let caller = Caller::new(&listener, call, self.agent);
        let decision = self.decide(&caller, threads, lifelines);
        if !decision.asked.is_empty() {
            let by_agent = caller.is_agent();
            let sighting = |asked| Sighting { by_agent, call: decision.call.into(), asked };
            // What was read from a caller that has gone may be another process's, and has no effect.
            if caller.check_waiting().is_ok() {
                decision.asked.into_iter().map(sighting).try_for_each(report)?;
            }
        }
        let answer = match decision.answer {
            // The canaries never wait, and a thread for each would slow every launch.
            Answer::Later(find) if self.probing => find(),
            answer @ (Answer::Proceed
            | Answer::Return(_)
            | Answer::Number(_)
            | Answer::Open(..)
            | Answer::Later(_)) => answer,
        };
        caller.answer(answer, threads, &self.waiting);
        Ok(())
    }

    fn decide(&mut self, caller: &Caller, threads: Threads, lifelines: &mut Lifelines) -> Decision {
        let fail = |error| Answer::Return(Err(error));
        match caller.number() {
            _ if !self.plan.switches.keeps(Part::Broker) => Answer::Proceed.into(),
            libc::SYS_socket => connect::other_socket(caller, self.plan),
            libc::SYS_connect => self.connect(caller),
            libc::SYS_bind => self.sockets.bind(caller, threads),
            libc::SYS_listen => self.sockets.listen(caller),
            libc::SYS_ioctl => {
                let resized = self.ptys.as_mut().map(|ptys| ptys.resize(caller));
                resized.map_or(fail(Errno::EPERM), Answer::Return).into()
            }
            libc::SYS_inotify_add_watch if self.room.has(Room::Watches) => {
                let answer = self.watches.add(caller).map_or_else(fail, Answer::Number);
                self.report_files(caller, &paths::WATCH, answer)
            }
            // With this error, programs fall back on polling.
            libc::SYS_inotify_add_watch => {
                Decision::lacking(Room::Watches, Errno::ENOSPC, paths::WATCH.name)
            }
            libc::SYS_setsid | libc::SYS_setpgid => {
                process::regroup(caller, lifelines).map_or_else(fail, |()| Answer::Proceed).into()
            }
            libc::SYS_kill
            | libc::SYS_tkill
            | libc::SYS_tgkill
            | libc::SYS_rt_sigqueueinfo
            | libc::SYS_rt_tgsigqueueinfo => process::signal(caller, self.plan.mark).into(),
            number => match paths::all().find(|known| known.number == number) {
                Some(call) => {
                    let answer = self.file(caller, call);
                    self.report_files(caller, call, answer)
                }
                None => fail(Errno::ENOSYS).into(),
            },
        }
    }

    fn connect(&self, caller: &Caller) -> Decision {
        let address = match Address::read(caller) {
            Ok(address) => address,
            Err(error) => {
                let asked = Asked::Unintelligible(format!("unreadable address: {error}"));
                return Decision::refusal(Errno::EACCES, "connect", asked);
            }
        };
        let wants_sockets = self.plan.room.has(Room::Sockets);
        match address.target() {
            Target::Path(path) if wants_sockets => self.sockets.connect(caller, &path),
            Target::Abstract if wants_sockets => {
                self.sockets.connect_by_name(caller, address).into()
            }
            Target::Internet(_) | Target::Path(_) | Target::Abstract | Target::Other => {
                connect::connect(caller, address, self.plan, self.room)
            }
        }
    }

    fn file(&mut self, caller: &Caller, call: &PathCall) -> Answer {
        match call.purpose {
            Purpose::Alter(change) => {
                Answer::Return(metadata::change(caller, call, change, self.plan, self.room))
            }
            Purpose::Open(_) | Purpose::Write | Purpose::Execute | Purpose::Inspect => {
                self.open(caller, call).unwrap_or(Answer::Proceed)
            }
        }
    }

    /// Opens what the room gives and Landlock cannot.
    fn open(&mut self, caller: &Caller, call: &PathCall) -> Option<Answer> {
        let opening = (self.room != Rooms::NONE).then(|| Opening::read(caller, call))??;
        if self.room.has(Room::Proc)
            && let Some(answer) = proc::open(caller, &opening, self.plan.mark)
        {
            return Some(answer);
        }
        if let Some(answer) = self.ptys.as_mut().and_then(|ptys| ptys.open(caller, &opening)) {
            return Some(answer);
        }
        self.has_guarded_store.then(|| store::open(caller, opening, self.plan, self.room))?
    }

    /// Adds to an answer the paths that the trace is to hear of.
    fn report_files(&self, caller: &Caller, call: &'static PathCall, answer: Answer) -> Decision {
        let reported = |watch: Watch| {
            let tells_apart = watch.reports(true) != watch.reports(false) && !self.probing;
            watch.reports(tells_apart && caller.is_agent())
        };
        let asked = match self.plan.watch.map(reported) {
            None | Some(Reported::Nothing) => Vec::new(),
            Some(Reported::Ungranted) => {
                let asked = trace::describe(caller, call).into_iter();
                asked.filter(|asked| !trace::is_granted(asked, self.plan)).collect()
            }
            Some(Reported::Everything) => {
                let target = trace::link_target(caller, call);
                target.into_iter().chain(trace::describe(caller, call)).collect()
            }
        };
        Decision { answer, call: call.name, asked }
    }
}
