//! A Claude subscription's login file. Only its expiry is parsed: the tokens are Claude Code's alone.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::Deserialize;

use crate::credentials::outside::{Expiring, Renewal};
use crate::credentials::{Env, Error, sources};

pub(super) const FILE_NAME: &str = ".credentials.json";
pub(super) const NONE: &str =
    "Claude Code is not logged in: set ANTHROPIC_API_KEY, or run `claude auth login`";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct File {
    claude_ai_oauth: Option<Tokens>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Tokens {
    expires_at: Option<i64>,
}

#[derive(Clone, PartialEq, Eq)]
pub(super) struct Login {
    pub(super) file: PathBuf,
    expiry: Option<Timestamp>,
    /// A grant is tied to the inode, so the agent loses a file that is replaced during its run.
    inode: u64,
}

impl Login {
    pub(super) fn read(file: &Path) -> Result<Option<Self>, Error> {
        let Some(File { claude_ai_oauth: Some(tokens) }) = sources::json(file)? else {
            return Ok(None);
        };
        let expiry = tokens.expires_at.and_then(|at| Timestamp::from_millisecond(at).ok());
        let inode = file.metadata().map_err(Error::file(file))?.ino();
        Ok(Some(Self { file: file.to_owned(), expiry, inode }))
    }

    pub(super) async fn fresh(&self, agent: &Path, env: &Env) -> Result<Self, Error> {
        let file = &self.file;
        let args = &["auth", "status"];
        let variables = &["CLAUDE_CONFIG_DIR"];
        let switches = &["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_AUTOUPDATER"];
        let renewal =
            Renewal { file, agent, args, env, variables, switches, cure: "claude auth login" };
        renewal.fresh(|| Self::read(file)?.ok_or_else(|| Error::NoLogin(NONE.to_owned()))).await
    }
}

impl Expiring for Login {
    fn expiry(&self) -> Option<Timestamp> {
        self.expiry
    }
}
