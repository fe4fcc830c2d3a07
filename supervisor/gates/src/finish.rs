//! The gates at the end of an agent's turn or task, which hand findings back and cannot loop.

use std::io;
use std::path::PathBuf;

use oqx_report::Code;
use oqx_snapshot::{ContentId, Scope};
use oqx_state::receipts::{Shelf, name_for};
use oqx_state::settings::Folders;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::decision::Decision;
use super::gate::{Gate, Task};

const MOST_REPEATS: u32 = 3;

/// A `Stop` or `TaskCompleted` event.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Finish {
    cwd: Option<PathBuf>,
    session_id: Option<String>,
    task_id: serde_json::Value,
    /// The agent is still at work because a `Stop` hook sent it back.
    stop_hook_active: Option<bool>,
}

#[derive(Serialize, Deserialize)]
struct Repeats {
    count: u32,
    content: Option<ContentId>,
}

impl Gate<'_> {
    /// `gate` is `stop` or `task-completed`.
    pub fn finish(&self, gate: &str, event: &str) -> Decision {
        let (event, decision, content) = match serde_json::from_str::<Finish>(event) {
            Ok(event) => {
                let (decision, content) = self.work_so_far(&event);
                (event, decision, content)
            }
            Err(error) => {
                let cause = format!("the hook's input cannot be read: {error}");
                (Finish::default(), self.outage(".".as_ref(), &cause), None)
            }
        };
        let off = format!(
            "To turn this gate off: oqx init --uninstall --{gate} (with --global, if installed so)."
        );
        match (count(&event, &decision, content), decision) {
            (Ok(count @ ..=MOST_REPEATS), Decision::Block(why)) => {
                Decision::Block(format!("{why}\nThis is round {count} of {MOST_REPEATS}. {off}"))
            }
            (Ok(_), Decision::Block(why)) => Decision::Warn(format!(
                "oqx: the work is STILL BLOCKED after {MOST_REPEATS} rounds, and is not sent back \
                 again. {off}\n{why}"
            )),
            (Err(error), Decision::Block(why)) => Decision::Warn(format!(
                "oqx: the work is BLOCKED, but is not sent back, as the rounds cannot be counted: \
                 {error}. {off}\n{why}"
            )),
            (_, other) => other,
        }
    }

    fn work_so_far(&self, event: &Finish) -> (Decision, Option<ContentId>) {
        let dir = event.cwd.clone().unwrap_or_else(|| ".".into());
        let report = self.run(Task::Review, dir.clone(), Scope::Unpushed);
        let in_repository = || dir.ancestors().any(|folder| folder.join(".git").exists());
        // The gate may be installed for every session, and most folders have no work to review.
        let decision = match report.reasons.first().filter(|it| it.is(Code::NoRepository)) {
            Some(reason) if in_repository() => self.outage(&dir, &reason.message),
            Some(_) => Decision::Pass,
            None => self.judge(&report),
        };
        (decision, report.change.after)
    }
}

/// How many times in a row this turn or task has now been blocked.
fn count(event: &Finish, decision: &Decision, content: Option<ContentId>) -> io::Result<u32> {
    let folders = Folders::from_env().map_err(io::Error::other)?;
    let shelf = Shelf::new(&folders, "repeats");
    let name = name_for(json!([event.session_id, event.task_id]));
    if !decision.is_block() {
        shelf.remove(&name);
        return Ok(0);
    }
    // New work in a turn that a person began gets rounds of its own.
    let goes_on = |last: &Repeats| event.stop_hook_active != Some(false) || last.content == content;
    let count = shelf.get(&name).filter(goes_on).map_or(1, |last| last.count.saturating_add(1));
    shelf.put(&name, &Repeats { count, content })?;
    Ok(count)
}
