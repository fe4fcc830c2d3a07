//! A model's API: whose it is, where it is, and the credential for it.

use std::fmt;
use std::sync::Arc;

use oqx_policy::Host;
use url::Url;

use crate::credential::{Credential, Login};
use crate::error::{Error, UpstreamError};
use crate::network::Destination;
use crate::provider::{
    Anthropic, AzureOpenAi, Bedrock, ChatCompletions, Foundry, Gemini, Mantle, OpenAiCompatible,
    Provider, Responses, Vertex, is_name,
};

/// A provider for which a base URL says all. Those that need a region have their own constructors:
/// [`Upstream::bedrock`], [`Upstream::mantle`] and [`Upstream::vertex`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Api {
    /// The Messages API. Its base URL is like `https://api.anthropic.com`.
    Anthropic,
    /// The Responses API. Its base URL is like `https://api.openai.com/v1`.
    OpenAi,
    /// The Responses API behind a ChatGPT login, at `https://chatgpt.com/backend-api`.
    ChatGpt,
    /// The Chat Completions API. Its base URL is like `http://localhost:11434/v1`.
    ChatCompletions,
    /// Responses and Chat Completions both, for an agent that may use either.
    OpenAiCompatible,
    /// The Messages API at `https://RESOURCE.services.ai.azure.com/anthropic`.
    Foundry,
    /// Responses and Chat Completions at `https://RESOURCE.openai.azure.com/openai/v1`, or at
    /// `https://RESOURCE.openai.azure.com/openai?api-version=VERSION`.
    AzureOpenAi,
    /// The Gemini API. Its base URL is like `https://generativelanguage.googleapis.com`.
    Gemini,
}

/// A model's API, with the real credential for it. Its clones share a credential that is renewed.
///
/// ```
/// use oqx_gateway::{Api, Credential, Upstream};
///
/// let local = Upstream::new(Api::ChatCompletions, "http://localhost:8080/v1", Credential::default())?;
/// assert_eq!(local.host().port(), 8080);
///
/// let keys = Credential::aws("key-id", "secret", None)?;
/// let bedrock = Upstream::bedrock("eu-west-1", "https://bedrock-runtime.eu-west-1.amazonaws.com", keys)?;
/// # Ok::<(), oqx_gateway::Error>(())
/// ```
#[derive(Clone)]
pub struct Upstream {
    pub(crate) provider: Arc<dyn Provider>,
    /// Never empty. Only Vertex has more than one.
    pub(crate) sites: Vec<Site>,
    fixed: Credential,
    login: Option<Arc<Login>>,
}

/// A base URL.
#[derive(Clone)]
pub(crate) struct Site {
    url: Url,
    pub(crate) at: Destination,
}

impl Upstream {
    /// `base_url` may be the vendor's, a company gateway's or a local server's.
    pub fn new(api: Api, base_url: &str, credential: Credential) -> Result<Self, Error> {
        let provider: Arc<dyn Provider> = match api {
            Api::Anthropic => Arc::new(Anthropic),
            Api::OpenAi => Arc::new(Responses::OpenAi),
            Api::ChatGpt => Arc::new(Responses::ChatGpt),
            Api::ChatCompletions => Arc::new(ChatCompletions),
            Api::OpenAiCompatible => Arc::new(OpenAiCompatible),
            Api::Gemini => Arc::new(Gemini),
            Api::Foundry => Arc::new(Foundry),
            Api::AzureOpenAi => Arc::new(AzureOpenAi),
        };
        Self::at(provider, base_url, credential)
    }

    /// Amazon Bedrock in `region`, at a base URL like `https://bedrock-runtime.REGION.amazonaws.com`.
    /// It takes [AWS keys](Credential::aws), or an API key as a [bearer token](Credential::bearer).
    pub fn bedrock(region: &str, base_url: &str, credential: Credential) -> Result<Self, Error> {
        Self::at(Arc::new(Bedrock { region: region_name(region)? }), base_url, credential)
    }

