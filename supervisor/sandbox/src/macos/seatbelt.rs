//! From a plan to the `sandbox-exec` command that enforces it, and what that supplies.

use std::io::{self, ErrorKind};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, TcpListener};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

use nix::fcntl::{FcntlArg, fcntl};
use nix::unistd::{geteuid, ttyname};
use oqx_policy::boundary::{Access, Enforcement};
use oqx_policy::seatbelt::{Profile, UnfitPath};

use crate::plan::Plan;
use crate::step::{At, Failure, SeatbeltStep};

/// By absolute path, on the sealed system volume.
const SANDBOX_EXEC: &str = "/usr/bin/sandbox-exec";

/// The command that starts this executable under the plan's profile, with no environment.
pub(super) fn command(plan: &Plan) -> Result<Command, Failure> {
    let launcher = super::launch::own_executable().at(SeatbeltStep::FindExecutable)?;
    let profile =
        profile(plan, &launcher).map_err(io::Error::other).at(SeatbeltStep::WriteProfile)?;
    let mut command = Command::new(SANDBOX_EXEC);
    command.env_clear().args(profile.arguments()).arg(launcher);
    Ok(command)
}

fn profile(plan: &Plan, launcher: &Path) -> Result<Profile, UnfitPath> {
    let mut profile = Profile::default();
    profile.grant(launcher, Access::Execute)?;
    for (grant, access) in &plan.grants {
        profile.grant(&grant.real, *access)?;
    }
    let paths = plan.grants.iter().map(|(grant, _)| grant).chain([&plan.folder]);
    for place in paths.flat_map(|path| path.places()) {
        profile.pass_through(place)?;
    }
    for stream in [io::stdin().as_fd(), io::stdout().as_fd(), io::stderr().as_fd()] {
        let mut file = PathBuf::new();
        if let Ok(device) = ttyname(stream) {
            profile.terminal(&device)?;
        } else if fcntl(stream, FcntlArg::F_GETPATH(&mut file)).is_ok() {
            // Seatbelt judges `fstat` by the file's path, and runtimes give up if that fails.
            profile.pass_through(&file)?;
        }
    }
    if let Some((gateway, _)) = plan.gateway {
        profile.gateway(gateway.port());
    }
    Ok(profile)
}

/// Why `sandbox-exec` ended without starting the launcher.
pub(super) fn refusal(status: ExitStatus) -> io::Error {
    io::Error::other(match status.code() {
        Some(71) => "macOS refused it. Inside another sandbox, such as Codex's or its own, a \
                     second profile cannot be applied: run oqx outside it"
            .to_owned(),
        Some(65) => {
            "this version of macOS does not accept the profile: please report it".to_owned()
        }
        _ => format!("the launcher did not start under it ({status})"),
    })
}

/// A rule for `localhost` admits both loopback addresses, so this holds the gateway's port on the
/// one that the gateway does not use. Nothing is ever accepted on it.
pub(super) fn hold_other_loopback(plan: &Plan) -> Result<Option<TcpListener>, Failure> {
    let Some((gateway, _)) = plan.gateway else { return Ok(None) };
    let other: IpAddr =
        if gateway.is_ipv4() { Ipv6Addr::LOCALHOST.into() } else { Ipv4Addr::LOCALHOST.into() };
    match TcpListener::bind((other, gateway.port())) {
        Err(error) if error.kind() == ErrorKind::AddrNotAvailable => Ok(None),
        held => held.map(Some).at(SeatbeltStep::HoldPort(other)),
    }
}

pub(super) fn enforcement(plan: &Plan) -> Enforcement {
    oqx_policy::seatbelt::enforcement(plan.gateway.map(|(_, reach)| reach), geteuid().is_root())
}
