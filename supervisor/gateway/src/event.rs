//! What the gateway tells the program that started it.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use bytes::Bytes;
use hyper::StatusCode;
use oqx_policy::{Action, Attempt, Host, Witness};
use serde_json::Value;
use tokio::sync::mpsc;

use crate::reply::{self, Reply};
use crate::wire::tokens;
use crate::{Retry, UpstreamError};

const QUEUE: usize = 16;
/// Failures in a row after which an outage is no longer taken for a hiccup.
const PATIENCE: u32 = 4;
const MOST_MODELS: usize = 16;

/// Something that happened at the gateway. It is queued before the confined program gets its reply.
///
/// Match every variant, so that a new one cannot go unnoticed.
#[derive(Clone, Debug)]
pub enum Event {
    /// A request was refused, and nothing of it left the machine.
    Refused(Attempt),
    /// The model cannot be reached, and trying again will not help: end the run.
    Failed(UpstreamError),
    /// A tunnel to an allowed host could not be opened. The run may go on.
    TunnelFailed(UpstreamError),
    /// The body of a request that the model accepted: what the model really saw.
    Delivered(Bytes),
    /// The gateway will send a request again after this pause.
    Waiting(UpstreamError, Duration),
}

/// What the gateway has seen of the outside, which explains a run that ends badly.
#[derive(Clone, Debug, Default)]
pub struct Standing {
    /// The models that answered, as the server names them.
    pub models: Vec<String>,
    /// What went wrong with the latest request to the model.
    pub trouble: Option<UpstreamError>,
    /// Whether the model has begun to answer a request that the gateway relayed.
    pub was_reached: bool,
    /// The size of the latest request to the model, by the server's count.
    pub(crate) input_tokens: Option<u64>,
    /// How the latest try at each named host went.
    tunnels: HashMap<Host, Option<UpstreamError>>,
}

impl Standing {
    /// Why the named hosts cannot be reached, if none of those that were tried can be. One dead
    /// host among others explains nothing: a program may do without it.
    pub fn dead_tunnel(&self) -> Option<&UpstreamError> {
        let all_failed = self.tunnels.values().all(Option::is_some);
        self.tunnels.values().flatten().next().filter(|_| all_failed)
    }

    /// How many tokens the server kept of `last_request`, if they are too few to be all of it.
    /// Some servers cut what does not fit, and say nothing else of it.
    pub fn cut_to(&self, last_request: &Value) -> Option<u64> {
        self.input_tokens.filter(|counted| *counted < tokens::least_in(last_request))
    }

    pub(crate) fn note_tunnel(&mut self, host: &Host, failure: Option<&UpstreamError>) {
        self.tunnels.insert(host.clone(), failure.cloned());
    }

    pub(crate) fn note_model(&mut self, model: &str) {
        if self.models.len() < MOST_MODELS && !self.models.iter().any(|known| known == model) {
            self.models.push(model.to_owned());
        }
    }
}

/// The sending side of the events, and the count of the model's recent failures.
#[derive(Debug)]
pub(crate) struct Reporter {
    sender: mpsc::Sender<Event>,
    gives_up: bool,
    heard: AtomicBool,
    failures: AtomicU32,
    standing: Mutex<Standing>,
}

impl Reporter {
    pub(crate) fn new(gives_up: bool) -> (Self, mpsc::Receiver<Event>) {
        let (sender, receiver) = mpsc::channel(QUEUE);
        let reporter = Self {
            sender,
            gives_up,
            heard: false.into(),
            failures: 0.into(),
            standing: Mutex::default(),
        };
        (reporter, receiver)
    }

    pub(crate) fn standing(&self) -> MutexGuard<'_, Standing> {
        self.standing.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// From now on no event is lost: a request waits until its event has room.
    pub(crate) fn expect_listener(&self) {
        self.heard.store(true, Ordering::SeqCst);
    }

    pub(crate) async fn send(&self, event: Event) {
        // Either way, an error means that nobody is listening.
        if self.heard.load(Ordering::SeqCst) {
            self.sender.send(event).await.ok();
        } else {
            self.sender.try_send(event).ok();
        }
    }

    pub(crate) async fn refuse(&self, call: String, action: Action, status: StatusCode) -> Reply {
        let reply = reply::last_word(status, &format!("oqx does not allow this request: {call}"));
        self.send(Event::Refused(Attempt::new(Witness::Gateway, call, action))).await;
        reply
    }

    pub(crate) fn model_worked(&self) {
        self.standing().was_reached = true;
        self.failures.store(0, Ordering::SeqCst);
        self.standing().trouble = None;
    }

    pub(crate) fn was_reached(&self) -> bool {
        self.standing().was_reached
    }

    /// Notes a failure of the model, and returns how many there have now been in a row.
    pub(crate) fn count_failure(&self, error: &UpstreamError) -> u32 {
        self.standing().trouble = Some(error.clone());
        self.failures.fetch_add(1, Ordering::SeqCst) + 1
    }

    pub(crate) fn retry(&self, error: &UpstreamError) -> Retry {
        error.retry(self.was_reached())
    }

    /// Counts a failure of the model. If it is final, says so and returns the reply that ends it.
    ///
    /// An agent gets a few tries, since it may turn to another model or leave out a beta.
    pub(crate) async fn model_failed(&self, error: &UpstreamError) -> Option<Reply> {
        let may_pass = self.retry(error) != Retry::Never
            || matches!(error, UpstreamError::Status { .. } | UpstreamError::BadRequest(..));
        if self.count_failure(error) < PATIENCE && may_pass || !self.gives_up {
            return None;
        }
        Some(self.give_up(error.clone()).await)
    }

    pub(crate) async fn give_up(&self, error: UpstreamError) -> Reply {
        let reply = reply::last_word(StatusCode::BAD_REQUEST, &error.to_string());
        self.send(Event::Failed(error)).await;
        reply
    }
}
