//! Ordinary programs under `oqx run`.

use std::fs::{self, Permissions};
use std::io::BufReader;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};

use crate::support::http::{Request, Server, respond};
use crate::support::{Outcome, Run, World};

/// Both users, each with the base layer alone and with whatever the host adds to it.
fn worlds(tools: &[&str]) -> impl Iterator<Item = World> {
    let users: [fn() -> World; 2] = [World::new, World::ordinary_user];
    let both = |user: fn() -> World| [user(), user().with_env("OQX_NAMESPACES", "off")];
    users.into_iter().flat_map(both).map(|world| world.with_tools(&["sh"]).with_tools(tools))
}

fn shell(world: &World, flags: &[&str], script: &str) -> Outcome {
    world.oqx().arg("run").args(flags).args(["--", "sh", "-ec", script]).run()
}

fn executable(world: &World, name: &str, content: &str) -> std::path::PathBuf {
    let path = world.write(name, content);
    fs::set_permissions(&path, Permissions::from_mode(0o755)).unwrap();
    path
}

#[test]
fn a_shell_has_pipes_jobs_devices_and_temporary_files() {
    let script = r#"sleep 60 & kill $!; wait
        temporary=$(mktemp "$TMPDIR/XXXXXX"); head -c 5 /dev/urandom >"$temporary" 2>/dev/null
        mkdir -p "$HOME/closed/inner"; chmod 0 "$HOME/closed"
        echo kept >"$HOME/file"; cat "$HOME/file" | tr a-z A-Z; wc -c <"$temporary" | tr -d ' '"#;
    for world in worlds(&[]) {
        assert_eq!(shell(&world, &[], script).exits(0).stdout, "KEPT\n5\n");
        assert_eq!(fs::read_dir(world.path("tmp")).unwrap().count(), 0, "the run left files");
    }
}

#[test]
fn python_has_threads_child_processes_and_asyncio() {
    let script = "import asyncio, concurrent.futures as f, subprocess, tempfile, ssl
with tempfile.TemporaryDirectory(): pass
echo = lambda: subprocess.check_output(['echo', 'child'], text=True)
print(f.ThreadPoolExecutor().submit(echo).result().strip(), asyncio.run(asyncio.sleep(0, 'loop')))";
    for world in worlds(&["python3"]) {
        world.oqx().args(["run", "--", "python3", "-c", script]).run().exits(0).says("child loop");
    }
}

#[test]
fn node_has_files_and_child_processes() {
    let script = "const fs = require('fs/promises');
        fs.writeFile('out', require('child_process').execSync('echo child'))
          .then(() => fs.copyFile('out', 'copy'))";
    for world in worlds(&["node"]) {
        world.oqx().args(["run", "--write", ".", "--", "node", "-e", script]).run().exits(0);
        assert_eq!(fs::read_to_string(world.path("repo/copy")).unwrap(), "child\n");
    }
}

#[test]
fn chmod_touch_and_tar_work_in_a_writable_folder() {
    let script = "mkdir in out; echo 'echo ran' >in/tool; chmod +x in/tool; ln -s tool in/link
        TZ=UTC0 touch -t 200109090146.40 in/tool; tar -cf a.tar -C in .; tar -xf a.tar -C out
        cp -p out/tool copy; mv copy out/moved; out/link; ls -la out >/dev/null";
    for world in worlds(&[]) {
        let outcome = shell(&world, &["--write", "."], script).exits(0);
        assert_eq!((outcome.stdout.as_str(), outcome.stderr.as_str()), ("ran\n", ""));
        let moved = world.path("repo/out/moved").metadata().unwrap();
        assert_eq!((moved.mode() & 0o100, moved.mtime()), (0o100, 1_000_000_000));
    }
}

#[test]
fn git_commits_in_a_writable_folder() {
    let script = "git init -q; echo text >file; git add file
        git -c user.name=Test -c user.email=test@example.test commit -qm 'From inside'; git gc -q";
    for world in worlds(&[]) {
        shell(&world, &["--write", "."], script).exits(0);
        world.command("git").args(["log", "--format=%s"]).run().says("From inside");
    }
}

