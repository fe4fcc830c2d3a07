//! Real programs that are installed into the build folder on first use.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use oqx_snapshot::ContentId;

use super::Run;

/// The folder of this name, which `fill` fills the first time. Tests that come meanwhile wait.
pub(crate) fn filled_once(name: &str, fill: impl FnOnce(&Path)) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("agents").join(name);
    fs::create_dir_all(&folder).unwrap();
    let lock = File::create(folder.join("lock")).unwrap();
    lock.lock().unwrap();
    let marker = folder.join("installed");
    if !marker.exists() {
        fill(&folder);
        File::create(marker).unwrap();
    }
    folder
}

/// The folder that `script`, a path under `tests/`, has filled. A changed script gets a new one.
pub(crate) fn installed_by(script: &str, name: &str) -> PathBuf {
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests").join(script);
    let pins = ContentId::of(&fs::read(&script).unwrap()).to_string();
    filled_once(&format!("{name}-{pins:.8}"), |folder| {
        let done = Command::new(&script).arg(folder).output().unwrap();
        let complaint = String::from_utf8_lossy(&done.stderr);
        let needs = "these tests need micromamba, Python's venv and npm to install the";
        assert!(done.status.success(), "{needs} {name}:\n{complaint}");
    })
}

/// A folder for `PYTHONPATH` with these pinned packages. Other pins get a new one.
pub(crate) fn python_packages(name: &str, pins: &[&str]) -> PathBuf {
    let version = ContentId::of(pins.join(",").as_bytes()).to_string();
    filled_once(&format!("{name}-{version:.8}"), |folder| {
        let mut pip = Command::new("/usr/bin/python3");
        pip.args(["-m", "pip", "install", "--upgrade", "--target"]).arg(folder).args(pins);
        pip.run().exits(0);
    })
}
