//! Keeps the repository under review from supplying settings, a login or a login's program.
//!
//! Such a program runs outside the sandbox with the user's logins, and it takes code and settings
//! from many variables. An activated `.venv` or a `.envrc` is enough to point those at the repository.

use std::env::split_paths;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use oqx_policy::{Checkout, search_path};
use oqx_sandbox::Policy;
use oqx_state::settings::Settings;

use super::{Env, Error};

const MOVE_IT: &str =
    "keep it outside the repository, or move its folder with HOME or its own variable";

/// The variables that a login's programs run with.
pub(crate) struct Surroundings {
    pub(crate) env: Env,
    checkout: Checkout,
}

impl Surroundings {
    /// `env`, without whatever leads into the repository at `dir`. To leave out the home folder, or
    /// a variable that starts with one of `own`, could change who logs in, so that is refused.
    pub(crate) fn outside(dir: &Path, env: &Env, own: &[&str]) -> Result<Self, Error> {
        let mut kept = Self { env: Env::new(), checkout: Checkout::around(dir) };
        for (name, value) in env {
            let is_own =
                own.iter().any(|start| name.as_encoded_bytes().starts_with(start.as_bytes()));
            if name == "PATH" {
                kept.env.insert(name.clone(), kept.checkout.search_path_outside(value));
            } else if !split_paths(value).any(|it| kept.checkout.holds(&it)) {
                kept.env.insert(name.clone(), value.clone());
            } else if is_own || name == "HOME" {
                return Err(in_the_repository(&name.to_string_lossy()));
            }
        }
        Ok(kept)
    }

    /// Where the program `name` is, if it is installed.
    pub(crate) fn find(&self, name: &str) -> Result<Option<PathBuf>, Error> {
        let found = if Path::new(name).is_absolute() {
            Some(name.into())
        } else {
            self.env.get(OsStr::new("PATH")).and_then(|path| search_path::find(name, path))
        };
        match found {
            Some(program) if self.checkout.holds(&program) => {
                Err(in_the_repository(&program.to_string_lossy()))
            }
            Some(_) | None => Ok(found),
        }
    }
}

/// The settings with a `PATH` on which the repository at `dir` has no reviewer or interpreter.
pub(crate) fn with_path_outside(settings: &Settings, dir: &Path) -> Settings {
    let path = Checkout::around(dir).search_path_outside(settings.search_path());
    let mut settings = settings.clone();
    settings.env.insert("PATH".into(), path);
    settings
}

/// Refuses any of `files` that exists and that the repository at `dir` could have supplied.
pub(crate) fn refuse_files(files: &[PathBuf], dir: &Path) -> Result<(), Error> {
    let checkout = Checkout::around(dir);
    match files.iter().find(|file| file.exists() && checkout.holds(file)) {
        Some(file) => Err(in_the_repository(&file.to_string_lossy())),
        None => Ok(()),
    }
}

/// Refuses the repository at `dir` if `policy` would let a reviewer read it unredacted.
pub(crate) fn refuse_exposure(policy: &Policy, dir: &Path) -> Result<(), Error> {
    let checkout = Checkout::around(dir);
    let Some(root) = checkout.root() else { return Ok(()) };
    let mut granted = policy.grants().iter().filter_map(|grant| grant.path.canonicalize().ok());
    let Some(folder) = granted.find(|folder| root.starts_with(folder)) else { return Ok(()) };
    let what = format!(
        "the repository is in {}, which every reviewer can read with no secret masked",
        folder.display()
    );
    Err(Error::Unsupported { what, cure: "move it out of the system's folders" })
}

fn in_the_repository(what: &str) -> Error {
    let what = format!("{what} leads into the repository, which may have no say in its own review");
    Error::Unsupported { what, cure: MOVE_IT }
}
