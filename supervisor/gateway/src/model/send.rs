//! Sends a request to the provider with the real credential, and makes sense of what goes wrong.

use std::sync::Arc;
use std::time::SystemTime;

use bytes::Bytes;
use http_body_util::{BodyExt, Limited};
use hyper::body::Incoming;
use hyper::header::{
    ACCEPT_ENCODING, CONTENT_ENCODING, CONTENT_LENGTH, CONTENT_TYPE, HOST, HeaderMap, HeaderValue,
    SET_COOKIE,
};
use hyper::{Method, Request, Response, StatusCode};
use oqx_policy::Host;
use serde_json::Value;
use tokio::sync::OnceCell;

use super::chatgpt::{self, Workspace};
use crate::check::{self, Fault, Rules};
use crate::credential::Credential;
use crate::error::UpstreamError;
use crate::event::Reporter;
use crate::network::{Destination, Dialer, Scheme};
use crate::patience::Retry;
use crate::reply::{self, Reply};
use crate::signature;
use crate::upstream::Site;
use crate::wire::fault::Complaint;
use crate::wire::mask::Mask;
use crate::wire::one_line;

/// For an error, or the account check.
const LARGEST_NOTE: usize = 1 << 20;
const LARGEST_LOOK_UP: usize = 32 << 20;
const BARRED: &str = "answered with a page that is not the API's, even to an empty request: a proxy \
                      wants you to sign in, or a CDN or a firewall bars this machine, whatever its \
                      key. Sign in, have it let through, or use another network";

pub(crate) struct Sender {
    rules: Arc<Rules>,
    workspace: OnceCell<Workspace>,
    dialer: Arc<Dialer>,
    reporter: Arc<Reporter>,
}

/// A request that has been checked, and has no credential yet.
#[derive(Clone)]
pub(super) struct Outgoing<'a> {
    pub(super) method: Method,
    pub(super) site: &'a Site,
    pub(super) target: String,
    /// The agent's headers, of which few go on.
    pub(super) asked: &'a HeaderMap,
    pub(super) body: Bytes,
}

/// A successful response, whose headers are safe to pass inside.
pub(super) struct Answer {
    pub(super) response: Response<Incoming>,
    /// What it was asked with, and its body might quote.
    pub(super) credential: Credential,
}

pub(super) struct Failure {
    pub(super) error: UpstreamError,
    /// The API's own reply, for an agent that may try again.
    reply: Option<Box<Reply>>,
}

enum Trouble {
    Failed(Failure),
    /// A 403 that is not in the API's own form, or a web page in the place of an answer.
    Page,
}

impl Failure {
    pub(super) fn into_reply(self) -> Reply {
        let own = || reply::error(StatusCode::BAD_GATEWAY, &self.error.to_string());
        self.reply.map_or_else(own, |reply| *reply)
    }
}

impl From<UpstreamError> for Failure {
    fn from(error: UpstreamError) -> Self {
        Self { error, reply: None }
    }
}

impl From<UpstreamError> for Trouble {
    fn from(error: UpstreamError) -> Self {
        Self::Failed(error.into())
    }
}

impl Trouble {
    fn at(self, host: &Host) -> Failure {
        match self {
            Self::Failed(failure) => failure,
            Self::Page => unusable(host, BARRED).into(),
        }
    }
}

impl Sender {
    pub(super) fn new(rules: &Arc<Rules>, dialer: &Arc<Dialer>, reporter: &Arc<Reporter>) -> Self {
        Self {
            rules: Arc::clone(rules),
            workspace: OnceCell::new(),
            dialer: Arc::clone(dialer),
            reporter: Arc::clone(reporter),
        }
    }

    /// Sends `request`, and once more if its credential is rejected and another can be had.
    pub(super) async fn send(&self, request: &Outgoing<'_>) -> Result<Answer, Failure> {
        let upstream = &self.rules.upstream;
        let credential = upstream.credential(None).await?;
        let failure = match self.send_with(request, &credential).await {
            Ok(response) => return Ok(Answer { response, credential }),
            Err(failure) => failure,
        };
        if !matches!(failure.error, UpstreamError::Rejected { .. }) {
            return Err(failure);
        }
        let renewed = upstream.credential(Some(&credential)).await?;
        if renewed == credential {
            return Err(failure);
        }
        Ok(Answer { response: self.send_with(request, &renewed).await?, credential: renewed })
    }

