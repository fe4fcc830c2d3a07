//! A change whose two sides are known, and whose content has not been read yet.

use std::path::Path;
use std::thread;

use crate::Team;
use crate::base::{self, Sides, Span};
use crate::build::{self, Keep};
use crate::globs::Globs;
use crate::listing::{Listing, Pair};
use crate::redact::Redactor;
use crate::remote::Mirror;
use crate::team::{self, Place, Rules};
use crate::work::Work;
use crate::{
    Base, ContentId, Error, Manifest, Options, Progress, RepoPath, Repository, Scope, Snapshot,
};

/// Two sides, each pinned to the ids of its files.
#[derive(Debug)]
pub struct Change {
    pub(crate) repository: Repository,
    pub(crate) before: Listing,
    pub(crate) after: Listing,
    pub(crate) rules: Rules,
    /// The new side is the whole work tree.
    pub(crate) is_work_tree: bool,
    base: Base,
    head: Option<String>,
    span: Span,
    contents: (ContentId, ContentId),
    team: Team,
    suppressions: Vec<String>,
    paths: Vec<String>,
    narrowing: Globs,
    _mirror: Option<Mirror>,
}

impl Change {
    pub(crate) fn find(
        mut repository: Repository,
        scope: &Scope,
        options: &Options,
    ) -> Result<Self, Error> {
        let narrowing = Globs::new(&options.paths).map_err(Error::Paths)?;
        let work = Work::of(scope);
        let (sides, before, after) = list(&repository, scope, work, options)?;
        if let Some(mirror) = &sides.mirror {
            repository.git = mirror.git.clone();
        }
        let settings = sides.settings.as_deref().filter(|_| !options.without_team);
        let team = match settings == sides.base.commit.as_deref() {
            true => repository.team_in(before.get(team::FILE.as_bytes()), Place::Base)?,
            false => repository.team_at(settings)?,
        };
        let newer = if options.without_team {
            Default::default()
        } else {
            let in_change = repository.team_in(after.get(team::FILE.as_bytes()), Place::Change)?;
            [in_change, repository.team_on_disk()?]
        };
        let settings = |side: &Listing| side.get(team::FILE.as_bytes()).map(|item| item.oid);
        let edited = (settings(&before) != settings(&after)).then_some(&newer[0]);
        let tip = match scope {
            Scope::Default | Scope::Base(_) => repository.git.resolve("HEAD", "commit")?,
            _ => sides.head.clone(),
        };
        let change = Self {
            span: Span { tip, published: sides.base.commit.iter().cloned().collect() },
            suppressions: edited.map(|edited| team.suppressions_in(edited)).unwrap_or_default(),
            rules: Rules::new(&team, &newer).map_err(|cause| Place::Change.error(cause))?,
            contents: (before.content_id(), after.content_id()),
            is_work_tree: matches!(work, Some(Work::Tree)),
            head: sides.head,
            paths: options.paths.clone(),
            base: sides.base,
            _mirror: sides.mirror,
            repository,
            before,
            after,
            team,
            narrowing,
        };
        change.check_paths()?;
        match sides.last_resort {
            Some(cause) if change.is_empty() => Err(Error::NoBase(cause)),
            _ => Ok(change),
        }
    }

    /// What the change is measured from, and why.
    #[doc(hidden)]
    pub fn base(&self) -> &Base {
        &self.base
    }

    /// The commit on the new side, unless that is uncommitted work.
    #[doc(hidden)]
    pub fn head(&self) -> Option<&str> {
        self.head.as_deref()
    }

    /// Its commits, each of which is searched for secrets.
    pub(crate) fn span(&self) -> &Span {
        &self.span
    }

    /// Whether the team has named a path as a place for made-up secrets.
    #[doc(hidden)]
    pub fn is_fixture(&self, path: &RepoPath) -> bool {
        self.rules.fixtures.matches(path)
    }

    /// The globs that narrow it.
    pub(crate) fn paths(&self) -> &[String] {
        &self.paths
    }

