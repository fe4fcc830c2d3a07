//! What differs from one provider to the next. A new provider is one file here.

mod anthropic;
mod azure_openai;
mod bedrock;
mod chat_completions;
mod foundry;
pub(crate) mod gemini;
mod openai_compatible;
mod responses;
mod vertex;

use std::borrow::Cow;
use std::fmt::Debug;

use hyper::{HeaderMap, Method, Uri};
use oqx_policy::Action;
use serde_json::Value;

use crate::signature::Scope;
use crate::wire::Dialect;
use crate::wire::fault::{Complaint, Fault};
pub(crate) use anthropic::Anthropic;
pub(crate) use azure_openai::AzureOpenAi;
pub(crate) use bedrock::{Bedrock, Mantle};
pub(crate) use chat_completions::ChatCompletions;
pub(crate) use foundry::Foundry;
pub(crate) use gemini::Gemini;
pub(crate) use openai_compatible::OpenAiCompatible;
pub(crate) use responses::Responses;
pub(crate) use vertex::Vertex;

/// A provider's routes, envelopes, errors and way of signing.
pub(crate) trait Provider: Debug + Send + Sync {
    /// What its clients expect at the end of a base URL.
    fn base_path(&self) -> &'static str;

    /// What a request is for, if it is for the model. The target is compared as it came, so that no
    /// decoding or `..` can make it mean another route.
    fn route(&self, method: &Method, uri: &Uri) -> Option<Call>;

    /// The model's request within a body, which is then checked.
    fn request_in<'a>(&self, _route: Route, body: &'a [u8]) -> Result<Cow<'a, [u8]>, Action> {
        Ok(body.into())
    }

    /// What its own names for errors say of this one. The vendors' names are known to all.
    fn label(&self, _headers: &HeaderMap, _error: Complaint<'_>) -> Option<Fault> {
        None
    }

    /// Whether an event says, in a field of the provider's own, that its filter stepped in.
    fn has_filtered(&self, _event: &Value) -> bool {
        false
    }

    /// For whom AWS keys sign its requests, if it takes such keys.
    fn aws_scope(&self) -> Option<Scope<'_>> {
        None
    }

    /// Whether the account says which server holds its data, as a ChatGPT workspace does.
    fn has_workspaces(&self) -> bool {
        false
    }
}

/// What a request is for. A provider's other routes, such as uploads and batches, are ways out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    /// The model's answer.
    Completion,
    /// An answer of one token, by which an agent finds out which models it may use.
    Probe,
    /// The size of a request.
    CountTokens,
    /// The provider's web search.
    Search,
    /// Something that an honest agent asks for and can do without. The gateway declines it itself.
    Unserved,
}

/// A request that may go on, and where to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    /// What it is for.
    pub route: Route,
    /// Its path under the real base URL.
    pub path: String,
    pub(crate) dialect: Dialect,
    /// Which of the upstream's base URLs.
    pub(crate) site: usize,
}

impl Call {
    fn new(route: Route, dialect: Dialect, path: impl Into<String>) -> Self {
        Self { route, path: path.into(), dialect, site: 0 }
    }
}

/// The path of a POST that has no query, or else just the one `query`.
fn posted<'a>(method: &Method, uri: &'a Uri, query: Option<&str>) -> Option<&'a str> {
    let is_plain = uri.query().is_none() || uri.query() == query;
    (method == Method::POST && is_plain).then(|| uri.path())
}

/// Whether `name` is letters, digits and `marks`, and so means only itself in a path or a host.
pub(crate) fn is_name(name: &str, marks: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphanumeric())
        && name.chars().all(|it| it.is_ascii_alphanumeric() || marks.contains(it))
}
