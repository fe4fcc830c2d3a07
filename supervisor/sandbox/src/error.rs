//! Why a launch or a run failed.

use std::io;
use std::path::PathBuf;

use oqx_policy::boundary::{Gap, Proof};

use crate::step::Failure;

const NESTED: &str = ". If oqx is inside another sandbox, such as Codex's or its own, that one \
                      does not let it nest: run oqx outside it";

/// Why a launch or a run failed. Each message names the cause and, where there is one, the cure.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A required guarantee is not proven, so no program can be started.
    #[error("the boundary is not proven: {}", gaps(.0))]
    Unproven(Box<Proof>),
    /// A granted path, or the working folder, cannot be found.
    #[error("cannot use {path:?} in the sandbox: {source}")]
    #[non_exhaustive]
    Path {
        /// The path as the policy gave it.
        path: PathBuf,
        /// What the system said.
        source: io::Error,
    },
    /// A writable grant overlaps a path that the policy protects.
    #[error("writing to {grant:?} could change {path:?}, which is protected: grant less")]
    #[non_exhaustive]
    Protected {
        /// The writable grant.
        grant: PathBuf,
        /// The protected path.
        path: PathBuf,
    },
    /// The policy, or a variable that steers the sandbox, has a value that cannot be used.
    #[error("{0}")]
    Invalid(String),
    /// A step of building the sandbox failed.
    #[error("cannot {step}: {source}{}", if is_refusal(.source) { NESTED } else { "" })]
    #[non_exhaustive]
    Setup {
        /// The step, in words.
        step: String,
        /// What the system said.
        source: io::Error,
    },
    /// The boundary is proven, but the program could not be executed.
    #[error("cannot start {program:?}: {source}")]
    #[non_exhaustive]
    Exec {
        /// The program as it was given.
        program: PathBuf,
        /// What the system said.
        source: io::Error,
    },
    /// The process that guards the sandbox failed. On Linux, every confined process has been ended.
    #[error("the sandbox's keeper {0}")]
    Keeper(String),
}

impl Error {
    /// The proof that fell short, if that is what went wrong.
    ///
    /// ```
    /// # #[tokio::main]
    /// # async fn main() {
    /// use oqx_sandbox::{Guarantee, Policy, Sandbox};
    ///
    /// // With everything granted, there is no outside to be kept from.
    /// let error = Sandbox::new(Policy::new().read("/")).prove().await.unwrap_err();
    /// assert!(error.proof().is_some_and(|proof| !proof.proves(Guarantee::Read)));
    /// # }
    /// ```
    pub fn proof(&self) -> Option<&Proof> {
        if let Self::Unproven(proof) = self { Some(proof) } else { None }
    }
}

/// Names each gap once, with all the guarantees that it leaves open.
fn gaps(proof: &Proof) -> String {
    let mut groups: Vec<(&Gap, Vec<&str>)> = Vec::new();
    for (gap, name) in
        proof.missing().filter_map(|it| Some((it.gap.as_ref()?, it.guarantee.name())))
    {
        match groups.iter_mut().find(|(known, _)| *known == gap) {
            Some((_, names)) => names.push(name),
            None => groups.push((gap, vec![name])),
        }
    }
    let described = groups.iter().map(|(gap, names)| format!("[{}] {gap}.", names.join(", ")));
    described.collect::<Vec<_>>().join(" ")
}

fn is_refusal(error: &io::Error) -> bool {
    matches!(error.raw_os_error(), Some(libc::EPERM | libc::EACCES | libc::ENOSYS | libc::EROFS))
}

impl From<Failure> for Error {
    fn from(Failure { step, errno, cause }: Failure) -> Self {
        let source = errno.map_or_else(|| io::Error::other(cause), io::Error::from_raw_os_error);
        Self::Setup { step: step.to_string(), source }
    }
}
