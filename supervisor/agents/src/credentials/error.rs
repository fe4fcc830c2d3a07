//! Why an agent has no way to its model, and the cure. No message quotes a file or a credential.

use std::io;
use std::path::PathBuf;

use oqx_runner::trust;

/// An agent has no way to its model that oqx can use.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No credential was found that oqx can use. The words say how to get one.
    #[error("{0}")]
    NoLogin(String),
    /// A login has run out, and the agent's own command did not renew it.
    #[error("the login in {file} has expired and could not be renewed: run `{cure}`")]
    Expired {
        /// The login file.
        file: PathBuf,
        /// The command that logs in again.
        cure: &'static str,
    },
    /// A helper gave nothing, as when its own login has run out or there is no network.
    #[error("{setting} cannot be used: {cause}")]
    Helper {
        /// Where it is named.
        setting: String,
        /// What it did.
        cause: String,
    },
    /// The agent's settings ask for something that oqx cannot honour.
    #[error("{what}, so nothing was sent: {cure}")]
    Unsupported {
        /// The setting, where it is, and why it cannot be honoured.
        what: String,
        /// What would work.
        cure: &'static str,
    },
    /// A variable or setting has a value that cannot be used.
    #[error("{setting} cannot be used: {cause}")]
    Invalid {
        /// Its name.
        setting: String,
        /// What is wrong with it.
        cause: String,
    },
    /// One of the agent's files cannot be parsed, so what it asks for is not known.
    #[error("{file} is not valid at line {line}, so oqx cannot tell what it asks for: correct it")]
    Malformed {
        /// The file.
        file: PathBuf,
        /// Counted from 1.
        line: usize,
    },
    /// A file could not be read, locked or made.
    #[error("cannot use {file}: {source}")]
    File {
        /// The file.
        file: PathBuf,
        /// What the system said.
        source: io::Error,
    },
}

impl Error {
    pub(crate) fn invalid<E: ToString>(setting: &str) -> impl Fn(E) -> Self {
        move |cause| Self::Invalid { setting: setting.to_owned(), cause: cause.to_string() }
    }

    pub(crate) fn file(file: &std::path::Path) -> impl Fn(io::Error) -> Self {
        move |source| Self::File { file: file.to_owned(), source }
    }
}

impl From<trust::Error> for Error {
    fn from(error: trust::Error) -> Self {
        match error {
            trust::Error::Setting(cause) => Self::invalid("a CA setting")(cause),
            trust::Error::File(file, source) => Self::File { file, source },
        }
    }
}

impl From<Error> for oqx_report::Reason {
    fn from(error: Error) -> Self {
        use Error::{Expired, File, Helper, Invalid, Malformed, NoLogin, Unsupported};
        let code = match error {
            Unsupported { .. } | Invalid { .. } | Malformed { .. } | File { .. } => {
                oqx_report::Code::BadSettings
            }
            NoLogin(_) | Expired { .. } | Helper { .. } => oqx_report::Code::NotLoggedIn,
        };
        Self::new(code, error)
    }
}
