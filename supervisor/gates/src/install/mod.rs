//! Installs the gates into git's and the agents' settings, removes them, and says which are live.

mod agents;
mod call;
mod git;
mod hidden;
mod hooks;
mod host;
mod json;
mod lfs;
mod plan;
mod reviewers;
mod servers;
mod site;
mod survey;
mod wishes;

use std::path::Path;

pub use hidden::keep_copies;
pub(crate) use hidden::losses;
pub use host::Agent;
pub use lfs::upload_lfs_objects;
pub use plan::{Error, Plan};
pub use site::Site;
pub use survey::{GateState, GateStatus, survey};
pub use wishes::{Reach, Wishes};

use call::{Call, is_oqx};

impl Site<'_> {
    /// Whether the agent is on `PATH` or has settings here.
    pub fn has(&self, agent: Agent) -> bool {
        self.find(agent.name()).is_some()
            || agent
                .files(self, Reach::Global)
                .is_ok_and(|files| files.hooks.parent().is_some_and(Path::exists))
    }

    /// Works out every edit, and writes nothing.
    pub fn plan(&self, wishes: &Wishes) -> Result<Plan, Error> {
        let program = (!wishes.uninstall).then(|| self.program()).transpose()?;
        let mut plan = Plan::new(self.root().ok());
        let reviewer = wishes.reviewer.as_deref();
        if let Some(name) = reviewer.filter(|name| !call::is_plain(name) || name.starts_with('-')) {
            return Err(Error::Site(format!(
                "a hook cannot name the reviewer {name:?}; rename it"
            )));
        }
        let call = |agent, reviewer| program.as_deref().map(|it| Call::new(it, agent, reviewer));
        if wishes.pre_push {
            git::plan(&mut plan, self, "pre-push", call(None, None).as_ref())?;
        }
        if wishes.pre_commit {
            let agent = wishes.pre_commit_agent.filter(|_| reviewer.is_none());
            git::plan(&mut plan, self, "pre-commit", call(agent, reviewer).as_ref())?;
        }
        for &agent in &wishes.agents {
            agent.plan(&mut plan, self, wishes, call(Some(agent), reviewer).as_ref())?;
        }
        if wishes.starter && !wishes.uninstall {
            const STARTER: &str = include_str!("starter.toml");
            let file = self.root()?.join(".oqx.toml");
            plan.edit(&file, STARTER, |old| Ok(Some(old.unwrap_or(STARTER).into())))?;
        }
        Ok(plan)
    }
}
