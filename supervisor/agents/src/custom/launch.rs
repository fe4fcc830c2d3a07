//! A custom reviewer's arguments, variables and files, for each round.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use oqx_policy::text::names_a_secret;
use oqx_report::{Reason, ReviewerFacts};
use oqx_runner::{PROXY_VARIABLES, trust};
use oqx_state::settings::{CustomReviewer, Settings};

use super::bad;
use super::template::{Blank, Known, Template};
use super::way::Way;
use crate::driver::{Driver, Launch, Seat};

/// Masking a shorter value would mangle ordinary words.
const SHORTEST_SECRET: usize = 8;
/// What oqx sets for the reviewer. The user's own value would point outside the boundary.
const RESERVED: [&str; 6] = ["HOME", "HTTPS_PROXY", "HTTP_PROXY", "OQX_TREE", "PATH", "TMPDIR"];

pub(super) struct Custom {
    /// A Rust program's own driver.
    own: Option<Arc<dyn Driver>>,
    args: Vec<Template>,
    /// The variables that are the same in every round.
    fixed: Vec<(OsString, OsString)>,
    varying: Vec<(String, Template)>,
    files: Vec<(PathBuf, Template)>,
    has_api: bool,
    has_proxy: bool,
}

impl Custom {
    pub(super) fn new(
        custom: &CustomReviewer,
        way: Option<&Way<'_>>,
        own: Option<Arc<dyn Driver>>,
        facts: &ReviewerFacts,
        settings: &Settings,
    ) -> Result<Self, Reason> {
        let known = Known { model: facts.requested_model.as_deref(), has_api: way.is_some() };
        let template = |text: &String| Template::new(text, known).map_err(bad);
        let set: BTreeMap<_, _> =
            custom.set.iter().chain(way.into_iter().flat_map(|way| &way.api.set)).collect();
        check_names(custom, &set).map_err(bad)?;

        let inherit =
            |name: &String| Some((name.into(), settings.env.get(OsStr::new(name))?.clone()));
        let mut fixed: Vec<_> = custom.env.iter().filter_map(inherit).collect();
        let mut varying = Vec::new();
        for (name, value) in set {
            match Template::is_fixed(value) {
                true => fixed.push((name.into(), value.into())),
                false => varying.push((name.clone(), template(value)?)),
            }
        }
        let mut files = Vec::new();
        for (name, text) in &custom.files {
            check_file_name(name).map_err(bad)?;
            files.push((name.clone(), template(text)?));
        }
        Ok(Self {
            own,
            args: custom.command.iter().skip(1).map(template).collect::<Result<_, _>>()?,
            fixed,
            varying,
            files,
            has_api: way.is_some(),
            has_proxy: custom.proxy.unwrap_or(true),
        })
    }

    /// The values of its variables that must not show in a report.
    pub(super) fn secrets(&self) -> Vec<String> {
        (self.fixed.iter())
            .filter(|(name, _)| names_a_secret(&name.to_string_lossy()))
            .map(|(_, value)| value.to_string_lossy().into_owned())
            .filter(|value| value.len() >= SHORTEST_SECRET)
            .collect()
    }

    fn write_files(&self, seat: &Seat<'_>) -> io::Result<()> {
        for (name, text) in &self.files {
            let file = seat.home().join(name);
            fs::create_dir_all(file.parent().unwrap_or(seat.home()))?;
            fs::write(file, fill(text, seat))?;
        }
        Ok(())
    }
}

impl Driver for Custom {
    fn launch(&self, seat: &Seat<'_>) -> io::Result<Launch> {
        let mut launch =
            self.own.as_ref().map_or_else(|| Ok(Launch::new(seat)), |it| it.launch(seat))?;
        if self.has_api {
            // The gateway sends the brief itself, so that the agent finds nothing in it to expand.
            let whole = launch.input;
            let enclosure = seat.gateway.enclosure();
            launch.input = Box::new(move |brief| enclosure.enclose(&whole(brief)));
        }
        if !self.has_proxy {
            launch.env.retain(|(name, _)| !PROXY_VARIABLES.iter().any(|proxy| name == proxy));
        }
        self.write_files(seat)?;
        let wishes = [("OQX_MODEL", seat.model()), ("OQX_EFFORT", seat.effort())];
        let wishes = wishes.into_iter().filter_map(|(name, wish)| Some((name, wish?)));
        let mut cas = trust::share(seat.gateway, seat.home).map_err(io::Error::other)?;
        // The service that checks certificates there is closed to a confined program.
        if cfg!(target_os = "macos") && cas.is_empty() {
            cas.push(("SSL_CERT_FILE", "/etc/ssl/cert.pem".into()));
        }
        Ok(launch
            .args(self.args.iter().map(|arg| fill(arg, seat)))
            .envs(wishes)
            .envs(self.fixed.iter().cloned())
            .envs(self.varying.iter().map(|(name, value)| (name, fill(value, seat))))
            .envs(cas))
    }
}

fn fill(template: &Template, seat: &Seat<'_>) -> String {
    template.fill(|blank| match blank {
        Blank::Home => seat.home().display().to_string(),
        Blank::Tree => seat.tree().display().to_string(),
        Blank::Url => seat.base_url(),
        Blank::Key => seat.placeholder(),
    })
}

fn check_names(custom: &CustomReviewer, set: &BTreeMap<&String, &String>) -> Result<(), String> {
    let inherited = custom.env.iter().map(|name| ("env", name));
    for (key, name) in inherited.chain(set.keys().map(|name| ("set", *name))) {
        if RESERVED.contains(&name.to_uppercase().as_str()) {
            return Err(format!(
                "oqx sets {name} for the reviewer itself; take it out of its `{key}`"
            ));
        }
    }
    if let Some(name) = set.keys().find(|name| name.is_empty() || name.contains(['=', '\0'])) {
        return Err(format!("`set` holds {name:?}, which is no variable's name"));
    }
    let mut held = custom.api.iter().flat_map(|api| &api.key_env);
    match held.find(|name| custom.env.contains(name)) {
        Some(name) => Err(format!("the gateway is to hold {name}; take it out of its `env`")),
        None => Ok(()),
    }
}

fn check_file_name(name: &Path) -> Result<(), String> {
    let is_plain = name.components().all(|part| matches!(part, Component::Normal(_)));
    if is_plain && name.file_name().is_some() && !name.starts_with("~") {
        return Ok(());
    }
    Err(format!("`files` holds {name:?}; write a path from its home, such as \".agent/settings\""))
}
