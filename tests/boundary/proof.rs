//! The proof as `oqx probe` and `oqx run --report` give it.

use std::fs;

use serde_json::Value;

use crate::support::{Run, World};

const EVERYWHERE: [&str; 6] = ["read", "write", "network", "ipc", "process", "inherit"];

/// The names of a proof's guarantees that are in `state`.
pub(super) fn in_state<'a>(proof: &'a Value, state: &str) -> Vec<&'a str> {
    let guarantees = proof["guarantees"].as_array().unwrap().iter();
    guarantees
        .filter(|it| it["state"] == state)
        .map(|it| it["guarantee"].as_str().unwrap())
        .collect()
}

#[test]
fn the_table_shows_each_guarantee_and_canary_of_the_proof() {
    for world in [World::new(), World::ordinary_user()] {
        let proof = world.oqx().args(["probe", "--format", "json"]).run().exits(0).json();
        assert_eq!(in_state(&proof, "proven")[..6], EVERYWHERE);
        let table = world.oqx().arg("probe").run().exits(0).says("guarantee is proven").stdout;
        for evidence in proof["guarantees"].as_array().unwrap() {
            let tried = evidence["canaries"].as_array().unwrap().iter().map(|it| &it["tried"]);
            for text in tried.chain([&evidence["guarantee"]]) {
                assert!(table.contains(text.as_str().unwrap()), "no {text} in\n{table}");
            }
        }
        assert_eq!(fs::read_dir(world.path("tmp")).unwrap().count(), 0, "the probe left files");
    }
}

#[test]
fn the_report_is_there_when_the_command_starts() {
    let world = World::new().with_tools(&["cat"]);
    let arguments = ["run", "--read", ".", "--report", "proof.json", "--", "cat", "proof.json"];
    let proof = world.oqx().args(arguments).run().exits(0).json();
    assert_eq!(proof["version"], 1);
    assert_eq!(in_state(&proof, "proven")[..6], EVERYWHERE);
}

#[test]
fn bad_settings_stop_the_probe_and_the_command() {
    let world = World::new();
    world.settings("waive = ['everything']");
    world.oqx().arg("probe").run().exits(1).says("is not a guarantee");
    world.oqx().args(["run", "--", "git", "version"]).run().exits(125).says("is not a guarantee");
}