    /// A GET of the gateway's owner, for `reference` from the base URL.
    pub(crate) async fn look_up(
        &self,
        reference: &str,
        asked: &HeaderMap,
    ) -> Result<Bytes, UpstreamError> {
        let site = &self.rules.upstream.sites[0];
        let elsewhere = || unusable(&site.at.host, "is not the server that the look-up names");
        let target = site.resolve(reference).ok_or_else(elsewhere)?;
        let request = Outgoing { method: Method::GET, site, target, asked, body: Bytes::new() };
        let answer = self.send(&request).await.map_err(|failure| failure.error)?;
        let body = Limited::new(answer.response.into_body(), LARGEST_LOOK_UP).collect().await;
        let body = body.map_err(|cause| UpstreamError::unreachable(&site.at.host, cause))?;
        let mut body = body.to_bytes().to_vec();
        Mask::for_answers(&self.rules.upstream.additions(&answer.credential)).apply(&mut body);
        Ok(body.into())
    }

    /// Codex asks a ChatGPT workspace for its models, and makes do if it gets no list.
    pub(crate) async fn default_model(&self, version: &str) -> Option<String> {
        if !self.rules.upstream.provider.has_workspaces() {
            return None;
        }
        let models = format!("{}?client_version={version}", chatgpt::MODELS);
        chatgpt::first_model(&self.look_up(&models, &chatgpt::as_codex(version)?).await.ok()?)
    }

    pub(crate) fn host(&self) -> &Host {
        self.rules.upstream.host()
    }

    async fn send_with(
        &self,
        request: &Outgoing<'_>,
        credential: &Credential,
    ) -> Result<Response<Incoming>, Failure> {
        let mut at = &request.site.at;
        let mut credential = credential.clone();
        if self.rules.upstream.provider.has_workspaces() {
            let find = || self.find_workspace(request, &credential);
            let workspace = self.workspace.get_or_try_init(find).await?;
            at = &workspace.at;
            credential = credential.and(workspace.routing.clone());
        }
        match self.exchange(at, request, &credential).await {
            Ok(response) => return Ok(response),
            Err(Trouble::Page) if !request.body.is_empty() => {}
            Err(trouble) => return Err(trouble.at(&at.host)),
        }
        // A firewall may bar this machine, or only what the change holds. An empty request tells.
        let empty = Outgoing { body: "{}".into(), ..request.clone() };
        match self.exchange(at, &empty, &credential).await {
            Err(Trouble::Page) => Err(Trouble::Page.at(&at.host)),
            Ok(_) | Err(Trouble::Failed(_)) => {
                let what = "a firewall answered with a page, and lets an empty request through";
                Err(UpstreamError::Declined(at.host.clone(), what.into()).into())
            }
        }
    }

    async fn find_workspace(
        &self,
        request: &Outgoing<'_>,
        credential: &Credential,
    ) -> Result<Workspace, Failure> {
        let at = &request.site.at;
        let target = request.site.target(chatgpt::ACCOUNT_CHECK, None);
        let check = Outgoing { method: Method::GET, target, body: Bytes::new(), ..request.clone() };
        let response = self.exchange(at, &check, credential).await.map_err(|it| it.at(&at.host))?;
        let answer = read_note(response.into_body()).await;
        Ok(chatgpt::workspace(at, credential, &answer).map_err(|what| unusable(&at.host, what))?)
    }

    async fn exchange(
        &self,
        at: &Destination,
        request: &Outgoing<'_>,
        credential: &Credential,
    ) -> Result<Response<Incoming>, Trouble> {
        let request = self.authorised(at, request, credential);
        let request =
            request.ok_or_else(|| unusable(&at.host, "has a base URL that is not valid"))?;
        let (head, body) = self.dialer.send(at, request.map(reply::whole)).await?.into_parts();
        if head.status.is_redirection() {
            let what = "answered with a redirect, which oqx does not follow: correct the base URL";
            return Err(unusable(&at.host, what).into());
        }
        if head.headers.get_all(CONTENT_ENCODING).iter().any(|encoding| encoding != "identity") {
            let what = "compressed its reply although it was asked not to";
            return Err(unusable(&at.host, what).into());
        }
        let mask = Mask::for_errors(&self.rules.upstream.additions(credential));
        // A new response, since the old one remembers the server's reason phrase.
        let mut response = Response::new(body);
        *response.status_mut() = head.status;
        *response.headers_mut() = harmless(&head.headers, &mask);
        if head.status.is_success() {
            let kind = head.headers.get(CONTENT_TYPE).map_or(&[][..], HeaderValue::as_bytes);
            return if kind.starts_with(b"text/html") { Err(Trouble::Page) } else { Ok(response) };
        }
        Err(self.trouble(at, response, &mask).await)
    }

