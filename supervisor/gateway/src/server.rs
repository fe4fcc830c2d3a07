//! The listener: takes connections from the sandbox and hands each request to its route.

use std::convert::Infallible;
use std::fmt;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{HeaderMap, Method, Request, StatusCode};
use hyper_util::rt::TokioIo;
use oqx_policy::Action;
use rand::distr::{Alphanumeric, SampleString};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::mpsc;
use tokio::task::{JoinHandle, JoinSet};

use crate::check::{self, Rules};
use crate::event::Reporter;
use crate::model::Relay;
use crate::network::{self, Dialer};
use crate::reply::Reply;
use crate::tunnel::{Pending, Tunnels};
use crate::{Config, Enclosure, Error, Event, Standing, UpstreamError};

/// More connections than this wait their turn.
const MOST_CONNECTIONS: usize = 256;
const LONGEST_HEAD: usize = 64 << 10;
/// Accepting fails when descriptors run out, and some will be closed soon.
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);
const TO_LOOK_UP: Duration = Duration::from_secs(5);

/// A running gateway. Dropping it closes its port and all of its connections.
pub struct Gateway {
    address: SocketAddr,
    placeholder: String,
    enclosure: Enclosure,
    routes: Arc<Routes>,
    /// The user's CA files, if there are tunnels.
    tunnel_cas: Vec<PathBuf>,
    reporter: Arc<Reporter>,
    events: Option<mpsc::Receiver<Event>>,
    listener: JoinHandle<()>,
}

struct Routes {
    model: Option<Relay>,
    tunnels: Tunnels,
    reporter: Arc<Reporter>,
}

impl Gateway {
    /// Listens on a free loopback port. Nothing is dialled or loaded until a request needs it.
    pub async fn start(config: Config) -> Result<Self, Error> {
        let Config { network, model, hosts, wildcards, model_host, web, patience, gives_up } =
            config;
        if let Some(host) = hosts.iter().find(|host| check::is_token_host(host)) {
            return Err(Error::TokenHost(host.clone()));
        }
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.map_err(Error::Listen)?;
        let address = listener.local_addr().map_err(Error::Listen)?;
        let placeholder = format!("oqx-{}", Alphanumeric.sample_string(&mut rand::rng(), 32));
        let has_tunnels = web || !hosts.is_empty() || !wildcards.is_empty();
        let tunnel_cas = if has_tunnels { network.ca_files.clone() } else { Vec::new() };
        let (reporter, events) = Reporter::new(gives_up);
        let reporter = Arc::new(reporter);
        let dialer = Arc::new(Dialer::new(network));
        let rules = model.map(|upstream| Rules { upstream, placeholder: placeholder.clone(), web });
        let enclosure = Enclosure::new();
        let routes = Arc::new(Routes {
            model: rules.map(|rules| Relay::new(rules, patience, &enclosure, &dialer, &reporter)),
            tunnels: Tunnels {
                hosts,
                wildcards,
                model_host,
                web,
                dialer,
                reporter: Arc::clone(&reporter),
            },
            reporter: Arc::clone(&reporter),
        });
        let listener = tokio::spawn(listen(listener, Arc::clone(&routes)));
        Ok(Self {
            address,
            placeholder,
            enclosure,
            routes,
            tunnel_cas,
            reporter,
            events: Some(events),
            listener,
        })
    }

    /// Where it listens: the one address that the sandbox has to allow.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// The value for `HTTPS_PROXY` and `HTTP_PROXY` inside the sandbox.
    pub fn proxy_url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// The model's base URL inside the sandbox, in the form that its vendor's clients expect.
    pub fn base_url(&self) -> String {
        self.proxy_url() + self.routes.model.as_ref().map_or("", Relay::base_path)
    }

    /// The API key to use inside the sandbox. It is worth nothing anywhere else.
    pub fn placeholder(&self) -> &str {
        &self.placeholder
    }

    /// The way to send the model a text that the agent must not interpret.
    pub fn enclosure(&self) -> Enclosure {
        self.enclosure.clone()
    }

