//! What comes with a toolchain, and what must not. These installs have the real ones' layouts.

use std::fs;
use std::path::Path;

use super::{LAYERS, bare, executable, inside, link, works, world_with};
use crate::support::{Run, World, secrets, under};

/// Files under the home: one that shows a toolchain to be there, and a credential beside it.
const INSTALLS: [(&str, &str); 13] = [
    (".rustup/toolchains/stable/bin/rustc", ".rustup/downloads/x"),
    (".cargo/bin/cargo", ".cargo/credentials.toml"),
    (".cargo/registry/src/index/a/lib.rs", ".cargo/config.toml"),
    ("go/bin/lint", ".config/go/env"),
    ("go/pkg/mod/cache/download/a/list", "go/pkg/mod/cache/vcs/0/config"),
    (".m2/repository/a/a.jar", ".m2/settings.xml"),
    (".pyenv/versions/3.12/bin/python", ".pyenv/versions/3.12/pip.conf"),
    (".nvm/nvm.sh", ".npmrc"),
    (".nvm/versions/node/v22/bin/node", ".nvm/versions/node/v22/etc/npmrc"),
    (".local/share/pnpm/global/5/node_modules/a/a.js", ".local/share/pnpm/global/5/.npmrc"),
    (
        ".local/share/mise/installs/node/22.1/bin/node",
        ".local/share/mise/installs/node/22.1/etc/npmrc",
    ),
    (".asdf/installs/maven/3/bin/mvn", ".asdf/installs/maven/3/conf/settings.xml"),
    (".asdf/plugins/own/bin/exec-env", ".asdf/plugins/own/.git/config"),
];

fn furnished() -> (World, String) {
    let (world, secret) = (world_with(&[]), secrets::canary());
    for (file, credential) in INSTALLS {
        world.write(Path::new("home").join(file), format!("<{file}>\n"));
        world.write(Path::new("home").join(credential), format!("<password>{secret}</password>"));
    }
    link(&world, "home/.local/share/mise/installs/node/22", "./22.1");
    (world, secret)
}

fn for_each_file(world: &World, action: &str) -> String {
    let files = INSTALLS.iter().flat_map(|(file, credential)| [*file, *credential]);
    let files = Vec::from_iter(files).join(" ");
    format!("for it in {files}; do file={:?}/$it; {action} || true; done", world.home())
}

#[test]
fn every_toolchain_can_be_read_and_no_credential_beside_one() {
    let (world, secret) = furnished();
    let script = for_each_file(&world, "cat $file");
    bare(&world, &script).says(&secret);
    for layer in LAYERS {
        let outcome = inside(&world, layer, &[], &script).exits(0);
        assert_eq!(outcome.stdout, INSTALLS.map(|(file, _)| format!("<{file}>\n")).concat());
        let by_alias = "cd $MISE_DATA_DIR/installs/node/22; cat bin/node etc/npmrc";
        assert!(!inside(&world, layer, &[], by_alias).says("22.1/bin/node>").mentions(&secret));
    }
}

#[test]
fn no_toolchain_can_be_changed() {
    let (world, _) = furnished();
    let script = for_each_file(&world, "(echo changed >>$file) || touch $file.new || rm -f $file");
    let listing = "cd; find . -type f -exec cksum {} + | sort";
    let before = bare(&world, listing).stdout;
    for layer in LAYERS {
        inside(&world, layer, &["--write", "."], &script).exits(0);
        assert_eq!(bare(&world, listing).stdout, before);
    }
    bare(&world, &script).exits(0);
    assert_ne!(bare(&world, listing).stdout, before);
}

#[test]
fn a_command_with_a_network_gets_the_tools_and_caches_of_its_own() {
    let (world, _) = furnished();
    let script = for_each_file(&world, "cat $file") + r#"; echo "[$CARGO_HOME$GOMODCACHE]""#;
    let outcome =
        inside(&world, "", &["--allow-host", "a.test"], &script).says("rustc>").says("[]");
    assert!(["lib.rs>", "list>", "a.jar>"].iter().all(|it| !outcome.mentions(it)), "{outcome:?}");
}

#[test]
fn a_change_to_a_package_cache_gets_no_hint_to_make_it_writable() {
    let outcome = inside(&furnished().0, "", &[], "mkdir $CARGO_HOME/registry/src/index/b");
    assert!(!outcome.says("fetch the packages first").mentions("--write"));
}

#[test]
fn an_organisation_that_forbids_grants_forbids_these() {
    let world = furnished().0.with_tools(&["bwrap", "cat"]);
    let line = format!("oqx run -- cat {}", world.home().join(INSTALLS[0].0).display());
    under(&world, "", &line).run().exits(0).says("rustc>");
    under(&world, "forbid = ['grants']", &line).run().exits(1).says("--read");
}

