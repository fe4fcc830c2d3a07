//! Finding a program, and the files outside the system's folders that it needs in order to start.

mod error;
mod header;
mod install;
mod secrets;
mod shipped;
#[cfg(test)]
mod tests;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use nix::unistd::{AccessFlags, access};

pub use error::LocateError;
use header::Next;
pub use secrets::{matching, without_secrets};

use crate::resolve::passes_through;

/// More than any real chain: a wrapper, a script, `env`, a version manager's shim, a loader.
const LONGEST_CHAIN: usize = 8;

/// What runs other people's code, by how its name starts before any version. It holds no secret.
const INTERPRETERS: [&str; 24] = [
    "Rscript", "bash", "bun", "dash", "deno", "escript", "fish", "java", "julia", "ld", "libc.so",
    "lua", "luajit", "node", "nodejs", "perl", "php", "pwsh", "pypy", "python", "ruby", "tclsh",
    "uv", "zsh",
];

/// A program on this host, with what a policy has to grant for it to start.
///
/// ```
/// # fn main() -> Result<(), oqx_sandbox::LocateError> {
/// let shell = oqx_sandbox::Program::locate("sh", "/usr/bin:/bin")?;
/// assert!(shell.needs().iter().any(|path| path == shell.path()));
/// # Ok(()) }
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Program {
    path: PathBuf,
    needs: Vec<PathBuf>,
    search_folders: Vec<PathBuf>,
    withheld: Vec<PathBuf>,
}

impl Program {
    /// Finds a program as a shell does: a name with a slash is a path, and any other is looked up
    /// in `search_path`, which has the form of `PATH`.
    ///
    /// Relative entries of `search_path` are passed over, since the current folder may be the
    /// very thing that is not trusted.
    ///
    /// # Errors
    ///
    /// If the program, or a file that has to be executed for it to run, is missing or unusable.
    pub fn locate(
        name_or_path: impl AsRef<Path>,
        search_path: impl AsRef<OsStr>,
    ) -> Result<Self, LocateError> {
        Search::new(search_path.as_ref(), None).locate(name_or_path.as_ref())
    }

    /// As [`locate`](Self::locate), for a program that may name a file just to get to read it.
    ///
    /// Its `#!` line and its loader, and any link in the folders of its `project`, are followed out
    /// of those and of its own install only to a well-known interpreter. The rest is
    /// [withheld](Self::withheld).
    ///
    /// # Errors
    ///
    /// As for `locate`.
    pub fn locate_untrusted(
        name_or_path: impl AsRef<Path>,
        search_path: impl AsRef<OsStr>,
        project: &[PathBuf],
    ) -> Result<Self, LocateError> {
        Search::new(search_path.as_ref(), Some(project)).locate(name_or_path.as_ref())
    }

    /// The file that [`locate`](Self::locate) would start from. Nothing is read.
    ///
    /// # Errors
    ///
    /// If it is missing, or cannot be executed.
    pub fn find(
        name_or_path: impl AsRef<Path>,
        search_path: impl AsRef<OsStr>,
    ) -> Result<PathBuf, LocateError> {
        let name = name_or_path.as_ref();
        if name.as_os_str().as_encoded_bytes().contains(&b'/') {
            return executable(name);
        }
        oqx_policy::search_path::find(name, search_path.as_ref())
            .ok_or_else(|| LocateError::NotFound(name.into()))
    }

    /// The absolute path to start. Links are kept, as many programs act on the name they are given.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The files and folders to grant for reading and executing: the program, its interpreters and
    /// loader, and the folders of code that were installed with each. All of them exist, and none
    /// is the home folder or holds it.
    pub fn needs(&self) -> &[PathBuf] {
        &self.needs
    }

    /// The folders that the confined `PATH` must hold for `#!/usr/bin/env` to find its interpreter.
    pub fn search_folders(&self) -> &[PathBuf] {
        &self.search_folders
    }

