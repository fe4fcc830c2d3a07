//! Files in Git LFS, with the real git-lfs.

use oqx_snapshot::Hazard;

use super::*;

fn use_lfs(repo: &Repo, options: &[&str]) {
    repo.git([&["lfs", "install", "--local", "--skip-repo"], options].concat());
}

#[test]
fn text_in_lfs_is_compared_as_text_before_and_after_the_commit() {
    let (world, repo) = started();
    use_lfs(&repo, &[]);
    repo.write(".gitattributes", "/lfs/** filter=lfs -text\n");
    repo.write("lfs/rows.csv", lines("row", 5000)).write("lfs/logo.png", png(1)).commit("Data");
    let token = secrets::github_token();
    repo.write("lfs/rows.csv", lines("row", 5000) + &token + "\n").write("lfs/logo.png", png(3));
    repo.write("lfs/film.png", [png(5).repeat(5000), utf16(&format!(" {token} "))].concat())
        .write("lfs/tool.dll", binary(1));
    let uncommitted = take(&world, &["--uncommitted"]);
    repo.commit("More");
    let committed = take(&world, &["--commit", "HEAD"]);
    assert_eq!((committed.after(), &committed.diff), (uncommitted.after(), &uncommitted.diff));
    for taken in [uncommitted, committed] {
        let rows = taken.change("lfs/rows.csv");
        assert_eq!((rows.account(), rows.added, rows.removed), (Account::Sent, 1, 0));
        assert!(taken.file("lfs/rows.csv").starts_with("row line 1\n") && !taken.shows(&token));
        assert_eq!(taken.manifest.redactions.len(), 2);
        let media = ["lfs/logo.png", "lfs/film.png"].map(|path| taken.account(path));
        assert_eq!(media, [Account::Listed; 2]);
        assert_eq!(taken.account("lfs/tool.dll"), Account::Flagged(Hazard::Runnable));
    }
}

#[test]
fn what_lfs_has_not_fetched_names_the_command_that_does() {
    let world = World::new();
    let origin = Repo::init(world.path("origin"));
    use_lfs(&origin, &[]);
    origin.write(".gitattributes", "*.csv filter=lfs -text\n");
    origin.write("rows.csv", lines("row", 9)).commit("Data");
    origin.write("rows.csv", lines("row", 10)).commit("More");
    let repo = clone(&world, &origin, &[]);
    use_lfs(&repo, &["--skip-smudge"]);
    repo.write("rows.csv", fs::read(repo.path().join("rows.csv")).unwrap());
    assert!(take(&world, &["--uncommitted"]).changed().is_empty(), "a pointer stays itself");

    let before = take(&world, &["--commit", "HEAD"]);
    assert_eq!(before.account("rows.csv"), Account::Uncovered);
    before.outcome.says("run `git lfs fetch --all`");
    repo.git(["lfs", "fetch", "--all"]);
    assert!(take(&world, &["--commit", "HEAD"]).diff.ends_with(" row line 9\n+row line 10\n"));
}

#[test]
fn a_file_that_gives_way_to_its_own_pointer_is_remarked_on() {
    let (world, repo) = started();
    use_lfs(&repo, &[]);
    let pointer = git_with(&repo, &["lfs", "clean"], "one\ntwo\n") + "\n";
    repo.write("app.py", pointer);
    let taken = take(&world, &["--uncommitted"]);
    assert!(taken.diff.contains("git now stores only an LFS pointer to it"), "{}", taken.diff);
}
