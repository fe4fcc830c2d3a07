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

#[test]
fn a_range_is_what_its_end_has_done_since_it_left_its_start() {
    let (world, repo) = started();
    repo.git(["switch", "--quiet", "--create", "topic"]);
    repo.write("first", "1\n").commit("First");
    repo.write("second", "2\n").commit("Second");
    repo.git(["switch", "--quiet", "main"]);
    repo.write("theirs", "3\n").commit("Theirs");
    repo.write("dirty", "4\n");
    assert_eq!(take(&world, &["main..topic"]).changed(), ["first", "second"]);
    assert_eq!(take(&world, &["...topic"]).changed(), ["first", "second"]);
    assert_eq!(take(&world, &["topic~..topic"]).changed(), ["second"]);
    assert_eq!(take(&world, &["topic.."]).changed(), ["theirs"]);
    refused(&world, &["main..nope"]).says("\"nope\" is not a commit");
}

#[test]
fn a_base_is_taken_from_the_remote_when_the_local_one_is_stale_or_absent() {
    let (world, repo) = with_work_at_every_stage();
    repo.git(["stash", "--include-untracked"]);
    Repo::at(world.path("origin")).write("theirs", "t\n").commit("Theirs");
    repo.git(["fetch", "--quiet"]);
    repo.git(["switch", "--quiet", "--create", "topic", "origin/main"]);
    repo.write("mine", "m\n").commit("Mine");
    let stale = take(&world, &["--base", "main"]);
    assert_eq!(stale.changed(), ["mine"]);
    stale.outcome.says("the local one is behind");
    repo.git(["branch", "-D", "main"]);
    assert_eq!(take(&world, &["--base", "main"]).changed(), ["mine"]);
}

#[test]
fn a_fresh_clone_of_a_pushed_branch_holds_that_branch() {
    for options in [&[][..], &["--single-branch"], &["--depth=1"]] {
        let world = World::new();
        let origin = Repo::init(world.path("origin"));
        origin.write("app.py", "1\n").commit("Start");
        origin.git(["switch", "--quiet", "--create", "topic"]);
        origin.write("first", "1\n").commit("First");
        origin.write("second", "2\n").commit("Second");
        origin.git(["switch", "--quiet", "main"]);
        origin.write("theirs", "3\n").commit("Theirs");
        let repo = clone(&world, &origin, &[options, &["--branch=topic"]].concat());
        let before = contents_of(repo.path());
        if options.is_empty() {
            assert_eq!(take(&world, &[]).changed(), ["first", "second"]);
        } else {
            refused(&world, &[])
                .says("does not have the remote's default branch")
                .says("--base main");
        }
        assert_eq!(take(&world, &["--base", "main"]).changed(), ["first", "second"]);
        assert!(contents_of(repo.path()) == before);
        repo.write("third", "3\n");
        assert_eq!(take(&world, &[]).changed(), ["third"]);
    }
}

#[test]
fn an_empty_scope_names_the_work_that_waits_outside_it() {
    let (world, repo) = with_work_at_every_stage();
    let warnings = |args: &[&str]| {
        let report = world.oqx().args(["scan", "--format=json"]).args(args).run().exits(0).json();
        assert_eq!(report["verdict"], "empty");
        report["warnings"].to_string()
    };
    assert!(warnings(&["--path", ".gitignore"]).contains("4 files (committed, edited"));
    repo.git(["reset", "--quiet"]);
    assert!(warnings(&["--staged"]).contains("4 files (committed, edited"));
    repo.git(["stash", "--include-untracked"]);
    assert!(warnings(&["--uncommitted"]).contains("1 file (committed)"));
    repo.git(["reset", "--quiet", "--hard", "origin/main"]);
    assert_eq!([warnings(&["--staged"]), warnings(&[])], ["[]", "[]"]);
}

#[test]
fn where_the_user_stands_is_never_mistaken_for_the_root() {
    let (world, repo) = started();
    repo.write("src/m.py", "1\n").write("api/src/m.py", "1\n").write(".gitignore", "work/\n");
    repo.write("work/new.py", "1\n").commit("More");
    refused(&world, &["-C", "work", "--uncommitted"]).says("git sees no file in it");
    repo.write("api/src/m.py", "2\n").write("work/.jj/repo", "");
    refused(&world, &["-C", "work", "--uncommitted"]).says("git sees no file in it");
    refused(&world, &["-C", "api", "--path", "src/m.py"]).says("\"/api/src/m.py\"");
    assert_eq!(take(&world, &["-C", "api", "--path", "/api/src/m.py"]).changed(), ["api/src/m.py"]);
    assert!(
        take(&world, &["-C", "api", "--uncommitted", "--path", "/src/m.py"]).changed().is_empty()
    );
}
