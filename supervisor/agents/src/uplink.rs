//! How an agent reaches its model: which endpoint, with which credential, and who holds it.
//!
//! The choice is the one that the agent would make by itself, from the same variables and the same
//! user's and organisation's settings. What cannot be honoured is refused, so that code never goes
//! to an endpoint that the user did not choose. A repository's content has no say.

use std::ffi::OsString;
use std::fmt;
use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::sync::Arc;

use oqx_gateway::{Config, Gateway};
use oqx_policy::Attempt;
use oqx_report::{CredentialMode, Reason};
use oqx_state::settings::Settings;

use crate::credentials::Error;
use crate::driver::Driver;

/// Ends in whether the login has changed.
pub(crate) type Refreshing<'a> = Pin<Box<dyn Future<Output = Result<bool, Error>> + Send + 'a>>;

/// Ends in how many bytes of a change fit into one brief, if that is known.
pub(crate) type SizingUp<'a> =
    Pin<Box<dyn Future<Output = Result<Option<usize>, Reason>> + Send + 'a>>;

pub(crate) type Sounding<'a> = Pin<Box<dyn Future<Output = Result<(), Reason>> + Send + 'a>>;

/// What shows that the user means code to go to an endpoint.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Consent {
    /// They named it, or set up an agent that goes there.
    Named,
    /// Only a key for it is in the environment.
    KeyAlone,
    /// Only a key, and this variable names another.
    Contrary(&'static str),
}

/// One agent's way to its model, under the settings that were found for it.
pub trait Uplink: Send + Sync {
    /// Who holds the credential.
    fn mode(&self) -> CredentialMode;

    /// The base URL that the code will be sent to, without any secret.
    fn endpoint(&self) -> String;

    /// Any further base URLs that the settings choose for particular models.
    fn other_endpoints(&self) -> Vec<String> {
        Vec::new()
    }

    /// What shows that the user means that endpoint.
    fn consent(&self) -> Consent {
        Consent::Named
    }

    /// Once before a review's rounds: learns what `model` can take.
    fn size_up<'a>(&'a mut self, _settings: &'a Settings, _model: Option<&'a str>) -> SizingUp<'a> {
        Box::pin(async { Ok(None) })
    }

    /// Fails if a server of the user's own cannot be reached. It calls no model.
    fn sound_out<'a>(&'a self, _settings: &'a Settings) -> Sounding<'a> {
        Box::pin(async { Ok(()) })
    }

    /// The model that the agent's own settings choose.
    fn model(&self) -> Option<&str>;

    /// Refuses to go on if the user's own settings for the repository at `dir` name another way.
    fn check_checkout(&self, _dir: &Path) -> Result<(), Error> {
        Ok(())
    }

    /// Whether oqx knows the agent, and so that it acts on a change only at its model's word.
    fn is_known(&self) -> bool {
        true
    }

    /// Starts the agent in a way that allows for the organisation's settings, which apply inside.
    fn driver(&self) -> Arc<dyn Driver>;

    /// Runs the user's key helper, or has `agent` renew a login that is about to expire.
    fn refresh<'a>(&'a mut self, agent: &'a Path) -> Refreshing<'a>;

    /// Opens the gateway to the model.
    fn configure(&self, config: Config) -> Config;

    /// Points the agent at `gateway`. `folder` is its private settings folder.
    fn admit(&self, gateway: &Gateway, folder: &Path) -> Result<Admission, Error>;

    /// Whether an honest agent makes this attempt by itself, and carries on when it is refused.
    fn tolerates(&self, attempt: &Attempt, web: bool) -> bool;

    /// Whether the event that a trip names as its `call` shows how the agent is set up, and nothing
    /// that a model chose.
    fn shows_set_up(&self, _call: &str) -> bool {
        false
    }

    /// The same agent under the same settings, with no real credential, before the server at `url`.
    fn rehearsal(&self, url: &str) -> Result<Box<dyn Uplink>, Error>;

    /// A copy, for one round to refresh.
    fn duplicate(&self) -> Box<dyn Uplink>;
}

impl dyn Uplink {
    /// Before a round: gets the credential ready.
    pub async fn prepare(&mut self, agent: &Path) -> Result<(), Error> {
        self.refresh(agent).await.map(drop)
    }

    /// After a failed run: whether the login has been replaced since, or could be renewed now, so
    /// that another try may work.
    pub async fn renew(&mut self, agent: &Path) -> Result<bool, Error> {
        Ok(self.mode() != CredentialMode::Key && self.refresh(agent).await?)
    }
}

impl Clone for Box<dyn Uplink> {
    fn clone(&self) -> Self {
        self.duplicate()
    }
}

impl fmt::Debug for dyn Uplink {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} for {}", self.mode(), self.endpoint())
    }
}

/// What the agent needs inside the sandbox. It has no `Debug`, since `env` may hold a login.
#[derive(Default)]
pub struct Admission {
    /// Variables to set.
    pub env: Vec<(OsString, OsString)>,
    /// What the agent's program has to read. Its tools have no business there.
    pub read: Vec<PathBuf>,
}

impl Admission {
    pub(crate) fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.env.push((name.into(), value.into()));
    }

    pub(crate) fn read_if_present(&mut self, path: impl Into<PathBuf>) {
        self.read.extend(Some(path.into()).filter(|path| path.exists()));
    }
}
