//! Statements as the memory of runners that have none.

use super::*;

/// One run in CI: no state, the statements so far, and a new one at the end.
fn job(scene: &Scene, code: i32) -> Value {
    let scope = format!("HEAD --base main --attestations {FILE}");
    let report = scene.oqx(&format!("review {scope} --format json")).exits(code).json();
    scene.sign(&format!("{scope} --partial")).exits(0);
    scene.forget();
    report
}

fn scene() -> Scene {
    let scene = Scene::new("");
    scene.set_statements("");
    scene
}

fn always_answer(scene: &Scene, answer: &Value) {
    let answer = answer.to_string();
    let run = json!(["/bin/sh", "-c", "cat >/dev/null; printf %s \"$1\"", "sh", answer]);
    scene.world.settings(&format!("reviewer = 'script'\n[reviewers.script]\ncommand = {run}"));
}

/// Rewrites the branch, so that the next runner's clone lacks the commits that were signed.
fn force_push(scene: &Scene) {
    scene.git("reset --quiet --soft main");
    scene.repo.commit("Rewritten");
    scene.git("reflog expire --expire=now --all");
    scene.git("gc --quiet --prune=now");
}

#[test]
fn what_an_earlier_run_signed_is_not_sent_again() {
    let scene = scene();
    scene.commit("app.py", 10, "sound = 1");
    assert_eq!(job(&scene, 0)["coverage"]["agents"], 1);
    scene.on_main(|| scene.commit("app.py", 2, "import os\nimport sys"));
    scene.git("rebase --quiet main");
    assert_eq!(job(&scene, 0)["coverage"]["agents"], 0);

    scene.commit("lib.py", 10, "more = 1");
    force_push(&scene);
    let preview = format!("review HEAD --base main --attestations {FILE} --dry-run");
    assert!(!scene.oqx(&preview).exits(0).says("lib.py").mentions("app.py"));
    job(&scene, 0);
    assert_eq!(scene.statuses("main..work"), [COVERED]);
}

#[test]
fn half_of_a_signed_change_is_reviewed_again_and_an_amended_file_alone_is() {
    let scene = scene();
    scene.commit("app.py", 10, "sound = 1");
    scene.commit("lib.py", 10, "more = 1");
    job(&scene, 0);
    let preview = format!("review HEAD --base main --attestations {FILE} --dry-run");
    scene.commit("lib.py", 10, "more = 2");
    force_push(&scene);
    assert!(!scene.oqx(&preview).exits(0).says("lib.py").mentions("app.py"));

    scene.git("checkout main -- lib.py");
    force_push(&scene);
    scene
        .oqx(&format!("attest HEAD --base main --attestations {FILE} --key ../ci -o ../x"))
        .exits(2);
    assert_eq!(job(&scene, 0)["coverage"]["agents"], 1);
}

#[test]
fn a_later_commit_to_a_file_costs_its_own_lines() {
    let scene = scene();
    for line in 5..25 {
        scene.edit("app.py", line, &format!("sound_{line} = 1"));
    }
    scene.repo.commit("Many lines");
    job(&scene, 0);
    scene.commit("app.py", 50, "fix = 1");
    let coverage = job(&scene, 0)["coverage"].take();
    assert_eq!((&coverage["changed_lines"], &coverage["carried_lines"]), (&json!(42), &json!(40)));
    assert_eq!(scene.statuses("main..work"), [COVERED; 2]);
}

#[test]
fn signing_again_does_not_launder_a_key_that_only_another_base_lists() {
    let scene = scene();
    let both = scene.key("ci", "") + &scene.key("guest", "");
    scene.on_main(|| scene.repo.write("signers", both).commit("List a guest"));
    scene.git("merge --quiet main");
    scene.commit("app.py", 10, "sound = 1");
    scene.oqx("review").exits(0);
    scene.oqx(&format!("attest --key ../guest --output {FILE}")).exits(0);
    scene.forget();
    assert_eq!(job(&scene, 0)["coverage"]["agents"], 0);
    scene.set_statements(scene.statements().lines().last().unwrap());
    scene.verify("main..work").exits(0);
    scene.world.write("others", scene.key("ci", ""));
    scene.verify("main..work --signers ../others").exits(1).says("another list of signers");
}

#[test]
fn notes_carry_it_too_unless_their_signer_is_not_listed() {
    let scene = scene();
    scene.commit("app.py", 10, "sound = 1");
    scene.key("other", "");
    scene.oqx("review").exits(0);
    for (key, agents) in [("other", 1), ("ci", 0)] {
        scene.oqx(&format!("attest --key ../{key} --notes")).exits(0);
        scene.forget();
        let report = scene.oqx("review --format json").exits(0).json();
        assert_eq!(report["coverage"]["agents"], agents, "{key}");
    }
}

#[test]
fn a_finding_stays_open_though_the_next_reviewer_misses_it() {
    let scene = scene();
    scene.commit("app.py", 1, DEFECT);
    let id = job(&scene, 1)["findings"][0]["id"].clone();
    always_answer(&scene, &json!({"summary": "Sound.", "findings": []}));
    for line in [40, 50] {
        scene.commit("app.py", line, "unrelated = 1");
        force_push(&scene);
        assert_eq!(job(&scene, 1)["findings"][0]["id"], id);
    }
    scene.verify("main..work").exits(1).says(id.as_str().unwrap());

    scene.git("switch --quiet --create other main");
    scene.commit("app.py", 30, "sound = 1");
    assert_eq!(job(&scene, 0)["findings"], json!([]));
}

#[test]
fn a_finding_that_was_ruled_fixed_does_not_come_back() {
    let scene = scene();
    scene.commit("app.py", 1, DEFECT);
    let id = job(&scene, 1)["findings"][0]["id"].clone();
    let ruling = json!({"id": id, "ruling": "fixed", "reason": "It takes a list now."});
    always_answer(&scene, &json!({"summary": "Fixed.", "findings": [], "rulings": [ruling]}));
    scene.commit("app.py", 1, "subprocess.run([host])");
    job(&scene, 0);
    assert_eq!(job(&scene, 0)["coverage"]["agents"], 0);
    assert_eq!(scene.statuses("main..work"), [COVERED; 2]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_trip_is_not_forgotten_and_its_target_is_not_published() {
    let scene = scene();
    scene.commit("app.py", 1, STRAY);
    job(&scene, 2);
    assert!(!scene.payload().to_string().contains("outside.txt"));
    always_answer(&scene, &json!({"summary": "Sound.", "findings": []}));
    assert_eq!(job(&scene, 2)["reasons"][0]["code"], "alarm-tripped");

    scene.attest("HEAD --base main");
    scene.verify("main..work").exits(1).says("trip");
}
