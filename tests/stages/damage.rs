//! Records that a crash, a disk or a careless tool has spoilt.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use super::{CLEAN, NO_HITS, REVIEW, SOUND, STATE, Site};

#[derive(Clone, Copy, Debug)]
enum Damage {
    Emptied,
    Halved,
    /// Sparse, so it takes no room.
    Vast,
}

impl Damage {
    fn apply(self, path: &Path) {
        let file = File::options().write(true).open(path).unwrap();
        let length = match self {
            Self::Emptied => 0,
            Self::Halved => file.metadata().unwrap().len() / 2,
            Self::Vast => 64 << 30,
        };
        file.set_len(length).unwrap();
    }
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}

fn files(path: &Path) -> Vec<PathBuf> {
    if !path.is_dir() {
        return vec![path.to_owned()];
    }
    entries(path).iter().flat_map(|entry| files(entry)).collect()
}

/// Spoils each kind of record in turn, starting each time from the state as it is now.
fn with_each_kind_spoilt(site: &Site, check: impl Fn(&str)) {
    let state = site.world.path(STATE);
    site.shell(&format!("/bin/cp -a ../{STATE} ../sound")).exits(0);
    let mut kinds = [entries(&state), entries(&state.join("ledger"))].concat();
    kinds.retain(|kind| !kind.ends_with("ledger") && !files(kind).is_empty());
    assert!(kinds.len() > 5, "{kinds:?}");
    for kind in kinds {
        for damage in [Damage::Emptied, Damage::Halved, Damage::Vast] {
            files(&kind).iter().for_each(|file| damage.apply(file));
            check(&format!("{}, {damage:?}", kind.display()));
            site.shell(&format!("/bin/rm -r ../{STATE}; /bin/cp -a ../sound ../{STATE}")).exits(0);
        }
    }
}

#[test]
fn no_spoilt_record_crashes_a_command_or_lets_a_blocked_change_pass() {
    let site = Site::with_defect();
    site.shell("oqx init --git --yes && oqx review --agent").exits(0);
    let run = site.shell(REVIEW).exits(1).json()["run"].as_str().unwrap().to_owned();
    site.cast(CLEAN, CLEAN, NO_HITS);
    site.world.write("answer.json", r#"{"summary": "Sound.", "findings": []}"#);
    let (show, export) =
        (format!("oqx runs show {run}"), format!("oqx runs export {run} -o /dev/null"));
    with_each_kind_spoilt(&site, |case| {
        for line in ["oqx findings", "oqx runs list", &show, &export] {
            let outcome = site.shell(line);
            assert!(matches!(outcome.status.code(), Some(0..=2)), "{case}, {line}: {outcome:?}");
            assert!(!outcome.mentions("out of memory"), "{case}, {line}: {outcome:?}");
        }
        for line in ["git push origin work", "oqx review --finalize ../answer.json", REVIEW] {
            let outcome = site.shell(line);
            assert!(matches!(outcome.status.code(), Some(1 | 2)), "{case}, {line}: {outcome:?}");
        }
    });
}

#[test]
fn a_sound_change_passes_again_whatever_record_is_spoilt() {
    let site = Site::with_commit(SOUND);
    site.shell("oqx review --agent").exits(0);
    site.shell(REVIEW).exits(0);
    with_each_kind_spoilt(&site, |case| {
        let outcome = site.shell(&format!("{REVIEW} && oqx attest --key ../key"));
        assert!(outcome.status.success(), "{case}: {outcome:?}");
    });
}
