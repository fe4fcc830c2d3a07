//! Random edits of plain files, with git as the judge.

use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

/// What happens to a file between the base and the work tree.
#[derive(Clone, Debug)]
enum Fate {
    Added,
    Deleted,
    /// At each place, some lines give way to others. It may move, or become executable, too.
    Edited {
        edits: Vec<(usize, usize, Vec<String>)>,
        moves: bool,
        executable: bool,
    },
}

/// Few distinct lines, so that the diff has choices to make, and some that look like a diff's own.
fn line() -> impl Strategy<Value = String> {
    prop_oneof![4 => "[a-d]{0,2}\n", 1 => "(-- a/x|\\+\\+ b/x|@@ -1 \\+1 @@|\\\\ No|é|  \\}|a\r)\n"]
}

fn file() -> impl Strategy<Value = (Vec<String>, [bool; 2], Fate)> {
    let edits = vec((0..40_usize, 0..4_usize, vec(line(), 0..4)), 0..4);
    let edited = (edits, any::<bool>(), any::<bool>())
        .prop_map(|(edits, moves, executable)| Fate::Edited { edits, moves, executable });
    let fate = prop_oneof![1 => Just(Fate::Added), 1 => Just(Fate::Deleted), 4 => edited];
    (vec(line(), 0..40), any::<[bool; 2]>(), fate)
}

fn text(lines: &[String], is_finished: bool) -> String {
    lines.concat() + if is_finished { "" } else { "no line feed" }
}

#[test]
fn packed_files_are_what_git_checks_out_and_damage_is_gits_to_name() {
    for format in ["sha1", "sha256"] {
        let world = World::new();
        let origin = Repo::at(world.path("the \"origin\" é"));
        origin.write("empty", "").git(["init", "--quiet", "--object-format", format]);
        for number in 0..2000 {
            // Every tenth is stored as a delta.
            let shared = if number % 10 == 0 { lines("shared", 200) } else { String::new() };
            origin.write(format!("{}/{number}", number % 7), format!("{shared}file {number}\n"));
        }
        origin.commit("Files");
        origin.git(["repack", "--quiet", "-a", "-d"]);
        let repo = world.path("repo").display().to_string();
        origin.git(["clone", "--quiet", "--bare", "--shared", ".", &repo]);
        let mut expected = contents_of(origin.path());
        expected.retain(|path, _| !path.starts_with(".git"));
        assert!(contents_of(&take(&world, &["--commit", "HEAD"]).out.join("tree")) == expected);

        let packs = origin.path().join(".git/objects/pack");
        let is_pack = |path: &PathBuf| path.extension().unwrap() == "pack";
        let pack = packs.join(walk(&packs).into_iter().find(is_pack).unwrap());
        let mut bytes = fs::read(&pack).unwrap();
        let index =
            git_with(&origin, &["show-index"], fs::read(pack.with_extension("idx")).unwrap());
        let last = origin.git(["rev-parse", "HEAD:6/993"]);
        let entry = index.lines().find(|entry| entry.contains(&last)).unwrap();
        bytes[entry.split(' ').next().unwrap().parse::<usize>().unwrap() + 6] ^= 1;
        chmod(&pack, 0o600);
        fs::write(pack, bytes).unwrap();
        refused(&world, &["--commit", "HEAD"]).says("cat-file");
    }
}

proptest! {
    #![proptest_config(Config {
        cases: 24,
        rng_seed: RngSeed::Fixed(4),
        max_shrink_iters: 100,
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn the_diff_applied_to_the_base_gives_the_tree(
        files in btree_map("(d/|d d/|d/é/)?[a-c][a-c \"é\t]{0,2}", file(), 1..16),
    ) {
        let (world, repo) = started();
        for (name, (lines, ends, fate)) in &files {
            if !matches!(fate, Fate::Added) {
                repo.write(name, text(lines, ends[0]));
            }
        }
        repo.commit("Base");
        repo.git(["clone", "--quiet", ".", "../applied"]);
        repo.write("app.py", "never an empty diff\n");
        for (name, (mut lines, ends, fate)) in files {
            _ = fs::remove_file(repo.path().join(&name));
            match fate {
                Fate::Added => _ = repo.write(name, text(&lines, ends[1])),
                Fate::Deleted => {}
                Fate::Edited { edits, moves, executable } => {
                    for (at, length, new) in edits {
                        lines.splice(at.min(lines.len())..(at + length).min(lines.len()), new);
                    }
                    let name = if moves { format!("moved/{name}") } else { name };
                    repo.write(&name, text(&lines, ends[1]));
                    chmod(repo.path().join(name), if executable { 0o755 } else { 0o644 });
                }
            }
        }
        let taken = take(&world, &["--uncommitted"]);
        let applied = Repo::at(world.path("applied"));
        applied.git(["apply".as_ref(), "--index".as_ref(), taken.out.join("change.diff").as_os_str()]);
        repo.commit("Change");
        prop_assert_eq!(applied.git(["write-tree"]), repo.git(["rev-parse", "HEAD^{tree}"]));
        fs::remove_dir_all(applied.path().join(".git")).unwrap();
        prop_assert!(contents_of(applied.path()) == contents_of(&taken.out.join("tree")));
        prop_assert_eq!(take(&world, &["--commit", "HEAD"]).diff, taken.diff);
    }
}
