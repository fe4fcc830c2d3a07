//! Every decision about a request from inside, and about its reply, as pure functions.
//!
//! A [`Gateway`](crate::Gateway) applies them itself. They are public so that they can be tried and
//! fuzzed with no socket.
//!
//! ```
//! use oqx_gateway::check::{HeaderMap, Method, Rules};
//! use oqx_gateway::{Api, Credential, Upstream};
//!
//! let upstream = Upstream::new(Api::Anthropic, "https://api.anthropic.com", Credential::default())?;
//! let rules = Rules { upstream, placeholder: "given".into(), web: false };
//! let mut headers = HeaderMap::new();
//! headers.insert("x-api-key", "given".parse()?);
//! assert!(rules.head(&Method::POST, &"/v1/files".parse()?, &headers).is_err());
//!
//! let call = rules.head(&Method::POST, &"/v1/messages".parse()?, &headers).expect("a model's route");
//! assert!(rules.body(&call, br#"{"tools": [{"name": "Read"}]}"#).is_ok());
//! assert!(rules.body(&call, br#"{"tools": [{"type": "web_fetch_20250910"}]}"#).is_err());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod hosts;
mod reader;
#[cfg(test)]
mod tests;

use std::fmt::Display;

pub use hyper::{HeaderMap, Method, Uri};
use oqx_policy::Action;
use serde_json::Value;

use crate::provider::gemini;
pub use crate::provider::{Call, Route};
use crate::upstream::Upstream;
use crate::wire::fault::Complaint;
pub use crate::wire::fault::Fault;
pub use crate::wire::frames::{Damaged, Frame, Frames};
use crate::wire::{self, Dialect};
pub(crate) use hosts::is_public;
pub use hosts::{Passage, is_token_host, passage, passage_below, proxied_host};
pub use reader::{Reader, Said};

/// The headers that the agents need. Others could pick an account, a method or, at a company's
/// gateway, another server, and are left behind. A final dash makes a prefix.
const FORWARDED: [&str; 18] = [
    "accept",
    "anthropic-beta",
    "anthropic-dangerous-direct-browser-access",
    "anthropic-version",
    "openai-beta",
    "originator",
    "session-id",
    "thread-id",
    "user-agent",
    "version",
    "x-app",
    "x-claude-code-",
    "x-client-request-id",
    "x-codex-",
    "x-goog-api-client",
    "x-openai-internal-codex-",
    "x-openai-subagent",
    "x-stainless-",
];

const KEY_HEADERS: [&str; 3] = ["api-key", "x-api-key", "x-goog-api-key"];

/// What a model request may be.
#[derive(Clone, Debug)]
pub struct Rules {
    /// The provider, whose model routes are the only ones allowed.
    pub upstream: Upstream,
    /// The only key that a request may carry.
    pub placeholder: String,
    /// Whether the provider may search the web.
    pub web: bool,
}

impl Rules {
    /// Checks all of a request that comes before its body.
    pub fn head(&self, method: &Method, uri: &Uri, headers: &HeaderMap) -> Result<Call, Action> {
        let call = self.upstream.provider.route(method, uri);
        let call = call.filter(|call| self.allows(call.route)).ok_or_else(other_route)?;
        if !self.has_only_the_placeholder(headers) {
            return Err(Action::Forbidden("a key other than the one that oqx gave".to_owned()));
        }
        if headers.get_all("content-encoding").iter().any(|encoding| encoding != "identity") {
            return Err(Action::Unintelligible("its body is compressed".to_owned()));
        }
        Ok(call)
    }

    /// Checks that a body makes the provider do nothing but answer. Returns the route again, since
    /// only the body tells a probe from a completion.
    pub fn body(&self, call: &Call, body: &[u8]) -> Result<Route, Action> {
        if call.dialect == Dialect::Gemini {
            return gemini::check_body(call.route, body, self.web).map(|()| call.route);
        }
        let is_completion = call.route == Route::Completion;
        // The Responses API keeps a request unless it is told not to.
        let stores_by_default = is_completion && call.dialect == Dialect::Responses;
        let request = self.upstream.provider.request_in(call.route, body)?;
        let request = wire::body::check(&request, self.web, stores_by_default)?;
        let wants_one_token = request.get("maxtokens").is_some_and(|most| most.get() == "1");
        Ok(if is_completion && wants_one_token { Route::Probe } else { call.route })
    }

    /// Why the provider answered with this error.
    pub fn fault(&self, status: u16, headers: &HeaderMap, body: &Value) -> Fault {
        let error = Complaint::within(body);
        error.fault(Some(status), self.upstream.provider.label(headers, error))
    }

    fn allows(&self, route: Route) -> bool {
        match route {
            Route::Completion | Route::Probe | Route::CountTokens | Route::Unserved => true,
            Route::Search => self.web,
        }
    }

    fn has_only_the_placeholder(&self, headers: &HeaderMap) -> bool {
        let keys = KEY_HEADERS.into_iter().flat_map(|name| headers.get_all(name));
        let tokens = headers.get_all("authorization").into_iter();
        let mut offered = keys
            .map(|key| Some(key.as_bytes()))
            .chain(tokens.map(|token| token.as_bytes().strip_prefix(b"Bearer ")))
            .peekable();
        offered.peek().is_some() && offered.all(|key| key == Some(self.placeholder.as_bytes()))
    }
}

/// Those of the agent's headers that go on to the provider.
pub fn forwarded(headers: &HeaderMap) -> HeaderMap {
    let is_needed = |name: &str| {
        FORWARDED
            .iter()
            .any(|&known| name == known || known.ends_with('-') && name.starts_with(known))
    };
    let needed = headers.iter().filter(|(name, _)| is_needed(name.as_str()));
    needed.map(|(name, value)| (name.clone(), value.clone())).collect()
}

pub(crate) fn other_route() -> Action {
    Action::Forbidden("a route that is not the model's".to_owned())
}

/// A request's name in a report.
pub(crate) fn describe(method: &Method, target: &impl Display) -> String {
    wire::excerpt(&format!("{method} {target}"))
}
