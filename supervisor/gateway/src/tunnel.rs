//! The gateway as an HTTP proxy: `CONNECT`, and plain requests that name their host.

use std::sync::{Arc, Mutex};

use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::upgrade::OnUpgrade;
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
use oqx_policy::{Action, Host};

use crate::check::{self, Passage};
use crate::event::Reporter;
use crate::network::{self, Destination, Dialer, Scheme, Stream};
use crate::reply::{self, Reply};
use crate::{Event, Retry, UpstreamError, Wildcard};

const COPY_BUFFER: usize = 64 << 10;

pub(crate) struct Tunnels {
    pub(crate) hosts: Vec<Host>,
    pub(crate) wildcards: Vec<Wildcard>,
    pub(crate) model_host: Option<Host>,
    pub(crate) web: bool,
    pub(crate) dialer: Arc<Dialer>,
    pub(crate) reporter: Arc<Reporter>,
}

/// A tunnel that has been agreed to. Its connection's task carries it, and so ends it too.
#[derive(Default)]
pub(crate) struct Pending(Mutex<Option<(OnUpgrade, Stream)>>);

impl Pending {
    fn set(&self, inside: OnUpgrade, outside: Stream) {
        if let Ok(mut slot) = self.0.lock() {
            *slot = Some((inside, outside));
        }
    }

    pub(crate) async fn carry(self) {
        if let Ok(Some((inside, mut outside))) = self.0.into_inner()
            && let Ok(mut inside) = inside.await.map(TokioIo::new)
        {
            let size = COPY_BUFFER;
            // A tunnel ends when either side hangs up, politely or not.
            tokio::io::copy_bidirectional_with_sizes(&mut inside, &mut outside, size, size)
                .await
                .ok();
        }
    }
}

enum Trouble {
    NotAllowed,
    Upstream(UpstreamError),
}

impl From<UpstreamError> for Trouble {
    fn from(error: UpstreamError) -> Self {
        Self::Upstream(error)
    }
}

impl Tunnels {
    pub(crate) async fn answer(&self, request: Request<Incoming>, pending: &Pending) -> Reply {
        let method = request.method().clone();
        let Some(host) = check::proxied_host(&method, request.uri()) else {
            let call = check::describe(&method, request.uri());
            let action = Action::Unintelligible("it names no plain host and port".to_owned());
            return self.reporter.refuse(call, action, StatusCode::FORBIDDEN).await;
        };
        let is_model = self.model_host.as_ref() == Some(&host);
        let note = |failure: Option<&UpstreamError>| {
            if self.hosts.contains(&host) {
                self.reporter.standing().note_tunnel(&host, failure);
            }
        };
        match self.pass(&host, request, pending).await {
            Ok(reply) => {
                note(None);
                if is_model {
                    self.reporter.model_worked();
                }
                reply
            }
            Err(Trouble::NotAllowed) => {
                let call = check::describe(&method, &host);
                let action = Action::Connect(host.to_string());
                self.reporter.refuse(call, action, StatusCode::FORBIDDEN).await
            }
            Err(Trouble::Upstream(error)) => {
                note(Some(&error));
                // Once the model has been reached, the agent's own patience applies.
                if is_model && self.reporter.retry(&error) == Retry::Never {
                    return self.reporter.give_up(error).await;
                }
                let reply = reply::error(StatusCode::BAD_GATEWAY, &error.to_string());
                self.reporter.send(Event::TunnelFailed(error)).await;
                reply
            }
        }
    }

    async fn pass(
        &self,
        host: &Host,
        mut request: Request<Incoming>,
        pending: &Pending,
    ) -> Result<Reply, Trouble> {
        if request.method() == Method::CONNECT {
            let outside = self.dialer.open(&self.admit(host, Scheme::Https).await?).await?;
            pending.set(hyper::upgrade::on(&mut request), outside);
            return Ok(Response::new(reply::whole("")));
        }
        let to = self.admit(host, Scheme::Http).await?;
        reply::strip_hop_by_hop(request.headers_mut());
        let mut reply = self.dialer.send(&to, request.map(BodyExt::boxed)).await?;
        reply::strip_hop_by_hop(reply.headers_mut());
        Ok(reply.map(BodyExt::boxed))
    }

    async fn admit(&self, host: &Host, scheme: Scheme) -> Result<Destination, Trouble> {
        let mut to = Destination::new(scheme, host.clone());
        let passage = check::passage(host, &self.hosts, self.web)
            .or_else(|| check::passage_below(host, &self.wildcards))
            .ok_or(Trouble::NotAllowed)?;
        // Behind a proxy it is the proxy that looks the name up.
        if passage == Passage::IfPublic && !self.dialer.is_proxied(&to) {
            let addresses = network::resolve(host).await?;
            if !addresses.iter().all(|address| check::is_public(address.ip())) {
                return Err(Trouble::NotAllowed);
            }
            to.pinned = Some(addresses);
        }
        Ok(to)
    }
}