    /// Bedrock's Messages API, at a base URL like `https://bedrock-mantle.REGION.api.aws/anthropic`.
    pub fn mantle(region: &str, base_url: &str, credential: Credential) -> Result<Self, Error> {
        Self::at(Arc::new(Mantle { region: region_name(region)? }), base_url, credential)
    }

    /// Anthropic's models on Google Vertex AI, for `project` alone. `regions` are those that may be
    /// used, the usual one first, each with a base URL like `https://aiplatform.googleapis.com/v1`.
    pub fn vertex(
        project: &str,
        regions: &[(impl AsRef<str>, impl AsRef<str>)],
        credential: Credential,
    ) -> Result<Self, Error> {
        // An old project's name has a domain and a colon in front.
        if !is_name(project, "-._:") {
            return Err(Error::Project);
        }
        let (mut locations, mut sites) = (Vec::new(), Vec::new());
        for (region, base_url) in regions {
            let location =
                format!("/projects/{project}/locations/{}", region_name(region.as_ref())?);
            sites.push(Site::new(base_url.as_ref())?.below(&location));
            locations.push(location);
        }
        if sites.is_empty() {
            return Err(Error::Region);
        }
        Ok(Self { provider: Arc::new(Vertex { locations }), sites, fixed: credential, login: None })
    }

    /// Has `fetch` supply a credential that runs out, which is added to the fixed one. It is called
    /// at the first request, a minute before [the expiry](Credential::until), and when the provider
    /// rejects the credential. Its error is shown to the user, so it must hold no secret.
    ///
    /// ```
    /// use oqx_gateway::{Api, Credential, Upstream};
    ///
    /// # async fn sign_in() -> Result<String, String> { Ok("token".into()) }
    /// let url = "https://mine.services.ai.azure.com/anthropic";
    /// let upstream = Upstream::new(Api::Foundry, url, Credential::default())?.renewed_by(|| async {
    ///     Credential::bearer(&sign_in().await?).map_err(|error| error.to_string())
    /// });
    /// # Ok::<(), oqx_gateway::Error>(())
    /// ```
    #[must_use]
    pub fn renewed_by<F>(self, fetch: impl Fn() -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<Credential, String>> + Send + 'static,
    {
        Self { login: Some(Arc::new(Login::new(move || Box::pin(fetch())))), ..self }
    }

    /// Fetches a [renewed](Self::renewed_by) credential now if one is due, so that a login that has
    /// run out shows before an agent is started.
    pub async fn log_in(&self) -> Result<(), UpstreamError> {
        self.credential(None).await.map(drop)
    }

    /// The host and port.
    pub fn host(&self) -> &Host {
        &self.sites[0].at.host
    }

    /// The base URL without its query, which may hold a key. Vertex's ends in the project and region.
    pub fn endpoint(&self) -> String {
        self.sites[0].endpoint()
    }

    /// The [endpoint](Self::endpoint), and then those of any other regions that requests may go to.
    pub fn endpoints(&self) -> Vec<String> {
        self.sites.iter().map(Site::endpoint).collect()
    }

    /// The credential for the next request, which is another than `rejected` if one can be had.
    pub(crate) async fn credential(
        &self,
        rejected: Option<&Credential>,
    ) -> Result<Credential, UpstreamError> {
        let Some(login) = &self.login else { return Ok(self.fixed.clone()) };
        let whole = |renewed: &Credential| self.fixed.clone().and(renewed.clone());
        Ok(whole(&login.credential(|it| rejected == Some(&whole(it))).await?))
    }

    /// All that the gateway adds to a request that has `credential`, by name.
    pub(crate) fn additions<'a>(&'a self, credential: &'a Credential) -> Vec<(&'a str, &'a [u8])> {
        let queries = self.sites.iter().filter_map(|site| site.url.query());
        let pairs = queries.flat_map(|query| query.split('&')).filter_map(|it| it.split_once('='));
        let mut additions = credential.secrets();
        additions.extend(pairs.map(|(name, value)| (name, value.as_bytes())));
        additions
    }

