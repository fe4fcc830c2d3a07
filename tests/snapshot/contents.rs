//! The same content has the same id wherever it is, and other content has another.

use super::*;

/// The work tree's id, after checking that staging and committing it with git keeps that id.
#[track_caller]
fn id_at_every_stage(world: &World, repo: &Repo) -> ContentId {
    let uncommitted = take(world, &["--uncommitted"]);
    repo.git(["add", "--all"]);
    let staged = take(world, &["--staged"]);
    repo.commit("Commit");
    for later in [staged, take(world, &["--commit", "HEAD"])] {
        assert_eq!(later.diff, uncommitted.diff);
        assert_eq!(later.manifest.before, uncommitted.manifest.before);
        assert_eq!(later.after(), uncommitted.after());
    }
    assert!(take(world, &["--uncommitted"]).changed().is_empty());
    uncommitted.after()
}

#[test]
fn one_byte_counts_even_where_nobody_sees_it() {
    let (world, repo) = started();
    let token = secrets::token("ghp_", 35);
    let mut ids = vec![id_at_every_stage(&world, &repo)];
    for last in ["a", "b"] {
        for (path, start) in [
            ("config.py", format!("token = '{token}").into_bytes()),
            (".env", b"A=".into()),
            ("image.png", binary(1)),
            ("large.txt", vec![b'.'; 9 << 20]),
        ] {
            repo.write(path, [&start, last.as_bytes()].concat());
            ids.push(take(&world, &["--uncommitted"]).after());
        }
        assert_eq!(ids.last(), Some(&id_at_every_stage(&world, &repo)));
    }
    ids.sort();
    ids.dedup();
    assert_eq!(ids.len(), 9);
}

#[test]
fn line_endings_are_converted_exactly_as_git_would() {
    let samples: [&[u8]; 6] =
        [b"a\r\nb\r\n", b"a\r\nb\n", b"a\rb\r\n", b"a\r\n\0", b"\x01a\r\n", b"a\r\n\x1a"];
    let attributes =
        ["", "text", "-text", "text=auto", "eol=crlf", "text=auto eol=lf", "crlf=input"];
    for autocrlf in ["false", "true", "input"] {
        let (world, repo) = started();
        let write_all = |folder: &str, prefix: &[u8]| {
            for kind in 0..attributes.len() {
                for (number, sample) in samples.iter().enumerate() {
                    repo.write(format!("{folder}/{number}.{kind}"), [prefix, sample].concat());
                }
            }
        };
        write_all("stored-with-crlf", b"");
        repo.commit("Before any conversion");
        repo.git(["config", "core.autocrlf", autocrlf]);
        let rules = attributes.iter().enumerate().map(|(kind, rule)| format!("*.{kind} {rule}\n"));
        repo.write(".gitattributes", rules.collect::<String>());
        write_all("stored-with-crlf", b"edited\r\n");
        write_all("new", b"");
        id_at_every_stage(&world, &repo);
    }
}

#[test]
fn a_crlf_checkout_shows_only_the_edited_line() {
    let world = World::new();
    let origin = Repo::init(world.path("origin"));
    origin.write("edited", lines("a", 9)).write("touched", lines("b", 9)).commit("Start");
    let repo = clone(&world, &origin, &["--config", "core.autocrlf=true"]);
    repo.write("edited", lines("a", 10).replace('\n', "\r\n"));
    repo.write("touched", lines("b", 9).replace('\n', "\r\n"));
    let taken = take(&world, &["--uncommitted"]);
    assert_eq!((taken.changed().len(), taken.change("edited").added), (1, 1));
    assert_eq!(taken.file("touched"), lines("b", 9));
}

#[test]
fn an_lfs_file_stands_for_its_pointer() {
    let (world, repo) = started();
    let pointer = r#"cat > .git/lfs-input
        printf 'version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize %d\n' \
            "$(sha256sum .git/lfs-input | cut -c-64)" "$(wc -c < .git/lfs-input)""#;
    repo.git(["config", "filter.lfs.clean", &script(&world, "lfs", pointer)]);
    repo.write(".gitattributes", "*.png filter=lfs -text\n").write("small.png", binary(1));
    repo.write("large.png", binary(3).repeat(5000));
    id_at_every_stage(&world, &repo);
    repo.write("small.png", binary(1));
    let touched = take(&world, &["--uncommitted"]);
    assert!(touched.changed().is_empty());
    assert!(touched.file("large.png").contains("size 10005000"));
}

#[test]
fn the_plain_text_of_an_encrypted_file_is_never_shown() {
    let (world, repo) = started();
    let canary = secrets::canary();
    let encrypt = script(&world, "encrypt", r"printf '\0GITCRYPT\0'; gzip -n");
    repo.git(["config", "filter.git-crypt.clean", &encrypt]);
    repo.write(".gitattributes", "vault/** filter=git-crypt\n");
    repo.write("vault/kept.txt", &canary).write("vault/edited.txt", &canary).commit("Encrypt");
    // Until the clock moves on, git cannot vouch for a file either.
    std::thread::sleep(std::time::Duration::from_millis(20));
    repo.git(["update-index", "--force-write-index"]);
    repo.write("vault/edited.txt", format!("{canary}!")).write("vault/new.txt", &canary);
    let taken = take(&world, &["--uncommitted"]);
    assert_eq!(taken.changed(), ["vault/edited.txt", "vault/new.txt"]);
    assert_eq!(taken.unsent("vault/new.txt"), Some(Unsent::Encrypted));
    assert_eq!(taken.state("vault/kept.txt"), State::Encrypted);
    repo.commit("Edit");
    let committed = take(&world, &["--commit", "HEAD"]);
    assert_eq!(committed.unsent("vault/edited.txt"), Some(Unsent::Encrypted));
    assert!(!taken.shows(&canary) && !committed.shows(&canary));
    committed.outcome.says("git-crypt");
}

#[test]
fn what_a_filter_would_take_out_is_never_shown() {
    let (world, repo) = started();
    let canary = secrets::canary();
    repo.git(["config", "filter.Strip.clean", &script(&world, "strip", "grep -v output")]);
    repo.write(".gitattributes", "*.ipynb filter=Strip\n*.txt filter=not-installed\n");
    repo.write("a.ipynb", "code\n").commit("Notebook");
    repo.write("a.ipynb", format!("code\noutput {canary}\n"));
    repo.write("new.ipynb", format!("more code\noutput {canary}\n")).write("plain.txt", "text\n");
    let taken = take(&world, &["--uncommitted"]);
    assert_eq!(["a.ipynb", "new.ipynb"].map(|path| taken.account(path)), [Account::Uncovered; 2]);
    assert!(!taken.shows(&canary) && taken.diff.contains("+text\n"));
    taken.outcome.says("stage it with `git add`");

    // File times move in ticks, and git cannot vouch for a file from the index's own.
    std::thread::sleep(std::time::Duration::from_millis(20));
    repo.git(["add", "a.ipynb", "new.ipynb"]);
    let staged = take(&world, &["--uncommitted"]);
    assert_eq!(staged.changed(), ["new.ipynb", "plain.txt"]);
    assert!(staged.is_complete() && staged.diff.contains("+more code\n") && !staged.shows(&canary));
}
