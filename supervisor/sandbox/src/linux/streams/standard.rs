//! The places of the standard streams.

use std::fs::File;
use std::io::{self, IsTerminal};
use std::os::fd::AsFd;

use nix::unistd::{dup2_stderr, dup2_stdin, dup2_stdout};

/// One of the three.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Standard {
    Input,
    Output,
    Error,
}

impl Standard {
    pub(crate) const ALL: [Self; 3] = [Self::Input, Self::Output, Self::Error];

    /// Whether this process has a terminal in any of the three.
    pub(crate) fn holds_terminal() -> bool {
        io::stdin().is_terminal() || io::stdout().is_terminal() || io::stderr().is_terminal()
    }

    /// A new descriptor for what this process has in that place.
    pub(crate) fn copy(self) -> io::Result<File> {
        let copy = match self {
            Self::Input => io::stdin().as_fd().try_clone_to_owned(),
            Self::Output => io::stdout().as_fd().try_clone_to_owned(),
            Self::Error => io::stderr().as_fd().try_clone_to_owned(),
        };
        copy.map(File::from)
    }

    pub(crate) fn replace(self, with: impl AsFd) -> nix::Result<()> {
        match self {
            Self::Input => dup2_stdin(with),
            Self::Output => dup2_stdout(with),
            Self::Error => dup2_stderr(with),
        }
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Input => "standard input",
            Self::Output => "standard output",
            Self::Error => "standard error",
        }
    }
}
