//! `oqx completions`.

use std::io::Write;
use std::process::ExitCode;

use clap::CommandFactory;
use clap_complete::Shell;

const SETUP: &str = "\
To use them, add a line to the shell's start-up file:
  bash  eval \"$(oqx completions bash)\"
  zsh   eval \"$(oqx completions zsh)\"   (after compinit)
  fish  oqx completions fish | source";

/// Print a shell's completions for oqx
#[derive(clap::Args)]
#[command(after_help = SETUP)]
pub(crate) struct Args {
    /// The shell that will read them
    #[arg(ignore_case = true)]
    shell: Shell,
}

pub(crate) fn run(args: Args) -> ExitCode {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut super::Cli::command(), "oqx", &mut script);
    if let Err(error) = std::io::stdout().write_all(&script) {
        complain!("oqx completions: cannot print: {error}");
        return ExitCode::from(2);
    }
    ExitCode::SUCCESS
}
