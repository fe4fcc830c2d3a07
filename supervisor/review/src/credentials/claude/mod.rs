//! Claude Code's way to its model: a key that the gateway holds, or its own login through a tunnel.

mod checkout;
mod login;
mod settings;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use oqx_gateway::{Api, Config, Credential, Gateway, Host, Network, Upstream, check};
use oqx_policy::{Action, Attempt, Witness};
use serde::Deserialize;

use super::outside::Helper;
use super::sources::{self, variable};
use super::{Admission, Env, Error, Mode, trust};
use login::Login;
use settings::Settings;

pub(super) const MANAGED_FOLDER: &str = if cfg!(target_os = "macos") {
    "/Library/Application Support/ClaudeCode"
} else {
    "/etc/claude-code"
};
const API_HOST: &str = "api.anthropic.com";
const BASE_URL: &str = "ANTHROPIC_BASE_URL";
const API_KEY: &str = "ANTHROPIC_API_KEY";
const AUTH_TOKEN: &str = "ANTHROPIC_AUTH_TOKEN";
const OAUTH_TOKEN: &str = "CLAUDE_CODE_OAUTH_TOKEN";
const MODEL: &str = "ANTHROPIC_MODEL";
const HEADERS: &str = "ANTHROPIC_CUSTOM_HEADERS";

/// What an endpoint of the user's own may need: its names for the models, and no unknown betas.
const ENDPOINT_VARIABLES: [&str; 7] = [
    MODEL,
    "ANTHROPIC_DEFAULT_HAIKU_MODEL",
    "ANTHROPIC_DEFAULT_OPUS_MODEL",
    "ANTHROPIC_DEFAULT_SONNET_MODEL",
    "ANTHROPIC_SMALL_FAST_MODEL",
    "CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS",
    "CLAUDE_CODE_MAX_OUTPUT_TOKENS",
];
const LOGIN_VARIABLES: [&str; 3] = [OAUTH_TOKEN, HEADERS, "CLAUDE_CODE_SUBSCRIPTION_TYPE"];

#[derive(Clone)]
pub(super) struct Access {
    pub(super) upstream: Upstream,
    pub(super) model: Option<String>,
    source: Source,
    /// The environment, with the settings' variables over it.
    env: Env,
    /// The proxy and CAs that the settings name.
    network: Network,
    managed: PathBuf,
    /// Whether the managed settings would take the confined agent past the gateway.
    steered_inside: bool,
    collectors: Vec<Host>,
}

#[derive(Clone)]
enum Source {
    Key,
    Helper(Helper),
    LoginToken,
    LoginFile(Login),
}

/// The part of `.claude.json` in which a Console login leaves its API key.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct State {
    primary_api_key: Option<String>,
}

impl Access {
    pub(super) fn resolve(env: &Env, managed: &Path) -> Result<Self, Error> {
        let folder = sources::user_path(env, "CLAUDE_CONFIG_DIR", ".claude")?;
        let state = sources::user_path(env, "CLAUDE_CONFIG_DIR", "")?;
        let state = state.map(|folder| folder.join(".claude.json"));
        // The last is Claude Code's copy of the settings that an organisation sets on the web.
        let names = ["settings.json", "remote-settings.json"];
        let in_folder = folder.iter().flat_map(|folder| names.map(|name| folder.join(name)));
        let own: Vec<PathBuf> = state.iter().cloned().chain(in_folder).collect();
        let settings = Settings::read(env, &own, managed)?;
        let env = settings.over(env);
        let network = Network::from_variables(|name| settings.env.get(OsStr::new(name)).cloned())
            .map_err(Error::invalid("`env` in Claude Code's settings"))?;
        let (source, key) = match variable(&env, API_KEY) {
            key if key.is_some() || variable(&env, AUTH_TOKEN).is_some() => (Source::Key, key),
            _ => without_key(&env, settings.key_helper.clone(), folder.zip(state))?,
        };
        let upstream = upstream(&env, key.as_deref(), variable(&env, AUTH_TOKEN).as_deref())?;
        let steered_inside = is_steered_inside(&source, &settings)?;
        let (managed, collectors) = (managed.to_owned(), settings.collectors);
        // An endpoint of the user's own may serve no other. The variable outranks the setting.
        let is_needed = variable(&env, BASE_URL).is_some() && variable(&env, MODEL).is_none();
        let model = settings.model.filter(|_| is_needed);
        Ok(Self { upstream, model, source, env, network, managed, steered_inside, collectors })
    }

    pub(super) fn check_checkout(&self, dir: &Path) -> Result<(), Error> {
        checkout::check(dir, &self.env)
    }

    pub(super) fn mode(&self) -> Mode {
        match self.source {
            Source::Key | Source::Helper(_) => Mode::Key,
            Source::LoginToken | Source::LoginFile(_) => Mode::ClaudeLogin,
        }
    }

    /// Returns whether the login has changed.
    pub(super) async fn refresh(&mut self, agent: &Path) -> Result<bool, Error> {
        match &mut self.source {
            Source::Key | Source::LoginToken => Ok(false),
            Source::Helper(helper) => {
                let key = helper.key(&self.env).await?;
                Credential::key(&key).map_err(Error::invalid(&helper.setting))?;
                self.upstream = upstream(&self.env, Some(&key), Some(&key))?;
                Ok(false)
            }
            Source::LoginFile(login) => {
                let fresh = login.fresh(agent, &self.env).await?;
                Ok(std::mem::replace(login, fresh) != *login)
            }
        }
    }

