//! The start of an executable file: whatever it names, no grant covers the home folder.

#![no_main]

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::sync::LazyLock;

use libfuzzer_sys::fuzz_target;
use oqx_sandbox::Program;
use tempfile::TempDir;

static FOLDER: LazyLock<TempDir> = LazyLock::new(|| TempDir::new().unwrap());

fuzz_target!(|input: &[u8]| {
    let path = FOLDER.path().join("program");
    fs::write(&path, input).unwrap();
    fs::set_permissions(&path, Permissions::from_mode(0o700)).unwrap();

    let Ok(program) = Program::locate(&path, "/usr/bin:/bin") else { return };
    assert_eq!(program.path(), path);
    let home = std::env::home_dir().unwrap().canonicalize().unwrap();
    for need in program.needs() {
        assert!(need.is_absolute(), "{need:?}");
        assert!(!home.starts_with(need.canonicalize().unwrap()), "{need:?}");
    }
});
