//! Code context, from real snapshots through the real parsers in their sandbox.

mod brief;
mod hostile;
mod languages;
mod links;
mod review;
mod tools;

use oqx_insight::context::{Code, Gathered, Purpose, Shown};
use oqx_runner::Policy;
use oqx_snapshot::{Options, Repository, Scope, Snapshot};
use tempfile::TempDir;

use crate::support::Repo;

/// More than any of these tests fills.
const ROOMY: usize = 20_000;

/// A repository with one commit, whose work tree a test then edits.
struct Project {
    folder: TempDir,
    repo: Repo,
}

impl Project {
    fn new(files: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let repo = Repo::init(folder.path().join("repo"));
        for (name, text) in files {
            repo.write(name, text);
        }
        repo.commit("Begin");
        Self { folder, repo }
    }

    #[track_caller]
    fn replace(&self, name: &str, old: &str, new: &str) -> &Self {
        let text = std::fs::read_to_string(self.repo.path().join(name)).unwrap();
        assert_eq!(text.matches(old).count(), 1, "{old:?} in {name}");
        self.repo.write(name, text.replace(old, new));
        self
    }

    fn snapshot(&self, scope: &Scope) -> Snapshot {
        let out = tempfile::tempdir_in(&self.folder).unwrap().keep();
        let change = Repository::open(self.repo.path()).unwrap().change(scope, &Options::default());
        change.unwrap().snapshot(&out, &|_| {}).unwrap()
    }

    fn code(&self) -> Code {
        Code::new(&self.snapshot(&Scope::Uncommitted), Policy::new())
    }

    async fn gather(&self, scope: &Scope, budget: usize) -> Gathered {
        let snapshot = self.snapshot(scope);
        let purpose = if *scope == Scope::All { Purpose::Whole } else { Purpose::Change };
        Code::new(&snapshot, Policy::new()).around(&shown(&snapshot), purpose, budget).await
    }

    /// The context of the uncommitted work, for which no file may fail.
    async fn context(&self) -> String {
        text_of(self.gather(&Scope::Uncommitted, ROOMY).await)
    }
}

fn shown(snapshot: &Snapshot) -> Vec<Shown> {
    snapshot.manifest().changes.iter().map(Shown::from).collect()
}

fn text_of(gathered: Gathered) -> String {
    assert_eq!(gathered.warnings, [""; 0]);
    gathered.text
}

/// The rows under the one heading that begins so.
#[track_caller]
fn section<'a>(text: &'a str, heading: &str) -> Vec<&'a str> {
    let is_heading =
        |row: &&str| row.strip_prefix("=== ").is_some_and(|it| it.starts_with(heading));
    assert_eq!(text.lines().filter(is_heading).count(), 1, "{heading:?} in:\n{text}");
    let below = text.lines().skip_while(|row| !is_heading(row)).skip(1);
    below.take_while(|row| !row.starts_with("=== ")).map(str::trim).collect()
}

/// The places in a list of uses, each with a `?` if it is marked as a guess.
#[track_caller]
fn places(text: &str, heading: &str) -> Vec<String> {
    let place = |row: &str| {
        let place = row.split(' ').next().unwrap().trim_end_matches(':');
        format!("{place}{}", if row.contains("(a guess)") { "?" } else { "" })
    };
    section(text, heading).into_iter().filter(|row| !row.starts_with('…')).map(place).collect()
}
