//! Which server the built-in reviewer asks, through which API, and with which key.
//!
//! A key in the usual variables goes only to the server that those variables name. A server in the
//! settings gets only the key that the settings name.

use oqx_gateway::{Api, Config, Credential, Network, Upstream};
use oqx_state::settings::{Builtin, BuiltinApi, Env};
use url::Url;

use super::api::Dialect;
use crate::claude::CloudChoice;
use crate::cloud::{self, Wrapping};
use crate::credentials::Error;
use crate::credentials::sources::variable;

const MESSAGES_URL: &str = "ANTHROPIC_BASE_URL";
const MESSAGES_KEY: &str = "ANTHROPIC_API_KEY";
const MESSAGES_TOKEN: &str = "ANTHROPIC_AUTH_TOKEN";
const MESSAGES_MODEL: &str = "claude-opus-5-6";
const OPENAI_MODEL: &str = "gpt-5.6-sol";
const OPENAI_URL: &str = "OPENAI_BASE_URL";
const OPENAI_KEY: &str = "OPENAI_API_KEY";
const MESSAGES_SERVER: &str = "https://api.anthropic.com";
const OPENAI_SERVER: &str = "https://api.openai.com/v1";
/// Where other programs are told that `OPENAI_API_KEY` is some other server's.
const OTHER_URLS: [&str; 2] = ["OPENAI_API_BASE", "AZURE_OPENAI_ENDPOINT"];
/// A proxy would take these for its own addresses, and be given the code and the key.
pub const THIS_MACHINE: &str = "localhost,127.0.0.0/8,0.0.0.0,::1";
const NONE: &str = "it has no model to ask: set ANTHROPIC_API_KEY or OPENAI_API_KEY, or \
                    OPENAI_BASE_URL for a server of your own";

#[derive(Clone)]
pub(super) struct Way {
    pub(super) upstream: Upstream,
    pub(super) dialect: Dialect,
    pub(super) server: Server,
    /// The model that the settings or the variables choose.
    pub(super) model: Option<String>,
}

#[derive(Clone)]
pub(super) enum Server {
    /// The API's maker's. Nothing names it but a key, which may have been set for another program.
    Usual,
    /// One that the user named, and that may be asked about itself.
    Named {
        /// The same below `/v1`, which people leave out.
        versioned: Option<Box<Upstream>>,
    },
    Cloud(Box<CloudChoice>),
}

/// An API whose key and server have usual variables.
#[derive(Clone, Copy)]
pub enum Maker {
    Anthropic,
    OpenAi,
}

impl Maker {
    /// The server that the variables name, with the credential that they hold. No settings count.
    pub fn upstream(self, env: &Env) -> Result<Upstream, Error> {
        let (api, route, url_variable, usual_url) = match self {
            Self::Anthropic => {
                (BuiltinApi::Messages, Api::Anthropic, MESSAGES_URL, MESSAGES_SERVER)
            }
            Self::OpenAi => {
                (BuiltinApi::Responses, Api::OpenAiCompatible, OPENAI_URL, OPENAI_SERVER)
            }
        };
        let credential = credential(api, env, &Builtin::default())?;
        let url = variable(env, url_variable);
        if url.is_none() {
            check_the_usual_server(api, env, &credential)?;
        }
        Upstream::new(route, url.as_deref().unwrap_or(usual_url), credential)
            .map_err(Error::invalid(url_variable))
    }
}

