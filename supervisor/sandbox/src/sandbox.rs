//! From a policy to a proven sandbox, and from that to a running program.

use std::ffi::{OsStr, OsString};
use std::io;
use std::process::Stdio;
use std::time::Duration;

use oqx_policy::boundary::{Layer, Policy, Proof};
use oqx_probes::Planted;
use tokio::time::timeout;

use crate::plan::Plan;
use crate::remote::Remote;
use crate::step::{At, SupervisorStep};
use crate::switches::Switches;
use crate::wire::{Job, Order, Report};
use crate::{Child, Error, Routine};

const PROBE_LIMIT: Duration = Duration::from_secs(30);

/// A sandbox that is not yet proven, and so cannot start a program.
///
/// ```
/// # #[tokio::main]
/// # async fn main() -> Result<(), oqx_sandbox::Error> {
/// use oqx_sandbox::{Guarantee, Policy, Sandbox};
///
/// let proven = Sandbox::new(Policy::new()).prove().await?;
/// assert!(proven.proof().proves(Guarantee::Network));
/// # Ok(()) }
/// ```
#[derive(Debug)]
#[must_use]
pub struct Sandbox {
    policy: Policy,
    streams: [Stdio; 3],
    switches: Option<Switches>,
    keeper: Option<Keeper>,
}

/// The process that will guard one sandbox, started early so that its launch is quicker.
///
/// ```
/// # #[tokio::main]
/// # async fn main() -> Result<(), oqx_sandbox::Error> {
/// use oqx_sandbox::{Keeper, Policy, Sandbox};
///
/// let keeper = Keeper::fork()?;
/// assert!(Sandbox::new(Policy::new()).keeper(keeper).prove().await?.proof().holds());
/// # Ok(()) }
/// ```
#[derive(Debug)]
pub struct Keeper(Remote);

impl Keeper {
    /// Starts it with this process's standard streams.
    ///
    /// While this process has one thread, the keeper is a copy of it with the environment wiped,
    /// which spares loading the executable again. So call this before reading any secret.
    ///
    /// # Errors
    ///
    /// [`Error::Setup`] if no process can be started.
    pub fn fork() -> Result<Self, Error> {
        Ok(Self(Remote::fork().at(SupervisorStep::StartKeeper)?))
    }
}

/// A confined process that has failed to get out, and waits to become the program.
///
/// Dropping it ends that process.
///
/// ```
/// # #[tokio::main]
/// # async fn main() -> Result<(), oqx_sandbox::Error> {
/// use oqx_sandbox::{Policy, Sandbox};
///
/// let proven = Sandbox::new(Policy::new().env("CODE", "3")).prove().await?;
/// let mut child = proven.spawn("/bin/sh", ["-c", "exit $CODE"]).await?;
/// assert_eq!(child.wait().await?.code(), Some(3));
/// # Ok(()) }
/// ```
#[derive(Debug)]
#[must_use]
pub struct Proven {
    keeper: Remote,
    proof: Proof,
    /// Kept so that removing it can overlap the program's start.
    planted: Planted,
}

impl Sandbox {
    /// A sandbox whose program inherits this process's standard streams.
    pub fn new(policy: Policy) -> Self {
        Self { policy, streams: [(); 3].map(|()| Stdio::inherit()), switches: None, keeper: None }
    }

    /// Sets the program's standard input.
    pub fn stdin(mut self, stream: impl Into<Stdio>) -> Self {
        self.streams[0] = stream.into();
        self
    }

    /// Sets the program's standard output.
    pub fn stdout(mut self, stream: impl Into<Stdio>) -> Self {
        self.streams[1] = stream.into();
        self
    }

    /// Sets the program's standard error.
    pub fn stderr(mut self, stream: impl Into<Stdio>) -> Self {
        self.streams[2] = stream.into();
        self
    }

    /// Sets the switches in place of reading them from the environment.
    pub fn switches(self, switches: Switches) -> Self {
        Self { switches: Some(switches), ..self }
    }

    /// Uses this keeper, and so its standard streams in place of any that are set here.
    pub fn keeper(self, keeper: Keeper) -> Self {
        Self { keeper: Some(keeper), ..self }
    }

