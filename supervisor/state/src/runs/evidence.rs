//! The files of one run, in forms that an auditor can read without oqx.

use std::io;

use jiff::Timestamp;
use oqx_report::render::{Format, render};
use oqx_report::text::json;
use oqx_report::{Author, Outcome, Transcript};
use oqx_snapshot::redact::Redactor;
use serde::Serialize;

use super::run::{FORMAT_VERSION, Record, report_name};
use crate::settings::{Organisation, Settings, User};

/// Each file's name in the run's folder, and its text.
pub(super) fn files(
    id: &str,
    settings: &Settings,
    outcome: &Outcome,
) -> io::Result<Vec<(String, String)>> {
    let mut files = vec![
        ("run.json".to_owned(), json(&record(id, outcome))),
        ("settings.toml".to_owned(), settings_text(settings)?),
    ];
    files.extend(Format::ALL.map(|format| (report_name(format), render(outcome, format))));
    if let Some(manifest) = &outcome.manifest {
        files.push(("manifest.json".to_owned(), serde_json::to_string(manifest)? + "\n"));
    }
    // Each correction goes to a fresh agent, so a part may have had several.
    for (number, transcript) in (1..).zip(&outcome.transcripts) {
        let named = |(name, text)| (format!("agent-{number}/{name}"), text);
        files.extend(conversation(transcript).into_iter().map(named));
    }
    Ok(files)
}

fn record(id: &str, outcome: &Outcome) -> Record {
    let system = nix::sys::utsname::uname().ok();
    Record {
        version: FORMAT_VERSION,
        id: id.to_owned(),
        ended: Timestamp::now(),
        oqx: env!("CARGO_PKG_VERSION").to_owned(),
        platform: format!("{}-{}", std::env::consts::OS, std::env::consts::ARCH),
        kernel: system.map(|system| system.release().to_string_lossy().into_owned()),
        repository: outcome.report.change.repository.clone(),
    }
}

/// Redacted, since a custom reviewer's command may hold a key.
fn settings_text(settings: &Settings) -> io::Result<String> {
    #[derive(Serialize)]
    struct InForce<'a> {
        user: &'a User,
        organisation: &'a Organisation,
    }
    let in_force = InForce { user: &settings.user, organisation: &settings.organisation };
    let text = toml::to_string(&in_force).map_err(io::Error::other)?;
    Ok(Redactor::default().redact_str(&text).into_owned())
}

fn conversation(transcript: &Transcript) -> Vec<(String, String)> {
    let Transcript { part, proof, messages, timeline, steps_dropped, requests } = transcript;
    let trace =
        serde_json::json!({"part": part, "steps": timeline, "steps_dropped": steps_dropped});
    let mut files = vec![("trace.json".to_owned(), json(&trace))];
    files.extend(proof.iter().map(|proof| ("proof.json".to_owned(), json(proof))));
    for (number, message) in (1..).zip(messages) {
        let author = match message.author {
            Author::System => "system",
            Author::Oqx => "oqx",
            Author::Reviewer => "reviewer",
        };
        files.push((format!("messages/{number:02}-{author}.txt"), message.text.clone()));
    }
    let bodies = (1..).zip(requests);
    files.extend(bodies.map(|(number, body)| (format!("requests/{number:03}.json"), body.clone())));
    files
}
