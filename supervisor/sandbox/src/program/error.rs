//! Why a program could not be found.

use std::io;
use std::path::PathBuf;

/// Why a [`Program`](crate::Program) could not be started.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LocateError {
    /// No such file, or no such name on the search path.
    #[error("{0:?} was not found")]
    NotFound(PathBuf),
    /// It is a folder, or lacks permission to execute.
    #[error("{0:?} is not an executable file")]
    NotExecutable(PathBuf),
    /// The interpreter, loader or wrapped program that it names is unusable.
    #[error("{program:?} cannot start, because {cause}")]
    #[non_exhaustive]
    Dependency {
        /// The file that names it.
        program: PathBuf,
        /// What is wrong with the file that it names.
        cause: Box<LocateError>,
    },
    /// Its `#!` line ends in a carriage return, which the kernel takes as part of the name.
    #[error("{0:?} has Windows line endings: save it with LF line endings")]
    CarriageReturn(PathBuf),
    /// Its interpreters lead back to each other.
    #[error("{0:?} goes through too many interpreters")]
    Loop(PathBuf),
    /// It could not be examined.
    #[error("cannot examine {0:?}: {1}")]
    Io(PathBuf, io::Error),
}
