//! Git, and the boundary that this kernel gives.

use oqx_report::render;
use oqx_sandbox::{Evidence, Proof};
use oqx_snapshot::Repository;
use oqx_state::settings::Settings;

use super::{Check, Status};
use crate::commands::probe;

const OLDEST_GIT: [u32; 2] = [2, 31];

pub(super) fn git(dir: &std::path::Path) -> Check {
    let [major, minor] = OLDEST_GIT;
    let fault = |cause| {
        Status::Fault
            .of("git", format!("{cause}; install git {major}.{minor} or later and put it on PATH"))
    };
    let said = match oqx_snapshot::program("git", dir).arg("--version").output() {
        Ok(output) => String::from_utf8_lossy(&output.stdout).trim().to_owned(),
        Err(error) => return fault(format!("cannot be started: {error}")),
    };
    let Some(version) = said.strip_prefix("git version ") else {
        return fault("`git --version` gives no version".to_owned());
    };
    if version.split('.').map_while(|number| number.parse::<u32>().ok()).lt(OLDEST_GIT) {
        return fault(format!("{version} is too old"));
    }
    Status::Ok.of("git", version)
}

pub(super) fn repository(opened: &Result<Repository, oqx_snapshot::Error>) -> Check {
    match opened {
        Ok(repository) => Status::Ok.of("repository", repository.root().display()),
        Err(error) => Status::Note
            .of("repository", format!("none, so its settings and gates are not checked\n{error}")),
    }
}

pub(super) async fn boundary(settings: &Settings) -> Vec<Check> {
    let system = nix::sys::utsname::uname().map(|system| {
        let [name, release] = [system.sysname(), system.release()].map(|it| it.to_string_lossy());
        Status::Note.of("kernel", format!("{name} {release}"))
    });
    let mut checks = Vec::from_iter(system);
    match probe::prove(settings).await {
        Ok(proof) => {
            checks.push(summary(&proof));
            checks.extend(proof.guarantees.iter().filter_map(shortfall));
        }
        Err(error) => checks.push(Status::Fault.of("probe", error)),
    }
    checks
}

/// What is not proven gets a check of its own, with the cure.
fn summary(proof: &Proof) -> Check {
    let status = if proof.holds() { Status::Ok } else { Status::Note };
    status.of("probe", render::proven(proof).join("\n"))
}

fn shortfall(Evidence { guarantee, required, waived, gap, .. }: &Evidence) -> Option<Check> {
    Some(match (gap, required, waived) {
        (None, _, false) => return None,
        (None, _, true) => {
            Status::Warning.of(guarantee, "waived, yet proven; take it out of `waive`")
        }
        (Some(gap), true, _) => Status::Fault.of(guarantee, format!("not proven: {gap}")),
        (Some(gap), _, true) => {
            Status::Warning.of(guarantee, format!("waived, and not proven: {gap}"))
        }
        (Some(gap), ..) => Status::Note.of(guarantee, format!("optional, and not proven: {gap}")),
    })
}
