//! `oqx run`.

use std::process::ExitCode;

/// Not built yet
#[derive(clap::Args)]
pub(crate) struct Args {}

pub(crate) fn run(_: Args) -> ExitCode {
    eprintln!("oqx run is not built yet");
    ExitCode::from(2)
}
