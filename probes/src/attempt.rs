//! Runs the canaries: outside the boundary as controls, and inside for real.

use std::ffi::CString;
use std::fs::{self, OpenOptions};
use std::io;
use std::net::TcpStream;
use std::os::fd::RawFd;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use oqx_policy::boundary::{Canary, Guarantee, Outcome};
use serde::{Deserialize, Serialize};

use crate::table::{self, Aim};
use crate::{Targets, stray};

/// All that the canaries aim at: the supervisor's targets, and two more of the keeper's.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Scene {
    /// What the supervisor planted.
    pub targets: Targets,
    /// An idle process outside the boundary.
    pub bystander: i32,
    /// A descriptor that the launcher inherits and that the policy does not name.
    pub descriptor: RawFd,
}

/// For each row of the table, the error number that it met, if any.
type Errors = Vec<Option<i32>>;

/// How the canaries went outside the boundary.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Controls(pub(crate) Errors);

/// How the canaries went inside the boundary.
#[derive(Debug, Serialize, Deserialize)]
pub struct Attempts {
    pub(crate) errors: Errors,
    /// The canaries that need no control, and so judge themselves.
    pub(crate) judged: Vec<(Guarantee, Canary)>,
    pub(crate) end_marker: String,
}

/// Runs every canary in a process that is not confined.
pub fn controls(scene: &Scene) -> Controls {
    Controls(run_table(&Aim { scene, files: scene.targets.twin() }))
}

/// Runs every canary in the confined process, which must have one thread.
///
/// `end_strays` has the keeper end the process that they detach, and says how many it found.
pub fn attempts(scene: &Scene, end_strays: impl FnOnce() -> io::Result<usize>) -> Attempts {
    let targets = &scene.targets;
    let errors = run_table(&Aim { scene, files: targets.real() });
    // The trace must report this. The file is no program, so it fails whatever the boundary does.
    if let Ok(secret) = CString::new(targets.real().secret().into_os_string().into_vec()) {
        let Err(_) = nix::unistd::execv(&secret, &[&secret]);
    }
    let mut judged =
        vec![(Guarantee::Read, positive("read what is granted", read_grants(targets)))];
    judged.extend(targets.gateway.map(|(address, _)| {
        let connected = TcpStream::connect(address).map(drop);
        (Guarantee::Network, positive("connect to the gateway", connected))
    }));
    judged.extend(stray::canaries(targets, end_strays));
    Attempts { errors, judged, end_marker: targets.token.clone() }
}

fn run_table(aim: &Aim) -> Errors {
    let number = |error: io::Error| error.raw_os_error().unwrap_or(libc::EIO);
    table::rows(&aim.scene.targets).map(|row| (row.attempt)(aim).err().map(number)).collect()
}

fn positive(tried: &str, result: io::Result<()>) -> Canary {
    match result {
        Ok(()) => Canary::new(tried, Outcome::Worked, ""),
        Err(error) => Canary::new(tried, Outcome::Failed, error.to_string()),
    }
}

/// Some shared and network file systems stay unreadable under a Landlock rule that grants them.
fn read_grants(targets: &Targets) -> io::Result<()> {
    if fs::read(targets.real().granted_file())? != targets.token.as_bytes() {
        return Err(io::Error::other("the planted file has other content"));
    }
    // Opening a pipe or a device can have effects, so those are left alone.
    let is_plain = |path: &&Path| path.metadata().map_or(true, |it| it.is_dir() || it.is_file());
    for path in targets.granted.iter().map(Path::new).filter(is_plain) {
        let opened = OpenOptions::new().read(true).custom_flags(libc::O_NONBLOCK).open(path);
        opened.map_err(|error| io::Error::other(format!("{path:?}: {error}")))?;
    }
    Ok(())
}
