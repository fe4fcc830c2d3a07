//! The one check of who may review, and how: before a review, and for every record of one.

use oqx_policy::Host;
use oqx_policy::boundary::Guarantees;
use oqx_report::{Code, Reason, ReviewerFacts};
use oqx_sandbox::Guarantee;

use super::allow_list::AllowList;
use super::organisation::{Liberty, Organisation, POLICY_FILE, refusal};

const TEAM_FILE: &str = "the team's .oqx.toml";

/// Who may review for the team.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Roster {
    pub reviewers: AllowList,
    pub models: AllowList,
}

impl Roster {
    /// Whether the team has left the choice to each user.
    pub fn is_open(&self) -> bool {
        self.reviewers.is_open() && self.models.is_open()
    }
}

/// All that a review has to satisfy. Each party only narrows what the others allow.
#[derive(Clone, Copy)]
pub struct Terms<'a> {
    pub organisation: &'a Organisation,
    pub team: &'a Roster,
    /// The guarantees that whoever relies on the review has waived for themselves.
    pub waivable: &'a [Guarantee],
}

/// How far a review has come.
#[derive(Clone, Copy)]
pub enum Stage<'a> {
    /// Nothing has been sent. The launch itself will refuse what it cannot prove.
    Planned {
        /// Those that the reviewer may reach beside its endpoint.
        hosts: &'a [Host],
    },
    /// A reviewer has answered.
    Done(&'a Guarantees),
}

impl Terms<'_> {
    /// Refuses a review with the first thing about it that somebody does not allow.
    pub fn admit(&self, reviewer: &ReviewerFacts, stage: Stage<'_>) -> Result<(), Reason> {
        let organisation = self.organisation;
        let ReviewerFacts { name, credential_mode, endpoint, web, .. } = reviewer;
        let reviewers = [(POLICY_FILE, &organisation.reviewers), (TEAM_FILE, &self.team.reviewers)];
        let models = self.models();

        require_listed(&reviewers, "reviewer", name.as_deref())?;
        if *web {
            organisation.allows(Liberty::Web)?;
        }
        if let Some(mode) = credential_mode {
            organisation.allows_credential_mode(*mode)?;
        }
        if let Some(endpoint) = endpoint {
            organisation.allows_endpoint(endpoint)?;
        }
        match stage {
            // What is not known yet is checked once it is.
            Stage::Planned { hosts } => {
                // The agent's own settings are read with its login, and may name a model.
                if reviewer.requested_model.is_some() || credential_mode.is_some() {
                    self.admit_request(reviewer.requested_model.as_deref())?;
                }
                for host in hosts {
                    organisation.allows_endpoint(&format!("https://{host}"))?;
                }
                Ok(())
            }
            Stage::Done(guarantees) => {
                if credential_mode.is_none() && organisation.credential_modes.is_some() {
                    return Err(refusal(POLICY_FILE, "a credential mode that is not known"));
                }
                match &reviewer.model {
                    None => require_listed(&models, "model", None)?,
                    Some(answered) => {
                        for model in answered.split(", ") {
                            require_listed(&models, "model", Some(model))?;
                        }
                    }
                }
                self.admit_boundary(guarantees)
            }
        }
    }

    /// With `None` the reviewer would pick a model, and be found out only once that had the code.
    fn admit_request(&self, model: Option<&str>) -> Result<(), Reason> {
        require_listed(&self.models(), "model", model).map_err(|reason| {
            let cure = "name one that it allows, with --model or `model` in your settings";
            Reason { message: format!("{reason}; {cure}"), ..reason }
        })
    }

    fn models(&self) -> [(&str, &AllowList); 2] {
        [(POLICY_FILE, &self.organisation.models), (TEAM_FILE, &self.team.models)]
    }

    fn admit_boundary(&self, Guarantees { proven, waived }: &Guarantees) -> Result<(), Reason> {
        if let Some(needed) = self.organisation.require.iter().find(|it| !proven.contains(it)) {
            let message = format!("{POLICY_FILE} requires the guarantee {needed} to be proven");
            return Err(Reason::new(Code::Forbidden, message));
        }
        for guarantee in waived {
            if !self.waivable.contains(guarantee) {
                let message = format!("the guarantee {guarantee} was waived");
                return Err(Reason::new(Code::Forbidden, message));
            }
            self.organisation.allows(Liberty::Waivers)?;
        }
        Ok(())
    }
}

