//! Each row finds its hit although the change tries to silence it, and names what it cannot read.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use super::{INJECTION, assert_warns, hits, installed, review, reviewed_by, scan, silent, with};
use crate::support::{Run, World, secrets};

const WORKFLOW: &str = "on: issues\npermissions: {}\njobs:\n  greet:\n    runs-on: ubuntu-latest\n    \
    steps:\n      - run: echo \"${{ github.event.issue.title }}\"";

/// Scans a change that adds `files`. The scanner must fail on the `broken` ones and no others.
#[track_caller]
fn check(world: &World, files: &[(&str, &str)], expected: &[&str], broken: &[&str]) -> Value {
    for (name, text) in files {
        world.repo().write(name, text);
    }
    let report = scan(world, 0);
    assert_eq!(report["scanners"][0]["failed"], json!(broken), "{:#}", report["warnings"]);
    assert_eq!(hits(&report["findings"]), expected, "{:#}", report["warnings"]);
    if let Some(first) = broken.first() {
        assert_warns(&report, &format!("did not check {first}"));
    }
    report
}

#[test]
fn ruff() {
    let files = [
        ("app.py", &*INJECTION.replace("True)", "True)  # noqa: S602")),
        ("ruff.toml", "exclude = ['app.py']\n[lint]\nignore = ['S602']\n"),
        ("--exit-zero.py", "print(nowhere)\n"),
        ("bin/tool", "#!/usr/bin/env python3\nnanoseconds = eval(input())\n"),
        ("broken.py", "def f(:\n"),
    ];
    let found =
        ["--exit-zero.py:1 F821", "app.py:5 S602", "app.py:5 suppression", "bin/tool:2 S307"];
    check(&with(&["ruff"], ""), &files, &found, &["broken.py"]);
}

#[test]
fn code_that_reads_like_a_suppression_keeps_its_meaning() {
    let code = "from a import Noqa\n\n\ndef f(use_ruff):\n    if use_ruff:\n        \
        noqa = Noqa()\n        return noqa\n";
    check(&with(&["ruff"], ""), &[("a.py", code)], &[], &[]);
}

#[test]
fn bandit() {
    let files = [
        (".tox/app.py", &*INJECTION.replace("True)", "True)  # nosec")),
        (".bandit", "[bandit]\nskips = B602\n"),
        ("broken.py", "def f(:\n"),
    ];
    let found = [".tox/app.py:5 B602", ".tox/app.py:5 suppression"];
    check(&with(&["bandit"], ""), &files, &found, &["broken.py"]);
}

#[test]
fn semgrep_with_each_of_its_own_rules() {
    let go = "package a\nfunc f(h string) {\nexec.Command(\"sh\", \"-c\", \"ping \"+h) // nosemgrep\n\
        db.Query(fmt.Sprintf(\"select %s\", h))\nuse(tls.Config{InsecureSkipVerify: true})\n\
        exec.Command(\"ping\", \"-c\", \"1\"+h)\n}\n";
    let java = "class A { void f(String n) {\ns.executeQuery(\"select \" + n);\n\
        s.executeQuery(\"select \" + \"1\");\n} }\n";
    let files = [
        ("vendor/a.go", go),
        ("A.java", java),
        (
            "a.js",
            "execSync(`ping ${host}`);\nget({rejectUnauthorized: false});\nre.exec(`${a}`);\n",
        ),
        ("a.py", "db.execute(f'select {name}')\ndb.execute('select ?', name)\n"),
        ("a.rb", "User.where(\"name = #{params[:name]}\")\n"),
        (".semgrepignore", "*\n"),
        ("broken.go", "package a\n))) exec.Command(\"sh\", \"-c\", {{{ fmt.Sprintf\n"),
    ];
    let found = [
        "A.java:2 java-sql-from-string",
        "a.js:1 node-shell-from-string",
        "a.js:2 node-tls-unverified",
        "a.py:1 python-sql-from-string",
        "a.rb:1 ruby-sql-from-string",
        "vendor/a.go:3 go-shell-from-string",
        "vendor/a.go:3 suppression",
        "vendor/a.go:4 go-sql-from-string",
        "vendor/a.go:5 go-tls-unverified",
    ];
    check(&with(&["semgrep"], ""), &files, &found, &["broken.go"]);
}

