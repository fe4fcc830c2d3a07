//! The user's toolchains, which a command may start at any time and can never change.
//!
//! They are found from the variables, `PATH` and the home alone. No program is asked, and no file
//! of the project is read.

mod builds;
mod table;

use std::collections::BTreeMap;
use std::env::{join_paths, split_paths};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use oqx_runner::{Policy, Program};
use oqx_sandbox::{matching, without_secrets};
use oqx_state::settings::Settings;

use super::Error;
use super::project::Project;
use table::{PROGRAMS, Root, TOOLCHAINS, Toolchain};

/// Other entries of `PATH` hold no toolchain, and under WSL each look into one is slow.
const PROGRAM_FOLDERS: [&str; 3] = ["bin", ".bin", "shims"];

/// What is known about the run.
pub(super) struct Search<'a> {
    pub(super) settings: &'a Settings,
    pub(super) project: &'a Project,
    /// The absolute entries of the user's `PATH`, and then the command's own folder.
    pub(super) path: Vec<PathBuf>,
    /// The command's own.
    pub(super) home: &'a Path,
    /// The writable folder in which the command starts.
    pub(super) builds_in: Option<PathBuf>,
    pub(super) has_network: bool,
}

/// What the toolchains need.
#[derive(Default)]
pub(super) struct Found {
    /// The policy's own grants, and then the toolchains'.
    readable: Vec<PathBuf>,
    granted_before: usize,
    build_cache: Option<PathBuf>,
    /// The roots of the package caches.
    pub(super) downloads: Vec<PathBuf>,
    /// The entries of `PATH` in which a program is granted, although the folder may not be.
    pub(super) search_folders: Vec<PathBuf>,
    variables: BTreeMap<&'static str, OsString>,
}

