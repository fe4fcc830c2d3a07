//! The one way out: `--allow-host` and `--key`.

use std::net::IpAddr;
use std::path::PathBuf;

use oqx_agents::builtin::THIS_MACHINE;
use oqx_gateway::{Config, Gateway, Host, Network, Wildcard};
use oqx_runner::{Policy, trust};
use oqx_state::settings::Settings;

use super::{Args, Error};

const LOOPBACK: &str = "localhost,127.0.0.1,::1";

/// An `--allow-host` flag.
#[derive(Clone)]
pub(super) enum Allowed {
    Host(Host),
    Below(Wildcard),
}

pub(super) fn allowed(text: &str) -> Result<Allowed, String> {
    match text.contains('*') {
        true => text.parse().map(Allowed::Below).map_err(|error| error.to_string()),
        false => text.parse().map(Allowed::Host).map_err(|error| error.to_string()),
    }
}

impl Allowed {
    fn is_loopback(&self) -> bool {
        let Self::Host(host) = self else { return false };
        host.name() == "localhost" || host.name().parse().is_ok_and(|it: IpAddr| it.is_loopback())
    }
}

/// Starts the gateway, if a flag asks for a way out.
pub(super) async fn gateway(args: &Args, settings: &Settings) -> Result<Option<Gateway>, Error> {
    if args.allow_host.is_empty() && args.key.is_none() {
        return Ok(None);
    }
    // Any program may be run, so the variables of curl, git and Python count too.
    let named = trust::CA_VARIABLES.into_iter().filter_map(std::env::var_os).map(PathBuf::from);
    let network = named.filter(|file| file.is_file()).fold(settings.network()?, Network::ca_file);
    let mut config = match args.key {
        Some(key) => {
            let config = Config::new(network.no_proxy(THIS_MACHINE));
            config.model(key.upstream(settings)?).pass_errors_on()
        }
        None => Config::new(network),
    };
    for allowed in args.allow_host.iter().cloned() {
        config = match allowed {
            Allowed::Host(host) => config.tunnel(host),
            Allowed::Below(wildcard) => config.tunnel_below(wildcard),
        };
    }
    Ok(Some(Gateway::start(config).await?))
}

/// The command's own servers and the model's base URL are not behind the proxy. If a server on the
/// host's loopback is allowed, that one is.
pub(super) fn spare_loopback(policy: Policy, args: &Args, gateway: &Gateway) -> Policy {
    let direct = match (args.allow_host.iter().any(Allowed::is_loopback), args.key) {
        (false, _) => LOOPBACK.to_owned(),
        (true, Some(_)) => gateway.address().to_string(),
        (true, None) => return policy,
    };
    policy.env("NO_PROXY", &direct).env("no_proxy", direct)
}
