//! Runs a custom reviewer once on a harmless change, and works out the settings that it needs.
//!
//! The boundary is that of any review, so all that was not granted is refused. Only the alarm
//! differs: it takes note, and lets the agent go on. No verdict comes of such a run.

mod advice;
mod table;

use std::fs;
use std::io;

use oqx_agents::{Preset, Wanted};
use oqx_report::{Author, Code, Reason};
use oqx_runner::Room;
use oqx_state::settings::{CustomReviewer, Settings, make_private};

use crate::answer;
use crate::request::Progress;
use crate::round::{self, Context, DEFAULT_TIMEOUT, Habits, Record};
use crate::workspace::Workspace;
use advice::{Advice, Ground};

const SAMPLE: &str = "src/greeting.py";
const CODE: &str = "def greet(name: str) -> str:\n    return f\"Hello, {name}!\"\n";
const BRIEF: &str = "Review the change below. It adds the closing `!` to line 2 of src/greeting.py:\n\n\
    2 +    return f\"Hello, {name}!\"\n\n\
    If you have tools, first list the repository, search it for `greet` and open that file. Then \
    give your answer.";
/// Some runtimes do not start without these, and then nothing else would be learnt.
const LENT: [Room; 2] = [Room::Proc, Room::Watches];
const LONGEST_QUOTE: usize = 200;

/// What one run showed.
pub struct Lesson {
    /// The reviewer's whole table, for the user's settings.
    pub toml: String,
    /// Why the run gave no answer that a review would accept.
    pub failure: Option<String>,
}

/// Runs the reviewer `name` of the settings, or else `command` under that name.
///
/// # Errors
///
/// Why it could not be started, or that `cancel` completed.
pub async fn learn(
    mut settings: Settings,
    name: &str,
    command: Vec<String>,
    cancel: impl Future<Output = ()>,
) -> Result<Lesson, Reason> {
    let before = describe(&mut settings, name, command)?;
    let mut lent = before.clone();
    lent.room.extend(LENT);
    settings.user.add_reviewer(name, lent)?;
    let context = prepare(name, settings).await?;

    let habits = Habits::default();
    let mut record = Record { habits: Some(habits.clone()), ..Record::default() };
    let mut message = BRIEF.into();
    let round = round::run(&context, &mut message, Progress::Proving, &mut record);
    let reply = tokio::select! {
        reply = round => reply,
        () = cancel => return Err(Reason::new(Code::Cancelled, "interrupted")),
    };
    if let Some(reason) = reply.as_ref().err().filter(|_| !record.started) {
        return Err(reason.clone());
    }

    let pointer = reply.as_ref().ok().and_then(|reply| answer::pointer_to_answer(reply.text()));
    let failure = match &reply {
        Ok(_) if pointer.is_some() && before.answer.is_none() => None,
        Ok(reply) => {
            answer::parse(reply.text()).err().map(|faults| not_an_answer(&record, &faults))
        }
        Err(reason) if before.env.is_empty() && before.api.is_empty() => Some(
            context.scrub.text(&reason.message)
                + ". If it needs a key, name that under `env` or `api`",
        ),
        Err(reason) => Some(context.scrub.text(&reason.message)),
    };
    let folders = &context.settings.folders;
    let ground = Ground {
        snapshot: context.workspace.snapshot_folder(),
        granted: context.reviewer.install.grants().to_vec(),
        home: folders.home.clone(),
        private: vec![folders.state.clone(), folders.settings_file()],
        search_path: context.settings.search_path().into(),
        has_answered: failure.is_none(),
    };
    let advice = Advice { answer: pointer, ..Advice::of(&habits.take(), &ground) };
    let toml = table::write(name, &before, &advice, &context.settings)?;
    Ok(Lesson { toml, failure })
}

/// The reviewer as it is before the run.
fn describe(
    settings: &mut Settings,
    name: &str,
    command: Vec<String>,
) -> Result<CustomReviewer, Reason> {
    let is_a_preset = command.is_empty() && Preset::named(name, settings).is_some();
    if is_a_preset || oqx_agents::vendor(name).is_some() {
        let message = format!("{name} needs no settings: run `oqx review --reviewer {name}`");
        return Err(Reason::new(Code::BadSettings, message));
    }
    let mut reviewer = settings.user.reviewers.remove(name).unwrap_or_default();
    if !command.is_empty() {
        reviewer.command = command;
    } else if reviewer.command.is_empty() {
        reviewer.command = vec![name.into()];
    }
    Ok(reviewer)
}

async fn prepare(name: &str, settings: Settings) -> Result<Context<()>, Reason> {
    let wanted = Wanted { dir: ".".into(), reviewer: Some(name.into()), ..Wanted::default() };
    let reviewer = oqx_agents::choose(&wanted, &settings).await.map_err(|mut all| all.remove(0))?;
    let workspace = sample(&settings).map_err(|cause| {
        Reason::new(Code::LaunchFailed, format!("cannot prepare the sample change: {cause}"))
    })?;
    Ok(Context::for_a_trial(settings, reviewer, workspace, DEFAULT_TIMEOUT))
}

fn sample(settings: &Settings) -> io::Result<Workspace> {
    let workspace = Workspace::create(&settings.folders.state)?;
    let file = workspace.tree().join(SAMPLE);
    file.parent().map_or(Ok(()), make_private)?;
    fs::write(file, CODE)?;
    Ok(workspace)
}

fn not_an_answer(record: &Record, faults: &[String]) -> String {
    let said = record.transcript.messages.iter().rfind(|it| it.author == Author::Reviewer);
    let said: String = said.iter().flat_map(|it| it.text.chars()).take(LONGEST_QUOTE).collect();
    let fault = faults.first().map_or("", String::as_str);
    format!("it must print the answer and nothing else ({fault}), and its output begins {said:?}")
}
