//! `oqx override`: a person lets work go on unreviewed while no reviewer can be reached.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use jiff::{SignedDuration, Timestamp};
use oqx_report::Acceptance;
use oqx_report::text::{count, printable};
use oqx_snapshot::Repository;
use oqx_state::acceptances::{Override, Overrides};
use oqx_state::settings::Settings;

use super::person::{self, Ending, confirm};

/// Let commits and pushes go on without a review, during an outage
///
/// It ends as soon as a review works again. An open finding, a tripped alarm, a secret and a change
/// that broke its own review still stop them. Each such push is recorded, and `oqx findings` lists it
/// until it has been reviewed. It needs a person at a terminal.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Why. It is recorded with your name
    #[arg(long, value_name = "TEXT", required_unless_present = "end")]
    reason: Option<String>,
    /// How long it lasts, up to 72
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = clap::value_parser!(u8).range(1..=72))]
    hours: u8,
    /// End it now
    #[arg(long, conflicts_with_all = ["reason", "hours"])]
    end: bool,
    /// The repository, if not the one that the current folder is in
    #[arg(short = 'C', value_name = "DIR")]
    dir: Option<PathBuf>,
}

pub(crate) fn run(args: Args) -> ExitCode {
    person::exit("override", act(&args))
}

fn act(args: &Args) -> Ending {
    let settings = Settings::load()?;
    let repo = Repository::open(args.dir.as_deref().unwrap_or(Path::new(".")))?;
    let overrides = Overrides::of(&settings, repo.root());
    let Some(reason) = &args.reason else {
        overrides.end();
        if overrides.in_force().is_some() {
            return Err("the override could not be removed from the state folder".into());
        }
        writeln!(io::stdout(), "No override is in force.")?;
        return Ok(ExitCode::SUCCESS);
    };
    overrides.are_allowed()?;
    let by = person::at_terminal(&settings, "override")?;
    Acceptance::check_reason(reason)?;
    let question = format!(
        "Let anyone on this account, agents too, push unreviewed work from {} for {}?",
        printable(&repo.root().to_string_lossy()),
        count(args.hours, "hour")
    );
    if !confirm(&question)?.unwrap_or_default() {
        writeln!(io::stdout(), "Nothing was overridden.")?;
        return Ok(ExitCode::FAILURE);
    }
    let until = Timestamp::now().checked_add(SignedDuration::from_hours(args.hours.into()))?;
    overrides.begin(&Override { reason: reason.trim().to_owned(), by, until })?;
    writeln!(
        io::stdout(),
        "Overridden. A review that works ends it sooner, and so does `oqx override --end`."
    )?;
    Ok(ExitCode::SUCCESS)
}
