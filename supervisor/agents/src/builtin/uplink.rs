//! The built-in reviewer's way to its model, and how a round starts it.

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use oqx_gateway::{Api, Config, Credential, Gateway, Upstream};
use oqx_policy::Attempt;
use oqx_report::CredentialMode;
use oqx_sandbox::Watch;
use oqx_state::settings::Settings;

use super::api::Dialect;
use super::events::Parser;
use super::protocol::{Door, Plan, Task};
use super::server;
use super::way::{self, Server, Way};
use super::window::Window;
use crate::credentials::Error;
use crate::driver::{Driver, Launch, Seat};
use crate::uplink::{Admission, Consent, Refreshing, SizingUp, Sounding, Uplink};

/// The instructions promise about this many.
const USUAL_TURNS: u32 = 50;

#[derive(Clone)]
pub(super) struct BuiltinUplink {
    way: Way,
    plan: Plan,
    consent: Consent,
}

impl BuiltinUplink {
    pub(super) fn find(Settings { env, user, .. }: &Settings) -> Result<Self, Error> {
        let settings = &user.builtin;
        let way = Way::find(env, settings)?;
        let plan = Plan {
            dialect: way.dialect,
            window: Window::of(settings),
            has_tools: settings.tools.unwrap_or(true),
            takes_a_schema: settings.schema.unwrap_or(true),
            turns: settings.max_turns.map_or(USUAL_TURNS, u32::from),
        };
        let consent = match way::passes_over_a_server(&way, env) {
            _ if !matches!(way.server, Server::Usual) || settings.api.is_some() => Consent::Named,
            Some(variable) => Consent::Contrary(variable),
            None => Consent::KeyAlone,
        };
        Ok(Self { way, plan, consent })
    }
}

impl Uplink for BuiltinUplink {
    fn mode(&self) -> CredentialMode {
        CredentialMode::Key
    }

    fn endpoint(&self) -> String {
        self.way.upstream.endpoint()
    }

    fn other_endpoints(&self) -> Vec<String> {
        self.way.upstream.endpoints().split_off(1)
    }

    fn check_checkout(&self, dir: &Path) -> Result<(), Error> {
        self.way.cloud().map_or(Ok(()), |choice| choice.check_checkout(dir))
    }

    fn consent(&self) -> Consent {
        self.consent
    }

    fn model(&self) -> Option<&str> {
        let usual = matches!(self.way.server, Server::Usual).then(|| self.way.usual_model());
        self.way.model.as_deref().or(usual)
    }

    fn size_up<'a>(&'a mut self, settings: &'a Settings, model: Option<&'a str>) -> SizingUp<'a> {
        Box::pin(async move {
            if matches!(self.way.server, Server::Named { .. }) {
                let network = settings.network()?;
                self.way.model =
                    Some(server::inquire(&mut self.way, network, model, &mut self.plan).await?);
            }
            Ok(Some(self.plan.window.part_bytes()))
        })
    }

    fn sound_out<'a>(&'a self, settings: &'a Settings) -> Sounding<'a> {
        Box::pin(async move {
            match self.way.server {
                Server::Named { .. } => server::reach(&self.way, settings.network()?).await,
                Server::Usual | Server::Cloud(_) => Ok(()),
            }
        })
    }

    fn driver(&self) -> Arc<dyn Driver> {
        Arc::new(self.clone())
    }

    fn refresh<'a>(&'a mut self, _agent: &'a Path) -> Refreshing<'a> {
        Box::pin(async {
            if let Some(choice) = self.way.cloud() {
                choice.cloud.prepare().await?;
            }
            Ok(false)
        })
    }

    fn configure(&self, config: Config) -> Config {
        self.way.configure(config)
    }

    fn admit(&self, _gateway: &Gateway, _folder: &Path) -> Result<Admission, Error> {
        Ok(Admission::default())
    }

    fn tolerates(&self, _attempt: &Attempt, _web: bool) -> bool {
        false
    }

    fn rehearsal(&self, url: &str) -> Result<Box<dyn Uplink>, Error> {
        let upstream = Upstream::new(Api::Anthropic, url, Credential::default());
        let upstream = upstream.map_err(Error::invalid("the scripted model's address"))?;
        let dialect = Dialect::Messages;
        let way = Way { upstream, dialect, server: Server::Named { versioned: None }, model: None };
        Ok(Box::new(Self { way, plan: Plan { dialect, has_tools: true, ..self.plan }, ..*self }))
    }

    fn duplicate(&self) -> Box<dyn Uplink> {
        Box::new(self.clone())
    }
}

impl Driver for BuiltinUplink {
    fn launch(&self, seat: &Seat<'_>) -> io::Result<Launch> {
        let model = self.way.model_id(seat.model());
        let task = Task {
            door: Door::at(seat.gateway, &self.way.path(&model)),
            plan: self.plan,
            model,
            effort: seat.effort().map(str::to_owned),
            time: seat.deadline.saturating_duration_since(Instant::now()),
            system: seat.system.to_owned(),
            schema: serde_json::from_str(seat.schema)?,
            knows_code: seat.knows_code,
            brief: String::new(),
        };
        let input = move |brief: &str| {
            // A task that is not written is an empty line, on which the reviewer fails.
            serde_json::to_string(&Task { brief: brief.into(), ..task }).unwrap_or_default() + "\n"
        };
        let (parser, looks) = Parser::answered(seat.cwd);
        // Its events say what its tools deliver, and the kernel tells of anything else that it tries.
        Ok(Launch { looks: Some(looks), ..Launch::with_events(input, parser, Watch::Refusals) })
    }
}