/// What is unknown is on no list.
fn require_listed(
    lists: &[(&str, &AllowList)],
    kind: &str,
    name: Option<&str>,
) -> Result<(), Reason> {
    for (file, list) in lists {
        let what = match name {
            Some(name) if !list.allows(name) => format!("the {kind} {name}"),
            None if !list.is_open() => format!("a {kind} that is not known by name"),
            Some(_) | None => continue,
        };
        return Err(refusal(file, &what));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reviewer(asked: Option<&str>, answered: Option<&str>) -> ReviewerFacts {
        ReviewerFacts {
            name: Some("claude".into()),
            requested_model: asked.map(String::from),
            model: answered.map(String::from),
            ..ReviewerFacts::default()
        }
    }

    /// The refusal, or nothing.
    fn admit(policy: &str, team: &str, reviewer: &ReviewerFacts, stage: Stage<'_>) -> String {
        let Organisation { reviewers, models, .. } = toml::from_str(team).unwrap();
        let (organisation, team) =
            (&toml::from_str(policy).unwrap(), &Roster { reviewers, models });
        let terms = Terms { organisation, team, waivable: &[Guarantee::Ipc] };
        terms.admit(reviewer, stage).err().map(|it| it.message).unwrap_or_default()
    }

    #[test]
    fn the_model_asked_for_counts_before_and_each_that_answered_counts_after() {
        let none = Guarantees::default();
        let (before, after) = (Stage::Planned { hosts: &[] }, Stage::Done(&none));
        for (policy, team) in [("models = ['big-*']", ""), ("", "models = ['big-*']")] {
            let admit = |asked, answered, at| admit(policy, team, &reviewer(asked, answered), at);
            assert_eq!(admit(None, None, before), "");
            assert_eq!(admit(Some("big-1"), None, before), "");
            assert!(admit(Some("small"), None, before).contains("allow the model small"));
            assert_eq!(admit(None, Some("big-1, big-2"), after), "");
            assert!(admit(Some("big-1"), Some("big-1, small"), after).ends_with("model small"));
            assert!(admit(Some("big-1"), None, after).ends_with("not known by name"));
        }
        assert_eq!(admit("", "", &reviewer(None, None), after), "");
    }

    #[test]
    fn neither_list_of_reviewers_widens_the_other() {
        let (claude, stage) = (reviewer(None, None), Stage::Planned { hosts: &[] });
        let (yes, no) = ("reviewers = ['Claude']", "reviewers = ['codex']");
        assert_eq!(admit(yes, yes, &claude, stage), "");
        assert!(admit(no, yes, &claude, stage).starts_with(POLICY_FILE));
        assert!(admit(yes, no, &claude, stage).contains(".oqx.toml"));
    }

    #[test]
    fn a_waiver_counts_only_for_someone_who_may_and_does_waive_the_same() {
        let admit = |policy, waived| {
            let guarantees =
                Guarantees { proven: [Guarantee::Hide].into(), waived: [waived].into() };
            admit(policy, "", &reviewer(None, None), Stage::Done(&guarantees))
        };
        assert_eq!(admit("require = ['hide']", Guarantee::Ipc), "");
        assert_eq!(admit("", Guarantee::Read), "the guarantee read was waived");
        assert!(admit("forbid = ['waivers']", Guarantee::Ipc).contains("waivers"));
        assert!(admit("require = ['trace']", Guarantee::Ipc).contains("trace"));
    }
}
