//! The keeper: a small process outside the boundary that starts the launcher, carries messages
//! between it and the supervisor, and ends every confined process when either is done.

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use nix::sys::signal::{SigSet, Signal};
use nix::unistd::{Pid, dup2_stderr, dup2_stdin, dup2_stdout, setsid};
use oqx_probes::{Controls, Scene};

use crate::plan::Brief;
use crate::platform::{self, Streams, Tree};
use crate::step::{At, Failure, KeeperStep};
use crate::sys::{self, OneThread, Threads};
use crate::wake::{Drain, Wake};
use crate::wire::{self, Note, Opening, Order, Report, Sighting};

/// The variable that makes a process the keeper. It holds the number of the supervisor's socket.
pub(crate) const MARKER: &str = "OQX_KEEPER_SOCKET";

/// The last output is delivered within this, unless its reader is not reading.
const MOMENT: Duration = Duration::from_millis(20);
/// How long a run that was told to end still waits for that reader.
const LAST_CALL: Duration = Duration::from_secs(1);
/// The signals that do not end a program.
const HARMLESS: [Signal; 6] = [
    Signal::SIGWINCH,
    Signal::SIGSTOP,
    Signal::SIGTSTP,
    Signal::SIGCONT,
    Signal::SIGCHLD,
    Signal::SIGURG,
];

/// Runs before `main` in every program that links this crate, and returns in all but our own.
pub(crate) fn take_over(alone: OneThread) {
    let Some(supervisor) = sys::handed_over(&alone, MARKER) else {
        return platform::take_over(&alone);
    };
    let (code, kept) = match prepare(&alone, &supervisor) {
        Ok((brief, bait, streams)) => {
            let kept = keep(alone, &supervisor, &brief, bait, streams);
            // The supervisor has removed this already, unless it was killed.
            let _ = std::fs::remove_dir_all(brief.scene.targets.root());
            (0, kept)
        }
        // With no plan there may be no supervisor: a stray variable must not read as a success.
        Err(failure) => (125, Err(failure)),
    };
    if let Err(failure) = kept {
        let _ = wire::send(&supervisor, &Report::Failed(failure));
    }
    platform::reap_the_rest();
    sys::exit(code);
}

/// The keeper's own targets for the canaries: the bystander's leash, and the unnamed descriptor.
type Bait = [OwnedFd; 2];

fn prepare(alone: &OneThread, supervisor: &UnixStream) -> Result<(Brief, Bait, Streams), Failure> {
    // No signal to the supervisor's group or terminal may end the keeper before its tree.
    SigSet::all().thread_block().at(KeeperStep::BlockSignals)?;
    platform::narrow_terminals();
    setsid().at(KeeperStep::NewSession)?;
    sys::keep_exit_statuses();
    sys::close_all_but(alone, 3, &[supervisor.as_raw_fd()]).at(KeeperStep::CloseDescriptors)?;
    let (bystander, leash) = start_bystander(alone).at(KeeperStep::StartBystander)?;
    let unnamed = sys::open_inheritable().at(KeeperStep::OpenBait)?;

    let (plan, targets): Opening = wire::receive(supervisor).at(KeeperStep::ReadPlan)?;
    let (carried, streams) = Streams::arrange(&plan)?;
    let (bystander, descriptor) = (bystander.as_raw(), unnamed.as_raw_fd());
    let scene = Scene { targets, bystander, descriptor, streams };
    Ok((Brief { plan, scene }, [leash, unnamed], carried))
}

fn keep(
    alone: OneThread,
    supervisor: &UnixStream,
    brief: &Brief,
    bait: Bait,
    streams: Streams,
) -> Result<(), Failure> {
    let mut controls = Controls::default();
    let (mut tree, launcher) =
        Tree::start(&alone, brief, || controls = oqx_probes::controls(&brief.scene))?;
    let probe = Some(Probe { controls, seen: Vec::new(), _bait: bait });
    let mut talk = Talk {
        supervisor,
        launcher: Some(launcher),
        probe,
        streams,
        threads: alone.allow_threads(),
        ordered: false,
        last_signal: None,
    };
    let served = release_streams().and_then(|()| talk.serve(&mut tree));
    let status = tree.end();
    talk.finish(served, status)
}

/// An idle child for the canaries to aim at. It exits when the returned pipe closes.
fn start_bystander(alone: &OneThread) -> io::Result<(Pid, OwnedFd)> {
    let (mut collar, leash) = io::pipe()?;
    let bystander = alone.fork(|| {
        let closed = sys::close_all_but(alone, 0, &[collar.as_raw_fd()]);
        i32::from(closed.and_then(|()| collar.read(&mut [0])).is_err())
    })?;
    Ok((bystander, leash.into()))
}

/// The standard streams are the program's. Holding them would keep their other ends waiting.
fn release_streams() -> Result<(), Failure> {
    let null = File::options().read(true).write(true).open("/dev/null").at(KeeperStep::OpenNull)?;
    let released = dup2_stdin(&null).and(dup2_stdout(&null)).and(dup2_stderr(&null));
    released.at(KeeperStep::ReleaseStreams)
}

