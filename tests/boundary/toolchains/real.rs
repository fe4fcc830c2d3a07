//! The real tools. The versions that mise picks from are scripts that say which they are.

use std::env;
use std::path::{Path, PathBuf};

use super::{LAYERS, bare, executable, inside, link, works, world_with};
use crate::support::{Run, installed_by, secrets};

fn installed(name: &str) -> PathBuf {
    installed_by("boundary/toolchains/install", "toolchains").join(name)
}

/// One of the folders of the Rust that runs these tests.
fn own(variable: &str, usual: &str) -> PathBuf {
    env::var_os(variable).map_or_else(|| env::home_dir().unwrap().join(usual), PathBuf::from)
}

#[test]
fn cargo_through_rustup_uses_the_registrys_cache_and_builds_nothing_twice() {
    let (cargo, rustup) = (own("CARGO_HOME", ".cargo"), own("RUSTUP_HOME", ".rustup"));
    assert!(cargo.join("bin/rustup").exists(), "this test needs a Rust that rustup installed");
    let world = world_with(&[&cargo.join("bin")]).with_env("RUSTUP_HOME", rustup);
    let manifest = "[package]\nname = 'a'\nedition = '2021'\n[dependencies]\nitoa = '1'\n";
    world.write("repo/Cargo.toml", manifest);
    world.write(
        "repo/src/main.rs",
        r#"fn main() { print!("<{}>", itoa::Buffer::new().format(7)) }"#,
    );
    world.write("repo/Makefile", "test:\n\tcargo run\n");
    world.write("home/.cargo/credentials.toml", "[registry]\ntoken = 'made-up'\n");
    let parts =
        "registry/index/*/config.json registry/index/*/.cache/it/oa registry/cache/*/itoa-*";
    bare(&world, &format!("cd {cargo:?}; cp -r --parents {parts} ~/.cargo")).exits(0);
    bare(&world, "cargo build --offline").exits(0).says("Compiling itoa");

    for layer in LAYERS {
        let outcome = inside(&world, layer, &["--write", "."], "make test").exits(0).says("<7>");
        assert!(!outcome.mentions("Compiling"), "{outcome:?}");
    }
    works(&world, "rm -r target; make test", "Compiling itoa");
}

#[test]
fn go_uses_the_module_cache_and_keeps_what_it_compiled_for_this_project_alone() {
    let world = world_with(&[&installed("conda/bin")]);
    let module = "example.test/word@v1.0.0";
    world.write(format!("{module}/word.go"), "package word\nconst Word = \"<cached>\"\n");
    world.write("proxy/example.test/word/@v/v1.0.0.mod", "module example.test/word\n");
    world.write("proxy/example.test/word/@v/v1.0.0.info", r#"{"Version": "v1.0.0"}"#);
    world.write("repo/go.mod", "module a\ngo 1.21\nrequire example.test/word v1.0.0\n");
    let program =
        "package main\nimport \"example.test/word\"\nfunc main() { println(word.Word) }\n";
    world.write("repo/main.go", program);
    let fetch = r#"cd ..; python3 -c "import sys, zipfile; zipfile.ZipFile(sys.argv[1], 'w').write(sys.argv[2])" \
            proxy/example.test/word/@v/v1.0.0.zip example.test/word@v1.0.0/word.go
        export GOPROXY="file://$PWD/proxy" GOSUMDB=off; cd repo; go telemetry off; export GOFLAGS=-modcacherw; go mod tidy; go list -m all"#;
    bare(&world, fetch).exits(0);

    works(&world, "gofmt -l .; go run .", "<cached>");

    let compiles = |folder: &str| {
        let mut oqx = world.oqx();
        oqx.current_dir(world.path(folder));
        let plan = oqx.args(["run", "--write", ".", "--", "go", "build", "-n", "runtime"]).run();
        plan.exits(0).mentions("/compile ")
    };
    assert!(!compiles("repo") && compiles("proxy"));
}

#[test]
fn debians_java_compiles_and_has_its_security_settings() {
    let world = world_with(&[]);
    let source = r#"class A { public static void main(String[] none) throws Exception {
        System.out.println(java.security.MessageDigest.getInstance("SHA-256").getAlgorithm()); } }"#;
    world.write("repo/A.java", source);
    works(&world, "javac A.java; java A", "SHA-256");
}

