//! A custom reviewer speaks TLS itself, through the gateway and the user's proxy.

use std::fs;

use serde_json::json;

use super::internet::Internet;
use super::{review, stopped};
use crate::support::{Model, World, secrets};

#[test]
fn it_trusts_each_of_the_users_cas_and_gets_no_key_that_lay_beside_one() {
    let answer = json!({"summary": "Nothing is wrong.", "findings": []});
    let internet = Internet::with_pages(Model::start([]), move |_| Some(answer.clone()));
    let (another, key) = (Internet::start(Model::start([])), secrets::private_key());
    let world = internet.around(World::new());
    let with_key = fs::read_to_string(another.ca_file()).unwrap() + &key;
    let with_key = world.write("home/ca-and-key.pem", with_key);
    let world = world.with_env("CODEX_CA_CERTIFICATE", with_key);
    world.repo().write("sum.py", "total = 1\n");
    let script =
        "cat - $SSL_CERT_FILE | curl -qsS -H Expect: --data-binary @- https://agent.test/ask";
    let command = json!(["/bin/sh", "-c", script]);
    world.settings(&format!("[reviewers.mine]\ncommand = {command}\nhosts = ['agent.test']"));

    review(&world, &[]).exits(0);
    let sent = &internet.requests_for("/ask")[0];
    let other_ca = fs::read_to_string(another.ca_file()).unwrap();
    assert!(sent.contains(other_ca.lines().nth(2).unwrap()));
    assert!(!sent.contains(key.lines().nth(2).unwrap()));

    let world = world.without_env("NODE_EXTRA_CA_CERTS");
    stopped(review(&world, &[]), "agent-failed").says("certificate");
}
