//! Decides whether a round gave an answer, and if not, whether the change could be why.
//!
//! An outage lets a commit through, so it is never taken from words that the model could have
//! chosen: only from what the gateway saw, or from fields that the agent itself fills in.

use oqx_agents::Uplink;
use oqx_gateway::{Blame, Standing, UpstreamError};
use oqx_policy::alarm::{Rule, Trip};
use oqx_report::{Code, Reason};
use oqx_runner::events::{Cause, Failure, Parser};
use oqx_runner::{Ended, Error, Exit};
use serde_json::Value;

use super::journal::{Excess, Journal, QUOTED_CHARACTERS};
use super::observer::{Evidence, Fault, Observer, brief_was_dropped};

/// All that is known of a round that is over.
struct Conclusion<'a, S> {
    journal: Journal<'a, S>,
    evidence: Evidence,
    standing: Standing,
    parser: Option<Box<dyn Parser>>,
    /// The end of the agent's standard error.
    complaint: Vec<u8>,
}

/// The answer to `message`, if everything that was seen speaks for it.
pub(super) fn answer<S>(
    Observer { journal, evidence, .. }: Observer<'_, S>,
    ended: Ended,
    message: &str,
) -> Result<String, Reason> {
    let workspace = &journal.context.workspace;
    // The rest of `ended` keeps the home until this returns, so that a full disk still shows.
    let Ended { mut exit, stdout, stderr: complaint, standing, parser, .. } = ended;
    let mut round = Conclusion { journal, evidence, standing, parser, complaint };
    if round.parser.is_none() {
        let last = round.last_message(stdout)?;
        if let Ok(exit) = &mut exit {
            exit.answer = last.map(Ok);
        }
    }
    round.weigh(exit, message).map_err(|reason| workspace.explain(reason))
}

impl<S> Conclusion<'_, S> {
    fn last_message(&mut self, stdout: Vec<u8>) -> Result<Option<String>, Reason> {
        let pointer = self.journal.context.reviewer.answer_at.as_deref();
        let mut messages = crate::answer::messages(&stdout, pointer);
        for message in &messages {
            self.journal.draft(message).map_err(|Excess(what)| self.failure(&what))?;
        }
        if messages.is_empty() && self.complaint.trim_ascii().is_empty() {
            self.complaint = stdout;
        }
        Ok(messages.pop())
    }

    /// An agent whose events are not known may print an error and exit with 0. One that prints
    /// several messages may have failed after the last.
    fn check_the_outside(&self, answer: &str) -> Result<(), Reason> {
        let may_have_gone_on = self.journal.context.reviewer.answer_at.is_some();
        let is_no_answer = || self.parser.is_none() && crate::answer::parse(answer).is_err();
        match (&self.standing.trouble, self.standing.dead_tunnel()) {
            (Some(error), _) if may_have_gone_on => Err(upstream(error)),
            (Some(error), _) | (None, Some(error)) if is_no_answer() => Err(upstream(error)),
            _ => Ok(()),
        }
    }

    fn weigh(mut self, exit: Result<Exit, Error>, message: &str) -> Result<String, Reason> {
        let exit = exit.map_err(|error| self.why_it_was_ended(error));
        let request = self.evidence.last_request.as_ref();
        let request = request.map(|body| serde_json::from_slice(body).unwrap_or_default());
        self.learn_from_the_gateway(request.as_ref());
        let exit = exit?;
        let answer = answer_of(&exit).map_err(|failure| self.explain(&failure, &exit))?;
        self.check_the_outside(&answer)?;
        check_tools(&self.evidence)?;
        check_input(&exit)?;
        if self.journal.context.is_relayed() {
            check_delivery(request.as_ref(), message)?;
            check_count(request.as_ref(), &self.standing)?;
        }
        Ok(answer)
    }

    fn learn_from_the_gateway(&mut self, last_request: Option<&Value>) {
        for model in &self.standing.models {
            self.journal.model(model);
        }
        let Some((request, parser)) = last_request.zip(self.parser.as_ref()) else { return };
        self.evidence.a_tool_broke |= parser.shows_a_call(request);
        // A server that names no model is taken to have used the one asked for.
        if let Some(asked) = request["model"].as_str().filter(|_| !self.journal.has_model()) {
            self.journal.model(asked);
        }
    }

    fn why_it_was_ended(&mut self, error: Error) -> Reason {
        match error {
            Error::Tripped(trip) => self.tripped(trip),
            Error::Upstream(error) => upstream(&error),
            Error::Conduct(conduct) => self.failure(&conduct.to_string()),
            Error::TimedOut(limit) => Reason::timeout(limit),
            Error::Sandbox(error) => error.into(),
            Error::Stream(error) => {
                Reason::new(Code::AgentFailed, format!("lost touch with the reviewer: {error}"))
            }
            Error::Cancelled => match self.evidence.fault.take() {
                Some(Fault::Stated(reason)) => reason,
                Some(Fault::Excess(Excess(what))) => self.failure(&what),
                None => Reason::new(Code::Cancelled, error),
            },
            Error::Trust(_) | Error::Prepare(_) | Error::Remove(..) => {
                Reason::new(Code::LaunchFailed, error)
            }
        }
    }

    fn tripped(&mut self, trip: Trip) -> Reason {
        let trip = self.journal.for_the_user(trip);
        if self.is_the_hosts(&trip) {
            return hosts_doing(&trip);
        }
        let mut message = format!("the alarm tripped: {}", trip.message);
        if self.known_agent().is_none() && trip.rule == Rule::Outside {
            message += "; if the reviewer does so with any change, list that under `read` or \
                        `quiet` in its settings, as `oqx reviewers learn` prints them";
        }
        self.journal.trip(trip);
        Reason::new(Code::AlarmTripped, message)
    }

    /// Whether it came before the model's first word, so that no change can have steered it. Where
    /// the gateway only carries the requests, it cannot say, and only the events tell.
    fn is_the_hosts(&self, trip: &Trip) -> bool {
        let Some(uplink) = self.known_agent() else { return false };
        let is_unanswered = uplink.mode().is_relayed() && !self.standing.was_reached;
        // The first request holds the change, which may be what could not be understood.
        let is_early = is_unanswered && trip.rule != Rule::Unintelligible;
        is_early || uplink.shows_set_up(&trip.call) && !self.journal.has_model()
    }

    fn known_agent(&self) -> Option<&dyn Uplink> {
        self.journal.context.reviewer.uplink.as_deref().filter(|uplink| uplink.is_known())
    }

    fn explain(&mut self, failure: &Failure, exit: &Exit) -> Reason {
        if let Some(error) = self.standing.trouble.as_ref().or(self.standing.dead_tunnel()) {
            return upstream(error);
        }
        if matches!(exit.answer, Some(Err(_))) {
            // Its own account is better than whatever warning it printed last.
            self.complaint.clear();
        }
        let Reason { message, .. } = self.failure(&self.journal.quoted(&failure.words));
        Reason::new(code(failure.cause), message)
    }

    /// That the agent did `what`, with whatever may explain it.
    fn failure(&self, what: &str) -> Reason {
        let mut message = format!("the reviewer {what}");
        if let Some(failure) = &self.evidence.tunnel_failure {
            message += &format!("; {failure}");
        }
        let complaint = String::from_utf8_lossy(&self.complaint);
        let complaint = self.journal.context.scrub.text(complaint.trim());
        let start =
            complaint.floor_char_boundary(complaint.len().saturating_sub(QUOTED_CHARACTERS));
        if !complaint.is_empty() {
            message += &format!("; its last words were: {}", &complaint[start..]);
        }
        Reason::new(Code::AgentFailed, message)
    }
}

