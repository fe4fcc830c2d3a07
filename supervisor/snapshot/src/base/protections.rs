//! Finds the protections of a default branch that this clone cannot point to.

use std::collections::HashSet;
use std::fs;
use std::path::Path;
use std::time::Duration;

use bstr::ByteSlice;

use super::finder::Finder;
use crate::git::as_lines;
use crate::limits::SETTINGS_BYTES;
use crate::published::Bystander;
use crate::remote::Mirror;
use crate::trust::Sources;
use crate::{ContentId, Error, Scope, TEAM_FILE, TeamFile};

const FOLDER: &str = "defaults";
/// How long a remote's answer is used before it is asked again.
const FRESH: Duration = Duration::from_secs(15 * 60);

impl Finder<'_> {
    pub(super) fn protect(&self, sources: &mut Sources, scope: &Scope) -> Result<(), Error> {
        if self.options.without_team {
            return Ok(());
        }
        sources.bystanders = self.bystanders(sources)?;
        if !self.may_lack_default() {
            return Ok(());
        }
        let remote = self.published.home();
        match self.remote_team(remote) {
            Ok(team) => sources.fetched = Some(team),
            Err(Error::Fetch { .. }) if self.names_remote_base(scope) => {}
            Err(Error::Fetch { what, cause }) => {
                let cause = format!(
                    "{cause}. This clone lacks that branch, whose .oqx.toml may withhold files, so \
                     nothing was sent. Run `git remote set-branches {remote} '*' && git fetch \
                     {remote} && git remote set-head {remote} --auto`"
                );
                return Err(Error::Fetch { what, cause });
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }

    /// One branch for each copy of the settings that is not read anyway.
    fn bystanders(&self, sources: &Sources) -> Result<Vec<Bystander>, Error> {
        let read = sources.defaults.iter().map(|it| &it.tip).chain(&sources.published);
        let mut seen: HashSet<String> = read.cloned().collect();
        let mut found = self.published.bystanders(&self.repo);
        found.sort_by_key(|it| !it.is_default);
        found.retain(|it| seen.insert(it.tip.clone()));
        // To `cat-file`, a copy that a partial clone lacks looks like no copy.
        if found.len() < 2 || self.repo.config.is_partial_clone() {
            return Ok(found);
        }
        let names = as_lines(found.iter().map(|it| format!("{}:{TEAM_FILE}", it.tip)));
        let list = self.repo.git.start(&["cat-file", "--batch-check=%(objectname)"])?;
        let listed = list.with_input(names).output()?;
        let mut copies = listed.lines();
        let mut seen = HashSet::new();
        found.retain(|_| {
            copies.next().is_none_or(|it| !it.ends_with(b"missing") && seen.insert(it))
        });
        Ok(found)
    }

    /// Whether the default branch may be none of those that have been fetched.
    fn may_lack_default(&self) -> bool {
        let remote = self.published.home();
        let config = &self.repo.config;
        let prefix = format!("{remote}/");
        let has_one = self.defaults.iter().any(|default| default.name.starts_with(&prefix));
        let is_cut = self.repo.is_shallow && !has_one && config.remote(&[]).is_some();
        let was_fetched = has_one && !self.mirrors.is_empty();
        !self.published.names_default(remote)
            && !was_fetched
            && (config.fetches_few(remote) || is_cut)
    }

    /// Whether the user has named a branch of the remote that the change is headed for.
    fn names_remote_base(&self, scope: &Scope) -> bool {
        let (Scope::Base(name) | Scope::Branch { base: Some(name), .. }) = scope else {
            return false;
        };
        let tracked = self.published.tip_of(&format!("refs/remotes/{name}"));
        tracked.is_some() || self.published.branch(self.published.home(), name, "").is_some()
    }

    /// Out of the remote's reach, its last answer stands, as a tracking branch would.
    fn remote_team(&self, remote: &str) -> Result<TeamFile, Error> {
        let url = self.repo.config.get(&format!("remote.{remote}.url")).unwrap_or_default();
        let name = ContentId::of(format!("{:?} {url}", self.repo.root()).as_bytes()).to_string();
        let file = self.options.state_dir.as_ref().map(|state| state.join(FOLDER).join(name));
        let team = match file.as_deref().and_then(recall) {
            Some((team, age)) if age < FRESH => return Ok(team),
            last => {
                match (Mirror::new(&self.repo, remote, self.options)?.fetch_default_team(), last) {
                    (Err(Error::Fetch { .. }), Some((team, _))) => team,
                    (fetched, _) => fetched?,
                }
            }
        };
        if let Some(file) = file {
            remember(&file, &team).map_err(Error::writing(&file))?;
        }
        Ok(team)
    }
}

fn recall(file: &Path) -> Option<(TeamFile, Duration)> {
    let facts = fs::metadata(file).ok().filter(|it| it.len() <= SETTINGS_BYTES)?;
    let age = facts.modified().ok()?.elapsed().unwrap_or(FRESH);
    Some((TeamFile::parse(&fs::read(file).ok()?).ok()?, age))
}

fn remember(file: &Path, team: &TeamFile) -> std::io::Result<()> {
    let folder = file.parent().unwrap_or(file);
    fs::create_dir_all(folder)?;
    let draft = tempfile::NamedTempFile::new_in(folder)?;
    fs::write(&draft, team.text())?;
    draft.persist(file)?;
    Ok(())
}
