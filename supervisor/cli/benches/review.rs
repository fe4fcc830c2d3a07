//! A whole review of a small change, beside the same agent and scripted model run bare, and beside
//! the built-in reviewer.

#![allow(clippy::unwrap_used, reason = "a panic is how a benchmark fails")]

#[path = "paths/apart.rs"]
mod apart;
#[path = "paths/median.rs"]
mod median;
#[path = "../../../tests/support/mod.rs"]
mod support;

use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use median::median;
use serde_json::json;
use support::{Model, Run, Turn, World};

const PAIRS: usize = 100;
const FILES: usize = 100;

/// The command line that oqx gives Claude Code, apart from the task.
const BARE: &[&str] = &[
    "--print",
    "--verbose",
    "--input-format=stream-json",
    "--output-format=stream-json",
    "--tools=Read,Grep,Glob",
    "--permission-mode=dontAsk",
    "--setting-sources=",
    r#"--settings={"autoMemoryEnabled":false,"hooks":{},"disableAllHooks":true}"#,
    "--strict-mcp-config",
    "--disable-slash-commands",
    "--no-session-persistence",
    "--restricted",
    "--safe-mode",
];

fn main() {
    apart::leave_other_processes();
    let model = Model::for_each_agent([
        Turn::tool("Read", json!({"file_path": "tree/src/0.py"})),
        Turn::tool("Grep", json!({"pattern": "total"})),
        Turn::pass(),
    ]);
    let world = world_with_a_change(&model);
    let (task, input) = task_from_a_review(&world, &model);
    let input = world.write("input", input);

    let same_turns = Model::for_each_agent([
        Turn::tool("read", json!({"path": "tree/src/0.py"})),
        Turn::tool("search", json!({"pattern": "total"})),
        Turn::pass(),
    ]);
    let mut own_review = review(&world);
    own_review.args(["--reviewer", "builtin"]).env("ANTHROPIC_BASE_URL", same_turns.url());

    let (mut bare, mut confined, mut own) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..PAIRS {
        bare.push(time(world.command("claude").args(BARE).args(&task), &input));
        confined.push(time(&mut review(&world), &input));
        own.push(time(&mut own_review, &input));
    }
    assert_eq!(model.requests().len(), 3 * (1 + 2 * PAIRS), "both took the same three turns");
    assert_eq!(same_turns.questions().len(), 3 * PAIRS, "so did the built-in reviewer");
    let (bare, confined, own) = (median(bare), median(confined), median(own));
    let ratio = confined.div_duration_f64(bare);
    println!("review: {ratio:.2}x the bare agent ({confined:.0?} against {bare:.0?})");
    let (ratio, bytes) = (own.div_duration_f64(confined), same_turns.questions()[0].body.len());
    println!(
        "built-in: {ratio:.2}x a review through the agent, of at most 0.33 ({own:.0?} against {confined:.0?})"
    );
    println!(
        "built-in: a first request of {bytes} bytes, against {}",
        model.questions()[0].body.len()
    );
    println!("review: oqx's own peak memory {}", peak_memory());
}

fn world_with_a_change(model: &Model) -> World {
    let world = World::new().with_claude(model);
    let code = "def add(values):\n    total = sum(values)\n    return total\n\n".repeat(25);
    for file in 0..FILES {
        world.repo().write(format!("src/{file}.py"), &code);
    }
    world.repo().commit("Base");
    world.repo().write("src/0.py", code.replacen("sum", "max", 5));
    world
}

/// The flags and the input that give the bare agent oqx's system prompt, schema and message.
fn task_from_a_review(world: &World, model: &Model) -> ([String; 2], String) {
    review(world).run().exits(0);
    let run = fs::read_dir(world.home().join(".local/state/oqx/runs")).unwrap().next();
    let messages = run.unwrap().unwrap().path().join("agent-1/messages");
    let [system, message] = ["01-system.txt", "02-oqx.txt"]
        .map(|name| fs::read_to_string(messages.join(name)).unwrap());
    let request = model.requests()[0].json();
    let mut tools = request["tools"].as_array().unwrap().iter();
    let schema = &tools.find(|tool| tool["name"] == "StructuredOutput").unwrap()["input_schema"];
    let input = json!({"type": "user", "message": {"role": "user", "content": message}});
    ([format!("--system-prompt={system}"), format!("--json-schema={schema}")], format!("{input}\n"))
}

fn review(world: &World) -> Command {
    let mut command = world.oqx();
    command.args(["review", "--uncommitted", "--no-cache", "--format", "json"]);
    command
}

/// The kernel's high-water mark for oqx, read while the model is about to answer.
fn peak_memory() -> String {
    let (sender, process) = std::sync::mpsc::channel::<u32>();
    let (process, status) = (Mutex::new(process), Arc::new(Mutex::new(String::new())));
    let seen = status.clone();
    let model = Model::start([Turn::with(move |_| {
        let id = process.lock().unwrap().recv().unwrap();
        *seen.lock().unwrap() = fs::read_to_string(format!("/proc/{id}/status")).unwrap();
        Turn::pass()
    })]);
    let world = world_with_a_change(&model);
    let mut oqx = review(&world).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    sender.send(oqx.id()).unwrap();
    assert!(oqx.wait().unwrap().success());
    let status = status.lock().unwrap();
    status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap().trim().into()
}

/// Waits for the exit itself. `Run` looks for it at intervals, which would round the time up.
fn time(command: &mut Command, input: &Path) -> Duration {
    command.stdin(File::open(input).unwrap()).stdout(Stdio::null()).stderr(Stdio::null());
    let began = Instant::now();
    assert!(command.status().unwrap().success(), "{command:?}");
    began.elapsed()
}
