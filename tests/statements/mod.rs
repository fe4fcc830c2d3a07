//! Signed statements: real git, real `ssh-keygen`, and a confined script as the reviewer.

mod acceptances;
mod carrying;
mod files;
mod histories;
mod keys;
mod outside;
mod parts;
mod signing;
mod terms;

use std::fs;
use std::process::Command;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use crate::support::{Outcome, Repo, Run, World};

/// First lines of `app.py`, and what the reviewer makes of each when it is added.
const DEFECT: &str = "os.system(host)";
const NIT: &str = "unused = 1";
#[cfg(target_os = "linux")]
const STRAY: &str = "stray()";

const FILE: &str = "../statements.jsonl";
const COVERED: &str = "covered";
const ACCEPTED: &str = "accepted";
const NOT_COVERED: &str = "not-covered";

/// A published repository whose team lists the key `ci`, with the branch `work` checked out.
struct Scene {
    world: World,
    repo: Repo,
    /// Where `work` left `main`.
    start: String,
}

impl Scene {
    fn new(team: &str) -> Self {
        Self::in_world(World::new(), team)
    }

    fn in_world(world: World, team: &str) -> Self {
        let world = world.with_tools(&["ssh-keygen"]);
        let mut scene = Self { repo: world.repo(), world, start: String::new() };
        scene.settings("");
        let lines: String = (1..=60).map(|line| format!("line_{line} = {line}\n")).collect();
        let repo = &scene.repo;
        repo.write("app.py", &lines).write("lib.py", &lines).write("signers", scene.key("ci", ""));
        scene.start =
            repo.write(".oqx.toml", format!("signers = 'signers'\n{team}")).commit("Start");
        repo.git(["init", "--quiet", "--bare", "--initial-branch=main", "../remote.git"]);
        repo.git(["remote", "add", "origin", "../remote.git"]);
        scene.git("push --quiet --set-upstream origin main");
        scene.git("switch --quiet --create work");
        scene
    }

    fn settings(&self, more: &str) {
        let script = r#"case $(cat) in
            *+stray*) cat "$3";;
            *+os.system*) printf %s "$1";;
            *+unused*) printf %s "$2";;
            *) echo '{"summary": "Sound.", "findings": []}';;
        esac"#;
        let answer = |severity| {
            let finding = json!({
                "severity": severity, "category": "security", "file": "app.py", "line": 1,
                "title": "The host name reaches os.system", "problem": "It is built from input.",
                "consequence": "Any command can be run.", "fix": "Pass a list.",
            });
            json!({"summary": "One finding.", "findings": [finding]}).to_string()
        };
        let outside = self.world.write("outside.txt", "not for the reviewer");
        let run = json!(["/bin/sh", "-c", script, "sh", answer("high"), answer("medium"), outside]);
        self.world
            .settings(&format!("{more}\nreviewer = 'script'\n[reviewers.script]\ncommand = {run}"));
    }

    /// Makes the key `../NAME` unless it exists, and gives its line in a list of signers.
    fn key(&self, name: &str, options: &str) -> String {
        let path = self.world.path(name);
        if !path.exists() {
            self.keygen().args(["-q", "-t", "ed25519", "-N", "", "-f"]).arg(&path).run().exits(0);
        }
        let public = fs::read_to_string(path.with_extension("pub")).unwrap();
        format!("{name}@example.test {options} {public}")
    }

    fn keygen(&self) -> Command {
        self.world.command("ssh-keygen")
    }

    #[track_caller]
    fn git(&self, args: &str) -> String {
        self.repo.git(args.split(' '))
    }

    fn oqx(&self, args: &str) -> Outcome {
        self.world.oqx().args(args.split_whitespace()).run()
    }

    /// Replaces one line of a file in the work tree.
    fn edit(&self, file: &str, line: usize, text: &str) {
        let old = fs::read_to_string(self.repo.path().join(file)).unwrap();
        let mut lines: Vec<&str> = old.lines().collect();
        lines[line - 1] = text;
        self.repo.write(file, lines.join("\n") + "\n");
    }

    fn commit(&self, file: &str, line: usize, text: &str) -> String {
        self.edit(file, line, text);
        self.repo.commit(&format!("Edit line {line} of {file}"))
    }

    /// Runs `work` on `main`, publishes that, and comes back.
    fn on_main<T>(&self, work: impl FnOnce() -> T) -> T {
        let branch = self.git("branch --show-current");
        self.git("switch --quiet main");
        let done = work();
        self.git("push --quiet origin main");
        self.git(&format!("switch --quiet {branch}"));
        done
    }

    /// Reviews a scope, which must pass, and signs that with `ci`.
    #[track_caller]
    fn attest(&self, scope: &str) {
        self.oqx(&format!("review {scope}")).exits(0);
        self.sign(scope).exits(0);
    }

    fn sign(&self, args: &str) -> Outcome {
        self.oqx(&format!("attest {args} --key ../ci --output {FILE}"))
    }

    fn verify(&self, args: &str) -> Outcome {
        self.oqx(&format!("verify {args} --attestations {FILE} --format json"))
    }

    /// The status of each commit, parents first. The exit code must agree with them.
    #[track_caller]
    fn statuses(&self, range: &str) -> Vec<String> {
        statuses(self.verify(range))
    }

    fn statements(&self) -> String {
        fs::read_to_string(self.world.path("statements.jsonl")).unwrap()
    }

    fn set_statements(&self, text: impl AsRef<[u8]>) {
        self.world.write("statements.jsonl", text);
    }

    /// The payload of the file's last line.
    fn payload(&self) -> Value {
        let line: Value = serde_json::from_str(self.statements().lines().last().unwrap()).unwrap();
        serde_json::from_slice(&STANDARD.decode(line["payload"].as_str().unwrap()).unwrap())
            .unwrap()
    }

    /// A line that `ssh-keygen` alone has signed with `ci`.
    fn envelope(&self, payload: &Value, namespace: &str) -> String {
        let payload = payload.to_string();
        let message = format!("DSSEv1 28 application/vnd.in-toto+json {} {payload}", payload.len());
        let sign = ["-Y", "sign", "-f", "../ci", "-n", namespace];
        let signature = self.keygen().args(sign).run_with(message).exits(0).stdout;
        let envelope = json!({
            "payloadType": "application/vnd.in-toto+json",
            "payload": STANDARD.encode(payload),
            "signatures": [{"sig": STANDARD.encode(signature)}],
        });
        format!("{envelope}\n")
    }

    /// As on a new runner.
    fn forget(&self) {
        let state = self.world.path("home/.local/state");
        if state.exists() {
            fs::remove_dir_all(state).unwrap();
        }
    }
}

#[track_caller]
fn statuses(outcome: Outcome) -> Vec<String> {
    let result = outcome.json();
    let commits = result["commits"].as_array().unwrap().iter();
    let all: Vec<String> = commits.map(|it| it["status"].as_str().unwrap().into()).collect();
    outcome.exits(i32::from(all.iter().any(|status| status == NOT_COVERED)));
    all
}

fn first_finding(review: Outcome) -> String {
    review.json()["findings"][0]["id"].as_str().unwrap().into()
}
