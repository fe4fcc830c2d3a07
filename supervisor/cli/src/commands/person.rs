//! Dealings with the person at the terminal: who they are, what they answer, and what went wrong.

use std::error::Error;
use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use nix::unistd::{User, getuid};
use oqx_report::text::printable;
use oqx_state::settings::Settings;

pub(super) type Ending = Result<ExitCode, Box<dyn Error>>;

/// The account's name, if a person is at the terminal. `verb` is what they are about to do.
pub(super) fn at_terminal(settings: &Settings, verb: &str) -> Result<String, String> {
    // An agent can give its commands a terminal, so its own marks count as well.
    let by_agent = oqx_agents::VENDORS.iter().any(|vendor| vendor.is_caller(&settings.env));
    if by_agent || !io::stdin().is_terminal() || !io::stdout().is_terminal() {
        return Err(format!("only a person can {verb}, in a terminal outside any agent's session"));
    }
    let account = User::from_uid(getuid()).ok().flatten();
    Ok(account.map_or_else(|| getuid().to_string(), |account| account.name))
}

/// `None` if the input ends with no answer.
pub(super) fn confirm(question: &str) -> io::Result<Option<bool>> {
    write!(io::stdout(), "{question} [y/N] ")?;
    io::stdout().flush()?;
    let answer = io::stdin().lines().next().transpose()?;
    Ok(answer.map(|answer| ["y", "yes"].contains(&answer.trim().to_lowercase().as_str())))
}

pub(super) fn exit(command: &str, ending: Ending) -> ExitCode {
    ending.unwrap_or_else(|error| {
        complain!("oqx {command}: {}", printable(&error.to_string()));
        ExitCode::from(2)
    })
}
