//! Judges and records what an agent does. The first fault ends the round.

use std::ops::RangeInclusive;
use std::path::Path;

use oqx_gateway::Event;
use oqx_policy::alarm::{Alarm, Rule, Trip, normalise};
use oqx_policy::{Action, Attempt, Witness};
use serde_json::Value;

use super::listen::Ending;
use super::{Context, Record};
use crate::Progress;
use crate::answer::LONGEST_ANSWER;
use crate::credentials::{Access, Mode};
use crate::drivers::Start;
use crate::events::{Parser, Signal};
use crate::report::{Code, Reason, Step, StepKind};

/// Standard output and standard error together.
const MOST_OUTPUT: usize = 128 << 20;
const MOST_KEPT_REQUESTS: usize = 256 << 20;
const MOST_STEPS: usize = 5_000;
const MOST_FILES_READ: usize = 20_000;
const COMPLAINT_BYTES: usize = 16 << 10;
const QUOTED_CHARACTERS: usize = 600;

pub(super) struct Observer<'a> {
    context: &'a Context,
    access: Option<&'a Access>,
    alarm: Alarm,
    parser: Option<Box<dyn Parser>>,
    record: &'a mut Record,
    /// The message, until the gateway has seen it reach the model.
    undelivered: Option<&'a str>,
    finished: Option<Result<String, String>>,
    /// All that an agent without events has printed.
    printed: Vec<u8>,
    /// The end of its standard error.
    complaint: Vec<u8>,
    tunnel_failure: Option<String>,
    output_bytes: usize,
    request_bytes: usize,
    /// Whether the model asked for a tool, and whether any call worked.
    called: bool,
    a_call_worked: bool,
}

impl<'a> Observer<'a> {
    pub(super) fn new(
        context: &'a Context,
        access: Option<&'a Access>,
        message: &'a str,
        alarm: Alarm,
        parser: Option<Box<dyn Parser>>,
        record: &'a mut Record,
    ) -> Self {
        let gateway_reads_requests =
            access.is_some_and(|access| access.mode() != Mode::ClaudeLogin);
        Self {
            context,
            access,
            alarm,
            parser,
            record,
            undelivered: gateway_reads_requests.then_some(message),
            finished: None,
            printed: Vec::new(),
            complaint: Vec::new(),
            tunnel_failure: None,
            output_bytes: 0,
            request_bytes: 0,
            called: false,
            a_call_worked: false,
        }
    }

    pub(super) fn has_events(&self) -> bool {
        self.parser.is_some()
    }

    pub(super) fn has_finished(&self) -> bool {
        self.finished.is_some()
    }

    pub(super) fn line(&mut self, line: &[u8]) -> Result<(), Reason> {
        self.count_output(line.len() + 1)?;
        let Some(parser) = &mut self.parser else {
            if self.printed.len() + line.len() > LONGEST_ANSWER {
                return Err(self.failure(&format!("printed more than {LONGEST_ANSWER} bytes")));
            }
            self.printed.extend(line.iter().chain(b"\n"));
            return Ok(());
        };
        let mut signals = Vec::new();
        parser.feed(line, &mut signals);
        signals.into_iter().try_for_each(|signal| self.signal(signal))
    }

    pub(super) fn complaint(&mut self, bytes: &[u8]) -> Result<(), Reason> {
        self.complaint.extend(bytes);
        self.complaint.drain(..self.complaint.len().saturating_sub(COMPLAINT_BYTES));
        self.count_output(bytes.len())
    }

