//! `oqx report`: what a maintainer needs to know of a problem, and nothing of the user's.

mod vocabulary;

use std::env::consts::{ARCH, OS};
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use oqx_report::text::count;
use oqx_state::runs::{self, Run, Store};
use oqx_state::settings::Folders;

use self::vocabulary::Vocabulary;
use super::doctor;

/// Print a problem report that is fit to publish. Nothing is sent
///
/// It holds the versions, what `oqx doctor` finds, and how a run ended. It holds no code and no
/// finding. Of each message it keeps only small numbers and the words that oqx's own manual has.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The run's id, or its start or end [default: the newest run]
    id: Option<String>,
    /// The repository whose settings and gates to check
    #[arg(short = 'C', value_name = "DIR", default_value = ".")]
    dir: PathBuf,
}

pub(crate) fn run(args: Args) -> ExitCode {
    let vocabulary = Vocabulary::of_the_manual();
    let ending = match stored_run(args.id.as_deref()) {
        Ok(run) => ending(&run, &vocabulary),
        Err(cause) if args.id.is_some() => {
            complain!("oqx report: {}", oqx_report::text::printable(&cause));
            return ExitCode::from(2);
        }
        Err(cause) => vec![vocabulary.scrub(&cause)],
    };
    let mut lines = vec![format!("oqx {} on {OS} {ARCH}{}", env!("CARGO_PKG_VERSION"), kernel())];
    for section in crate::block_on(doctor::examine(&args.dir)) {
        lines.push(format!("\n{}", section.name));
        for check in section.checks {
            let (name, detail) = (vocabulary.scrub(&check.name), vocabulary.scrub(&check.detail));
            lines.push(format!("  {} {name}: {detail}", check.status.tone().mark()));
        }
    }
    lines.push("\nRun".into());
    lines.extend(ending.iter().map(|line| format!("  {line}")));
    if let Err(error) = writeln!(std::io::stdout(), "{}", lines.join("\n")) {
        complain!("oqx report: cannot print: {error}");
        return ExitCode::from(2);
    }
    complain!(
        "\nNothing was sent. Read this, add what you did and expected, and put it in an issue."
    );
    ExitCode::SUCCESS
}

/// Its version alone: whoever builds a kernel can put any name after that.
fn kernel() -> String {
    let Ok(system) = nix::sys::utsname::uname() else { return String::new() };
    let release = system.release().to_string_lossy();
    let version = release.split(|it: char| !it.is_ascii_digit() && it != '.').next();
    format!(", kernel {}", version.unwrap_or_default())
}

fn stored_run(id: Option<&str>) -> Result<Run, String> {
    let folders = Folders::from_env().map_err(|reason| reason.message)?;
    let found: Result<Run, runs::Error> = Store::open(&folders).and_then(|store| store.find(id));
    found.map_err(|error| error.to_string())
}

fn ending(Run { report, .. }: &Run, vocabulary: &Vocabulary) -> Vec<String> {
    let (reviewer, coverage) = (&report.reviewer, &report.coverage);
    let scrubbed = |text: &Option<String>| vocabulary.scrub(text.as_deref().unwrap_or("none"));
    let mut lines = vec![
        format!("{} after {} s", report.verdict, report.seconds),
        format!("reviewer: {}, version {}", scrubbed(&reviewer.name), scrubbed(&reviewer.version)),
        format!(
            "{} in {}; {} of {} lines covered",
            count(report.change.files, "file"),
            count(coverage.parts, "part"),
            coverage.covered_lines,
            coverage.changed_lines
        ),
    ];
    lines.extend(reviewer.credential_mode.map(|mode| format!("credential: {mode}")));
    for reason in &report.reasons {
        lines.push(format!("reason {}: {}", reason.code, vocabulary.scrub(&reason.message)));
    }
    for trip in &report.alarm.trips {
        lines.push(format!("trip {}: {}", trip.rule, vocabulary.scrub(&trip.message)));
    }
    for warning in &report.warnings {
        lines.push(format!("warning: {}", vocabulary.scrub(warning)));
    }
    lines
}
