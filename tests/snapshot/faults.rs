//! Limits, interruptions and damage: each is named, and none leaves a snapshot behind.

use std::process::Stdio;

use nix::sys::signal::{Signal, kill};
use nix::unistd::{Pid, mkfifo};
use oqx_snapshot::{Change, Options, Repository, Scope};

use super::*;
use crate::support::eventually;

fn uncommitted(repo: &Repo, options: &Options) -> Change {
    Repository::open(repo.path()).unwrap().change(&Scope::Uncommitted, options).unwrap()
}

/// A tiny commit in which `leaf` appears 100 times at each of `depth` levels.
fn bomb(repo: &Repo, mut leaf: String, depth: usize) -> String {
    let mut tree = String::new();
    for _ in 0..depth {
        let entries: String = (0..100).map(|name| format!("{leaf}\t{name}\n")).collect();
        tree = git_with(repo, &["mktree"], entries);
        leaf = format!("040000 tree {tree}");
    }
    repo.git(["commit-tree", "-m", "Bomb", &tree])
}

#[test]
fn a_tree_over_a_limit_is_refused_before_anything_is_read() {
    let (world, repo) = started();
    let empty = format!("040000 tree {}", git_with(&repo, &["mktree"], ""));
    refused(&world, &["--commit", &bomb(&repo, empty, 6)]).says("more than 500000 paths");
    let blob = git_with(&repo, &["hash-object", "-w", "--stdin"], "line\n".repeat(200_000));
    let commit = bomb(&repo, format!("100644 blob {blob}"), 2);
    refused(&world, &["--commit", &commit]).says("the limit is 4096");
}

#[test]
fn a_file_over_the_limit_is_withheld_and_listed() {
    let (world, repo) = started();
    repo.write("dump.sql", "select;\n".repeat(1 << 20) + "\n")
        .write("video.mp4", binary(1).repeat(5000));
    repo.commit("Large");
    fs::File::create(repo.path().join("disk.img")).unwrap().set_len(1 << 40).unwrap();
    let taken = take(&world, &["--base", "HEAD~"]);
    assert_eq!(taken.unsent("dump.sql"), Some(Unsent::TooLarge));
    assert_eq!(["video.mp4", "disk.img"].map(|path| taken.unsent(path)), [Some(Unsent::Binary); 2]);
    assert_eq!(walk(&taken.out.join("tree")), [Path::new("app.py")]);
}

#[test]
fn a_change_too_large_to_hold_is_refused_as_the_changes_own_doing() {
    let (world, repo) = started();
    repo.write("many", "\n".repeat(1_000_001));
    let error = uncommitted(&repo, &Options::default()).snapshot(&world.path("out"), &|_| {});
    let error = error.unwrap_err();
    assert_eq!((error.code(), error.caused_by_change()), ("too-large", true));
}

#[test]
#[cfg(target_os = "linux")]
fn a_hundred_thousand_secrets_fit_in_200_mb() {
    let (world, repo) = started();
    let world = world.with_tools(&["prlimit"]);
    repo.write("keys", (0..100_000).map(|_| secrets::github_token() + "\n").collect::<String>());
    let mut limited = world.command("prlimit");
    limited.args(["--data=200000000", "oqx"]);
    let taken = Taken::by(&world, limited, &["--uncommitted"]);
    assert!(taken.manifest.redactions.len() > 99_000);
}

#[test]
fn the_snapshot_holds_the_bytes_that_the_id_names_or_there_is_none() {
    let (world, repo) = started();
    repo.write("new", "first\n");
    let change = uncommitted(&repo, &Options::default());
    repo.write("app.py", "one\nTWO\n");
    let snapshot = change.snapshot(&world.path("early"), &|_| {}).unwrap();
    assert_eq!(fs::read_to_string(snapshot.tree().join("app.py")).unwrap(), "one\ntwo\n");
    repo.write("new", "FIRST\n");
    let error = change.snapshot(&world.path("late"), &|_| {}).unwrap_err();
    assert!(error.to_string().contains("new was edited"), "{error}");
    assert!(!world.path("late").exists());
}