#[test]
fn maven_reads_the_users_repository_and_not_their_settings() {
    let world = world_with(&[]);
    let name = "<groupId>g</groupId><artifactId>parent</artifactId><version>1</version>";
    let pom = |rest: &str| format!("<project><modelVersion>4.0.0</modelVersion>{rest}</project>");
    let parent = pom(&format!("{name}<packaging>pom</packaging>"));
    world.write("home/.m2/repository/g/parent/1/parent-1.pom", parent);
    world.write("home/.m2/settings.xml", "not even XML");
    world.write("repo/pom.xml", pom(&format!("<parent>{name}</parent><artifactId>a</artifactId>")));
    works(&world, "mvn --offline --batch-mode validate", "BUILD SUCCESS");
}

#[test]
fn an_active_python_environment_outside_the_project_has_its_packages() {
    let world = world_with(&["home/env/bin".as_ref()]);
    let make = r#"/usr/bin/python3 -m venv --without-pip ~/env
        echo "print('<from the environment>')" >"$(echo ~/env/lib/python*)/site-packages/word.py""#;
    bare(&world, make).exits(0);
    works(&world, "python -c 'import word'", "<from the environment>");
}

#[test]
fn ports_and_protocols_have_their_names() {
    let names = "import socket as s; print([s.getservbyname('http'), s.getprotobyname('tcp')])";
    works(&world_with(&[]), &format!("python3 -c {names:?}"), "[80, 6]");
}

#[test]
fn pnpm_runs_a_script_and_its_shims_find_their_packages() {
    let pnpm_home = Path::new("home/.local/share/pnpm");
    let world = world_with(&[&installed("npm/bin"), pnpm_home]).with_tools(&["node"]);
    world.write("home/tool/package.json", r#"{"name": "tool", "version": "1.0.0", "bin": "a.js"}"#);
    executable(&world, "home/tool/a.js", "#!/usr/bin/env node\nconsole.log('<global tool>')\n");
    world.write("repo/package.json", r#"{"scripts": {"test": "tool"}}"#);
    let install = "cd ~/tool; pnpm pack; PNPM_HOME=~/.local/share/pnpm \
                   pnpm add --global --offline --config.update-notifier=false ~/tool/tool-1.0.0.tgz";
    bare(&world, install).exits(0);
    works(&world, "pnpm test", "<global tool>");
}

#[test]
fn mise_gives_the_projects_version_or_else_the_users_and_none_of_their_variables() {
    let world = world_with(&["home/.local/share/mise/shims".as_ref()]);
    link(&world, "home/.local/share/mise/shims/node", installed("conda/bin/mise"));
    for version in ["18.0.0", "20.0.0"] {
        let program = format!("home/.local/share/mise/installs/node/{version}/bin/node");
        executable(
            &world,
            &program,
            &format!("#!/bin/sh\necho \"<{version} ${{TOKEN-unset}}>\"\n"),
        );
    }
    let heeded = "settings.idiomatic_version_file_enable_tools = ['node']";
    let settings =
        format!("{heeded}\ntools.node = '18.0.0'\nenv.TOKEN = '{}'\n", secrets::canary());
    world.write("home/.config/mise/config.toml", settings);
    works(&world, "node", "<18.0.0 unset>");
    world.write("repo/.nvmrc", "20.0.0\n");
    works(&world, "node", "<20.0.0 unset>");
    world.write("repo/.nvmrc", "18.0.0\n");
    world.write("repo/mise.toml", "tools.node = '20.0.0'\n");
    works(&world, "node", "<20.0.0 unset>");
}
