//! The proof as `oqx probe` and `oqx run --report` give it.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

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
fn a_grant_that_cannot_be_read_inside_refuses_the_launch() {
    let world = World::new();
    let file = world.write("repo/file", "content");
    let run = || world.oqx().args(["run", "--read", "file", "--", "git", "version"]).run();
    run().exits(0);
    fs::set_permissions(&file, Permissions::from_mode(0o000)).unwrap();
    run().exits(125).says("read what is granted");
}

#[test]
fn bad_settings_stop_the_probe_and_the_command() {
    let world = World::new();
    world.settings("waive = ['everything']");
    world.oqx().arg("probe").run().exits(1).says("is not a guarantee");
    world.oqx().args(["run", "--", "git", "version"]).run().exits(125).says("is not a guarantee");
}

fn sources(path: &Path) -> String {
    match fs::read_dir(path) {
        Ok(entries) => entries.map(|entry| sources(&entry.unwrap().path())).collect(),
        Err(_) if path.extension().is_some_and(|it| it == "rs") => {
            fs::read_to_string(path).unwrap()
        }
        Err(_) => String::new(),
    }
}

#[test]
fn every_test_that_the_page_of_past_holes_names_exists() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let code =
        ["policy", "probes", "supervisor", "tests"].map(|it| sources(&root.join(it))).concat();
    let page = fs::read_to_string(root.join("docs/past-holes.md")).unwrap();
    let last_cells = page.lines().filter_map(|row| row.strip_suffix('|')?.rsplit('|').next());
    let names: Vec<_> = last_cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).collect();
    assert!(!names.is_empty());
    for name in names {
        assert!(code.contains(&format!("fn {name}(")), "{name}");
    }
}
