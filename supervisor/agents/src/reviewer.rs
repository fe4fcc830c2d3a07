//! What choosing a reviewer ends in.

use std::path::PathBuf;
use std::sync::Arc;

use oqx_gateway::Pace;
use oqx_policy::Host;
use oqx_report::{Code, Reason, ReviewerFacts};
use oqx_state::settings::Settings;

use crate::driver::Driver;
use crate::install::Install;
use crate::uplink::Uplink;

/// A reviewer that can start.
pub struct Reviewer {
    pub facts: ReviewerFacts,
    pub install: Install,
    /// How the gateway serves its model. A custom reviewer brings its own credential.
    pub uplink: Option<Box<dyn Uplink>>,
    pub hosts: Vec<Host>,
    /// What it tries by itself outside its grants, for [`oqx_policy::alarm::Alarm::pass_over`].
    pub quiet: Vec<PathBuf>,
    /// Hosts that it asks for by itself. They are refused, with no alarm.
    pub quiet_hosts: Vec<Host>,
    /// If it prints JSON values, the pointer to the text of a message in one.
    pub answer_at: Option<String>,
    /// Values of its own that must not show in a report.
    pub secrets: Vec<String>,
    /// Its rounds slow down together under a rate limit.
    pub pace: Pace,
    pub driver: Arc<dyn Driver>,
}

pub(crate) fn no_web_tools() -> Reason {
    Reason::new(Code::NoReviewer, "it has no web tools; leave out --web")
}

impl Reviewer {
    /// Learns what its model can take, which may mean asking the server. Returns how many bytes of
    /// a change fit into one brief, if the reviewer knows.
    pub async fn size_up(&mut self, settings: &Settings) -> Result<Option<usize>, Reason> {
        let Some(uplink) = &mut self.uplink else { return Ok(None) };
        let bytes = uplink.size_up(settings, self.facts.requested_model.as_deref()).await?;
        if bytes.is_some() {
            self.driver = uplink.driver();
        }
        Ok(bytes)
    }
}