#[test]
fn curl_reaches_the_allowed_host_and_no_other() {
    let serve = |body: &'static str| {
        Server::start(move |mut client| {
            Request::read(&mut BufReader::new(&client))?;
            respond(&mut client, 200, &[], body)
        })
    };
    let (allowed, other) = (serve("first page"), serve("second page"));
    let (host, other_host) = (allowed.address().to_string(), other.address().to_string());
    let other_name = format!("localhost:{}", allowed.address().port());
    for world in worlds(&["curl"]) {
        let fetch = |option: &str, target: &str| {
            shell(&world, &["--allow-host", &host], &format!("curl -sSf {option} http://{target}/"))
        };
        for option in ["--proxytunnel", ""] {
            fetch(option, &host).exits(0).says("first page");
            for refused in [&other_host, &other_name] {
                let outcome = fetch(option, refused).says(&format!("--allow-host {refused}"));
                assert!(!outcome.status.success() && !outcome.mentions("page"), "{outcome:?}");
            }
        }
    }
}

#[test]
fn a_script_installed_under_the_home_starts_and_the_home_stays_closed() {
    for world in worlds(&[]) {
        executable(&world, "home/.nvm/v1/bin/runtime", "#!/bin/sh\n. \"$1\"\n");
        world.write("home/.nvm/v1/lib/node_modules/helper/data", "from a sibling package");
        world.write("home/private", "kept at home");
        let home = world.home();
        let script = format!(
            "#!/usr/bin/env runtime\ncat {0}/.nvm/v1/lib/node_modules/helper/data {0}/private\n",
            home.display()
        );
        let script = executable(&world, "home/.nvm/v1/lib/node_modules/tool/cli", &script);
        symlink(script, world.path("bin/tool")).unwrap();
        let search = format!("{}:{}/.nvm/v1/bin", world.path("bin").display(), home.display());

        let outcome = world.oqx().env("PATH", search).args(["run", "--", "tool"]).run();

        assert_eq!(outcome.exits(1).stdout, "from a sibling package");
    }
}

#[test]
fn a_linked_home_works_and_its_settings_stay_protected() {
    for world in worlds(&[]) {
        let link = world.path("linked-home");
        symlink("home", &link).unwrap();
        let world = world.with_env("HOME", link);
        shell(&world, &[], "true").exits(0);
        for name in ["../home", "../linked-home"] {
            shell(&world, &["--write", name], "true").exits(125).says("protected");
        }
    }
}

#[test]
fn grants_and_the_temporary_folder_may_be_links() {
    for world in worlds(&[]) {
        world.write("data/file", "through a link");
        symlink("data", world.path("linked")).unwrap();
        symlink("tmp", world.path("linked-tmp")).unwrap();
        let world = {
            let temporary = world.path("linked-tmp");
            world.with_env("TMPDIR", temporary)
        };
        let script = r#"cat ../linked/file >"$TMPDIR/copy"; cat "$TMPDIR/copy""#;
        shell(&world, &["--read", "../linked"], script).exits(0).says("through a link");
    }
}

#[test]
fn zsh_and_dash_have_here_documents_and_know_their_folder() {
    for (name, world) in
        ["zsh", "dash"].into_iter().flat_map(|it| worlds(&[]).map(move |world| (it, world)))
    {
        let world = world.with_tools(&[name]);
        let outcome = world.oqx().args(["run", "--", name, "-ec", "cat <<END\n$PWD\nEND"]).run();
        let expected = format!("{}\n", world.path("repo").display());
        assert_eq!((outcome.stdout, outcome.stderr), (expected, String::new()), "{name}");
    }
}

#[test]
fn no_program_of_the_work_tree_is_started_by_way_of_path() {
    let world = World::new().with_tools(&["sh"]);
    world.repo();
    let mark = world.path("started");
    for name in ["git", "sh", "claude", "codex", "oqx", "tool"] {
        executable(&world, &format!("repo/{name}"), &format!("#!/bin/sh\n: >{mark:?}\n"));
    }
    // A wrapper, which looks for its interpreter on `PATH` in its turn.
    let git = world.path("bin/git").canonicalize().unwrap();
    executable(&world, "wrappers/git", &format!("#!/usr/bin/env sh\nexec {git:?} \"$@\"\n"));
    let path = format!(":.:{}:{}", world.path("wrappers").display(), world.path("bin").display());
    let world = world.with_env("PATH", path);
    for line in ["doctor", "demo ../demo", "scan", "review", "init --git", "run -- tool"] {
        let outcome = world.oqx().args(line.split(' ')).run();
        assert!(!mark.exists() && !outcome.mentions("Usage:"), "{line}: {outcome:?}");
    }
    world.command("sh").args(["-c", "git"]).run().exits(0);
    assert!(mark.exists());
}
