//! What a confined program is given, and how it is watched.

use std::ffi::{OsStr, OsString};
use std::future::pending;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::pin::pin;
use std::process::Stdio;
use std::time::Duration;
use std::{fmt, io};

use oqx_gateway::Gateway;
use oqx_policy::Attempt;
use oqx_policy::alarm::Alarm;
use oqx_sandbox::{Guarantee, Keeper, Policy, Program, Reach, Room, Sandbox, Watch};
use tokio::sync::mpsc;
use tokio::task::spawn_blocking;

use crate::ended::Output;
use crate::error::Error;
use crate::events::Parser;
use crate::hearing::{Hearing, LastCall, Observation};
use crate::home::Home;
use crate::running::{Kit, Ready};
use crate::streams::Input;
use crate::trust;

/// Where the usual programs look for a proxy.
pub const PROXY_VARIABLES: [&str; 4] = ["HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy"];
const USUALLY_COLLECTED: usize = 16 << 20;
/// How many pieces of later input can wait to be written.
const INPUT_QUEUE: usize = 16;

/// The `PATH` that `program` needs inside: its interpreters' folders, and then the system's.
pub fn search_path(program: &Program) -> OsString {
    let mut path = OsString::new();
    for folder in program.search_folders() {
        path.extend([folder.as_os_str(), ":".as_ref()]);
    }
    path.push("/usr/bin:/bin");
    path
}

type MakeAlarm = Box<dyn FnOnce(&Policy) -> Alarm + Send>;

/// One run of one program behind a proven boundary.
///
/// It starts with no home, no network, no alarm, no input and no time limit, and collects standard
/// output. A variable that the policy sets takes precedence over one that the session would.
///
/// ```
/// use oqx_runner::{Error, Policy, Program, Session};
///
/// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// # let (tree, elsewhere) = (tempfile::tempdir()?, tempfile::NamedTempFile::new()?);
/// # let (tree, elsewhere) = (tree.path(), elsewhere.path());
/// let session = Session::new(Policy::new().read(tree).current_dir(tree)).alarm(tree);
/// let ended = session.output(&Program::locate("cat", "/usr/bin:/bin")?, [elsewhere]).await;
/// # #[cfg(target_os = "linux")]
/// assert!(matches!(ended, Err(Error::Tripped(_))));
/// # Ok(()) }
/// ```
#[must_use]
pub struct Session {
    policy: Policy,
    credentials: Vec<PathBuf>,
    home: Option<Home>,
    gateway: Option<Gateway>,
    is_proxied: bool,
    alarm: Option<MakeAlarm>,
    hearing: Hearing,
    inherits_streams: bool,
    keeper: Option<Keeper>,
    input: Option<Vec<u8>>,
    later_input: (mpsc::Sender<Vec<u8>>, mpsc::Receiver<Vec<u8>>),
    time_limit: Option<Duration>,
    to_first_event: Option<Duration>,
}

impl Session {
    /// A session under `policy`.
    pub fn new(policy: Policy) -> Self {
        Self {
            policy,
            credentials: Vec::new(),
            home: None,
            gateway: None,
            is_proxied: false,
            alarm: None,
            hearing: Hearing { most_collected: USUALLY_COLLECTED, ..Hearing::default() },
            inherits_streams: false,
            keeper: None,
            input: None,
            later_input: mpsc::channel(INPUT_QUEUE),
            time_limit: None,
            to_first_event: None,
        }
    }

    /// Grants what `program` needs in order to start, and sets `PATH`.
    pub fn admit(mut self, program: &Program) -> Self {
        self.policy = program.needs().iter().fold(self.policy, Policy::execute);
        self.unless_set("PATH", search_path(program))
    }

    /// Grants `home`, and sets `HOME` and `TMPDIR`.
    pub fn home(mut self, home: Home) -> Self {
        self.policy = home.grant(self.policy);
        self = self.unless_set("HOME", home.path()).unless_set("TMPDIR", home.tmp());
        Self { home: Some(home), ..self }
    }

    /// Gives one kind of room, where the host can. See [`Policy::room`].
    pub fn room(mut self, room: Room) -> Self {
        self.policy = self.policy.room(room);
        self
    }

    /// Gives every kind of room: what compilers and test suites expect.
    pub fn all_room(mut self) -> Self {
        self.policy = self.policy.all_room();
        self
    }

