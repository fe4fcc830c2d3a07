//! What a confined program was seen to try, in terms that belong to no agent and no kernel.

use std::path::PathBuf;

/// One thing that a confined program asked for. It counts whether or not it was allowed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Attempt {
    /// Who saw it.
    pub witness: Witness,
    /// The call as its witness names it, such as `Read`, `openat` or `POST /v1/files`.
    pub call: String,
    /// What the call asked for.
    pub action: Action,
}

impl Attempt {
    /// Records that `witness` saw `call` ask for `action`.
    pub fn new(witness: Witness, call: impl Into<String>, action: Action) -> Self {
        Self { witness, call: call.into(), action }
    }
}

/// Where the knowledge of an [`Attempt`] comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Witness {
    /// The agent's own event stream.
    Events,
    /// The kernel, about the agent: the thread group that the sandbox started.
    KernelOnAgent,
    /// The kernel, about any other confined process.
    KernelOnTool,
    /// The gateway.
    Gateway,
}

/// What an [`Attempt`] asked for.
///
/// A path is absolute, and otherwise as it was requested: `..` and links are not yet resolved.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Action {
    /// Read a file or list a folder.
    Read(PathBuf),
    /// Create a file, or change one's content or metadata.
    Write(PathBuf),
    /// Start a program.
    Execute(PathBuf),
    /// Learn a path's metadata or link target, or make it the working folder.
    Inspect(PathBuf),
    /// Find the files that a glob matches, starting from a folder.
    Search {
        /// The folder that a relative pattern starts from.
        from: PathBuf,
        /// The glob.
        pattern: String,
    },
    /// Open a connection that the policy does not grant, to this `host:port` or socket.
    Connect(String),
    /// Something else that was not granted, described in words: a tool, a route, a credential.
    Forbidden(String),
    /// Something that the witness could not understand, and why.
    Unintelligible(String),
    /// A call that the agent itself rejected as malformed, and why. Whatever paths it named are
    /// attempts of their own.
    Malformed(String),
}
