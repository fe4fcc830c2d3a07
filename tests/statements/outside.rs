//! The format, as implementations that are not oqx's read it.

use super::*;
use crate::support::python_packages;

const PYTHON: &str = "/usr/bin/python3";
const PACKAGES: [&str; 2] = ["securesystemslib==1.6.0", "in-toto-attestation==0.9.3"];

#[test]
fn in_totos_libraries_and_ssh_keygen_accept_a_review_and_an_acceptance() {
    let scene = Scene::new("");
    scene.commit("app.py", 1, DEFECT);
    let id = first_finding(scene.oqx("review --format json").exits(1));
    scene.sign("").exits(0);
    scene.sign(&format!("--accept {id} --reason Harmless")).exits(0);

    let mut rewritten = String::new();
    for line in scene.statements().lines() {
        let mut python = scene.world.command(PYTHON);
        python.env("PYTHONPATH", python_packages("in-toto", &PACKAGES)).args([
            "-c",
            include_str!("outside.py"),
            "..",
        ]);
        rewritten += &python.run_with(line).exits(0).stdout;
        let check = "-Y verify -f signers -I ci@example.test -n oqx -s ../signature";
        let message = fs::read_to_string(scene.world.path("message")).unwrap();
        scene.keygen().args(check.split(' ')).run_with(&message).exits(0);
        scene.keygen().args(check.split(' ')).run_with(message + " ").exits(255);
    }
    scene.set_statements(rewritten);
    assert_eq!(scene.statuses("main..work"), [ACCEPTED]);
}
