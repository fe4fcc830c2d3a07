//! The confined processes, as the keeper holds them: one process group.

use std::io;
use std::net::TcpListener;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, ExitStatus};

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::event::{EvFlags, EventFilter, FilterFlag, KEvent, Kqueue};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use oqx_policy::boundary::Enforcement;

use super::launch::MARKER;
use super::seatbelt;
use crate::plan::Brief;
use crate::step::{At, Failure, KeeperStep, SeatbeltStep};
use crate::sys::{self, OneThread, Threads};
use crate::wake::Wake;
use crate::wire::{self, Sighting};

pub(crate) struct Tree<'a> {
    brief: &'a Brief,
    /// Reaped only at the very end, so its number is the group's and can be no other's.
    launcher: Child,
    /// Readable once the launcher has exited or the keeper has been asked to stop.
    over: Kqueue,
    _other_loopback: Option<TcpListener>,
}

impl<'a> Tree<'a> {
    /// Starts a confined launcher and returns the socket to it. `meanwhile` runs once, unconfined.
    pub(crate) fn start(
        _: &OneThread,
        brief: &'a Brief,
        meanwhile: impl FnOnce(),
    ) -> Result<(Self, UnixStream), Failure> {
        let _other_loopback = seatbelt::hold_other_loopback(&brief.plan)?;
        let over = Kqueue::new().at(SeatbeltStep::MakeQueue)?;
        let (link, their_link) = UnixStream::pair().at(KeeperStep::MakeSocket)?;
        let mut command = seatbelt::command(&brief.plan)?;
        sys::hand_over(&mut command, MARKER, their_link.into());
        let launcher = command.spawn().at(SeatbeltStep::Start)?;
        // It holds the other end of the socket, which has to close if the launcher dies.
        drop(command);
        let mut tree = Self { brief, launcher, over, _other_loopback };
        meanwhile();

        if wire::receive::<()>(&link).is_err() {
            let status = tree.launcher.wait().at(SeatbeltStep::Hear)?;
            return Err(seatbelt::refusal(status)).at(SeatbeltStep::Apply);
        }
        match tree.watch().and_then(|()| wire::send(&link, brief)).at(SeatbeltStep::Brief) {
            Ok(()) => Ok((tree, link)),
            Err(failure) => {
                tree.end();
                Err(failure)
            }
        }
    }

    /// A queue hears of a signal even though the keeper blocks it.
    fn watch(&self) -> io::Result<()> {
        let event = |id, filter, flags| KEvent::new(id, filter, EvFlags::EV_ADD, flags, 0, 0);
        let stop = |signal| event(signal as usize, EventFilter::EVFILT_SIGNAL, FilterFlag::empty());
        let exit =
            event(self.launcher.id() as usize, EventFilter::EVFILT_PROC, FilterFlag::NOTE_EXIT);
        let events = [exit, stop(Signal::SIGTERM), stop(Signal::SIGINT), stop(Signal::SIGHUP)];
        self.over.kevent(&events, &mut [], None)?;
        Ok(())
    }

    pub(crate) fn enforcement(&self) -> Enforcement {
        seatbelt::enforcement(&self.brief.plan)
    }

    /// Waits until the keeper has something to do. Seatbelt decides alone, so nothing is reported.
    pub(crate) fn serve(
        &mut self,
        _: Threads,
        launcher: Option<BorrowedFd>,
        supervisor: BorrowedFd,
        _report: impl FnMut(Vec<Sighting>) -> io::Result<()>,
    ) -> io::Result<Wake> {
        let sources = launcher.map(|socket| (socket, Wake::Launcher)).into_iter();
        let (mut watched, wakes): (Vec<_>, Vec<_>) = sources
            .chain([(self.over.as_fd(), Wake::Over), (supervisor, Wake::Supervisor)])
            .map(|(source, wake)| (PollFd::new(source, PollFlags::POLLIN), wake))
            .unzip();
        while let Err(error) = poll(&mut watched, PollTimeout::NONE) {
            if error != Errno::EINTR {
                return Err(error.into());
            }
        }
        let first = watched.iter().zip(wakes).find(|(source, _)| source.any() != Some(false));
        first.map(|(_, wake)| wake).ok_or_else(|| io::Error::other("woken for nothing"))
    }

    pub(crate) fn signal(&self, signal: i32) {
        if let Ok(signal) = Signal::try_from(signal) {
            // This fails only if the launcher has not yet made its group, or all of it has exited.
            let _ = killpg(Pid::from_raw(self.launcher.id().cast_signed()), signal);
        }
    }

    /// A process that has left the group cannot be found, and the `lifetime` canary will say so.
    pub(crate) fn end_strays(&self) -> usize {
        0
    }

    pub(crate) fn probe_is_over(&mut self) -> io::Result<()> {
        Ok(())
    }

    /// Ends the program's group, and gives the program's wait status.
    pub(crate) fn end(mut self) -> i32 {
        self.signal(libc::SIGKILL);
        let _ = self.launcher.kill();
        self.launcher.wait().map_or(libc::SIGKILL, ExitStatus::into_raw)
    }
}
