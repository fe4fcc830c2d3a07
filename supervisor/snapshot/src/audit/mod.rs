//! What checking a history against signed statements needs from git. None of it uses the network.

mod commits;
mod ids;
mod notes;

pub use commits::{Commit, Edit, Version};
pub use ids::{EditIds, FileId};
pub use notes::{NOTES_REF, Note};

use crate::git::Branches;
use crate::globs::Globs;
use crate::listing::Listing;
use crate::team::{Rules, TeamFiles, Whereabouts};
use crate::{Base, Change, Error, Repository, Scope, Span};

impl Repository {
    /// The id of the commit that a revision names.
    pub fn commit_of(&self, revision: &str) -> Result<String, Error> {
        self.git.commit(revision)
    }

    /// The commit that a line of first parents starts with. A shallow clone cannot tell.
    pub fn first_commit(&self, of: &str) -> Result<Option<String>, Error> {
        if self.is_shallow {
            return Ok(None);
        }
        self.git.text(&["rev-list", "--first-parent", "--max-parents=0", of, "--"])
    }

    /// The id of a commit's tree, if the commit is in the history of one of `tips`. All are ids.
    pub fn tree_in_history(&self, commit: &str, tips: &[String]) -> Result<Option<String>, Error> {
        let is_id = crate::git::Oid::parse(commit.as_bytes()).is_some();
        if !is_id || self.git.resolve(commit, "commit")?.is_none() {
            return Ok(None);
        }
        match self.merge_bases(commit, tips)? == [commit] {
            true => self.git.resolve(commit, "tree"),
            false => Ok(None),
        }
    }

    /// What `head` has done since it left `base`, under the settings in `base` and no others.
    /// Both are ids.
    pub fn change_under(&self, base: &str, head: &str) -> Result<Change, Error> {
        let ruling = self.team_in(self.settings_in(Some(base))?.as_ref(), Whereabouts::Base)?;
        let team_files = TeamFiles { ruling, commit: Some(base.into()), ..TeamFiles::default() };
        let span = Span { tip: Some(head.into()), published: vec![base.into()] };
        self.between(self.git.merge_base(base, head)?, span, team_files)
    }

    fn between(
        &self,
        fork: Option<String>,
        span: Span,
        team_files: TeamFiles,
    ) -> Result<Change, Error> {
        let before = Listing::of_tree(&self.git, fork.as_deref())?;
        let after = Listing::of_tree(&self.git, span.tip.as_deref())?;
        Ok(Change {
            repository: self.clone(),
            contents: (before.content_id(), after.content_id()),
            before,
            after,
            rules: Rules::new(&team_files).map_err(|cause| Whereabouts::Base.error(cause))?,
            is_work_tree: false,
            scope: Scope::Between {
                base: fork.clone(),
                head: span.tip.clone().unwrap_or_default(),
            },
            base: Base::new(fork, "the base", "the start of the range"),
            head: span.tip.clone(),
            span,
            branches: Branches::default(),
            team_files,
            warnings: Vec::new(),
            paths: Vec::new(),
            narrowing: Globs::default(),
            _mirrors: Vec::new(),
        })
    }
}

impl Change {
    /// The repository, with whatever was fetched for this change.
    pub fn repository(&self) -> &Repository {
        &self.repository
    }

    /// Its commits, newest first, each with whether it is a merge.
    pub fn own_commits(&self) -> Result<Vec<(String, bool)>, Error> {
        let Some(tip) = &self.span.tip else { return Ok(Vec::new()) };
        let since = self.span.published.iter().chain(&self.base.commit);
        let since: String = since.map(|commit| format!("^{commit}\n")).collect();
        let list =
            self.repository.git.start(&["rev-list", "--topo-order", "--parents", "--stdin"])?;
        let listed = list.with_input(format!("{tip}\n{since}").into()).output()?;
        let commit = |line: &str| {
            let ids: Vec<&str> = line.split(' ').collect();
            (ids[0].to_owned(), ids.len() > 2)
        };
        Ok(String::from_utf8_lossy(&listed).lines().map(commit).collect())
    }

    /// Whether its new side is not the content of its last commit.
    pub fn has_uncommitted_work(&self) -> Result<bool, Error> {
        let Some(tip) = &self.span.tip else { return Ok(true) };
        let committed = || Listing::of_tree(&self.repository.git, Some(tip));
        Ok(self.head.is_none() && committed()?.content_id() != self.contents.1)
    }

    /// An earlier state of this work, under the same settings. Both are ids of commits.
    pub fn earlier(&self, base: &str, head: &str) -> Result<Self, Error> {
        let span = Span { tip: Some(head.into()), published: vec![base.into()] };
        self.repository.between(Some(base.into()), span, self.team_files.clone())
    }
}
