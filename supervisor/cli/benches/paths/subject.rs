//! A clone of the repository, with a remote, a signer and a change.

use std::fs;
use std::path::Path;
use std::process::Command;

use oqx_snapshot::RepoPath;
use serde_json::json;

use crate::race::{Lap, lap};
use crate::support::{Run, World};

const LINES_EDITED: usize = 10;
const SHORTEST_FILE: usize = 4 * LINES_EDITED;

pub(crate) struct Subject {
    pub(crate) world: World,
    pub(crate) files: usize,
    /// Those in a language that gets code context.
    sources: Vec<String>,
}

impl Subject {
    pub(crate) fn clone_of(original: &Path, least_files: usize) -> Self {
        let world = World::new().with_tools(&["sh", "sleep", "ssh-keygen", "sync", "tar"]);
        let answer = r#"cat >/dev/null; echo '{"summary": "Sound.", "findings": []}'"#;
        let script = json!(["/bin/sh", "-c", answer]);
        world.settings(&format!("reviewer = 'script'\n[reviewers.script]\ncommand = {script}"));
        let run = |line: &str| {
            let mut shell = world.command("sh");
            shell.args(["-ec", line]).env("ORIGINAL", original.canonicalize().unwrap());
            shell.run().exits(0).stdout
        };
        run(r#"git clone --quiet --bare --no-local "$ORIGINAL" ../remote.git"#);
        let listed = run("git -C ../remote.git ls-tree -rz --name-only HEAD");
        let paths = Vec::from_iter(listed.split_terminator('\0'));
        let is_source = |path: &&&str| oqx_insight::context::is_code(&RepoPath::new(**path));
        let sources = paths.iter().filter(is_source).map(|path| (*path).to_owned()).collect();

        run("ssh-keygen -q -t ed25519 -N '' -f ../key");
        let key = fs::read_to_string(world.path("key.pub")).unwrap();
        let mut added = vec![
            ("oqx-signers".to_owned(), format!("bench {key}")),
            (".oqx.toml".to_owned(), "signers = 'oqx-signers'\n".to_owned()),
        ];
        added.extend((paths.len() + added.len()..least_files).map(filler));
        world.write("commit", commit_that_adds(&added));
        run("git -C ../remote.git fast-import --quiet <../commit");
        run("git clone --quiet --branch bench ../remote.git .");
        // Git does not trust the times of files that are as new as its index.
        run("sleep 1; git update-index --really-refresh; git remote set-head origin bench; sync");
        Self { files: paths.len() + added.len(), sources, world }
    }

    /// Edits the middle of this many files, from all over the tree, and keeps their syntax.
    pub(crate) fn edit(&self, files: usize) {
        let stride = (self.sources.len() / (4 * files)).max(1);
        let long_enough = self.sources.iter().step_by(stride).filter_map(|path| {
            let path = self.world.path("repo").join(path);
            let text = fs::read_to_string(&path).ok()?;
            (text.lines().count() >= SHORTEST_FILE).then_some((path, text))
        });
        let candidates = Vec::from_iter(long_enough);
        assert!(candidates.len() >= files, "the repository needs {files} longer source files");
        for (path, text) in candidates.iter().step_by(candidates.len() / files).take(files) {
            let mut lines = Vec::from_iter(text.split_inclusive('\n').map(String::from));
            let middle = lines.len() / 2;
            for line in &mut lines[middle..][..LINES_EDITED] {
                *line = line.replace('\n', " \n");
            }
            fs::write(path, lines.concat()).unwrap();
        }
        self.world.repo().git(["add", "--update"]);
    }

    pub(crate) fn commit(&self) {
        self.world.repo().git(["commit", "--quiet", "--message", "Edit"]);
    }

    pub(crate) fn start_again(&self) {
        self.world.repo().git(["reset", "--quiet", "--hard", "@{upstream}"]);
    }

    pub(crate) fn command(&self, line: &str) -> Command {
        let mut words = line.split(' ');
        let mut command = self.world.command(words.next().unwrap());
        command.args(words);
        command
    }

    /// The least that gives a reviewer a tree of its own.
    pub(crate) fn copy(&self) -> (&str, Lap<'_>) {
        let mut shell = self.world.command("sh");
        shell.args(["-ec", "git archive HEAD | tar x -C ../out"]);
        ("git archive | tar x", self.with_a_folder(lap(shell, "", "")))
    }

    /// Gives `lap` an empty `../out`, which is removed in time that does not count.
    pub(crate) fn with_a_folder<'a>(&'a self, mut lap: Lap<'a>) -> Lap<'a> {
        Box::new(move || {
            fs::create_dir(self.world.path("out")).unwrap();
            let time = lap();
            fs::remove_dir_all(self.world.path("out")).unwrap();
            time
        })
    }
}

/// A small file's path and text.
fn filler(number: usize) -> (String, String) {
    let path = format!("filler/{}/{}/{number}.rs", number / 2000, number / 40 % 50);
    let function =
        |step| format!("pub fn step_{step}(size: u32) -> u32 {{\n    size + {number}\n}}\n");
    (path, String::from_iter((0..8).map(function)))
}

/// What `git fast-import` reads to put the files on a new branch.
fn commit_that_adds(files: &[(String, String)]) -> String {
    let mut stream = String::from(
        "commit refs/heads/bench\ncommitter Bench <bench@example.test> 0 +0000\n\
         data 7\nSigners\nfrom HEAD^0\n",
    );
    for (path, text) in files {
        stream += &format!("M 100644 inline {path}\ndata {}\n{text}\n", text.len());
    }
    stream
}
