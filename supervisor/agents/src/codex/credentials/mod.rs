//! Codex's way to its model. Its commands can read all that it can, so the gateway holds every
//! kind of credential.

mod login;
mod settings;

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use login::{Login, Saved};
use oqx_gateway::{Api, Config, Credential, Gateway, Upstream};
use oqx_policy::{Action, Attempt, Witness};
use oqx_report::CredentialMode;
use settings::{Provider, Settings};
use url::{Url, form_urlencoded};

use super::launch::{CodexDriver, KEY_VARIABLE};
use crate::cloud;
use crate::credentials::outside::{Helper, renewal_env};
use crate::credentials::sources::{self, variable};
use crate::credentials::{Env, Error, surroundings};
use crate::driver::Driver;
use crate::uplink::{Admission, Refreshing, Uplink};

pub(crate) const MANAGED_FOLDER: &str = "/etc/codex";
const BUILT_IN: &str = "openai";
const OPENAI_URL: &str = "https://api.openai.com/v1";
const CHATGPT_URL: &str = "https://chatgpt.com/backend-api";
const AZURE_DOMAINS: [&str; 4] = [".azure-api.net", ".azure.cn", ".azure.com", ".azure.us"];
const RESIDENCY: &str = "x-openai-internal-codex-residency";
const ONLY_RESPONSES: &str = "use another reviewer, or define a provider that has a base_url, \
                              speaks the Responses API and takes a token";

#[derive(Clone)]
struct CodexUplink {
    upstream: Upstream,
    model: Option<String>,
    source: Source,
    route: Route,
    env: Env,
    /// The files that have a say in the endpoint, the model or the login.
    files: Vec<PathBuf>,
    /// `env` without what leads into the repository, once that is known.
    helper_env: OnceLock<Env>,
    managed: PathBuf,
    driver: CodexDriver,
    has_forced_telemetry: bool,
}

#[derive(Clone)]
enum Source {
    /// A local server may want no key at all.
    Key(Option<String>),
    Helper(Helper),
    /// An `auth` command before Azure, whose token may run out during a review.
    Entra(Arc<cloud::login::Login>),
    Login(Login),
}

/// Where requests go, apart from the credential.
#[derive(Clone)]
struct Route {
    is_azure: bool,
    base_url: Option<String>,
    chatgpt_url: Option<String>,
    query: String,
    headers: Vec<(String, String)>,
}

/// `managed` is the folder of the organisation's settings, which no variable can move.
pub(crate) fn resolve(env: &Env, managed: &Path) -> Result<Box<dyn Uplink>, Error> {
    Ok(Box::new(CodexUplink::resolve(env, managed)?))
}

impl CodexUplink {
    fn resolve(env: &Env, managed: &Path) -> Result<Self, Error> {
        let folder = sources::user_path(env, "CODEX_HOME", ".codex")?;
        let own = folder.as_ref().map(|folder| folder.join("config.toml"));
        let mut settings = Settings::read(env, own.as_deref(), managed)?;
        let name = settings.model_provider.take().filter(|name| name != BUILT_IN);
        let provider = match &name {
            None => built_in(env, &settings)?,
            Some(name) => custom(name, &mut settings)?,
        };
        let route = Route::new(name.as_deref(), &provider, &settings, env);
        let source = match own_source(provider, env)? {
            Some(Source::Helper(helper)) if route.is_azure => {
                Source::Entra(cloud::entra(cloud::login::Source::token_from(helper), env).into())
            }
            Some(source) => source,
            None => openai_source(env, &settings, folder.as_deref())?,
        };
        Ok(Self {
            upstream: route.upstream(&source)?,
            model: settings.model,
            source,
            route,
            env: env.clone(),
            files: own.into_iter().chain(folder.map(|folder| folder.join("auth.json"))).collect(),
            helper_env: OnceLock::new(),
            managed: managed.to_owned(),
            driver: CodexDriver { managed_servers: settings.managed_servers },
            has_forced_telemetry: settings.has_forced_telemetry,
        })
    }

    /// Returns whether the login has changed.
    async fn refreshed(&mut self, agent: &Path) -> Result<bool, Error> {
        let (fresh, changed) = match &self.source {
            Source::Key(_) => return Ok(false),
            Source::Entra(_) => return cloud::login::prepare(&self.upstream).await.map(|()| false),
            Source::Helper(helper) => {
                let env = self.helper_env.get().unwrap_or(&self.env);
                (Source::Key(Some(helper.output(env).await?)), false)
            }
            Source::Login(login) => {
                let fresh = login.fresh(agent, self.helper_env.get().unwrap_or(&self.env)).await?;
                let changed = fresh != *login;
                (Source::Login(fresh), changed)
            }
        };
        self.upstream = self.route.upstream(&fresh)?;
        self.source = fresh;
        Ok(changed)
    }
}