    /// Whether no path differs, among those that it is narrowed to.
    pub fn is_empty(&self) -> bool {
        !self.before.pairs(&self.after).any(|pair| self.includes(&pair))
    }

    /// The whole content before and after, however it is narrowed.
    #[doc(hidden)]
    pub fn contents(&self) -> (ContentId, ContentId) {
        self.contents
    }

    /// The base's settings. The change itself can only hide more.
    #[doc(hidden)]
    pub fn team(&self) -> &Team {
        &self.team
    }

    /// A warning for each way in which the change's own settings would quieten later reviews.
    #[doc(hidden)]
    pub fn suppressions(&self) -> &[String] {
        &self.suppressions
    }

    /// The built-in rules with the team's patterns, old and new.
    #[doc(hidden)]
    pub fn redactor(&self) -> &Redactor {
        &self.rules.redactor
    }

    /// Writes `tree/`, `change.diff` and `manifest.json` into `out`, which is made if need be.
    /// Nothing is overwritten, and on failure nothing is left. Otherwise the caller removes them.
    pub fn snapshot(&self, out: &Path, progress: &dyn Fn(Progress)) -> Result<Snapshot, Error> {
        Snapshot::write(self, out, Keep::All, progress)
    }

    /// The same as [`Self::snapshot`] on disk, but no hunks stay in memory, so the limit on the
    /// size of a change does not apply.
    #[doc(hidden)]
    pub fn export(&self, out: &Path, progress: &dyn Fn(Progress)) -> Result<Snapshot, Error> {
        Snapshot::write(self, out, Keep::None, progress)
    }

    /// Reads and redacts the changed files alone, and writes nothing. Hunks are kept only for
    /// files with a secret on a changed line, and only while they are within the limit.
    #[doc(hidden)]
    pub fn scan(&self, progress: &dyn Fn(Progress)) -> Result<Manifest, Error> {
        build::run(self, None, Keep::WithSecrets, progress)
    }

    /// The same as [`Self::scan`], but with every hunk, and with a snapshot's limit on their size.
    #[doc(hidden)]
    pub fn compare(&self, progress: &dyn Fn(Progress)) -> Result<Manifest, Error> {
        build::run(self, None, Keep::All, progress)
    }

    /// Whether a file differs, and has a name that the change is narrowed to.
    pub(crate) fn includes(&self, pair: &Pair<'_>) -> bool {
        let mut names = pair.old.iter().chain(&pair.new).map(|item| &item.path);
        pair.differs() && names.any(|name| self.is_narrowed_to(name))
    }

    pub(crate) fn is_narrowed_to(&self, path: &RepoPath) -> bool {
        self.narrowing.is_empty() || self.narrowing.matches(path)
    }

    /// A mistyped path must not read as "nothing changed".
    fn check_paths(&self) -> Result<(), Error> {
        for pattern in &self.paths {
            let glob = Globs::new(std::slice::from_ref(pattern)).map_err(Error::Paths)?;
            if !self.before.pairs(&self.after).any(|pair| glob.matches(pair.path)) {
                let cause =
                    format!("{pattern:?} matches no file, counted from the repository's root");
                return Err(Error::Paths(cause));
            }
        }
        Ok(())
    }
}

/// Lists the old side and the new. Uncommitted work need not wait for the base to be found.
fn list(
    repository: &Repository,
    scope: &Scope,
    work: Option<Work<'_>>,
    options: &Options,
) -> Result<(Sides, Listing, Listing), Error> {
    thread::scope(|threads| {
        let work = work.map(|work| threads.spawn(move || work.list(repository)));
        let sides = base::sides(repository, scope, options)?;
        let git = sides.mirror.as_ref().map_or(&repository.git, |mirror| &mirror.git);
        let after = work.unwrap_or_else(|| {
            let (git, head) = (git.clone(), sides.head.clone());
            threads.spawn(move || Listing::of_tree(&git, head.as_deref()))
        });
        let before = Listing::of_tree(git, sides.base.commit.as_deref())?;
        Ok((sides, before, after.join().expect("listing does not panic")?))
    })
}