    fn at(provider: Arc<dyn Provider>, base_url: &str, fixed: Credential) -> Result<Self, Error> {
        Ok(Self { provider, sites: vec![Site::new(base_url)?], fixed, login: None })
    }
}

fn region_name(region: &str) -> Result<String, Error> {
    is_name(region, "-").then(|| region.to_owned()).ok_or(Error::Region)
}

impl Site {
    fn new(base_url: &str) -> Result<Self, Error> {
        let url = Url::parse(base_url).map_err(|_| Error::BaseUrl)?;
        let has_login = !url.username().is_empty() || url.password().is_some();
        let at = Destination::of(&url).filter(|_| !has_login).ok_or(Error::BaseUrl)?;
        Ok(Self { url, at })
    }

    fn below(mut self, path: &str) -> Self {
        self.url.set_path(&[self.prefix(), path].concat());
        self
    }

    fn endpoint(&self) -> String {
        self.url.origin().ascii_serialization() + self.prefix()
    }

    fn prefix(&self) -> &str {
        self.url.path().trim_end_matches('/')
    }

    /// The request target of `route`, with the base URL's query and then `query`.
    pub(crate) fn target(&self, route: &str, query: Option<&str>) -> String {
        self.with_queries(&[self.prefix(), route].concat(), query)
    }

    /// The request target of a relative reference, if it stays on this server.
    pub(crate) fn resolve(&self, reference: &str) -> Option<String> {
        let url = self.clone().below("/").url.join(reference).ok()?;
        (url.origin() == self.url.origin()).then(|| self.with_queries(url.path(), url.query()))
    }

    fn with_queries(&self, path: &str, query: Option<&str>) -> String {
        let query = self.url.query().into_iter().chain(query).collect::<Vec<_>>().join("&");
        let mark = if query.is_empty() { "" } else { "?" };
        format!("{path}{mark}{query}")
    }
}

impl fmt::Debug for Upstream {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:?} at {}", self.provider, self.endpoint())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::wire::mask::Mask;

    #[test]
    fn an_answer_loses_only_keys_and_an_error_loses_every_secret_that_was_added() {
        let (key, team, project) =
            ("made-up-made-up-secret", "platform-engineering", "our-own-project-name");
        let credential = Credential::bearer(key).unwrap().header("x-team", team).unwrap();
        let credential = credential.plain_header("x-goog-user-project", project).unwrap();
        let url = "https://a.test/?api-key=made-up-for-the-query";
        let upstream = Upstream::new(Api::OpenAi, url, credential.clone()).unwrap();
        let additions = upstream.additions(&credential);
        let finds = |mask: Mask| [key, url, team, project].map(|text| mask.finds(text.as_bytes()));
        assert_eq!(finds(Mask::for_answers(&additions)), [true, true, false, false]);
        assert_eq!(finds(Mask::for_errors(&additions)), [true, true, true, false]);
    }

    #[test]
    fn no_part_of_aws_keys_but_their_id_shows_in_debug() {
        let keys = Credential::aws("id", "made-up-secret", Some("made-up-session")).unwrap();
        assert!(!format!("{keys:?}").contains("made-up"));
    }

    #[test]
    fn a_look_up_stays_on_the_server() {
        let site = Site::new("http://a.test/v1?v=1").unwrap();
        assert_eq!(site.resolve("models").unwrap(), "/v1/models?v=1");
        assert_eq!(site.resolve("../props?model=m").unwrap(), "/props?v=1&model=m");
        assert_eq!(site.resolve("//b.test/models"), None);
    }

    #[test]
    fn a_project_or_a_region_is_only_a_name() {
        let vertex = |project, region| {
            Upstream::vertex(project, &[(region, "https://a.test/v1/")], Credential::default())
        };
        let endpoint = vertex("example.com:ours", "us-east5").unwrap().endpoint();
        assert_eq!(endpoint, "https://a.test/v1/projects/example.com:ours/locations/us-east5");
        assert!(matches!(vertex("ours/../theirs", "eu"), Err(Error::Project)));
        assert!(matches!(vertex("ours", "b.test/"), Err(Error::Region)));
    }
}