    /// The files that an [untrusted](Self::locate_untrusted) program asked for, and did not get.
    pub fn withheld(&self) -> &[PathBuf] {
        &self.withheld
    }

    fn need(&mut self, path: PathBuf) {
        if !self.needs.contains(&path) {
            self.needs.push(path);
        }
    }
}

struct Search<'a> {
    folders: &'a OsStr,
    home: Option<PathBuf>,
    /// The folders of a program that is not trusted.
    project: Option<&'a [PathBuf]>,
}

impl<'a> Search<'a> {
    fn new(folders: &'a OsStr, project: Option<&'a [PathBuf]>) -> Self {
        Self { folders, home: env::home_dir().and_then(|home| home.canonicalize().ok()), project }
    }

    fn locate(&self, name: &Path) -> Result<Program, LocateError> {
        let path = Program::find(name, self.folders)?;
        let mut program =
            Program { path: path.clone(), needs: vec![], search_folders: vec![], withheld: vec![] };
        self.follow(&path, LONGEST_CHAIN, &mut program)?;
        Ok(program)
    }

    fn may_reach(&self, file: &Path, real: &Path, program: &Program) -> bool {
        let Some(project) = self.project else { return true };
        let is_users_choice = file == program.path && !passes_through(file, project);
        let is_near = project.iter().chain(&program.needs).any(|folder| real.starts_with(folder));
        is_users_choice || is_near || is_interpreter(real)
    }

    /// Adds `file`, and whatever has to be executed for it to run.
    fn follow(&self, file: &Path, depth: usize, program: &mut Program) -> Result<(), LocateError> {
        let depth = depth.checked_sub(1).ok_or_else(|| LocateError::Loop(file.into()))?;
        let real = file.canonicalize().map_err(|error| LocateError::Io(file.into(), error))?;
        if !self.may_reach(file, &real, program) {
            program.withheld.push(file.into());
            return Ok(());
        }
        program.need(file.into());
        program.need(real.clone());
        for folder in install::companions(file, &real, self.home.as_deref()) {
            program.need(folder);
        }
        for next in header::read(&real)? {
            match self.follow_next(&next, depth, program) {
                Ok(()) => {}
                Err(LocateError::Loop(_)) => return Err(LocateError::Loop(file.into())),
                Err(cause) => {
                    return Err(LocateError::Dependency {
                        program: file.into(),
                        cause: cause.into(),
                    });
                }
            }
        }
        Ok(())
    }

    /// An untrusted file chooses `next`, so nothing but an executable file is ever followed.
    fn follow_next(
        &self,
        next: &Next,
        depth: usize,
        program: &mut Program,
    ) -> Result<(), LocateError> {
        let file = match next {
            Next::Path(path) => executable(path)?,
            Next::Search(name) => {
                let file = Program::find(name, self.folders)?;
                program.search_folders.extend(file.parent().map(Path::to_path_buf));
                file
            }
        };
        self.follow(&file, depth, program)
    }
}

fn is_interpreter(real: &Path) -> bool {
    let name = real.file_name().and_then(OsStr::to_str).unwrap_or_default();
    let is_version = |rest: &str| {
        rest.is_empty()
            || rest.trim_start_matches(['-', '.']).starts_with(|first: char| first.is_ascii_digit())
            || rest.contains(".so")
    };
    INTERPRETERS.iter().filter_map(|known| name.strip_prefix(known)).any(is_version)
}

fn executable(path: &Path) -> Result<PathBuf, LocateError> {
    let failed = |error: io::Error| match error.kind() == io::ErrorKind::NotFound {
        true => LocateError::NotFound(path.into()),
        false => LocateError::Io(path.into(), error),
    };
    if !fs::metadata(path).map_err(failed)?.is_file() || access(path, AccessFlags::X_OK).is_err() {
        return Err(LocateError::NotExecutable(path.into()));
    }
    std::path::absolute(path).map_err(failed)
}