    /// Confines a new process and runs the canaries in it, for at most 30 seconds.
    ///
    /// # Errors
    ///
    /// [`Error::Unproven`] if a required guarantee is not proven; another if the policy cannot be
    /// used or the sandbox cannot be built.
    pub async fn prove(self) -> Result<Proven, Error> {
        let Self { policy, streams, switches, keeper } = self;
        let switches = switches.map_or_else(Switches::from_env, Ok)?;
        let mut keeper = match keeper {
            Some(Keeper(keeper)) => keeper,
            None => Remote::start(streams).at(SupervisorStep::StartKeeper)?,
        };
        let error = match timeout(PROBE_LIMIT, probe(&mut keeper, &policy, switches)).await {
            Ok(Ok((proof, planted))) if proof.holds() => {
                return Ok(Proven { keeper, proof, planted });
            }
            Ok(Ok((proof, _))) => Error::Unproven(proof.into()),
            Ok(Err(error)) => error,
            Err(_) => Error::Keeper(format!("gave no proof within {PROBE_LIMIT:?}")),
        };
        // The first error is the one to tell.
        let _ = keeper.finish().await;
        Err(error)
    }
}

async fn probe(
    keeper: &mut Remote,
    policy: &Policy,
    switches: Switches,
) -> Result<(Proof, Planted), Error> {
    // This work overlaps the keeper's start.
    let (plan, planted) = Plan::new(policy, switches, keeper.mark)?;
    keeper.may_leave_cgroup = plan.limits.total_memory.is_some();
    keeper.send(&(plan, planted.targets())).await;
    let (enforcement, controls, attempts, seen) = match keeper.receive().await {
        Some(Report::Probed(probed)) => *probed,
        other => return Err(keeper.failure(other).await),
    };
    let heard: Vec<_> = seen.into_iter().map(Into::into).collect();
    let judged = planted
        .judge(controls, attempts, &heard)
        .ok_or_else(|| Error::Keeper("gave a report without its end marker".into()))?;
    Ok((Proof::with_room(policy, enforcement, &judged.guarantees, &judged.room), planted))
}

impl Proven {
    /// What the canaries showed.
    pub fn proof(&self) -> &Proof {
        &self.proof
    }

    /// Makes the proven process execute a program. A bare name is looked up on the policy's `PATH`.
    ///
    /// # Errors
    ///
    /// [`Error::Exec`] if the program is missing, or is not granted for execution.
    pub fn spawn<P, A>(
        self,
        program: P,
        arguments: A,
    ) -> impl Future<Output = Result<Child, Error>> + Send + use<P, A>
    where
        P: AsRef<OsStr>,
        A: IntoIterator<Item: AsRef<OsStr>>,
    {
        let arguments = arguments.into_iter().map(|argument| argument.as_ref().to_owned());
        let program = program.as_ref().to_owned();
        let command = std::iter::once(program.clone()).chain(arguments).collect();
        self.start(program, Job::Execute(command))
    }

    /// Makes the proven process run a function of this executable. See [`Routine`].
    ///
    /// # Errors
    ///
    /// [`Error::Setup`] if its limits cannot be put in force.
    pub fn call<A>(
        self,
        routine: Routine,
        arguments: A,
    ) -> impl Future<Output = Result<Child, Error>> + Send + use<A>
    where
        A: IntoIterator<Item: AsRef<OsStr>>,
    {
        let arguments = arguments.into_iter().map(|argument| argument.as_ref().to_owned());
        self.start("a routine".into(), Job::Call(routine.with(arguments.collect())))
    }

    async fn start(self, program: OsString, job: Job) -> Result<Child, Error> {
        let mut keeper = self.keeper;
        keeper.send(&Order::Start(job)).await;
        drop(self.planted);
        let mut early = Vec::new();
        let lingers = self.proof.layers.contains(&Layer::Namespaces);
        loop {
            match keeper.receive().await {
                Some(Report::Seen(sightings)) => {
                    early.extend(sightings.into_iter().map(Into::into))
                }
                Some(Report::Started) => return Child::new(keeper, early, lingers),
                Some(Report::NotStarted(errno)) => {
                    keeper.finish().await?;
                    let source = io::Error::from_raw_os_error(errno);
                    return Err(Error::Exec { program: program.into(), source });
                }
                other => return Err(keeper.failure(other).await),
            }
        }
    }
}