    /// Opens the one way out. What the gateway refuses goes to the alarm.
    ///
    /// If it holds a model's key, give the program its [`base_url`](Gateway::base_url) and its
    /// [`placeholder`](Gateway::placeholder) in the policy's variables.
    pub fn gateway(mut self, gateway: Gateway, reach: Reach) -> Self {
        self.policy = self.policy.gateway(gateway.address(), reach);
        Self { gateway: Some(gateway), ..self }
    }

    /// Makes `gateway` the proxy of every confined process, and shares the user's CAs with them.
    /// Those need a [home](Self::home), so the session makes one if it has none.
    pub fn proxy(mut self, gateway: Gateway) -> Self {
        for name in PROXY_VARIABLES {
            self = self.unless_set(name, gateway.proxy_url());
        }
        // Node ignores the proxy variables unless it is told to heed them.
        self = self.unless_set("NODE_USE_ENV_PROXY", "1");
        Self { is_proxied: true, ..self.gateway(gateway, Reach::Everyone) }
    }

    /// Ends the program at its first attempt on anything but `root` and the policy's grants.
    ///
    /// Every process is traced, and a host that cannot prove that is refused. A policy with its own
    /// [trace](Policy::trace) decides both for itself.
    pub fn alarm(self, root: impl Into<PathBuf>) -> Self {
        self.alarm_with(root, |alarm| alarm)
    }

    /// As [`alarm`](Self::alarm), with what `adjust` adds to the one that is made from the policy.
    pub fn alarm_with(
        mut self,
        root: impl Into<PathBuf>,
        adjust: impl FnOnce(Alarm) -> Alarm + Send + 'static,
    ) -> Self {
        let root = root.into();
        self.alarm = Some(Box::new(move |policy| adjust(Alarm::for_policy(policy, root))));
        if self.policy.watch().is_none() {
            self.policy = self.policy.trace(Watch::Everyone).require(Guarantee::Trace);
        }
        self
    }

    /// Keeps the alarm quiet about attempts that an honest agent makes by itself. They stay refused.
    pub fn tolerate(mut self, is_habit: impl Fn(&Attempt) -> bool + Send + 'static) -> Self {
        self.hearing.habit = Some(Box::new(is_habit));
        self
    }

    /// Grants the reading of `path` without telling the alarm. Under [`Watch::Tools`] the agent can
    /// then read its own login, and a tool that does so trips.
    pub fn credential(mut self, path: impl Into<PathBuf>) -> Self {
        self.credentials.push(path.into());
        self
    }

    /// Feeds `parser` each line of standard output, which the program's children cannot then forge.
    pub fn parser(mut self, parser: Box<dyn Parser>) -> Self {
        self.policy = self.policy.private_output();
        self.hearing.parser = Some(parser);
        self
    }

    /// Ends a program that has printed nothing after this long.
    pub fn first_event_within(self, time: Duration) -> Self {
        Self { to_first_event: Some(time), ..self }
    }

    /// Writes `bytes` to standard input.
    pub fn input(self, bytes: impl Into<Vec<u8>>) -> Self {
        Self { input: Some(bytes.into()), ..self }
    }

    /// A way to write more after the [input](Self::input). Standard input closes when the last
    /// sender is dropped.
    pub fn input_sender(&mut self) -> mpsc::Sender<Vec<u8>> {
        self.input.get_or_insert_default();
        self.later_input.0.clone()
    }

    /// Keeps standard input open until the parser says that the agent has finished. If that is
    /// because it [ran out of turns](crate::events::Cause::OutOfTurns), it gets `bytes` and goes on.
    pub fn last_call(mut self, bytes: impl Into<Vec<u8>>) -> Self {
        self.hearing.last_call = Some(LastCall { text: bytes.into(), input: self.input_sender() });
        self
    }

    /// Ends a program whose standard output passes this many bytes, in place of 16 MiB. With a
    /// [parser](Self::parser), nothing is collected.
    pub fn max_output(mut self, bytes: usize) -> Self {
        self.hearing.most_collected = bytes;
        self
    }

    /// Leaves the program those standard streams of this process that no input and no parser take.
    pub fn inherit_streams(self) -> Self {
        Self { inherits_streams: true, ..self }
    }

