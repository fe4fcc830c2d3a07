//! The gateway and the agents' credentials. Every key, login, CA and server here is made up.

mod chatgpt;
mod checkout;
mod claude;
mod custom;
pub(crate) mod internet;
mod keys;
mod managed;
mod web;
pub(crate) mod wire;

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::thread;

use crate::support::{Agent, Model, Outcome, Run, Turn, World};
use internet::Internet;

/// A machine behind `internet`, with `agent` installed but not logged in, and a change to review.
pub(crate) fn machine(agent: Agent, internet: &Internet) -> World {
    with_a_change(internet.around(World::new().with_program(agent)))
}

pub(crate) fn with_a_change(world: World) -> World {
    world.repo().write("sum.py", "total = 1\n").commit("Start");
    world.repo().write("sum.py", "total = 2\n");
    world
}

/// As [`machine`], with an API key for the vendor's own endpoint.
fn machine_with_key(agent: Agent, internet: &Internet) -> World {
    let world = machine(agent, internet);
    let key = world.key().to_owned();
    world.with_env(if agent == Agent::Claude { "ANTHROPIC_API_KEY" } else { "CODEX_API_KEY" }, key)
}

fn passing() -> Internet {
    Internet::start(Model::start([Turn::pass().repeat()]))
}

pub(crate) fn review(world: &World, more: &[&str]) -> Outcome {
    world.oqx().args(["review", "--uncommitted", "--no-cache", "--format=json"]).args(more).run()
}

fn three_reviews_at_once(world: &World) {
    thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| review(world, &[]).exits(0));
        }
    });
}

/// Asserts that a review ended without a verdict, for this reason.
#[track_caller]
pub(crate) fn stopped(outcome: Outcome, code: &str) -> Outcome {
    let outcome = outcome.exits(2);
    assert_eq!(outcome.json()["reasons"][0]["code"], code, "{}", outcome.stdout);
    outcome
}

/// Anything that would show that a login file or its folder had been touched.
fn fingerprint(file: &Path) -> impl PartialEq + std::fmt::Debug + use<> {
    let stamps = [file, file.parent().unwrap()].map(|path| {
        let metadata = path.symlink_metadata().unwrap();
        (metadata.ino(), metadata.ctime(), metadata.ctime_nsec())
    });
    (fs::read_to_string(file).unwrap(), stamps)
}

pub(crate) fn seconds_from_now(seconds: i64) -> i64 {
    jiff::Timestamp::now().as_second() + seconds
}
