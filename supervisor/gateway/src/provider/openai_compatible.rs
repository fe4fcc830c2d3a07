//! OpenAI's two APIs at one base URL.

use hyper::{Method, Uri};

use super::{Call, ChatCompletions, Provider, Responses};

#[derive(Debug)]
pub(crate) struct OpenAiCompatible;

impl Provider for OpenAiCompatible {
    fn base_path(&self) -> &'static str {
        "/v1"
    }

    fn route(&self, method: &Method, uri: &Uri) -> Option<Call> {
        Responses::OpenAi.route(method, uri).or_else(|| ChatCompletions.route(method, uri))
    }
}