    /// TLS in a tunnel is the confined program's own. If there are tunnels and the user has named
    /// CAs, this is all that the gateway trusts, as one PEM file.
    pub fn tunnel_trust(&self) -> Result<Option<String>, UpstreamError> {
        (!self.tunnel_cas.is_empty()).then(|| network::bundle(&self.tunnel_cas)).transpose()
    }

    /// The model that this version of Codex would choose on the plan of a ChatGPT login.
    pub async fn default_model(&self, version: &str) -> Option<String> {
        let asked = self.routes.model.as_ref()?.sender.default_model(version);
        tokio::time::timeout(TO_LOOK_UP, asked).await.ok()?
    }

    /// Asks the model's server about itself, with the credential, which the confined program cannot
    /// do. `reference` is relative to the base URL, as in `models` or `../props`. It is no event,
    /// and the server has five seconds.
    pub async fn look_up(&self, reference: &str) -> Result<Bytes, UpstreamError> {
        let no_model = || UpstreamError::NoCredential("this gateway serves no model".to_owned());
        let sender = &self.routes.model.as_ref().ok_or_else(no_model)?.sender;
        let late = |_| Err(UpstreamError::silent(sender.host(), TO_LOOK_UP));
        let headers = HeaderMap::new();
        let asked = sender.look_up(reference, &headers);
        tokio::time::timeout(TO_LOOK_UP, asked).await.unwrap_or_else(late)
    }

    /// What it has seen of the outside so far.
    pub fn standing(&self) -> Standing {
        self.reporter.standing().clone()
    }

    /// The events. Take them before the confined program starts, and keep reading: so that none is
    /// lost, requests wait while the queue is full. A second call returns a closed receiver.
    pub fn take_events(&mut self) -> mpsc::Receiver<Event> {
        self.reporter.expect_listener();
        self.events.take().unwrap_or_else(|| mpsc::channel(1).1)
    }
}

impl fmt::Debug for Gateway {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Gateway").field("address", &self.address).finish_non_exhaustive()
    }
}

impl Drop for Gateway {
    fn drop(&mut self) {
        self.listener.abort();
    }
}

async fn listen(listener: TcpListener, routes: Arc<Routes>) {
    let mut connections = JoinSet::new();
    loop {
        tokio::select! {
            accepted = listener.accept(), if connections.len() < MOST_CONNECTIONS => match accepted {
                Ok((client, _)) => drop(connections.spawn(serve(client, Arc::clone(&routes)))),
                Err(_) => tokio::time::sleep(ACCEPT_PAUSE).await,
            },
            Some(_) = connections.join_next() => {}
        }
    }
}

async fn serve(client: TcpStream, routes: Arc<Routes>) {
    // Without this a streamed reply is only slower.
    client.set_nodelay(true).ok();
    let pending = Pending::default();
    let service =
        service_fn(|request| async { Ok::<_, Infallible>(routes.answer(request, &pending).await) });
    let served = http1::Builder::new()
        .max_buf_size(LONGEST_HEAD)
        .serve_connection(TokioIo::new(client), service)
        .with_upgrades()
        .await;
    match served {
        Ok(()) => pending.carry().await,
        Err(error) if error.is_parse() => {
            let action = Action::Unintelligible(format!("it is not HTTP: {error}"));
            routes.reporter.refuse("a request".to_owned(), action, StatusCode::BAD_REQUEST).await;
        }
        // Either side hung up.
        Err(_) => {}
    }
}

impl Routes {
    async fn answer(&self, request: Request<Incoming>, pending: &Pending) -> Reply {
        if request.method() == Method::CONNECT || request.uri().authority().is_some() {
            return self.tunnels.answer(request, pending).await;
        }
        match &self.model {
            Some(relay) => relay.answer(request).await,
            None => {
                let call = check::describe(request.method(), request.uri());
                self.reporter.refuse(call, check::other_route(), StatusCode::BAD_REQUEST).await
            }
        }
    }
}
