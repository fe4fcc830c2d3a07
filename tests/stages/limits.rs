//! Each input of these stages, endless or far too large, under a cap on memory and processor time.

use serde_json::json;

use super::{REVIEW, SOUND, Site};

#[test]
fn a_file_that_a_flag_names() {
    let site = Site::with_commit(SOUND);
    site.shell(&format!("oqx review --agent && {REVIEW}")).exits(0);
    for line in [
        "oqx review --finalize /dev/zero",
        "oqx review --attestations /dev/zero",
        "oqx verify main..work --attestations /dev/zero",
        "oqx verify main..work --signers /dev/zero",
        "oqx verify main..work --revoked /dev/zero",
    ] {
        site.shell(line).exits(2).says("/dev/zero").says("MiB");
    }
}

#[test]
fn a_note() {
    let site = Site::with_commit(SOUND);
    site.shell(&format!("{REVIEW} && oqx attest --key ../key --notes")).exits(0);
    site.world.write("note", "[".repeat(40 << 20));
    site.repo.git(["notes", "--ref", "oqx", "add", "-F", "../note", "main"]);
    site.shell("oqx verify main..work").exits(0).says("32 MiB");
}

#[test]
fn source_that_nests_without_end() {
    let site = Site::with_commit(&format!("ping = {}\n", "(lambda: [".repeat(10_000)));
    site.shell(REVIEW).exits(0);
}

#[test]
fn a_lockfile_or_a_notebook_that_nests_or_expands_without_end() {
    let site = Site::with_commit(SOUND);
    let mut laughs = "lockfileVersion: '9.0'\na0: &a0 [x, x]\n".to_owned();
    for level in 1..60 {
        laughs += &format!("a{level}: &a{level} [*a{0}, *a{0}]\n", level - 1);
    }
    let nested = "[".repeat(30_000);
    site.repo.write("pnpm-lock.yaml", laughs).write("yarn.lock", format!("__metadata: {nested}"));
    site.repo.write("package-lock.json", &nested).write("a.ipynb", &nested);
    site.repo.write("Cargo.lock", format!("package = {nested}"));
    site.shell(REVIEW).exits(0);
}

#[test]
fn a_command_line_that_nests_without_end() {
    let site = Site::with_commit(SOUND);
    let starts = [
        "(",
        "if ",
        "for a;do ",
        "case a in a) ",
        "coproc ",
        "a|",
        "a&&",
        "! ",
        "a && ",
        "$[",
        "$(')' ",
        "\"`",
    ];
    // One size is just within the limit, and the other far past it.
    for (start, bytes) in starts.into_iter().flat_map(|it| [(it, 130_000), (it, 2_000_000)]) {
        let test = if start.ends_with(" && ") || start == "! " { "[[ " } else { "" };
        let command = format!("{test}{}\ngit commit -am x", start.repeat(bytes / start.len()));
        site.world.write("event", json!({"tool_input": {"command": command}}).to_string());
        let outcome = site.shell("oqx hook pre-tool-use <../event");
        assert!(outcome.mentions("cannot tell"), "{bytes} of {start}: {outcome:?}");
    }
}
