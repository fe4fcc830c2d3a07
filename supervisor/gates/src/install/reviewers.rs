//! Where each gate that is about to be installed will send the code.

use std::path::Path;

use oqx_agents::Wanted;
use oqx_report::{Reason, ReviewerFacts};
use oqx_state::settings::Settings;

use super::{Agent, Wishes};

type Chosen = Result<ReviewerFacts, Vec<Reason>>;

impl Wishes {
    /// Picks the agent that reviews for git's `pre-commit` gate, which has no host: the first that
    /// can. Then says, for each host, who will review and where.
    pub async fn name_reviewers(&mut self, settings: &Settings, dir: &Path) -> Vec<String> {
        let mut lines = Vec::new();
        for &agent in &self.agents {
            let chosen = self.choose(Some(agent), settings, dir).await;
            lines.push(describe(&format!("Reviews for {}", agent.name()), chosen));
        }
        if self.pre_commit {
            let (agent, chosen) = self.choose_for_git(settings, dir).await;
            self.pre_commit_agent = agent;
            lines.push(describe("Reviews for git's pre-commit gate", chosen));
        }
        lines
    }

    /// The first host that has a reviewer, or else why the first of all has none.
    async fn choose_for_git(&self, settings: &Settings, dir: &Path) -> (Option<Agent>, Chosen) {
        let mut hosts = Vec::from_iter(self.agents.iter().copied().map(Some));
        if hosts.is_empty() {
            hosts.extend(Agent::ALL.map(Some));
            // With no agent at all, plain `auto` may still find oqx's own reviewer.
            hosts.push(None);
        }
        let mut failures = Vec::new();
        for host in hosts {
            match self.choose(host, settings, dir).await {
                Ok(facts) => return (host, Ok(facts)),
                Err(reasons) => failures.push((host, Err(reasons))),
            }
        }
        failures.swap_remove(0)
    }

    /// The very choice that the gate will make.
    async fn choose(&self, host: Option<Agent>, settings: &Settings, dir: &Path) -> Chosen {
        let (caller, reviewer) = (host.map(|host| host.name().into()), self.reviewer.clone());
        let request = Wanted { dir: dir.into(), caller, reviewer, ..Wanted::default() };
        Ok(oqx_agents::choose(&request, settings).await?.facts)
    }
}

fn describe(subject: &str, chosen: Chosen) -> String {
    match chosen {
        Ok(ReviewerFacts { name, endpoint, .. }) => {
            let place = endpoint.unwrap_or("the hosts that your settings grant it".into());
            format!("{subject} go to {}, at {place}.", name.unwrap_or_default())
        }
        Err(reasons) => {
            let causes: Vec<_> = reasons.iter().map(|reason| reason.message.as_str()).collect();
            format!(
                "{subject} cannot run yet. {}. No other reviewer is tried unless --reviewer names it.",
                causes.join("; ")
            )
        }
    }
}
