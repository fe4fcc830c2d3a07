//! Where the user's settings and state are.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs::DirBuilder;
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use oqx_report::{Code, Reason};

/// A copy of oqx's own environment.
pub type Env = BTreeMap<OsString, OsString>;

/// Absolute paths, which need not exist yet.
#[derive(Clone, Debug)]
pub struct Folders {
    pub home: Option<PathBuf>,
    pub config: PathBuf,
    pub state: PathBuf,
}

impl Folders {
    /// For where the settings themselves are not needed, or may not be readable.
    pub fn from_env() -> Result<Self, Reason> {
        Self::of(&std::env::vars_os().collect())
    }

    pub fn of(env: &Env) -> Result<Self, Reason> {
        let set = |name| env.get(OsStr::new(name)).filter(|value| !value.is_empty());
        // A relative path would be looked up in the repository, which is not trusted.
        let absolute = |name| set(name).map(PathBuf::from).filter(|path| path.is_absolute());
        let home = absolute("HOME").or_else(|| std::env::home_dir().filter(|it| it.is_absolute()));
        let xdg =
            |name, usual| Some(absolute(name).or(Some(home.as_ref()?.join(usual)))?.join("oqx"));
        let (config, state) = match set("OQX_HOME") {
            Some(_) => (absolute("OQX_HOME"), absolute("OQX_HOME").map(|root| root.join("state"))),
            None => (xdg("XDG_CONFIG_HOME", ".config"), xdg("XDG_STATE_HOME", ".local/state")),
        };
        let unplaced =
            "oqx has no place for its settings and state: set OQX_HOME to an absolute path";
        let (config, state) = config.zip(state).ok_or(Reason::new(Code::BadSettings, unplaced))?;
        Ok(Self { home, config, state })
    }

    pub fn settings_file(&self) -> PathBuf {
        self.config.join("config.toml")
    }

    /// A path from the settings: `~` is the home folder, and a relative one starts beside the file.
    pub fn expand(&self, path: &Path) -> PathBuf {
        match (path.strip_prefix("~"), &self.home) {
            (Ok(rest), Some(home)) => home.join(rest),
            _ => self.config.join(path),
        }
    }
}

/// Makes a folder, and any that it is in, for the user alone.
pub fn make_private(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}