impl Search<'_> {
    /// Finds what `policy` lacks.
    pub(super) fn find(mut self, policy: &Policy) -> Result<Found, Error> {
        self.path.retain(|folder| PROGRAM_FOLDERS.iter().any(|name| folder.ends_with(name)));
        let runnable = policy.grants().iter().filter(|grant| grant.access.executes());
        let readable = Vec::from_iter(runnable.map(|grant| grant.path.clone()));
        let mut found = Found { granted_before: readable.len(), readable, ..Found::default() };
        for toolchain in TOOLCHAINS.iter().filter(|it| !(it.is_downloads && self.has_network)) {
            if let Some(root) = self.root_of(toolchain) {
                self.add_variables(toolchain, &root, &mut found);
                self.add_files(toolchain, &root, &mut found)?;
                found.downloads.extend(toolchain.is_downloads.then_some(root));
            }
        }
        self.add_programs(&mut found);
        Ok(found)
    }

    fn root_of(&self, toolchain: &Toolchain) -> Option<PathBuf> {
        let mut places = toolchain.roots.iter().flat_map(|root| self.places(root));
        let root = places.find(|it| toolchain.signs.iter().any(|sign| it.join(sign).exists()))?;
        Some(root.components().collect())
    }

    fn places(&self, root: &Root) -> Vec<PathBuf> {
        let place = match root {
            Root::Variable(name, below) => {
                let first = self.variable(name).and_then(|value| split_paths(value).next());
                first.filter(|folder| folder.is_absolute()).map(|folder| folder.join(below))
            }
            Root::Home(below) => self.user_home().map(|home| home.join(below)),
            Root::Fixed(folder) => Some(folder.into()),
            Root::OnPath => {
                return self.path.iter().filter_map(|it| Some(it.parent()?.into())).collect();
            }
            Root::Program(name) => self.prefix_of(name),
        };
        Vec::from_iter(place)
    }

    fn prefix_of(&self, name: &str) -> Option<PathBuf> {
        let mut files = self.path.iter().map(|folder| folder.join(name));
        let file = files.find(|file| file.is_file() && !self.project.steers(file))?;
        Some(file.canonicalize().ok()?.parent()?.parent()?.into())
    }

    fn add_variables(&self, toolchain: &Toolchain, root: &Path, found: &mut Found) {
        let user = self.user_home().unwrap_or(self.home);
        for (name, template) in toolchain.sets {
            let places = [("{root}", root), ("{home}", self.home), ("{user}", user)];
            let value = places.into_iter().find(|(mark, _)| template.contains(mark)).map_or_else(
                || template.to_string(),
                |(mark, place)| template.replace(mark, &place.to_string_lossy()),
            );
            // Maven splits its options at each space, and knows no quotes.
            if !(template.starts_with('-') && value.contains(char::is_whitespace)) {
                found.append(name, value);
            }
        }
        for name in toolchain.passes_on {
            self.variable(name).into_iter().for_each(|value| found.append(name, value));
        }
        // Without it a build is only slower.
        if let Some(name) = toolchain.build_cache
            && let Some(cache) = self.build_cache()
        {
            found.append(name, cache.join(name.to_lowercase()));
            found.build_cache = Some(cache);
        }
    }

    fn build_cache(&self) -> Option<PathBuf> {
        let project = self.builds_in.as_ref()?;
        let named =
            self.variable("XDG_CACHE_HOME").map(PathBuf::from).filter(|it| it.is_absolute());
        let caches = named.or_else(|| Some(self.user_home()?.join(".cache")))?.join("oqx/builds");
        if self.project.steers(&caches) {
            return None;
        }
        builds::cache_for(project, &caches).ok()
    }

    fn add_files(
        &self,
        toolchain: &Toolchain,
        root: &Path,
        found: &mut Found,
    ) -> Result<(), Error> {
        if found.has(root) || self.project.steers(root) {
            return Ok(());
        }
        for (pattern, secrets) in toolchain.parts {
            let parts = match pattern.contains('*') {
                true => matching(root, pattern).unwrap_or_default(),
                false => vec![root.join(pattern)],
            };
            for part in parts.iter().filter(|part| self.is_in_place(part, root)) {
                without_secrets(part, secrets).into_iter().for_each(|path| found.grant(path));
            }
        }
        found.search_folders.push(root.into());
        let programs = toolchain.leads_on.and_then(|pattern| matching(root, pattern));
        if let Some(program) = programs.unwrap_or_default().first() {
            self.add_install(program, found);
        }
        let furnished = toolchain.furnish.map_or(Ok(()), |furnish| furnish(root, self.home));
        furnished.map_err(|error| Error::Versions(root.into(), error))
    }

    /// Whether `part` exists, is no link out of its root, and is not the home.
    fn is_in_place(&self, part: &Path, root: &Path) -> bool {
        let Ok(entry) = part.symlink_metadata() else { return false };
        if !entry.is_symlink() && part != root {
            return true;
        }
        let real = |path: &Path| path.canonicalize().ok();
        let Some((part, root)) = real(part).zip(real(root)) else { return false };
        let holds_home = self.user_home().and_then(real).is_some_and(|it| it.starts_with(&part));
        part.starts_with(root) && !holds_home
    }

    fn add_programs(&self, found: &mut Found) {
        let others = Vec::from_iter(self.path.iter().filter(|folder| !found.has(folder)));
        for folder in others {
            for file in PROGRAMS.map(|name| folder.join(name)) {
                if file.is_file() && self.add_install(&file, found) {
                    found.search_folders.push(folder.clone());
                }
            }
        }
    }

    /// A program that cannot start is left for the command to find out about, if it needs it.
    fn add_install(&self, file: &Path, found: &mut Found) -> bool {
        let path = join_paths(self.path.iter().filter(|it| !self.project.steers(it)));
        let program = Program::locate(file, path.unwrap_or_default());
        let Some(program) = program.ok().filter(|_| !self.project.steers(file)) else {
            return false;
        };
        let needs = program.needs().iter().filter(|path| !is_own_programs(path));
        needs.for_each(|path| found.grant(path.clone()));
        found.search_folders.extend_from_slice(program.search_folders());
        true
    }

    fn variable(&self, name: &str) -> Option<&OsStr> {
        self.settings.env.get(OsStr::new(name)).map(|value| value.as_os_str())
    }

    fn user_home(&self) -> Option<&Path> {
        self.settings.folders.home.as_deref()
    }
}

/// People keep scripts of their own there, beside what installers put there.
pub(super) fn is_own_programs(folder: &Path) -> bool {
    folder.ends_with(".local/bin")
}

impl Found {
    /// Grants the files, and sets the variables.
    pub(super) fn add_to(&self, policy: Policy) -> Policy {
        let policy = self.readable[self.granted_before..].iter().fold(policy, Policy::execute);
        let policy = self.build_cache.iter().fold(policy, Policy::write);
        self.variables.iter().fold(policy, |policy, (name, value)| policy.env(name, value))
    }

    fn has(&self, path: &Path) -> bool {
        self.readable.iter().any(|grant| path.starts_with(grant))
    }

    /// A link within a grant needs one of its own, for what it leads through.
    fn grant(&mut self, path: PathBuf) {
        if !self.has(&path) || path.is_symlink() {
            self.readable.push(path);
        }
    }

    fn append(&mut self, name: &'static str, word: impl AsRef<OsStr>) {
        let value = self.variables.entry(name).or_default();
        if !value.is_empty() {
            value.push(" ");
        }
        value.push(word);
    }
}
