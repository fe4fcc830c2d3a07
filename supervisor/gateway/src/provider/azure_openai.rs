//! OpenAI's two APIs at Azure. An `api-version` is part of the user's base URL.

use hyper::{HeaderMap, Method, Uri};

use super::{Call, OpenAiCompatible, Provider};
use crate::wire::fault::{Complaint, Fault};

const FILTERED: [&str; 2] = ["ResponsibleAIPolicyViolation", "content_filter"];
/// What is wrong with the deployment or the account. Azure answers most of these with 400.
const UNUSABLE: [&str; 7] = [
    "DeploymentNotFound",
    "OperationNotSupported",
    "OperationNotSupportedForModel",
    "SubscriptionNotRegistered",
    "Tenant provided in token does not match resource token",
    "unavailable_model",
    "unknown_model",
];
const BUSY: [&str; 4] = ["429", "RateLimitReached", "no_capacity", "too_many_requests"];

#[derive(Debug)]
pub(crate) struct AzureOpenAi;

impl Provider for AzureOpenAi {
    fn base_path(&self) -> &'static str {
        "/v1"
    }

    fn route(&self, method: &Method, uri: &Uri) -> Option<Call> {
        OpenAiCompatible.route(method, uri)
    }

    fn label(&self, _headers: &HeaderMap, error: Complaint<'_>) -> Option<Fault> {
        let labels: [(&[&str], Fault); 3] =
            [(&FILTERED, Fault::Declined), (&UNUSABLE, Fault::Lasting), (&BUSY, Fault::Passing)];
        labels.into_iter().find(|(codes, _)| error.is_labelled(codes)).map(|(_, fault)| fault)
    }
}
