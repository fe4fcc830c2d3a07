//! Finds a scanner on this machine, with its rules or its database, and never in the repository.

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::path::{Path, PathBuf};

use oqx_policy::{Checkout, search_path};
use oqx_runner::Program;
use oqx_state::scanners::Trust;
use oqx_state::settings::{CustomScanner, Liberty, Settings};

use super::lineup::{Origin, Scanner};
use super::rows::{OSV, SEMGREP};

const DATABASE_VARIABLE: &str = "OSV_SCANNER_LOCAL_DB_CACHE_DIRECTORY";
/// What osv-scanner calls its database, in a cache folder, in one version or another.
const DATABASE_NAMES: [&str; 2] = ["osv-scanner", "osv-scalibr"];

/// A scanner that can be started.
pub struct Install {
    pub program: Program,
    /// They follow the row's.
    pub(super) arguments: Vec<OsString>,
    /// What it may read and execute beside its own files.
    pub(super) grants: Vec<PathBuf>,
    pub(super) variables: Vec<(&'static str, PathBuf)>,
}

/// Why a scanner cannot be started, with the cure.
#[derive(Clone, Debug)]
pub enum Absence {
    /// Nobody has set it up, which for an optional one is no fault.
    NotInstalled(String),
    /// Somebody has, and it cannot be used.
    Unusable(String),
}

impl fmt::Display for Absence {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::NotInstalled(text) | Self::Unusable(text)) = self;
        out.write_str(text)
    }
}

impl Scanner {
    /// `repository` is the top of the work tree under review.
    pub fn locate(&self, settings: &Settings, repository: &Path) -> Result<Install, Absence> {
        let checkout = Checkout::around(repository);
        let place = Place { settings, repository: &real(repository), checkout };
        match &self.origin {
            Origin::BuiltIn => place.built_in(self.name(), self.row.get),
            Origin::User(entry) => place.custom(entry),
            Origin::Team(entry) if Trust::new(settings, repository).has(self.name(), entry) => {
                place.custom(entry)
            }
            Origin::Team(_) => {
                Err(unusable("the team defines it, and it runs once a person has run `oqx trust`"))
            }
            Origin::Undefined => {
                Err(unusable("no scanner has that name; `oqx scanners` lists them"))
            }
        }
    }
}

struct Place<'a> {
    settings: &'a Settings,
    repository: &'a Path,
    checkout: Checkout,
}

impl Place<'_> {
    fn built_in(&self, name: &str, get: &str) -> Result<Install, Absence> {
        if search_path::find(name, &self.search_path()).is_none() {
            let is_inside = search_path::find(name, self.settings.search_path()).is_some();
            let place = if is_inside { " outside the repository" } else { "" };
            return Err(Absence::NotInstalled(format!("it is not installed{place}: {get}")));
        }
        let mut install = self.program(name.as_ref())?;
        let rules = self.settings.user.scanners.semgrep_rules.as_ref();
        if let Some(rules) = rules.filter(|_| name == SEMGREP) {
            let rules = self.grant(rules)?;
            install.arguments = vec!["--config".into(), rules.clone().into()];
            install.grants.push(rules);
        }
        if name == OSV {
            let cache = self.cache_folder();
            let databases = DATABASE_NAMES.map(|name| cache.join(name));
            for database in databases.into_iter().filter(|it| it.is_dir()) {
                install.grants.push(self.apart(database)?);
            }
            if install.grants.is_empty() {
                return Err(Absence::NotInstalled(format!(
                    "it has no database in {}: run `osv-scanner scan source --offline-vulnerabilities \
                     --download-offline-databases .`",
                    cache.display()
                )));
            }
            install.variables.push((DATABASE_VARIABLE, cache));
        }
        Ok(install)
    }

    fn custom(&self, entry: &CustomScanner) -> Result<Install, Absence> {
        let (program, arguments) =
            entry.command.split_first().ok_or_else(|| unusable("its `command` is empty"))?;
        let mut program = PathBuf::from(program);
        if program.components().count() > 1 {
            program = self.settings.folders.expand(&program);
        }
        let mut install = self.program(&program)?;
        install.arguments = arguments.iter().map(OsString::from).collect();
        for path in &entry.read {
            install.grants.push(self.grant(path)?);
        }
        Ok(install)
    }

    fn program(&self, name: &Path) -> Result<Install, Absence> {
        let program = Program::locate(name, self.search_path()).map_err(unusable)?;
        if let Some(need) = program.needs().iter().find(|need| self.checkout.holds(need)) {
            let need = need.display();
            return Err(unusable(format!("{need} is in the repository; install it elsewhere")));
        }
        Ok(Install { program, arguments: Vec::new(), grants: Vec::new(), variables: Vec::new() })
    }

    fn grant(&self, path: &Path) -> Result<PathBuf, Absence> {
        self.settings.organisation.allows(Liberty::Grants).map_err(unusable)?;
        self.apart(self.settings.folders.expand(path))
    }

    /// Anything else would show a scanner unredacted files, and let the change write its rules.
    fn apart(&self, path: PathBuf) -> Result<PathBuf, Absence> {
        let shown = path.display();
        let real = path.canonicalize().map_err(|error| unusable(format!("{shown}: {error}")))?;
        if self.checkout.holds(&path) || self.repository.starts_with(real) {
            return Err(unusable(format!("{shown} is in the repository, or holds it")));
        }
        Ok(path)
    }

    fn search_path(&self) -> OsString {
        self.checkout.search_path_outside(self.settings.search_path())
    }

    /// Where osv-scanner itself would look.
    fn cache_folder(&self) -> PathBuf {
        let set = |name: &str| {
            let path = self.settings.env.get(OsStr::new(name)).map(PathBuf::from);
            path.filter(|path| path.is_absolute())
        };
        let usual = if cfg!(target_os = "macos") { "~/Library/Caches" } else { "~/.cache" };
        let chosen = set(DATABASE_VARIABLE).or_else(|| set("XDG_CACHE_HOME"));
        chosen.unwrap_or_else(|| self.settings.folders.expand(usual.as_ref()))
    }
}

fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.into())
}

fn unusable(why: impl ToString) -> Absence {
    Absence::Unusable(why.to_string())
}
