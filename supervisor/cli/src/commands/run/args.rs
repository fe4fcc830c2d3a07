//! The options of `oqx run`.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use super::{grants, key, network};

/// Run any command behind the proven boundary
///
/// The command gets the system's programs, your toolchains and an empty home that is removed
/// afterwards. It starts in the current folder, which it cannot read unless that is granted.
#[derive(clap::Args)]
#[command(after_help = "\
Exits as the command did; 124 on a time-out, 125 if oqx failed, 126 if the command cannot be \
started, 127 if it is not found.

Example: oqx run --write . --allow-host registry.example.com -- npm test")]
pub(crate) struct Args {
    /// Let it read and execute this file or folder (repeatable)
    #[arg(long, value_name = "PATH")]
    pub(super) read: Vec<PathBuf>,
    /// Let it read, execute and change this file or folder (repeatable)
    #[arg(long, value_name = "PATH")]
    pub(super) write: Vec<PathBuf>,
    /// Pass this variable on, or set it (repeatable)
    #[arg(long, value_name = "NAME[=VALUE]", value_parser = grants::variable)]
    pub(super) env: Vec<grants::Variable>,
    /// Let it reach this host or '*.domain', on port 443 unless one is given (repeatable)
    #[arg(long, value_name = "HOST[:PORT]", value_parser = network::allowed)]
    pub(super) allow_host: Vec<network::Allowed>,
    /// Let it ask this maker's models, with your key kept outside
    #[arg(long, value_name = "MAKER")]
    pub(super) key: Option<key::Key>,
    /// End it, and all that it started, after this long
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub(super) timeout: Option<Duration>,
    /// Cap the memory of it and all that it starts, such as 512M or 4G
    #[arg(long, value_name = "SIZE", value_parser = size)]
    pub(super) memory: Option<u64>,
    /// Cap what its home, /tmp and /dev/shm hold together [default: half of the memory]
    #[arg(long, value_name = "SIZE", value_parser = size)]
    pub(super) scratch: Option<u64>,
    /// Write the proof as JSON before the command starts, also if it does not hold
    #[arg(long, value_name = "FILE")]
    pub(super) report: Option<PathBuf>,
    /// Do not watch for refused files, which is a little faster
    #[arg(long)]
    pub(super) no_hints: bool,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    pub(super) command: Vec<OsString>,
}

impl Args {
    /// The `--write` paths, free of links. One that is missing refuses the launch later.
    pub(super) fn writable(&self) -> Vec<PathBuf> {
        self.write.iter().filter_map(|path| path.canonicalize().ok()).collect()
    }
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|number| Duration::try_from_secs_f64(number).ok());
    duration.filter(|it| !it.is_zero()).ok_or("give a number of seconds above zero")
}

/// Units count in 1,024s, as they do for Docker and systemd.
fn size(text: &str) -> Result<u64, &'static str> {
    let bytes = parse_size::Config::new().with_binary().parse_size(text);
    bytes.map_err(|_| "give a size such as 512M or 4G")
}