/// A failure's words complete the sentence "the reviewer …".
fn answer_of(exit: &Exit) -> Result<String, Failure> {
    let bad_status = Some(exit.status).filter(|status| !status.success() && !exit.lingered);
    let (cause, words) = match (&exit.answer, bad_status) {
        (Some(Ok(answer)), None) => return Ok(answer.clone()),
        (Some(Err(failure)), _) => (failure.cause, format!("failed: {}", failure.words)),
        (Some(Ok(_)) | None, Some(status)) => (Cause::Other, format!("ended with {status}")),
        (None, None) => (Cause::Other, "ended without an answer".to_owned()),
    };
    Err(Failure { cause, words })
}

/// A call that the model got wrong says nothing against the tools.
fn check_tools(evidence: &Evidence) -> Result<(), Reason> {
    if evidence.a_tool_broke && !evidence.a_tool_worked {
        let message =
            "the reviewer's tools do not work here, so it checked nothing; run `oqx doctor`";
        return Err(Reason::new(Code::ToolsFailed, message));
    }
    Ok(())
}

fn check_input(exit: &Exit) -> Result<(), Reason> {
    if exit.read_its_input {
        return Ok(());
    }
    Err(Reason::new(Code::Uncovered, "the reviewer answered without reading its whole brief"))
}

/// The answer comes from the last request, so that one must still hold the whole brief.
fn check_delivery(last_request: Option<&Value>, brief: &str) -> Result<(), Reason> {
    match last_request {
        Some(request) if holds(request, brief) => Ok(()),
        Some(_) => Err(brief_was_dropped()),
        None => Err(Reason::new(Code::Uncovered, "the agent did not send the brief to the model")),
    }
}

fn check_count(last_request: Option<&Value>, standing: &Standing) -> Result<(), Reason> {
    let Some(tokens) = last_request.and_then(|it| standing.cut_to(it)) else { return Ok(()) };
    let message = format!(
        "the model's server counted only {tokens} tokens of a longer request, so it has cut what \
         did not fit. Give the model more context, as with OLLAMA_CONTEXT_LENGTH for Ollama"
    );
    Err(Reason::new(Code::PromptTooLong, message))
}

fn hosts_doing(trip: &Trip) -> Reason {
    let message = format!(
        "before its model had answered, {}. That is not the change's doing: look for it in the \
         agent's settings on this machine, your organisation's too, or use another reviewer",
        trip.message
    );
    Reason::new(Code::BadSettings, message)
}

fn upstream(error: &UpstreamError) -> Reason {
    let code = match error.blame() {
        Blame::Outage => Code::UpstreamFailed,
        Blame::Length => Code::PromptTooLong,
        Blame::Refusal => Code::Refused,
        Blame::Request => Code::AgentFailed,
    };
    Reason::new(code, error)
}

fn code(cause: Cause) -> Code {
    match cause {
        Cause::Outage => Code::UpstreamFailed,
        Cause::Login => Code::NotLoggedIn,
        Cause::Refusal => Code::Refused,
        Cause::TooLong => Code::PromptTooLong,
        Cause::BadAnswers => Code::InvalidAnswer,
        Cause::OutOfTurns | Cause::Other => Code::AgentFailed,
    }
}

fn holds(request: &Value, message: &str) -> bool {
    match request {
        Value::String(text) => text.contains(message),
        Value::Array(items) => items.iter().any(|item| holds(item, message)),
        Value::Object(fields) => fields.values().any(|field| holds(field, message)),
        Value::Null | Value::Bool(_) | Value::Number(_) => false,
    }
}
