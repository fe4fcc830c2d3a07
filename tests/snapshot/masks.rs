//! Secrets outside a file's plain lines: in names, in binaries, between NULs, and as copies.

use oqx_snapshot::{Options, Place, Repository, Scope, Side};

use super::*;

/// The path and place of each secret that the change adds.
fn added(manifest: &Manifest) -> Vec<(String, Place)> {
    let added = manifest.redactions.iter().filter(|one| one.changed && one.side == Side::New);
    added.map(|one| (one.path.to_string(), one.place)).collect()
}

/// A value that only its place gives away: it is too short to be masked for its looks.
fn password() -> String {
    "q7Zk2Xv9Rj4w".chars().chain(secrets::random("BCDFGHJK", 1).chars()).collect()
}

#[test]
fn a_secret_in_a_name_is_masked_everywhere_and_reported_once_it_is_new() {
    let (world, repo) = started();
    let tokens = [(); 5].map(|()| secrets::github_token());
    let [folder, moved, deleted, one, other] = &tokens;
    repo.write(format!("{folder}/kept"), "kept\n").write(format!("moved-{moved}"), "moved\n");
    repo.write(format!("deleted-{deleted}"), "deleted\n").commit("Leak");
    repo.git(["mv", &format!("moved-{moved}"), "moved"]);
    repo.git(["rm", "--quiet", &format!("deleted-{deleted}")]);
    repo.write(format!("{folder}/new"), "new\n").write(format!("{one}.txt"), "one\n");
    repo.write(format!("{other}.txt"), "other\n");

    let taken = take(&world, &["--uncommitted"]);
    let names = format!("{:?}", walk(&taken.out));
    assert!(!tokens.iter().any(|token| taken.shows(token) || names.contains(token)));
    let marker = "[REDACTED:github-token]";
    let twins = [format!("{marker}.txt"), format!("{marker}.txt~2")];
    assert_eq!(added(&taken.manifest), twins.clone().map(|name| (name, Place::Name)));
    assert_ne!(taken.file(&twins[0]), taken.file(&twins[1]));
    assert_eq!(taken.state(&format!("{marker}/kept")), State::Copied);
    assert!(taken.manifest.files.is_sorted_by_key(|entry| entry.path.clone()));

    let change = Repository::open(repo.path()).unwrap();
    let change = change.change(&Scope::Uncommitted, &Options::default()).unwrap();
    assert_eq!(added(&change.scan(&|_| {}).unwrap()), added(&taken.manifest));
    repo.write(format!("{one}.txt"), "ONE\n");
    let error = change.scan(&|_| {}).unwrap_err().to_string();
    assert!(error.contains(marker) && !error.contains(one), "{error}");
}

#[test]
fn a_pattern_of_the_changes_own_cannot_hide_where_a_file_goes() {
    let (world, repo) = started();
    repo.git(["mv", "app.py", "sitecustomize.py"]);
    repo.write(".oqx.toml", "secret_patterns = ['site[a-z]+']\n");
    let taken = take(&world, &["--uncommitted"]);
    assert_eq!(taken.unsent("[REDACTED:team-pattern].py"), Some(Unsent::NewPattern));
}

#[test]
fn a_secret_in_a_binary_is_reported_unless_the_old_side_has_it() {
    let (world, repo) = started();
    let [old, new] = [(); 2].map(|()| secrets::github_token());
    let holding = |seed, inside: &[u8]| [&png(seed)[..], b"\x01", inside, b"\x01"].concat();
    repo.write("same.db", holding(1, old.as_bytes())).write("more.db", holding(3, old.as_bytes()));
    repo.commit("Leak");
    repo.write("same.db", holding(5, old.as_bytes()));
    repo.write("more.db", holding(3, format!("{old} {new} {new}").as_bytes()));
    repo.write("store.p12", holding(7, new.as_bytes())).write("wide.png", holding(9, &utf16(&new)));
    let taken = take(&world, &["--uncommitted"]);
    let expected = ["more.db", "store.p12", "wide.png"].map(|path| (path.into(), Place::Binary));
    assert_eq!(added(&taken.manifest), expected);
}

#[test]
fn a_file_over_the_size_limit_is_searched_to_its_end() {
    let (world, repo) = started();
    let [old, across, last] = [(); 3].map(|()| secrets::github_token());
    let mut file = [old.as_bytes(), &[1; 9 << 20]].concat();
    repo.write("large.db", &file).commit("Leak");
    // It lies across the end of a piece.
    file.splice((4 << 20) - 20..(4 << 20) + 20, across.bytes());
    repo.write("large.db", [&file, last.as_bytes()].concat());
    let expected = [(); 2].map(|()| ("large.db".into(), Place::Binary));
    assert_eq!(added(&take(&world, &["--uncommitted"]).manifest), expected);
    repo.git(["add", "large.db"]);
    assert_eq!(added(&take(&world, &["--staged"]).manifest), expected);
}

