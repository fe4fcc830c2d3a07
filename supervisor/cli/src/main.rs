//! The `oqx` program.

#![forbid(unsafe_code)]
#![warn(clippy::print_stderr, clippy::print_stdout)]

/// A line on standard error. `eprintln!` would panic on a full disk, and change the exit code.
macro_rules! complain {
    ($($text:tt)*) => {{
        use std::io::Write;
        _ = writeln!(std::io::stderr(), $($text)*);
    }};
}

mod commands;
mod interrupt;
mod manual;
mod output;
mod progress;

use std::process::ExitCode;

fn main() -> ExitCode {
    match commands::Cli::read() {
        Ok(cli) => cli.run(),
        // The usual 2 would be taken for the confined command's own exit code.
        Err(mistake)
            if mistake.use_stderr() && std::env::args_os().nth(1) == Some("run".into()) =>
        {
            _ = mistake.print();
            ExitCode::from(125)
        }
        Err(other) => other.exit(),
    }
}

/// Runs a command's asynchronous part. Commands that have none start no runtime.
fn block_on<T>(work: impl Future<Output = T>) -> T {
    match tokio::runtime::Runtime::new() {
        Ok(runtime) => runtime.block_on(work),
        Err(error) => {
            complain!("oqx: cannot start its threads: {error}");
            std::process::exit(2)
        }
    }
}
