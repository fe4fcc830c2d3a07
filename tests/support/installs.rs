//! Real programs that are installed into the build folder on first use.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use oqx_snapshot::ContentId;

use super::Run;

/// The folder that `script`, a path under `tests/`, has filled. A changed script gets a new one.
pub(crate) fn installed_by(script: &str, name: &str) -> PathBuf {
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests").join(script);
    let pins = ContentId::of(&fs::read(&script).unwrap()).to_string();
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("agents/{name}-{pins:.8}"));
    fs::create_dir_all(&folder).unwrap();
    let lock = File::create(folder.join("lock")).unwrap();
    lock.lock().unwrap();
    if !folder.join("installed").exists() {
        let done = Command::new(script).arg(&folder).output().unwrap();
        let complaint = String::from_utf8_lossy(&done.stderr);
        let needs = "these tests need micromamba, Python's venv and npm to install the";
        assert!(done.status.success(), "{needs} {name}:\n{complaint}");
        File::create(folder.join("installed")).unwrap();
    }
    folder
}

/// A folder for `PYTHONPATH` with these pinned packages, which are installed on first use.
pub(crate) fn python_packages(name: &str, pins: &[&str]) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    let marker = folder.join(pins.join(","));
    if !marker.exists() {
        let mut pip = Command::new("/usr/bin/python3");
        pip.args(["-m", "pip", "install", "--upgrade", "--target"]).arg(&folder).args(pins);
        pip.run().exits(0);
        File::create(marker).unwrap();
    }
    folder
}
