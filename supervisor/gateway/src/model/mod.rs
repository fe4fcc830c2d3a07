//! Key mode: checks a model request, has it sent with the credential, and relays the reply.

mod chatgpt;
mod forward;
mod send;

use std::sync::Arc;

use bytes::Bytes;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use hyper::body::{Body, Incoming};
use hyper::header::CONTENT_LENGTH;
use hyper::http::request::Parts;
use hyper::{Method, Request, StatusCode};
use oqx_policy::Action;
use tokio::sync::Semaphore;

use crate::check::{self, Call, Reader, Route, Rules};
use crate::enclosure::Enclosure;
use crate::error::UpstreamError;
use crate::event::{Event, Reporter};
use crate::network::Dialer;
use crate::patience::{Patience, Retry, Turn};
use crate::reply::{self, Reply};
use crate::wire::{Dialect, one_line};
use forward::{Completion, Forwarded};
use send::{Answer, Failure, Outgoing, Sender};

/// As much as the vendors take.
const LARGEST_REQUEST: usize = 32 << 20;
/// Requests that may be held in memory at once. Others wait.
const MOST_AT_ONCE: usize = 8;
/// Where OpenAI names the model that it chose in place of the one asked for.
const SERVED_MODEL: &str = "openai-model";

pub(crate) struct Relay {
    rules: Arc<Rules>,
    pub(crate) sender: Sender,
    enclosure: Enclosure,
    turns: Semaphore,
    patience: Option<Patience>,
    reporter: Arc<Reporter>,
}

/// Why a request goes no further.
enum Stop {
    Refused(Action),
    HungUp,
}

impl Relay {
    pub(crate) fn new(
        rules: Rules,
        patience: Option<Patience>,
        enclosure: &Enclosure,
        dialer: &Arc<Dialer>,
        reporter: &Arc<Reporter>,
    ) -> Self {
        let rules = Arc::new(rules);
        Self {
            sender: Sender::new(&rules, dialer, reporter),
            rules,
            enclosure: enclosure.clone(),
            turns: Semaphore::new(MOST_AT_ONCE),
            patience,
            reporter: Arc::clone(reporter),
        }
    }