    /// Launches by a keeper that was started early, and so leaves the program all the standard
    /// streams of this process. It cannot go with an input or a parser.
    pub fn keeper(self, keeper: Keeper) -> Self {
        Self { keeper: Some(keeper), ..self }
    }

    /// Ends the program once it has run for this long.
    pub fn time_limit(self, limit: Duration) -> Self {
        Self { time_limit: Some(limit), ..self }
    }

    /// [Admits](Self::admit) `program`, proves the boundary, and runs it to its end.
    ///
    /// # Errors
    ///
    /// Why it did not start, or was ended.
    pub async fn output(
        self,
        program: &Program,
        arguments: impl IntoIterator<Item: AsRef<OsStr>>,
    ) -> Result<Output, Error> {
        self.run(program, arguments, drop, pending()).await
    }

    /// As [`output`](Self::output). It tells `progress` what happens, and ends the program if
    /// `cancel` completes.
    ///
    /// # Errors
    ///
    /// Why it did not start, or was ended.
    pub async fn run(
        self,
        program: &Program,
        arguments: impl IntoIterator<Item: AsRef<OsStr>>,
        mut progress: impl FnMut(Observation) + Send,
        cancel: impl Future<Output = ()>,
    ) -> Result<Output, Error> {
        let mut cancel = pin!(cancel);
        let ready = tokio::select! {
            biased;
            () = &mut cancel => return Err(Error::Cancelled),
            ready = self.admit(program).prove() => ready?,
        };
        let running = ready.spawn(program.path(), arguments).await?;
        let observer = |observation| {
            progress(observation);
            ControlFlow::Continue(())
        };
        running.follow(observer, cancel).await.output()
    }

    /// Confines a new process and runs the canaries in it.
    ///
    /// # Errors
    ///
    /// [`Error::Sandbox`] if the boundary is not proven; another if the session cannot be prepared.
    pub async fn prove(mut self) -> Result<Ready, Error> {
        if self.is_proxied {
            self = self.share_cas()?;
        }
        // Making the alarm looks up every grant on disk, so it overlaps the proof.
        let alarm = self.alarm.map(|make| {
            let policy = self.policy.clone();
            spawn_blocking(move || make(&policy))
        });
        let policy = self.credentials.iter().fold(self.policy, Policy::read);

        let mut sandbox = Sandbox::new(policy.clone());
        if !self.inherits_streams {
            sandbox = sandbox.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        } else if self.hearing.parser.is_some() {
            sandbox = sandbox.stdout(Stdio::piped());
        }
        if let Some(keeper) = self.keeper {
            if self.input.is_some() || self.hearing.parser.is_some() {
                return Err(Error::Prepare(io::Error::other(
                    "an early keeper has its streams already",
                )));
            }
            sandbox = sandbox.keeper(keeper);
        }
        let mut input = None;
        if let Some(first) = self.input {
            let (ours, stdin) = Input::new(first, self.later_input.1).map_err(Error::Prepare)?;
            (input, sandbox) = (Some(ours), sandbox.stdin(stdin));
        }
        let proven = sandbox.prove().await?;

        if let Some(alarm) = alarm {
            let alarm = alarm.await.map_err(|error| Error::Prepare(error.into()))?;
            let given = proven.proof().room.iter().filter(|it| it.given);
            let private = given.filter_map(|it| it.room.folder());
            self.hearing.alarm = Some(private.fold(alarm, Alarm::allow_write));
        }
        let kit = Kit {
            hearing: self.hearing,
            input,
            time_limit: self.time_limit,
            to_first_event: self.to_first_event,
            gateway_events: self.gateway.as_mut().map(Gateway::take_events),
            gateway: self.gateway,
            home: self.home,
        };
        Ok(Ready { proven, policy, kit })
    }

    fn share_cas(mut self) -> Result<Self, Error> {
        if self.home.is_none() {
            self = self.home(Home::new().map_err(Error::Prepare)?);
        }
        if let (Some(gateway), Some(home)) = (&self.gateway, &self.home) {
            for (name, file) in trust::share(gateway, home.path())? {
                self = self.unless_set(name, file);
            }
        }
        Ok(self)
    }

    fn unless_set(mut self, name: &str, value: impl Into<OsString>) -> Self {
        if !self.policy.variables().contains_key(OsStr::new(name)) {
            self.policy = self.policy.env(name, value);
        }
        self
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Session").field("policy", &self.policy).finish_non_exhaustive()
    }
}
