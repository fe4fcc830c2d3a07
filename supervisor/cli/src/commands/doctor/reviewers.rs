//! Each agent's login, and whether it gets through a round inside the boundary.

use oqx_review::credentials::{self, Vendor};
use oqx_review::rehearsal::{self, Checked};
use oqx_review::report::Code;
use oqx_review::settings::Settings;

use super::{Check, Status};

/// A missing login is no fault in itself: one reviewer that works is enough.
pub(super) fn logins(settings: &Settings) -> Vec<Check> {
    let login = |(name, vendor)| match credentials::resolve(vendor, &settings.env) {
        Ok(access) => {
            let (mode, endpoint) = (access.mode(), access.endpoint());
            Status::Ok
                .of(name, format!("credential mode {mode}, for {endpoint} (found, not tried)"))
        }
        Err(error) => Status::Note.of(name, error),
    };
    [("claude", Vendor::Claude), ("codex", Vendor::Codex)].map(login).into()
}

pub(super) async fn checks(settings: &Settings) -> Vec<Check> {
    let survey = rehearsal::survey(settings).await;
    let wanted = settings.user.reviewer.names();
    let is_candidate =
        |name: &str| wanted.is_empty() || wanted.iter().any(|it| it.eq_ignore_ascii_case(name));
    let one_works = survey.iter().any(|(name, checked)| is_candidate(name) && checked.is_ok());
    let mut checks: Vec<Check> = (survey.iter())
        .map(|(name, checked)| match checked {
            Ok(checked) => working(name, checked),
            Err(reason) if is_candidate(name) && !one_works => Status::Fault.of(name, reason),
            Err(reason) if reason.is(Code::NoReviewer) => Status::Note.of(name, reason),
            Err(reason) => Status::Warning.of(name, reason),
        })
        .collect();
    let is_known = |name: &str| survey.iter().any(|(known, _)| known.eq_ignore_ascii_case(name));
    for name in wanted.iter().filter(|name| !is_known(name)) {
        checks
            .push(Status::Fault.of(name, "no such reviewer; correct `reviewer` in your settings"));
    }
    if wanted.is_empty() && !one_works {
        checks.push(Status::Note.of("any", "one that works is enough; `oqx demo` needs none"));
    }
    checks
}

fn working(name: &str, Checked { facts, tested, newer_than_tested }: &Checked) -> Check {
    let Some(version) = facts.version.as_ref().filter(|_| tested.is_some()) else {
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
