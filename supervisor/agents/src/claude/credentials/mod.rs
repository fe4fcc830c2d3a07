//! Claude Code's way to its model: a key that the gateway holds, or its own login through a tunnel.

mod checkout;
mod cloud_choice;
mod habits;
mod login;
mod settings;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

pub use cloud_choice::CloudChoice;
use habits::Habits;
use login::Login;
use oqx_gateway::{Api, Config, Credential, Gateway, Host, Network, Upstream, check};
use oqx_policy::{Action, Attempt, Witness};
use oqx_report::CredentialMode;
use oqx_runner::trust;
use serde::Deserialize;
use settings::Settings;

use super::events::SET_UP;
use super::launch::{ClaudeDriver, ManagedRules};
use crate::cloud::{self, Cloud, HEADERS};
use crate::credentials::outside::{Helper, renewal_env};
use crate::credentials::sources::{self, variable};
use crate::credentials::{Env, Error, surroundings};
use crate::driver::Driver;
use crate::uplink::{Admission, Refreshing, Uplink};

pub(crate) const MANAGED_FOLDER: &str = if cfg!(target_os = "macos") {
    "/Library/Application Support/ClaudeCode"
} else {
    "/etc/claude-code"
};
const IN_KEYCHAIN: &str = "Claude Code's login is not in a file, and the Keychain stays closed to a \
                           reviewer: run `claude setup-token` once and put the token in \
                           CLAUDE_CODE_OAUTH_TOKEN, or set ANTHROPIC_API_KEY";
const API_HOST: &str = "api.anthropic.com";
const BASE_URL: &str = "ANTHROPIC_BASE_URL";
const API_KEY: &str = "ANTHROPIC_API_KEY";
const AUTH_TOKEN: &str = "ANTHROPIC_AUTH_TOKEN";
const OAUTH_TOKEN: &str = "CLAUDE_CODE_OAUTH_TOKEN";
const MODEL: &str = "ANTHROPIC_MODEL";
/// The start of the variables that name a model for each alias, and say what it can do.
const ALIASES: &str = "ANTHROPIC_DEFAULT_";

/// What an endpoint of the user's own may need: its names for the models, and no unknown betas.
const ENDPOINT_VARIABLES: [&str; 5] = [
    MODEL,
    "ANTHROPIC_SMALL_FAST_MODEL",
    "CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS",
    "CLAUDE_CODE_MAX_OUTPUT_TOKENS",
    "DISABLE_PROMPT_CACHING",
];
const LOGIN_VARIABLES: [&str; 3] = [OAUTH_TOKEN, HEADERS, "CLAUDE_CODE_SUBSCRIPTION_TYPE"];

#[derive(Clone)]
struct ClaudeUplink {
    upstream: Upstream,
    model: Option<String>,
    source: Source,
    /// The environment, with the settings' variables over it.
    env: Env,
    /// The files that have a say in the endpoint, the model or the login.
    files: Vec<PathBuf>,
    /// `env` without what leads into the repository, once that is known.
    helper_env: OnceLock<Env>,
    /// The proxy and CAs that the settings name.
    network: Network,
    managed: PathBuf,
    /// Whether the managed settings would take the confined agent past the gateway.
    steered_inside: bool,
    /// Whether they name an endpoint or say how to log in.
    is_bound: bool,
    habits: Habits,
    rules: ManagedRules,
}

#[derive(Clone)]
enum Source {
    Key,
    /// The key that a login to the Console left, and that login's organisation.
    Console(Option<String>),
    Helper(Helper),
    Cloud(Cloud),
    LoginToken,
    LoginFile(Login),
}

/// The part of `.claude.json` in which a Console login leaves its API key.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct State {
    primary_api_key: Option<String>,
    #[serde(default)]
    oauth_account: Option<Account>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Account {
    organization_uuid: Option<String>,
}

/// `managed` is the folder of the organisation's settings, which no variable can move.
pub(crate) fn resolve(env: &Env, managed: &Path) -> Result<Box<dyn Uplink>, Error> {
    Ok(Box::new(ClaudeUplink::resolve(env, managed)?))
}

