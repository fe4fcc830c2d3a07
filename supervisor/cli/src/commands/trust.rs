//! `oqx trust`: a person approves the scanners that the team's file defines.

use std::io::{self, Write};
use std::process::ExitCode;

use oqx_state::scanners::Trust;
use oqx_state::settings::{CustomScanner, Liberty};

use super::person::{self, Ending, confirm};
use super::scanners::Setting;
use super::snapshot::ScopeArgs;

/// Let a scanner that the team's .oqx.toml defines run in this repository
///
/// It holds for that exact entry, and needs a person at a terminal. In CI, put the same entry in
/// the runner's own settings instead.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Take the approvals back
    #[arg(long)]
    revoke: bool,
    #[command(flatten)]
    scope: ScopeArgs,
}

pub(crate) fn run(args: Args) -> ExitCode {
    person::exit("trust", trust(&args))
}

fn trust(args: &Args) -> Ending {
    let Setting { settings, team, root, .. } = Setting::of(&args.scope)?;
    let (trust, entries) = (Trust::new(&settings, &root), &team.team.scanners.custom);
    if args.revoke {
        let revoked = entries.iter().filter(|(name, entry)| trust.revoke(name, entry)).count();
        writeln!(io::stdout(), "Approvals taken back: {revoked}.")?;
        return Ok(ExitCode::SUCCESS);
    }
    let waiting = Vec::from_iter(entries.iter().filter(|(name, entry)| !trust.has(name, entry)));
    if waiting.is_empty() {
        writeln!(io::stdout(), "The base's .oqx.toml has no scanner that waits for approval.")?;
    } else {
        let in_ci = |why| format!("{why}; in CI, put the same entry in the runner's own settings");
        person::at_terminal(&settings, "trust a scanner").map_err(in_ci)?;
    }
    let mut code = ExitCode::SUCCESS;
    for (name, entry) in waiting {
        if !entry.read.is_empty() {
            settings.organisation.allows(Liberty::Grants)?;
        }
        describe(name, entry)?;
        if confirm("Trust it in this repository?")?.unwrap_or_default() {
            trust.give(name, entry)?;
        } else {
            code = ExitCode::FAILURE;
        }
    }
    Ok(code)
}

/// Each value is quoted and escaped, so that none can pass for another line.
fn describe(name: &str, entry: &CustomScanner) -> io::Result<()> {
    let CustomScanner { command, paths, read, .. } = entry;
    let files = if paths.is_empty() { "every changed file".into() } else { format!("{paths:?}") };
    writeln!(
        io::stdout(),
        "The scanner {name:?}\n  runs      {command:?}\n  on        {files}\n  may read  its own \
         install, the system's programs, and {read:?}\nIt has no network. What it prints goes to the \
         reviewer's model."
    )
}
