//! One round: a fresh agent behind a fresh, proven boundary gets one message and gives one reply.

mod conclude;
mod context;
mod habits;
mod journal;
mod launch;
mod message;
mod observer;

use std::convert::Infallible;
use std::future::pending;

use oqx_agents::Uplink;
use oqx_report::{Author, Code, Reason};

pub(crate) use context::{Context, DEFAULT_TIMEOUT, Record};
pub(crate) use habits::{Habits, Heard, asked_host};
use journal::Journal;
pub(crate) use message::Message;
use observer::{Fault, Observer};

use crate::request::Progress;

/// What an agent said at the end of a round in which the alarm stayed quiet.
pub(crate) struct Reply(String);

impl Reply {
    pub(crate) fn text(&self) -> &str {
        &self.0
    }
}

/// `started` is reported once the agent runs. When this returns, no process of the round is left.
pub(crate) async fn run<S: Sync>(
    context: &Context<S>,
    message: &mut Message,
    started: Progress,
    record: &mut Record,
) -> Result<Reply, Reason> {
    let reply = ask(context, message, &started, record).await;
    record.other_answers.retain(|other| Ok(other) != reply.as_ref());
    for text in record.other_answers.clone().iter().chain(&reply) {
        record.note(Author::Reviewer, context.scrub.text(text));
    }
    reply.map(Reply)
}

async fn ask<S: Sync>(
    context: &Context<S>,
    message: &mut Message,
    started: &Progress,
    record: &mut Record,
) -> Result<String, Reason> {
    // Where the gateway cannot pace the requests, whole rounds take turns.
    let _turn = match context.is_relayed() {
        true => None,
        false => Some(
            context.stop.or(async { Ok::<_, Reason>(context.reviewer.pace.turn().await) }).await?,
        ),
    };
    let program = &context.reviewer.install.program;
    let mut uplink = context.reviewer.uplink.clone();
    if let Some(uplink) = &mut uplink {
        context.stop.or(async { uplink.prepare(program).await.map_err(Reason::from) }).await?;
    }
    let reply = converse(context, uplink.as_deref(), message, started, record).await;

    // A login can expire during a review. It is renewed outside the boundary, once.
    let may_be_the_login =
        |reason: &Reason| reason.is(Code::NotLoggedIn) || reason.is(Code::UpstreamFailed);
    if let Some(uplink) = uplink.as_mut().filter(|_| reply.as_ref().is_err_and(may_be_the_login))
        && context.stop.or(async { uplink.renew(program).await.map_err(Reason::from) }).await?
    {
        return converse(context, Some(uplink.as_ref()), message, started, record).await;
    }
    reply
}

async fn converse<S: Sync>(
    context: &Context<S>,
    uplink: Option<&dyn Uplink>,
    message: &mut Message,
    started: &Progress,
    record: &mut Record,
) -> Result<String, Reason> {
    let patience = context.patience();
    let starting = launch::start(context, uplink, message.code.is_some(), patience.clone(), record);
    let (running, feed, watch) = context.stop.or(starting).await?;
    (context.watcher)(started.clone());

    let mut observer = Observer::new(Journal::new(context, record), patience, watch);
    let mut stopped_for = None;
    let stop = async { stopped_for = Some(context.stop.raised().await) };
    let ended = tokio::select! {
        ended = running.follow(|observation| observer.observe(observation), stop) => ended,
        never = async {
            message.deliver(feed).await;
            pending::<Infallible>().await
        } => match never {},
    };
    observer.journal.sent(message.text(), &message.warnings);
    if let Some(reason) = stopped_for {
        observer.evidence.fault = Some(Fault::Stated(reason));
    }
    conclude::answer(observer, ended, message.text())
}
