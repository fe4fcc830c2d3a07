//! `oqx dismiss`: a person accepts one finding or one trip.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use oqx_report::text::printable;
use oqx_report::{Acceptance, Origin};
use oqx_snapshot::{Repository, Scope};
use oqx_state::acceptances::{Dismissals, Objection, Objections};
use oqx_state::settings::{Liberty, Settings};

use super::findings::standing;
use super::person::{self, Ending, confirm};

const USUAL_TERM: SignedDuration = SignedDuration::from_hours(30 * 24);
const SHORTEST_PREFIX: usize = 4;

/// Accept one finding or one tripped alarm, for yourself
///
/// It then stops no review, scan or gate in this repository, whatever else you commit. It needs a
/// person at a terminal. For the whole team and for CI, add `[[accept]]` to .oqx.toml instead.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The id that a report or a gate gave it, or four or more of its first characters
    id: String,
    /// Why. It is recorded with your name
    #[arg(long, value_name = "TEXT", required_unless_present = "undo")]
    reason: Option<String>,
    /// Its last day, such as 2027-03-31, within a year [default: in thirty days]
    #[arg(long, value_name = "DATE")]
    until: Option<Date>,
    /// Take a dismissal back
    #[arg(long, conflicts_with_all = ["reason", "until"])]
    undo: bool,
    /// The repository, if not the one that the current folder is in
    #[arg(short = 'C', value_name = "DIR")]
    dir: Option<PathBuf>,
}

pub(crate) fn run(args: Args) -> ExitCode {
    person::exit("dismiss", if args.undo { undo(&args) } else { dismiss(&args) })
}

impl Args {
    fn id(&self) -> String {
        self.id.trim().trim_matches(['[', ']']).to_lowercase()
    }

    fn repository(&self) -> Result<Repository, oqx_snapshot::Error> {
        Repository::open(self.dir.as_deref().unwrap_or(Path::new(".")))
    }
}

fn dismiss(args: &Args) -> Ending {
    let (settings, now) = (Settings::load()?, Timestamp::now());
    settings.organisation.allows(Liberty::Dismissals)?;
    let mut acceptance = Acceptance {
        id: args.id(),
        reason: args.reason.as_deref().unwrap_or_default().trim().to_owned(),
        by: person::at_terminal(&settings, "dismiss")?,
        until: args.until.unwrap_or(TimeZone::UTC.to_datetime(now.checked_add(USUAL_TERM)?).date()),
        up_to: None,
        category: None,
        origin: Origin::Person,
    };
    acceptance.check(now)?;
    let Objection { subject, repository, .. } = find(&settings, args)?;
    acceptance.id = subject.id().to_owned();
    writeln!(io::stdout(), "In {}:\n{}\n", printable(&repository), oqx_gates::describe(&subject))?;
    if !confirm(&format!("Dismiss this, until {}?", acceptance.until))?.unwrap_or_default() {
        writeln!(io::stdout(), "Nothing was dismissed.")?;
        return Ok(ExitCode::FAILURE);
    }
    Dismissals::of(&settings.folders, repository.as_ref()).record(&subject, acceptance)?;
    writeln!(io::stdout(), "Dismissed, on this machine. `oqx findings` lists it.")?;
    Ok(ExitCode::SUCCESS)
}

/// Outside any repository, an id means the place where it was last shown.
fn find(settings: &Settings, args: &Args) -> Result<Objection, Box<dyn std::error::Error>> {
    let (objections, id) = (Objections::new(&settings.folders), args.id());
    let unknown = format!("no review or gate on this machine has shown {id:?}");
    let repo = match args.repository() {
        Err(_) if args.dir.is_none() => return Ok(objections.anywhere(&id).ok_or(unknown)?),
        opened => opened?,
    };
    let here = || objections.in_repository(repo.root(), &id);
    if here().is_none() {
        // It may have been shown in another clone, or by an older oqx.
        standing(repo.root(), Scope::Default, Vec::new());
    }
    if let Some(found) = here() {
        return Ok(found);
    }
    let whole = completed(&id, objections.ids(repo.root()))?;
    Ok(objections.in_repository(repo.root(), &whole).ok_or_else(|| {
        match objections.anywhere(&id) {
            Some(there) => {
                format!("{id} was shown in another repository; add -C {}", there.repository)
            }
            None => format!("{unknown}; `oqx findings` lists what is open"),
        }
    })?)
}

/// The one id that begins as `typed` does, or else `typed` itself.
fn completed(typed: &str, ids: impl Iterator<Item = String>) -> Result<String, String> {
    let fitting = BTreeSet::from_iter(ids.filter(|id| id.starts_with(typed)));
    if typed.len() < SHORTEST_PREFIX || fitting.contains(typed) {
        return Ok(typed.to_owned());
    }
    match &Vec::from_iter(fitting)[..] {
        [] => Ok(typed.to_owned()),
        [only] => Ok(only.clone()),
        several => Err(format!("{typed:?} begins several ids; give one of {}", several.join(", "))),
    }
}

/// It only tightens, so anyone may.
fn undo(args: &Args) -> Ending {
    let dismissals = Dismissals::of(&Settings::load()?.folders, args.repository()?.root());
    let id = completed(&args.id(), dismissals.ids())?;
    if !dismissals.take_back(&id) {
        return Err(format!("{id:?} is not dismissed in this repository").into());
    }
    writeln!(io::stdout(), "It counts again.")?;
    Ok(ExitCode::SUCCESS)
}
