//! A confined program while it runs.

use std::io;
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::Arc;

use oqx_policy::{Action, Attempt, Witness};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};
use tokio::sync::{mpsc, watch};

use crate::Error;
use crate::remote::{GRACE, Remote};
use crate::step::{At, Failure, SupervisorStep};
use crate::wire::{self, Order, Report};

/// How many attempts can wait to be read.
const BACKLOG: usize = 8192;

/// A confined program and all that it starts. Dropping it ends them.
///
/// ```
/// # #[tokio::main]
/// # async fn main() -> Result<(), oqx_sandbox::Error> {
/// use oqx_sandbox::{Policy, Sandbox};
///
/// let mut child = Sandbox::new(Policy::new()).prove().await?.spawn("/bin/sleep", ["60"]).await?;
/// assert!(!child.kill().await?.success());
/// # Ok(()) }
/// ```
#[derive(Debug)]
#[non_exhaustive]
pub struct Child {
    /// The program's standard input, if it is piped.
    pub stdin: Option<ChildStdin>,
    /// The program's standard output, if it is piped.
    pub stdout: Option<ChildStdout>,
    /// The program's standard error, if it is piped.
    pub stderr: Option<ChildStderr>,
    attempts: Option<mpsc::Receiver<Attempt>>,
    signaller: Signaller,
    phase: watch::Sender<Phase>,
    end: watch::Receiver<Option<End>>,
}

/// Signals a [`Child`] while another task waits for it.
#[derive(Clone, Debug)]
pub struct Signaller {
    line: Arc<UnixStream>,
}

impl Signaller {
    /// As [`Child::signal`].
    ///
    /// # Errors
    ///
    /// If the number is no signal, or the run is over.
    pub fn signal(&self, signal: i32) -> io::Result<()> {
        nix::sys::signal::Signal::try_from(signal)?;
        wire::send(&self.line, &Order::Signal(signal))
    }
}

/// The program's status, or what became of the keeper.
type End = Result<ExitStatus, String>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Phase {
    /// Nobody reads the attempts, so nothing waits for them to be read.
    Unwatched,
    Watched,
    Ending,
}

impl Child {
    /// A keeper that `lingers` takes its namespaces apart after the run, and nobody waits for that.
    pub(crate) fn new(
        mut keeper: Remote,
        early: Vec<Attempt>,
        lingers: bool,
    ) -> Result<Self, Error> {
        let (sender, attempts) = mpsc::channel(BACKLOG);
        let (phase, phases) = watch::channel(Phase::Unwatched);
        let (ended, end) = watch::channel(None);
        let child = Self {
            stdin: keeper.process.stdin.take(),
            stdout: keeper.process.stdout.take(),
            stderr: keeper.process.stderr.take(),
            attempts: Some(attempts),
            signaller: Signaller {
                line: keeper.line.try_clone().at(SupervisorStep::KeepLine)?.into(),
            },
            phase,
            end,
        };
        let courier = Courier { sender, phases, lost: 0 };
        tokio::spawn(async move {
            attend(&mut keeper, lingers, early, courier, ended).await;
            _ = keeper.process.wait().await;
        });
        Ok(child)
    }

    /// What the confined processes ask for: refused connections always, and files and programs as
    /// [`Policy::trace`](crate::Policy::trace) says. The channel closes after the last.
    ///
    /// Take it at once and keep reading: like a pipe, a full channel holds the program up. If any
    /// attempt is lost, an [`Action::Unintelligible`] says so.
    pub fn take_attempts(&mut self) -> Option<mpsc::Receiver<Attempt>> {
        if *self.phase.borrow() == Phase::Unwatched {
            self.phase.send_replace(Phase::Watched);
        }
        self.attempts.take()
    }

    /// Closes standard input, and waits until the program has exited and everything that it
    /// started has been ended. It is safe to cancel this and call it again.
    ///
    /// # Errors
    ///
    /// [`Error::Keeper`] if the keeper failed, so that the program's status is unknown.
    pub async fn wait(&mut self) -> Result<ExitStatus, Error> {
        self.stdin = None;
        let end = self.end.wait_for(Option::is_some).await.ok().and_then(|end| end.clone());
        end.unwrap_or_else(|| Err("lost its runtime".into())).map_err(Error::Keeper)
    }

