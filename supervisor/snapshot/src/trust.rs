//! Which copies of `.oqx.toml` count, and for what.
//!
//! Protections add up, from every copy. What loosens a review comes from one published copy alone.

use crate::listing::{Item, Listing};
use crate::published::Bystander;
use crate::team::{self, Place, Rules};
use crate::{ContentId, Error, Repository, Team};

/// The commits that the team's settings are read from.
#[derive(Default)]
pub(crate) struct Sources {
    /// The newest published commit that the change builds on.
    pub(crate) published: Option<String>,
    /// The team's own comes first.
    pub(crate) defaults: Vec<DefaultBranch>,
    /// A commit that the change builds on, and that no remote has.
    pub(crate) unpublished: Option<String>,
    pub(crate) bystanders: Vec<Bystander>,
    /// The settings of a default branch that this clone lacks.
    pub(crate) fetched: Option<Team>,
    /// Nothing at all is published, so the change's own copy can soften nobody's rules.
    pub(crate) is_first: bool,
}

pub(crate) struct DefaultBranch {
    pub(crate) tip: String,
    /// Its merge base with [`Sources::published`].
    pub(crate) fork: Option<String>,
    pub(crate) is_published: bool,
    /// It has a commit of the change, which may then have written its settings.
    pub(crate) holds_change: bool,
}

impl Sources {
    pub(crate) fn commits(&self) -> impl Iterator<Item = &String> {
        let defaults = self.defaults.iter().flat_map(|it| it.fork.iter().chain([&it.tip]));
        let bystanders = self.bystanders.iter().map(|it| &it.tip);
        self.published.iter().chain(&self.unpublished).chain(defaults).chain(bystanders)
    }
}

/// The settings that apply to one change.
#[derive(Debug)]
pub(crate) struct Trust {
    pub(crate) team: Team,
    pub(crate) rules: Rules,
    /// Of what the published copies add up to, and then of each of them.
    pub(crate) digests: Vec<ContentId>,
    pub(crate) warnings: Vec<String>,
}

impl Trust {
    pub(crate) fn without_team() -> Self {
        let team = Team::default();
        Self { digests: vec![team.digest()], team, rules: Rules::default(), warnings: Vec::new() }
    }

    pub(crate) fn read(
        repo: &Repository,
        sources: &Sources,
        (before, after): (&Listing, &Listing),
    ) -> Result<Self, Error> {
        let (old, new) = (before.get(team::FILE.as_bytes()), after.get(team::FILE.as_bytes()));
        let is_edited = !same(old, new);
        let stored = Stored::read(repo, sources, is_edited);
        let in_change = repo.team_in(new, if is_edited { Place::Change } else { Place::Base });
        let (mut stored, in_change) = match (stored, in_change) {
            (Err(Error::Settings { .. }), Ok(_)) if is_only_change(before, after) => {
                return Ok(Self::for_repair());
            }
            (stored, in_change) => (stored?, in_change?),
        };
        if sources.is_first {
            stored.found(&in_change);
        } else if is_edited {
            // An old copy that has since been repaired may not parse.
            let old = repo.team_in(old, Place::Base).ok().filter(|_| !before.items().is_empty());
            let loosenings = old.as_ref().unwrap_or(&stored.team).loosenings_in(&in_change);
            stored.warnings.extend(loosenings.iter().map(|it| format!("this change {it}")));
        }
        stored.warnings.extend(stored.team.idle_entries(&in_change, before, after));
        let Stored { team, mut hiding, digests, warnings } = stored;
        hiding.extend([in_change, repo.team_on_disk()?]);
        let rules = Rules::new(&team, &hiding).map_err(|cause| Place::Change.error(cause))?;
        Ok(Self { team, rules, digests, warnings })
    }

    /// Nobody can say what the broken copy withholds, so all is withheld but the file itself.
    fn for_repair() -> Self {
        let warning = format!(
            "the base's {} cannot be read, so its repair is checked with the default settings and \
             no other file is shown",
            team::FILE
        );
        Self { rules: Rules::for_repair(), warnings: vec![warning], ..Self::without_team() }
    }
}

