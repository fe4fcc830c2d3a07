//! The gates that put a review before a commit, a push or the end of an agent's work.

mod agent;
mod buried;
mod chain;
pub mod dismissals;
mod finish;
pub mod install;
mod judge;
mod pending;
mod published;
mod push;
mod shell;

use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use oqx_snapshot::{OnFailure, Scope};

pub use agent::ToolCall;

use crate::Request;
use crate::report::{Reason, Report};
use crate::settings::{Env, Folders, Organisation, Settings, read_text};

/// The time that a gate's reviews get, unless its command says otherwise.
pub const USUAL_SECONDS: u32 = 540;
/// Room for the shell parser, which recurses. Only what is used is ever mapped in.
const STACK: usize = 256 << 20;

/// What a gate says. Its text is safe to print, and quotes whatever came from a reviewer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Decision {
    Pass,
    /// The work goes on, though it has not passed a review.
    Warn(String),
    Block(String),
}

impl Decision {
    fn refusal(enforced: bool, text: String) -> Self {
        if enforced { Self::Block(text) } else { Self::Warn(text) }
    }

    /// The stricter of two decisions, with the words of both.
    fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Pass, only) | (only, Self::Pass) => only,
            (Self::Warn(first), Self::Warn(second)) => Self::Warn(format!("{first}\n{second}")),
            (Self::Warn(first) | Self::Block(first), Self::Warn(second) | Self::Block(second)) => {
                Self::Block(format!("{first}\n{second}"))
            }
        }
    }
}

/// One passage through a gate.
pub struct Gate<'a> {
    settings: Result<Settings, Reason>,
    on_failure: OnFailure,
    deadline: Instant,
    review: &'a dyn Fn(Request) -> Report,
}

impl<'a> Gate<'a> {
    /// All the reviews that the gate starts through `review` share `limit`.
    pub fn open(limit: Duration, review: &'a dyn Fn(Request) -> Report) -> Self {
        let settings = Settings::load();
        let on_failure = settings.as_ref().map_or_else(|_| last_known_rule(), Settings::on_failure);
        Self { settings, on_failure, deadline: Instant::now() + limit, review }
    }

    /// Git's `pre-commit` hook.
    pub fn pre_commit(&self, dir: &Path) -> Decision {
        self.judge(&self.review(dir.into(), Scope::Staged))
    }

    /// For a failure that the change did not cause.
    pub fn failure(&self, cause: &str) -> Decision {
        let said = format!("oqx: NOT REVIEWED: {}", judge::shown(cause));
        match self.on_failure {
            OnFailure::Warn => Decision::Warn(said),
            OnFailure::Block => Decision::Block(format!(
                "{said}\nThis stops the work because gate.on_failure is \"block\". It is not a \
                 finding: `oqx doctor` helps to mend it."
            )),
        }
    }

    fn fault(&self, reason: &Reason) -> Decision {
        match reason.caused_by_change {
            true => {
                Decision::Block(format!("oqx: NOT REVIEWED: {}", judge::shown(&reason.message)))
            }
            false => self.failure(&reason.message),
        }
    }

    fn review(&self, dir: PathBuf, scope: Scope) -> Report {
        let timeout = Some(self.deadline.saturating_duration_since(Instant::now()));
        (self.review)(Request { dir, scope, timeout, ..Request::default() })
    }
}

/// What to do on a failure when the settings cannot be loaded. Breaking a file must not switch off
/// the rule that it holds.
fn last_known_rule() -> OnFailure {
    let Ok(organisation) = Organisation::load() else { return OnFailure::Block };
    let env: Env = std::env::vars_os().collect();
    let text = Folders::of(&env).and_then(|folders| read_text(&folders.settings_file()));
    let asks_to_block = |line: &str| {
        let setting = line.split('#').next().unwrap_or_default().to_lowercase();
        setting.contains("on_failure") && !setting.contains("warn")
    };
    match text.is_ok_and(|text| text.lines().any(asks_to_block)) {
        true => OnFailure::Block,
        false => organisation.gate.on_failure.unwrap_or_default(),
    }
}

/// Does `work` on a thread of its own, and gives up on it after `limit`. A host lets the command
/// through when its hook hangs or crashes, so the error says why there is no result.
pub fn within<T: Send + 'static>(
    limit: Duration,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, String> {
    let (sender, receiver) = mpsc::channel();
    let thread = std::thread::Builder::new().stack_size(STACK);
    thread.spawn(move || sender.send(work())).map_err(|error| format!("no thread: {error}"))?;
    receiver.recv_timeout(limit).map_err(|error| match error {
        RecvTimeoutError::Timeout => format!("the gate took over {} seconds", limit.as_secs()),
        RecvTimeoutError::Disconnected => "the gate met a fault in oqx".into(),
    })
}
