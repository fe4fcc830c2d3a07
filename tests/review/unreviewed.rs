//! Lines that cannot be checked count against a change, also where no reviewer starts.

use super::{change, ending, review};
use crate::support::{Run, World};

#[test]
fn a_file_that_the_change_itself_withholds_is_neither_scanned_nor_overlooked() {
    let world = World::new();
    change(&world);
    let scan = || world.oqx().args(["scan", "--uncommitted", "--format", "json"]).run();
    scan().exits(0);
    world.repo().write(".oqx.toml", "withhold = ['app.py']");
    assert_eq!(ending(&scan().exits(2).says("app.py").json()), ("incomplete", "uncovered"));

    let report = review(&world).run().exits(2).json();
    assert_eq!(report["verdict"], "unavailable");
    assert_eq!(report["reasons"].as_array().unwrap().last().unwrap()["code"], "uncovered");
}

#[test]
fn a_change_past_the_size_limit_is_blamed_for_it() {
    let world = World::new();
    change(&world);
    for file in ["a", "b"] {
        world.repo().write(file, format!("{}\n", "word ".repeat(200)).repeat(5_200));
    }
    let report = review(&world).run().exits(2).json();
    assert_eq!(ending(&report), ("unavailable", "no-reviewer"));
    let last = report["reasons"].as_array().unwrap().last().unwrap();
    assert_eq!((&last["code"], &last["caused_by_change"]), (&"too-large".into(), &true.into()));
}