impl ClaudeUplink {
    fn resolve(env: &Env, managed: &Path) -> Result<Self, Error> {
        let mut settings = Settings::read(env, managed)?;
        if let Some(obstacle) = settings.obstacle.take() {
            return Err(obstacle);
        }
        let places = settings::user_places(env)?;
        let network = settings.network()?;
        let env = settings.over(env);
        let (source, upstream) = match Cloud::chosen(&env, &settings.commands)? {
            Some(cloud) => (Source::Cloud(cloud.clone()), cloud.upstream().clone()),
            None => {
                let (key, token) = (variable(&env, API_KEY), variable(&env, AUTH_TOKEN));
                let (source, key) = if key.is_some() || token.is_some() {
                    (Source::Key, key)
                } else {
                    without_key(&env, settings.commands.api_key_helper.as_deref(), places.clone())?
                };
                (source, upstream(&env, key.as_deref(), token.as_deref())?)
            }
        };
        let steered_inside = is_steered_inside(&source, &settings)?;
        let login_file = match &source {
            Source::LoginFile(login) => Some(login.file.clone()),
            Source::Console(_) => places.map(|(_, state)| state),
            Source::Key | Source::Helper(_) | Source::Cloud(_) | Source::LoginToken => None,
        };
        Ok(Self {
            upstream,
            files: settings.steering.iter().cloned().chain(login_file).collect(),
            helper_env: OnceLock::new(),
            is_bound: settings.has_managed_provider || settings.has_login_rule(),
            // The variable outranks the setting.
            model: settings.model.filter(|_| variable(&env, MODEL).is_none()),
            source,
            env,
            network,
            managed: managed.to_owned(),
            steered_inside,
            habits: settings.habits,
            rules: settings.rules,
        })
    }

    /// Returns whether the login has changed.
    async fn refreshed(&mut self, agent: &Path) -> Result<bool, Error> {
        match &mut self.source {
            Source::Key | Source::Console(_) | Source::LoginToken => Ok(false),
            Source::Cloud(cloud) => cloud.prepare().await.map(|()| false),
            Source::Helper(helper) => {
                let key = helper.output(self.helper_env.get().unwrap_or(&self.env)).await?;
                Credential::key(&key).map_err(Error::invalid(&helper.setting))?;
                self.upstream = upstream(&self.env, Some(&key), Some(&key))?;
                Ok(false)
            }
            Source::LoginFile(login) => {
                let fresh = login.fresh(agent, self.helper_env.get().unwrap_or(&self.env)).await?;
                Ok(std::mem::replace(login, fresh) != *login)
            }
        }
    }

    fn pass_on(&self, names: &[&str], admission: &mut Admission) {
        for (name, value) in
            names.iter().filter_map(|name| Some((name, variable(&self.env, name)?)))
        {
            admission.set(name, value);
        }
    }
}

impl Uplink for ClaudeUplink {
    fn endpoint(&self) -> String {
        self.upstream.endpoint()
    }

    fn other_endpoints(&self) -> Vec<String> {
        self.upstream.endpoints().split_off(1)
    }

    fn model(&self) -> Option<&str> {
        self.model.as_deref()
    }

    fn driver(&self) -> Arc<dyn Driver> {
        Arc::new(ClaudeDriver(self.rules.clone()))
    }

    fn refresh<'a>(&'a mut self, agent: &'a Path) -> Refreshing<'a> {
        Box::pin(self.refreshed(agent))
    }

    fn duplicate(&self) -> Box<dyn Uplink> {
        Box::new(self.clone())
    }

    fn shows_set_up(&self, call: &str) -> bool {
        SET_UP.contains(&call)
    }

    fn rehearsal(&self, url: &str) -> Result<Box<dyn Uplink>, Error> {
        let mut env = self.env.clone();
        env.remove(OsStr::new(HEADERS));
        env.insert(BASE_URL.into(), url.into());
        env.insert(OAUTH_TOKEN.into(), "made-up".into());
        Ok(Box::new(Self {
            upstream: upstream(&env, None, None)?,
            source: if self.mode() == CredentialMode::Key {
                Source::Key
            } else {
                Source::LoginToken
            },
            env,
            network: Network::direct(),
            steered_inside: self.steered_inside || self.is_bound,
            ..self.clone()
        }))
    }

    fn check_checkout(&self, dir: &Path) -> Result<(), Error> {
        surroundings::refuse_files(&self.files, dir)?;
        match &self.source {
            Source::Cloud(cloud) => cloud.check_checkout(dir)?,
            Source::Helper(helper) => _ = self.helper_env.set(helper.env_outside(dir, &self.env)?),
            Source::LoginFile(_) => _ = self.helper_env.set(renewal_env(dir, &self.env)?),
            Source::Key | Source::Console(_) | Source::LoginToken => {}
        }
        checkout::check(dir, &self.env)
    }

    fn mode(&self) -> CredentialMode {
        match self.source {
            Source::Key | Source::Console(_) | Source::Helper(_) | Source::Cloud(_) => {
                CredentialMode::Key
            }
            Source::LoginToken | Source::LoginFile(_) => CredentialMode::AgentLogin,
        }
    }

    fn configure(&self, config: Config) -> Config {
        let config = config.prefer(self.network.clone());
        if self.mode().is_relayed() {
            config.model(self.upstream.clone())
        } else {
            config.model_tunnel(self.upstream.host().clone())
        }
    }