    fn authorised(
        &self,
        at: &Destination,
        outgoing: &Outgoing<'_>,
        credential: &Credential,
    ) -> Option<Request<Bytes>> {
        let request = Request::builder().method(&outgoing.method).uri(&outgoing.target);
        let mut request = request.body(outgoing.body.clone()).ok()?;
        let headers = request.headers_mut();
        *headers = check::forwarded(outgoing.asked);
        // The server must read the body as the check did, and the mask must be able to read the reply.
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        headers.insert(ACCEPT_ENCODING, HeaderValue::from_static("identity"));
        headers.extend(credential.headers.clone());
        headers.insert(HOST, at.authority().parse().ok()?);
        if let Some((keys, scope)) =
            credential.aws.as_ref().zip(self.rules.upstream.provider.aws_scope())
        {
            signature::sign(&mut request, keys, scope, SystemTime::now())?;
        }
        Some(request)
    }

    async fn trouble(
        &self,
        at: &Destination,
        response: Response<Incoming>,
        mask: &Mask,
    ) -> Trouble {
        let (mut head, body) = response.into_parts();
        let mut note = read_note(body).await;
        mask.apply(&mut note);
        let json: Value = serde_json::from_slice(&note).unwrap_or_default();
        let mut words = Complaint::within(&json).words().map_or(&note[..], str::as_bytes).to_vec();
        // JSON's escapes may have hidden the credential from the first pass.
        mask.apply(&mut words);
        let host = at.host.clone();
        let status = head.status.as_u16();
        let message = one_line(&words);
        let error = match self.rules.fault(status, &head.headers, &json) {
            Fault::Login
                if status == 403 && at.scheme == Scheme::Http && self.dialer.is_proxied(at) =>
            {
                let what = "answered 403 through the proxy, which may be blocking it: check the \
                            key, and have the host allowed or list it in NO_PROXY";
                UpstreamError::Unusable { host, what }
            }
            Fault::Login if status == 403 && !json.is_object() && !json.is_array() => {
                return Trouble::Page;
            }
            Fault::Login => UpstreamError::Rejected { host, status, message },
            Fault::Passing => {
                let retry = Retry::asked_by(&head.headers);
                UpstreamError::Status { host, status, message, retry }
            }
            // The route and the model exist, so this is about something that has since been added,
            // such as an image that the model has read.
            Fault::Lasting if status == 404 && self.reporter.was_reached() => {
                UpstreamError::BadRequest(host, format!("{message} ({status})"))
            }
            Fault::Lasting => UpstreamError::Status { host, status, message, retry: Retry::Never },
            Fault::TooLong => UpstreamError::TooLong(host, message),
            Fault::Declined => UpstreamError::Declined(host, message),
            Fault::Request => UpstreamError::BadRequest(host, format!("{message} ({status})")),
        };
        head.headers.remove(CONTENT_LENGTH);
        let reply = Response::from_parts(head, reply::whole(note));
        Trouble::Failed(Failure { error, reply: Some(Box::new(reply)) })
    }
}

fn harmless(headers: &HeaderMap, mask: &Mask) -> HeaderMap {
    let kept =
        headers.iter().filter(|(name, value)| *name != SET_COOKIE && !mask.finds(value.as_bytes()));
    let mut kept = kept.map(|(name, value)| (name.clone(), value.clone())).collect();
    reply::strip_hop_by_hop(&mut kept);
    kept
}

/// All of a short reply. One that is long or cut short counts as empty.
async fn read_note(body: Incoming) -> Vec<u8> {
    let note = Limited::new(body, LARGEST_NOTE).collect().await;
    note.map(|note| note.to_bytes().to_vec()).unwrap_or_default()
}

fn unusable(host: &Host, what: &'static str) -> UpstreamError {
    UpstreamError::Unusable { host: host.clone(), what }
}
