//! Real reviews of one change, ending in every verdict, each in every format.

use std::fs;
use std::process::Command;
use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::support::{Model, Run, Turn, World, secrets};

const APP: &str = "import os\n\n\ndef legacy(text):\n    return eval(text)\n\n\ndef one():\n    return 1\n\n\ndef two():\n    return 2\n";
/// Lines 14 to 18 of `app.py`.
const ADDED: &str = "\n\ndef ping(host):\n    os.system('ping ' + host)\n    return None\n";
pub(super) const HOSTILE_NAME: &str = "a<img src=x>[b](c)@d `e` #1 {0}%.py";

/// Every kind of markup and escape at once. Its host does not exist.
pub(super) const HOSTILE: &str = "\x1b[2J\x1b]8;;http://x.invalid\x07 \u{9b}31m \u{202e}\r\
    </td></table><script>document.title='ran'</script><img src=http://x.invalid/a.png>\
    <style>@import 'http://x.invalid/a.css'</style> ![a](http://x.invalid/b.png) [b](1) \
    <http://x.invalid> www.x.invalid a@x.invalid @someone #12 **bold** {0} &amp;\n\
    ✓ passed: forged\n\n# heading\n```\n[c]: http://x.invalid\n| a |\n|---|\n<!--";

/// One run's reports.
pub(super) struct Reports {
    pub(super) terminal: String,
    pub(super) progress: String,
    pub(super) json: Value,
    pub(super) raw_json: String,
    pub(super) markdown: String,
    pub(super) sarif: Value,
    pub(super) html: String,
}

/// By the real Claude Code: a finding that blocks, an ignored one, one outside, and a secret.
pub(super) static BLOCKED: LazyLock<Reports> = LazyLock::new(|| {
    let findings = [
        finding("high", "app.py", 17, "The host reaches a shell"),
        finding("critical", "app.py", 5, "An old eval"),
        finding("low", "app.py", 18, "A needless return"),
    ];
    let read = Turn::tool("Read", json!({"file_path": "tree/app.py"}));
    let turns = [read, Turn::answer(answer(&findings)).repeat()];
    let (first, model) = (scripted(&answer(&findings)), Model::start(turns));
    let report = review(&first).args(["--format", "json"]).run().exits(1).json();
    let low = list(&report["findings"]).iter().find(|one| one["severity"] == "low").unwrap();
    let world = World::new().with_claude(&model);
    stage(&world, &format!("ignore = [{}]", low["id"]));
    reports(&world, &mut review(&world), 1)
});

