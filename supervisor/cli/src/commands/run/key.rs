//! `--key`: the gateway holds a model's key, and the command gets a placeholder.

use std::ffi::OsStr;
use std::path::Path;
use std::{fs, io};

use oqx_agents::builtin::Maker;
use oqx_gateway::{Gateway, Upstream};
use oqx_report::CredentialMode;
use oqx_runner::{Home, Policy};
use oqx_state::settings::Settings;
use serde_json::json;

use super::Error;

/// Claude Code knows a key that it was told to use by this many characters at its end.
const KEY_TAIL: usize = 20;

#[derive(Clone, Copy, clap::ValueEnum)]
pub(super) enum Key {
    Anthropic,
    #[value(name = "openai")]
    OpenAi,
}

impl Key {
    /// The variables that may hold it, the usual one first.
    pub(super) fn variables(self) -> [&'static str; 2] {
        match self {
            Self::Anthropic => ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"],
            Self::OpenAi => ["OPENAI_API_KEY", "CODEX_API_KEY"],
        }
    }

    /// The server that the user's variables name, if the organisation allows it, with their key.
    pub(super) fn upstream(self, settings: &Settings) -> Result<Upstream, Error> {
        let [usual, other] = self.variables();
        let value = |name| settings.env.get(OsStr::new(name)).filter(|value| !value.is_empty());
        let key = value(usual).or(value(other)).ok_or(Error::NoKey(usual))?;
        let upstream = match self {
            Self::Anthropic => Maker::Anthropic.upstream(&settings.env)?,
            Self::OpenAi => {
                let mut env = settings.env.clone();
                env.insert(usual.into(), key.clone());
                Maker::OpenAi.upstream(&env)?
            }
        };
        settings.organisation.allows_credential_mode(CredentialMode::Key)?;
        settings.organisation.allows_endpoint(&upstream.endpoint())?;
        Ok(upstream)
    }

    /// Points the usual variables at `gateway`, and sets the maker's own agent up to use them.
    pub(super) fn admit(
        self,
        policy: Policy,
        gateway: &Gateway,
        home: &Home,
    ) -> io::Result<Policy> {
        let (url, placeholder) = (gateway.base_url(), gateway.placeholder());
        let policy = policy.env(self.variables()[0], placeholder);
        Ok(match self {
            Self::Anthropic => {
                set_up_claude(home.path(), placeholder)?;
                (policy.env("ANTHROPIC_BASE_URL", url))
                    .env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1")
                    .env("CLAUDE_CODE_TMPDIR", home.tmp())
            }
            Self::OpenAi => {
                set_up_codex(home.path(), &url)?;
                policy.env("OPENAI_BASE_URL", url)
            }
        })
    }
}

/// In a new home it would first try its maker's servers, and then advise against using the key.
fn set_up_claude(home: &Path, placeholder: &str) -> io::Result<()> {
    let tail = &placeholder[placeholder.len().saturating_sub(KEY_TAIL)..];
    let state =
        json!({"hasCompletedOnboarding": true, "customApiKeyResponses": {"approved": [tail]}});
    fs::write(home.join(".claude.json"), state.to_string())
}

fn set_up_codex(home: &Path, url: &str) -> io::Result<()> {
    let folder = home.join(".codex");
    fs::create_dir(&folder)?;
    fs::write(
        folder.join("config.toml"),
        format!("{}base_url = {url:?}\n", include_str!("codex.toml")),
    )
}
