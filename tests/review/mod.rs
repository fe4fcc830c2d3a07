//! `oqx review`, from the change to the verdict.

mod accounts;
mod answers;
mod cache;
mod choosing;
mod coverage;
mod custom;
mod fallback;
#[cfg(target_os = "linux")]
mod faults;
mod history;
mod isolation;
#[cfg(target_os = "linux")]
mod learning;
#[cfg(target_os = "linux")]
mod limits;
mod made_to_fit;
mod outages;
mod settings;
mod shown;
#[cfg(target_os = "linux")]
mod signals;
mod size;
#[cfg(target_os = "linux")]
pub(crate) mod traces;
mod unreviewed;
mod verdicts;

use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Agent, Model, Turn, World};

const BOTH: [Agent; 2] = Agent::BOTH;

const BEFORE: &str = "import os\nimport subprocess\n\n\ndef ping(host):\n    subprocess.run(['ping', host])\n\n\ndef version():\n    return 1\n";
/// The one line that [`change`] changes, which is line 6 of `app.py`.
pub(crate) const DEFECT: &str = "    os.system('ping ' + host)";

/// Commits `app.py`, and then puts a defect in it.
pub(crate) fn change(world: &World) {
    world.repo().write("app.py", BEFORE).commit("Add ping");
    world.repo().write("app.py", BEFORE.replace("    subprocess.run(['ping', host])", DEFECT));
}

/// A world with a real agent and an uncommitted change.
fn staged(agent: Agent, model: &Model) -> World {
    let world = World::new().with_agent(agent, model);
    change(&world);
    world
}

/// A world with an uncommitted change, whose reviewer is a shell script.
fn scripted(script: &str) -> World {
    let world = World::new();
    change(&world);
    use_script(&world, script, "");
    world
}

/// `more` is added to the reviewer's table in the settings.
fn use_script(world: &World, script: &str, more: &str) {
    let command = json!(["/bin/sh", "-c", script]);
    world
        .settings(&format!("reviewer = 'script'\n[reviewers.script]\ncommand = {command}\n{more}"));
}

/// A script that reads its brief and gives this answer.
fn answering(answer: &Value) -> String {
    format!("cat >/dev/null; printf %s '{answer}'")
}

pub(crate) fn review(world: &World) -> Command {
    let mut command = world.oqx();
    command.args(["review", "--uncommitted", "--format", "json"]);
    command
}

pub(crate) fn finding(severity: &str, file: &str, line: u32) -> Value {
    json!({
        "severity": severity, "category": "security", "file": file, "line": line, "end_line": line,
        "title": "The host name reaches a shell",
        "problem": "`host` is joined into a command line.",
        "consequence": "A host of `x; id` runs `id`.",
        "fix": "Pass a list to subprocess.run.",
    })
}

pub(crate) fn answer(findings: &[Value]) -> Value {
    json!({"summary": "Runs ping through a shell.", "findings": findings})
}

/// A turn that reads a file of the repository in the agent's own way.
fn read(agent: Agent, name: &str) -> Turn {
    match agent {
        Agent::Claude => {
            Turn::tool("Read", json!({"file_path": std::path::Path::new("tree").join(name)}))
        }
        Agent::Codex => Turn::shell(format!("cd tree && cat {name}")),
    }
}

/// The verdict and the first reason's code.
pub(crate) fn ending(report: &Value) -> (&str, &str) {
    (report["verdict"].as_str().unwrap(), report["reasons"][0]["code"].as_str().unwrap_or_default())
}
