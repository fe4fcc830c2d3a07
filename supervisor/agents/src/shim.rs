//! Finds the agent behind a version manager's shim, which would need that manager's files inside.
//!
//! The manager is asked in `/`, so no repository's `.tool-versions` or `mise.toml` has a say.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use oqx_report::{Code, Reason};
use oqx_sandbox::Program;
use oqx_state::settings::Settings;

use super::wrapper;
use crate::credentials::Helper;

/// Each answers `MANAGER which NAME`.
const MANAGERS: [&str; 4] = ["asdf", "mise", "nodenv", "volta"];

/// The program that `found` would start, which is itself unless it is a shim.
pub(crate) async fn see_through(
    found: PathBuf,
    name: &str,
    settings: &Settings,
    dir: &Path,
) -> Result<PathBuf, Reason> {
    let Some(manager) = manager_of(&found, settings) else { return Ok(found) };
    let ask = async |args: &[&str]| {
        let helper = Helper::program(&manager.to_string_lossy(), args);
        let env = helper.env_outside(dir, &settings.env)?;
        helper.output(&env).await.map_err(|error| {
            let cure =
                "Choose a global version of the agent, or put the agent itself first on PATH";
            Reason::new(
                Code::NoReviewer,
                format!("{} is a shim, and {error}. {cure}", found.display()),
            )
        })
    };
    // mise's shims also set the variables in its settings.
    if manager.ends_with("mise") {
        let variables = serde_json::from_str(&ask(&["env", "--json"]).await?);
        let variables: BTreeMap<String, String> =
            variables.map_err(|_| wrapper::steers(&found, "loads settings from elsewhere"))?;
        for (name, value) in variables {
            let is_set_here =
                settings.env.get(OsStr::new(&name)).is_some_and(|ours| *ours == *value);
            if !is_set_here && wrapper::endpoint_setting_in(&name).is_some() {
                return Err(wrapper::steers(&found, &format!("names {name}")));
            }
        }
    }
    Ok(Path::new("/").join(ask(&["which", name]).await?))
}

/// A shim is a link to its manager's program, or a script that runs `MANAGER exec`.
fn manager_of(found: &Path, settings: &Settings) -> Option<PathBuf> {
    let is_manager = |path: &Path| MANAGERS.iter().any(|name| path.ends_with(name));
    let real = found.canonicalize().ok()?;
    if real.ends_with("volta-shim") {
        return Some(real.with_file_name("volta"));
    }
    if is_manager(&real) {
        return Some(real);
    }
    let (_, script) = wrapper::shell_script(found)?;
    let words = Vec::from_iter(script.lines().filter_map(shlex::split).flatten());
    let call = words.windows(2).find(|pair| is_manager(pair[0].as_ref()) && pair[1] == "exec")?;
    Program::locate(&call[0], settings.search_path()).ok().map(|it| it.path().to_owned())
}
