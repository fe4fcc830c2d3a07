//! `oqx review`.

use std::process::ExitCode;

/// Not built yet
#[derive(clap::Args)]
pub(crate) struct Args {}

pub(crate) fn run(_: Args) -> ExitCode {
    eprintln!("oqx review is not built yet");
    ExitCode::from(2)
}
