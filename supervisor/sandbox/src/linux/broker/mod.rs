//! The broker: decides, in the keeper, the calls that neither Landlock nor the filter can.
//!
//! A second thread can change what a pointer points to after the broker has read it. So no call
//! is ever let through because of such contents: the broker either acts itself, on its own copy,
//! or lets through what would have been let through unasked.

mod caller;
mod connect;
mod decision;
mod metadata;
mod opening;
mod process;
mod ptys;
mod store;
mod trace;

use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::sync::Arc;

use nix::errno::Errno;
use nix::unistd::Pid;
use oqx_policy::boundary::syscalls::paths::{self, PathCall, Purpose};
use oqx_policy::boundary::{Layer, Reported, Room, Rooms, Stack, syscalls};

use crate::plan::Plan;
use crate::switches::Part;
use crate::sys::linux::Listener;
use crate::sys::{self, Threads};
use crate::wire::Sighting;
use caller::Caller;
use decision::{Answer, Decision};
use opening::Opening;
use process::Census;
use ptys::Ptys;

pub(super) use caller::check_sight;
pub(super) use connect::dial;

pub(super) struct Broker<'a> {
    listener: Listener,
    plan: &'a Plan,
    agent: Pid,
    census: Census,
    /// The room that the launch gives.
    room: Rooms,
    ptys: Option<Ptys>,
    has_guarded_store: bool,
    /// Counts the threads that wait to answer.
    waiting: Arc<()>,
    /// While the canaries run, the launcher is traced whatever the policy's choice.
    pub(super) probing: bool,
}

impl<'a> Broker<'a> {
    pub(super) fn new(listener: OwnedFd, plan: &'a Plan, stack: &Stack, agent: Pid) -> Self {
        let listener = Listener(listener);
        listener.prefer_speed();
        let room = plan.given(stack);
        let ptys = if stack.has(Layer::Namespaces) { Ptys::OwnSet } else { Ptys::Made(Vec::new()) };
        Self {
            listener,
            plan,
            agent,
            census: Census::new(),
            room,
            ptys: room.has(Room::Ptys).then_some(ptys),
            has_guarded_store: plan.has_guarded_store(room),
            waiting: Arc::default(),
            probing: true,
        }
    }

    pub(super) fn descriptor(&self) -> BorrowedFd<'_> {
        self.listener.0.as_fd()
    }

    /// Decides one call. It is reported before it can have any effect outside.
    pub(super) fn serve(
        &mut self,
        threads: Threads,
        report: impl FnMut(Sighting) -> io::Result<()>,
    ) -> io::Result<()> {
        let call = match self.listener.receive() {
            // The caller was interrupted or killed.
            Err(Errno::ENOENT | Errno::EINTR) => return Ok(()),
            call => call?,
        };
        let thread = Pid::from_raw(call.pid as i32);
        let is_agent = thread == self.agent || sys::linux::is_thread_of(self.agent, thread);
        let caller = Caller::new(&self.listener, call, is_agent);
        let decision = match i64::from(call.data.nr) {
            _ if !self.plan.switches.keeps(Part::Broker) => Answer::Proceed.into(),
            libc::SYS_connect => connect::connect(&caller, self.plan, self.room),
            libc::SYS_bind | libc::SYS_listen => connect::serve_without_loopback(),
            libc::SYS_ioctl => {
                let resized = self.ptys.as_mut().map(|ptys| ptys.resize(&caller));
                Answer::Return(resized.unwrap_or(Err(Errno::EPERM))).into()
            }
            libc::SYS_socket => connect::other_socket(&caller, self.plan),
            libc::SYS_rt_sigaction => process::restart_after_child_exits(&caller).into(),
            libc::SYS_kill
            | libc::SYS_tkill
            | libc::SYS_tgkill
            | libc::SYS_rt_sigqueueinfo
            | libc::SYS_rt_tgsigqueueinfo => process::signal(&caller, self.plan.mark).into(),
            number if syscalls::FORKS.contains(&number) => {
                self.census.admit(self.plan, self.probing)
            }
            number => match paths::all().find(|known| known.number == number) {
                Some(known) => {
                    let is_needed = self.ptys.is_some() || self.has_guarded_store;
                    let opening = is_needed.then(|| Opening::read(&caller, known)).flatten();
                    let opened = opening.and_then(|opening| {
                        let pty = self.ptys.as_mut().and_then(|it| it.open(&caller, &opening));
                        let guarded = self.has_guarded_store;
                        pty.or_else(|| {
                            guarded.then(|| store::open(&caller, opening, self.plan, self.room))?
                        })
                    });
                    self.file(&caller, known, opened)
                }
                None => Answer::Return(Err(Errno::ENOSYS)).into(),
            },
        };
        // What was read from a caller that has gone may be another process's, and has no effect.
        if !decision.asked.is_empty() && caller.check_waiting().is_ok() {
            let sighting =
                |asked| Sighting { by_agent: is_agent, call: decision.call.into(), asked };
            decision.asked.into_iter().map(sighting).try_for_each(report)?;
        }
        caller.answer(decision.answer, threads, &self.waiting);
        Ok(())
    }

    fn file(&self, caller: &Caller, call: &'static PathCall, opened: Option<Answer>) -> Decision {
        let answer = match call.purpose {
            Purpose::Alter(change) => {
                Answer::Return(metadata::change(caller, call, change, self.plan, self.room))
            }
            Purpose::Open(_) | Purpose::Write | Purpose::Execute | Purpose::Inspect => {
                opened.unwrap_or(Answer::Proceed)
            }
        };
        let counts_as_agent = caller.is_agent && !self.probing;
        let asked = match self.plan.watch.map(|watch| watch.reports(counts_as_agent)) {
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
