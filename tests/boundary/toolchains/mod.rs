//! Toolchains under `oqx run`, started by a shell or by `make` and never by oqx itself.

mod limits;
mod real;

use std::env::join_paths;
use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use crate::support::{Outcome, Run, World};

/// The values of `OQX_NAMESPACES`: with whatever the host adds, and the base layer alone.
const LAYERS: [&str; 2] = ["", "off"];

/// A world with these folders, from its root, at the front of `PATH`, and the system's at its end.
fn world_with(folders: &[&Path]) -> World {
    let world = World::new().with_tools(&["sh", "make"]);
    let last = ["bin", "/usr/bin", "/bin"].map(Path::new);
    let path = join_paths(folders.iter().chain(&last).map(|it| world.path(it))).unwrap();
    world.with_env("PATH", path)
}

fn bare(world: &World, script: &str) -> Outcome {
    world.command("sh").args(["-ec", script]).run()
}

fn inside(world: &World, layer: &str, flags: &[&str], script: &str) -> Outcome {
    let mut oqx = world.oqx();
    if !layer.is_empty() {
        oqx.env("OQX_NAMESPACES", layer);
    }
    oqx.arg("run").args(flags).args(["--", "sh", "-ec", script]).run()
}

/// `script` prints `text` in each layer. If it then fails for a reason of its own, no hint is given.
#[track_caller]
fn works(world: &World, script: &str, text: &str) {
    for layer in LAYERS {
        let outcome = inside(world, layer, &["--write", "."], &format!("{script}\nexit 42"));
        let outcome = outcome.exits(42).says(text);
        assert!(!outcome.mentions("oqx:"), "{layer}: {}", outcome.stderr);
    }
}

fn executable(world: &World, name: &str, content: &str) -> PathBuf {
    let path = world.write(name, content);
    fs::set_permissions(&path, Permissions::from_mode(0o755)).unwrap();
    path
}

fn link(world: &World, name: &str, target: impl AsRef<Path>) {
    fs::create_dir_all(world.path(name).parent().unwrap()).unwrap();
    symlink(target, world.path(name)).unwrap();
}
