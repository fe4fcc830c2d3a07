//! Nothing that a repository names is run, and nothing in it is written.

use std::time::{Duration, SystemTime};

use super::*;

#[test]
fn no_configured_program_runs_and_no_byte_changes() {
    let (world, repo) = started();
    let inner = Repo::init(repo.path().join("inner"));
    inner.write(".gitattributes", "* filter=x\n").write("file", "1\n").commit("Inner");
    repo.write(".gitattributes", "* filter=x diff=x\n*.txt filter=y\n").write("same.txt", "s\n");
    repo.commit("Attributes");
    repo.write("staged", "s\n").git(["add", "staged"]);
    repo.write("app.py", "one\nTWO\n").write("same.txt", "s\n").write("new.txt", "n\n");
    inner.write("file", "2\n");
    let marker = world.path("ran");
    let helper = script(&world, "helper", &format!("touch {}; exit 1", marker.display()));
    for key in [
        "filter.x.clean",
        "filter.x.smudge",
        "filter.y.process",
        "diff.x.textconv",
        "diff.x.command",
        "diff.external",
        "core.fsmonitor",
        "core.pager",
        "pager.ls-files",
        "core.alternateRefsCommand",
    ] {
        repo.git(["config", key, &helper]);
        inner.git(["config", key, &helper]);
    }
    for hook in ["post-index-change", "reference-transaction", "post-checkout"] {
        fs::copy(&helper, repo.path().join(".git/hooks").join(hook)).unwrap();
    }
    fs::copy(&helper, repo.path().join("git")).unwrap();
    let before = contents_of(repo.path());
    for scope in [&[][..], &["--staged"], &["--all"], &["--commit", "HEAD"], &["--base", "HEAD~"]] {
        let mut oqx = world.oqx();
        oqx.env("PATH", format!(".::{}", world.path("bin").display()));
        assert!(!Taken::by(&world, oqx, scope).changed().is_empty());
    }
    assert!(!marker.exists());
    assert!(contents_of(repo.path()) == before);
    repo.command().arg("status").run();
    assert!(marker.exists(), "git itself would have run one");
}

#[test]
fn no_attribute_or_replacement_hides_a_change() {
    let (world, repo) = started();
    let hiding = "*.py -diff binary export-ignore linguist-generated filter=lfs\n";
    repo.git(["config", "filter.lfs.clean", "cat"]);
    repo.write(".gitattributes", hiding).write("app.py", "one\nevil()\n");
    assert!(take(&world, &["--uncommitted"]).diff.contains("+evil()"));
    repo.commit("Hide");
    repo.git(["replace", "HEAD:app.py", "HEAD~:app.py"]);
    repo.write("app.py", "something else\n");
    assert!(take(&world, &["--commit", "HEAD"]).diff.contains("+evil()"));
}

#[test]
fn an_edit_that_keeps_the_size_and_the_time_is_seen() {
    let (world, repo) = started();
    let path = repo.path().join("app.py");
    let long_ago = SystemTime::now() - Duration::from_secs(1000);
    let backdate = || fs::File::open(&path).unwrap().set_modified(long_ago).unwrap();
    backdate();
    repo.git(["config", "core.trustCtime", "false"]);
    repo.git(["update-index", "--refresh"]);
    repo.write("app.py", "one\nTWO\n");
    backdate();
    assert_eq!(take(&world, &["--uncommitted"]).changed(), ["app.py"]);
}
