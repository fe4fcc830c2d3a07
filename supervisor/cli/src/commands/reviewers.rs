//! `oqx reviewers`.

use std::io::{self, Write};
use std::process::ExitCode;

use oqx_agents::Reviewer;
use oqx_report::text::printable;
use oqx_review::learn::{self, Lesson};
use oqx_state::settings::Settings;

use super::person::{self, Ending};
use crate::interrupt;

/// Say what can review here, or find the settings that another agent needs
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Every reviewer, and where it would send code or why it cannot start
    ///
    /// No model is asked. Exits 1 if none can start.
    List,
    /// Run an agent once, confined, on a harmless change, and print the settings that it needs
    ///
    /// It asks the agent's real model. Exits 1 if the agent gave no answer: paste what was learnt,
    /// and run it again.
    Learn {
        /// A [reviewers.NAME] of your settings, or a new name
        name: String,
        /// Its program and arguments [default: as in your settings, or else NAME]
        #[arg(last = true)]
        command: Vec<String>,
    },
}

pub(crate) fn run(args: Args) -> ExitCode {
    let ending = match args.action {
        Action::List => crate::block_on(list()),
        Action::Learn { name, command } => crate::block_on(learn(&name, command)),
    };
    person::exit("reviewers", ending)
}

async fn list() -> Ending {
    let settings = Settings::load()?;
    let all = oqx_agents::each(&settings, ".".as_ref()).await;
    let width = all.iter().map(|(name, _)| name.len()).max().unwrap_or_default();
    for (name, prepared) in &all {
        let state = prepared.as_ref().map_or_else(|why| format!("cannot start: {why}"), ready);
        writeln!(io::stdout(), "{}", printable(&format!("{name:width$}  {state}")))?;
    }
    Ok(ExitCode::from(u8::from(all.iter().all(|(_, prepared)| prepared.is_err()))))
}

fn ready(Reviewer { facts, hosts, .. }: &Reviewer) -> String {
    let hosts = hosts.iter().map(ToString::to_string);
    let places = Vec::from_iter(facts.endpoint.clone().into_iter().chain(hosts));
    let places = if places.is_empty() { "no host".into() } else { places.join(", ") };
    let model = facts.requested_model.as_ref().map(|model| format!(" for {model}"));
    format!("ready: sends code to {places}{}", model.unwrap_or_default())
}

async fn learn(name: &str, command: Vec<String>) -> Ending {
    let settings = Settings::load()?;
    let file = settings.folders.settings_file();
    let Lesson { toml, failure } =
        learn::learn(settings, name, command, interrupt::signal()).await?;
    io::stdout().write_all(toml.as_bytes())?;
    let paste = format!("Read this table, and put it in {}", file.display());
    let message = match &failure {
        None => format!("it answered. {paste}"),
        Some(failure) => format!("{failure}. {paste}; then run this again"),
    };
    complain!("oqx reviewers: {}", printable(&message));
    Ok(ExitCode::from(u8::from(failure.is_some())))
}
