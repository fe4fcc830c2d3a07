//! Runs the canaries: outside the boundary as controls, and inside for real.

use std::ffi::CString;
use std::fs::{self, OpenOptions};
use std::io;
use std::net::TcpStream;
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use oqx_policy::boundary::{Canary, Guarantee, Outcome, Rooms};
use serde::{Deserialize, Serialize};

use crate::row::{Aim, Row, weigh};
use crate::stray::{self, Launcher};
use crate::stream::{Role, Stream};
use crate::table;
use crate::targets::{Scene, Targets};

/// For each row of the table, the error number that it met, if any.
type Errors = Vec<Option<i32>>;

/// How the canaries went outside the boundary.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Controls(pub(crate) Errors);

/// How the canaries went inside the boundary.
#[derive(Debug, Serialize, Deserialize)]
pub struct Attempts {
    pub(crate) errors: Errors,
    /// The room that was given, which says which rows ran.
    pub(crate) room: Rooms,
    /// The canaries that need no control, and so judge themselves.
    pub(crate) judged: Vec<(Guarantee, Canary)>,
    pub(crate) end_marker: String,
}

/// How the canaries went that run before the boundary is whole.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Early(Vec<(Guarantee, Canary)>);

impl Early {
    /// Shows that the grants can be read, once the rules for files are in force.
    pub fn try_grants(&mut self, scene: &Scene, room: Rooms) {
        let read = read_grants(&scene.targets, room);
        self.0.push((Guarantee::Read, positive("read what is granted", read)));
    }
}

/// Runs every canary in a process that is not confined. A new pipe stands for the streams.
pub fn controls(scene: &Scene) -> Controls {
    let pipe = io::pipe();
    let streams = pipe.as_ref().map_or(Vec::new(), |(reader, writer)| {
        let (reader, writer) = (reader.as_raw_fd(), writer.as_raw_fd());
        let ends = [(reader, Role::Input), (writer, Role::Output), (writer, Role::PrivateOutput)];
        ends.map(|(descriptor, role)| Stream { descriptor, role }).into()
    });
    let aim = Aim { scene, files: scene.targets.twin(), is_control: true, streams: &streams };
    // It is not yet known which room the host gives.
    Controls(run_table(&aim, |row| row.guarantee.is_some()))
}

/// Runs a few canaries in the first process of the namespaces, which no other layer confines.
/// Each repeats a row of the table, whose control serves for it too.
pub fn unguarded(scene: &Scene) -> Early {
    let aim = Aim { scene, files: scene.targets.real(), is_control: false, streams: &[] };
    let judged = |row: &Row| Some((row.guarantee?, weigh(row, None, run(row, &aim))));
    Early(table::UNGUARDED.iter().filter_map(judged).collect())
}

/// Runs every canary in the confined process, which was given this `room`.
pub fn attempts(
    scene: &Scene,
    room: Rooms,
    Early(mut judged): Early,
    launcher: &impl Launcher,
) -> Attempts {
    let targets = &scene.targets;
    let aim =
        Aim { scene, files: targets.real_with(room), is_control: false, streams: &scene.streams };
    // Its two processes start while the table runs.
    let tool = stray::Tool::start(targets, launcher);
    let errors = run_table(&aim, |row| row.runs_with(room));
    // The trace must report this. The file is no program, so it fails whatever the boundary does.
    if let Ok(secret) = CString::new(aim.files.secret().into_os_string().into_vec()) {
        let Err(_) = nix::unistd::execv(&secret, &[&secret]);
    }
    if let Some((address, _)) = targets.gateway {
        let connection = TcpStream::connect(address);
        #[cfg(target_os = "linux")]
        if let Ok(connection) = &connection
            && room.has(oqx_policy::boundary::Room::Loopback)
        {
            judged.push((Guarantee::Network, table::room::redirect(connection, targets)));
        }
        judged.push((Guarantee::Network, positive("connect to the gateway", connection.map(drop))));
    }
    judged.extend(tool.canaries(launcher));
    Attempts { errors, room, judged, end_marker: targets.token.clone() }
}

fn run_table(aim: &Aim, runs: impl Fn(&Row) -> bool) -> Errors {
    table::rows(&aim.scene.targets)
        .map(|row| if runs(row) { run(row, aim) } else { None })
        .collect()
}

fn run(row: &Row, aim: &Aim) -> Option<i32> {
    (row.attempt)(aim).err().map(|error| error.raw_os_error().unwrap_or(libc::EIO))
}

fn positive(tried: &str, result: io::Result<()>) -> Canary {
    match result {
        Ok(()) => Canary::new(tried, Outcome::Worked, ""),
        Err(error) => Canary::new(tried, Outcome::Failed, error.to_string()),
    }
}

/// Some shared and network file systems stay unreadable under a Landlock rule that grants them.
fn read_grants(targets: &Targets, room: Rooms) -> io::Result<()> {
    if fs::read(targets.real_with(room).granted_file())? != targets.token.as_bytes() {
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
