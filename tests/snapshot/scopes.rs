//! What each scope compares, and how the base is chosen.

use super::*;

/// A clone with one unpushed commit, one staged file, one edit and one untracked file.
fn with_work_at_every_stage() -> (World, Repo) {
    let world = World::new();
    let origin = Repo::init(world.path("origin"));
    origin.write("edited", "old\n").write(".gitignore", "ignored\n").commit("Start");
    let repo = clone(&world, &origin, &[]);
    repo.write("committed", "c\n").commit("Unpushed");
    repo.write("staged", "s\n").git(["add", "staged"]);
    repo.write("edited", "new\n").write("sub/untracked", "u\n").write("ignored", "i\n");
    (world, repo)
}

#[test]
fn each_scope_holds_its_own_part_of_the_work() {
    let (world, _) = with_work_at_every_stage();
    let unpushed = ["committed", "edited", "staged", "sub/untracked"];
    assert_eq!(take(&world, &[]).changed(), unpushed);
    assert_eq!(take(&world, &["--base", "origin/main"]).changed(), unpushed);
    assert_eq!(take(&world, &["--uncommitted"]).changed(), unpushed[1..]);
    assert_eq!(take(&world, &["--commit", "HEAD"]).changed(), ["committed"]);
    assert_eq!(take(&world, &["main"]).changed(), ["committed"]);
    assert_eq!(take(&world, &["--commit", "HEAD~"]).changed(), [".gitignore", "edited"]);
    let staged = take(&world, &["--staged"]);
    assert_eq!((staged.changed(), staged.file("edited")), (vec!["staged".into()], "old\n".into()));
    let all = take(&world, &["--all"]);
    assert_eq!(all.changed(), [&[".gitignore"], &unpushed[..]].concat());
    assert!(all.manifest.base.commit.is_none() && all.manifest.find("ignored").is_none());
}

#[test]
fn a_path_narrows_the_change_and_leaves_the_tree_whole() {
    let (world, repo) = with_work_at_every_stage();
    let narrowed = take(&world, &["--path", "sub", "--path", "edi*"]);
    assert_eq!(narrowed.changed(), ["edited", "sub/untracked"]);
    assert_eq!(narrowed.file("staged"), "s\n");
    refused(&world, &["--path", "sbu"]).says("\"sbu\" matches no file");
    let mut elsewhere = world.oqx();
    elsewhere.current_dir(world.home());
    let sub = repo.path().join("sub");
    assert_eq!(Taken::by(&world, elsewhere, &["-C", sub.to_str().unwrap()]).changed().len(), 4);
}

#[test]
fn the_default_base_falls_back_step_by_step_and_says_why() {
    let (world, repo) = with_work_at_every_stage();
    let base = |name: &str, reason: &str| {
        let taken = take(&world, &[]);
        assert_eq!(taken.manifest.base.name, name);
        taken.outcome.says(reason);
    };
    base("origin/main", "the upstream branch");
    repo.git(["switch", "--quiet", "--create", "topic"]);
    base("origin/main", "the remote's default branch");
    repo.git(["remote", "set-head", "origin", "--delete"]);
    base("origin/main", "the remote's default branch");
    repo.git(["remote", "remove", "origin"]);
    base("main", "the local default branch");
    repo.git(["switch", "--quiet", "main"]);
    base("HEAD", "a last resort");
    repo.commit("Everything");
    refused(&world, &[]).says("no base found").says("--base");
    assert!(take(&world, &["--uncommitted"]).changed().is_empty());
}

#[test]
fn a_base_that_has_moved_on_adds_nothing_to_the_change() {
    let (world, repo) = started();
    repo.git(["switch", "--quiet", "--create", "topic"]);
    let topic = repo.write("ours", "1\n").commit("Ours");
    repo.git(["switch", "--quiet", "main"]);
    repo.write("theirs", "2\n").commit("Theirs");
    repo.write("dirty", "3\n");
    assert_eq!(take(&world, &["topic"]).changed(), ["ours"]);
    assert_eq!(take(&world, &[&topic, "--base", "HEAD~"]).changed(), ["ours"]);
    let empty_tree = git_with(&repo, &["mktree"], "");
    assert_eq!(take(&world, &[&topic, "--base", &empty_tree]).changed(), ["app.py", "ours"]);
}

#[test]
fn a_name_that_is_not_a_revision_is_refused() {
    let (world, _) = started();
    for name in ["nope", "", "--output=x", "@{upstream}", "HEAD..HEAD", "^HEAD", "HEAD:app.py"] {
        refused(&world, &[&format!("--commit={name}")]).says("is not a commit");
        refused(&world, &[&format!("--base={name}")]).says("is not a commit");
    }
    refused(&world, &["nope"]).says("is not a commit");
    refused(&world, &["--staged", "--all"]).says("cannot be used with");
    refused(&world, &["main", "--staged"]).says("cannot be used with");
    refused(&world, &["-C", "/"]).says("not a git repository");
    refused(&world, &["-C", "absent"]).says("No such file");
}
