//! What oqx does on hosts that lack something: it holds, or it refuses with the cause and the cure.

use std::fs;
use std::process::Command;

use serde_json::Value;

use super::setting::Setting;
use super::stage::Stage;
use crate::boundary::proof::in_state;
use crate::support::{Model, Outcome, Run, World};

const REQUIRED: [&str; 7] = ["read", "write", "network", "ipc", "process", "inherit", "lifetime"];

fn probe(mut oqx: Command) -> Outcome {
    oqx.args(["probe", "--format", "json"]).run()
}

/// Asserts that `oqx run` starts nothing, and gives what it said.
#[track_caller]
fn refused(stage: &Stage, mut run: Command) -> Outcome {
    let marker = stage.new_folder("work").join("started");
    let outcome = run.args(["/bin/sh", "-c", ": >$0"]).arg(&marker).run().exits(125);
    assert!(!marker.exists(), "{outcome:?}");
    outcome
}

#[test]
fn each_setting_is_proven_with_the_layers_that_it_allows() {
    for stage in Stage::for_each_user() {
        for setting in Setting::all() {
            let outcome = probe(stage.oqx(setting));
            let context = format!("{}: {}", stage.describe(setting), outcome.stdout);
            let mut expected = REQUIRED.to_vec();
            expected.extend(setting.has_namespaces().then_some("hide"));
            expected.extend(setting.has_broker().then_some("trace"));
            let proof = outcome.json();
            assert_eq!(in_state(&proof, "proven"), expected, "{context}");
            assert_eq!(proof["landlock_abi"], setting.abi, "{context}");
            outcome.exits(0);
        }
    }
}

#[test]
fn namespaces_that_fail_part_way_leave_the_base_layer() {
    for stage in Stage::for_each_user() {
        let proof = probe(stage.oqx(Setting::on(&["no-chroot"]))).exits(0).json();
        assert_eq!(in_state(&proof, "unproven"), ["hide"]);
    }
}

#[test]
fn a_host_that_cannot_hold_the_boundary_is_refused_with_its_own_cause() {
    let stage = Stage::ordinary_user();
    let cases = [
        (Setting::on(&["landlock-not-built"]), "Landlock"),
        (Setting::on(&["landlock-not-enabled"]), "lsm="),
        (Setting::on(&["ruleset-refused"]), "Invalid argument"),
        (Setting::on(&["too-many-layers"]), "outside any sandbox"),
        (Setting::on(&["container", "no-listener"]), "namespaces"),
        (Setting { abi: 0, ..Setting::layered() }, "OQX_LANDLOCK_ABI"),
        (Setting { abi: 1, ..Setting::layered() }, "ABI"),
    ];
    let mut messages = Vec::new();
    for (setting, cause) in cases {
        let message = refused(&stage, stage.run(setting, &[])).says(cause).says("Cure").stderr;
        assert!(!messages.contains(&message), "two causes share the message {message}");
        messages.push(message);
        stage.oqx(setting).arg("probe").run().exits(1).says(cause);
    }
}

#[test]
fn a_step_of_the_launch_that_fails_stops_it_and_is_named() {
    let stage = Stage::ordinary_user();
    for (host, cause) in [(&["no-seccomp"], "seccomp"), (&["offline-sandbox"], "another sandbox")] {
        refused(&stage, stage.run(Setting::on(host), &[])).says(cause);
        stage.oqx(Setting::on(host)).arg("probe").run().exits(1).says(cause);
    }
}

#[test]
fn a_run_inside_another_run_is_refused() {
    let stage = Stage::ordinary_user();
    for setting in Setting::both_layers() {
        let mut outer = stage.run(setting, &[]);
        outer.args(["oqx", "run", "--write", "../work", "--"]);
        refused(&stage, outer).says("another sandbox");
    }
}

#[test]
fn a_run_inside_the_real_codexs_sandbox_is_refused() {
    let model = Model::start([]);
    let stage = Stage::new(World::new().with_codex(&model));
    let writable = format!("sandbox_workspace_write.writable_roots=[{:?}]", stage.world.root());
    let inside = || {
        let mut codex = stage.world.command("codex");
        codex.args(["-c", "sandbox_mode='workspace-write'", "-c", &writable, "sandbox", "--"]);
        codex
    };
    inside().args(["/bin/sh", "-c", ": >../work/control"]).run().exits(0);
    let mut nested = inside();
    nested.args(["oqx", "run", "--write", "../work", "--"]);
    refused(&stage, nested).says("another sandbox");
}

#[test]
fn a_mechanism_that_reports_success_and_does_nothing_is_caught() {
    let stage = Stage::root();
    for (host, guarantee) in [
        (&["hollow-landlock"], "read"),
        (&["hollow-seccomp"], "process"),
        (&["hollow-capset"], "process"),
    ] {
        let setting = Setting { host, ..Setting::base() };
        let proof = probe(stage.oqx(setting)).exits(1).json();
        assert!(in_state(&proof, "unproven").contains(&guarantee), "{host:?}: {proof:#}");
        refused(&stage, stage.run(setting, &[]));
    }
}

/// Only a debug build has the switch.
#[cfg(debug_assertions)]
#[test]
fn the_probe_fails_for_each_mechanism_that_is_taken_away() {
    let stage = Stage::root();
    for (mechanism, guarantee) in [
        ("landlock", "read"),
        ("seccomp", "network"),
        ("capabilities", "process"),
        ("broker", "network"),
        ("keeper", "lifetime"),
        ("environment", "inherit"),
        ("descriptors", "inherit"),
        ("streams", "write"),
    ] {
        let sabotaged = |mut oqx: Command| {
            oqx.env("OQX_SABOTAGE", mechanism);
            oqx
        };
        let proof = probe(sabotaged(stage.oqx(Setting::base()))).exits(1).json();
        assert!(in_state(&proof, "unproven").contains(&guarantee), "{mechanism}: {proof:#}");
        refused(&stage, sabotaged(stage.run(Setting::base(), &[]))).says(guarantee);
    }
}

#[test]
fn only_a_waiver_of_every_missing_guarantee_starts_the_run_and_it_is_shown() {
    let stage = Stage::ordinary_user();
    let setting = Setting::on(&["container", "no-listener"]);
    let report = stage.world.path("proof.json");
    let run = || stage.run(setting, &["--report", report.to_str().unwrap()]);
    let proof = || serde_json::from_slice::<Value>(&fs::read(&report).unwrap()).unwrap();

    refused(&stage, run());
    let unproven = proof();
    let mut missing = in_state(&unproven, "unproven");
    missing.retain(|name| REQUIRED.contains(name));
    stage.world.settings(&format!("waive = {:?}", [&missing[1..], &["read"]].concat()));
    refused(&stage, run()).says(missing[0]);

    stage.world.settings(&format!("waive = {missing:?}"));
    run().args(["/bin/sh", "-c", "echo started"]).run().exits(0).says("started").says("waive");
    for evidence in proof()["guarantees"].as_array().unwrap() {
        assert_eq!(evidence["waived"], missing.contains(&evidence["guarantee"].as_str().unwrap()));
    }
}