impl Way {
    pub(super) fn find(env: &Env, settings: &Builtin) -> Result<Self, Error> {
        if settings.api.is_none()
            && settings.base_url.is_none()
            && let Some(choice) = CloudChoice::find(env)?
        {
            return Ok(Self::in_cloud(choice, settings));
        }
        let api = settings.api.or_else(|| implied_api(env, settings));
        let api = api.ok_or_else(|| Error::NoLogin(NONE.to_owned()))?;
        let (route, dialect, url_variable, usual_url) = match api {
            BuiltinApi::Messages => {
                (Api::Anthropic, Dialect::Messages, MESSAGES_URL, MESSAGES_SERVER)
            }
            BuiltinApi::Responses => (Api::OpenAi, Dialect::Responses, OPENAI_URL, OPENAI_SERVER),
            BuiltinApi::ChatCompletions => {
                (Api::ChatCompletions, Dialect::ChatCompletions, OPENAI_URL, OPENAI_SERVER)
            }
        };
        let (url, url_setting) = match &settings.base_url {
            Some(url) => (Some(url.clone()), "`base_url` under [builtin]"),
            None => (variable(env, url_variable), url_variable),
        };
        let credential = credential(api, env, settings)?;
        if url.is_none() {
            check_the_usual_server(api, env, &credential)?;
        }
        let at = |url: &str| {
            Upstream::new(route, url, credential.clone()).map_err(Error::invalid(url_setting))
        };
        let (upstream, server) = match url.as_deref().map(|url| bases(url, dialect)) {
            None => (at(usual_url)?, Server::Usual),
            Some((base, versioned)) => {
                let versioned = versioned.as_deref().map(at).transpose()?.map(Box::new);
                (at(&base)?, Server::Named { versioned })
            }
        };
        let is_by_variables = api == BuiltinApi::Messages && settings.base_url.is_none();
        let in_variable = variable(env, "ANTHROPIC_MODEL").filter(|_| is_by_variables);
        Ok(Self { upstream, dialect, server, model: settings.model.clone().or(in_variable) })
    }

    fn in_cloud(choice: CloudChoice, settings: &Builtin) -> Self {
        let model = choice.model_id(settings.model.as_deref(), MESSAGES_MODEL);
        let dialect = match choice.cloud.envelope(&model).wrapping {
            Wrapping::Plain => Dialect::Messages,
            Wrapping::Bedrock => Dialect::Bedrock,
            Wrapping::Vertex => Dialect::Vertex,
        };
        let upstream = choice.cloud.upstream().clone();
        Self { upstream, dialect, server: Server::Cloud(choice.into()), model: Some(model) }
    }

    pub(super) fn cloud(&self) -> Option<&CloudChoice> {
        match &self.server {
            Server::Cloud(choice) => Some(choice),
            Server::Usual | Server::Named { .. } => None,
        }
    }

    /// Opens the gateway to the server.
    pub(super) fn configure(&self, config: Config) -> Config {
        let config = config.prefer(Network::direct().no_proxy(THIS_MACHINE));
        match self.cloud() {
            Some(choice) => choice.configure(config),
            None => config.model(self.upstream.clone()),
        }
    }

    /// The server's name for the `wanted` model, or for the one to use if none is wanted.
    pub(super) fn model_id(&self, wanted: Option<&str>) -> String {
        let name = wanted.or(self.model.as_deref()).unwrap_or(self.usual_model());
        self.cloud().map_or(name.to_owned(), |choice| choice.model_id(Some(name), MESSAGES_MODEL))
    }

    /// The model to ask for, if neither the user nor the server names one.
    pub(super) fn usual_model(&self) -> &'static str {
        match self.dialect {
            Dialect::Messages | Dialect::Bedrock | Dialect::Vertex => MESSAGES_MODEL,
            Dialect::Responses | Dialect::ChatCompletions => OPENAI_MODEL,
        }
    }

    /// Where `model` is asked, below the gateway's base URL.
    pub(super) fn path(&self, model: &str) -> String {
        self.cloud().map_or(route_of(self.dialect).to_owned(), |it| it.cloud.envelope(model).path)
    }
}

fn route_of(dialect: Dialect) -> &'static str {
    match dialect {
        Dialect::Messages | Dialect::Bedrock | Dialect::Vertex => "/v1/messages",
        Dialect::Responses => "/responses",
        Dialect::ChatCompletions => "/chat/completions",
    }
}

