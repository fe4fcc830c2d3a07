//! `oqx completions`.

use std::io::Write;
use std::process::ExitCode;

use clap::CommandFactory;
use clap_complete::Shell;

/// Print a shell's completions for oqx
#[derive(clap::Args)]
pub(crate) struct Args {
    shell: Shell,
}

pub(crate) fn run(args: Args) -> ExitCode {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut super::Cli::command(), "oqx", &mut script);
    std::io::stdout().write_all(&script).map_or(ExitCode::from(2), |()| ExitCode::SUCCESS)
}
