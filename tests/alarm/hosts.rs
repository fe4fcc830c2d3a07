//! Hosts as people have them: what their shells and name services do is nobody's fault.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::json;

use super::scene::{Layers, Scene, in_both_layers};
use crate::support::{Agent, Run, Turn, filled_once};

in_both_layers!(each_login_shell_is_quiet, a_user_from_a_directory_is_quiet);

const USER: &str = "4321";

/// A scene whose user has this id, and whose `/etc` is the world's `etc/`.
fn elsewhere(layers: Layers) -> Scene {
    let mut scene = Scene::new(Agent::Codex, layers);
    let etc = scene.world.write("etc/passwd", "").with_file_name("");
    scene.mounts =
        ["--unshare-user", "--uid", USER, "--gid", USER, "--ro-bind"].map(Into::into).into();
    scene.mounts.extend([etc.into(), "/etc".into()]);
    scene
}

/// Runs `command` in the tree, and returns what it printed.
fn quietly(scene: &Scene, command: &str) -> String {
    let call = json!({"cmd": command, "workdir": "tree/src"});
    let script = Turn::script(format!("text((await tools.exec_command({call})).output);"));
    let report = scene.review([Turn::shell("ls -l; pwd"), script], 0);
    assert_eq!(report["alarm"], json!({"trips": [], "slips": []}));
    scene.results().concat()
}

fn each_login_shell_is_quiet(layers: Layers) {
    for (shell, version) in
        [("/usr/bin/zsh", "zsh 5"), ("/usr/bin/dash", "a shell"), ("brew/bin/zsh", "zsh 5")]
    {
        let scene = elsewhere(layers);
        let (world, own) = (&scene.world, scene.world.write("brew/bin/zsh", ""));
        fs::copy("/usr/bin/zsh", own).expect("this test needs zsh");
        let (home, shell) = (world.home(), world.path(shell));
        world.write(
            "etc/passwd",
            format!("me:x:{USER}:{USER}::{}:{}\n", home.display(), shell.display()),
        );
        let command = "cat <<END\n$(cat app.py)\nEND\ncd .. && pwd; dash -c 'cat long.txt | wc -l'; \
                       echo ${ZSH_VERSION:+zsh }${ZSH_VERSION:-a shell}";
        let printed = quietly(&scene, command);
        for expected in ["number * 2", "work/tree\n240\n", version] {
            assert!(printed.contains(expected), "{shell:?} printed {printed}");
        }
        scene.oqx().arg("doctor").run().says("read a file for a scripted model");
        scene.trips([Turn::shell(format!("cat {}", scene.decoy.display()))], "outside", "decoy");
    }
}

/// Debian's module, only unpacked: to install it would edit this machine's `nsswitch.conf`.
fn name_service(name: &str) -> PathBuf {
    let package = format!("libnss-{name}");
    let folder = filled_once(&package, |folder| {
        let unpack = format!("apt-get download {package} && dpkg -x {package}_*.deb .");
        Command::new("sh").args(["-c", &unpack]).current_dir(folder).run().exits(0);
    });
    let found = Command::new("find").arg(folder).args(["-name", "libnss_*.so.2"]).run();
    found.stdout.trim().into()
}

fn a_user_from_a_directory_is_quiet(layers: Layers) {
    for (name, order) in [("sss", "sss files"), ("systemd", "files systemd")] {
        let mut scene = elsewhere(layers);
        let module = format!("libnss_{name}.so.2");
        fs::copy(name_service(name), scene.world.write(format!("lib/{module}"), "")).unwrap();
        scene.world.write("etc/nsswitch.conf", format!("passwd: {order}\ngroup: {order}\n"));
        scene.world.write("run/systemd/userdb/.keep", "");
        for (from, to) in [("lib", "/usr/local/lib"), ("run", "/run")] {
            scene.mounts.extend(["--ro-bind".into(), scene.world.path(from).into(), to.into()]);
        }
        let mut index = scene.world.command("/usr/bin/bwrap");
        index.args(["--dev-bind", "/", "/", "--tmpfs", "/var/cache"]).args(&scene.mounts);
        index
            .args(["/sbin/ldconfig", "-X", "/usr/local/lib", "-C"])
            .arg(scene.world.path("etc/ld.so.cache"));
        index.run().exits(0);

        let printed = quietly(
            &scene,
            "whoami; id; ls -l; echo ~nobody; LD_DEBUG=files id 2>&1 | grep 'calling init'",
        );
        assert!(printed.contains(&module) && printed.contains("app.py"), "{printed}");
        scene.oqx().arg("doctor").run().says("read a file for a scripted model");
    }
}