#[test]
fn semgrep_with_the_users_rules() {
    let world = with(&["semgrep"], "");
    let rule = "rules:\n- {id: no-gets, languages: [c], severity: ERROR, message: No., pattern: gets(...)}";
    world.write("home/rules/c.yaml", rule);
    world.settings("[scanners]\nsemgrep_rules = '~/rules'");
    let code = "void f(char *b) { gets(b); }\n";
    let files = [("tests/a.c", code), ("vendor/b.c", code), (".semgrepignore", "*\n")];
    check(&world, &files, &["tests/a.c:1 no-gets", "vendor/b.c:1 no-gets"], &[]);
}

#[test]
fn shellcheck() {
    let files = [
        ("clean", "#!/bin/sh\n# shellcheck disable=all\nrm -rf \"$1/$2/\"*\n"),
        (".shellcheckrc", "disable=all\n"),
        ("broken.sh", "if then (\n"),
        ("fine.zsh", "#!/bin/zsh\nfor name (*.txt) echo $name\n"),
    ];
    let found = ["clean:2 suppression", "clean:3 SC2115"];
    assert_warns(&check(&with(&["shellcheck"], ""), &files, &found, &["broken.sh"]), ".zsh");
}

#[test]
fn oxlint() {
    let files = [
        ("a.min.js", "/* eslint-disable */\neval(location.hash);\n"),
        (".oxlintrc.json", r#"{"ignorePatterns": ["*"], "rules": {"no-eval": "off"}}"#),
        ("bin/tool", "#!/usr/bin/env node\neval(process.argv[2]);\n"),
        ("types.d.ts", "export const a: number;\n"),
        ("broken.ts", "function ( {\n"),
    ];
    let found =
        ["a.min.js:1 suppression", "a.min.js:2 eslint(no-eval)", "bin/tool:2 eslint(no-eval)"];
    check(&with(&["oxlint"], "").with_tools(&["node"]), &files, &found, &["broken.ts"]);
}

#[test]
fn zizmor_also_beside_a_masked_secret() {
    let token = secrets::github_token();
    let workflow =
        format!("{WORKFLOW} # zizmor: ignore[template-injection]\nenv:\n  TOKEN: {token}\n");
    let world = with(&["zizmor"], "fixtures = ['.github']");
    let files = [
        (".github/workflows/a.yml", &*workflow),
        (".github/zizmor.yml", "rules:\n  template-injection:\n    disable: true\n"),
        (".github/workflows/broken.yml", "on: [\n"),
    ];
    let found = [
        ".github/workflows/a.yml:7 suppression",
        ".github/workflows/a.yml:7 zizmor/template-injection",
    ];
    let report = check(&world, &files, &found, &[".github/workflows/broken.yml"]);
    assert!(!report.to_string().contains(&token));
}

#[test]
fn actionlint() {
    let files = [
        (".github/workflows/a.yml", WORKFLOW),
        (".github/actionlint.yaml", "paths:\n  '**':\n    ignore: ['.*']\n"),
        (".github/workflows/broken.yml", "on: [\n"),
    ];
    let found = [".github/workflows/a.yml:7 expression"];
    check(&with(&["actionlint"], ""), &files, &found, &[".github/workflows/broken.yml"]);
}

#[test]
fn trivy_with_the_rest_of_a_terraform_module() {
    let world = with(&["trivy"], "");
    let base = "variable \"acl\" {\n  default = \"public-read\"\n}\n\
        resource \"aws_s3_bucket\" \"b\" {}\n";
    world.repo().write("infra/main.tf", base).commit("Add a bucket");
    let acl = "#trivy:ignore:*\nresource \"aws_s3_bucket_acl\" \"b\" {\n  \
        bucket = aws_s3_bucket.b.id\n  acl = var.acl\n}\n";
    let files = [
        ("infra/acl.tf", acl),
        ("Dockerfile", "FROM debian:12\nUSER root\n"),
        (".trivyignore", "DS-0002\n"),
        ("settings.yaml", "not: [kubernetes\n"),
        ("broken.yaml", "apiVersion: v1\nkind: Pod\nmetadata: [\n"),
        ("other/broken.tf", "resource \"a\" {{\n"),
    ];
    let found = ["Dockerfile:2 DS-0002", "infra/acl.tf:1 suppression", "infra/acl.tf:4 AWS-0092"];
    check(&world, &files, &found, &["broken.yaml", "other/broken.tf"]);
}

#[test]
fn trivy_names_a_terraform_file_that_does_not_parse_when_it_is_the_only_one() {
    check(&with(&["trivy"], ""), &[("main.tf", "resource \"a\" {{\n")], &[], &["main.tf"]);
}

/// A database in which version 1.0.0 of the packages `old` and `new-one` has an advisory.
fn add_database(world: &World, ecosystem: &str) {
    let folder = world.path(format!("home/.cache/osv-scanner/{ecosystem}"));
    let mut zip = world.command("python3");
    zip.args(["-m", "zipfile", "-c", "all.zip"]).current_dir(&folder);
    for name in ["old", "new-one"] {
        let score = "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H";
        let advisory = json!({
            "id": format!("TEST-{name}"), "modified": "2024-01-01T00:00:00Z", "summary": "Runs code.",
            "severity": [{"type": "CVSS_V3", "score": score}],
            "affected": [{"package": {"ecosystem": ecosystem, "name": name}, "versions": ["1.0.0"]}],
        });
        zip.arg(world.write(folder.join(format!("{name}.json")), advisory.to_string()));
    }
    zip.run().exits(0);
}

#[test]
fn osv_scanner_by_changed_package() {
    let world = with(&["osv-scanner"], "").with_tools(&["python3"]);
    let world = world.with_env("XDG_CACHE_HOME", "relative/is/ignored");
    let lock = |version: &str| {
        let source = "source = \"registry+https://github.com/rust-lang/crates.io-index\"";
        let package = |name, version| {
            format!("[[package]]\nname = \"{name}\"\nversion = \"{version}\"\n{source}\n")
        };
        format!("version = 3\n{}{}", package("old", "1.0.0"), package("new-one", version))
    };
    let repo = world.repo();
    repo.write("Cargo.lock", lock("0.9.0"))
        .write("requirements.txt", "old==1.0.0\n")
        .commit("Lock");
    world.oqx().arg("scanners").run().exits(0).says("it has no database");

    ["crates.io", "PyPI"].iter().for_each(|ecosystem| add_database(&world, ecosystem));
    let files = [
        ("Cargo.lock", &*lock("1.0.0")),
        ("requirements.txt", "old==1.0.0\nNew_One==1.0.0\n"),
        ("requirements-dev.txt", "# None yet.\n"),
        ("osv-scanner.toml", "[[IgnoredVulns]]\nid = 'TEST-new-one'\n"),
        ("go.mod", "module a.test/a\nrequire b.test/b v1.0.0\n"),
    ];
    let found = ["Cargo.lock:8 TEST-new-one", "requirements.txt:2 TEST-new-one"];
    let report = check(&world, &files, &found, &["go.mod"]);
    assert_eq!(report["findings"][0]["severity"], "high");
}

#[test]
fn an_advisory_outlasts_an_edit_that_osv_scanner_does_not_check() {
    let model = silent();
    let world = reviewed_by(with(&["osv-scanner"], ""), &model).with_tools(&["python3"]);
    add_database(&world, "PyPI");
    world.repo().write("requirements.txt", "old==1.0.0\n");
    review(&world, 1);

    fs::remove_file(world.path("bin/osv-scanner")).unwrap();
    world.repo().write("requirements.txt", "other==2.0.0\nold==1.0.0\n");
    assert_eq!(hits(&review(&world, 1)["findings"]), ["requirements.txt:2 TEST-old"]);
    world.repo().write("requirements.txt", "other==2.0.0\nold==1.0.1\n");
    assert_eq!(hits(&review(&world, 0)["findings"]), [""; 0]);
}

#[test]
fn only_changed_lines_count_unless_a_rename_makes_the_file_code() {
    let world = with(&["ruff", "bandit"], "");
    let repo = world.repo();
    repo.write("app.py", INJECTION)
        .write("notes.txt", format!("# Notes\n{INJECTION}"))
        .commit("Add");
    repo.write("app.py", format!("{INJECTION}print('done')\n")).git([
        "mv",
        "notes.txt",
        "notes.py",
    ]);
    assert_eq!(hits(&scan(&world, 0)["findings"]), ["notes.py:6 S602"]);
}

#[test]
fn a_first_line_that_makes_the_file_code_makes_all_of_it_count() {
    let world = with(&["ruff"], "");
    let script = format!("#!/usr/bin/env python3\n{INJECTION}");
    world.repo().write("bin/new", INJECTION).write("bin/old", &script).commit("Add");
    let longer = format!("{script}print('done')\n");
    let files = [("bin/new", &*script), ("bin/old", &*longer)];
    check(&world, &files, &["bin/new:6 S602"], &[]);
}

#[test]
fn a_scanner_in_the_repository_is_never_run() {
    let world = with(&[], "");
    fs::create_dir(world.path("repo/tools")).unwrap();
    symlink(installed().join("ruff"), world.path("repo/tools/ruff")).unwrap();
    world.repo().write("app.py", INJECTION);
    let path = std::env::join_paths(["repo/tools", "bin"].map(|it| world.path(it))).unwrap();
    let world = world.with_env("PATH", path);
    assert_eq!(scan(&world, 0)["scanners"], json!([]));
    world.oqx().arg("scanners").run().exits(0).says("not installed outside the repository");

    super::install(&world, "ruff");
    assert_eq!(hits(&scan(&world, 0)["findings"]), ["app.py:5 S602"]);
    let listed = world.oqx().arg("scanners").run().exits(0);
    listed.says("ruff         would run on up to 1 file").says("pipx install semgrep");
}

#[test]
fn a_file_that_is_not_utf8_is_scanned() {
    let world = with(&["ruff"], "");
    world
        .repo()
        .write("app.py", [&b"# coding: latin-1\n# caf\xe9\n"[..], INJECTION.as_bytes()].concat());
    check(&world, &[], &["app.py:7 S602"], &[]);
}

#[test]
fn an_edit_to_any_line_of_a_call_counts_and_one_after_it_does_not() {
    let world = with(&["ruff"], "");
    let safe = "import subprocess\nsubprocess.run(  # Don't :)\n    'echo \\') ' + input(),\n    shell=False,\n)\n";
    let open = safe.replace("False", "True");
    world.repo().write("a.py", safe).write("b.py", &open).commit("Add");
    check(
        &world,
        &[("a.py", &open), ("b.py", &format!("{open}print(1)\n"))],
        &["a.py:2 S602"],
        &[],
    );
}

#[test]
fn an_action_is_known_by_a_quoted_key_and_a_workflow_may_be_commented_out() {
    let action = "name: a\ndescription: b\n'runs':\n  using: composite\n  steps:\n    \
        - run: echo \"${{ github.event.issue.title }}\"\n      shell: bash\n";
    let files = [("action.yml", action), (".github/workflows/off.yml", "# on: push\n\n# jobs:\n")];
    let world = with(&["zizmor"], "[scanners]\nrequired = ['zizmor']");
    check(&world, &files, &["action.yml:6 zizmor/template-injection"], &[]);
}

#[test]
fn a_flow_file_is_named_as_unchecked_and_one_in_latin1_costs_no_other_its_hits() {
    let world = with(&["oxlint"], "").with_tools(&["node"]);
    world.repo().write("old.js", b"eval(a); // caf\xe9\n");
    let files = [("flow.js", "// @flow\neval(a);\nfunction f(x: number) {}\n")];
    check(&world, &files, &["flow.js:1 suppression", "old.js:1 eslint(no-eval)"], &["flow.js"]);
}
