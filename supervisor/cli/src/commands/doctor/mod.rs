//! `oqx doctor`: what works on this host, and the cure for what does not.

mod gates;
mod host;
mod reviewers;
mod settings;

use std::io::Write;
use std::process::ExitCode;

use anstyle::Style;
use oqx_report::render::{Page, Tone};
use oqx_report::text::{count, json};
use oqx_snapshot::Repository;
use oqx_state::settings::Settings;
use serde::Serialize;

use crate::output::Listing;

/// Check git, the kernel, settings, logins, agents and gates, with a cure for each fault
///
/// Each agent is really started inside the boundary. No model is called.
///
/// Exits with 0 if it finds no fault, and 1 otherwise.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The repository whose settings and gates to check
    #[arg(short = 'C', value_name = "DIR", default_value = ".")]
    dir: std::path::PathBuf,
    /// How to print the result
    #[arg(long, ignore_case = true, default_value = "terminal")]
    format: Listing,
}

#[derive(Serialize)]
pub(super) struct Section {
    pub(super) name: &'static str,
    pub(super) checks: Vec<Check>,
}

#[derive(Serialize)]
pub(super) struct Check {
    pub(super) name: String,
    pub(super) status: Status,
    /// What was found. For a warning or a fault, with its cure.
    pub(super) detail: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Status {
    Ok,
    /// Neither good nor bad.
    Note,
    /// A review can run, but something deserves a look.
    Warning,
    /// A review cannot run, or a gate would not start one.
    Fault,
}

impl Status {
    fn of(self, name: impl ToString, detail: impl ToString) -> Check {
        Check { name: name.to_string(), status: self, detail: detail.to_string() }
    }

    pub(super) fn tone(self) -> Tone {
        match self {
            Self::Ok => Tone::Good,
            Self::Note => Tone::Quiet,
            Self::Warning => Tone::Warning,
            Self::Fault => Tone::Bad,
        }
    }
}

pub(crate) fn run(args: Args) -> ExitCode {
    let sections = crate::block_on(examine(&args.dir));
    let healthy = tally(&sections, Status::Fault) == 0;
    let text = match args.format {
        Listing::Terminal => describe(&sections),
        Listing::Json => {
            json(&serde_json::json!({"version": 1, "ready": healthy, "sections": sections}))
        }
    };
    if let Err(error) = anstream::stdout().write_all(text.as_bytes()) {
        complain!("oqx doctor: cannot print: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::from(u8::from(!healthy))
}

pub(super) async fn examine(dir: &std::path::Path) -> Vec<Section> {
    let section = |name, checks| Section { name, checks };
    let repository = Repository::open(dir);
    let mut sections = vec![section("Git", vec![host::git(dir), host::repository(&repository)])];
    let settings = match Settings::load() {
        Ok(settings) => settings,
        Err(reason) => {
            let detail = format!("{reason}\nCorrect that first: every other check depends on it.");
            sections.push(section("Settings", vec![Status::Fault.of("settings", detail)]));
            return sections;
        }
    };
    let repository = repository.ok();
    sections.extend([
        section("Boundary", host::boundary(&settings).await),
        section("Settings", settings::checks(&settings, repository.as_ref())),
        section("Logins", reviewers::logins(&settings)),
        section("Reviewers", reviewers::checks(&settings, dir).await),
        section("Gates", gates::checks(&settings, dir)),
    ]);
    sections
}

fn tally(sections: &[Section], status: Status) -> usize {
    sections.iter().flat_map(|section| &section.checks).filter(|one| one.status == status).count()
}

fn describe(sections: &[Section]) -> String {
    let (mut page, plain) = (Page::for_stdout(), Style::new());
    for Section { name, checks } in sections {
        page.row((plain, ""), (plain.bold(), name));
        let width = checks.iter().map(|check| check.name.chars().count()).max().unwrap_or(0);
        for Check { name, status, detail } in checks {
            let tone = status.tone();
            page.row(
                (tone.style(), &format!("  {} {name:width$}  ", tone.mark())),
                (plain, detail),
            );
        }
        page.blank();
    }
    let (tone, conclusion) =
        match (tally(sections, Status::Fault), tally(sections, Status::Warning)) {
            (0, 0) => (Tone::Good, "Ready to review.".to_owned()),
            (0, warnings) => {
                (Tone::Warning, format!("Ready to review, with {}.", count(warnings, "warning")))
            }
            (faults, _) => (Tone::Bad, format!("Not ready: {} to cure.", count(faults, "fault"))),
        };
    page.row((plain, ""), (tone.style().bold(), &conclusion));
    page.to_string()
}
