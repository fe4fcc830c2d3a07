//! The command line: one module a command.

mod alarm;
mod attest;
mod completions;
mod demo;
mod dismiss;
mod doctor;
mod findings;
mod guide;
mod hook;
mod init;
mod mcp;
mod outage;
mod person;
mod probe;
mod problem;
mod review;
mod reviewers;
mod run;
mod runs;
mod scan;
mod scanners;
mod self_review;
mod snapshot;
mod trust;
mod verify;

use std::process::ExitCode;

use clap::Parser;

/// Code review by a coding agent that is not trusted
#[derive(clap::Parser)]
#[command(
    name = "oqx",
    version,
    after_help = "Start with `oqx demo`. `oqx COMMAND --help` says more."
)]
pub(crate) struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    Review(review::Args),
    Reviewers(reviewers::Args),
    Scan(scan::Args),
    Scanners(scanners::Args),
    Trust(trust::Args),
    Snapshot(snapshot::Args),
    Probe(probe::Args),
    Run(run::Args),
    Alarm(alarm::Args),
    Runs(runs::Args),
    Demo(demo::Args),
    Doctor(doctor::Args),
    Init(init::Args),
    Hook(hook::Args),
    Mcp(mcp::Args),
    Findings(findings::Args),
    Dismiss(dismiss::Args),
    Override(outage::Args),
    Guide(guide::Args),
    Report(problem::Args),
    Attest(attest::Args),
    Verify(verify::Args),
    Completions(completions::Args),
}

/// The commands that others wait for. Describing all the rest to the parser would slow their start.
#[derive(clap::Parser)]
#[command(name = "oqx")]
enum Hurried {
    Run(run::Args),
    Hook(hook::Args),
}

impl Cli {
    pub(crate) fn read() -> Result<Self, clap::Error> {
        let command = match std::env::args_os().nth(1) {
            Some(name) if name == "run" || name == "hook" => match Hurried::try_parse()? {
                Hurried::Run(args) => Command::Run(args),
                Hurried::Hook(args) => Command::Hook(args),
            },
            _ => return Self::try_parse(),
        };
        Ok(Self { command })
    }

    pub(crate) fn run(self) -> ExitCode {
        match self.command {
            Command::Review(args) => review::run(args),
            Command::Reviewers(args) => reviewers::run(args),
            Command::Scan(args) => scan::run(args),
            Command::Scanners(args) => scanners::run(args),
            Command::Trust(args) => trust::run(args),
            Command::Snapshot(args) => snapshot::run(args),
            Command::Probe(args) => probe::run(args),
            Command::Run(args) => run::run(args),
            Command::Alarm(args) => alarm::run(args),
            Command::Runs(args) => runs::run(args),
            Command::Demo(args) => demo::run(args),
            Command::Doctor(args) => doctor::run(args),
            Command::Init(args) => init::run(args),
            Command::Hook(args) => hook::run(args),
            Command::Mcp(args) => mcp::run(args),
            Command::Findings(args) => findings::run(args),
            Command::Dismiss(args) => dismiss::run(args),
            Command::Override(args) => outage::run(args),
            Command::Guide(args) => guide::run(args),
            Command::Report(args) => problem::run(args),
            Command::Attest(args) => attest::run(args),
            Command::Verify(args) => verify::run(args),
            Command::Completions(args) => completions::run(args),
        }
    }
}
