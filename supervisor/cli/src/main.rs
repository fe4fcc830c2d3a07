//! The `oqx` program.

#![forbid(unsafe_code)]

mod commands;
mod interrupt;
mod output;
mod progress;

use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    commands::Cli::parse().run()
}

/// Runs a command's asynchronous part. Commands that have none start no runtime.
fn block_on<T>(work: impl Future<Output = T>) -> T {
    match tokio::runtime::Runtime::new() {
        Ok(runtime) => runtime.block_on(work),
        Err(error) => {
            eprintln!("oqx: cannot start its threads: {error}");
            std::process::exit(2)
        }
    }
}