    pub(super) fn attempt(&mut self, attempt: &Attempt) -> Result<(), Reason> {
        if self.access.is_some_and(|access| access.tolerates(attempt)) {
            return Ok(());
        }
        if let Some(trip) = self.alarm.judge(attempt) {
            return Err(self.trip(trip));
        }
        let by_kernel = matches!(attempt.witness, Witness::KernelOnAgent | Witness::KernelOnTool);
        // File tools say what they delivered; their search opens every file and delivers few.
        let has_programs = self.context.reviewer.start != Start::TreeAlone;
        match &attempt.action {
            Action::Execute(path) if by_kernel => {
                self.step(StepKind::Kernel, &attempt.call, &path.to_string_lossy());
            }
            Action::Read(path) if by_kernel && has_programs && self.read(path, None) => {
                self.step(StepKind::Kernel, &attempt.call, &path.to_string_lossy());
            }
            _ => {}
        }
        Ok(())
    }

    pub(super) fn gateway(&mut self, event: Event) -> Result<(), Reason> {
        match event {
            Event::Refused(attempt) => return self.attempt(&attempt),
            Event::Failed(error) => return Err(Reason::new(Code::UpstreamFailed, error)),
            Event::TunnelFailed(error) => self.tunnel_failure = Some(error.to_string()),
            Event::Delivered(body) => self.delivered(&body)?,
            _ => {}
        }
        Ok(())
    }

    /// The answer, if everything that was seen speaks for it.
    pub(super) fn conclude(mut self, ending: Ending) -> Result<String, Reason> {
        let printed = || Ok(String::from_utf8_lossy(&self.printed).into_owned());
        let finished = if self.has_events() { self.finished.take() } else { Some(printed()) };
        let answer = match (finished, ending.status.filter(|status| !status.success())) {
            (Some(Ok(answer)), None) => answer,
            (Some(Err(why)), _) => {
                // Its own account is better than whatever warning it printed last.
                self.complaint.clear();
                return Err(self.failure(&format!("failed: {}", self.quoted(&why))));
            }
            (_, Some(status)) => return Err(self.failure(&format!("ended with {status}"))),
            (None, None) => return Err(self.failure("ended without an answer")),
        };
        if self.called && !self.a_call_worked {
            let message =
                "all of the reviewer's tool calls failed, so it checked nothing; run `oqx doctor`";
            return Err(Reason::new(Code::ToolsFailed, message));
        }
        if !ending.read_its_input {
            return Err(Reason::new(
                Code::Uncovered,
                "the reviewer answered without reading its whole brief",
            ));
        }
        if self.undelivered.is_some() {
            return Err(Reason::new(
                Code::Uncovered,
                "the agent did not send the whole brief to the model",
            ));
        }
        Ok(answer)
    }

    /// That the agent did `what`, with whatever may explain it.
    pub(super) fn failure(&self, what: &str) -> Reason {
        let mut message = format!("the reviewer {what}");
        if let Some(failure) = &self.tunnel_failure {
            message += &format!("; {failure}");
        }
        let complaint = self.context.scrub.text(String::from_utf8_lossy(&self.complaint).trim());
        let start =
            complaint.floor_char_boundary(complaint.len().saturating_sub(QUOTED_CHARACTERS));
        if !complaint.is_empty() {
            message += &format!("; its last words were: {}", &complaint[start..]);
        }
        Reason::new(Code::AgentFailed, message)
    }

    fn trip(&mut self, mut trip: Trip) -> Reason {
        let Context { snapshot, workspace, reviewer, scrub, .. } = self.context;
        // The folder's name means nothing to the user, and it is about to be removed.
        for root in [snapshot.tree(), &workspace.snapshot_folder()] {
            let outside = format!("outside {}", root.display());
            if let Some(start) = trip.message.strip_suffix(&outside) {
                trip.message = format!("{start}outside the snapshot");
            }
        }
        for text in [&mut trip.call, &mut trip.target, &mut trip.message] {
            *text = scrub.text(text);
        }
        self.step(StepKind::Trip, &trip.call, &trip.target);
        let mut message = format!("the alarm tripped: {}", trip.message);
        if reviewer.access.is_none() && trip.rule == Rule::Outside {
            message += "; if the reviewer does so with any change, list that under `read` or \
                        `quiet` in its settings";
        }
        self.record.trips.push(trip);
        Reason::new(Code::AlarmTripped, message)
    }

