//! Finds a known agent's real program, behind whatever starts it.

use std::path::{Path, PathBuf};

use oqx_report::Reason;
use oqx_sandbox::Program;
use oqx_state::settings::Settings;

use crate::credentials::surroundings;
use crate::install::Install;
use crate::vendor::{Package, Release};
use crate::{shim, wrapper};

pub(crate) const ABSENT: &str = "it is not on PATH outside the repository";

/// The agent that the command `name` starts, if there is such a command.
pub(crate) async fn program(
    name: &str,
    settings: &Settings,
    dir: &Path,
) -> Result<Option<PathBuf>, Reason> {
    let Some(found) = oqx_policy::search_path::find(name, settings.search_path()) else {
        return Ok(None);
    };
    let found = shim::see_through(found, name, settings, dir).await?;
    let found = wrapper::see_through(found, name, settings)?;
    surroundings::refuse_files(std::slice::from_ref(&found), dir)?;
    Ok(Some(found))
}

pub(crate) async fn install(
    name: &str,
    release: &Release,
    settings: &Settings,
    dir: &Path,
) -> Result<Install, Reason> {
    let found = program(name, settings, dir).await?.ok_or_else(|| release.unusable(ABSENT))?;
    let (path, package) = match (release.unpack)(&found) {
        Some(Package { program, folder }) => (program, Some(folder)),
        None => (found, None),
    };
    let program =
        Program::locate(path, settings.search_path()).map_err(|it| release.unusable(it))?;
    let extra = package.into_iter().chain((release.tools)()).chain(settings.extra_grants());
    Ok(Install::of(&program, extra))
}
