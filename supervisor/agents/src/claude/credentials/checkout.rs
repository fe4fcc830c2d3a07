//! The settings that a user keeps for one checkout, out of git.
//!
//! They lie where a repository can put files too, so they are never followed. But to pass over an
//! endpoint there would send this project's code to the one that the user keeps for others.

use std::path::Path;

use oqx_snapshot::Repository;

use super::{BASE_URL, settings};
use crate::cloud;
use crate::credentials::sources::{is_on, variable};
use crate::credentials::{Env, Error};

const FOLDER: &str = ".claude";
const FILE: &str = ".claude/settings.local.json";

/// `env` holds the variables that the review is about to use.
pub(super) fn check(dir: &Path, env: &Env) -> Result<(), Error> {
    let checkout = oqx_policy::Checkout::around(dir);
    let Some(root) = checkout.root() else { return Ok(()) };
    let file = root.join(FILE);
    // Nearly every such file names no endpoint, and git is asked only about one that does.
    match file.is_file().then(|| check_file(&file, env)) {
        Some(Err(error)) if !is_tracked(root) => Err(error),
        _ => Ok(()),
    }
}

fn check_file(file: &Path, env: &Env) -> Result<(), Error> {
    let local = settings::variables_in(file)?;
    let is_set = |name: &&str| variable(&local, name).is_some();
    let switch = cloud::switches().filter(is_set).find(|it| is_on(&local, it) != is_on(env, it));
    let uses_a_cloud = cloud::switches().any(|switch| is_on(env, switch));
    let places: &[&str] = if uses_a_cloud { &cloud::PLACES } else { &[BASE_URL] };
    let place =
        places.iter().copied().filter(is_set).find(|it| variable(&local, it) != variable(env, it));
    match switch.or(place).or(settings::unsupported(&local).map(|(name, _)| name)) {
        None => Ok(()),
        Some(name) => Err(Error::Unsupported {
            what: format!(
                "{} sets {name}, and oqx follows no file in a repository",
                file.display()
            ),
            cure: "set the same in your environment, or use another reviewer",
        }),
    }
}

/// A file that is tracked, or lies behind a tracked link or in a submodule, came with the
/// repository, which must not be able to turn its own review away.
fn is_tracked(root: &Path) -> bool {
    let in_index = |repository: &Repository, name: &str| {
        let entry = repository.query(&["rev-parse", "--quiet", "--verify", &format!(":{name}")]);
        entry.is_ok_and(|entry| entry.is_some())
    };
    Repository::open(root).is_ok_and(|it| in_index(&it, FILE) || in_index(&it, FOLDER))
}
