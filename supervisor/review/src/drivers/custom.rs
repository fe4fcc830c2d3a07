//! Any other agent: the brief on standard input, the answer on standard output.

use std::ffi::{OsStr, OsString};
use std::io;
use std::sync::Arc;

use oqx_sandbox::Program;

use super::{Driver, Install, Launch, Reviewer, Seat};
use crate::report::{Code, Reason, ReviewerFacts};
use crate::settings::{CustomReviewer, Settings};

const SECRET_NAMES: [&str; 5] = ["KEY", "TOKEN", "SECRET", "PASS", "CREDENTIAL"];
/// Masking a shorter value would mangle ordinary words.
const SHORTEST_SECRET: usize = 8;

struct Custom {
    args: Vec<String>,
    env: Vec<(OsString, OsString)>,
}

pub(super) fn reviewer(
    custom: &CustomReviewer,
    facts: ReviewerFacts,
    settings: &Settings,
) -> Result<Reviewer, Reason> {
    let unusable = |cause: String| {
        Reason::new(Code::NoReviewer, format!("{cause}; correct its `command` in your settings"))
    };
    let (name, args) = custom.command.split_first().ok_or_else(|| unusable("no program".into()))?;
    let name =
        if name.contains('/') { settings.folders.expand(name.as_ref()) } else { name.into() };
    let program = Program::locate(name, settings.search_path())
        .map_err(|error| unusable(error.to_string()))?;

    let env: Vec<(OsString, OsString)> = (custom.env.iter())
        .filter_map(|name| Some((name.into(), settings.env.get(OsStr::new(name))?.clone())))
        .collect();
    let secrets = (env.iter())
        .filter(|(name, _)| {
            SECRET_NAMES.iter().any(|word| name.to_string_lossy().to_uppercase().contains(word))
        })
        .map(|(_, value)| value.to_string_lossy().into_owned())
        .filter(|value| value.len() >= SHORTEST_SECRET)
        .collect();
    let read = custom.read.iter().map(|path| settings.folders.expand(path));
    Ok(Reviewer {
        facts: ReviewerFacts { credential_mode: Some("own".into()), ..facts },
        install: Install::of(&program, read.chain(settings.extra_grants())),
        access: None,
        hosts: custom.hosts.clone(),
        secrets,
        driver: custom.driver.clone().unwrap_or(Arc::new(Custom { args: args.to_vec(), env })),
    })
}

impl Driver for Custom {
    fn launch(&self, seat: &Seat<'_>) -> io::Result<Launch> {
        let wishes = [("OQX_MODEL", seat.model()), ("OQX_EFFORT", seat.effort())];
        let wishes = wishes.into_iter().filter_map(|(name, wish)| Some((name, wish?)));
        Ok(Launch::new(seat).args(&self.args).envs(wishes).envs(self.env.iter().cloned()))
    }
}
