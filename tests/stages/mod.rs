//! The stages around a reviewer (ledger, context, scanners, second opinion, statements) under the
//! faults of a real machine. None may end as a pass, lose a record or leave a process.

mod crowds;
mod damage;
mod disks;
mod limits;
mod signals;

use serde_json::json;

use crate::support::{Outcome, Repo, Run, World};

const REVIEW: &str = "oqx review --second-opinion second --format json";
const DEFECT: &str = "import os\n\n\ndef ping(host):\n    os.system('ping ' + host)\n";
const SOUND: &str = "def ping(host):\n    return host\n";
const STATE: &str = "home/.local/state/oqx";

const CLEAN: &str = r#"cat >/dev/null; echo '{"summary": "Sound.", "findings": []}'"#;
const NO_HITS: &str = r#"echo '{"runs": [{"results": []}]}'"#;

/// A published repository with a signer and a required scanner, and one commit on a branch.
struct Site {
    world: World,
    repo: Repo,
}

impl Site {
    fn with_commit(content: &str) -> Self {
        let world = World::new().with_tools(&["sh", "ssh-keygen", "bwrap"]);
        let site = Self { repo: world.repo(), world };
        site.shell("ssh-keygen -q -t ed25519 -N '' -f ../key").exits(0);
        site.shell("echo ci@example.test $(/bin/cat ../key.pub) > signers").exits(0);
        let team = "signers = 'signers'\n[scanners]\nrequired = ['own']";
        site.repo.write(".oqx.toml", team).write("main.py", "from app import ping\n\nping('a')\n");
        site.repo.commit("Start");
        site.shell(
            "git init -q --bare -b main ../remote.git && git remote add origin ../remote.git && \
             git push -qu origin main && git switch -qc work",
        )
        .exits(0);
        site.repo.write("app.py", content).commit("Add ping");
        site.cast(CLEAN, CLEAN, NO_HITS);
        site
    }

    /// Its commit has a defect, which the second reviewer alone reports.
    fn with_defect() -> Self {
        let site = Self::with_commit(DEFECT);
        let finding = json!({
            "severity": "high", "category": "security", "file": "app.py", "line": 5,
            "title": "The host name reaches a shell", "problem": "It is joined into a command.",
            "consequence": "Any command can be run.", "fix": "Pass a list.",
        });
        let answer = json!({"summary": "One finding.", "findings": [finding]});
        site.cast(CLEAN, &format!("cat >/dev/null; echo '{answer}'"), NO_HITS);
        site
    }

    /// Sets the scripts of the two reviewers and the scanner.
    fn cast(&self, first: &str, second: &str, scanner: &str) {
        let [first, second, scanner] =
            [first, second, scanner].map(|script| json!(["sh", "-c", script, "sh"]));
        self.world.settings(&format!(
            "reviewer = 'first'\n\
             [reviewers.first]\ncommand = {first}\n\
             [reviewers.second]\ncommand = {second}\n\
             [scanners.custom.own]\npaths = ['*.py']\ncommand = {scanner}\n"
        ));
    }

    /// Runs a line under a cap on memory and processor time. Past either, the kernel ends oqx.
    fn shell(&self, line: &str) -> Outcome {
        let script = format!("ulimit -d 1000000; ulimit -t 60; {line}");
        self.world.command("sh").args(["-c", &script]).run()
    }

    fn open_findings(&self) -> usize {
        let listed = self.shell("oqx findings --format json").exits(0).json();
        listed["findings"].as_array().unwrap().len()
    }
}