/// What the copies in commits come to.
struct Stored {
    team: Team,
    /// Copies that hide things at once, but excuse no changed line from the review.
    hiding: Vec<Team>,
    digests: Vec<ContentId>,
    warnings: Vec<String>,
}

impl Stored {
    fn read(repo: &Repository, sources: &Sources, is_edited: bool) -> Result<Self, Error> {
        let file = repo.settings_in(sources.published.as_deref())?;
        let own = repo.team_in(file.as_ref(), Place::Base)?;
        let (mut team, mut hiding, mut digests) = (own.clone(), Vec::new(), vec![own.digest()]);
        for (position, default) in sources.defaults.iter().enumerate() {
            if sources.published.as_ref() == Some(&default.tip) {
                continue;
            }
            let theirs = repo.settings_in(Some(&default.tip))?;
            if same(theirs.as_ref(), file.as_ref()) || position > 0 && theirs.is_none() {
                continue;
            }
            let theirs = repo.team_in(theirs.as_ref(), Place::Base)?;
            let at_fork = repo.settings_in(default.fork.as_deref())?;
            // A branch that has not edited the file has only an older copy of the default one's.
            let is_trusted = default.is_published && !(default.holds_change && is_edited);
            if position == 0 && is_trusted && same(at_fork.as_ref(), file.as_ref()) {
                team = theirs.clone();
                team.hide_as(&own);
            }
            team.block_as(&theirs);
            if default.is_published {
                team.hide_as(&theirs);
                digests.push(theirs.digest());
            } else {
                hiding.push(theirs);
            }
        }
        let mut warnings = Vec::new();
        if let Some(theirs) = &sources.fetched {
            team.protect_as(theirs);
        }
        for Bystander { tip, remote, is_default } in &sources.bystanders {
            let theirs = repo.settings_in(Some(tip))?;
            if theirs.is_none() || same(theirs.as_ref(), file.as_ref()) {
                continue;
            }
            let doubt = format!(
                "the default branch of {remote} is not known here, so what any of its branches \
                 protects is protected; `git remote set-head {remote} --auto` looks it up, or \
                 name the branch in place of `--auto`"
            );
            let theirs =
                repo.team_in(theirs.as_ref(), Place::Base).map_err(|error| match error {
                    Error::Settings { cause, .. } => {
                        let cause = if *is_default { cause } else { format!("{cause}; {doubt}") };
                        Error::Settings { place: "a remote's branch", cause, in_change: false }
                    }
                    other => other,
                })?;
            let mut stricter = team.clone();
            stricter.protect_as(&theirs);
            if *is_default {
                team = stricter;
            } else if stricter != team {
                (team.block_on, team.on_failure) = (stricter.block_on, stricter.on_failure);
                hiding.push(theirs);
                warnings.extend(Some(doubt).filter(|doubt| !warnings.contains(doubt)));
            }
        }
        digests.insert(0, team.digest());

        let newer = repo.settings_in(sources.unpublished.as_deref())?;
        if sources.unpublished.is_some() && !same(newer.as_ref(), file.as_ref()) {
            let newer = repo.team_in(newer.as_ref(), Place::Base)?;
            let warning = |it| format!("an unpushed commit {it}; that counts once it is pushed");
            if sources.published.is_some() {
                warnings.extend(own.loosenings_in(&newer).iter().map(warning));
            }
            team.block_as(&newer);
            hiding.push(newer);
        }
        Ok(Self { team, hiding, digests, warnings })
    }

    /// Lets a project's first settings count before they are published.
    fn found(&mut self, first: &Team) {
        let stored = std::mem::replace(&mut self.team, first.clone());
        self.team.protect_as(&stored);
        self.digests.insert(0, self.team.digest());
        let notice = |it| format!("nothing is published yet, so it counts that this change {it}");
        self.warnings.extend(Team::default().loosenings_in(first).iter().map(notice));
    }
}

fn same(one: Option<&Item>, other: Option<&Item>) -> bool {
    one.map(|it| (it.mode, it.oid)) == other.map(|it| (it.mode, it.oid))
}

fn is_only_change(before: &Listing, after: &Listing) -> bool {
    let changed = before.pairs(after).filter(|pair| pair.differs());
    changed.map(|pair| pair.path.as_bytes()).eq([team::FILE.as_bytes()])
}
