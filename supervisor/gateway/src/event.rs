//! What the gateway tells the program that started it.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};

use bytes::Bytes;
use hyper::StatusCode;
use oqx_policy::{Action, Attempt, Witness};
use tokio::sync::mpsc;

use crate::UpstreamError;
use crate::reply::{self, Reply};

const QUEUE: usize = 16;
/// Failures in a row after which an outage is no longer taken for a hiccup.
const PATIENCE: u32 = 4;

/// Something that happened at the gateway. It is queued before the confined program gets its reply.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Event {
    /// A request was refused, and nothing of it left the machine.
    Refused(Attempt),
    /// The model cannot be reached, and trying again will not help: end the run.
    #[doc(hidden)]
    Failed(UpstreamError),
    /// A tunnel to an allowed host could not be opened. The run may go on.
    #[doc(hidden)]
    TunnelFailed(UpstreamError),
    /// The body of a request that the model accepted: what the model really saw.
    #[doc(hidden)]
    Delivered(Bytes),
}

/// The sending side of the events, and the count of the model's recent failures.
#[derive(Debug)]
pub(crate) struct Reporter {
    sender: mpsc::Sender<Event>,
    heard: AtomicBool,
    /// Whether the model has ever answered.
    reached: AtomicBool,
    failures: AtomicU32,
}

impl Reporter {
    pub(crate) fn new() -> (Self, mpsc::Receiver<Event>) {
        let (sender, receiver) = mpsc::channel(QUEUE);
        (Self { sender, heard: false.into(), reached: false.into(), failures: 0.into() }, receiver)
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
        self.reached.store(true, Ordering::SeqCst);
        self.failures.store(0, Ordering::SeqCst);
    }

    /// Counts a failure of the model. If it is final, says so and returns the reply that ends it.
    ///
    /// Left alone, an agent would go on trying for minutes.
    pub(crate) async fn model_failed(&self, error: &UpstreamError) -> Option<Reply> {
        let may_pass = match error {
            UpstreamError::Unreachable { .. } => self.reached.load(Ordering::SeqCst),
            UpstreamError::Status { .. } => true,
            _ => false,
        };
        if self.failures.fetch_add(1, Ordering::SeqCst) + 1 < PATIENCE && may_pass {
            return None;
        }
        self.send(Event::Failed(error.clone())).await;
        Some(reply::last_word(StatusCode::BAD_REQUEST, &error.to_string()))
    }
}
