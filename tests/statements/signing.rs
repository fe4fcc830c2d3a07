//! What `oqx attest` signs, and what it keeps out.

use super::*;

#[test]
fn nothing_is_signed_that_was_not_reviewed() {
    let scene = Scene::new("");
    scene.sign("").exits(0).says("nothing to sign");
    scene.commit("app.py", 10, "sound = 1");
    scene.sign("").exits(2).says("oqx review");
    scene.oqx("scan").exits(0);
    scene.sign("").exits(2);
    scene.oqx("review").exits(0);
    scene.edit("app.py", 30, "later = 1");
    scene.sign("").exits(2).says("app.py");
    assert!(!scene.world.path("statements.jsonl").exists());

    scene.sign("HEAD --base main").exits(0);
    scene.repo.commit("Later");
    assert_eq!(scene.statuses("main..work"), [COVERED, NOT_COVERED]);
}

#[test]
fn the_signer_is_told_of_a_statement_that_will_not_count() {
    let scene = Scene::new("");
    scene.commit("app.py", 10, "sound = 1");
    scene.oqx("review").exits(0);
    assert!(!scene.sign("").exits(0).mentions("count"));
    scene.key("other", "");
    scene.oqx("attest --key ../other").exits(0).says("is not listed");
    scene.repo.write("scratch.txt", "notes\n");
    scene.oqx("review").exits(0);
    scene.sign("").exits(0).says("uncommitted work");
    scene.set_statements("");
    assert!(!scene.sign("work").exits(0).mentions("count"));
    assert_eq!(scene.statuses("main..work"), [COVERED]);
}

#[test]
fn uncommitted_work_of_every_kind_is_covered_once_it_is_committed() {
    let scene = Scene::new("");
    scene.git("mv lib.py moved.py");
    scene.edit("moved.py", 5, "edited = 1");
    scene.git("rm --quiet app.py");
    scene.repo.write("new file.py", "print(1)\r\n").write("empty", "");
    scene.repo.write("logo.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR");
    std::os::unix::fs::symlink("moved.py", scene.repo.path().join("link")).unwrap();
    scene.attest("");
    scene.repo.commit("All of it");
    assert_eq!(scene.statuses("main..work"), [COVERED]);
}

#[test]
fn a_statement_holds_no_code_no_local_path_and_no_id_of_a_secret() {
    let scene = Scene::new("");
    let password = format!("{}2", "hunter");
    scene.edit("lib.py", 10, &format!("db_password = \"{password}\""));
    scene.commit("app.py", 1, DEFECT);
    let report = scene.oqx("review --format json --focus confidential").exits(1).json();
    let findings = report["findings"].as_array().unwrap();
    let id_from = |source| findings.iter().find(|it| it["source"] == source).unwrap()["id"].clone();
    scene.sign("").exits(0).says("blocked");

    let payload = scene.payload().to_string();
    assert!(payload.contains(id_from("reviewer").as_str().unwrap()));
    let (secret, root) = (id_from("secret-scan"), scene.world.root().to_str().unwrap());
    let secret = secret.as_str().unwrap();
    for private in [secret, &password, "os.system", "line_", root, "/bin/sh", "confidential"] {
        assert!(!payload.contains(private), "{private} is in {payload}");
    }
    scene.sign(&format!("--accept {secret} --reason Made-up")).exits(0);
    assert!(!scene.payload().to_string().contains(secret));
}

#[test]
fn the_hash_of_a_change_with_a_secret_rests_on_the_whole_file() {
    let hash = |added: &str, far_away: &str| {
        let scene = Scene::new("");
        scene.on_main(|| scene.commit("app.py", 60, far_away));
        scene.git("merge --quiet main");
        scene.commit("app.py", 10, added);
        scene.attest("");
        scene.verify("main..work").exits(0);
        scene.payload()["predicate"]["files"].to_string()
    };
    let secret = format!("db_password = \"{}2\"", "hunter");
    assert_eq!(hash("sound = 1", "far = 1"), hash("sound = 1", "far = 2"));
    assert_ne!(hash(&secret, "far = 1"), hash(&secret, "far = 2"));
}

#[test]
fn statements_are_added_to_a_file_or_a_note_and_none_is_lost() {
    let scene = Scene::new("");
    scene.commit("app.py", 10, "sound = 1");
    scene.oqx("review").exits(0);
    let printed = scene.oqx("attest --key ../ci").exits(0).stdout;
    scene.set_statements(printed.trim_end());
    scene.sign("").exits(0);
    assert_eq!(scene.statements().lines().count(), 2);
    assert_eq!(scene.verify("main..work").exits(0).json()["rejected"], json!([]));

    let keys = ["one", "two", "three", "four"];
    std::thread::scope(|threads| {
        for key in keys {
            scene.key(key, "");
            let scene = &scene;
            threads.spawn(move || scene.oqx(&format!("attest --key ../{key} --notes")).exits(0));
        }
    });
    assert_eq!(scene.git("notes --ref oqx show HEAD").lines().count(), keys.len());
    assert_eq!(scene.git("for-each-ref --format=%(refname) refs/notes"), "refs/notes/oqx");
}

#[test]
fn the_output_in_the_work_tree_is_no_part_of_the_change_and_follows_no_link() {
    let scene = Scene::new("");
    scene.commit("app.py", 10, "sound = 1");
    scene.oqx("review").exits(0);
    for _ in 0..2 {
        scene.oqx("attest --key ../ci --output signed.jsonl").exits(0);
    }
    let victim = scene.world.write("victim", "");
    std::os::unix::fs::symlink(&victim, scene.world.path("link")).unwrap();
    scene.oqx("attest HEAD --base main --key ../ci --output ../link").exits(2).says("link");
    scene.oqx("attest HEAD --base main --key ../missing").exits(2).says("cannot sign");
    scene.oqx("attest HEAD --base main --key /dev/zero").exits(2).says("a regular file");
    assert_eq!(fs::read(victim).unwrap(), b"");
}
