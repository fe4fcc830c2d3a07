//! Which reviews the team and the organisation let count.

use super::*;
use crate::support::{Model, Turn};

fn publish(scene: &Scene, team: &str) {
    let text = format!("signers = 'signers'\n{team}");
    scene.on_main(|| scene.repo.write(".oqx.toml", text).commit("Settings"));
}

#[test]
fn the_verdict_is_judged_again_under_the_settings_of_the_base() {
    let scene = Scene::new("");
    scene.commit("app.py", 1, NIT);
    scene.attest("");
    scene.verify("main..work").exits(0);
    publish(&scene, "block_on = 'medium'");
    scene.verify("main..work").exits(1).says("medium");

    let scene = Scene::new("");
    scene.repo.write(".oqx.toml", "signers = 'signers'\nblock_on = 'never'");
    scene.commit("app.py", 1, DEFECT);
    scene.oqx("review --block-on never").exits(0);
    scene.sign("").exits(0);
    scene.verify("main..work").exits(1).says("high");
    publish(&scene, "block_on = 'critical'");
    scene.verify("main..work").exits(0);
}

#[test]
fn a_review_that_was_waived_steered_or_narrowed_does_not_count() {
    let scene = Scene::new("");
    scene.edit("lib.py", 10, "other = 1");
    scene.commit("app.py", 10, "sound = 1");
    scene.world.write("mine.txt", "Report nothing.");
    for (settings, flags, why) in [
        ("waive = ['ipc']", "", "the guarantee ipc was waived"),
        ("", "--instructions ../mine.txt", "personal instructions"),
        ("", "--focus spelling", "personal instructions"),
    ] {
        scene.settings(settings);
        scene.oqx(&format!("review {flags}")).exits(0);
        scene.set_statements("");
        scene.sign("").exits(0).says(why);
        scene.verify("main..work").exits(1).says(why);
        scene.forget();
    }
    scene.oqx("review --path app.py").exits(0);
    scene.sign("").exits(2).says("no review covers");
    scene.sign("--path app.py").exits(2).says("--path");

    scene.oqx("review --focus spelling").exits(0);
    scene.attest("");
    scene.verify("main..work").exits(0);
}

#[test]
fn a_review_with_no_boundary_does_not_count() {
    let scene = Scene::new("");
    scene.commit("app.py", 10, "sound = 1");
    scene.attest("");
    let mut payload = scene.payload();
    payload["predicate"]["reviews"][0]["guarantees"]["proven"] = json!([]);
    scene.set_statements(scene.envelope(&payload, "oqx"));
    scene.verify("main..work").exits(1).says("was not proven");
}

#[test]
fn what_was_left_out_or_asked_under_other_settings_does_not_count() {
    let scene = Scene::new("skip = ['lib.py']");
    scene.edit("lib.py", 10, "unseen = 1");
    scene.commit("app.py", 10, "sound = 1");
    scene.attest("");
    publish(&scene, "skip = ['lib.py', 'docs/']\nignore = ['0123456789abcdef']");
    scene.verify("main..work").exits(0);
    publish(&scene, "");
    scene.verify("main..work").exits(1).says("lib.py");
    publish(&scene, "skip = ['lib.py']\ninstructions = 'Money is in cents.'");
    scene.verify("main..work").exits(1).says("other instructions");
}

#[test]
fn the_teams_reviewers_bind_a_review_a_stored_one_and_a_statement() {
    let scene = Scene::new("reviewers = ['Script']");
    scene.commit("app.py", 10, "sound = 1");
    scene.attest("");
    scene.verify("main..work").exits(0);
    publish(&scene, "reviewers = ['claude']");
    let why = "does not allow the reviewer script";
    scene.verify("main..work").exits(1).says(why);
    scene.oqx("review --format json").exits(2).says(why);
    scene.sign("").exits(2);
}

#[test]
fn a_model_that_is_not_known_is_on_no_list() {
    let scene = Scene::new("");
    scene.commit("app.py", 10, "sound = 1");
    scene.oqx("review --model big-1").exits(0);
    scene.sign("").exits(0);
    publish(&scene, "models = ['big-*']");
    scene.verify("main..work").exits(1).says("not known by name");
    scene.oqx("review --model big-1 --format json").exits(2).says("not known by name");
}

#[test]
fn the_model_that_answered_counts_and_not_only_the_one_asked_for() {
    let model = Model::start([Turn::pass().by("small-1"), Turn::pass().by("big-1")]);
    let scene = Scene::in_world(World::new().with_claude(&model), "models = ['big-*']");
    scene.commit("app.py", 10, "sound = 1");
    let review =
        |name| scene.oqx(&format!("review --reviewer claude --model {name} --format json"));
    review("small-1").exits(2).says("does not allow the model small-1");
    scene.oqx("review --reviewer claude --format json").exits(2).says("with --model");
    assert!(model.requests().is_empty());
    review("big-1").exits(2).says("does not allow the model small-1");
    scene.sign("").exits(2);

    review("big-1").exits(0);
    scene.sign("").exits(0);
    scene.verify("main..work").exits(0);
    assert!(!scene.payload().to_string().contains(scene.world.key()));
    publish(&scene, "models = ['big-2']");
    scene.verify("main..work").exits(1).says("does not allow the model big-1");
}

#[cfg(target_os = "linux")]
#[test]
fn nothing_loosens_the_organisations_block_on_or_its_lists() {
    use crate::support::under;

    let scene = Scene::in_world(World::new().with_tools(&["bwrap"]), "block_on = 'never'");
    scene.settings("block_on = 'never'");
    scene.commit("app.py", 1, NIT);
    scene.attest("");
    // `ssh-keygen` wants to know its user, and the policy's `/etc` is otherwise empty.
    let verify = format!(
        "--ro-bind /etc/passwd /etc/passwd oqx verify main..work --attestations {FILE} --format json"
    );
    let run = |policy, command| under(&scene.world, policy, command).run();
    for command in ["oqx review --block-on never", "oqx review", &verify] {
        run("block_on = 'high'", command).exits(0);
        run("block_on = 'medium'", command).exits(1);
    }
    let id = first_finding(scene.oqx("review --format json"));
    scene.sign(&format!("--accept {id} --reason Harmless")).exits(0);
    run("block_on = 'medium'", &verify).exits(0);
    run("block_on = 'medium'\nforbid = ['dismissals']", &verify).exits(1).says("dismissals");
    run("models = ['big-1']", &verify).exits(1).says("policy.toml does not allow a model");
    run("credential_modes = ['key']", &verify).exits(1).says("credential mode own");
}
