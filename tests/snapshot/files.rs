//! Odd names, odd kinds of file, and what becomes of each.

use std::os::unix::fs::symlink;

use nix::sys::stat::Mode as Permissions;
use nix::unistd::mkfifo;
use oqx_snapshot::{Mode, Status};

use super::*;

#[test]
#[cfg(target_os = "linux")]
fn any_name_that_the_file_system_holds_is_included() {
    use std::ffi::OsStr;
    use std::os::unix::ffi::OsStrExt;

    use sha2::{Digest, Sha256};

    let (world, repo) = started();
    let long = "n".repeat(255);
    let mut names = vec!["café", "a \"b\"", "new\nline", "tab\t", "-rf", ":(top)*", "\\", &long];
    names.extend(["Case", "case", "\u{1b}[2J", " space "]);
    let names: Vec<_> =
        names.iter().map(|name| name.as_bytes()).chain([&b"\xff\xfe"[..]]).collect();
    for (number, name) in names.iter().enumerate() {
        repo.write(OsStr::from_bytes(name), format!("file {number}\n"));
    }
    let taken = take(&world, &["--uncommitted"]);
    assert_eq!(taken.changed().len(), names.len());
    assert!(!taken.diff.contains('\u{1b}'));
    for (number, name) in names.iter().enumerate() {
        let entry = taken.manifest.find(&RepoPath::new(name).to_string()).unwrap();
        let bytes = fs::read(taken.out.join("tree").join(OsStr::from_bytes(name))).unwrap();
        assert_eq!(bytes, format!("file {number}\n").as_bytes());
        assert_eq!(entry.sha256.unwrap().to_string(), hex::encode(Sha256::digest(bytes)));
    }
    repo.git(["clean", "--quiet", "--force"]);
    repo.git(["apply".as_ref(), taken.out.join("change.diff").as_os_str()]);
    assert_eq!(take(&world, &["--uncommitted"]).after(), taken.after());
}

#[test]
fn a_link_is_its_target_as_text_and_is_never_followed() {
    let (world, repo) = started();
    let canary = secrets::canary();
    let outside = world.write("outside/file", &canary);
    repo.write("folder/file", "inside\n").write("was-a-file", "text\n").commit("More");
    fs::remove_dir_all(repo.path().join("folder")).unwrap();
    fs::remove_file(repo.path().join("was-a-file")).unwrap();
    symlink(world.path("outside"), repo.path().join("folder")).unwrap();
    symlink(&outside, repo.path().join("was-a-file")).unwrap();
    symlink("nowhere", repo.path().join("dangling")).unwrap();
    let uncommitted = take(&world, &["--uncommitted"]);
    repo.commit("Links");
    for taken in [uncommitted, take(&world, &["--commit", "HEAD"])] {
        assert_eq!(taken.changed(), ["dangling", "folder", "folder/file", "was-a-file"]);
        assert_eq!(taken.change("folder/file").status, Status::Deleted);
        assert_eq!(taken.change("was-a-file").new_mode, Some(Mode::Link));
        assert_eq!(taken.file("was-a-file"), outside.to_str().unwrap());
        assert!(taken.is_complete() && !taken.shows(&canary));
    }
}

#[test]
fn fifos_and_unreadable_files_are_listed() {
    let world = World::ordinary_user();
    let repo = world.repo();
    repo.write("tracked", "text\n").commit("Start");
    fs::remove_file(repo.path().join("tracked")).unwrap();
    for name in ["tracked", "untracked"] {
        mkfifo(&repo.path().join(name), Permissions::S_IRWXU).unwrap();
    }
    chmod(world.write("repo/locked", "text\n"), 0);
    let taken = take(&world, &["--uncommitted"]);
    assert_eq!(taken.changed(), ["locked", "tracked"]);
    assert_eq!(["locked", "tracked"].map(|path| taken.unsent(path)), [Some(Unsent::Unreadable); 2]);
    assert_eq!(taken.state("untracked"), State::Unreadable);
    taken.outcome.says("a review would be incomplete");
}