    fn admit(&self, gateway: &Gateway, folder: &Path) -> Result<Admission, Error> {
        let mut admission = Admission::default();
        admission.read_if_present(&self.managed);
        if self.steered_inside {
            // The gateway honours the managed endpoint, proxy and helper; the rest still applies.
            admission.set("CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST", "1");
        }
        admission.set("HTTPS_PROXY", gateway.proxy_url());
        self.pass_on(&ENDPOINT_VARIABLES, &mut admission);
        for (name, value) in sources::variables_from(&self.env, ALIASES) {
            admission.set(&name, value);
        }
        if let Source::Cloud(cloud) = &self.source {
            for (name, value) in cloud.variables(gateway) {
                admission.set(&name, value);
            }
            admission.set("NO_PROXY", gateway.address().to_string());
        } else if self.mode() == CredentialMode::Key {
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

    /// With a login, Claude Code asks the vendor about the account, whatever its base URL, and tries
    /// the token host after a 401. It also fetches its organisation's settings where oqx cannot see
    /// them, and tries the hosts that they name. Only with `web` can the model choose a host.
    fn tolerates(&self, attempt: &Attempt, web: bool) -> bool {
        let is_vendors = |host: Host| check::is_token_host(&host) || host.name() == API_HOST;
        let comes_with_a_login = match (attempt.witness, &attempt.action) {
            (Witness::Gateway, Action::Connect(_)) if !web => true,
            (Witness::Gateway | Witness::KernelOnAgent, Action::Connect(target)) => {
                target.parse().is_ok_and(is_vendors)
            }
            _ => false,
        };
        self.habits.include(attempt)
            || comes_with_a_login && self.mode() == CredentialMode::AgentLogin
    }
}

/// Claude Code's order when no variable holds a key. `files` are its folder and its state file.
fn without_key(
    env: &Env,
    helper: Option<&str>,
    files: Option<(PathBuf, PathBuf)>,
) -> Result<(Source, Option<String>), Error> {
    if let Some(helper) = Helper::shell("apiKeyHelper", helper) {
        return Ok((Source::Helper(helper), None));
    }
    if variable(env, OAUTH_TOKEN).is_some() {
        return Ok((Source::LoginToken, None));
    }
    if let Some((folder, state)) = files {
        if let Some(login) = Login::read(&folder.join(login::FILE_NAME))? {
            return Ok((Source::LoginFile(login), None));
        }
        if let Some(State { primary_api_key: Some(key), oauth_account }) = sources::json(&state)? {
            return Ok((
                Source::Console(oauth_account.and_then(|it| it.organization_uuid)),
                Some(key),
            ));
        }
    }
    let words = if cfg!(target_os = "macos") { IN_KEYCHAIN } else { login::NONE };
    Err(Error::NoLogin(words.to_owned()))
}

/// With a login the managed endpoint is no trouble, since the tunnel leads there.
fn is_steered_inside(source: &Source, settings: &Settings) -> Result<bool, Error> {
    match source {
        // It also spares the start a probe of each model. A rule about logins does not bind a cloud.
        Source::Cloud(_) => Ok(true),
        // The variable that has Claude Code leave the proxy to oqx also hides its login file.
        Source::LoginFile(_) if settings.has_managed_proxy => Err(Error::Unsupported {
            what: "Claude Code's managed settings name a proxy, which a confined agent cannot use \
                   together with a login file"
                .to_owned(),
            cure: "run `claude setup-token` once and put the token in CLAUDE_CODE_OAUTH_TOKEN",
        }),
        Source::LoginFile(_) | Source::LoginToken => Ok(settings.has_managed_proxy),
        // The agent sees only a placeholder, so the rule is applied here and lifted there.
        Source::Console(organisation) if settings.has_login_rule() => {
            let is_allowed = settings.allow_console_login(organisation.as_deref());
            if is_allowed { Ok(true) } else { Err(login_demanded()) }
        }
        Source::Key | Source::Helper(_) if settings.has_login_rule() => Err(login_demanded()),
        Source::Key | Source::Console(_) | Source::Helper(_) => {
            Ok(settings.has_managed_proxy || settings.has_managed_provider)
        }
    }
}

fn login_demanded() -> Error {
    let what = "forceLoginMethod or forceLoginOrgUUID in Claude Code's managed settings demands a \
                login, and oqx found a key that is not from such a login";
    let cure = "unset the key and log in as they ask, or use another reviewer";
    Error::Unsupported { what: what.to_owned(), cure }
}

fn upstream(env: &Env, key: Option<&str>, token: Option<&str>) -> Result<Upstream, Error> {
    let credential = token.map_or(Ok(Credential::default()), Credential::bearer);
    let mut credential = credential.map_err(Error::invalid(AUTH_TOKEN))?;
    if let Some(key) = key {
        credential = credential.header("x-api-key", key).map_err(Error::invalid(API_KEY))?;
    }
    let credential = credential.and(cloud::custom_headers(env)?);
    let url = variable(env, BASE_URL).unwrap_or_else(|| format!("https://{API_HOST}"));
    Upstream::new(Api::Anthropic, &url, credential).map_err(Error::invalid(BASE_URL))
}
