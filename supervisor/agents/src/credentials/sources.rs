//! Reading the agents' variables and files.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use oqx_state::text_file::{self, BYTE_ORDER_MARK};
use serde::de::DeserializeOwned;

use super::{Env, Error};

/// Where macOS keeps what a device manager installs.
const PROFILES: &str = "/Library/Managed Preferences";

/// An empty variable counts as unset, as it does for the agents.
pub(crate) fn variable(env: &Env, name: &str) -> Option<String> {
    let value = env.get(OsStr::new(name))?.to_string_lossy();
    Some(value.trim().to_owned()).filter(|value| !value.is_empty())
}

/// Whether a switch is set, and not to one of the words for no.
pub(crate) fn is_on(env: &Env, name: &str) -> bool {
    variable(env, name)
        .is_some_and(|it| !["0", "false", "no", "off"].contains(&&*it.to_lowercase()))
}

/// The variables whose names begin with `start`.
pub(crate) fn variables_from(env: &Env, start: &str) -> impl Iterator<Item = (String, String)> {
    let names = env.keys().filter_map(|name| name.to_str());
    let names = names.filter(move |name| name.starts_with(start));
    names.filter_map(|name| Some((name.to_owned(), variable(env, name)?)))
}

/// The path in the variable `name`, or else `usual` in the home folder.
pub(crate) fn user_path(env: &Env, name: &str, usual: &str) -> Result<Option<PathBuf>, Error> {
    let set = |name: &str| env.get(OsStr::new(name)).filter(|value| !value.is_empty());
    let in_home = || Some(("HOME", Path::new(set("HOME")?).join(usual)));
    match set(name).map(|path| (name, PathBuf::from(path))).or_else(in_home) {
        // It would be looked up in the repository, which could then choose the endpoint.
        Some((name, path)) if path.is_relative() => {
            Err(Error::invalid(name)("it must be an absolute path"))
        }
        found => Ok(found.map(|(_, path)| path)),
    }
}

/// `None` if there is no such file. Any other failure is an error: it might name an endpoint.
pub(crate) fn text(file: &Path) -> Result<Option<String>, Error> {
    let text = text_file::read_agent_file(file).map_err(Error::file(file))?;
    Ok(text.map(|text| text.trim_start_matches(BYTE_ORDER_MARK).to_owned()))
}

// A parser's own message may quote the file, and with it a key, so only the line is kept.
pub(crate) fn json<T: DeserializeOwned>(file: &Path) -> Result<Option<T>, Error> {
    let text = text(file)?.filter(|text| !text.trim().is_empty());
    let parsed = text.map(|text| serde_json::from_str(&text)).transpose();
    parsed.map_err(|error| Error::Malformed { file: file.to_owned(), line: error.line() })
}

pub(crate) fn toml<T: DeserializeOwned>(file: &Path) -> Result<Option<T>, Error> {
    let Some(text) = text(file)? else { return Ok(None) };
    oqx_snapshot::parse_toml(&text)
        .map(Some)
        .map_err(|error| Error::Malformed { file: file.to_owned(), line: error.line })
}

/// A macOS configuration profile for the agent could name an endpoint, and oqx cannot read one.
pub(crate) fn refuse_profile(env: &Env, domain: &str) -> Result<(), Error> {
    let folders = [String::new(), variable(env, "USER").unwrap_or_default()];
    let mut files = folders.iter().map(|user| format!("{PROFILES}/{user}/{domain}.plist"));
    match files.find(|file| Path::new(file).exists()) {
        None => Ok(()),
        Some(file) => Err(Error::Unsupported {
            what: format!("{file} manages this agent, and oqx cannot read configuration profiles"),
            cure: "use another reviewer, or ask for the same settings as a managed file",
        }),
    }
}
