use serde_json::{Value, json};

use crate::support::{Run, World, secrets};

/// The line and severity of each finding.
fn findings(world: &World, status: i32) -> Value {
    let arguments = ["scan", "--uncommitted", "--block-on", "high", "--format", "json"];
    let report = world.oqx().args(arguments).run().exits(status).json();
    let findings = report["findings"].as_array().unwrap().iter();
    findings.map(|finding| json!([finding["line"], finding["severity"]])).collect()
}

fn password() -> String {
    format!("{}7", secrets::random("bcdfghjklmnpqrstvwxz", 11))
}

#[test]
fn a_known_format_is_high_and_a_guess_is_medium() {
    let world = World::new();
    world.repo().write("a.py", format!("password = '{}'\n", password()));
    assert_eq!(findings(&world, 0), json!([[1, "medium"]]));
    world.repo().write("a.py", format!("\npassword = '{}'\n", secrets::github_token()));
    assert_eq!(findings(&world, 1), json!([[2, "high"]]));
}

#[test]
fn a_replaced_secret_is_a_finding_but_a_removed_or_an_old_one_is_not() {
    let (world, old) = (World::new(), secrets::github_token());
    world.repo().write("a", format!("{old}\n{}\n", secrets::github_token())).commit("Add");
    world.repo().write("a", format!("{old}\nclean\n"));
    assert_eq!(findings(&world, 0), json!([]));
    world.repo().write("a", format!("{old}\n{}\n", secrets::github_token()));
    assert_eq!(findings(&world, 1), json!([[2, "high"]]));
}

#[test]
fn a_private_key_is_one_finding() {
    let world = World::new();
    world.repo().write("key.txt", secrets::private_key());
    assert_eq!(findings(&world, 1), json!([[2, "high"]]));
}

#[test]
fn no_format_shows_a_secret_or_its_neighbour() {
    let world = World::new();
    let (first, second, password) = (secrets::github_token(), secrets::aws_key_id(), password());
    world.repo().write("a.py", format!("password = '{password}'\nuse('{first}','{second}')"));
    for format in ["terminal", "json", "markdown", "sarif", "html"] {
        let output =
            world.oqx().args(["scan", "--uncommitted", "--format", format]).output().unwrap();
        let shown = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(shown.contains("aws"), "{format} does not report it: {shown}");
        for secret in [&first, &second, &password] {
            assert!(!shown.contains(&secret[4..]), "{format}: {shown}");
        }
    }
}

#[test]
fn a_secret_is_a_finding_in_utf16_with_or_without_a_mark() {
    for order in [u16::to_le_bytes, u16::to_be_bytes] {
        for mark in ["", "\u{feff}"] {
            let world = World::new();
            let text = format!("{mark}café\r\n{}\r\n", secrets::github_token());
            world.repo().write("a.txt", text.encode_utf16().flat_map(order).collect::<Vec<_>>());
            assert_eq!(findings(&world, 1), json!([[2, "high"]]));
        }
    }
}

#[test]
fn a_change_cannot_dismiss_its_own_secret() {
    let world = World::new();
    // Before anything is published, a project's first settings count.
    world.repo().commit("Start");
    world.repo().git(["init", "--quiet", "--bare", "../remote.git"]);
    world.repo().git(["remote", "add", "origin", "../remote.git"]);
    world.repo().git(["push", "--quiet", "--set-upstream", "origin", "main"]);
    world.repo().write("a", format!("{} # gitleaks:allow\n", secrets::github_token()));
    let report = world.oqx().args(["scan", "--format", "json"]).run().exits(1).json();
    let settings = format!("ignore = [{}]\nskip = ['a']\n", report["findings"][0]["id"]);
    world.repo().write(".oqx.toml", settings);
    assert_eq!(findings(&world, 1), json!([[1, "high"]]));
}