#[test]
fn a_secret_is_masked_between_nuls_and_behind_a_false_mark() {
    let (world, repo) = started();
    let token = secrets::github_token();
    repo.write("wide", utf16(&format!("a {token} b\nc\n")))
        .write("joined", format!("x\0{token}\n"));
    repo.write("marked", [b"\xff\xfe\n", token.as_bytes(), b" \0 \n\n"].concat());
    let taken = take(&world, &["--uncommitted"]);
    let marker = "[REDACTED:github-token]";
    assert_eq!(taken.file("wide"), format!("a␀ ␀{marker}␀ ␀b␀\n␀c␀\n␀"));
    assert!(taken.diff.contains(&format!("\n+{marker} ␀ \n")), "{}", taken.diff);
    assert!(!taken.diff.replace('␀', "").contains(&token[4..]));
    let expected = ["joined", "marked", "wide"].map(|path| (path.into(), Place::Text));
    assert_eq!(added(&taken.manifest), expected);
}

#[test]
fn a_value_that_is_masked_once_is_masked_in_every_file_and_on_both_sides() {
    let value = password();
    let (source, dotenv) = (format!("password = '{value}'\n"), format!("DB_PASSWORD={value}\n"));
    for (origin, text) in [("z/settings.py", source), (".env", dotenv)] {
        let (world, repo) = started();
        let bare = format!("connect {value} now\n");
        repo.write("kept", &bare).write("wide", utf16(&bare)).write("edited", &bare).commit("Use");
        repo.write("edited", "safe\n")
            .write("added", &bare)
            .write("a", "first\n")
            .write("m", "m\n");
        assert!(take(&world, &["--uncommitted"]).shows(&value), "it is masked for itself");
        repo.write(origin, text).git(["add", origin]);
        repo.git(["commit", "--quiet", "--message", "Leak"]);

        let taken = take(&world, &["--uncommitted"]);
        assert!(!taken.shows(&value) && !taken.file("wide").replace('␀', "").contains(&value));
        let masked = taken.file("kept");
        assert!(masked.starts_with("connect [REDACTED:") && added(&taken.manifest).is_empty());
        let change = Repository::open(repo.path()).unwrap();
        let change = change.change(&Scope::Uncommitted, &Options::default()).unwrap();
        let snapshot = change.snapshot(&world.path("held"), &|_| {}).unwrap();
        snapshot.verify().unwrap();
        let hunks: String = snapshot.manifest().changes.iter().map(ToString::to_string).collect();
        assert_eq!(hunks, taken.diff);
        assert!(hunks.contains(&format!("-{masked}")) && hunks.contains(&format!("+{masked}")));
    }
}

#[test]
fn a_dotenv_file_is_shown_masked_and_only_when_it_changes() {
    let (world, repo) = started();
    // Letters alone would now and then read as a word, which is shown.
    let canary = secrets::canary() + "4827";
    let env = |login| format!("REQUIRE_LOGIN={login}\nNAME={canary}\n");
    repo.write(".env.production", env(true)).write(".env", env(true)).commit("Settings");
    repo.write(".env.production", env(false));
    let taken = take(&world, &["--uncommitted"]);
    assert!(taken.diff.contains("\n-REQUIRE_LOGIN=true\n+REQUIRE_LOGIN=false\n NAME=[REDACTED:"));
    assert_eq!((taken.account(".env.production"), added(&taken.manifest)), (Account::Sent, vec![]));
    assert!(taken.state(".env") == State::CredentialFile && !taken.shows(&canary));

    fs::remove_file(repo.path().join(".env")).unwrap();
    repo.write(".env.example", env(true) + "MORE=\n");
    let taken = take(&world, &["--uncommitted"]);
    assert!(taken.is_complete() && taken.diff.contains("+MORE=") && !taken.shows(&canary));
}

#[test]
fn what_is_masked_as_a_precaution_is_not_listed() {
    let (world, repo) = started();
    let values: Vec<_> = (0..50).map(|_| secrets::token("", 40)).collect();
    let lines = values.iter().enumerate().map(|(number, value)| format!("N{number}={value}\n"));
    repo.write(".env", lines.collect::<String>());
    let taken = take(&world, &["--uncommitted"]);
    assert!(taken.manifest.redactions.is_empty() && !values.iter().any(|value| taken.shows(value)));
}

#[test]
fn no_hash_of_the_lines_around_a_weak_password_may_be_published() {
    let (_world, repo) = started();
    repo.write(".env", "DB_PASSWORD=sunshine\n");
    repo.write("ids.py", format!("x = '{}'\n", secrets::random("0123456789abcdef", 48)));
    let repository = Repository::open(repo.path()).unwrap();
    let change = repository.change(&Scope::Uncommitted, &Options::default()).unwrap();
    let manifest = change.scan(&|_| {}).unwrap();
    assert!(manifest.redactions.is_empty(), "neither is a finding");
    let ids = change.file_ids(&manifest).unwrap();
    let private = ids.iter().filter(|file| file.is_private).map(|file| file.path.to_string());
    assert_eq!((ids.len(), Vec::from_iter(private)), (2, vec![".env".to_owned()]));
}
