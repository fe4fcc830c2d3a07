//! The settings that a gate goes by.

use std::path::Path;

use oqx_report::{BlockOn, OnFailure};
use oqx_snapshot::{Error, Options, Repository, Scope};
use oqx_state::settings::{Folders, Settings};
use oqx_state::team::{InForce, Team};

/// What stops work in a repository, by everyone's settings together.
pub struct Strictness {
    pub block_on: BlockOn,
    pub on_failure: OnFailure,
}

impl Strictness {
    pub fn of(settings: &Settings, team: &Team) -> Self {
        Self {
            block_on: settings.block_on(None, team.block_on),
            on_failure: settings.on_failure().max(team.on_failure.unwrap_or_default()),
        }
    }
}

/// The team's settings for the work in `dir`, with what they warn of. A folder that is no work tree
/// has none.
pub fn team_in(dir: &Path) -> Result<(Team, Vec<String>), Error> {
    let open = || Repository::open(Repository::open(dir)?.root());
    match open().and_then(|repo| repo.change(&Scope::Unpushed, &options())) {
        Ok(change) => {
            let InForce { team, warnings, .. } = InForce::of(&change)?;
            Ok((team, [&warnings, change.warnings()].concat()))
        }
        Err(Error::NoRepository { .. }) => Ok(Default::default()),
        Err(error) => Err(error),
    }
}

/// With the state folder, where a remote's answers are remembered.
fn options() -> Options {
    let mut options = Options::default();
    options.state_dir = Folders::from_env().ok().map(|it| it.state);
    options
}
