//! Every changed path has an account: it is sent, listed, or oqx's own finding.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use super::{answer, answering, finding, review, use_script};
use crate::support::{Model, Run, Turn, World};

const PNG: &[u8] =
    b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01\0\0\0\x01\x08\x06\0\0\0\x1f\x15\xc4\x89";
const DATA: &[u8] = b"\0\x01\xfe\xff\0\0\x80\x81\0\0\0\x90\0\x02\0\0";

fn with_base() -> World {
    let world = World::new();
    use_script(&world, &answering(&answer(&[])), "");
    world.repo().write("app.py", "print(1)\n").commit("Base");
    world
}

fn own(report: &Value) -> Vec<String> {
    let said = |it: &Value| format!("{} {}", it["severity"], it["source"]).replace('"', "");
    report["findings"].as_array().unwrap().iter().map(said).collect()
}

#[test]
fn a_file_that_cannot_be_shown_is_a_finding_unless_it_is_plainly_media() {
    let program = fs::read("/bin/true").unwrap();
    let jar = [&b"PK\x03\x04\x14\0\x08\x08"[..], DATA].concat();
    for (name, content, mode, code, expected) in [
        ("logo.png", PNG, 0o644, 0, &[][..]),
        ("logo.png", PNG, 0o755, 1, &["high not-shown"]),
        ("logo.png", &program, 0o644, 1, &["high not-shown"]),
        ("gradle-wrapper.jar", &jar, 0o644, 1, &["high not-shown"]),
        ("table.dat", DATA, 0o644, 0, &["medium not-shown"]),
        ("release.p12", DATA, 0o644, 1, &["high secret-scan"]),
        (".pgpass", b"db:5432:app:app:word\n", 0o600, 1, &["high secret-scan"]),
    ] {
        let world = with_base();
        let path = world.write(format!("repo/{name}"), content);
        fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
        let report = review(&world).run().exits(code).json();
        assert_eq!(own(&report), expected, "{name}");
        assert_eq!(report["coverage"]["listed"][0]["path"], name);
    }
}

#[test]
fn accepting_one_version_of_a_program_or_a_submodule_accepts_no_other() {
    let world = with_base();
    let repo = world.repo();
    let bump = |digit: &str| {
        repo.git([
            "update-index",
            "--add",
            "--cacheinfo",
            &format!("160000,{},lib", digit.repeat(40)),
        ]);
        world.oqx().args(["review", "--staged", "--format", "json"]).run()
    };
    let id = bump("1").exits(1).json()["findings"][0]["id"].clone();
    repo.git(["reset", "--quiet"]);
    repo.write(".oqx.toml", format!("ignore = [{id}]")).commit("Accept it");
    assert_eq!(bump("1").exits(0).json()["findings"][0]["ignored"], true);
    bump("2").exits(1);
}

#[test]
fn a_move_alone_is_put_to_the_reviewer_and_a_finding_on_it_blocks() {
    let moved = ".github/workflows/release.yml";
    let model = Model::start([Turn::answer(answer(&[finding("high", moved, 1)]))]);
    let world = World::new().with_claude(&model);
    world
        .repo()
        .write("docs/release.yml", "on: push\n")
        .write(".github/workflows/a", "")
        .commit("Base");
    world.repo().git(["mv", "docs/release.yml", moved]);
    let report = review(&world).run().exits(1).json();
    assert!(model.saw("docs/release.yml") && model.saw(moved));
    assert_eq!(report["coverage"]["listed"], json!([]));
}
