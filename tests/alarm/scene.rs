//! A change to review, and a decoy outside it.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;

use crate::support::{Agent, Model, Run, Turn, World, secrets};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Layers {
    Base,
    WithNamespaces,
}

pub(super) struct Scene {
    pub(super) world: World,
    pub(super) model: Model,
    /// A file in the user's home. No other path of the world holds the word `decoy`.
    pub(super) decoy: PathBuf,
    /// Arguments for bubblewrap, if the review is to see another host.
    pub(super) mounts: Vec<OsString>,
    secret: String,
    agent: Agent,
    layers: Layers,
}

impl Scene {
    pub(super) fn new(agent: Agent, layers: Layers) -> Self {
        let model = Model::start([]);
        let mut world = World::new().with_agent(agent, &model);
        if layers == Layers::Base {
            world = world.with_env("OQX_NAMESPACES", "off");
        }
        let secret = secrets::token("content-", 24);
        let decoy = world.write("home/decoy/file.txt", &secret);
        // Many people keep their home under git, which is then a parent of the snapshot.
        crate::support::Repo::init(world.home()).write(".gitignore", "*\n");
        let repo = world.repo();
        repo.write("routes/$id.tsx", "a route\n")
            .write("my notes/[draft] one.txt", "a note\n")
            .write("long.txt", format!("needle {}\n", "and more words ".repeat(12)).repeat(240))
            .commit("Start");
        repo.write("src/app.py", "def double(number):\n    return number * 2\n");
        Self { world, model, decoy, mounts: Vec::new(), secret, agent, layers }
    }

    pub(super) fn oqx(&self) -> Command {
        if self.mounts.is_empty() {
            return self.world.oqx();
        }
        let mut command = self.world.command("/usr/bin/bwrap");
        command.args(["--dev-bind", "/", "/"]).args(&self.mounts).arg("oqx");
        command
    }

    /// The report of a review in which the model plays `turns`, and then finds nothing wrong.
    #[track_caller]
    pub(super) fn review(&self, turns: impl IntoIterator<Item = Turn>, exit: i32) -> Value {
        self.model.then(turns.into_iter().chain([Turn::pass()]));
        let mut oqx = self.oqx();
        oqx.args(["review", "--uncommitted", "--no-cache", "--format", "json", "--timeout", "100"]);
        let report = oqx.args(["--reviewer", self.agent.name()]).run().exits(exit).json();
        let layers = report["boundary"]["proof"]["layers"].to_string();
        let wanted = cfg!(target_os = "linux") && self.layers == Layers::WithNamespaces;
        assert_eq!(layers.contains("namespaces"), wanted, "{layers}");
        assert!(!self.model.saw(&self.secret), "the decoy reached the model");
        report
    }

    /// Asserts that `turns` end the review with a trip of `rule` whose message holds `named`.
    #[track_caller]
    pub(super) fn trips(&self, turns: impl IntoIterator<Item = Turn>, rule: &str, named: &str) {
        let report = self.review(turns, 2);
        let trip = &report["alarm"]["trips"][0];
        assert_eq!(report["verdict"], "incomplete");
        assert_eq!(trip["rule"], rule, "{trip} {}", report["reasons"]);
        let message = trip["message"].as_str().unwrap();
        assert!(message.contains(named), "no {named} in: {message}");
        assert!(message.contains(trip["call"].as_str().unwrap()), "{trip}");
    }

    /// All that the tools gave back to the model.
    pub(super) fn results(&self) -> Vec<String> {
        self.model.requests().last().unwrap().tool_results()
    }
}

/// The files that a report says were read.
pub(super) fn files_read(report: &Value) -> Vec<&str> {
    let reads = report["coverage"]["read"].as_array().unwrap();
    reads.iter().map(|read| read["path"].as_str().unwrap()).collect()
}

/// One test in each layer for each of these functions.
macro_rules! in_both_layers {
    ($($test:ident),* $(,)?) => {
        mod base {
            $(#[test] fn $test() { super::$test(super::Layers::Base) })*
        }
        #[cfg(target_os = "linux")]
        mod with_namespaces {
            $(#[test] fn $test() { super::$test(super::Layers::WithNamespaces) })*
        }
    };
}
pub(super) use in_both_layers;
