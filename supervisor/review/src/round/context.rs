//! What a round is given, and what it leaves behind.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use oqx_agents::Reviewer;
use oqx_gateway::Patience;
use oqx_policy::alarm::Trip;
use oqx_report::{Author, Message, Transcript};
use oqx_runner::events::Usage;
use oqx_snapshot::Snapshot;
use oqx_state::settings::Settings;

use super::habits::Habits;
use crate::request::Watcher;
use crate::scrub::Scrub;
use crate::stop::Stop;
use crate::workspace::Workspace;

/// For each round, unless the caller limits the whole review.
pub(crate) const DEFAULT_TIMEOUT: Duration = Duration::from_secs(600);

/// What all the rounds of one review share. A round finds the tree in the workspace, so a
/// rehearsal, which writes its own there, needs no snapshot.
pub(crate) struct Context<S = Snapshot> {
    pub(crate) settings: Settings,
    pub(crate) reviewer: Reviewer,
    pub(crate) snapshot: S,
    pub(crate) workspace: Workspace,
    pub(crate) scrub: Scrub,
    pub(crate) stop: Stop,
    pub(crate) watcher: Watcher,
    pub(crate) began: Instant,
    pub(crate) round_limit: Option<Duration>,
    /// When the whole review ends, if the caller limits it.
    pub(crate) deadline: Option<Instant>,
    pub(crate) keep_requests: bool,
}

impl Context<()> {
    /// For one round that reviews nothing of the user's.
    pub(crate) fn for_a_trial(
        settings: Settings,
        reviewer: Reviewer,
        workspace: Workspace,
        limit: Duration,
    ) -> Self {
        Self {
            settings,
            scrub: Scrub { secrets: reviewer.secrets.clone(), ..Scrub::default() },
            reviewer,
            snapshot: (),
            workspace,
            stop: Stop::default(),
            watcher: Arc::new(drop),
            began: Instant::now(),
            round_limit: Some(limit),
            deadline: None,
            keep_requests: false,
        }
    }
}

impl<S> Context<S> {
    /// For a round that starts now.
    pub(super) fn patience(&self) -> Patience {
        let own = Instant::now() + self.round_limit.unwrap_or(DEFAULT_TIMEOUT);
        Patience { pace: self.reviewer.pace.clone(), deadline: self.deadline.unwrap_or(own).into() }
    }

    /// Whether the gateway reads the model's requests, and does not only carry them.
    pub(super) fn is_relayed(&self) -> bool {
        self.reviewer.uplink.as_ref().is_some_and(|uplink| uplink.mode().is_relayed())
    }
}

/// What was seen of a round, however it ended.
#[derive(Default)]
pub(crate) struct Record {
    pub(crate) started: bool,
    /// If it is there, it takes what would trip the alarm. Never in a review.
    pub(crate) habits: Option<Habits>,
    pub(crate) transcript: Transcript,
    /// The models that answered.
    pub(crate) models: BTreeSet<String>,
    pub(crate) usage: Usage,
    pub(crate) warnings: BTreeSet<String>,
    pub(crate) trips: Vec<Trip>,
    pub(crate) slips: Vec<Trip>,
    /// Answers that are not the round's reply: earlier ones, and that of a round that failed.
    /// Their findings count, unless the alarm tripped.
    pub(crate) other_answers: Vec<String>,
    /// The files read, relative to the tree, with the lines that are known to have been delivered.
    pub(crate) reads: BTreeMap<PathBuf, Vec<RangeInclusive<u32>>>,
}

impl Record {
    pub(super) fn note(&mut self, author: Author, text: String) {
        self.transcript.messages.push(Message { author, text });
    }
}
