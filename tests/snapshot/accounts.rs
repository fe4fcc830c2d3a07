//! What stands for each changed path that has no lines to send.

use oqx_snapshot::Hazard;

use super::*;

const RUNNABLE: Account = Account::Flagged(Hazard::Runnable);
const OTHER: Account = Account::Flagged(Hazard::Binary);
const CREDENTIALS: Account = Account::Flagged(Hazard::CredentialFile);

fn starting(start: &[u8], seed: u8) -> Vec<u8> {
    [start, &binary(seed)].concat()
}

/// A real archive of one file.
fn archive(world: &World, format: &str, member: &str) -> Vec<u8> {
    let repo = Repo::init(world.path(secrets::canary()));
    repo.write(member, "content\n").commit("Member");
    repo.git(["archive", "--format", format, "--output", "out", "HEAD"]);
    fs::read(repo.path().join("out")).unwrap()
}

#[track_caller]
fn assert_accounts(world: &World, expected: &[(&str, Account)]) {
    let taken = take(world, &["--uncommitted"]);
    let found: Vec<_> = expected.iter().map(|&(path, _)| (path, taken.account(path))).collect();
    assert_eq!(found, expected);
}

#[test]
fn only_media_by_both_content_and_name_is_merely_listed() {
    let (world, repo) = started();
    let files = [
        ("logo.png", png(1), Account::Listed),
        ("misnamed.JPG", png(3), Account::Listed),
        ("large.png", png(5).repeat(5000), Account::Listed),
        ("font.woff2", starting(b"wOF2OTTO", 1), Account::Listed),
        ("song.mp3", starting(b"ID3\x04\0\0", 1), Account::Listed),
        ("film.mp4", starting(b"\0\0\0\x18ftypisom", 1), Account::Listed),
        ("paper.pdf", b"%PDF-1.4\n%\xe2\xe3\xcf\xd3\n1 0 obj\n".into(), Account::Listed),
        ("script.gif", b"GIF89a=1; evil()\n".into(), Account::Sent),
        ("noise.png", binary(7), OTHER),
        ("logo.dat", png(9), OTHER),
        ("app.db", starting(b"SQLite format 3\0", 1), OTHER),
        ("sheet.xlsx", archive(&world, "zip", "xl/workbook.xml"), OTHER),
        ("run.png", png(11), RUNNABLE),
        ("logo.php", png(13), RUNNABLE),
        ("program.png", starting(b"\x7fELF\x02\x01\x01\0", 1), RUNNABLE),
        ("libz.so.1", starting(b"\x7fELF\x02\x01\x01\0", 3), RUNNABLE),
        ("large.bin", starting(b"\x7fELF\x02\x01\x01\0", 5).repeat(5000), RUNNABLE),
        ("module.dat", starting(b"\0asm\x01\0\0\0", 1), RUNNABLE),
        ("cache.pyc", binary(15), RUNNABLE),
        ("gradle-wrapper.jar", archive(&world, "zip", "a.txt"), RUNNABLE),
        ("vendor.zip", archive(&world, "zip", "pkg/setup.py"), RUNNABLE),
        ("vendor.tar.gz", archive(&world, "tar.gz", "setup.py"), RUNNABLE),
        ("install", b"# caf\xe9\nevil\n\0".into(), Account::Sent),
        (".pgpass", b"db:5432:app:me:word\n".into(), CREDENTIALS),
        ("release.p12", binary(17), CREDENTIALS),
    ];
    for (path, content, _) in &files {
        repo.write(path, content);
    }
    chmod(repo.path().join("run.png"), 0o755);
    assert_accounts(&world, &files.each_ref().map(|(path, _, account)| (*path, *account)));

    repo.commit("Add");
    for (path, ..) in &files {
        fs::remove_file(repo.path().join(path)).unwrap();
    }
    let deleted = |account| if account == Account::Sent { account } else { Account::Listed };
    assert_accounts(&world, &files.map(|(path, _, account)| (path, deleted(account))));
}