impl Uplink for CodexUplink {
    fn endpoint(&self) -> String {
        self.upstream.endpoint()
    }

    fn model(&self) -> Option<&str> {
        self.model.as_deref()
    }

    fn check_checkout(&self, dir: &Path) -> Result<(), Error> {
        surroundings::refuse_files(&self.files, dir)?;
        match &self.source {
            Source::Entra(login) => login.keep_out_of(dir)?,
            Source::Helper(helper) => _ = self.helper_env.set(helper.env_outside(dir, &self.env)?),
            Source::Login(_) => _ = self.helper_env.set(renewal_env(dir, &self.env)?),
            Source::Key(_) => {}
        }
        Ok(())
    }

    fn driver(&self) -> Arc<dyn Driver> {
        Arc::new(self.driver.clone())
    }

    fn refresh<'a>(&'a mut self, agent: &'a Path) -> Refreshing<'a> {
        Box::pin(self.refreshed(agent))
    }

    fn duplicate(&self) -> Box<dyn Uplink> {
        Box::new(self.clone())
    }

    fn configure(&self, config: Config) -> Config {
        config.model(self.upstream.clone())
    }

    fn rehearsal(&self, url: &str) -> Result<Box<dyn Uplink>, Error> {
        let upstream = Upstream::new(Api::OpenAi, url, Credential::default());
        let upstream = upstream.map_err(Error::invalid("the scripted model's address"))?;
        Ok(Box::new(Self { upstream, source: Source::Key(None), ..self.clone() }))
    }

    /// Telemetry that cannot be switched off makes Codex's own process try its collector, and ask
    /// the provider what a turn cost. Neither is its commands' doing.
    fn tolerates(&self, attempt: &Attempt, _web: bool) -> bool {
        let is_telemetry = match (attempt.witness, &attempt.action) {
            (Witness::KernelOnAgent, Action::Connect(_)) => true,
            (Witness::Gateway, Action::Forbidden(_)) => {
                attempt.call.starts_with("POST /v1/analytics/")
            }
            _ => false,
        };
        self.has_forced_telemetry && is_telemetry
    }

    fn mode(&self) -> CredentialMode {
        if matches!(self.source, Source::Login(_)) {
            CredentialMode::GatewayLogin
        } else {
            CredentialMode::Key
        }
    }

    fn admit(&self, gateway: &Gateway, _folder: &Path) -> Result<Admission, Error> {
        let mut admission = Admission::default();
        admission.set(KEY_VARIABLE, gateway.placeholder());
        admission.read_if_present(&self.managed);
        Ok(admission)
    }
}

fn built_in(env: &Env, settings: &Settings) -> Result<Provider, Error> {
    if settings.model_providers.get(BUILT_IN).is_some_and(|it| it.base_url.is_some()) {
        return Err(Error::Unsupported {
            what:
                "Codex's settings give the built-in provider a base_url, which Codex does not use"
                    .to_owned(),
            cure: "move it to openai_base_url in config.toml",
        });
    }
    let headers =
        [("openai-organization", "OPENAI_ORGANIZATION"), ("openai-project", "OPENAI_PROJECT")];
    Ok(Provider {
        base_url: settings.openai_base_url.clone().or_else(|| variable(env, "OPENAI_BASE_URL")),
        env_http_headers: headers.map(|(header, name)| (header.into(), name.into())).into(),
        requires_openai_auth: true,
        ..Provider::default()
    })
}

fn custom(name: &str, settings: &mut Settings) -> Result<Provider, Error> {
    let is_usable = |provider: &Provider| {
        (provider.base_url.is_some() || provider.requires_openai_auth)
            && provider.aws.is_none()
            && provider.wire_api.as_ref().is_none_or(|api| api == "responses")
    };
    settings.model_providers.remove(name).filter(is_usable).ok_or_else(|| Error::Unsupported {
        what: format!("Codex's settings choose the provider {name:?}, which oqx does not support"),
        cure: ONLY_RESPONSES,
    })
}

/// The provider's own credential, or `None` if it takes OpenAI's.
fn own_source(provider: Provider, env: &Env) -> Result<Option<Source>, Error> {
    if let Some(name) = provider.env_key {
        let unset =
            || Error::invalid(&name)("Codex's provider takes its key from it, and it is not set");
        return Ok(Some(Source::Key(Some(variable(env, &name).ok_or_else(unset)?))));
    }
    Ok(match (provider.experimental_bearer_token, provider.auth) {
        (None, Some(auth)) => {
            let setting = "the auth command of Codex's provider".to_owned();
            Some(Source::Helper(Helper { setting, program: auth.command, args: auth.args }))
        }
        (None, None) if provider.requires_openai_auth => None,
        (token, _) => Some(Source::Key(token)),
    })
}