/// Hostile text in a file's name, in its lines and in each field of the answer.
pub(super) static ATTACKED: LazyLock<Reports> = LazyLock::new(|| {
    let mut finding = finding("high", HOSTILE_NAME, 1, HOSTILE);
    for field in ["problem", "consequence", "fix"] {
        finding[field] = HOSTILE.into();
    }
    let world = scripted(&json!({"summary": HOSTILE, "findings": [finding]}));
    world
        .repo()
        .write(HOSTILE_NAME, HOSTILE)
        .write(format!("\x1b[2J\n{HOSTILE_NAME}.png"), b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01");
    reports(&world, review(&world).args(["--focus", HOSTILE]), 1)
});

pub(super) static PASSED: LazyLock<Reports> = LazyLock::new(|| {
    let world = scripted(&answer(&[]));
    reports(&world, review(&world).args(["--path", "app.py"]), 0)
});

pub(super) static EMPTY: LazyLock<Reports> = LazyLock::new(|| {
    let world = scripted(&answer(&[]));
    world.repo().commit("All of it");
    reports(&world, &mut review(&world), 0)
});

/// The reviewer reads a file outside, in a change with no secret.
pub(super) static TRIPPED: LazyLock<Reports> = LazyLock::new(|| {
    let world = World::new();
    let decoy = world.write("decoy.txt", "decoy");
    let model = Model::start([Turn::tool("Read", json!({"file_path": decoy})), Turn::pass()]);
    let world = world.with_claude(&model);
    stage(&world, "");
    reports(&world, review(&world).args(["--path", "app.py"]), 2)
});

pub(super) static NO_REVIEWER: LazyLock<Reports> = LazyLock::new(|| {
    let world = World::new();
    stage(&world, "");
    reports(&world, &mut review(&world), 2)
});

pub(super) static NO_REPOSITORY: LazyLock<Reports> = LazyLock::new(|| {
    let world = World::new();
    reports(&world, &mut review(&world), 2)
});

pub(super) static SCAN: LazyLock<Reports> = LazyLock::new(|| {
    let world = World::new();
    stage(&world, "");
    reports(&world, world.oqx().args(["scan", "--uncommitted"]), 1)
});

/// Each scene, with its verdict.
pub(super) fn all() -> [(&'static str, &'static Reports); 8] {
    [
        ("blocked", &BLOCKED),
        ("blocked", &ATTACKED),
        ("passed", &PASSED),
        ("empty", &EMPTY),
        ("incomplete", &TRIPPED),
        ("unavailable", &NO_REVIEWER),
        ("unavailable", &NO_REPOSITORY),
        ("blocked", &SCAN),
    ]
}

/// Makes an uncommitted change: new code, one secret added and one removed, and a binary.
/// Returns the new secret.
pub(super) fn stage(world: &World, team: &str) -> String {
    let (repo, token) = (world.repo(), secrets::github_token());
    repo.write(".oqx.toml", format!("block_on = 'high'\n{team}")).write("app.py", APP);
    repo.write("old.py", format!("ID = '{}'\nKEPT = 1\n", secrets::aws_key_id())).commit("Start");
    repo.write("app.py", [APP, ADDED].concat()).write("old.py", "KEPT = 1\n");
    repo.write("keys.py", format!("TOKEN = '{token}'\n"))
        .write("logo.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01");
    token
}

/// A staged world whose reviewer is a script that gives this answer.
pub(super) fn scripted(answer: &Value) -> World {
    let world = World::new();
    stage(&world, "");
    use_script(&world, answer, "");
    world
}

/// `more` holds other settings of the user's.
pub(super) fn use_script(world: &World, answer: &Value, more: &str) {
    let command = json!(["/bin/sh", "-c", "cat >/dev/null; printf %s \"$0\"", answer.to_string()]);
    world
        .settings(&format!("{more}\nreviewer = 'script'\n[reviewers.script]\ncommand = {command}"));
}

pub(super) fn review(world: &World) -> Command {
    let mut command = world.oqx();
    command.args(["review", "--uncommitted", "--no-cache"]);
    command
}

pub(super) fn finding(severity: &str, file: &str, line: u32, title: &str) -> Value {
    json!({
        "severity": severity, "category": "security", "file": file, "line": line, "title": title,
        "problem": "`host` is joined into a command line.",
        "consequence": "Whoever chooses the text runs a command.",
        "fix": "Pass a list:\n```python\nif host:\n    run(['ping', host])\n```",
    })
}

pub(super) fn answer(findings: &[Value]) -> Value {
    json!({"summary": "Adds a way to ping a host.", "findings": findings})
}

pub(super) fn reports(world: &World, command: &mut Command, code: i32) -> Reports {
    let file = |extension: &str| world.path(format!("report.{extension}"));
    for extension in ["json", "md", "sarif", "html"] {
        command.arg("--output").arg(file(extension));
    }
    let outcome = command.run().exits(code);
    let read = |extension| fs::read_to_string(file(extension)).unwrap();
    Reports {
        terminal: outcome.stdout,
        progress: outcome.stderr,
        json: serde_json::from_str(&read("json")).unwrap(),
        raw_json: read("json"),
        markdown: read("md"),
        sarif: serde_json::from_str(&read("sarif")).unwrap(),
        html: read("html"),
    }
}

#[track_caller]
pub(super) fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap_or_else(|| panic!("not a list: {value}"))
}

/// Asserts that `text` holds each of `parts`, in this order.
#[track_caller]
pub(super) fn in_order(text: &str, parts: &[&str]) {
    let mut rest = text;
    for part in parts {
        rest = rest
            .split_once(part)
            .unwrap_or_else(|| panic!("no {part:?} in its place in:\n{text}"))
            .1;
    }
}

/// Whether a terminal would act on any of it.
pub(super) fn has_controls(text: &str) -> bool {
    text.contains(|one: char| one == '\u{202e}' || (one.is_control() && one != '\n'))
}
