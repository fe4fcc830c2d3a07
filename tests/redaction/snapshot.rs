use std::fs;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::corpus::{self, File};
use crate::support::{Run, World, secrets};

const MARKER: &str = "[REDACTED:github-token]";

fn take(world: &World) {
    world.oqx().args(["snapshot", "--uncommitted", "--out"]).arg(world.path("out")).run().exits(0);
}

fn read(world: &World, name: &str) -> String {
    fs::read_to_string(world.path("out").join(name)).unwrap()
}

/// The faults in a snapshot of several draws of a template, each in a folder of its own.
fn faults(template: &str) -> Vec<String> {
    let world = World::new();
    let repo = world.repo();
    let in_folder = |seed| {
        corpus::draw(template, seed)
            .into_iter()
            .map(move |file| (format!("{seed}/{}", file.path), file))
    };
    let files: Vec<(String, File)> = (0..20).flat_map(in_folder).collect();
    for (path, file) in &files {
        repo.write(path, &file.text);
    }
    take(&world);
    files
        .iter()
        .flat_map(|(path, file)| file.faults(&read(&world, &format!("tree/{path}"))))
        .collect()
}

#[test]
fn every_secret_of_the_corpus_is_masked_and_nothing_around_it() {
    assert_eq!(faults(corpus::SECRETS), [""; 0]);
}

#[test]
fn ordinary_files_lose_only_their_random_runs_and_give_no_finding() {
    let world = World::new();
    for file in corpus::draw(corpus::ORDINARY, 1) {
        world.repo().write(&file.path, &file.text);
    }
    let report =
        world.oqx().args(["scan", "--uncommitted", "--format", "json"]).run().exits(0).json();
    assert_eq!(report["findings"], serde_json::json!([]));
    assert_eq!(faults(corpus::ORDINARY), [""; 0]);
}

#[test]
fn removed_lines_and_context_are_masked_too() {
    let (world, removed, kept) = (World::new(), secrets::github_token(), secrets::github_token());
    world.repo().write("a", format!("{kept}\n{removed}\n")).commit("Add");
    world.repo().write("a", format!("{kept}\nclean\n"));
    take(&world);
    let diff = read(&world, "change.diff");
    assert!(diff.ends_with(&format!(" {MARKER}\n-{MARKER}\n+clean\n")), "{diff}");
}

#[test]
fn a_hunk_in_the_middle_of_a_real_key_shows_none_of_it() {
    let world = World::new();
    let key = rcgen::KeyPair::generate_for(&rcgen::PKCS_ECDSA_P384_SHA384).unwrap().serialize_pem();
    let mut lines: Vec<&str> = key.lines().collect();
    world.repo().write("key.pem", &key).commit("Add");
    lines.swap(2, 3);
    world.repo().write("key.pem", lines.join("\n"));
    take(&world);
    let shown =
        ["change.diff", "tree/key.pem", "manifest.json"].map(|name| read(&world, name)).concat();
    assert!(shown.contains("+[REDACTED:private-key]"), "{shown}");
    for line in &lines[1..lines.len() - 1] {
        assert!(!shown.contains(&line[..line.len().min(12)]), "{shown}");
    }
}

#[test]
fn a_token_is_masked_however_it_is_saved() {
    let (world, token) = (World::new(), secrets::github_token());
    let utf16 =
        |text: &str, order: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(order).collect();
    let filler = "x=1;".repeat(1 << 18);
    let files: [(Vec<u8>, String); 5] = [
        (utf16(&format!("\u{feff}{token}\r\n"), u16::to_le_bytes), format!("{MARKER}\r\n")),
        (utf16(&format!("{token}\n"), u16::to_be_bytes), format!("␀{MARKER}␀\n")),
        (BASE64_STANDARD.encode(BASE64_STANDARD.encode(&token)).into(), MARKER.into()),
        (format!(r#""a\n{token}\n""#).into(), format!(r#""a\n{MARKER}\n""#)),
        (format!("{filler}{token};{filler}").into(), format!("{filler}{MARKER};{filler}")),
    ];
    for (name, (content, _)) in files.iter().enumerate() {
        world.repo().write(name.to_string(), content);
    }
    take(&world);
    for (name, (_, expected)) in files.iter().enumerate() {
        assert!(read(&world, &format!("tree/{name}")) == *expected, "file {name}");
    }
}

#[test]
fn a_credential_file_is_withheld_even_after_a_rename() {
    let (world, canary) = (World::new(), secrets::canary());
    let repo = world.repo();
    repo.write(".env", format!("WORD={canary}\n")).write(".env.example", "WORD=\n").commit("Add");
    repo.git(["mv", ".env", "notes.txt"]);
    repo.write(".aws/credentials", &canary);
    take(&world);
    assert_eq!(
        fs::read_dir(world.path("out/tree"))
            .unwrap()
            .filter(|entry| entry.as_ref().unwrap().path().is_file())
            .count(),
        1
    );
    assert_eq!(read(&world, "tree/.env.example"), "WORD=\n");
    assert!(!world.path("out/tree/.aws/credentials").exists());
    assert!(!(read(&world, "change.diff") + &read(&world, "manifest.json")).contains(&canary));
}

#[test]
fn nothing_in_the_repository_turns_redaction_off() {
    let world = World::new();
    let repo = world.repo();
    repo.write(".gitleaks.toml", "[allowlist]\npaths = ['.*']\n");
    repo.write(".gitattributes", "* -diff linguist-generated\n")
        .write(".oqx.toml", "")
        .commit("Add");
    let comment = "# gitleaks:allow pragma: allowlist secret oqx:ignore";
    repo.write("a.py", format!("{} {comment}\n", secrets::github_token()));
    take(&world);
    assert_eq!(read(&world, "tree/a.py"), format!("{MARKER} {comment}\n"));
}

#[test]
fn a_changed_dotenv_file_is_shown_masked_under_any_usual_name() {
    let (world, paths) = (World::new(), ["prod.env", ".flaskenv", ".envs/.production/.django"]);
    for path in paths {
        world.repo().write(path, "ROLE=admin\nDB_PASSWORD=sunshine\n");
    }
    take(&world);
    for path in paths {
        let shown = read(&world, &format!("tree/{path}"));
        assert_eq!(shown, "ROLE=admin\nDB_PASSWORD=[REDACTED:value]\n");
    }
}
