//! From a scope to a change: finds the base, lists both sides, and reads the team's settings.

use std::path::Path;
use std::thread;

use crate::base::{Finder, Sides};
use crate::git::Kept;
use crate::globs::Globs;
use crate::listing::Listing;
use crate::partial::Supply;
use crate::trust::Trust;
use crate::work::Work;
use crate::{Change, Error, Options, Repository, Scope};

impl Repository {
    /// Finds the base and lists both sides. Only files that the index calls changed are read.
    pub fn change(&self, scope: &Scope, options: &Options) -> Result<Change, Error> {
        let mut repository = self.clone();
        repository.git.cancel = options.cancel.clone();
        repository.kept = Kept::default();
        let inside = options.outputs.iter().filter_map(|file| file.strip_prefix(self.root()).ok());
        repository.outputs = inside.map(Path::to_owned).collect();
        Change::find(repository, scope, options)
    }
}

impl Change {
    fn find(repository: Repository, scope: &Scope, options: &Options) -> Result<Self, Error> {
        let narrowing = Globs::new(&options.paths).map_err(Error::Paths)?;
        let work = work_in(scope);
        let mut supply = Supply::new(options);
        let Listed { finder, sides, before, after } =
            list(&repository, scope, options, &mut supply)?;
        let Finder { repo: mut repository, mut mirrors, mut warnings, published, .. } = finder;
        supply.blobs(&mut repository, &sides, (&before, &after))?;
        let trust = match options.without_team {
            true => Trust::default(),
            false => Trust::read(&repository, &sides.settings, &sides.base, (&before, &after))?,
        };
        mirrors.extend(supply.mirror);
        warnings.extend(supply.warning.into_iter().chain(trust.warning));
        let mut change = Self {
            contents: (before.content_id(), after.content_id()),
            is_work_tree: matches!(work, Some(Work::Tree)),
            scope: scope.clone(),
            base: sides.base,
            head: sides.tip.filter(|_| work.is_none()),
            span: sides.span,
            branches: published.branches,
            rules: trust.rules,
            team_files: trust.files,
            warnings,
            paths: options.paths.clone(),
            _mirrors: mirrors,
            repository,
            before,
            after,
            narrowing,
        };
        change.check_paths()?;
        change.warnings.extend(change.check_folder()?);
        change.warnings.extend(change.other_work(scope, options));
        match sides.last_resort {
            Some(cause) if change.is_empty() && *scope == Scope::Default => {
                Err(Error::NoBase(cause))
            }
            _ => Ok(change),
        }
    }

    /// For an empty change, the work that lies outside it.
    fn other_work(&self, scope: &Scope, options: &Options) -> Option<String> {
        if !self.is_empty() {
            return None;
        }
        if self.changed().next().is_some() {
            return Some(format!("--path leaves out all that changed: {}", self.describe_files()));
        }
        let is_chosen = match scope {
            Scope::Base(_)
            | Scope::Uncommitted
            | Scope::Staged
            | Scope::Commit(_)
            | Scope::Branch { .. } => true,
            Scope::Default
            | Scope::Unpushed
            | Scope::All
            | Scope::PullRequest { .. }
            | Scope::MergeRequest { .. }
            | Scope::Between { .. }
            | Scope::Push { .. }
            | Scope::Message { .. }
            | Scope::Pending { .. }
            | Scope::PendingPush { .. } => false,
        };
        let options = Options { paths: Vec::new(), ..options.clone() };
        let usual = is_chosen.then(|| self.repository.change(&Scope::Default, &options))?.ok()?;
        let files = usual.describe_files();
        (!usual.is_empty())
            .then(|| format!("this scope is empty, but `oqx review` with none would cover {files}"))
    }
}

/// The uncommitted work that is a scope's new side, if any is.
fn work_in(scope: &Scope) -> Option<Work<'_>> {
    match scope {
        Scope::Default | Scope::Unpushed | Scope::Base(_) | Scope::Uncommitted | Scope::All => {
            Some(Work::Tree)
        }
        Scope::Staged => Some(Work::Index(&[])),
        Scope::Pending { steps, .. } | Scope::PendingPush { steps, .. } => Some(Work::Index(steps)),
        Scope::Commit(_)
        | Scope::Between { .. }
        | Scope::Push { .. }
        | Scope::Message { .. }
        | Scope::Branch { .. }
        | Scope::PullRequest { .. }
        | Scope::MergeRequest { .. } => None,
    }
}

struct Listed<'a> {
    finder: Finder<'a>,
    sides: Sides,
    before: Listing,
    after: Listing,
}

/// Lists the old side and the new. Uncommitted work need not wait for the base to be found.
fn list<'a>(
    repository: &Repository,
    scope: &Scope,
    options: &'a Options,
    supply: &mut Supply<'_>,
) -> Result<Listed<'a>, Error> {
    let mut listed = thread::scope(|threads| {
        let work = work_in(scope).map(|work| threads.spawn(move || work.list(repository)));
        let mut finder = Finder::new(repository.clone(), options)?;
        let sides = finder.sides(scope)?;
        supply.trees(&mut finder.repo, &sides)?;
        let list_tip = || {
            let git = finder.repo.git.clone();
            let tip = sides.tip.clone();
            threads.spawn(move || Listing::of_tree(&git, tip.as_deref()))
        };
        let after = work.or_else(|| (sides.tip != sides.base.commit).then(list_tip));
        let before = Listing::of_tree(&finder.repo.git, sides.base.commit.as_deref())?;
        let after = match after {
            Some(listing) => listing.join().expect("listing does not panic")?,
            None => before.clone(),
        };
        Ok::<_, Error>(Listed { finder, sides, before, after })
    })?;
    let Listed { finder, sides, before, after } = &mut listed;
    let has_nothing_to_push = *scope == Scope::Default
        && sides.last_resort.is_none()
        && sides.base.commit == sides.tip
        && !before.pairs(after).any(|pair| pair.differs());
    if has_nothing_to_push && let Some(branch) = finder.whole_branch()? {
        supply.trees(&mut finder.repo, &branch)?;
        *before = Listing::of_tree(&finder.repo.git, branch.base.commit.as_deref())?;
        *sides = branch;
    }
    Ok(listed)
}
