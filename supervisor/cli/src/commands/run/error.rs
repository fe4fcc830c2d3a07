//! Why `oqx run` itself fails, and the exit code for each.

use std::io;
use std::path::PathBuf;

use oqx_gates::guard::GuardError;
use oqx_report::Reason;
use oqx_sandbox::LocateError;

pub(super) const FAILED: u8 = 125;
const NOT_EXECUTABLE: u8 = 126;
const NOT_FOUND: u8 = 127;

#[derive(Debug, thiserror::Error)]
pub(super) enum Error {
    #[error(transparent)]
    Settings(#[from] Reason),
    #[error(transparent)]
    Locate(#[from] LocateError),
    #[error(transparent)]
    Gateway(#[from] oqx_gateway::Error),
    #[error(transparent)]
    Session(#[from] oqx_runner::Error),
    #[error(transparent)]
    Key(#[from] oqx_agents::credentials::Error),
    #[error("--key has no key to hold: set {0}")]
    NoKey(&'static str),
    #[error("--key keeps {0} outside, and --env would put it inside: leave one of them out")]
    KeyInside(&'static str),
    #[error("cannot copy your choice of tool versions from {0:?}: {1}")]
    Versions(PathBuf, io::Error),
    #[error("cannot write the report {0:?}: {1}")]
    Report(PathBuf, io::Error),
    #[error("the command changed the report {0:?}: keep it outside the --write folders")]
    ReportChanged(PathBuf),
    #[error(transparent)]
    Guard(#[from] GuardError),
    #[error(
        "git acts on its hooks and settings outside the sandbox. To allow that, add --write {0:?}"
    )]
    GitChanged(PathBuf),
    #[error("cannot {0}: {1}")]
    Io(&'static str, io::Error),
}

impl Error {
    pub(super) fn exit_code(&self) -> u8 {
        match self {
            Self::Locate(LocateError::NotFound(_)) => NOT_FOUND,
            Self::Locate(_)
            | Self::Session(oqx_runner::Error::Sandbox(oqx_sandbox::Error::Exec { .. })) => {
                NOT_EXECUTABLE
            }
            _ => FAILED,
        }
    }
}
