//! Any other agent: the brief on standard input, the answer on standard output.

mod launch;
pub mod template;
mod way;

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use oqx_gateway::Pace;
use oqx_report::{Code, CredentialMode, Reason, ReviewerFacts};
use oqx_runner::Program;
use oqx_state::settings::{CustomReviewer, Settings};
use sha2::{Digest, Sha256};

use crate::driver::Driver;
use crate::install::Install;
use crate::own::{HeldKey, Own};
use crate::reviewer::Reviewer;
use crate::uplink::Uplink;
use launch::Custom;
pub(crate) use way::Way;

const FINGERPRINT_BYTES: usize = 6;

/// A reviewer's settings, with what has been found for them on this machine.
pub(crate) struct Found<'a> {
    pub(crate) custom: &'a CustomReviewer,
    pub(crate) program: Program,
    pub(crate) way: Option<Way<'a>>,
    pub(crate) own: Option<Own>,
    pub(crate) is_preset: bool,
}

/// The reviewer that the user's settings, or a Rust program, describe.
pub(crate) fn reviewer(
    custom: &CustomReviewer,
    own: Option<Own>,
    facts: ReviewerFacts,
    settings: &Settings,
) -> Result<Reviewer, Reason> {
    let unusable = |cause: String| {
        Reason::new(Code::NoReviewer, format!("{cause}; correct its `command` in your settings"))
    };
    let name = custom.command.first().ok_or_else(|| unusable("no program".into()))?;
    let program = locate(name, settings).map_err(unusable)?;
    let way = Way::find(&custom.api, facts.requested_model.as_deref(), &settings.env)?;
    Found { custom, program, way, own, is_preset: false }.reviewer(facts, settings)
}

impl Found<'_> {
    pub(crate) fn reviewer(
        self,
        mut facts: ReviewerFacts,
        settings: &Settings,
    ) -> Result<Reviewer, Reason> {
        let Self { custom, program, way, own, is_preset } = self;
        if custom.answer.as_ref().is_some_and(|pointer| !pointer.starts_with('/')) {
            return Err(bad("`answer` is a JSON pointer, such as \"/result\"".into()));
        }
        let quiet = custom.quiet.iter().map(|it| quiet(it, settings)).collect::<Result<_, _>>()?;
        if let Some(way) = &way {
            facts.requested_model.clone_from(&way.model);
        }
        let (own, own_upstream) = own.map_or((None, None), |own| (Some(own.driver), own.upstream));
        let driver = Custom::new(custom, way.as_ref(), own, &facts, settings)?;
        let secrets = driver.secrets();
        let driver: Arc<dyn Driver> = Arc::new(driver);
        let upstream = way.map(|way| way.upstream).or(own_upstream);
        let held = upstream.map(|upstream| HeldKey { upstream, driver: driver.clone(), is_preset });
        Ok(Reviewer {
            facts: ReviewerFacts {
                version: Some(fingerprint(custom, &program)),
                credential_mode: Some(held.as_ref().map_or(CredentialMode::Own, HeldKey::mode)),
                endpoint: held.as_ref().map(HeldKey::endpoint),
                ..facts
            },
            install: install(custom, &program, settings)?,
            uplink: held.map(|held| Box::new(held) as Box<dyn Uplink>),
            hosts: custom.hosts.clone(),
            quiet,
            quiet_hosts: custom.quiet_hosts.clone(),
            answer_at: custom.answer.clone(),
            secrets,
            pace: Pace::default(),
            driver,
        })
    }
}

fn locate(name: &str, settings: &Settings) -> Result<Program, String> {
    let name =
        if name.contains('/') { settings.folders.expand(name.as_ref()) } else { name.into() };
    Program::locate(name, settings.search_path()).map_err(|error| error.to_string())
}

fn install(
    custom: &CustomReviewer,
    program: &Program,
    settings: &Settings,
) -> Result<Install, Reason> {
    let read = custom.read.iter().map(|path| settings.folders.expand(path));
    let granted: Vec<PathBuf> = read.chain(settings.extra_grants()).collect();
    let mut install = Install::of(program, granted.clone());
    install.room.clone_from(&custom.room);
    for name in &custom.needs {
        let needed = locate(name, settings).map_err(|cause| {
            Reason::new(Code::NoReviewer, format!("it needs `{name}`, so install that: {cause}"))
        })?;
        install.grants.extend_from_slice(needed.needs());
        install.search_also(needed.path().parent());
        install.search_also(needed.search_folders());
    }
    let on_users_path = Vec::from_iter(oqx_policy::search_path::folders(settings.search_path()));
    for grant in &granted {
        install.search_also(on_users_path.iter().filter(|folder| folder.starts_with(grant)));
        install.search_also([grant.clone(), grant.join("bin")].iter().filter(|it| it.is_dir()));
    }
    Ok(install)
}

fn quiet(path: &Path, settings: &Settings) -> Result<PathBuf, Reason> {
    let is_plain = |part| matches!(part, Component::RootDir | Component::Normal(_));
    if path != "." && (path.file_name().is_none() || !path.components().all(is_plain)) {
        return Err(bad(format!("`quiet` holds {path:?}; write a name or a path without `..`")));
    }
    Ok(if path.starts_with("~") { settings.folders.expand(path) } else { path.into() })
}

/// Changes with the reviewer's settings and its program, so that no receipt outlives either.
fn fingerprint(custom: &CustomReviewer, program: &Program) -> String {
    let stamp = program.path().metadata().ok().map(|file| (file.len(), file.modified().ok()));
    let all = format!("{:?}", (custom, program.path(), stamp));
    hex::encode(&Sha256::digest(all)[..FINGERPRINT_BYTES])
}

fn bad(message: String) -> Reason {
    Reason::new(Code::BadSettings, message)
}