    /// Sends a signal to the program's process group, as a terminal would.
    ///
    /// # Errors
    ///
    /// If the number is no signal, or the run is over.
    pub fn signal(&self, signal: i32) -> io::Result<()> {
        self.signaller.signal(signal)
    }

    /// A handle that can do the same without this child.
    pub fn signaller(&self) -> Signaller {
        self.signaller.clone()
    }

    /// Ends the program and everything that it started, and waits until they are gone.
    ///
    /// # Errors
    ///
    /// As for [`wait`](Self::wait).
    pub async fn kill(&mut self) -> Result<ExitStatus, Error> {
        self.begin_ending();
        self.wait().await
    }

    fn begin_ending(&self) {
        self.phase.send_replace(Phase::Ending);
        // This fails only if the keeper has gone already.
        let _ = self.signaller.line.shutdown(Shutdown::Write);
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.begin_ending();
    }
}

/// Passes attempts on, and counts those that it cannot.
struct Courier {
    sender: mpsc::Sender<Attempt>,
    phases: watch::Receiver<Phase>,
    lost: u64,
}

impl Courier {
    async fn pass(&mut self, attempt: Attempt) {
        tokio::select! {
            biased;
            _ = self.sender.send(attempt) => {}
            _ = self.phases.wait_for(|phase| *phase != Phase::Watched), if self.sender.capacity() == 0 => self.lost += 1,
        }
    }

    async fn confess(&self, loss: String) {
        let attempt = Attempt::new(Witness::KernelOnTool, "trace", Action::Unintelligible(loss));
        // With no receiver there is nobody to tell.
        let _ = self.sender.send(attempt).await;
    }
}

/// Follows the keeper to its end, whether or not anyone waits for that.
async fn attend(
    keeper: &mut Remote,
    lingers: bool,
    early: Vec<Attempt>,
    mut courier: Courier,
    ended: watch::Sender<Option<End>>,
) {
    let mut phases = courier.phases.clone();
    let overdue = async {
        let _ = phases.wait_for(|phase| *phase == Phase::Ending).await.map(drop);
        tokio::time::sleep(GRACE).await;
    };
    let followed = tokio::select! {
        status = follow(keeper, early, &mut courier) => Some(status),
        () = overdue => None,
    };
    let end = match followed {
        Some(Ok(status)) if lingers && !keeper.may_leave_cgroup => {
            keeper.hang_up();
            Ok(status)
        }
        Some(status) => keeper.finish().await.and(status),
        None => Err(keeper.take_over("did not answer".into()).await),
    };
    let end = end.map_err(|error| {
        if let Error::Keeper(fate) = error { fate } else { format!("failed ({error})") }
    });
    ended.send_replace(Some(end.clone()));
    if courier.lost > 0 {
        courier
            .confess(format!("{} attempts were lost, since nobody read them", courier.lost))
            .await;
    }
    if let Err(fate) = end {
        courier.confess(format!("the trace broke off: the keeper {fate}")).await;
    }
}

async fn follow(
    keeper: &mut Remote,
    early: Vec<Attempt>,
    courier: &mut Courier,
) -> Result<ExitStatus, Error> {
    for attempt in early {
        courier.pass(attempt).await;
    }
    loop {
        match keeper.receive().await {
            Some(Report::Seen(sightings)) => {
                for sighting in sightings {
                    courier.pass(sighting.into()).await;
                }
            }
            Some(Report::Ended(status)) => return Ok(ExitStatus::from_raw(status)),
            Some(Report::Failed(Failure { step, cause, .. })) => {
                return Err(Error::Keeper(format!("could not {step}: {cause}")));
            }
            Some(Report::Probed(_) | Report::Started | Report::NotStarted(_)) | None => {
                return Err(Error::Keeper("fell silent".into()));
            }
        }
    }
}
