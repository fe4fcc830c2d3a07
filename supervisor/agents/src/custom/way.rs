//! Chooses among a reviewer's `api` tables.

use std::collections::BTreeSet;

use oqx_gateway::{Api, Credential, Upstream};
use oqx_state::settings::{ApiKind, CustomApi, Env};

use crate::credentials::Error;
use crate::credentials::sources::variable;

/// The server, the key and the model that the user's variables choose.
pub(crate) struct Way<'a> {
    pub(crate) api: &'a CustomApi,
    pub(crate) upstream: Upstream,
    pub(crate) model: Option<String>,
    /// Whether a variable named the server.
    pub(crate) is_named: bool,
}

impl<'a> Way<'a> {
    /// The first of `apis` that has a key and a server. `None` if there are none to choose from.
    pub(crate) fn find(
        apis: &'a [CustomApi],
        asked: Option<&str>,
        env: &Env,
    ) -> Result<Option<Self>, Error> {
        if apis.is_empty() {
            return Ok(None);
        }
        let (apis, model) = meant(apis, asked)?;
        for api in &apis {
            if let Some(way) = Self::through(api, model, env)? {
                return Ok(Some(way));
            }
        }
        let ways = Vec::from_iter(apis.into_iter().map(wants));
        Err(Error::NoLogin(format!("it has no key: set {}", ways.join(", or "))))
    }

    fn through(api: &'a CustomApi, model: Option<&str>, env: &Env) -> Result<Option<Self>, Error> {
        let read = |name: &Option<String>| variable(env, name.as_ref()?);
        let named = read(&api.base_url_env);
        let Some(url) = named.as_ref().or(api.base_url.as_ref()) else { return Ok(None) };
        let key = api.key_env.iter().find_map(|name| Some((name, variable(env, name)?)));
        let credential = match key {
            Some((name, key)) => credential(api.kind, &key).map_err(Error::invalid(name))?,
            None if api.key_env.is_empty() => Credential::default(),
            None => return Ok(None),
        };
        let setting = api.base_url_env.as_deref().filter(|_| named.is_some());
        let upstream = upstream(api.kind, url, credential)
            .map_err(Error::invalid(setting.unwrap_or("`base_url`")))?;
        let model = model.map(String::from).or_else(|| read(&api.model_env));
        let model = model.or_else(|| api.model.clone());
        Ok(Some(Self { api, upstream, model, is_named: named.is_some() }))
    }
}

/// Where the tables name providers, a model names one too: a guess could send code to another.
fn meant<'a, 'm>(
    apis: &'a [CustomApi],
    asked: Option<&'m str>,
) -> Result<(Vec<&'a CustomApi>, Option<&'m str>), Error> {
    let providers = BTreeSet::from_iter(apis.iter().filter_map(|api| api.provider.as_deref()));
    let Some(model) = asked.filter(|_| !providers.is_empty()) else {
        return Ok((apis.iter().collect(), asked));
    };
    let named = model.split_once('/').filter(|(provider, _)| providers.contains(provider));
    let Some((provider, name)) = named else {
        let providers = Vec::from_iter(providers).join("/ or ");
        return Err(Error::Unsupported {
            what: format!("the model {model:?} does not begin with {providers}/"),
            cure: "give --model one that does",
        });
    };
    Ok((apis.iter().filter(|api| api.provider.as_deref() == Some(provider)).collect(), Some(name)))
}

fn credential(kind: ApiKind, key: &str) -> Result<Credential, oqx_gateway::Error> {
    match kind {
        ApiKind::Messages => Credential::key(key),
        ApiKind::Responses | ApiKind::ChatCompletions => Credential::bearer(key),
        ApiKind::Gemini => Credential::default().header("x-goog-api-key", key),
    }
}

fn upstream(kind: ApiKind, url: &str, key: Credential) -> Result<Upstream, oqx_gateway::Error> {
    match kind {
        // Clients differ in whether this belongs to the base URL.
        ApiKind::Messages => {
            Upstream::new(Api::Anthropic, url.trim_end_matches('/').trim_end_matches("/v1"), key)
        }
        ApiKind::Responses => Upstream::new(Api::OpenAi, url, key),
        ApiKind::ChatCompletions => Upstream::new(Api::ChatCompletions, url, key),
        ApiKind::Gemini => Upstream::new(Api::Gemini, url, key),
    }
}

/// What has to be set for `api` to be taken.
fn wants(api: &CustomApi) -> String {
    let server = api.base_url_env.as_deref().unwrap_or("`base_url`");
    let key = api.key_env.first().map(String::as_str);
    Vec::from_iter(key.into_iter().chain(api.base_url.is_none().then_some(server))).join(" and ")
}
