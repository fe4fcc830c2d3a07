//! Reads a streamed reply as it passes, for who answers and how it ends. It holds nothing back.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use bytes::Bytes;
use hyper::body::{Body, Frame};
use oqx_policy::Host;
use serde_json::Value;

use super::mask::Masked;
use super::one_line;
use crate::UpstreamError;
use crate::check::reply::{self, Fault};
use crate::event::Reporter;
use crate::patience::Turn;

/// The rest of a longer event is not kept.
const LONGEST_EVENT: usize = 4 << 20;

pub(super) struct Watched {
    body: Masked,
    host: Host,
    reporter: Arc<Reporter>,
    line: Vec<u8>,
    /// The reply so far, until an event shows it to be a stream.
    unstreamed: Option<Vec<u8>>,
    /// Events have come, and their last has not.
    is_open: bool,
    /// A request counts against a rate limit until its reply ends.
    _turn: Option<Turn>,
}

impl Watched {
    pub(super) fn new(
        body: Masked,
        host: Host,
        reporter: Arc<Reporter>,
        turn: Option<Turn>,
    ) -> Self {
        Self {
            body,
            host,
            reporter,
            line: Vec::new(),
            unstreamed: Some(Vec::new()),
            is_open: false,
            _turn: turn,
        }
    }

    fn read(&mut self, bytes: &[u8]) {
        if let Some(whole) = &mut self.unstreamed {
            whole.extend(bytes.iter().take(LONGEST_EVENT - whole.len()));
        }
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            self.line.extend(piece.iter().take(LONGEST_EVENT - self.line.len()));
            if piece.ends_with(b"\n") {
                let line = std::mem::take(&mut self.line);
                self.read_line(&line);
            }
        }
    }

    fn read_line(&mut self, line: &[u8]) {
        let Some(data) = line.strip_prefix(b"data:").filter(|it| it.trim_ascii() != b"[DONE]")
        else {
            return;
        };
        self.unstreamed = None;
        let said = reply::event(data);
        // An event that was too long to read may have been the last.
        self.is_open = !said.is_last && line.len() < LONGEST_EVENT;
        if let Some(model) = said.model {
            self.reporter.standing().note_model(one_line(model.as_bytes()));
        }
        if let Some((fault, words)) = said.fault {
            self.note(fault, &words);
        }
    }

    fn end(&mut self) {
        let line = std::mem::take(&mut self.line);
        self.read_line(&line);
        if self.is_open || self.unstreamed.as_deref().is_some_and(is_cut_short) {
            self.note(Fault::Passing, "the connection was lost");
        }
    }

    fn note(&self, fault: Fault, words: &str) {
        let (host, cause) = (self.host.clone(), one_line(words.as_bytes()));
        let error = match fault {
            Fault::Passing | Fault::Lasting | Fault::Login => {
                UpstreamError::BrokenOff { host, cause }
            }
            Fault::TooLong => UpstreamError::TooLong(host, cause),
            Fault::Declined => UpstreamError::Declined(host, cause),
            Fault::Request => UpstreamError::BadRequest(host, cause),
        };
        // A connection that drops after a refusal does not turn it into an outage.
        self.reporter.standing().trouble.get_or_insert(error);
    }
}

/// Whether a reply with no event is only the start of a stream, or of a JSON value.
fn is_cut_short(reply: &[u8]) -> bool {
    let is_unfinished = || serde_json::from_slice::<Value>(reply).is_err_and(|it| it.is_eof());
    reply.len() < LONGEST_EVENT && (reply.starts_with(b"event:") || is_unfinished())
}

impl Body for Watched {
    type Data = Bytes;
    type Error = hyper::Error;

    fn poll_frame(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<hyper::Result<Frame<Bytes>>>> {
        let this = self.get_mut();
        let next = ready!(Pin::new(&mut this.body).poll_frame(context));
        match &next {
            Some(Ok(frame)) => this.read(frame.data_ref().map_or(&[], |data| data)),
            Some(Err(_)) | None => this.end(),
        }
        Poll::Ready(next)
    }
}
