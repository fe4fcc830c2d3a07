//! Findings that a signer or the team has accepted.

use super::*;
use crate::support::secrets;

/// A signed review that one finding blocks, and that finding's id.
fn blocked(text: &str) -> (Scene, String) {
    let scene = Scene::new("");
    scene.commit("app.py", 1, text);
    let id = first_finding(scene.oqx("review --format json").exits(1));
    scene.sign("").exits(0);
    scene.verify("main..work").exits(1).says(&id);
    (scene, id)
}

#[test]
fn a_signed_acceptance_counts_for_verify_and_for_a_review_elsewhere() {
    for text in [DEFECT, &format!("token = '{}'", secrets::github_token())] {
        let (scene, id) = blocked(text);
        scene.sign(&format!("--accept {id} --reason Harmless")).exits(0);
        assert_eq!(scene.statuses("main..work"), [ACCEPTED]);
        scene.verify("main..work").says("Harmless").says("ci@example.test");

        scene.forget();
        scene.oqx(&format!("review --attestations {FILE}")).exits(0).says("Harmless");
        scene.oqx("review").exits(1);
        scene.oqx(&format!("attest --accept {id} --reason Noted --key ../ci --notes")).exits(0);
        scene.oqx("review").exits(0).says("Noted");
    }
}

#[test]
fn a_signed_acceptance_covers_no_worse_finding_than_its_signer_saw() {
    let (scene, id) = blocked(DEFECT);
    let review = scene.statements();
    scene.sign(&format!("--accept {id} --reason Harmless")).exits(0);
    let mut payload = scene.payload();
    assert_eq!(payload["predicate"]["up_to"], "high");
    payload["predicate"]["up_to"] = json!("medium");
    scene.set_statements(review + &scene.envelope(&payload, "oqx"));
    scene.verify("main..work").exits(1).says(&id);
    scene.oqx(&format!("review --attestations {FILE}")).exits(1).says("sign another");
}

#[test]
fn an_acceptance_that_has_ended_or_is_by_an_unlisted_key_does_not_count() {
    let (scene, id) = blocked(DEFECT);
    let review = scene.statements();
    scene.sign(&format!("--accept {id} --reason Harmless")).exits(0);
    let mut payload = scene.payload();
    let refused = |why| {
        scene.verify("main..work").exits(1).says(why);
        scene.oqx(&format!("review --attestations {FILE} --format json")).exits(1).says(why);
    };
    for (until, why) in [("2020-01-01", "ended on 2020-01-01"), ("2099-01-01", "a year")] {
        payload["predicate"]["until"] = json!(until);
        scene.set_statements(review.clone() + &scene.envelope(&payload, "oqx"));
        refused(why);
    }
    scene.set_statements(review);
    scene.key("other", "");
    scene.oqx(&format!("attest --accept {id} --reason Mine --key ../other -o {FILE}")).exits(0);
    refused("is not listed");
}

#[test]
fn only_an_open_finding_can_be_accepted_and_only_for_a_time() {
    let (scene, id) = blocked(DEFECT);
    scene.sign("--accept 0123456789abcdef --reason Harmless").exits(2).says("oqx findings");
    scene.sign(&format!("--accept {id}")).exits(2).says("--reason");
    scene.sign(&format!("--accept {id} --reason Old --until 2020-01-01")).exits(2).says("past");
    scene.sign(&format!("--accept {id} --reason Long --until 2099-01-01")).exits(2).says("year");
}

#[test]
fn a_persons_dismissal_counts_for_nobody_else() {
    let (scene, id) = blocked(DEFECT);
    crate::gates::dismiss(&scene.world, &id);
    scene.set_statements("");
    scene.oqx("review").exits(0);
    scene.sign("").exits(0).says("for you alone");
    scene.verify("main..work").exits(1).says(&id);
}

#[test]
fn the_teams_acceptances_count_from_the_base() {
    let (scene, id) = blocked(DEFECT);
    let entry =
        format!("[[accept]]\nid = '{id}'\nup_to = 'high'\nreason = 'Known'\nby = 'Ada'\nuntil");
    for (team, status) in [
        (format!("{entry} = 2020-01-01"), NOT_COVERED),
        (format!("{entry} = 2099-01-01"), ACCEPTED),
        (format!("ignore = ['{id}']"), ACCEPTED),
    ] {
        let text = format!("signers = 'signers'\n{team}");
        scene.on_main(|| scene.repo.write(".oqx.toml", text).commit("Accept"));
        assert_eq!(scene.statuses("main..work"), [status], "{team}");
    }
}

#[test]
fn asking_again_until_it_passes_does_not_undo_a_signed_finding() {
    let (scene, id) = blocked(DEFECT);
    let (mut payload, first) = (scene.payload(), scene.statements());
    payload["predicate"]["findings"] = json!([]);
    payload["predicate"]["verdict"] = json!("passed");
    let second = scene.envelope(&payload, "oqx");
    scene.set_statements(&second);
    scene.verify("main..work").exits(0);
    scene.set_statements(first + &second);
    scene.verify("main..work").exits(1).says(&id);
}
