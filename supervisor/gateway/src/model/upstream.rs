//! A model's API: where it is, and the credential for it.

use std::fmt;

use hyper::header::{AUTHORIZATION, HeaderMap, HeaderName, HeaderValue};
use oqx_policy::Host;
use url::Url;

use crate::Error;
use crate::network::Destination;

/// The protocol that a model is served by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Api {
    /// The Messages API. Its base URL is like `https://api.anthropic.com`.
    Anthropic,
    /// The Responses API. Its base URL is like `https://api.openai.com/v1`.
    OpenAi,
    /// The Responses API behind a ChatGPT login, at `https://chatgpt.com/backend-api`.
    ChatGpt,
}

/// The headers that the gateway adds to a model's requests. `Debug` shows only their names.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Credential {
    pub(super) headers: HeaderMap,
}

impl Credential {
    /// An Anthropic API key, sent as `x-api-key`.
    pub fn key(key: &str) -> Result<Self, Error> {
        Self::default().header("x-api-key", key)
    }

    /// A token, sent as `authorization: Bearer`.
    pub fn bearer(token: &str) -> Result<Self, Error> {
        match token.trim() {
            "" => Err(Error::Credential),
            token => Self::default().header(AUTHORIZATION.as_str(), &format!("Bearer {token}")),
        }
    }

    /// The access token of a ChatGPT login, and the account that it is used for.
    pub fn chatgpt(token: &str, account: &str) -> Result<Self, Error> {
        Self::bearer(token)?.header(super::chatgpt::ACCOUNT, account)
    }

    /// Adds another header, such as a company gateway wants. Errors never quote its value.
    pub fn header(mut self, name: &str, value: &str) -> Result<Self, Error> {
        let name = HeaderName::try_from(name.trim()).map_err(|_| Error::Credential)?;
        let value = HeaderValue::try_from(value.trim()).ok().filter(|value| !value.is_empty());
        let mut value = value.ok_or(Error::Credential)?;
        value.set_sensitive(true);
        self.headers.insert(name, value);
        Ok(self)
    }
}

/// A model's API, with the real credential for it.
#[derive(Clone)]
pub struct Upstream {
    api: Api,
    url: Url,
    pub(super) at: Destination,
    pub(super) credential: Credential,
}

impl Upstream {
    /// `base_url` may be the vendor's, a company gateway's or a local server's.
    pub fn new(api: Api, base_url: &str, credential: Credential) -> Result<Self, Error> {
        let url = Url::parse(base_url).map_err(|_| Error::BaseUrl)?;
        let has_login = !url.username().is_empty() || url.password().is_some();
        let at = Destination::of(&url).filter(|_| !has_login).ok_or(Error::BaseUrl)?;
        Ok(Self { api, url, at, credential })
    }

    /// The protocol.
    pub(crate) fn api(&self) -> Api {
        self.api
    }

    /// The host and port.
    pub fn host(&self) -> &Host {
        &self.at.host
    }

    /// The base URL without its query, which may hold a key.
    pub fn endpoint(&self) -> String {
        self.url.origin().ascii_serialization() + self.prefix()
    }

    /// All that the gateway adds to a request, by name, less a scheme such as `Bearer`.
    pub(super) fn additions(&self) -> impl Iterator<Item = (&str, &[u8])> {
        let headers = self.credential.headers.iter().filter_map(|(name, value)| {
            Some((name.as_str(), value.as_bytes().rsplit(|&byte| byte == b' ').next()?))
        });
        let query = self.url.query().unwrap_or_default().split('&');
        let query = query.filter_map(|pair| pair.split_once('='));
        headers.chain(query.map(|(name, value)| (name, value.as_bytes())))
    }

    fn prefix(&self) -> &str {
        self.url.path().trim_end_matches('/')
    }

    /// The request target of `route`, with the base URL's query and then `query`.
    pub(super) fn target(&self, route: &str, query: Option<&str>) -> String {
        let query = self.url.query().into_iter().chain(query).collect::<Vec<_>>().join("&");
        let mark = if query.is_empty() { "" } else { "?" };
        format!("{}{route}{mark}{query}", self.prefix())
    }
}

impl fmt::Debug for Upstream {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:?} at {}", self.api, self.endpoint())
    }
}
