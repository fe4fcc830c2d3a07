//! Whether each gate is installed and would run.

use std::path::Path;

use oqx_review::gates::install::{self, GateState, GateStatus};
use oqx_review::settings::Settings;

use super::{Check, Status};

pub(super) fn checks(settings: &Settings, dir: &Path) -> Vec<Check> {
    install::survey(&settings.env, dir).into_iter().map(check).collect()
}

/// A broken gate is a fault, since its owner believes that changes are being checked.
fn check(GateStatus { host, gate, optional, state }: GateStatus) -> Check {
    let name = format!("{host} {gate}");
    match state {
        GateState::Live { file } => Status::Ok.of(name, format!("live, in {}", file.display())),
        GateState::Broken { cause } => Status::Fault.of(name, format!("not live: {cause}")),
        GateState::Absent { cure } => {
            let absent = if optional { "optional, and not installed" } else { "not installed" };
            Status::Note.of(name, format!("{absent}; `{cure}`"))
        }
    }
}
