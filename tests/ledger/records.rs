//! What the ledger's files hold, and what damage and age do to them.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::findings::blocked;
use super::scripted::{Desk, functions};
use crate::support::secrets;

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

fn put(path: &Path, text: &str) {
    _ = fs::remove_file(path);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
    fs::set_permissions(path, fs::Permissions::from_mode(0o400)).unwrap();
}

/// A stored record, as if it had been made that long ago.
pub(crate) fn issued(text: &str, days_ago: i64) -> String {
    let old = serde_json::from_str::<Value>(text).unwrap()["issued"].to_string();
    let new = Timestamp::now() - SignedDuration::from_hours(24 * days_ago);
    text.replacen(&old, &json!(new).to_string(), 1)
}

#[test]
fn no_record_holds_a_secret_and_a_new_pattern_hides_what_one_does_hold() {
    let desk = Desk::with(&[("app.py", "pass\n")]);
    let token = secrets::github_token();
    let text = format!("{}host = 'corp-intranet'\ntoken = '{token}'\n", functions("job", 0..5));
    desk.repo.write("job.py", text);
    desk.review("", 1);
    let read = |path: &PathBuf| fs::read_to_string(path).unwrap();
    let stored: String = files_under(&desk.state("ledger")).iter().map(read).collect();
    assert!(stored.contains("corp-intranet") && !stored.contains(&token));
    desk.repo.write(".oqx.toml", "secret_patterns = ['corp-[a-z]+']");
    desk.repo.write("job.py", functions("job", 0..5));
    let review = desk.review("", 0);
    assert!(review.briefs[0].contains("-host = ") && !review.briefs[0].contains("corp-intranet"));
}

#[test]
fn damage_to_any_one_kind_of_record_loses_no_finding() {
    for kind in ["covers", "edits", "sightings", "index", "receipts"] {
        let (desk, _) = blocked();
        let records = files_under(&desk.state("ledger").join(kind));
        assert!(!records.is_empty(), "{kind}");
        for path in records {
            match kind {
                "index" => fs::remove_file(path).unwrap(),
                _ => put(
                    &path,
                    &fs::read_to_string(&path)
                        .unwrap()
                        .replace("critical", "low")
                        .replace("app", "x"),
                ),
            }
        }
        desk.edit("app.py", "def app_0", "\ndef app_0");
        desk.review("", 1);
    }
}

#[test]
fn reviews_expire_and_findings_do_not() {
    let (desk, _) = blocked();
    let records = files_under(&desk.state("ledger"));
    for path in records.iter().filter(|path| path.extension().is_some()) {
        put(path, &issued(&fs::read_to_string(path).unwrap(), 400));
    }
    assert_eq!(desk.review("", 1).signed().len(), 2);
}

/// Leaves nothing of the reviews so far but one receipt, as the first release would have stored it.
fn as_first_release(desk: &Desk, edit: impl FnOnce(&mut Value)) {
    let path = files_under(&desk.state("ledger/receipts")).remove(0);
    let mut receipt: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    let report = &mut receipt["record"];
    for field in ["units", "stamps", "carried_lines", "carried_files", "sent_files", "agents"] {
        report["coverage"].as_object_mut().unwrap().remove(field);
    }
    for finding in report["findings"].as_array_mut().unwrap() {
        finding
            .as_object_mut()
            .unwrap()
            .retain(|it, _| !["site", "state", "aliases"].contains(&&it[..]));
    }
    edit(report);
    receipt["sha256"] = hex::encode(Sha256::digest(receipt["record"].to_string())).into();
    fs::remove_dir_all(desk.state("ledger")).unwrap();
    put(&desk.state("receipts").join(path.file_name().unwrap()), &receipt.to_string());
}

#[test]
fn a_receipt_of_the_first_release_counts_and_its_finding_then_stays_open() {
    let (desk, id) = blocked();
    as_first_release(&desk, |_| {});
    desk.review("", 1).was_free();
    desk.edit("app.py", "def app_0", "\ndef app_0");
    assert_eq!(desk.review("", 1).report["findings"][0]["id"], id);
}

#[test]
fn such_a_receipt_excuses_no_program_and_no_file_that_it_only_listed() {
    let desk = Desk::with(&[("app.py", "pass\n")]);
    desk.repo
        .write("tool", fs::read("/bin/true").unwrap())
        .write("app.py", "run()\n")
        .write("b.py", "b()\n");
    desk.review("", 1);
    as_first_release(&desk, |report| {
        (report["findings"], report["verdict"]) = (json!([]), "passed".into());
        let listed = report["coverage"]["listed"].as_array_mut().unwrap();
        listed.push(json!({"path": "b.py", "code": "lockfile", "reason": "listed"}));
    });
    let review = desk.review("", 1);
    assert_eq!(review.signed(), ["+b()"]);
    assert_eq!(review.report["findings"][0]["source"], "not-shown");
}