#[test]
fn renames_keep_both_names_and_modes_are_shown() {
    let (world, repo) = started();
    repo.write("pure", lines("pure", 20)).write("edited", lines("edited", 20));
    repo.write("gone", lines("gone", 20)).commit("More");
    for name in ["pure", "edited", "gone"] {
        fs::remove_file(repo.path().join(name)).unwrap();
    }
    repo.write("to/pure", lines("pure", 20)).write("to/edited", lines("edited", 21));
    repo.write("unrelated", lines("unrelated", 20));
    chmod(repo.path().join("app.py"), 0o755);
    let taken = take(&world, &["--uncommitted"]);
    assert_eq!(taken.changed(), ["app.py", "gone", "to/edited", "to/pure", "unrelated"]);
    assert_eq!(taken.unsent("to/pure"), Some(Unsent::PureRename));
    let edited = taken.change("to/edited");
    assert_eq!(
        (&edited.old_path, edited.added, edited.removed),
        (&Some(RepoPath::new("edited")), 1, 0)
    );
    assert!(taken.diff.contains("old mode 100644\nnew mode 100755\n"));
    repo.git(["config", "core.fileMode", "false"]);
    assert!(!take(&world, &["--uncommitted"]).diff.contains("new mode"));
}

#[test]
fn files_that_steer_an_agent_get_another_name() {
    let (world, repo) = started();
    let steering =
        [".ignore", "a/.rgignore", ".agents/skills/x/SKILL.md", "a/CLAUDE.md", ".mcp.json"];
    for name in steering {
        repo.write(name, format!("this is {name}\n"));
    }
    repo.write(".gitignore", "*.o\n");
    let taken = take(&world, &["--uncommitted"]);
    for path in steering {
        let name = taken.manifest.find(path).unwrap().name.clone().unwrap().to_string();
        assert_eq!(taken.file(&name), format!("this is {path}\n"));
        assert_eq!(taken.manifest.find(&name).unwrap().path, RepoPath::new(path));
        assert!(!taken.out.join("tree").join(path).exists());
        assert!(taken.diff.contains(&format!("+++ b/{path}\n")));
    }
    assert_eq!(taken.file(".gitignore"), "*.o\n");
    // Search tools obey `.gitignore` when a folder further up, such as a home, is a repository.
    Repo::init(world.root());
    assert_eq!(take(&world, &["--uncommitted"]).file(".gitignore.inert"), "*.o\n");
}

/// A tree that `git mktree` would refuse to make.
fn crafted_tree(repo: &Repo, entries: &[(&str, &str, &str)]) -> String {
    let entry = |(mode, name, id): &(&str, &str, &str)| {
        [format!("{mode} {name}\0").into_bytes(), hex::decode(id).unwrap()].concat()
    };
    let bytes: Vec<_> = entries.iter().flat_map(entry).collect();
    git_with(repo, &["hash-object", "-w", "--literally", "-t", "tree", "--stdin"], bytes)
}

#[test]
fn a_crafted_commit_cannot_write_outside_the_tree() {
    let (world, repo) = started();
    let blob = &git_with(&repo, &["hash-object", "-w", "--stdin"], "payload\n")[..];
    let folder = &crafted_tree(&repo, &[("100644", "escaped", blob)])[..];
    let absolute = world.path("escaped").display().to_string();
    let long = "n".repeat(300);
    let mut entries = vec![("40000", "..", folder), ("40000", ".git", folder)];
    entries.extend([("120000", "both", blob), ("40000", "both", folder)]);
    entries.extend([("100644", &absolute[..], blob), ("100644", &long[..], blob)]);
    let commit =
        |entries: &[_]| repo.git(["commit-tree", "-m", "x", &crafted_tree(&repo, entries)]);
    let taken = take(&world, &["--commit", &commit(&entries)]);
    assert_eq!(walk(&taken.out.join("tree")).len(), entries.len());
    assert_eq!(taken.diff.matches("+payload").count(), entries.len());
    assert!(!taken.out.join("tree/.git").exists() && !world.path("escaped").exists());
    refused(&world, &["--commit", &commit(&[("100644", "a", blob); 2])]).says("lists a twice");
}

/// Names that collide by letter case take the same way, on a file system where they do.
#[test]
fn a_committed_name_that_the_file_system_refuses_gets_another() {
    let (world, repo) = started();
    let name = "n".repeat(300);
    let blob = git_with(&repo, &["hash-object", "-w", "--stdin"], "content\n");
    let tree = git_with(&repo, &["mktree"], format!("100644 blob {blob}\t{name}\n"));
    let commit = repo.git(["commit-tree", "-p", "HEAD", "-m", "Long", &tree]);
    let taken = take(&world, &["--commit", commit.trim()]);
    let spare = taken.manifest.find(&name).unwrap().name.as_ref().unwrap().to_string();
    assert!(spare.starts_with("oqx-renamed/") && taken.is_complete());
    assert_eq!(taken.file(&spare), "content\n");
}
