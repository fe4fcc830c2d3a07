//! All that is particular to an agent that oqx knows.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use oqx_report::{Code, Reason};
use oqx_runner::events::Parser;
use oqx_sandbox::Routine;
use oqx_state::settings::{Env, Settings};
use semver::Version;
use serde_json::Value;

use crate::credentials::Error;
use crate::uplink::Uplink;

/// An agent that oqx can find, give a way to its model, start and understand.
pub trait Vendor: Sync {
    /// What `--reviewer` calls it, which is also its program's name.
    fn name(&self) -> &'static str;

    /// Where its code comes from.
    fn origin(&self) -> Origin<'_>;

    /// How its program is published and found, if it has one.
    fn release(&self) -> Option<&Release> {
        match self.origin() {
            Origin::Published(release) => Some(release),
            Origin::Own(_) => None,
        }
    }

    /// The ways to get it ready for a review, the shortest first.
    fn set_ups(&self) -> &[SetUp];

    /// Whether this agent started the program that has these variables.
    fn is_caller(&self, env: &Env) -> bool;

    /// Finds the endpoint and the credential. It reads a few files, and starts no program.
    fn uplink(&self, settings: &Settings) -> Result<Box<dyn Uplink>, Error>;

    /// Reads a stream of its events that was recorded elsewhere.
    fn parser(&self, recording: Recording) -> Box<dyn Parser>;

    /// The command that writes such a stream, if people can run one.
    fn stream_command(&self) -> Option<&'static str>;

    /// What its events do not show, and how a review makes up for that.
    fn blind_spot(&self) -> Option<&'static str> {
        None
    }

    /// A scripted model's reply to `request`: the `answer` if there is one yet, or else a call that
    /// shows the content of `file`, which is in the tree and holds the word `sample`.
    fn rehearse(&self, request: &Value, file: &str, answer: Option<Value>) -> Move;
}

/// Where an agent's code comes from.
pub enum Origin<'a> {
    /// A program on `PATH`.
    Published(&'a Release),
    /// A function of this executable.
    Own(Routine),
}

/// One way to get ready for a review, for a person to copy.
pub struct SetUp {
    pub purpose: &'static str,
    pub commands: &'static str,
}

/// How an agent's program is published and found.
pub struct Release {
    /// Its name on npm.
    pub(crate) package: &'static str,
    /// Older versions lack flags or settings that the driver relies on.
    pub(crate) oldest: &'static str,
    pub(crate) tested: &'static str,
    /// The variables, settings and flags with which a wrapper could choose where it sends code.
    pub(crate) steering: &'static [&'static str],
    /// Finds the real program, if what is on `PATH` only starts it.
    pub(crate) unpack: fn(&Path) -> Option<Package>,
    /// What its tools need beside the system's programs.
    pub(crate) tools: fn() -> Vec<PathBuf>,
}

/// An agent's program, and the folder that it needs with it.
pub(crate) struct Package {
    pub(crate) program: PathBuf,
    pub(crate) folder: PathBuf,
}

impl Release {
    /// The version that oqx's tests run.
    pub fn tested(&self) -> Option<Version> {
        self.tested.parse().ok()
    }

    pub(crate) fn unusable(&self, cause: impl Display) -> Reason {
        not_installed(self.package, cause)
    }

    pub(crate) fn check_age(&self, version: &Version) -> Result<(), Reason> {
        let Self { oldest, package, .. } = self;
        if oldest.parse().is_ok_and(|oldest: Version| *version < oldest) {
            let message = format!(
                "version {version} is too old to be confined as oqx needs; \
                 run `npm install -g {package}` for {oldest} or later"
            );
            return Err(Reason::new(Code::AgentTooOld, message));
        }
        Ok(())
    }
}

/// An agent cannot start for a `cause` that installing its npm `package` would cure.
pub(crate) fn not_installed(package: &str, cause: impl Display) -> Reason {
    Reason::new(Code::NoReviewer, format!("{cause}; run `npm install -g {package}`"))
}

/// How the agent that wrote a recorded stream was started.
pub struct Recording {
    pub cwd: PathBuf,
    /// Its private home, as an absolute path, if that is known.
    pub home: Option<PathBuf>,
    /// Whether it was granted its web tools.
    pub web: bool,
}

/// One reply of a scripted model.
pub enum Move {
    Say(String),
    /// A call of a tool that takes JSON.
    Call {
        tool: &'static str,
        input: Value,
    },
    /// A call of a tool that takes free text.
    Script {
        namespace: &'static str,
        tool: &'static str,
        text: String,
    },
}
