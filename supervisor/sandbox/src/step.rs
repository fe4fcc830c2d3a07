//! Each step of a launch that can fail. Its text completes the sentence "cannot ...".
//!
//! `docs/launch.md` has a diagram of them.

use std::fmt;
use std::io;
use std::net::IpAddr;
use std::path::Path;

use serde::{Deserialize, Serialize};

#[derive(Debug, Serialize, Deserialize, thiserror::Error)]
pub(crate) enum Step {
    #[error(transparent)]
    Supervisor(#[from] SupervisorStep),
    #[error(transparent)]
    Keeper(#[from] KeeperStep),
    #[error(transparent)]
    Namespace(#[from] NamespaceStep),
    #[error(transparent)]
    Launcher(#[from] LauncherStep),
    #[error(transparent)]
    Landlock(#[from] LandlockStep),
    #[error(transparent)]
    Broker(#[from] BrokerStep),
    #[error(transparent)]
    Seatbelt(#[from] SeatbeltStep),
}

#[cfg(target_os = "linux")]
impl Step {
    /// The layer that the host lacks if this step fails, so that a launch without it may succeed.
    pub(crate) fn layer(&self) -> Option<oqx_policy::boundary::Layer> {
        use oqx_policy::boundary::Layer;
        match self {
            Self::Namespace(_) => Some(Layer::Namespaces),
            Self::Landlock(_) => Some(Layer::Landlock),
            Self::Broker(_) => Some(Layer::Broker),
            Self::Supervisor(_) | Self::Keeper(_) | Self::Launcher(_) | Self::Seatbelt(_) => None,
        }
    }
}

/// In the caller's own process.
#[derive(Debug, Serialize, Deserialize, thiserror::Error)]
pub(crate) enum SupervisorStep {
    #[error("start the sandbox's keeper")]
    StartKeeper,
    #[error("plant the canaries' targets")]
    Plant,
    #[error("keep a line to the keeper")]
    KeepLine,
}

/// In the keeper, which stays outside.
#[derive(Debug, Serialize, Deserialize, thiserror::Error)]
pub(crate) enum KeeperStep {
    #[error("block the keeper's signals")]
    BlockSignals,
    #[error("give the keeper its own session")]
    NewSession,
    #[error("close inherited descriptors")]
    CloseDescriptors,
    #[error("start the canaries' outside process")]
    StartBystander,
    #[error("open the canaries' descriptor")]
    OpenBait,
    #[error("read the plan")]
    ReadPlan,
    #[error("hand over {0}")]
    ExamineStream(String),
    #[error("stand in for {0}")]
    StandIn(String),
    #[error("make the keeper a subreaper")]
    BecomeSubreaper,
    #[error("name the keeper")]
    Name,
    #[error("keep memory out of core dumps")]
    EmptyCoreDumps,
    #[error("make the launcher's socket")]
    MakeSocket,
    #[error("start the launcher")]
    StartLauncher,
    #[error("hear from the launcher")]
    HearLauncher,
    #[error("confine the launcher")]
    AwaitConfinement,
    #[error("make the program the kernel's first choice when memory runs out")]
    Expose,
    #[error("cap the program's memory")]
    CapMemory,
    #[error("raise the keeper's limit on descriptors")]
    AllowDescriptors,
    #[error("drop the keeper's capabilities")]
    DropCapabilities,
    #[error("tie the program to the keeper")]
    TieProgram,
    #[error("watch the keeper's signals")]
    WatchSignals,
    #[error("reach the gateway")]
    ReachGateway,
    #[error("open /dev/null")]
    OpenNull,
    #[error("let go of the standard streams")]
    ReleaseStreams,
    #[error("watch the sandbox")]
    Watch,
    #[error("prove the boundary")]
    AwaitCanaries,
    #[error("answer the launcher")]
    Answer,
    #[error("report to the supervisor")]
    Report,
    #[error("start carrying the standard streams")]
    StartCarrying,
    #[error("wait for the program's output")]
    AwaitOutput,
    #[error("carry the program's {0}")]
    Carry(String),
}

/// In making the namespaces.
#[derive(Debug, Serialize, Deserialize, thiserror::Error)]
pub(crate) enum NamespaceStep {
    #[error("make a user namespace")]
    MakeUser,
    #[error("tie the namespaces to the keeper")]
    Tie,
    #[error("map the user into a user namespace")]
    MapUser,
    #[error("mount a new root")]
    MountRoot,
    #[error("make the launcher's socket")]
    MakeSocket,
    #[error("start the launcher")]
    StartLauncher,
    #[error("make network and IPC namespaces")]
    MakeNetwork,
    #[error("make {0} in the new root")]
    Make(Quoted),
    #[error("open the granted path {0}")]
    OpenGrant(Quoted),
    #[error("mount {0} in the new root")]
    Mount(Quoted),
    #[error("limit the size of the private folders")]
    LimitRoot,
    #[error("mount /proc")]
    MountProc,
    #[error("put the new root in place")]
    PlaceRoot,
    #[error("wait for the new network")]
    AwaitNetwork,
    #[error("join the network and IPC namespaces")]
    Join,
    #[error("enter the new root")]
    EnterRoot,
    #[error("disarm the first process")]
    Disarm,
    #[error("wake the launcher")]
    WakeLauncher,
    #[error("wait for the new root")]
    AwaitRoot,
    #[error("reopen /dev/null")]
    ReopenNull,
    #[error("open the loopback of a network namespace")]
    Listen,
    #[error("hear from the launcher")]
    HearLauncher,
}

/// In the launcher, as it confines itself.
#[derive(Debug, Serialize, Deserialize, thiserror::Error)]
pub(crate) enum LauncherStep {
    #[error("start a new session")]
    NewSession,
    #[error("close inherited descriptors")]
    CloseDescriptors,
    #[error("set the program's variables")]
    SetVariable,
    #[error("enter the working folder {0}")]
    EnterFolder(Quoted),
    #[error("set {0}")]
    Limit(String),
    #[error("tie the launcher to the keeper")]
    Tie,
    #[error("forbid new privileges")]
    ForbidPrivileges,
    #[error("mark the confined processes by their limit on file locks (`ulimit -x`)")]
    Mark,
    #[error("open the granted path {0}")]
    OpenGrant(Quoted),
    #[error("grant {0}")]
    Grant(Quoted),
    #[error("drop capabilities")]
    DropCapabilities,
    #[error("install a seccomp filter, which needs CONFIG_SECCOMP_FILTER")]
    InstallBackstop,
    #[error("install the table of system calls")]
    InstallTable,
    #[error("tell the keeper that the launcher is confined")]
    SayReady,
    #[error("keep a routine from starting programs")]
    Seal,
    #[error("let a routine hear signals")]
    UnblockSignals,
}

/// In putting Landlock in force.
#[derive(Debug, Serialize, Deserialize, thiserror::Error)]
pub(crate) enum LandlockStep {
    #[error("make a Landlock ruleset")]
    MakeRuleset,
    #[error("grant the standard streams")]
    GrantStreams,
    #[error("grant the gateway's port")]
    GrantPort,
    #[error("quiet Landlock's log")]
    QuietLog,
    #[error("add a ruleset to the 16 of the sandboxes that oqx is nested in")]
    Nest,
    #[error("enforce a Landlock ruleset")]
    Enforce,
}

/// In setting the broker up.
#[derive(Debug, Serialize, Deserialize, thiserror::Error)]
pub(crate) enum BrokerStep {
    #[error("listen to a seccomp filter")]
    Listen,
    #[error("read the launcher's memory, which Yama's ptrace_scope 2 and 3 forbid")]
    ReadMemory,
}

/// In starting the launcher on macOS.
#[derive(Debug, Serialize, Deserialize, thiserror::Error)]
pub(crate) enum SeatbeltStep {
    #[error("hold the gateway's port on {0}")]
    HoldPort(IpAddr),
    #[error("make the keeper's event queue")]
    MakeQueue,
    #[error("find this executable")]
    FindExecutable,
    #[error("write the profile")]
    WriteProfile,
    #[error("start sandbox-exec")]
    Start,
    #[error("hear from sandbox-exec")]
    Hear,
    #[error("apply the Seatbelt profile")]
    Apply,
    #[error("brief the launcher")]
    Brief,
}

/// A path as a message shows it.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Quoted(String);

impl Quoted {
    pub(crate) fn new(path: &Path) -> Self {
        Self(format!("{path:?}"))
    }
}

impl fmt::Display for Quoted {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}

/// A step that failed, in a form that can travel between processes.
#[derive(Debug, Serialize, Deserialize, thiserror::Error)]
#[error("cannot {step}: {cause}")]
pub(crate) struct Failure {
    pub(crate) step: Step,
    pub(crate) errno: Option<i32>,
    pub(crate) cause: String,
}

/// Says which step an error belongs to.
pub(crate) trait At<T> {
    fn at(self, step: impl Into<Step>) -> Result<T, Failure>;
}

impl<T, E: Into<io::Error>> At<T> for Result<T, E> {
    fn at(self, step: impl Into<Step>) -> Result<T, Failure> {
        self.map_err(Into::into).map_err(|error| Failure {
            step: step.into(),
            errno: error.raw_os_error(),
            cause: error.to_string(),
        })
    }
}