fn ending(signal: i32) -> Option<i32> {
    HARMLESS.iter().all(|harmless| *harmless as i32 != signal).then_some(signal)
}

/// The keeper's two conversations.
struct Talk<'a> {
    supervisor: &'a UnixStream,
    /// Until the launcher becomes the program.
    launcher: Option<UnixStream>,
    /// Until the canaries have run.
    probe: Option<Probe>,
    /// Whether the launcher was told to become the program.
    ordered: bool,
    /// The last signal that could end the program, of those that the supervisor sent.
    last_signal: Option<i32>,
    streams: Streams,
    threads: Threads,
}

struct Probe {
    controls: Controls,
    /// Sent with the results, which spares the supervisor a wake-up for each.
    seen: Vec<Sighting>,
    _bait: Bait,
}

impl Talk<'_> {
    fn serve(&mut self, tree: &mut Tree) -> Result<(), Failure> {
        let supervisor = self.supervisor;
        loop {
            let launcher = self.launcher.as_ref().map(AsFd::as_fd);
            let report = |sightings| match &mut self.probe {
                Some(probe) => {
                    probe.seen.extend(sightings);
                    Ok(())
                }
                None => wire::send(supervisor, &Report::Seen(sightings)),
            };
            match tree
                .serve(self.threads, launcher, supervisor.as_fd(), report)
                .at(KeeperStep::Watch)?
            {
                Wake::Launcher => self.hear_launcher(tree)?,
                Wake::Supervisor => match wire::receive(supervisor) {
                    Ok(Order::Start(command)) => {
                        self.ordered = true;
                        self.answer(&command)?;
                    }
                    Ok(Order::Signal(signal)) => {
                        self.last_signal = ending(signal).or(self.last_signal);
                        tree.signal(signal);
                    }
                    Err(_) => return Ok(()),
                },
                Wake::Over => return Ok(()),
            }
        }
    }

    fn hear_launcher(&mut self, tree: &mut Tree) -> Result<(), Failure> {
        match self.launcher.as_ref().and_then(|launcher| wire::receive(launcher).ok()) {
            Some(Note::EndStrays) => self.answer(&tree.end_strays()),
            Some(Note::Tried(attempts)) => {
                let (controls, seen) =
                    self.probe.take().map(|it| (it.controls, it.seen)).unwrap_or_default();
                tree.probe_is_over().at(KeeperStep::Watch)?;
                self.report(&Report::Probed(
                    (tree.enforcement(), controls, attempts, seen).into(),
                ))?;
                // The supervisor is judging meanwhile.
                self.streams.start(self.threads).at(KeeperStep::StartCarrying)
            }
            last => self.hear_last(last),
        }
    }

    /// The launcher's socket closes without a word when `exec` succeeds.
    fn hear_last(&mut self, note: Option<Note>) -> Result<(), Failure> {
        self.launcher = None;
        match note {
            Some(Note::Failed(failure)) => Err(failure),
            Some(Note::NotStarted(errno)) => self.report(&Report::NotStarted(errno)),
            None if self.ordered => self.report(&Report::Started),
            Some(Note::EndStrays | Note::Tried(_)) | None => {
                Err(io::Error::other("the launcher ended early")).at(KeeperStep::AwaitCanaries)
            }
        }
    }

    /// The tree is gone, so reading the launcher's socket cannot block.
    fn finish(mut self, served: Result<(), Failure>, status: i32) -> Result<(), Failure> {
        served?;
        if let Some(launcher) = self.launcher.take() {
            self.hear_last(wire::receive(&launcher).ok())?;
        }
        let status = self.deliver_output(status)?;
        self.report(&Report::Ended(status))
    }

    /// The run lasts until its output is delivered, as a program does that waits to write. And as
    /// such a program would, it ends by a signal meanwhile. Returns the wait status to report.
    fn deliver_output(&mut self, status: i32) -> Result<i32, Failure> {
        if self.streams.drain(None, Some(MOMENT))? == Drain::Done {
            return Ok(status);
        }
        self.streams.make_room();
        let mut ended_by = self.last_signal.filter(|signal| *signal == libc::WTERMSIG(status));
        loop {
            if let Some(signal) = ended_by {
                let is_whole = self.streams.drain(None, Some(LAST_CALL))? == Drain::Done;
                return Ok(if is_whole { status } else { signal });
            }
            if self.streams.drain(Some(self.supervisor), None)? == Drain::Done {
                return Ok(status);
            }
            ended_by = match wire::receive(self.supervisor) {
                Ok(Order::Signal(signal)) => ending(signal),
                Ok(Order::Start(_)) | Err(_) => Some(libc::SIGKILL),
            };
        }
    }

    fn answer(&self, answer: &impl serde::Serialize) -> Result<(), Failure> {
        let sent = self.launcher.as_ref().map(|launcher| wire::send(launcher, answer));
        sent.unwrap_or(Ok(())).at(KeeperStep::Answer)
    }

    fn report(&self, report: &Report) -> Result<(), Failure> {
        wire::send(self.supervisor, report).at(KeeperStep::Report)
    }
}
