//! Codex's `auth.json`. Its refresh token is never parsed, let alone used.

use std::path::{Path, PathBuf};

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use crate::credentials::outside::{Expiring, Renewal};
use crate::credentials::{Env, Error, sources};

/// Where OpenAI puts its own claims in a token.
const CLAIMS: &str = "https://api.openai.com/auth";

#[derive(Deserialize)]
struct File {
    auth_mode: Option<String>,
    #[serde(rename = "OPENAI_API_KEY")]
    key: Option<String>,
    tokens: Option<Tokens>,
}

#[derive(Deserialize)]
struct Tokens {
    access_token: String,
    account_id: Option<String>,
}

pub(super) enum Saved {
    Key(String),
    Login(Login),
}

#[derive(Clone, PartialEq, Eq)]
pub(super) struct Login {
    file: PathBuf,
    pub(super) token: String,
    pub(super) account: String,
}

impl Saved {
    pub(super) fn read(file: &Path) -> Result<Option<Self>, Error> {
        let Some(File { auth_mode, key, tokens }) = sources::json(file)? else { return Ok(None) };
        let unusable = || Error::Unsupported {
            what: format!("{} holds a kind of login that oqx does not support", file.display()),
            cure: "set CODEX_API_KEY, or log in to ChatGPT with `codex login`",
        };
        match (auth_mode.as_deref(), key, tokens) {
            (Some("apikey") | None, Some(key), _) => Ok(Some(Self::Key(key))),
            (Some("chatgpt") | None, _, Some(Tokens { access_token: token, account_id })) => {
                let claimed =
                    || Some(claims(&token)?[CLAIMS]["chatgpt_account_id"].as_str()?.into());
                let account = account_id.or_else(claimed).ok_or_else(unusable)?;
                Ok(Some(Self::Login(Login { file: file.to_owned(), token, account })))
            }
            _ => Err(unusable()),
        }
    }
}

impl Login {
    pub(super) async fn fresh(&self, agent: &Path, env: &Env) -> Result<Self, Error> {
        let file = &self.file;
        let args = &["debug", "models"];
        let read = || match Saved::read(file)? {
            Some(Saved::Login(login)) if login.account == self.account => Ok(login),
            _ => Err(none()),
        };
        let variables = &["CODEX_CA_CERTIFICATE", "CODEX_HOME", "CODEX_REFRESH_TOKEN_URL_OVERRIDE"];
        Renewal { file, agent, args, env, variables, switches: &[], cure: "codex login" }
            .fresh(read)
            .await
    }
}

impl Expiring for Login {
    fn expiry(&self) -> Option<Timestamp> {
        Timestamp::from_second(claims(&self.token)?["exp"].as_i64()?).ok()
    }
}

pub(super) fn none() -> Error {
    Error::NoLogin("Codex is not logged in: set CODEX_API_KEY, or run `codex login`".to_owned())
}

/// A JWT's claims. The signature is the server's to check.
fn claims(token: &str) -> Option<Value> {
    serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(token.split('.').nth(1)?).ok()?).ok()
}