/// `written` without any of the route that a request adds, and the same with `/v1` if that may be missing.
fn bases(written: &str, dialect: Dialect) -> (String, Option<String>) {
    let Ok(url) = Url::parse(written) else { return (written.to_owned(), None) };
    let with_path = |path: &str| {
        let mut url = url.clone();
        url.set_path(path);
        String::from(url)
    };
    let path = url.path().trim_end_matches('/');
    let path = path.strip_suffix(route_of(dialect)).unwrap_or(path);
    match (dialect == Dialect::Messages, path.strip_suffix("/v1")) {
        (true, above) => (with_path(above.unwrap_or(path)), None),
        (false, Some(_)) => (with_path(path), None),
        (false, None) => (with_path(path), Some(with_path(&[path, "/v1"].concat()))),
    }
}

/// Whether the variables name a server for the Messages API that this way does not lead to.
pub(super) fn passes_over_a_server(way: &Way, env: &Env) -> Option<&'static str> {
    (way.dialect != Dialect::Messages && variable(env, MESSAGES_URL).is_some())
        .then_some(MESSAGES_URL)
}

fn implied_api(env: &Env, settings: &Builtin) -> Option<BuiltinApi> {
    let is_set = |name| variable(env, name).is_some();
    // A key may have been set for another program, so a server that is named outweighs it.
    let is_outweighed = is_set(OPENAI_URL) && !is_set(MESSAGES_URL);
    if settings.base_url.is_some() {
        Some(BuiltinApi::ChatCompletions)
    } else if (is_set(MESSAGES_KEY) || is_set(MESSAGES_TOKEN)) && !is_outweighed {
        Some(BuiltinApi::Messages)
    } else if is_set(OPENAI_URL) {
        Some(BuiltinApi::ChatCompletions)
    } else {
        is_set(OPENAI_KEY).then_some(BuiltinApi::Responses)
    }
}

fn credential(api: BuiltinApi, env: &Env, settings: &Builtin) -> Result<Credential, Error> {
    let is_messages = api == BuiltinApi::Messages;
    let key_header = if is_messages { "x-api-key" } else { "authorization" };
    let headers = match (&settings.key_env, &settings.base_url) {
        (Some(_), None) if settings.api.is_none() => {
            return Err(Error::invalid("`key_env` under [builtin]")(
                "give `base_url` or `api` with it",
            ));
        }
        // The name is not quoted: people put the key itself there.
        (Some(name), _) if variable(env, name).is_none() => {
            let cause =
                "it must be the name of a variable that holds the key, and no such variable is set";
            return Err(Error::invalid("`key_env` under [builtin]")(cause));
        }
        (Some(name), _) => vec![(key_header, name.as_str())],
        (None, Some(_)) => Vec::new(),
        (None, None) if is_messages => {
            vec![(key_header, MESSAGES_KEY), ("authorization", MESSAGES_TOKEN)]
        }
        (None, None) => vec![
            (key_header, OPENAI_KEY),
            ("openai-organization", "OPENAI_ORGANIZATION"),
            ("openai-project", "OPENAI_PROJECT"),
        ],
    };
    let is_by_variables = is_messages && settings.base_url.is_none();
    let mut credential =
        if is_by_variables { cloud::custom_headers(env)? } else { Credential::default() };
    for (header, name) in headers {
        let Some(value) = variable(env, name) else { continue };
        let scheme = if header == "authorization" { "Bearer " } else { "" };
        credential =
            credential.header(header, &[scheme, &value].concat()).map_err(Error::invalid(name))?;
    }
    Ok(credential)
}

fn check_the_usual_server(
    api: BuiltinApi,
    env: &Env,
    credential: &Credential,
) -> Result<(), Error> {
    if *credential == Credential::default() {
        return Err(Error::NoLogin(NONE.to_owned()));
    }
    let other = OTHER_URLS.into_iter().find(|name| variable(env, name).is_some());
    match other.filter(|_| api != BuiltinApi::Messages) {
        None => Ok(()),
        Some(name) => Err(Error::Unsupported {
            what: format!("{name} names a server, and oqx does not read it"),
            cure: "set OPENAI_BASE_URL to the server that you mean",
        }),
    }
}