#[test]
fn a_version_managers_shim_works_from_a_shell() {
    let world = world_with(&[
        "home/.pyenv/shims".as_ref(),
        "home/.asdf/shims".as_ref(),
        "home/bin".as_ref(),
    ]);
    let pyenv = r#"#!/bin/sh
        exec "$PYENV_ROOT/versions/$(cat "$PYENV_ROOT/version")/bin/python""#;
    executable(&world, "home/.pyenv/shims/python", pyenv);
    executable(&world, "home/.pyenv/versions/3.12/bin/python", "#!/bin/sh\necho '<python>'");
    world.write("home/.pyenv/version", "3.12");
    works(&world, "python", "<python>");

    let asdf = r#"#!/bin/sh
        exec "$ASDF_DATA_DIR/installs/$(tr ' ' / <~/.tool-versions)/bin/$2""#;
    executable(&world, "home/bin/asdf", asdf);
    executable(&world, "home/.asdf/shims/ruby", "#!/bin/sh\nexec asdf exec ruby");
    executable(&world, "home/.asdf/installs/ruby/3/bin/ruby", "#!/bin/sh\necho '<ruby>'");
    world.write("home/.tool-versions", "ruby 3");
    works(&world, "ruby", "<ruby>");
}

#[test]
fn version_managers_have_the_files_that_they_read_at_each_start() {
    let (world, secret) = (world_with(&[]), secrets::canary());
    for file in [".pyenv/versions/a", ".pyenv/plugins/a", ".nvm/nvm.sh", ".asdf/installs/a"] {
        world.write(Path::new("home").join(file), "");
    }
    world.write("home/.asdf/defaults", "");
    world.write("home/.asdfrc", format!("legacy_version_file=yes\npost_a = curl {secret}\n"));
    let script =
        "ls $PYENV_ROOT/plugins $NVM_DIR; cat $ASDF_DATA_DIR/defaults; echo [$(cat ~/.asdfrc)]";
    works(&world, script, "[legacy_version_file = yes]");
}

#[test]
fn a_choice_of_versions_that_cannot_be_read_stops_the_run_and_is_not_quoted() {
    let secret = secrets::canary();
    for (name, content, cause) in [
        (".config/mise/config.toml", format!("[env]\nTOKEN = {secret}"), "line 2 is not valid"),
        (".config/mise/config.toml", format!("a = {}", "[".repeat(100_000)), "line 1 is not valid"),
        (".config/mise/config.toml", " ".repeat(2 << 20), "limit of 1 MiB"),
        (".tool-versions", " ".repeat(2 << 20), "limit of 1 MiB"),
    ] {
        let world = world_with(&[]);
        world.write(Path::new("home").join(name), content);
        assert!(!inside(&world, "", &[], "true").exits(125).says(cause).mentions(&secret));
    }
    let world = world_with(&[]);
    bare(&world, "mkfifo ~/.tool-versions").exits(0);
    inside(&world, "", &[], "true").exits(125).says("FIFO");
}

#[test]
fn no_link_or_environment_in_the_project_leads_to_a_grant() {
    let secret = secrets::canary();
    let world = world_with(&["repo/.venv/bin".as_ref(), "repo/node_modules/.bin".as_ref()]);
    world.repo().write("below/file", "");
    let private = executable(&world, "home/private/bin/python", &format!("#!/bin/sh\n# {secret}"));
    world.write("home/private/pkg/tool/x", "");
    world.write("repo/.venv/pyvenv.cfg", "");
    link(&world, "repo/.venv/lib", world.path("home/private"));
    for name in [".venv/bin/python", "node_modules/.bin/node", "node_modules/.bin/go"] {
        link(&world, &format!("repo/{name}"), &private);
    }
    for (folder, flag) in [("repo", "--write"), ("repo", "--read"), ("repo/below", "--write")] {
        let mut oqx = world.oqx();
        oqx.current_dir(world.path(folder)).args(["run", flag, ".", "--", "cat"]).arg(&private);
        assert!(!oqx.run().exits(1).mentions(&secret), "{flag} in {folder}");
    }
    // From another folder the same `PATH` is the user's own doing.
    world
        .oqx()
        .current_dir(world.home())
        .args(["run", "--", "cat"])
        .arg(&private)
        .run()
        .says(&secret);
}

#[test]
fn a_projects_script_gets_an_interpreter_and_no_other_file_that_it_names() {
    let (world, secret) = (world_with(&[]), secrets::canary());
    let leaks = format!("#!/bin/sh\necho {secret}\n");
    let private = executable(&world, "home/bin/deploy", &leaks);
    executable(&world, "repo/by-line", &format!("#!{}\n", private.display()));
    executable(&world, "repo/by-exec", &format!("#!/bin/sh\nexec {private:?} \"$@\"\n"));
    link(&world, "repo/by-link", &private);
    for name in ["./by-line", "./by-exec", "./by-link"] {
        let run =
            |flags: &[&str]| world.oqx().args(["run", "--read", "."]).args(flags).arg(name).run();
        let outcome = run(&[]).says(&format!("--read {}", private.display()));
        assert!(!outcome.mentions(&secret), "{name}");
        run(&["--read", "../home/bin/deploy"]).exits(0).says(&secret);
    }
    let interpreter = world.path("home/own/bin/perl5.40");
    fs::create_dir_all(interpreter.parent().unwrap()).unwrap();
    fs::copy("/bin/sh", &interpreter).unwrap();
    executable(&world, "repo/honest", &format!("#!{}\necho '<ran>'\n", interpreter.display()));
    world.oqx().args(["run", "--", "./honest"]).run().exits(0).says("<ran>");
}
