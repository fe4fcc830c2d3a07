//! Each setting that is in force, and the file that it comes from.

use std::path::Path;

use oqx_review::settings::{POLICY_FILE, Settings, make_private};
use oqx_snapshot::redact::Redactor;
use oqx_snapshot::{Repository, Team};
use serde::Serialize;
use serde_json::{Value, json};

use super::{Check, Status};

const ORGANISATION: &str = "organisation";
const TEAM: &str = "team";
const USER: &str = "user";
const DEFAULT: &str = "default";
const LONGEST_VALUE: usize = 200;

/// A setting's dotted name, its value and its source.
type Entry = (String, Value, &'static str);

pub(super) fn checks(settings: &Settings, repository: Option<&Repository>) -> Vec<Check> {
    let mut checks = vec![
        file(ORGANISATION, Path::new(POLICY_FILE)),
        file(USER, &settings.folders.settings_file()),
    ];
    let team = repository.map(team);
    checks.extend(team.as_ref().map(|team| match team {
        Ok(team) if *team == Team::default() => {
            Status::Note.of(TEAM, "HEAD's .oqx.toml sets nothing, or is absent")
        }
        Ok(_) => Status::Ok.of(TEAM, ".oqx.toml at HEAD; a review reads the copy at its base"),
        Err(error) => Status::Fault.of(TEAM, format!("{error}\nCorrect the file, and commit it.")),
    }));
    checks.push(state(&settings.folders.state));
    checks.extend(settings.network().err().map(|reason| Status::Fault.of("network", reason)));
    let team = team.and_then(Result::ok).unwrap_or_default();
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

fn team(repository: &Repository) -> Result<Team, oqx_snapshot::Error> {
    let head = repository.query(&["rev-parse", "--quiet", "--verify", "HEAD"])?;
    repository.team_of(head.as_deref().map(str::trim))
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
    let defaults = json!({
        "reviewer": "auto",
        "keep_runs": settings.user.runs_kept(),
        "gate": {"on_failure": settings.on_failure()},
    });
    let mut entries = [
        entries(&settings.organisation, ORGANISATION),
        entries(team, TEAM),
        entries(&settings.user, USER),
        entries(&json!({"proxy": settings.user.proxy.as_ref().map(|_| "not shown")}), USER),
        entries(&defaults, DEFAULT),
    ]
    .concat();
    // For these two the stricter wins, whoever set it.
    let block_on = oqx_snapshot::BlockOn::strictest([team.block_on, settings.user.block_on]);
    let strictest = json!({"block_on": block_on, "gate.on_failure": settings.on_failure()});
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
            Value::Array(list) if list.is_empty() && !is_allowlist(&name, source) => {}
            value => entries.push((name, value, source)),
        }
    }
    entries
}

fn is_allowlist(name: &str, source: &str) -> bool {
    source == ORGANISATION && ["reviewers", "endpoints", "credential_modes"].contains(&name)
}

/// Redacted, since this output is pasted into bug reports.
fn shown((name, value, source): Entry) -> Check {
    let mut value = Redactor::default().redact_str(&value.to_string()).into_owned();
    if let Some((end, _)) = value.char_indices().nth(LONGEST_VALUE) {
        value.replace_range(end.., "…");
    }
    Status::Note.of(name, format!("{value} ({source})"))
}