#[test]
fn any_later_change_to_the_tree_is_noticed() {
    let (world, repo) = started();
    repo.write("folder/new", "text\n");
    let change = uncommitted(&repo, &Options::default());
    let alterations: [fn(&Path); 5] = [
        |tree| fs::write(tree.join("folder/new"), "TEXT\n").unwrap(),
        |tree| fs::write(tree.join("folder/extra"), "").unwrap(),
        |tree| fs::create_dir(tree.join("extra")).unwrap(),
        |tree| fs::rename(tree.join("app.py"), tree.join("other.py")).unwrap(),
        |tree| fs::hard_link(tree.join("app.py"), tree.join("../outside")).unwrap(),
    ];
    for (number, alter) in alterations.iter().enumerate() {
        let snapshot = change.snapshot(&world.path(number.to_string()), &|_| {}).unwrap();
        snapshot.verify().unwrap();
        // File times move in ticks of up to ten milliseconds.
        std::thread::sleep(std::time::Duration::from_millis(20));
        alter(snapshot.tree());
        assert_eq!(snapshot.verify().unwrap_err().code(), "snapshot-altered", "{number}");
    }
}

#[test]
fn cancelling_half_way_removes_what_was_written() {
    let (world, repo) = started();
    (0..6000).for_each(|number| _ = repo.write(number.to_string(), ""));
    let options = Options::default();
    let cancel = |progress: oqx_snapshot::Progress| {
        if progress.files == 1 {
            options.cancel.cancel();
        }
    };
    let error = uncommitted(&repo, &options).snapshot(&world.path("out"), &cancel).unwrap_err();
    assert_eq!(error.code(), "cancelled");
    assert!(!world.path("out").exists());
}

#[test]
fn a_signal_ends_a_git_that_is_stuck() {
    for signal in [Signal::SIGINT, Signal::SIGTERM] {
        let (world, repo) = started();
        let fifo = repo.path().join(".git/stuck");
        mkfifo(&fifo, nix::sys::stat::Mode::S_IRWXU).unwrap();
        let pid_file = world.path("pid");
        let stuck = format!("echo $$ > {}; read line < {}", pid_file.display(), fifo.display());
        fs::remove_file(world.path("bin/git")).unwrap();
        script(
            &world,
            "bin/git",
            &format!("case \"$*\" in *--others*) {stuck};; esac; exec git \"$@\""),
        );
        let mut oqx = world.oqx();
        let oqx = oqx.args(["snapshot", "--out", "../out"]).stderr(Stdio::piped()).spawn().unwrap();
        let git = || fs::read_to_string(&pid_file).ok()?.trim().parse().ok().map(Pid::from_raw);
        eventually("git is stuck", || git().is_some());
        kill(Pid::from_raw(oqx.id() as i32), signal).unwrap();
        let output = oqx.wait_with_output().unwrap();
        assert_eq!((output.status.code(), &output.stderr[..]), (Some(2), &b"oqx: cancelled\n"[..]));
        assert!(kill(git().unwrap(), None).is_err(), "git was left running");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_named_and_freed_again() {
    let (world, repo) = started();
    let world = world.with_tools(&["unshare", "sh", "mount", "ls"]);
    repo.write("large", lines("filler", 20_000));
    fs::create_dir(world.path("small")).unwrap();
    let steps = "mount -t tmpfs -o size=64k none ../small && oqx snapshot --out ../small
        status=$?; ls -A ../small; exit $status";
    let mut unshare = world.command("unshare");
    let outcome = unshare.args(["--map-root-user", "--mount", "sh", "-c", steps]).run();
    assert_eq!(outcome.exits(2).says("the disk is full").stdout, "");
}

#[test]
fn an_earlier_snapshot_is_never_overwritten() {
    let (world, _) = started();
    let kept = world.write("out/manifest.json", "mine");
    world.oqx().args(["snapshot", "--all", "--out", "../out"]).run().exits(2).says("new folder");
    assert_eq!(fs::read_dir(world.path("out")).unwrap().count(), 1);
    assert_eq!(fs::read_to_string(kept).unwrap(), "mine");
}

#[test]
fn a_link_to_nowhere_that_is_given_as_the_folder_is_not_removed() {
    let (world, repo) = started();
    let link = world.path("out");
    std::os::unix::fs::symlink("nowhere", &link).unwrap();
    let error = uncommitted(&repo, &Options::default()).snapshot(&link, &|_| {}).unwrap_err();
    assert_eq!(error.code(), "write-failed");
    assert!(link.is_symlink());
}

#[test]
fn a_damaged_repository_and_a_missing_git_are_named() {
    let (world, repo) = started();
    let blob = repo.git(["rev-parse", "HEAD:app.py"]);
    repo.write("app.py", "edited\n");
    fs::remove_file(repo.path().join(".git/objects").join(&blob[..2]).join(&blob[2..])).unwrap();
    refused(&world, &[]).says("missing or damaged");
    repo.write(".git/index", "not an index");
    refused(&world, &[]).says("index");
    fs::remove_file(world.path("bin/git")).unwrap();
    refused(&world, &[]).says("install git");
}
