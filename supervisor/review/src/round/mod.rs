//! One round: a fresh agent behind a fresh, proven boundary gets one message and gives one reply.

mod launch;
mod listen;
mod observer;

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use oqx_policy::alarm::Trip;
use oqx_snapshot::Snapshot;

use crate::drivers::Reviewer;
use crate::events::Usage;
use crate::report::{Author, Code, Message, Reason, Transcript};
use crate::scrub::Scrub;
use crate::settings::Settings;
use crate::stop::Stop;
use crate::workspace::Workspace;
use crate::{Progress, Watcher};

/// For each round, unless the caller limits the whole review.
pub(crate) const DEFAULT_TIMEOUT: Duration = Duration::from_secs(600);

/// What all the rounds of one review share.
pub(crate) struct Context {
    pub(crate) settings: Settings,
    pub(crate) reviewer: Reviewer,
    pub(crate) snapshot: Snapshot,
    pub(crate) workspace: Workspace,
    pub(crate) scrub: Scrub,
    pub(crate) stop: Stop,
    pub(crate) watcher: Watcher,
    pub(crate) began: Instant,
    pub(crate) round_limit: Option<Duration>,
    pub(crate) keep_requests: bool,
}

/// What an agent said at the end of a round in which the alarm stayed quiet.
pub(crate) struct Reply(String);

impl Reply {
    pub(crate) fn text(&self) -> &str {
        &self.0
    }
}

/// What was seen of a round, however it ended.
#[derive(Default)]
pub(crate) struct Record {
    pub(crate) started: bool,
    pub(crate) transcript: Transcript,
    pub(crate) model: Option<String>,
    pub(crate) usage: Usage,
    pub(crate) trips: Vec<Trip>,
    /// Answers that are not the round's reply: earlier ones, and that of a round that failed.
    /// Their findings count, unless the alarm tripped.
    pub(crate) other_answers: Vec<String>,
    /// The files read, relative to the tree, with the lines that are known to have been delivered.
    pub(crate) reads: BTreeMap<PathBuf, Vec<RangeInclusive<u32>>>,
}

impl Record {
    fn note(&mut self, author: Author, text: String) {
        self.transcript.messages.push(Message { author, text });
    }
}

/// `started` is reported once the agent runs. When this returns, no process of the round is left.
pub(crate) async fn run(
    context: &Context,
    message: &str,
    started: Progress,
    record: &mut Record,
) -> Result<Reply, Reason> {
    let program = &context.reviewer.install.program;
    let mut access = context.reviewer.access.clone();
    if let Some(access) = &mut access {
        context.stop.or(async { access.prepare(program).await.map_err(Reason::from) }).await?;
    }
    let mut reply = listen::converse(context, access.as_ref(), message, &started, record).await;

    // A login can expire during a review. It is renewed outside the boundary, once.
    let failed = |reason: &Reason| reason.is(Code::AgentFailed) || reason.is(Code::UpstreamFailed);
    if let Some(access) = access.as_mut().filter(|_| reply.as_ref().is_err_and(failed))
        && context.stop.or(async { access.renew(program).await.map_err(Reason::from) }).await?
    {
        reply = listen::converse(context, Some(access), message, &started, record).await;
    }
    let text = reply?;
    record.note(Author::Reviewer, context.scrub.text(&text));
    Ok(Reply(text))
}
