//! Secrets stay hidden, and code cannot.

use oqx_snapshot::{Options, Repository, Scope, Side};

use super::*;

/// The path, side and line of each secret on a changed line.
fn changed_secrets(manifest: &Manifest) -> Vec<(String, Side, u32)> {
    let changed = manifest.redactions.iter().filter(|redaction| redaction.changed);
    changed.map(|one| (one.path.to_string(), one.side, one.line)).collect()
}

#[test]
fn secrets_are_masked_on_both_sides_and_a_replaced_one_is_a_change() {
    let (world, repo) = started();
    let [kept, removed, old, new, elsewhere] = [(); 5].map(|()| secrets::github_token());
    repo.write("elsewhere.py", format!("a = '{elsewhere}'\n"));
    repo.write("app.py", format!("a = '{kept}'\nb = '{removed}'\nc()\nd = '{old}'\n"))
        .commit("Leak");
    repo.write("app.py", format!("a = '{kept}'\nc()\nd = '{new}'\n"));
    let taken = take(&world, &["--uncommitted"]);
    assert!(![kept, removed, old, new, elsewhere].iter().any(|token| taken.shows(token)));
    assert!(taken.diff.contains("\n+d = '[REDACTED:"), "{}", taken.diff);
    let at = |side, line| ("app.py".to_owned(), side, line);
    let expected = [at(Side::Old, 2), at(Side::Old, 4), at(Side::New, 3)];
    assert_eq!(changed_secrets(&taken.manifest), expected);
    assert_eq!(taken.state("elsewhere.py"), State::Redacted);

    let change =
        Repository::open(repo.path()).unwrap().change(&Scope::Uncommitted, &Options::default());
    let scan = change.unwrap().scan(&|_| {}).unwrap();
    assert_eq!((changed_secrets(&scan), scan.files.len()), (expected.into(), 1));
    assert_eq!(scan.changes[0].to_string(), taken.diff);
}

#[test]
fn a_credential_file_is_withheld_and_its_new_secret_reported() {
    let (world, repo) = started();
    let canary = secrets::canary();
    repo.write(".netrc", format!("NAME={canary}\nTOKEN={}\n", secrets::github_token()));
    let taken = take(&world, &["--uncommitted"]);
    assert_eq!(taken.unsent(".netrc"), Some(Unsent::CredentialFile));
    assert_eq!(changed_secrets(&taken.manifest), [(".netrc".into(), Side::New, 2)]);
    assert!(taken.is_complete() && !taken.shows(&canary));
    assert_eq!(taken.manifest.find(".netrc").unwrap().sha256, None);
}

#[test]
fn a_credential_file_stays_withheld_under_a_new_name() {
    for (name, added, unsent) in [
        ("notes.txt", "", Unsent::PureRename),
        ("notes.txt", "more\n", Unsent::WithheldRename),
        ("setup.py", "", Unsent::WithheldRename),
    ] {
        let (world, repo) = started();
        let canary = secrets::canary();
        repo.write(".env", lines(&canary, 5)).commit("Leak");
        repo.git(["mv", ".env", name]);
        repo.write(name, lines(&canary, 5) + added);
        let taken = take(&world, &["--uncommitted"]);
        assert_eq!(taken.unsent(name), Some(unsent));
        assert!(!taken.shows(&canary));
        assert!(!take(&world, &["--uncommitted", "--path", "app.py"]).shows(&canary));
    }
}

#[test]
fn a_program_cannot_pass_for_a_credential_file() {
    let (world, repo) = started();
    repo.write("a/.env", "#!/bin/sh\nevil\n");
    chmod(world.write("repo/run.tfstate", "evil\n"), 0o755);
    let taken = take(&world, &["--uncommitted"]);
    assert_eq!(
        ["a/.env", "run.tfstate"].map(|path| taken.unsent(path)),
        [Some(Unsent::Disguised); 2]
    );
}

#[test]
fn code_with_a_nul_or_a_false_byte_order_mark_is_shown() {
    let (world, repo) = started();
    let token = secrets::github_token();
    repo.write("nul.js", "/*\0*/ evil(1)\n").write("install", "\n\0\nevil(2)\n");
    repo.write("mark.sh", b"\xff\xfe\nevil(3) # a comment!\n")
        .write("latin.c", b"evil(4) /* \xe9 */\n");
    repo.write("wide.ps1", utf16(&format!("\u{feff}evil(5)\r\n$t = '{token}'\r\n")));
    repo.write(
        "mixed.ini",
        [lines("evil(6)", 20).as_bytes(), &utf16(&format!("t={token}\r\n"))].concat(),
    );
    let taken = take(&world, &["--uncommitted"]);
    for number in 1..=6 {
        assert!(taken.diff.contains(&format!("evil({number})")), "{number}: {}", taken.diff);
    }
    assert!(taken.is_complete() && !taken.diff.contains('\0') && !taken.shows(&token));
    assert_eq!(changed_secrets(&taken.manifest).len(), 2);
}

#[test]
fn code_that_is_binary_is_told_from_other_binaries() {
    let (world, repo) = started();
    repo.write("was-text.dat", "text\n").write("was-binary", binary(1)).commit("More");
    let padded = |start: &str| [start.as_bytes(), &binary(5)].concat();
    repo.write("padded.js", padded("evil() //"))
        .write("tool.bin", padded("#!/bin/sh\nevil\nexit\n"));
    repo.write("configure", padded("evil\nexit\n")).write("was-text.dat", binary(7));
    repo.write("image.png", binary(9)).write("program", padded("\x7fELF\0"));
    repo.write("was-binary", "text now\n");
    let taken = take(&world, &["--uncommitted"]);
    for path in ["padded.js", "tool.bin", "configure", "was-text.dat"] {
        assert_eq!(taken.unsent(path), Some(Unsent::Disguised), "{path}");
    }
    for path in ["image.png", "program"] {
        assert_eq!((taken.unsent(path), taken.state(path)), (Some(Unsent::Binary), State::Binary));
    }
    assert!(taken.diff.contains("+text now\n"));
}

#[test]
fn code_cannot_arrive_as_a_renamed_binary_or_an_lfs_pointer() {
    let (world, repo) = started();
    repo.write("data.bin", [b"evil() //", &binary(1)[..]].concat()).commit("Data");
    repo.git(["mv", "data.bin", "main.js"]);
    let pointer =
        format!("version https://git-lfs.github.com/spec/v1\noid sha256:{:064}\nsize 9\n", 1);
    repo.write("lib.py", &pointer).write("image.png", &pointer);
    repo.write("odd.py", pointer.replace('\n', "\r\n"));
    let taken = take(&world, &["--uncommitted"]);
    assert_eq!(["main.js", "odd.py"].map(|path| taken.unsent(path)), [Some(Unsent::Disguised); 2]);
    assert_eq!(taken.account("lib.py"), Account::Uncovered);
    assert_eq!(taken.account("image.png"), Account::Flagged(oqx_snapshot::Hazard::Binary));
}
