//! Connections to the outside, direct or through the user's proxy.

use std::net::SocketAddr;
use std::sync::Mutex;
use std::time::Duration;

use hyper::body::Incoming;
use hyper::client::conn::http1::{self, SendRequest};
use hyper::header::{HOST, HeaderValue, PROXY_AUTHORIZATION};
use hyper::{Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
use oqx_policy::Host;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio::task::JoinSet;

use super::trust::Trust;
use super::{Destination, Network, Proxy, Scheme};
use crate::UpstreamError;
use crate::reply::{self, Body};

/// For a look-up, and for a connection with its proxy's and TLS's handshakes.
const CONNECT_TIME: Duration = Duration::from_secs(10);
/// How long one address has to itself before the next is tried beside it (RFC 8305).
const HEAD_START: Duration = Duration::from_millis(250);
const MOST_KEPT: usize = 16;

pub(crate) trait Duplex: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Duplex for T {}
pub(crate) type Stream = Box<dyn Duplex>;

type Result<T> = std::result::Result<T, UpstreamError>;

pub(crate) struct Dialer {
    network: Network,
    trust: Trust,
    /// Connections that can be used again, which saves a handshake on each of the model's turns.
    kept: Mutex<Vec<(Destination, SendRequest<Body>)>>,
}

impl Dialer {
    pub(crate) fn new(network: Network) -> Self {
        Self { trust: Trust::new(network.ca_files.clone()), network, kept: Mutex::default() }
    }

    pub(crate) fn is_proxied(&self, to: &Destination) -> bool {
        self.network.proxy_for(to).is_some()
    }

    /// A byte stream to `to`, with no TLS of the gateway's own.
    pub(crate) async fn open(&self, to: &Destination) -> Result<Stream> {
        in_time(&to.host, self.reach(to)).await
    }

    /// Sends `request` to `to`, whatever host it names itself. No redirect is followed.
    pub(crate) async fn send(
        &self,
        to: &Destination,
        mut request: Request<Body>,
    ) -> Result<Response<Incoming>> {
        // Plain HTTP is handed to the proxy as it is: many allow tunnels only to port 443.
        let forwarder = self.proxy(to)?.filter(|_| to.scheme == Scheme::Http);
        let authority = to.authority();
        let origin = forwarder.map(|_| format!("http://{authority}")).unwrap_or_default();
        let path = request.uri().path_and_query().map_or("/", |path| path.as_str());
        *request.uri_mut() = format!("{origin}{path}").parse().map_err(lost(&to.host))?;
        request.headers_mut().insert(HOST, authority.parse().map_err(lost(&to.host))?);
        if let Some((_, Some(login))) = forwarder {
            request.headers_mut().insert(PROXY_AUTHORIZATION, login.clone());
        }
        let mut sender = match self.reuse(to) {
            Some(sender) => sender,
            None => {
                let stream = self.connect(to, forwarder.map(|(proxy, _)| proxy));
                speak_http(in_time(&to.host, stream).await?, &to.host).await?
            }
        };
        let response = sender.send_request(request).await.map_err(lost(&to.host))?;
        self.keep(to, sender);
        match forwarder {
            Some((proxy, _)) if response.status() == StatusCode::PROXY_AUTHENTICATION_REQUIRED => {
                Err(UpstreamError::ProxyLogin(proxy.host.clone()))
            }
            _ => Ok(response),
        }
    }

    fn proxy(&self, to: &Destination) -> Result<Option<(&Destination, Option<&HeaderValue>)>> {
        match self.network.proxy_for(to) {
            None => Ok(None),
            Some(Proxy::Http { at, login }) => Ok(Some((at, login.as_ref()))),
            Some(Proxy::Unsupported(setting)) => Err(UpstreamError::ProxyKind(setting.clone())),
        }
    }

    async fn connect(&self, to: &Destination, forwarder: Option<&Destination>) -> Result<Stream> {
        match forwarder {
            Some(proxy) => self.secure(dial(proxy).await?, proxy).await,
            None => self.secure(self.reach(to).await?, to).await,
        }
    }

    async fn reach(&self, to: &Destination) -> Result<Stream> {
        match self.proxy(to)? {
            None => dial(to).await,
            Some((proxy, login)) => {
                let stream = self.secure(dial(proxy).await?, proxy).await?;
                ask_for_tunnel(stream, &proxy.host, login, &to.host).await
            }
        }
    }

    async fn secure(&self, stream: Stream, to: &Destination) -> Result<Stream> {
        match to.scheme {
            Scheme::Http => Ok(stream),
            Scheme::Https => self.trust.secure(stream, &to.host).await,
        }
    }

    fn reuse(&self, to: &Destination) -> Option<SendRequest<Body>> {
        let mut kept = self.kept.lock().ok()?;
        let idle = kept.iter().position(|(other, sender)| other == to && sender.is_ready())?;
        Some(kept.swap_remove(idle).1)
    }

    fn keep(&self, to: &Destination, sender: SendRequest<Body>) {
        if let Ok(mut kept) = self.kept.lock() {
            kept.retain(|(_, sender)| !sender.is_closed());
            if kept.len() < MOST_KEPT {
                kept.push((to.clone(), sender));
            }
        }
    }
}

pub(crate) async fn resolve(host: &Host) -> Result<Vec<SocketAddr>> {
    let lookup = tokio::net::lookup_host((host.name(), host.port()));
    Ok(in_time(host, async { lookup.await.map_err(lost(host)) }).await?.collect())
}

/// Connects to the first address that answers, so that a broken IPv6 route costs little.
async fn dial(to: &Destination) -> Result<Stream> {
    let addresses = match &to.pinned {
        Some(addresses) => addresses.clone(),
        None => resolve(&to.host).await?,
    };
    let mut waiting = addresses.into_iter();
    let mut attempts = JoinSet::new();
    let mut cause = "the name has no address".to_owned();
    loop {
        if let Some(address) = waiting.next() {
            attempts.spawn(TcpStream::connect(address));
        }
        match tokio::time::timeout(HEAD_START, attempts.join_next()).await {
            Ok(Some(Ok(Ok(stream)))) => {
                stream.set_nodelay(true).map_err(lost(&to.host))?;
                return Ok(Box::new(stream));
            }
            Ok(Some(Ok(Err(error)))) => cause = error.to_string(),
            Ok(None | Some(Err(_))) => return Err(UpstreamError::unreachable(&to.host, cause)),
            Err(_still_trying) => {}
        }
    }
}

async fn ask_for_tunnel(
    stream: Stream,
    proxy: &Host,
    login: Option<&HeaderValue>,
    host: &Host,
) -> Result<Stream> {
    let mut request = Request::connect(host.to_string()).header(HOST, host.to_string());
    if let Some(login) = login {
        request = request.header(PROXY_AUTHORIZATION, login);
    }
    let request = request.body(reply::whole("")).map_err(lost(host))?;
    let mut sender = speak_http(stream, proxy).await?;
    let response = sender.send_request(request).await.map_err(lost(proxy))?;
    let (proxy, host) = (proxy.clone(), host.clone());
    match response.status().as_u16() {
        200..300 => {
            let tunnel = hyper::upgrade::on(response).await.map_err(lost(&proxy))?;
            Ok(Box::new(TokioIo::new(tunnel)))
        }
        407 => Err(UpstreamError::ProxyLogin(proxy)),
        status @ 500.. => {
            Err(UpstreamError::unreachable(&host, format!("the proxy {proxy} answered {status}")))
        }
        status => Err(UpstreamError::Blocked { proxy, host, status }),
    }
}

async fn speak_http(stream: Stream, host: &Host) -> Result<SendRequest<Body>> {
    let (sender, connection) = http1::handshake(TokioIo::new(stream)).await.map_err(lost(host))?;
    // The task ends by itself once the sender and any reply are dropped.
    tokio::spawn(connection.with_upgrades());
    Ok(sender)
}

async fn in_time<T>(host: &Host, step: impl Future<Output = Result<T>>) -> Result<T> {
    let late = |_| Err(UpstreamError::silent(host, CONNECT_TIME));
    tokio::time::timeout(CONNECT_TIME, step).await.unwrap_or_else(late)
}

fn lost<E: ToString>(host: &Host) -> impl Fn(E) -> UpstreamError {
    move |cause| UpstreamError::unreachable(host, cause)
}
