//! An agent that a Rust program brings, and the key that the gateway holds for a custom reviewer.

use std::path::Path;
use std::sync::Arc;

use oqx_gateway::{Config, Gateway, Network, Upstream};
use oqx_policy::Attempt;
use oqx_report::CredentialMode;

use crate::builtin::THIS_MACHINE;
use crate::credentials::Error;
use crate::driver::Driver;
use crate::uplink::{Admission, Refreshing, Uplink};

/// What a Rust program adds to a custom reviewer's settings.
#[derive(Clone)]
pub struct Own {
    pub driver: Arc<dyn Driver>,
    /// Its model, if the gateway is to hold the key.
    pub upstream: Option<Upstream>,
}

#[derive(Clone)]
pub(crate) struct HeldKey {
    pub(crate) upstream: Upstream,
    pub(crate) driver: Arc<dyn Driver>,
    pub(crate) is_preset: bool,
}

impl Uplink for HeldKey {
    fn mode(&self) -> CredentialMode {
        CredentialMode::Key
    }

    fn endpoint(&self) -> String {
        self.upstream.endpoint()
    }

    fn model(&self) -> Option<&str> {
        None
    }

    fn is_known(&self) -> bool {
        self.is_preset
    }

    fn driver(&self) -> Arc<dyn Driver> {
        self.driver.clone()
    }

    fn refresh<'a>(&'a mut self, _agent: &'a Path) -> Refreshing<'a> {
        Box::pin(async { Ok(false) })
    }

    fn configure(&self, config: Config) -> Config {
        config.prefer(Network::direct().no_proxy(THIS_MACHINE)).model(self.upstream.clone())
    }

    /// The gateway is the agent's proxy too, and would refuse to be asked for itself.
    fn admit(&self, gateway: &Gateway, _folder: &Path) -> Result<Admission, Error> {
        let mut admission = Admission::default();
        for name in ["NO_PROXY", "no_proxy"] {
            admission.set(name, gateway.address().ip().to_string());
        }
        Ok(admission)
    }

    fn tolerates(&self, _attempt: &Attempt, _web: bool) -> bool {
        false
    }

    fn rehearsal(&self, _url: &str) -> Result<Box<dyn Uplink>, Error> {
        let what = "oqx has no script for this agent's model".to_owned();
        Err(Error::Unsupported { what, cure: "try it on a small change" })
    }

    fn duplicate(&self) -> Box<dyn Uplink> {
        Box::new(self.clone())
    }
}
