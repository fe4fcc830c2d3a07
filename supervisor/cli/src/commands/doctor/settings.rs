//! Each setting that is in force, and the file that it comes from.

use std::path::Path;

use oqx_gates::{Strictness, team_in};
use oqx_snapshot::Repository;
use oqx_snapshot::redact::Redactor;
use oqx_state::settings::{POLICY_FILE, Settings, make_private};
use oqx_state::team::Team;
use serde::Serialize;
use serde_json::{Value, json};

use super::{Check, Status};

const ORGANISATION: &str = "organisation";
const TEAM: &str = "team";
const USER: &str = "user";
const DEFAULT: &str = "default";
const ALLOW_LISTS: [&str; 4] = ["reviewers", "models", "endpoints", "credential_modes"];
const LONGEST_VALUE: usize = 200;

/// A setting's dotted name, its value and its source.
type Entry = (String, Value, &'static str);

pub(super) fn checks(settings: &Settings, repository: Option<&Repository>) -> Vec<Check> {
    let mut checks = vec![
        file(ORGANISATION, Path::new(POLICY_FILE)),
        file(USER, &settings.folders.settings_file()),
    ];
    let team = repository.map(|repository| team_in(repository.root()));
    match &team {
        None => {}
        Some(Ok((team, warnings))) => {
            checks.push(match *team == Team::default() {
                true => Status::Note.of(TEAM, "no published .oqx.toml sets anything"),
                false => Status::Ok.of(TEAM, ".oqx.toml, as it applies to unpushed work here"),
            });
            checks
                .extend(warnings.iter().map(|warning| Status::Warning.of(TEAM, redacted(warning))));
        }
        Some(Err(error)) => checks.push(Status::Fault.of(TEAM, redacted(&error.to_string()))),
    }
    checks.push(state(&settings.folders.state));
    checks.extend(settings.network().err().map(|reason| Status::Fault.of("network", reason)));
    let (team, _) = team.and_then(Result::ok).unwrap_or_default();
    checks.extend(in_force(settings, &team).into_iter().map(shown));
    checks
}

fn file(owner: &str, path: &Path) -> Check {
    if path.exists() {
        Status::Ok.of(owner, path.display())
    } else {
        Status::Note.of(owner, format!("{} is absent", path.display()))
    }
}

fn state(folder: &Path) -> Check {
    match make_private(folder).and_then(|()| tempfile::tempfile_in(folder)) {
        Ok(_) => Status::Ok.of("state", folder.display()),
        Err(error) => Status::Fault.of(
            "state",
            format!(
                "cannot write in {}: {error}; mend that, or set OQX_HOME to another folder",
                folder.display()
            ),
        ),
    }
}

/// One entry for each name: the one that a review obeys.
fn in_force(settings: &Settings, team: &Team) -> Vec<Entry> {
    let Strictness { block_on, on_failure } = Strictness::of(settings, team);
    let mut teams = json!(team);
    // The other two files have this setting in a table.
    teams["gate"] = json!({"on_failure": teams["on_failure"].take()});
    let defaults = json!({
        "block_on": block_on,
        "reviewer": "auto",
        "keep_runs": settings.user.runs_kept(),
        "gate": {"on_failure": on_failure},
    });
    let mut entries = [
        entries(&settings.organisation, ORGANISATION),
        entries(&teams, TEAM),
        entries(&settings.user, USER),
        entries(&json!({"proxy": settings.user.proxy.as_ref().map(|_| "not shown")}), USER),
        entries(&defaults, DEFAULT),
    ]
    .concat();
    // For these two the stricter wins, whoever set it.
    let strictest = json!({"block_on": block_on, "gate.on_failure": on_failure});
    entries
        .retain(|(name, value, _)| strictest.get(name).is_none_or(|strictest| strictest == value));
    entries.sort_by(|left, right| left.0.cmp(&right.0));
    entries.dedup_by(|later, first| later.0 == first.0);
    entries
}

fn entries(table: &impl Serialize, source: &'static str) -> Vec<Entry> {
    let (mut entries, mut pending) = (Vec::new(), vec![(String::new(), json!(table))]);
    while let Some((name, value)) = pending.pop() {
        match value {
            Value::Object(table) => {
                let dot = if name.is_empty() { "" } else { "." };
                pending.extend(
                    table.into_iter().map(|(key, value)| (format!("{name}{dot}{key}"), value)),
                );
            }
            Value::Null | Value::Bool(false) => {}
            // An empty list says nothing, except where it is the list of what is allowed.
            Value::Array(list) if list.is_empty() && !ALLOW_LISTS.contains(&name.as_str()) => {}
            value => entries.push((name, value, source)),
        }
    }
    entries
}

/// This output is pasted into bug reports.
fn redacted(text: &str) -> String {
    Redactor::default().redact_str(text).into_owned()
}

fn shown((name, value, source): Entry) -> Check {
    let mut value = redacted(&value.to_string());
    if let Some((end, _)) = value.char_indices().nth(LONGEST_VALUE) {
        value.replace_range(end.., "…");
    }
    Status::Note.of(name, format!("{value} ({source})"))
}
