//! Follows a running agent: records what it does, reports progress, and ends it for a fault.

use std::ops::ControlFlow;
use std::time::Duration;

use bytes::Bytes;
use oqx_gateway::Patience;
use oqx_policy::{Action, Attempt, Witness};
use oqx_report::{Code, Reason, StepKind};
use oqx_runner::events::{Ran, Signal};
use oqx_runner::{Observation, Watch};

use super::journal::{Excess, Journal};
use crate::request::Progress;

pub(super) struct Observer<'a, S> {
    pub(super) journal: Journal<'a, S>,
    pub(super) evidence: Evidence,
    patience: Patience,
    /// Whether a file that the agent opens is one that it read. File tools say what they delivered
    /// instead: their search opens every file and delivers few.
    opens_are_reads: bool,
}

/// What bears on the round's outcome, beside how the agent ended.
#[derive(Default)]
pub(super) struct Evidence {
    pub(super) a_tool_worked: bool,
    pub(super) a_tool_broke: bool,
    /// The body of the last request that the model accepted.
    pub(super) last_request: Option<Bytes>,
    pub(super) tunnel_failure: Option<String>,
    /// Why oqx ended the round.
    pub(super) fault: Option<Fault>,
}

pub(super) enum Fault {
    Stated(Reason),
    Excess(Excess),
}

impl<'a, S> Observer<'a, S> {
    pub(super) fn new(journal: Journal<'a, S>, patience: Patience, watch: Watch) -> Self {
        let opens_are_reads = watch == Watch::Everyone;
        Self { journal, evidence: Evidence::default(), patience, opens_are_reads }
    }

    pub(super) fn observe(&mut self, observation: Observation) -> ControlFlow<()> {
        let Err(fault) = self.consider(observation) else { return ControlFlow::Continue(()) };
        self.evidence.fault = Some(fault);
        ControlFlow::Break(())
    }

    fn consider(&mut self, observation: Observation) -> Result<(), Fault> {
        match observation {
            Observation::Attempt(attempt) => {
                self.journal.quiet(&attempt);
                self.quiet_attempt(&attempt);
            }
            Observation::Slip(slip) => self.journal.slip(slip),
            Observation::Signal(signal) => self.signal(signal)?,
            Observation::Delivered(body) => {
                self.journal.request(&body).map_err(Fault::Excess)?;
                self.evidence.last_request = Some(body);
            }
            Observation::Waiting(error, pause) => self.waiting(&error.to_string(), pause),
            Observation::TunnelFailed(error) => {
                self.evidence.tunnel_failure = Some(error.to_string());
            }
        }
        Ok(())
    }

    /// The timeline shows each program that is started, and the first opening of each file.
    fn quiet_attempt(&mut self, Attempt { witness, call, action, .. }: &Attempt) {
        if !matches!(witness, Witness::KernelOnAgent | Witness::KernelOnTool) {
            return;
        }
        if let Action::Execute(path) = action {
            self.journal.step(StepKind::Kernel, call, &path.to_string_lossy());
        } else if let Action::Read(path) = action
            && self.opens_are_reads
            && call.starts_with("open")
            && self.journal.read(path, None)
        {
            self.journal.step(StepKind::Kernel, call, &path.to_string_lossy());
        }
    }

    fn signal(&mut self, signal: Signal) -> Result<(), Fault> {
        let journal = &mut self.journal;
        match signal {
            Signal::Model(model) => journal.model(&model),
            Signal::Call { tool, target } => {
                let tool = journal.quoted(&tool);
                let target = journal.shown_target(&target);
                journal.step(StepKind::Tool, &tool, &target);
                (journal.context.watcher)(Progress::Call { tool, target });
            }
            Signal::CallEnded(ran) => {
                self.evidence.a_tool_worked |= ran == Ran::Well;
                self.evidence.a_tool_broke |= ran == Ran::Broken;
            }
            Signal::Delivered { path, lines } => _ = journal.read(&path, Some(lines)),
            Signal::Draft(text) | Signal::Finished(Ok(text)) => {
                journal.draft(&text).map_err(Fault::Excess)?;
            }
            Signal::Retrying { status, pause } => {
                self.retrying(status, pause).map_err(Fault::Stated)?;
            }
            Signal::Compacted => return Err(Fault::Stated(brief_was_dropped())),
            Signal::Warning(words) => journal.warning(&words),
            Signal::Usage(usage) => journal.usage(usage),
            // The session gives attempts to the alarm, and keeps a failure for its end.
            Signal::Attempt(_) | Signal::Finished(Err(_)) => {}
        }
        Ok(())
    }

    /// The agent waits by itself, and knows neither the time limit nor the other rounds.
    fn retrying(&self, status: Option<u16>, pause: Duration) -> Result<(), Reason> {
        let cause = match status {
            Some(status @ (408 | 429 | 500..)) => format!("the model's service answered {status}"),
            Some(_) => return Ok(()),
            None => "the connection to the model's service failed".to_owned(),
        };
        if !self.patience.allows(pause) {
            let cure = "would pass the time limit: try later, or raise --timeout";
            let message = format!("{cause}. Waiting {} s more {cure}", pause.as_secs().max(1));
            return Err(Reason::new(Code::UpstreamFailed, message));
        }
        if status == Some(429) {
            self.patience.pace.slow_down(pause);
        }
        self.waiting(&cause, pause);
        Ok(())
    }

    fn waiting(&self, cause: &str, pause: Duration) {
        let seconds = pause.as_secs_f64().ceil() as u64;
        let cause = self.journal.quoted(cause);
        (self.journal.context.watcher)(Progress::Waiting { seconds, cause });
    }
}

pub(super) fn brief_was_dropped() -> Reason {
    Reason::new(
        Code::PromptTooLong,
        "the agent dropped some of the change to make room for its model",
    )
}
