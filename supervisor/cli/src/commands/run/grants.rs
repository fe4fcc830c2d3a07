//! From the flags to a policy.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{self, Path, PathBuf};

use oqx_gateway::Gateway;
use oqx_policy::search_path::folders;
use oqx_runner::{Home, Policy, Program, Watch};
use oqx_state::settings::{Liberty, Settings};

use super::project::Project;
use super::{Args, Error, network, toolchains};

/// How to show text and time. They say nothing else about the user.
const PASSED_ON: [&str; 7] = ["TERM", "COLORTERM", "NO_COLOR", "LANG", "LC_ALL", "LC_CTYPE", "TZ"];
const SYSTEM_PATH: &str = "/usr/local/bin:/usr/bin:/bin";

/// An `--env` flag: a name, and the value if one was given.
#[derive(Clone)]
pub(super) struct Variable(String, Option<String>);

pub(super) fn variable(text: &str) -> Result<Variable, &'static str> {
    match text.split_once('=').map_or((text, None), |(name, value)| (name, Some(value))) {
        ("", _) => Err("the name is missing"),
        (name, value) => Ok(Variable(name.into(), value.map(String::from))),
    }
}

/// A command, found on this host.
pub(super) struct Command<'a> {
    args: &'a Args,
    settings: &'a Settings,
    pub(super) program: Program,
    /// Whether the user put the program on their `PATH`, and so trusts it.
    is_installed: bool,
    pub(super) folder: PathBuf,
    /// The `--write` paths, free of links.
    writable: &'a [PathBuf],
    project: Project,
    /// The user's `PATH`. With none, as under `env -i`, a shell too falls back on the system's.
    own_path: OsString,
}

impl<'a> Command<'a> {
    pub(super) fn find(
        args: &'a Args,
        writable: &'a [PathBuf],
        settings: &'a Settings,
    ) -> Result<Self, Error> {
        let folder = env::current_dir().map_err(|it| Error::Io("find the current folder", it))?;
        let project = Project::around(&folder, writable.to_vec(), settings.folders.home.as_deref());
        let own_path = env::var_os("PATH").unwrap_or_else(|| SYSTEM_PATH.into());
        let file = Program::find(&args.command[0], &own_path)?;
        let is_on_path = folders(&own_path).any(|folder| file.parent() == Some(&folder));
        let is_installed = is_on_path && !project.steers(&file);
        let program = match is_installed {
            true => Program::locate(file, &own_path)?,
            false => Program::locate_untrusted(file, &own_path, project.folders())?,
        };
        Ok(Self { args, settings, program, is_installed, folder, writable, project, own_path })
    }

    /// Its policy, and the roots of the package caches that are in it.
    pub(super) fn policy(
        &self,
        home: &Home,
        gateway: Option<&Gateway>,
    ) -> Result<(Policy, Vec<PathBuf>), Error> {
        let Self { args, settings, program, .. } = self;
        let mut policy = settings.policy().current_dir(&self.folder).all_room();
        let is_due = |path: &&PathBuf| self.is_installed || !toolchains::is_own_programs(path);
        let needs = program.needs().iter().filter(is_due);
        policy = needs.chain(&args.read).fold(policy, Policy::execute);
        policy = args.write.iter().fold(policy, Policy::write);
        if !args.no_hints {
            policy = policy.trace(Watch::Hints);
        }
        policy = args.memory.into_iter().fold(policy, Policy::max_total_memory);
        policy = args.scratch.into_iter().fold(policy, Policy::max_scratch);

        let found = match settings.organisation.allows(Liberty::Grants) {
            Ok(()) => self.toolchains(home).find(&policy)?,
            Err(_) => toolchains::Found::default(),
        };
        policy = found.add_to(policy);
        let search_folders = [program.search_folders(), &found.search_folders].concat();
        let search_path = search_path(&policy, &self.own_path, &search_folders);
        policy = PASSED_ON.into_iter().fold(policy, Policy::inherit_env).env("PATH", search_path);
        // git gives up on a settings file that exists and cannot be read.
        policy = policy.env("GIT_CONFIG_NOSYSTEM", "1");
        // Without these zsh opens each folder above this one, and keeps here-documents in `/tmp`.
        policy = policy.env("PWD", &self.folder).env("TMPPREFIX", home.tmp().join("zsh"));
        // In a new home npm and pnpm would look for a newer self at each run.
        policy = policy.env("npm_config_update_notifier", "false");
        if let Some(gateway) = gateway {
            policy = self.way_out(policy, gateway, home)?;
        }
        policy = args.env.iter().fold(policy, |policy, Variable(name, value)| match value {
            Some(value) => policy.env(name, value),
            None => policy.inherit_env(name),
        });
        Ok((policy, found.downloads))
    }

    fn toolchains<'b>(&'b self, home: &'b Home) -> toolchains::Search<'b> {
        let own_folder = self.program.path().parent().map(Path::to_path_buf);
        toolchains::Search {
            settings: self.settings,
            project: &self.project,
            path: folders(&self.own_path).chain(own_folder).collect(),
            home: home.path(),
            builds_in: self.writable.iter().find(|folder| self.folder.starts_with(folder)).cloned(),
            has_network: !self.args.allow_host.is_empty(),
        }
    }

    fn way_out(&self, mut policy: Policy, gateway: &Gateway, home: &Home) -> Result<Policy, Error> {
        if !self.args.allow_host.is_empty() {
            policy = network::spare_loopback(policy, self.args, gateway);
        }
        let Some(key) = self.args.key else { return Ok(policy) };
        let is_passed = |name: &&str| self.args.env.iter().any(|it| it.0 == *name);
        if let Some(name) = key.variables().into_iter().find(is_passed) {
            return Err(Error::KeyInside(name));
        }
        key.admit(policy, gateway, home).map_err(|it| Error::Io("set the agent's home up", it))
    }
}

/// The entries of the user's `PATH` that the command may use, in their order, then the system's.
fn search_path(policy: &Policy, own_path: &OsStr, search_folders: &[PathBuf]) -> OsString {
    let runnable = policy.grants().iter().filter(|grant| grant.access.executes());
    let granted: Vec<_> = runnable.filter_map(|it| path::absolute(&it.path).ok()).collect();
    let is_usable = |folder: &PathBuf| {
        granted.iter().any(|grant| folder.starts_with(grant)) || search_folders.contains(folder)
    };
    let mut folders: Vec<_> = env::split_paths(own_path).filter(is_usable).collect();
    for folder in env::split_paths(SYSTEM_PATH) {
        if !folders.contains(&folder) {
            folders.push(folder);
        }
    }
    // Each entry was split from a PATH, so none holds the separator.
    env::join_paths(folders).unwrap_or_default()
}