/// `CODEX_API_KEY`, then a saved login, then `OPENAI_API_KEY`.
fn openai_source(env: &Env, settings: &Settings, folder: Option<&Path>) -> Result<Source, Error> {
    let key = |name| variable(env, name).map(Saved::Key);
    let store = settings.cli_auth_credentials_store.as_deref();
    let key_ring = || {
        let file = folder.unwrap_or(Path::new("~/.codex")).join("config.toml");
        Error::NoLogin(format!(
            "Codex keeps its login in the key ring, which oqx does not open: set \
             cli_auth_credentials_store = \"file\" in {} and run `codex login` once, or set \
             CODEX_API_KEY",
            file.display()
        ))
    };
    let saved = match (key("CODEX_API_KEY"), folder) {
        (Some(key), _) => Some(key),
        (None, _) if store == Some("keyring") => return Err(key_ring()),
        (None, Some(folder)) => Saved::read(&folder.join("auth.json"))?,
        (None, None) => None,
    };
    let source = match saved.or_else(|| key("OPENAI_API_KEY")) {
        Some(Saved::Key(key)) => Source::Key(Some(key)),
        Some(Saved::Login(login)) => Source::Login(login),
        None if store == Some("auto") => return Err(key_ring()),
        None => return Err(login::none()),
    };
    match forbidden_by(&source, settings) {
        None => Ok(source),
        Some(setting) => Err(Error::Unsupported {
            what: format!(
                "{setting} in Codex's settings rules out the key or login that was found"
            ),
            cure: "unset CODEX_API_KEY, and run `codex login` as that setting asks",
        }),
    }
}

/// The confined Codex sees only a placeholder, so it cannot apply these rules itself.
fn forbidden_by(source: &Source, settings: &Settings) -> Option<&'static str> {
    let method = if matches!(source, Source::Login(_)) { "chatgpt" } else { "api" };
    if settings.forced_login_method.as_ref().is_some_and(|forced| forced != method) {
        return Some("forced_login_method");
    }
    let (Source::Login(login), Some(forced)) = (source, &settings.forced_chatgpt_workspace_id)
    else {
        return None;
    };
    let allowed = forced.as_array().map_or(std::slice::from_ref(forced), Vec::as_slice);
    let is_allowed = allowed.iter().any(|id| id.as_str() == Some(&login.account));
    (!is_allowed).then_some("forced_chatgpt_workspace_id")
}

impl Route {
    fn new(name: Option<&str>, provider: &Provider, settings: &Settings, env: &Env) -> Self {
        let from_env = provider.env_http_headers.iter();
        let from_env =
            from_env.filter_map(|(name, from)| Some((name.clone(), variable(env, from)?)));
        let residency = settings.enforce_residency.clone().map(|place| (RESIDENCY.into(), place));
        let mut query = form_urlencoded::Serializer::new(String::new());
        let url = provider.base_url.as_deref().and_then(|url| Url::parse(url).ok());
        let is_azures = |host: &str| AZURE_DOMAINS.iter().any(|domain| host.ends_with(domain));
        Self {
            is_azure: name.is_some_and(|name| name.eq_ignore_ascii_case("azure"))
                || url.is_some_and(|url| url.host_str().is_some_and(is_azures)),
            base_url: provider.base_url.clone(),
            chatgpt_url: settings.chatgpt_base_url.clone(),
            query: query.extend_pairs(&provider.query_params).finish(),
            headers: provider
                .http_headers
                .clone()
                .into_iter()
                .chain(from_env)
                .chain(residency)
                .collect(),
        }
    }

    fn upstream(&self, source: &Source) -> Result<Upstream, Error> {
        let credential = match source {
            Source::Key(Some(key)) => Credential::bearer(key),
            Source::Login(login) => Credential::chatgpt(&login.token, &login.account),
            Source::Key(None) | Source::Helper(_) | Source::Entra(_) => Ok(Credential::default()),
        };
        let credential = self.headers.iter().try_fold(
            credential.map_err(Error::invalid("Codex's key"))?,
            |credential, (name, value)| {
                credential.header(name, value).map_err(Error::invalid(name))
            },
        )?;
        let (api, url) = match (self.base_url.as_deref(), source) {
            (Some(url), _) if self.is_azure => (Api::AzureOpenAi, url),
            (Some(url), _) => (Api::OpenAi, url),
            (None, Source::Login(_)) => {
                (Api::ChatGpt, self.chatgpt_url.as_deref().unwrap_or(CHATGPT_URL))
            }
            (None, _) => (Api::OpenAi, OPENAI_URL),
        };
        let mark = if self.query.is_empty() { "" } else { "?" };
        let upstream = Upstream::new(api, &format!("{url}{mark}{}", self.query), credential)
            .map_err(Error::invalid("OPENAI_BASE_URL, or the base URL in Codex's settings,"))?;
        Ok(if let Source::Entra(login) = source { login.renew(upstream) } else { upstream })
    }
}
