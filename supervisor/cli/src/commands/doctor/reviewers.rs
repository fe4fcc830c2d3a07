//! Each agent's login, and whether it gets through a round inside the boundary.

use std::path::Path;

use oqx_agents::{Preset, SetUp, VENDORS, Vendor};
use oqx_report::Code;
use oqx_review::rehearsal::{self, Checked, Surveyed};
use oqx_state::settings::Settings;

use super::{Check, Status};

/// A missing login is no fault in itself: one reviewer that works is enough.
pub(super) fn logins(settings: &Settings) -> Vec<Check> {
    let login = |vendor: &&dyn Vendor| match vendor.uplink(settings) {
        Ok(uplink) => {
            let (mode, endpoint) = (uplink.mode(), uplink.endpoint());
            let found = format!("credential mode {mode}, for {endpoint} (found, not tried)");
            Status::Ok.of(vendor.name(), found)
        }
        Err(error) => Status::Note.of(vendor.name(), error),
    };
    VENDORS.iter().map(login).collect()
}

pub(super) async fn checks(settings: &Settings, dir: &Path) -> Vec<Check> {
    let mut survey = rehearsal::survey(settings, dir).await;
    let wanted = settings.user.reviewer.names();
    let is_a_preset = |it: &Surveyed| Preset::named(&it.name, settings).is_some();
    survey.retain(|it| {
        let is_named = wanted.iter().any(|name| name.eq_ignore_ascii_case(&it.name));
        is_named || !is_a_preset(it) || it.checked.is_ok()
    });
    let find = |name: &str| survey.iter().find(|it| it.name.eq_ignore_ascii_case(name));
    let candidates: Vec<&Surveyed> = match wanted {
        [] => survey.iter().filter(|it| !is_a_preset(it)).collect(),
        names => names.iter().filter_map(|name| find(name)).collect(),
    };
    let chosen = candidates.iter().find(|it| it.is_last_tried);
    let one_works = candidates.iter().any(|it| it.checked.is_ok());
    let mut checks: Vec<Check> = (survey.iter())
        .map(|Surveyed { name, checked, .. }| match checked {
            Ok(checked) => match Preset::named(name, settings) {
                Some(preset) => found(&preset, checked),
                None => working(name, checked),
            },
            Err(reason) if !one_works && candidates.iter().any(|it| it.name == *name) => {
                Status::Fault.of(name, reason)
            }
            Err(reason) if chosen.is_some_and(|it| it.name == *name) => {
                let cure =
                    "A review stops here, unless `reviewer` in your settings names another first";
                Status::Fault.of(name, format!("{reason}\n{cure}"))
            }
            Err(reason) if reason.is(Code::NoReviewer) => Status::Note.of(name, reason),
            Err(reason) => Status::Warning.of(name, reason),
        })
        .collect();
    for name in wanted.iter().filter(|name| find(name).is_none()) {
        checks
            .push(Status::Fault.of(name, "no such reviewer; correct `reviewer` in your settings"));
    }
    if wanted.is_empty() && !one_works {
        checks.push(Status::Note.of("any", "one that works is enough; `oqx demo` needs none"));
        for SetUp { purpose, commands } in oqx_agents::set_ups() {
            checks.push(Status::Note.of("way", format!("{purpose}\n{commands}")));
        }
    }
    checks
}

fn found(Preset { name, tested, .. }: &Preset, Checked { facts, .. }: &Checked) -> Check {
    let endpoint = facts.endpoint.as_deref().unwrap_or_default();
    let found = format!("its program and a key for {endpoint} were found, and not tried");
    match facts.version.as_deref().and_then(|version| version.split_once('+')) {
        Some((version, _)) if version != tested => {
            let cure =
                format!("The boundary holds all the same; if reviews fail, install {tested}");
            Status::Warning
                .of(name, format!("{found}, but {version} is not the tested version. {cure}"))
        }
        Some(_) | None => Status::Ok.of(name, found),
    }
}

fn working(name: &str, Checked { facts, tested, newer_than_tested }: &Checked) -> Check {
    let Some(version) = facts.version.as_ref().filter(|_| oqx_agents::vendor(name).is_some())
    else {
        return Status::Ok.of(name, "a custom reviewer; its program was found, and not started");
    };
    let started =
        format!("{version} started inside the boundary, and read a file for a scripted model");
    match tested.as_ref().filter(|_| *newer_than_tested) {
        None => Status::Ok.of(name, started),
        Some(tested) => Status::Warning.of(
            name,
            format!(
                "{started}, but is newer than the tested {tested}. The boundary holds all the same; \
                 if reviews fail, upgrade oqx or install {tested}"
            ),
        ),
    }
}
