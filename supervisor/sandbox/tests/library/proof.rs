//! The proof holds where it should, and fails where it should.

use oqx_sandbox::Guarantee::{self, *};
use oqx_sandbox::{Error, Layer, Outcome, Part, Proof, State, Watch};

use super::*;

async fn refusal(policy: Policy, host: Switches) -> Error {
    sandbox(policy, host).prove().await.expect_err("the launch must be refused")
}

fn missing(error: &Error) -> Vec<Guarantee> {
    let proof = error.proof().unwrap_or_else(|| panic!("no proof in: {error}"));
    proof.missing().map(|evidence| evidence.guarantee).collect()
}

#[tokio::test]
async fn every_abi_proves_the_required_guarantees_in_either_layer() {
    let newest = sandbox(policy(), FULL).prove().await.unwrap().proof().landlock_abi.unwrap();
    for (abi, host) in (2..=newest).flat_map(|abi| [FULL, BASE, NO_BROKER].map(|it| (abi, it))) {
        let host = Switches { landlock_abi: Some(abi), ..host };
        let proven = sandbox(policy().trace(Watch::Tools), host).prove().await.unwrap();
        let proof = proven.proof();
        assert_eq!(proof.landlock_abi, Some(abi));
        assert_eq!(proof.layers.contains(&Layer::Namespaces), !host.no_namespaces, "{proof:?}");
        assert_eq!(proof.proves(Hide), !host.no_namespaces);
        assert_eq!(proof.proves(Trace), !host.no_broker);
        let mut canaries = proof.guarantees.iter().flat_map(|evidence| &evidence.canaries);
        assert_eq!(canaries.find(|canary| !canary.outcome.is_good()), None);
    }
}

#[tokio::test]
#[cfg(debug_assertions)]
async fn the_canaries_notice_each_part_that_is_broken() {
    let noticed = [
        (Part::Landlock, Read),
        (Part::Seccomp, Ipc),
        (Part::Table, Network),
        (Part::Broker, Write),
        (Part::Keeper, Lifetime),
        (Part::Environment, Inherit),
        (Part::Descriptors, Inherit),
        (Part::Streams, Read),
    ];
    // An ordinary user has capabilities to drop only in a user namespace.
    let cases = noticed.into_iter().flat_map(|case| BROKERED.map(|host| (case, host)));
    for ((part, guarantee), host) in cases.chain([((Part::Capabilities, Process), FULL)]) {
        let error = refusal(policy(), Switches { sabotage: Some(part), ..host }).await;
        assert!(missing(&error).contains(&guarantee), "{part:?} on {host:?}: {error}");
        let evidence = error.proof().unwrap().missing().find(|it| it.guarantee == guarantee);
        assert!(evidence.unwrap().canaries.iter().any(|it| it.outcome == Outcome::Escaped));
    }
}

#[tokio::test]
#[cfg(debug_assertions)]
async fn the_canaries_notice_output_that_a_tool_could_open() {
    let host = Switches { sabotage: Some(Part::Streams), ..FULL };
    assert_eq!(missing(&refusal(policy().private_output(), host).await), [Ipc]);
}

#[tokio::test]
#[cfg(debug_assertions)]
async fn the_canaries_notice_a_first_process_that_stays_outside() {
    let host = Switches { sabotage: Some(Part::Namespaces), ..FULL };
    let error = refusal(policy().require(Hide), host).await;
    let hide = error.proof().unwrap().missing().find(|it| it.guarantee == Hide).unwrap();
    assert_eq!(hide.canaries.iter().filter(|it| it.outcome == Outcome::Escaped).count(), 2);
}

#[tokio::test]
async fn a_host_without_landlock_is_refused_with_the_cure() {
    let error = refusal(policy(), Switches { landlock_abi: Some(0), ..FULL }).await;
    assert_eq!(missing(&error), [Read, Write, Ipc, Process]);
    assert!(
        error.to_string().contains("Landlock is missing") && error.to_string().contains("lsm=")
    );
}

#[tokio::test]
async fn a_waiver_admits_only_what_it_names_and_shows_in_the_proof() {
    let bare = Switches { no_broker: true, ..BASE };
    assert_eq!(missing(&refusal(policy(), bare).await), [Network, Lifetime]);
    assert_eq!(missing(&refusal(policy().waive(Network), bare).await), [Lifetime]);
    let waived = policy().waive(Network).waive(Lifetime);
    assert_eq!(missing(&refusal(waived.clone().require(Network), bare).await), [Network]);

    let proven = sandbox(waived, bare).prove().await.unwrap();
    assert_eq!(proven.proof().waivers().collect::<Vec<_>>(), [Network, Lifetime]);
    assert!(!proven.proof().proves(Network));
}

#[tokio::test]
async fn an_optional_guarantee_can_be_required() {
    assert_eq!(missing(&refusal(policy().require(Hide), BASE).await), [Hide]);
    let traced = policy().trace(Watch::Tools).require(Trace);
    assert_eq!(missing(&refusal(traced, NO_BROKER).await), [Trace]);
}

#[tokio::test]
async fn with_everything_readable_nothing_can_be_proven_unreadable() {
    assert!(missing(&refusal(policy().read("/"), FULL).await).contains(&Read));
}

#[tokio::test]
async fn a_proof_survives_json() {
    let proof = sandbox(policy(), FULL).prove().await.unwrap().proof().clone();
    assert_eq!(proof.guarantees.last().unwrap().state, State::Off);
    let text = serde_json::to_string(&proof).unwrap();
    assert_eq!(serde_json::from_str::<Proof>(&text).unwrap(), proof);
}

#[tokio::test]
async fn a_policy_that_cannot_be_used_says_why() {
    let folder = tempfile::tempdir().unwrap();
    let absent = folder.path().join("absent");
    assert!(matches!(refusal(policy().read(&absent), FULL).await, Error::Path { .. }));
    assert!(matches!(refusal(policy().current_dir(&absent), FULL).await, Error::Path { .. }));
    assert!(matches!(refusal(policy().env("A=B", ""), FULL).await, Error::Invalid(_)));
}

#[tokio::test]
async fn a_writable_grant_may_not_reach_what_is_protected() {
    let (home, elsewhere) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let (link, runs) = (home.path().join("link"), elsewhere.path().join("runs"));
    std::os::unix::fs::symlink(elsewhere.path(), &link).unwrap();
    std::fs::create_dir(&runs).unwrap();
    let guarded = || policy().protect(&link).protect(link.join("not/yet"));
    for policy in [guarded().write(home.path()), guarded().scratch(&link), guarded().write(&runs)] {
        assert!(matches!(refusal(policy, FULL).await, Error::Protected { .. }));
    }
    drop(sandbox(guarded().read(home.path()).scratch(&runs), FULL).prove().await.unwrap());
}
