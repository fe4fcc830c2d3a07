//! The user's settings, under the organisation's policy.

mod allow_list;
mod builtin;
mod custom;
mod file;
mod folders;
mod organisation;
mod scanners;
mod terms;
mod user;

use std::ffi::OsStr;
use std::path::PathBuf;

use oqx_gateway::Network;
use oqx_report::{BlockOn, Code, OnFailure, Reason};
use oqx_sandbox::Policy;

pub use allow_list::AllowList;
pub use builtin::{Builtin, BuiltinApi};
pub use custom::{ApiKind, CustomApi, CustomReviewer};
pub use file::{keyword, read_text};
pub use folders::{Env, Folders, make_private};
pub use organisation::{Liberty, Organisation, POLICY_FILE};
pub use scanners::{CustomScanner, UserScanners};
pub use terms::{Roster, Stage, Terms};
pub use user::{Choice, Gate, Grants, User};

#[derive(Clone)]
pub struct Settings {
    pub env: Env,
    pub folders: Folders,
    pub user: User,
    pub organisation: Organisation,
}

impl Settings {
    /// Reads both files, and refuses user settings that the organisation forbids.
    pub fn load() -> Result<Self, Reason> {
        let env: Env = std::env::vars_os().collect();
        let folders = Folders::of(&env)?;
        let organisation = Organisation::load()?;
        let user = User::load(&folders.settings_file())?;
        if !user.waive.is_empty() {
            organisation.allows(Liberty::Waivers)?;
        }
        if user.grants != Grants::default() {
            organisation.allows(Liberty::Grants)?;
        }
        Ok(Self { env, folders, user, organisation })
    }

    /// What every confined program starts from: the waivers, the organisation's requirements, and
    /// no way to be given oqx's own files.
    pub fn policy(&self) -> Policy {
        let policy = Policy::new()
            .protect(self.folders.settings_file())
            .protect(&self.folders.state)
            .protect(POLICY_FILE);
        let policy = self.user.waive.iter().copied().fold(policy, Policy::waive);
        self.organisation.require.iter().copied().fold(policy, Policy::require)
    }

    /// What a review has to satisfy to count for this user.
    pub fn terms<'a>(&'a self, team: &'a Roster) -> Terms<'a> {
        Terms { organisation: &self.organisation, team, waivable: &self.user.waive }
    }

    /// Which findings block: what a flag asks for, or else the stricter of the team's and the
    /// user's, and never less than the organisation's.
    pub fn block_on(&self, flag: Option<BlockOn>, team: Option<BlockOn>) -> BlockOn {
        self.organisation.tighten(flag.unwrap_or(BlockOn::strictest([team, self.user.block_on])))
    }

    /// The way to the outside: the environment's proxy and CAs, then the settings' own.
    pub fn network(&self) -> Result<Network, Reason> {
        let bad = |error| Reason::new(Code::BadSettings, error);
        let mut network = Network::from_env().map_err(bad)?.no_proxy(&self.user.no_proxy.join(","));
        if let Some(proxy) = &self.user.proxy {
            network = network.proxy(proxy).map_err(bad)?;
        }
        let ca_file = self.user.ca_file.iter().map(|path| self.folders.expand(path));
        Ok(ca_file.fold(network, Network::ca_file))
    }

    pub fn search_path(&self) -> &OsStr {
        self.env.get(OsStr::new("PATH")).map_or(OsStr::new(""), |path| path)
    }

    pub fn extra_grants(&self) -> impl Iterator<Item = PathBuf> {
        self.user.grants.read.iter().map(|path| self.folders.expand(path))
    }

    /// What a gate does when a review fails for a reason that the change did not cause.
    pub fn on_failure(&self) -> OnFailure {
        self.user.gate.on_failure.max(self.organisation.gate.on_failure).unwrap_or_default()
    }
}
