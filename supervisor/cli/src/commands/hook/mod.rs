//! `oqx hook`: runs one gate, and answers in the way that its host understands.

mod worker;

use std::io::{self, IsTerminal, Read, Write};
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use oqx_gates::install::upload_lfs_objects;
use oqx_gates::{Decision, Gate, Task, ToolCall, USUAL_SECONDS, within};
use oqx_review::Request;
use serde_json::json;

/// For a review that has run out of time to wind up.
const GRACE: Duration = Duration::from_secs(20);
/// For one message from a host.
pub(super) const LARGEST_INPUT: u64 = 16 << 20;

/// Run a gate. Git and the agents call this once `oqx init` has installed it
#[derive(clap::Args)]
pub(crate) struct Args {
    event: Event,
    /// For pre-push: the remote's name, as git gives it
    remote: Option<String>,
    #[arg(hide = true)]
    url: Option<String>,
    /// The agent that hosts the hook; it is also the reviewer, unless your settings name one
    #[arg(long, value_parser = ["claude", "codex"])]
    agent: Option<String>,
    /// The reviewer, whatever your settings say
    #[arg(long, value_name = "NAME")]
    reviewer: Option<String>,
    #[arg(long, hide = true)]
    worker: bool,
    /// The limit for all of the gate's reviews. Keep it 30 seconds below the host's own
    #[arg(long, value_name = "SECONDS", default_value_t = USUAL_SECONDS)]
    timeout: u32,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Event {
    /// Review what is staged
    PreCommit,
    /// Search what is being pushed for secrets, and look up its reviews
    PrePush,
    /// Review what an agent's shell command would commit
    PreToolUse,
    /// Review an agent's work when its turn ends
    Stop,
    /// Review an agent's work when it completes a task
    TaskCompleted,
}

impl Event {
    /// For a gate that could not even judge its own failure.
    fn no_answer(self, why: &str) -> Decision {
        let said = format!("oqx: NOT REVIEWED: {why}.");
        match self {
            // This round was not counted, so sending the agent back could loop.
            Self::Stop | Self::TaskCompleted => Decision::Warn(said),
            _ => Decision::Block(said),
        }
    }
}

pub(crate) fn run(args: Args) -> ExitCode {
    let event = args.event;
    let decision = match (event, read_input(event)) {
        (_, Err(error)) => event.no_answer(&format!("cannot read the hook's input: {error}")),
        (Event::PreCommit, _) => decide(&args, |gate| gate.pre_commit(Path::new("."))),
        (Event::PrePush, Ok(lines)) => pre_push(&args, lines),
        (Event::PreToolUse, Ok(input)) => {
            // Codex leaves a command's own `workdir` out of the event.
            let knows_folder = args.agent.as_deref() != Some("codex");
            match ToolCall::read(&input) {
                Ok(None) => Decision::Pass,
                Ok(Some(call)) if args.worker => {
                    worker::end_with_parent();
                    decide(&args, move |gate| gate.pre_tool_use(&call, knows_folder))
                }
                Ok(Some(_)) => match worker::delegate(&input) {
                    Ok(answered) => return answered,
                    Err(why) => event.no_answer(&why),
                },
                Err(why) => decide(&args, move |gate| gate.outage(Path::new("."), &why)),
            }
        }
        (Event::Stop, Ok(input)) => decide(&args, move |gate| gate.finish("stop", &input)),
        (Event::TaskCompleted, Ok(input)) => {
            decide(&args, move |gate| gate.finish("task-completed", &input))
        }
    };
    answer(event, &decision)
}

/// Judges the push, and if it may go on, does what Git LFS's hook would have.
fn pre_push(args: &Args, lines: String) -> Decision {
    let (remote, lines) = push_of(args.remote.clone(), lines);
    let url = args.url.clone().or_else(|| std::env::var("PRE_COMMIT_REMOTE_URL").ok());
    let refs = lines.clone();
    let decision = decide(args, move |gate| {
        gate.pre_push(Path::new("."), remote.as_deref(), url.as_deref(), &refs)
    });
    if !matches!(decision, Decision::Block(_))
        && let (Some(remote), Some(url)) = (&args.remote, &args.url)
        && let Err(why) = upload_lfs_objects(remote, url, &lines)
    {
        return Decision::Block(why);
    }
    decision
}

fn read_input(event: Event) -> io::Result<String> {
    let mut bytes = Vec::new();
    if event != Event::PreCommit {
        if io::stdin().is_terminal() {
            return Err(io::Error::other("it is a terminal; git or an agent runs this command"));
        }
        check_size(io::stdin().take(LARGEST_INPUT + 1).read_to_end(&mut bytes)?)?;
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

pub(super) fn check_size(message: usize) -> io::Result<()> {
    let refusal = || io::Error::other(format!("a message is over {} MiB", LARGEST_INPUT >> 20));
    (message as u64 <= LARGEST_INPUT).then_some(()).ok_or_else(refusal)
}

/// The `pre-commit` program keeps git's input to itself, and passes one ref on in variables.
fn push_of(remote: Option<String>, lines: String) -> (Option<String>, String) {
    let variable = |name: &str| std::env::var(format!("PRE_COMMIT_{name}")).ok();
    let relayed = || {
        let dir = oqx_snapshot::Repository::open(".").ok();
        let pushed = variable("TO_REF").or(variable("LOCAL_BRANCH"))?;
        let resolve = ["rev-parse", "--verify", "--end-of-options", &pushed];
        let id = dir.and_then(|repo| repo.query(&resolve).ok().flatten()).unwrap_or(pushed);
        Some(format!("- {id} {} {}", variable("REMOTE_BRANCH")?, "0".repeat(id.len())))
    };
    let relayed = lines.is_empty().then(relayed).flatten();
    (remote.or_else(|| variable("REMOTE_NAME")), relayed.unwrap_or(lines))
}

/// Opens a gate, and has an answer before the host gives up on it.
fn decide(args: &Args, pass: impl FnOnce(&Gate) -> Decision + Send + 'static) -> Decision {
    let (limit, event) = (Duration::from_secs(args.timeout.into()), args.event);
    let (caller, reviewer) = (args.agent.clone(), args.reviewer.clone());
    let run = move |task: Task, request: Request| {
        let request = Request { caller: caller.clone(), reviewer: reviewer.clone(), ..request };
        // An agent would be handed the progress along with the reason.
        let display = (event == Event::PreCommit).then(crate::progress::watcher);
        let watcher = display.as_ref().map_or(std::sync::Arc::new(drop) as _, |it| it.watcher());
        let outcome = crate::block_on(async {
            let signal = crate::interrupt::signal();
            match task {
                Task::Review => oqx_review::review(&request, watcher, signal).await,
                Task::Scan => oqx_review::scan(&request, watcher, signal).await,
                Task::Standing => oqx_review::standing(&request, watcher, signal).await,
            }
        });
        outcome.report
    };
    within(limit + GRACE, move || pass(&Gate::open(limit, &run)))
        .unwrap_or_else(|why| event.no_answer(&why))
}

fn answer(event: Event, decision: &Decision) -> ExitCode {
    // A stream that is closed must not change the exit code.
    let tell = |text: &str| _ = writeln!(io::stderr(), "{text}");
    let reply = |reply: serde_json::Value| _ = writeln!(io::stdout(), "{reply}");
    match (event, decision) {
        (_, Decision::Pass) => {}
        (Event::PreCommit | Event::PrePush, Decision::Warn(text)) => tell(text),
        (Event::PreCommit | Event::PrePush, Decision::Block(text)) => {
            tell(text);
            return ExitCode::FAILURE;
        }
        // No "allow": that would skip the host's own question to the user.
        (Event::PreToolUse, Decision::Warn(text)) => reply(json!({
            "systemMessage": text,
            "hookSpecificOutput": {"hookEventName": "PreToolUse", "additionalContext": text},
        })),
        (Event::PreToolUse, Decision::Block(text)) => reply(json!({"hookSpecificOutput": {
            "hookEventName": "PreToolUse",
            "permissionDecision": "deny",
            "permissionDecisionReason": text,
        }})),
        (Event::Stop | Event::TaskCompleted, Decision::Warn(text)) => {
            reply(json!({"systemMessage": text}));
        }
        (Event::Stop, Decision::Block(text)) => reply(json!({"decision": "block", "reason": text})),
        (Event::TaskCompleted, Decision::Block(text)) => {
            tell(text);
            return ExitCode::from(2);
        }
    }
    ExitCode::SUCCESS
}
