//! Which copies of `.oqx.toml` count, and for what.

use crate::listing::{Item, Listing};
use crate::published::Bystander;
use crate::team::{Rules, Standing, TEAM_FILE, TeamFile, TeamFiles, Whereabouts};
use crate::{Base, Error, Repository};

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
    pub(crate) fetched: Option<TeamFile>,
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
#[derive(Debug, Default)]
pub(crate) struct Trust {
    pub(crate) files: TeamFiles,
    pub(crate) rules: Rules,
    pub(crate) warning: Option<String>,
}

impl Trust {
    pub(crate) fn read(
        repo: &Repository,
        sources: &Sources,
        base: &Base,
        (before, after): (&Listing, &Listing),
    ) -> Result<Self, Error> {
        let (old, new) = (before.get(TEAM_FILE.as_bytes()), after.get(TEAM_FILE.as_bytes()));
        let is_edited = !same(old, new);
        let is_only_edit = is_edited && is_only_change(before, after);
        let copy_in = |commit: Option<&str>| match commit == base.commit.as_deref() {
            true => Ok(old.cloned()),
            false => repo.settings_in(commit),
        };
        let stored = stored(repo, sources, is_edited, copy_in);
        let in_change =
            repo.team_in(new, if is_edited { Whereabouts::Change } else { Whereabouts::Base });
        if is_only_edit && in_change.is_ok() && matches!(stored, Err(Error::Settings { .. })) {
            return Ok(Self::for_repair());
        }
        let (stored, in_change) = (stored?, in_change?);
        let old = match (before.items().is_empty(), is_edited) {
            (true, _) => None,
            // An old copy that has since been repaired may not parse.
            (false, true) => repo.team_in(old, Whereabouts::Base).ok(),
            (false, false) => Some(in_change.clone()),
        };
        let files = TeamFiles {
            before: old,
            after: in_change,
            on_disk: repo.team_on_disk()?,
            is_first: sources.is_first,
            is_edited,
            is_only_edit,
            ..stored
        };
        let rules = Rules::new(&files).map_err(|cause| Whereabouts::Change.error(cause))?;
        Ok(Self { files, rules, warning: None })
    }

    /// Nobody can say what the broken copy withholds, so all is withheld but the file itself.
    fn for_repair() -> Self {
        let warning = format!(
            "the base's {TEAM_FILE} cannot be read, so its repair is checked with the default \
             settings and no other file is shown"
        );
        Self { rules: Rules::for_repair(), warning: Some(warning), files: TeamFiles::default() }
    }
}

/// The copies that are in commits.
fn stored(
    repo: &Repository,
    sources: &Sources,
    is_edited: bool,
    copy_in: impl Fn(Option<&str>) -> Result<Option<Item>, Error>,
) -> Result<TeamFiles, Error> {
    let own = copy_in(sources.published.as_deref())?;
    let mut files = TeamFiles {
        ruling: repo.team_in(own.as_ref(), Whereabouts::Base)?,
        commit: sources.published.clone(),
        ..TeamFiles::default()
    };
    for (position, default) in sources.defaults.iter().enumerate() {
        if sources.published.as_ref() == Some(&default.tip) {
            continue;
        }
        let theirs = copy_in(Some(&default.tip))?;
        if same(theirs.as_ref(), own.as_ref()) || position > 0 && theirs.is_none() {
            continue;
        }
        let theirs = repo.team_in(theirs.as_ref(), Whereabouts::Base)?;
        let at_fork = copy_in(default.fork.as_deref())?;
        // A branch that has not edited the file has only an older copy of the default one's.
        let is_trusted = default.is_published && !(default.holds_change && is_edited);
        if position == 0 && is_trusted && same(at_fork.as_ref(), own.as_ref()) {
            let outdated = std::mem::replace(&mut files.ruling, theirs.clone());
            files.others.push((Standing::Outdated, outdated));
            files.commit = Some(default.tip.clone());
        }
        let standing = if default.is_published {
            Standing::Default { is_trusted }
        } else {
            Standing::LocalDefault
        };
        files.others.push((standing, theirs));
    }
    files.others.extend(sources.fetched.clone().map(|copy| (Standing::DistantDefault, copy)));
    for bystander in &sources.bystanders {
        let theirs = copy_in(Some(&bystander.tip))?;
        if theirs.is_some() && !same(theirs.as_ref(), own.as_ref()) {
            files.others.push(copy_of(repo, bystander, theirs.as_ref())?);
        }
    }
    let newer = copy_in(sources.unpublished.as_deref())?;
    if sources.unpublished.is_some() && !same(newer.as_ref(), own.as_ref()) {
        files.others.push((Standing::Unpushed, repo.team_in(newer.as_ref(), Whereabouts::Base)?));
    }
    Ok(files)
}

fn copy_of(
    repo: &Repository,
    Bystander { remote, is_default, .. }: &Bystander,
    file: Option<&Item>,
) -> Result<(Standing, TeamFile), Error> {
    let copy = repo.team_in(file, Whereabouts::RemoteBranch);
    if *is_default {
        return Ok((Standing::DistantDefault, copy?));
    }
    let doubt = format!(
        "the default branch of {remote} is not known here, so what any of its branches protects is \
         protected; `git remote set-head {remote} --auto` looks it up, or name the branch in place \
         of `--auto`"
    );
    if let Err(Error::Settings { cause, .. }) = &copy {
        return Err(Whereabouts::RemoteBranch.error(format!("{cause}; {doubt}")));
    }
    Ok((Standing::PossibleDefault { doubt }, copy?))
}

fn same(one: Option<&Item>, other: Option<&Item>) -> bool {
    one.map(|it| (it.mode, it.oid)) == other.map(|it| (it.mode, it.oid))
}

fn is_only_change(before: &Listing, after: &Listing) -> bool {
    let changed = before.pairs(after).filter(|pair| pair.differs());
    changed.map(|pair| pair.path.as_bytes()).eq([TEAM_FILE.as_bytes()])
}