#[test]
fn a_new_name_or_mode_is_sent_and_is_flagged_if_it_lets_hidden_content_run() {
    let (world, repo) = started();
    let moves = [
        ("release.yml", "workflow.yml", b"on: push\n".into(), Account::Sent),
        ("a.jar", "b.jar", binary(1), Account::Sent),
        ("a.dat", "b.dat", binary(3), Account::Sent),
        ("a.p12", "b.p12", binary(5), Account::Sent),
        ("a.png", "b.png", png(1), Account::Listed),
        ("c.png", "c.dat", png(3), OTHER),
        ("d.dat", "d.so", binary(7), RUNNABLE),
        ("e.txt", "id_rsa", b"key\n".into(), CREDENTIALS),
        ("a.csv", "b.csv", b"1,2\n".repeat(3 << 20), Account::Sent),
        ("c.csv", "c.sh", b"3,4\n".repeat(3 << 20), Account::Uncovered),
    ];
    for (from, _, content, _) in &moves {
        repo.write(from, content);
    }
    repo.write("gains.png", png(5)).write("gains.so", binary(9)).write("loses.bin", binary(11));
    chmod(repo.path().join("loses.bin"), 0o755);
    repo.commit("Add");
    for (from, to, ..) in moves.iter() {
        repo.git(["mv", from, to]);
    }
    for (path, mode) in [("gains.png", 0o755), ("gains.so", 0o755), ("loses.bin", 0o644)] {
        chmod(repo.path().join(path), mode);
    }
    let mut expected = moves.map(|(_, to, _, account)| (to, account)).to_vec();
    expected.extend([
        ("gains.png", RUNNABLE),
        ("gains.so", RUNNABLE),
        ("loses.bin", Account::Sent),
    ]);
    assert_accounts(&world, &expected);
}

#[test]
fn text_that_gives_way_to_something_unseen_is_flagged() {
    let (world, repo) = started();
    repo.write("owners.txt", "* @security\n").write("lib", "text\n").write("was.dat", binary(1));
    repo.write("dump.sql", "select;\n".repeat(2 << 20)).commit("Add");
    repo.write("owners.txt", binary(3)).write("was.dat", "text now\n");
    for path in ["lib", "dump.sql"] {
        fs::remove_file(repo.path().join(path)).unwrap();
    }
    Repo::init(repo.path().join("lib")).write("a", "").commit("Inner");
    let submodule = Account::Flagged(Hazard::Submodule);
    assert_accounts(&world, &[("owners.txt", RUNNABLE), ("lib", submodule)]);
    assert_accounts(&world, &[("was.dat", Account::Sent), ("dump.sql", Account::Sent)]);
}

#[test]
fn uncommitted_work_in_a_submodule_is_listed_and_its_new_commit_is_flagged() {
    let (world, repo) = started();
    let inner = Repo::init(repo.path().join("inner"));
    inner.write("a", "one\n").commit("Inner");
    repo.commit("Add");
    inner.write("a", "two\n");
    assert_accounts(&world, &[("inner", Account::Listed)]);
    inner.commit("More");
    assert_accounts(&world, &[("inner", Account::Flagged(Hazard::Submodule))]);
}

#[test]
fn a_copy_of_a_withheld_file_is_withheld_and_cannot_hide_anything() {
    let (world, repo) = started();
    let [list, fresh, login] = ["customer", "fresh", "login"].map(|label| lines(label, 3));
    repo.write(".oqx.toml", "withhold = ['private']\n").write(".netrc", &login);
    repo.write("private/list.csv", &list).write("private/tiny", "{}\n");
    repo.write("private/tool", starting(b"\x7fELF\x02\x01\x01\0", 1)).write("owners.txt", "me\n");
    repo.write("private/licence", lines("terms", 3)).write("licence", lines("terms", 3));
    repo.commit("Add");
    repo.write("backup.csv", &list).write("list.py", &list).write("owners.txt", &list);
    repo.write("netrc.bak", &login).write("tool", starting(b"\x7fELF\x02\x01\x01\0", 1));
    repo.write("private/new", &fresh).write("needs.txt", &fresh);
    repo.write("empty.json", "{}\n").write("terms.txt", lines("terms", 3));
    assert_accounts(&world, &["backup.csv", "netrc.bak"].map(|path| (path, Account::Sent)));
    let unseen = ["list.py", "owners.txt", "needs.txt"];
    assert_accounts(&world, &unseen.map(|path| (path, Account::Uncovered)));
    assert_accounts(&world, &[("tool", RUNNABLE)]);
    let taken = take(&world, &["--uncommitted"]);
    assert!(
        !["customer", "fresh", "login"].iter().any(|label| taken.shows(&format!("{label} line")))
    );
    assert!(taken.diff.contains("+{}\n") && taken.diff.contains("+terms line 1\n"));
    assert_eq!(taken.change("backup.csv").added, 0);
}
