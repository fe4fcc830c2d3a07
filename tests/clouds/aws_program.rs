//! The real `aws` program, in a network namespace that has only loopback.

#![cfg(target_os = "linux")]

use std::io::BufReader;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::aws::{BEDROCK, ENDPOINT};
use super::*;
use crate::support::Request;
use crate::support::http::{Server, respond};

/// The SHA-1 of `ours`, which is how `aws` names that session's file.
const SESSION_FILE: &str = "home/.aws/sso/cache/48537f613ab85111413f2369616ae97481429bd1.json";

fn offline(test: impl FnOnce()) {
    // This may need the network.
    Agent::Claude.folder();
    crate::support::offline(test);
}

/// A metadata server on loopback, which `aws` is told to ask in the place of the usual address.
struct Metadata {
    server: Server,
    requests: Arc<AtomicUsize>,
}

impl Metadata {
    fn start(cloud: &Cloud) -> Self {
        let (requests, account) = (Arc::new(AtomicUsize::new(0)), cloud.account.clone());
        let counted = Arc::clone(&requests);
        let server = Server::start(move |mut client| {
            let request = Request::read(&mut BufReader::new(&client))?;
            counted.fetch_add(1, Ordering::SeqCst);
            let mut body = "ours".to_owned();
            if request.path().ends_with("/security-credentials/ours") {
                let Keys { id, secret, token } = account.issue();
                body = json!({"AccessKeyId": id, "SecretAccessKey": secret, "Token": token, "Expiration": "2100-01-01T00:00:00Z"}).to_string();
            }
            respond(&mut client, 200, &[("connection".into(), "close".into())], &body)
        });
        Self { server, requests }
    }

    fn machine(&self, cloud: &Cloud) -> World {
        claude(cloud, &BEDROCK)
            .with_tools(&["aws"])
            .with_env("AWS_CA_BUNDLE", cloud.internet.ca_file())
            .with_env(
                "AWS_EC2_METADATA_SERVICE_ENDPOINT",
                format!("http://{}/", self.server.address()),
            )
            .with_env("NO_PROXY", "127.0.0.1")
    }

    fn was_asked(&self) -> bool {
        self.requests.load(Ordering::SeqCst) > 0
    }
}

#[test]
fn single_sign_on_is_renewed_before_and_during_a_review() {
    offline(|| {
        let cloud = Cloud::start(reading());
        let metadata = Metadata::start(&cloud);
        let world = metadata.machine(&cloud).with_env("AWS_PROFILE", "work");
        let start = "https://ours.test/start";
        let config = format!(
            "[profile work]\nsso_session = ours\nsso_account_id = 123456789012\nsso_role_name = Reviewer\n\
             [sso-session ours]\nsso_region = eu-west-1\nsso_start_url = {start}\n"
        );
        world.write("home/.aws/config", config);
        stopped(review(&world, &[]), "not-logged-in").says("aws sso login");

        let session = json!({
            "startUrl": start, "region": "eu-west-1", "accessToken": "old", "expiresAt": "2020-01-01T00:00:00Z",
            "clientId": "a", "clientSecret": "b", "refreshToken": "c", "registrationExpiresAt": "2100-01-01T00:00:00Z",
        });
        world.write(SESSION_FILE, session.to_string());
        passed(review(&world, &[]), &cloud, ENDPOINT);
        // No request had to be rejected first.
        let [first, second] = &cloud.internet.requests_for("-stream")[..] else { panic!() };
        assert_ne!(first.headers["x-amz-security-token"], second.headers["x-amz-security-token"]);
        assert!(!metadata.was_asked());
    });
}

#[test]
fn a_metadata_server_is_asked_only_when_the_user_says_so() {
    offline(|| {
        let cloud = Cloud::start(reading());
        let metadata = Metadata::start(&cloud);
        let world = metadata.machine(&cloud);
        stopped(review(&world, &[]), "not-logged-in").says("AWS_EC2_METADATA_DISABLED=false");
        assert!(!metadata.was_asked() && cloud.internet.requests().is_empty());
        passed(
            review(&world.with_env("AWS_EC2_METADATA_DISABLED", "false"), &[]),
            &cloud,
            ENDPOINT,
        );
        assert!(metadata.was_asked());
    });
}