    fn signal(&mut self, signal: Signal) -> Result<(), Reason> {
        match signal {
            Signal::Attempt(attempt) => return self.attempt(&attempt),
            Signal::Model(model) => self.record.model = Some(self.quoted(&model)),
            Signal::Call { tool, target } => {
                let (tool, target) = (self.quoted(&tool), self.shown_target(&target));
                self.step(StepKind::Tool, &tool, &target);
                (self.context.watcher)(Progress::Call { tool, target });
            }
            Signal::CallEnded { ok } => {
                self.called = true;
                self.a_call_worked |= ok;
            }
            Signal::Delivered { path, lines } => _ = self.read(&path, Some(lines)),
            Signal::Usage(usage) => self.record.usage += usage,
            // A later word cannot undo a failure.
            Signal::Finished(_) if matches!(self.finished, Some(Err(_))) => {}
            Signal::Finished(finished) => self.finished = Some(finished),
        }
        Ok(())
    }

    fn delivered(&mut self, body: &[u8]) -> Result<(), Reason> {
        if self.undelivered.is_some() || !self.called {
            let request = serde_json::from_slice(body).unwrap_or_default();
            self.undelivered = self.undelivered.filter(|message| !holds(&request, message));
            self.called |= self.parser.as_ref().is_some_and(|parser| parser.shows_a_call(&request));
        }
        if self.context.keep_requests {
            self.request_bytes += body.len();
            if self.request_bytes > MOST_KEPT_REQUESTS {
                let limit = MOST_KEPT_REQUESTS >> 20;
                return Err(self.failure(&format!(
                    "sent more than the {limit} MiB of requests that can be kept"
                )));
            }
            self.record
                .transcript
                .requests
                .push(self.context.scrub.text(&String::from_utf8_lossy(body)));
        }
        Ok(())
    }

    fn count_output(&mut self, bytes: usize) -> Result<(), Reason> {
        self.output_bytes += bytes;
        if self.output_bytes > MOST_OUTPUT {
            return Err(self.failure(&format!("printed more than {} MiB", MOST_OUTPUT >> 20)));
        }
        Ok(())
    }

    /// Notes a read, and says whether it is the first of a file in the tree.
    fn read(&mut self, path: &Path, lines: Option<RangeInclusive<u32>>) -> bool {
        let reads = &mut self.record.reads;
        // The tree holds no links, so `..` means what it says.
        let path = normalise(path);
        let Ok(name) = path.strip_prefix(self.context.snapshot.tree()) else { return false };
        let is_new = !reads.contains_key(name);
        if is_new && reads.len() == MOST_FILES_READ {
            return false;
        }
        reads.entry(name.to_owned()).or_default().extend(lines);
        is_new
    }

    fn step(&mut self, kind: StepKind, call: &str, target: &str) {
        if self.record.transcript.timeline.len() >= MOST_STEPS && kind != StepKind::Trip {
            self.record.transcript.steps_dropped += 1;
            return;
        }
        let milliseconds = self.context.began.elapsed().as_millis() as u64;
        let step =
            Step { milliseconds, kind, call: call.into(), target: self.shown_target(target) };
        self.record.transcript.timeline.push(step);
    }

    fn shown_target(&self, target: &str) -> String {
        let inside = Path::new(target).strip_prefix(self.context.snapshot.tree());
        self.quoted(inside.ok().and_then(Path::to_str).unwrap_or(target))
    }

    /// Redacts before it cuts, since half a secret is not recognised.
    fn quoted(&self, text: &str) -> String {
        self.context.scrub.text(text).chars().take(QUOTED_CHARACTERS).collect()
    }
}

fn holds(request: &Value, message: &str) -> bool {
    match request {
        Value::String(text) => text.contains(message),
        Value::Array(items) => items.iter().any(|item| holds(item, message)),
        Value::Object(fields) => fields.values().any(|field| holds(field, message)),
        _ => false,
    }
}