    /// What the provider's clients expect at the end of a base URL.
    pub(crate) fn base_path(&self) -> &'static str {
        self.rules.upstream.provider.base_path()
    }

    pub(crate) async fn answer(&self, request: Request<Incoming>) -> Reply {
        let (head, body) = request.into_parts();
        match self.relay(&head, body).await {
            Ok(reply) => reply,
            Err(Stop::HungUp) => reply::error(StatusCode::BAD_REQUEST, "cut short"),
            Err(Stop::Refused(action)) => {
                let call = check::describe(&head.method, &head.uri);
                // Codex tries again after any other status.
                self.reporter.refuse(call, action, StatusCode::BAD_REQUEST).await
            }
        }
    }

    async fn relay(&self, head: &Parts, body: Incoming) -> Result<Reply, Stop> {
        let call =
            self.rules.head(&head.method, &head.uri, &head.headers).map_err(Stop::Refused)?;
        let unserved = || reply::last_word(StatusCode::FORBIDDEN, "oqx serves only the model");
        if call.route == Route::Unserved {
            return Ok(unserved());
        }
        let _turn = self.turns.acquire().await;
        let (route, body) = self.checked(&call, body).await?;
        let site = &self.rules.upstream.sites[call.site];
        let target = site.target(&call.path, head.uri.query());
        let request = Outgoing { method: Method::POST, site, target, asked: &head.headers, body };
        Ok(match route {
            Route::Completion => self.complete(&call, &request).await,
            // An agent copes without these, and some servers offer none of them.
            Route::Probe | Route::CountTokens | Route::Search => {
                match self.sender.send(&request).await {
                    Ok(answer) => self.forward(&call, answer, None),
                    Err(failure) => failure.into_reply(),
                }
            }
            Route::Unserved => unserved(),
        })
    }

    async fn checked(&self, call: &Call, body: Incoming) -> Result<(Route, Bytes), Stop> {
        let too_large = || {
            let what = format!("a request of more than {} MiB", LARGEST_REQUEST >> 20);
            Stop::Refused(Action::Forbidden(what))
        };
        if body.size_hint().lower() > LARGEST_REQUEST as u64 {
            return Err(too_large());
        }
        let body = match Limited::new(body, LARGEST_REQUEST).collect().await {
            Ok(body) => self.enclosure.fill(body.to_bytes()),
            Err(error) if error.is::<LengthLimitError>() => return Err(too_large()),
            Err(_) => return Err(Stop::HungUp),
        };
        let (rules, call) = (Arc::clone(&self.rules), call.clone());
        let check = tokio::task::spawn_blocking(move || Ok((rules.body(&call, &body)?, body)));
        let unchecked = |_| Err(Action::Unintelligible("it could not be checked".to_owned()));
        check.await.unwrap_or_else(unchecked).map_err(Stop::Refused)
    }

    async fn complete(&self, call: &Call, request: &Outgoing<'_>) -> Reply {
        let (answer, turn) = match self.insist(call.dialect, request).await {
            Ok(answered) => answered,
            Err(reply) => return *reply,
        };
        self.reporter.model_worked();
        if let Some(model) = answer.response.headers().get(SERVED_MODEL) {
            self.reporter.standing().note_model(&one_line(model.as_bytes()));
        }
        self.reporter.send(Event::Delivered(request.body.clone())).await;
        let host = request.site.at.host.clone();
        let reporter = Arc::clone(&self.reporter);
        self.forward(call, answer, Some(Completion { host, reporter, _turn: turn }))
    }

    /// Asks for a completion, and again after each error that may pass. The agents differ in what
    /// they wait for, and know neither the time limit nor each other. An error is the agent's reply.
    async fn insist(
        &self,
        dialect: Dialect,
        request: &Outgoing<'_>,
    ) -> Result<(Answer, Option<Turn>), Box<Reply>> {
        loop {
            let turn = match &self.patience {
                Some(patience) => Some(patience.pace.turn().await),
                None => None,
            };
            let failure = match self.sender.send(request).await {
                Ok(answer) => return Ok((answer, turn)),
                Err(failure) => failure,
            };
            let retry = self.reporter.retry(&failure.error);
            let Some(patience) = self.patience.as_ref().filter(|_| retry != Retry::Never) else {
                let last_word = self.reporter.model_failed(&failure.error).await;
                return Err(Box::new(last_word.unwrap_or_else(|| failure.into_reply())));
            };
            let Failure { error, .. } = failure;
            let failures = self.reporter.count_failure(&error);
            let Some(pause) = retry.pause(failures, most_retries(dialect)) else {
                return Err(Box::new(self.reporter.give_up(error).await));
            };
            if !patience.allows(pause) {
                let seconds = pause.as_secs().max(1);
                let error = UpstreamError::OutOfTime { error: Box::new(error), seconds };
                return Err(Box::new(self.reporter.give_up(error).await));
            }
            if matches!(error, UpstreamError::Status { status: 429, .. }) {
                patience.pace.slow_down(pause);
            }
            drop(turn);
            self.reporter.send(Event::Waiting(error, pause)).await;
            tokio::time::sleep(pause).await;
        }
    }

    fn forward(&self, call: &Call, answer: Answer, completion: Option<Completion>) -> Reply {
        let Answer { mut response, credential } = answer;
        // A body of a stated length is not read to its end, which is where a cut shows.
        response.headers_mut().remove(CONTENT_LENGTH);
        let reader = Reader::new(&self.rules.upstream, call, &credential, response.headers());
        response.map(|body| Forwarded::new(body, reader, completion).boxed())
    }
}

/// With no word from the server, the gateway goes on for as long as that vendor's own agent would.
fn most_retries(dialect: Dialect) -> u32 {
    match dialect {
        Dialect::Messages | Dialect::Gemini => 10,
        Dialect::Responses | Dialect::Chat => 6,
    }
}
