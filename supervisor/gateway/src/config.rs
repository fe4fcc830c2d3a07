//! What a gateway lets through.

use oqx_policy::Host;

use crate::{Network, Patience, Upstream, Wildcard};

/// What a [`Gateway`](crate::Gateway) lets through. It starts with nothing.
#[derive(Clone, Debug)]
#[must_use]
pub struct Config {
    pub(crate) network: Network,
    pub(crate) model: Option<Upstream>,
    pub(crate) hosts: Vec<Host>,
    pub(crate) wildcards: Vec<Wildcard>,
    pub(crate) model_host: Option<Host>,
    pub(crate) web: bool,
    pub(crate) patience: Option<Patience>,
    pub(crate) gives_up: bool,
}

impl Config {
    /// A gateway that reaches the outside through `network`.
    pub fn new(network: Network) -> Self {
        Self {
            network,
            model: None,
            hosts: Vec::new(),
            wildcards: Vec::new(),
            model_host: None,
            web: false,
            patience: None,
            gives_up: true,
        }
    }

    /// Serves the model routes of `upstream`, whose credential stays in the gateway.
    pub fn model(self, upstream: Upstream) -> Self {
        Self { model: Some(upstream), ..self }
    }

    /// Lets proxy requests reach exactly this host and port. What they carry is not checked.
    pub fn tunnel(mut self, host: Host) -> Self {
        self.hosts.push(host);
        self
    }

    /// A [tunnel](Self::tunnel) to each host that `wildcard` covers, if its addresses are public.
    ///
    /// Whoever holds a name below it chooses that name's address, which could be this machine's.
    pub fn tunnel_below(mut self, wildcard: Wildcard) -> Self {
        self.wildcards.push(wildcard);
        self
    }

    /// A [tunnel](Self::tunnel) that the run cannot do without: its failure is fatal.
    pub fn model_tunnel(self, host: Host) -> Self {
        Self { model_host: Some(host.clone()), ..self.tunnel(host) }
    }

    /// Allows the provider's web search, and proxy requests to any public host on port 80 or 443.
    ///
    /// Whatever the agent can read, it can then send anywhere.
    pub fn web(self, web: bool) -> Self {
        Self { web, ..self }
    }

    /// Has the gateway itself wait out the model's rate limits and hiccups.
    pub fn patience(self, patience: Patience) -> Self {
        Self { patience: Some(patience), ..self }
    }

    /// Hands each of the model's errors to the agent, and takes none as the end of the run. It is
    /// for an agent that a person attends, who can wait or choose another model.
    pub fn pass_errors_on(self) -> Self {
        Self { gives_up: false, ..self }
    }

    /// Lets the proxy and the CAs of `network` take precedence.
    pub fn prefer(self, network: Network) -> Self {
        Self { network: network.or(self.network), ..self }
    }
}