    pub(super) fn configure(&self, config: Config) -> Config {
        let config = config.prefer(self.network.clone());
        match self.mode() {
            Mode::Key => config.model(self.upstream.clone()),
            _ => config.model_tunnel(self.upstream.host().clone()),
        }
    }

    pub(super) fn admit(&self, gateway: &Gateway, folder: &Path) -> Result<Admission, Error> {
        let mut admission = Admission::default();
        admission.read_if_present(&self.managed);
        if self.steered_inside {
            // The gateway honours the managed endpoint, proxy and helper; the rest still applies.
            admission.set("CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST", "1");
        }
        admission.set("HTTPS_PROXY", gateway.proxy_url());
        self.pass_on(&ENDPOINT_VARIABLES, &mut admission);
        if self.mode() == Mode::Key {
            admission.set(BASE_URL, gateway.base_url());
            admission.set(API_KEY, gateway.placeholder());
            admission.set("NO_PROXY", gateway.address().to_string());
        } else {
            self.pass_on(&[BASE_URL], &mut admission);
            self.pass_on(&LOGIN_VARIABLES, &mut admission);
        }
        if let Source::LoginFile(Login { file, .. }) = &self.source {
            let link = folder.join(login::FILE_NAME);
            std::os::unix::fs::symlink(file, &link).map_err(Error::file(&link))?;
            admission.read.push(file.clone());
        }
        for (name, file) in trust::share(gateway, folder)? {
            admission.set(name, file);
        }
        Ok(admission)
    }

    /// Claude Code tries to send its organisation's telemetry. With a login it also asks the vendor
    /// about the account, whatever its base URL, and tries the token host after a 401.
    pub(super) fn tolerates(&self, attempt: &Attempt) -> bool {
        let (Witness::Gateway | Witness::KernelOnAgent, Action::Connect(target)) =
            (attempt.witness, &attempt.action)
        else {
            return false;
        };
        target.parse().is_ok_and(|host: Host| {
            let is_vendors = check::is_token_host(&host) || host.name() == API_HOST;
            self.collectors.contains(&host) || is_vendors && self.mode() == Mode::ClaudeLogin
        })
    }

    fn pass_on(&self, names: &[&str], admission: &mut Admission) {
        for (name, value) in
            names.iter().filter_map(|name| Some((name, variable(&self.env, name)?)))
        {
            admission.set(name, value);
        }
    }
}

/// Claude Code's order when no variable holds a key. `files` are its folder and its state file.
fn without_key(
    env: &Env,
    helper: Option<String>,
    files: Option<(PathBuf, PathBuf)>,
) -> Result<(Source, Option<String>), Error> {
    if let Some(command) = helper.filter(|command| !command.trim().is_empty()) {
        let (setting, program) = ("apiKeyHelper".to_owned(), "/bin/sh".to_owned());
        let helper = Helper { setting, program, args: vec!["-c".to_owned(), command] };
        return Ok((Source::Helper(helper), None));
    }
    if variable(env, OAUTH_TOKEN).is_some() {
        return Ok((Source::LoginToken, None));
    }
    if let Some((folder, state)) = files {
        if let Some(login) = Login::read(&folder.join(login::FILE_NAME))? {
            return Ok((Source::LoginFile(login), None));
        }
        if let Some(State { primary_api_key: Some(key) }) = sources::json(&state)? {
            return Ok((Source::Key, Some(key)));
        }
    }
    Err(if cfg!(target_os = "macos") { Error::Keychain } else { Error::NoClaudeLogin })
}

/// With a login the managed endpoint is no trouble, since the tunnel leads there.
fn is_steered_inside(source: &Source, settings: &Settings) -> Result<bool, Error> {
    match source {
        // The variable that has Claude Code leave the proxy to oqx also hides its login file.
        Source::LoginFile(_) if settings.has_managed_proxy => Err(Error::Unsupported {
            what: "Claude Code's managed settings name a proxy, which a confined agent cannot use \
                   together with a login file"
                .to_owned(),
            cure: "run `claude setup-token` once and put the token in CLAUDE_CODE_OAUTH_TOKEN",
        }),
        Source::LoginFile(_) | Source::LoginToken => Ok(settings.has_managed_proxy),
        _ if !settings.has_managed_proxy && !settings.has_managed_provider => Ok(false),
        // That variable would also lift the organisation's rule.
        _ if settings.has_login_rule => Err(Error::Unsupported {
            what: "Claude Code's managed settings demand a login, and oqx found a key".to_owned(),
            cure: "unset the key and log in as they ask, or use `--reviewer codex`",
        }),
        _ => Ok(true),
    }
}

fn upstream(env: &Env, key: Option<&str>, token: Option<&str>) -> Result<Upstream, Error> {
    let credential = token.map_or(Ok(Credential::default()), Credential::bearer);
    let mut credential = credential.map_err(Error::invalid(AUTH_TOKEN))?;
    if let Some(key) = key {
        credential = credential.header("x-api-key", key).map_err(Error::invalid(API_KEY))?;
    }
    let headers = variable(env, HEADERS).unwrap_or_default();
    for (name, value) in headers.lines().filter_map(|line| line.split_once(':')) {
        credential = credential.header(name, value).map_err(Error::invalid(HEADERS))?;
    }
    let url = variable(env, BASE_URL).unwrap_or_else(|| format!("https://{API_HOST}"));
    Upstream::new(Api::Anthropic, &url, credential).map_err(Error::invalid(BASE_URL))
}
