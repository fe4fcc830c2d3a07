//! Outside scanners: the real programs, through the real commands.

mod custom;
mod rows;
mod rulings;

use std::os::unix::fs::symlink;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::{Model, Run, Turn, World, installed_by};

const INJECTION: &str =
    "import subprocess\n\n\ndef ping(host):\n    subprocess.call('ping ' + host, shell=True)\n";

/// The folder with a link to each scanner. They are installed on first use.
fn installed() -> PathBuf {
    installed_by("scanners/install", "scanners").join("bin")
}

fn install(world: &World, name: &str) {
    symlink(installed().join(name), world.path("bin").join(name)).unwrap();
}

/// A world with these scanners, and a repository whose published commit has the team's settings.
fn with(scanners: &[&str], team: &str) -> World {
    let world = World::new();
    scanners.iter().for_each(|name| install(&world, name));
    let repo = world.repo();
    repo.write("README", "A project.\n").write(".oqx.toml", team).commit("Begin");
    let remote = world.path("remote.git").display().to_string();
    repo.git(["init", "-q", "--bare", &remote]);
    repo.git(["remote", "add", "origin", &remote]);
    repo.git(["push", "-q", "-u", "origin", "HEAD"]);
    world
}

fn reviewed_by(world: World, model: &Model) -> World {
    let key = world.key().to_owned();
    world.with_env("OPENAI_BASE_URL", model.url() + "/v1").with_env("OPENAI_API_KEY", key)
}

/// A model that finds nothing and rules on nothing.
fn silent() -> Model {
    Model::start([Turn::pass().repeat()])
}

/// An answer with this ruling on everything that the brief puts to the reviewer.
fn ruling(word: &'static str, reason: &'static str) -> Turn {
    Turn::with(move |request| {
        let ids = request.body.split("\\nid ").skip(1).map(|entry| &entry[..16]);
        let rulings =
            Vec::from_iter(ids.map(|id| json!({"id": id, "ruling": word, "reason": reason})));
        Turn::answer(json!({"summary": "Pings a host.", "findings": [], "rulings": rulings}))
    })
}

#[track_caller]
fn scan(world: &World, code: i32) -> Value {
    world.oqx().args(["scan", "--uncommitted", "--format", "json"]).run().exits(code).json()
}

#[track_caller]
fn review(world: &World, code: i32) -> Value {
    world.oqx().args(["review", "--format", "json"]).run().exits(code).json()
}

/// `FILE:LINE RULE` for each of the scanners' findings, in order.
fn hits(findings: &Value) -> Vec<String> {
    let of_scanners = findings.as_array().unwrap().iter().filter(|it| it["source"] == "scanner");
    let word = |it: &Value| it.as_str().unwrap().rsplit(' ').next().unwrap().to_owned();
    let name = |it: &Value| format!("{}:{} {}", word(&it["file"]), it["line"], word(&it["title"]));
    let mut hits = Vec::from_iter(of_scanners.map(name));
    hits.sort();
    hits
}

#[track_caller]
fn assert_warns(report: &Value, text: &str) {
    assert!(
        report["warnings"].to_string().contains(text),
        "no {text:?} in {:#}",
        report["warnings"]
    );
}
