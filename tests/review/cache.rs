//! A receipt stands in for a review only while today's oqx agrees with it.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{answer, answering, review, scripted};
use crate::support::{Run, World, secrets};

/// Makes the one receipt read as an older oqx might have written it.
fn age_receipt(world: &World, edit: impl FnOnce(&mut Value)) {
    let mut receipts = fs::read_dir(world.path("home/.local/state/oqx/receipts")).unwrap();
    let path = receipts.next().unwrap().unwrap().path();
    let mut receipt: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    edit(&mut receipt["record"]);
    receipt["sha256"] = hex::encode(Sha256::digest(receipt["record"].to_string())).into();
    fs::remove_file(&path).unwrap();
    fs::write(&path, receipt.to_string()).unwrap();
    fs::set_permissions(&path, fs::Permissions::from_mode(0o400)).unwrap();
}

#[test]
fn a_secret_that_the_earlier_review_did_not_know_of_brings_a_new_review() {
    let world = scripted(&answering(&answer(&[])));
    world.repo().write("deploy.sh", secrets::github_token());
    let cached = || review(&world).arg("--block-on=high").run().exits(1).json()["cached"] == true;
    assert!(!cached());
    age_receipt(&world, |report| report["summary"] = "Older.".into());
    assert!(cached());
    age_receipt(&world, |report| report["findings"] = json!([]));
    assert!(!cached());
    assert!(cached());
}

#[test]
fn a_cached_report_names_its_run_only_while_that_is_kept() {
    let world = scripted(&answering(&answer(&[])));
    let run = || review(&world).run().exits(0).json()["run"].clone();
    let first = run();
    assert!(first.is_string() && run() == first);
    fs::remove_dir_all(world.path("home/.local/state/oqx/runs")).unwrap();
    assert_eq!(run(), Value::Null);
}
