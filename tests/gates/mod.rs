//! The gates, their receipts, their installer and the MCP server.

mod acceptances;
mod bases;
mod commits;
mod finishing;
mod guard;
mod hosts;
mod init;
mod mcp;
mod organisation;
mod overrides;
mod pushes;
mod receipts;
mod records;
mod secrets;
mod workflow;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Outcome, Repo, Run, World};

/// What `app.py` may hold, and what the script reviewer makes of each when it is added. It rules
/// that a nit or sound code fixes whatever is open.
const DEFECT: &str = "os.system(host)\n";
const NIT: &str = "unused = 1\n";
const SOUND: &str = "print('sound')\n";
const CRASH: &str = "crash()\n";
const SLOW: &str = "slow()\n";
const STRAY: &str = "stray()\n";

const MISSING: &str = "no review covers";
const TITLE: &str = "The host name reaches a shell";

fn answer(severity: &str, title: &str) -> Value {
    json!({"summary": "One finding.", "findings": [{
        "severity": severity, "category": "security", "file": "app.py", "line": 1, "end_line": 1,
        "title": title, "problem": "A command is built from input.",
        "consequence": "Any command can be run.", "fix": "Pass a list.",
    }]})
}

fn always_answers(world: &World, answer: &Value) {
    let script = json!(["/bin/sh", "-c", "cat >/dev/null; printf %s \"$0\"", answer.to_string()]);
    world.settings(&format!("reviewer = 'stern'\n[reviewers.stern]\ncommand = {script}"));
}

/// A repository with one commit, and a confined shell script as its reviewer.
fn world() -> World {
    let world = World::new();
    world.repo().write("app.py", "pass\n").commit("Start");
    settings(&world, "");
    world
}

fn settings(world: &World, more: &str) {
    settings_with_title(world, more, TITLE);
}

fn settings_with_title(world: &World, more: &str, title: &str) {
    let outside = world.write("outside.txt", "not for the reviewer");
    let script = r#"brief=$(cat)
    ids=$(printf %s "$brief" | sed -n 's/^id \([0-9a-f-]*\) (.*/\1/p')
    fixed=$(printf ',{"id": "%s", "ruling": "fixed", "reason": "No shell is used."}' $ids)
    rulings="\"rulings\": [${ids:+${fixed#,}}]"
    case $brief in
        *+stray*) cat "$3";;
        *+crash*) exit 3;;
        *+slow*) sleep 100;;
        *+os.system*) printf %s "$1";;
        *+unused*) printf '{%s, %s' "$rulings" "${2#?}";;
        *+print*) printf '{%s, "summary": "Sound.", "findings": []}' "$rulings";;
        *) echo '{"summary": "Sound.", "findings": []}';;
    esac"#;
    let answers = [answer("high", title), answer("medium", "Unused")].map(|it| it.to_string());
    let command = json!(["/bin/sh", "-c", script, "sh", answers[0], answers[1], outside]);
    world.settings(&format!(
        "{more}\nreviewer = 'script'\n[reviewers.script]\ncommand = {command}\n"
    ));
}

/// [`world`], pushed to a bare remote with `team` as its `.oqx.toml`, and with the push gate on.
fn published(team: &str) -> World {
    let world = world();
    let repo = world.repo();
    repo.write(".oqx.toml", team).commit("Settings");
    repo.git(["init", "--quiet", "--bare", "../remote.git"]);
    repo.git(["remote", "add", "origin", "../remote.git"]);
    repo.git(["push", "--quiet", "--set-upstream", "origin", "main"]);
    oqx(&world, "init --git --yes").exits(0);
    world
}

/// A world whose reviewer cannot be reached.
fn lose_reviewer(world: &World, more: &str) {
    world.settings(&format!("{more}\nreviewer = 'claude'"));
}

/// Commits to the remote's `main` from another clone, and fetches that.
fn teammate_adds(world: &World, file: &str, content: &str) {
    let clone = world.path(crate::support::secrets::canary());
    world.repo().git(["clone", "-q", "-b", "main", "../remote.git", clone.to_str().unwrap()]);
    let theirs = Repo::at(clone);
    theirs.write(file, content).commit("Theirs");
    theirs.git(["push", "--quiet"]);
    world.repo().git(["fetch", "--quiet"]);
}

/// Runs the command that a refusal printed.
fn follow(world: &World, refusal: &Outcome) -> Outcome {
    let line = refusal.stderr.lines().find(|line| line.starts_with("  oqx review")).unwrap();
    world.command("/bin/sh").args(["-c", line]).current_dir(world.root()).run()
}

fn oqx(world: &World, args: &str) -> Outcome {
    world.oqx().args(args.split(' ')).run()
}

/// Git with the world's environment, and so with its hooks.
fn git(world: &World, args: &str) -> Outcome {
    world.command("git").args(args.split(' ')).run()
}

fn tool_call(world: &World, line: &str) -> String {
    let input = json!({"command": line});
    json!({"cwd": world.path("repo"), "tool_name": "Bash", "tool_input": input}).to_string()
}

fn hook(world: &World, event: &str) -> Command {
    let mut command = world.oqx();
    command.args(["hook", event]);
    command
}

fn before(world: &World, line: &str) -> Outcome {
    hook(world, "pre-tool-use").run_with(tool_call(world, line))
}

/// The three answers that a host understands.
trait Answer {
    fn denies(self) -> String;
    fn warns(self) -> String;
    fn is_silent(&self);
}

impl Answer for Outcome {
    #[track_caller]
    fn denies(self) -> String {
        let reply = self.exits(0).json();
        let output = &reply["hookSpecificOutput"];
        assert_eq!(output["hookEventName"], "PreToolUse", "{reply}");
        assert_eq!(output["permissionDecision"], "deny", "{reply}");
        output["permissionDecisionReason"].as_str().unwrap().to_owned()
    }

    #[track_caller]
    fn warns(self) -> String {
        let reply = self.exits(0).json();
        assert!(reply["hookSpecificOutput"]["permissionDecision"].is_null(), "{reply}");
        assert!(reply["decision"].is_null(), "{reply}");
        reply["systemMessage"].as_str().unwrap().to_owned()
    }

    #[track_caller]
    fn is_silent(&self) {
        assert_eq!((self.status.code(), &*self.stdout, &*self.stderr), (Some(0), "", ""));
    }
}

#[track_caller]
fn has(text: impl AsRef<str>, wanted: &str) {
    assert!(text.as_ref().contains(wanted), "no {wanted:?} in:\n{}", text.as_ref());
}

/// The files in one folder of oqx's state.
fn stored(world: &World, folder: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(world.path("home/.local/state/oqx").join(folder));
    entries.into_iter().flatten().map(|entry| entry.unwrap().path()).collect()
}

/// The first id that a gate printed.
fn id_in(refusal: &str) -> &str {
    refusal.split_once("\n[").unwrap().1.split_once(']').unwrap().0
}

/// Runs a command on a terminal of its own, at which `typed` is waiting.
pub(crate) fn at_terminal(command: &mut Command, typed: &str) -> Option<i32> {
    let terminal = nix::pty::openpty(None, None).unwrap();
    nix::unistd::write(&terminal.master, typed.as_bytes()).unwrap();
    command.stdin(terminal.slave.try_clone().unwrap()).stdout(terminal.slave);
    command.output().unwrap().status.code()
}

pub(crate) fn dismiss(world: &World, id: &str) {
    let args = ["dismiss", id, "--reason", "The input is a constant"];
    assert_eq!(at_terminal(world.oqx().args(args), "y\n"), Some(0));
}
