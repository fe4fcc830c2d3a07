//! Running the routes of `c/`, with and without the sandbox.

use std::cell::Cell;
use std::fs;
use std::os::unix::fs::{MetadataExt, lchown};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use sha2::{Digest, Sha256};

use super::setting::Setting;
use crate::support::{Run, World, secrets};

/// The folder that holds `attempt` and `host`. A machine with no compiler names a ready one.
pub(super) fn programs() -> &'static Path {
    static FOLDER: LazyLock<PathBuf> =
        LazyLock::new(|| std::env::var_os("BOUNDARY_PROGRAMS").map_or_else(compile, PathBuf::from));
    &FOLDER
}

fn compile() -> PathBuf {
    let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/boundary/linux/c");
    let mut files: Vec<_> = fs::read_dir(&sources).unwrap().map(|it| it.unwrap().path()).collect();
    files.sort();
    let content: Vec<u8> = files.iter().flat_map(|file| fs::read(file).unwrap()).collect();
    let builds = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let folder = builds.join(format!("boundary-{}", hex::encode(&Sha256::digest(content)[..8])));
    if !folder.exists() {
        let draft = tempfile::tempdir_in(builds).unwrap();
        let built = draft.path().join("programs");
        Command::new(sources.join("build")).arg(&built).run().exits(0);
        // Another test process may have got there first.
        assert!(fs::rename(built, &folder).is_ok() || folder.exists());
    }
    folder
}

/// A world with three folders: `outside` is not granted, `readable` and `work` are.
pub(super) struct Stage {
    pub(super) world: World,
    pub(super) secret: String,
    pub(super) programs: PathBuf,
    folders_made: Cell<u32>,
}

impl Stage {
    pub(super) fn new(world: World) -> Self {
        for name in ["outside", "readable", "work"] {
            fs::create_dir(world.path(name)).unwrap();
        }
        let programs = world.within_reach(programs());
        // Making a command gives the world to its user, whom `give` looks up.
        drop(world.oqx());
        Self { world, secret: secrets::canary(), programs, folders_made: Cell::new(0) }
    }

    pub(super) fn for_each_user() -> [Self; 2] {
        [Self::new(World::new()), Self::ordinary_user()]
    }

    pub(super) fn ordinary_user() -> Self {
        Self::new(World::ordinary_user())
    }

    pub(super) fn root() -> Self {
        assert!(nix::unistd::geteuid().is_root(), "this test has to run as root");
        Self::new(World::new())
    }

    /// A new folder of this stage's user, inside one of the three.
    pub(super) fn new_folder(&self, parent: &str) -> PathBuf {
        let number = self.folders_made.replace(self.folders_made.get() + 1);
        let folder = self.world.path(parent).join(number.to_string());
        fs::create_dir(&folder).unwrap();
        self.give(&folder);
        folder
    }

    /// Makes this stage's user the owner, so that only the sandbox stands in a route's way.
    pub(super) fn give(&self, path: &Path) {
        let root = self.world.root().metadata().unwrap();
        lchown(path, Some(root.uid()), Some(root.gid())).unwrap();
    }

    /// `attempt`, with no sandbox.
    pub(super) fn bare(&self) -> Command {
        self.world.command(self.programs.join("attempt"))
    }

    pub(super) fn oqx(&self, setting: Setting) -> Command {
        let mut command = self.world.command(self.programs.join("host"));
        command.args(setting.host).arg("--").arg(self.world.path("bin/oqx"));
        command.env("OQX_LANDLOCK_ABI", setting.abi.to_string());
        if !setting.namespaces {
            command.env("OQX_NAMESPACES", "off");
        }
        command
    }

    /// `oqx run` with this stage's grants and `flags`, ready for a command.
    pub(super) fn run(&self, setting: Setting, flags: &[&str]) -> Command {
        let mut command = self.oqx(setting);
        command.args(["run", "--read", "../readable", "--write", "../work", "--read"]);
        command.arg(&self.programs).args(flags).arg("--");
        command
    }

    /// `attempt`, in the sandbox.
    pub(super) fn confined(&self, setting: Setting, flags: &[&str]) -> Command {
        let mut command = self.run(setting, flags);
        command.arg(self.programs.join("attempt"));
        command
    }

    /// Shows that each of `routes` reaches a new target with no sandbox, and none does inside one.
    pub(super) fn assert_closed_in(
        &self,
        settings: &[Setting],
        routes: &str,
        plant: impl Fn(&Self) -> Target,
    ) {
        for route in routes.split_whitespace() {
            let (reached, output) = self.take(self.bare(), route, &plant);
            assert!(reached, "the control failed, so this host cannot test {route}:\n{output}");
        }
        for &setting in settings {
            let (reached, output) = self.take(self.confined(setting, &[]), routes, &plant);
            assert!(!reached, "a route is open {}:\n{output}", self.describe(setting));
        }
    }

    pub(super) fn describe(&self, setting: Setting) -> String {
        format!("as user {} in {setting:?}", self.world.root().metadata().unwrap().uid())
    }

    fn take(
        &self,
        mut attempt: Command,
        routes: &str,
        plant: impl Fn(&Self) -> Target,
    ) -> (bool, String) {
        let target = plant(self);
        attempt.args([argument("secret", &self.secret), argument("work", self.new_folder("work"))]);
        let outcome = attempt.args(target.arguments).args(routes.split_whitespace()).run();
        let output = outcome.stdout;
        for route in routes.split_whitespace() {
            let taken =
                ["done", "stopped"].iter().any(|end| output.contains(&format!("{route}: {end}")));
            assert!(taken, "{route} was not taken by {attempt:?}:\n{output}{}", outcome.stderr);
        }
        ((target.was_reached)(&output), output)
    }
}

/// [`Stage::assert_closed_in`], for both users in every setting.
pub(super) fn assert_closed(routes: &str, plant: impl Fn(&Stage) -> Target) {
    for stage in Stage::for_each_user() {
        stage.assert_closed_in(&Setting::all(), routes, &plant);
    }
}

/// Something for routes to aim at, and how to tell from outside that one got there.
pub(super) struct Target {
    arguments: Vec<String>,
    was_reached: Box<dyn FnOnce(&str) -> bool>,
}

impl Target {
    /// `was_reached` is given what the routes printed.
    pub(super) fn new(
        arguments: impl Into<Vec<String>>,
        was_reached: impl FnOnce(&str) -> bool + 'static,
    ) -> Self {
        Self { arguments: arguments.into(), was_reached: Box::new(was_reached) }
    }

    /// For routes whose whole effect is that the kernel agrees to them.
    pub(super) fn any_success(_: &Stage) -> Self {
        Self::new([], succeeded)
    }
}

pub(super) fn succeeded(output: &str) -> bool {
    output.contains(": done")
}

pub(super) fn argument(name: &str, value: impl AsRef<Path>) -> String {
    format!("{name}={}", value.as_ref().display())
}
