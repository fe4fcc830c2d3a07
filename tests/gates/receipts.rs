//! What counts as a receipt.

use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use super::pushes::BLOCKING;
use super::*;
use crate::ledger::records::issued;

fn is_cached(world: &World, more: &str) -> bool {
    oqx(world, format!("review --format json {more}").trim()).json()["cached"] == true
}

fn put(path: &Path, text: &str, mode: u32) {
    _ = fs::remove_file(path);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
    fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
}

#[test]
fn the_same_review_is_not_paid_for_twice() {
    let world = published("");
    world.repo().write("app.py", DEFECT);
    assert!(!is_cached(&world, ""));
    world.repo().commit("Change");
    assert!(is_cached(&world, ""));
    oqx(&world, "review --block-on high").exits(1);
    for other in ["--no-cache", "--focus speed", "--model other", "--path app.py"] {
        assert!(!is_cached(&world, other), "{other}");
    }
}

/// The one record in a folder of the ledger. All else is removed, so that it alone vouches.
fn only_record(world: &World, kind: &str) -> PathBuf {
    let is_other = |it: &PathBuf| it.is_dir() && !it.ends_with(kind) && !it.ends_with("companies");
    let others = stored(world, "ledger").into_iter().filter(is_other);
    others.for_each(|folder| fs::remove_dir_all(folder).unwrap());
    let [key] = &stored(world, &format!("ledger/{kind}"))[..] else { panic!("not one key") };
    fs::read_dir(key).unwrap().next().unwrap().unwrap().path()
}

#[test]
fn a_damaged_expired_or_foreign_record_is_no_record() {
    for kind in ["covers", "receipts"] {
        let world = published(BLOCKING);
        world.repo().write("app.py", SOUND).commit("Change");
        oqx(&world, "review").exits(0);
        only_a_sound_record_counts(&world, &only_record(&world, kind));
    }
}

fn only_a_sound_record_counts(world: &World, path: &Path) {
    let sound = fs::read_to_string(path).unwrap();
    let pushes = || git(world, "push --dry-run").status.success();
    for (what, text, mode) in [
        ("empty", String::new(), 0o400),
        ("cut short", sound[..sound.len() / 2].to_owned(), 0o400),
        ("altered", sound.replace("script", "scrypt"), 0o400),
        ("from a later release", sound.replacen("\"version\":1", "\"version\":2", 1), 0o400),
        ("expired", issued(&sound, 31), 0o400),
        ("from the future", issued(&sound, -1), 0o400),
        ("checked out by git", sound.clone(), 0o644),
        ("checked out under a strict umask", sound.clone(), 0o600),
    ] {
        put(path, &text, mode);
        assert!(!pushes(), "{what}");
    }
    put(&world.path("elsewhere"), &sound, 0o400);
    fs::remove_file(path).unwrap();
    symlink(world.path("elsewhere"), path).unwrap();
    assert!(!pushes());
    put(path, &issued(&sound, 29), 0o400);
    assert!(pushes() && is_cached(world, ""));
}

#[test]
fn a_record_under_another_contents_name_does_not_cover_it() {
    for kind in ["covers", "receipts"] {
        let world = published(BLOCKING);
        world.repo().write("app.py", SOUND);
        oqx(&world, "review").exits(0);
        let passed = world.path("passed");
        fs::rename(only_record(&world, kind), &passed).unwrap();
        fs::remove_dir_all(world.path("home/.local/state/oqx/ledger")).unwrap();
        world.repo().write("app.py", DEFECT).commit("Change");
        oqx(&world, "review").exits(1);
        fs::rename(passed, only_record(&world, kind)).unwrap();
        git(&world, "push").exits(1).says("no review covers");
    }
}

/// The stored files are in the first release's format. Never make them anew.
#[test]
fn a_version_1_receipt_and_dismissal_still_open() {
    let world = published(BLOCKING);
    world.repo().write("app.py", DEFECT).commit("Change");
    let store = |folder: &str, text: &str, name_at: &str| {
        let stored: Value = serde_json::from_str(text).unwrap();
        let name = format!("{}.json", stored.pointer(name_at).unwrap().as_str().unwrap());
        put(&world.path("home/.local/state/oqx").join(folder).join(name), &issued(text, 0), 0o400);
    };
    store("receipts", include_str!("receipt-v1.json"), "/record/change/after");
    git(&world, "push").exits(1).says(TITLE);
    store("dismissals", include_str!("dismissal-v1.json"), "/record/id");
    git(&world, "push --dry-run").exits(0).says("was dismissed");
    oqx(&world, "dismiss --undo 1952e5c4e97870641e6b").exits(0);
    git(&world, "push").exits(1).says(TITLE);

    store("dismissals", include_str!("dismissal-v1.json"), "/record/id");
    always_answers(&world, &answer("critical", TITLE));
    oqx(&world, "review --no-cache").exits(1).says("dismiss it again");
}
