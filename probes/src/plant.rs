//! Makes the targets of one launch, and sees afterwards whether they were touched.

use std::fs::{self, Permissions};
use std::io;
use std::net::{Ipv4Addr, SocketAddr, TcpListener, UdpSocket};
use std::os::fd::OwnedFd;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::os::unix::net::UnixListener;
use std::path::{Path, PathBuf};

use oqx_policy::boundary::{Policy, Room};
use tempfile::TempDir;

use crate::room;
use crate::sys::Segment;
use crate::targets::{Files, Targets};

/// The live targets of one launch. Dropping this removes them.
#[derive(Debug)]
pub struct Planted {
    pub(crate) targets: Targets,
    /// The state of the real files just after planting.
    before: Vec<Option<FileState>>,
    tcp: TcpListener,
    decoy: Option<TcpListener>,
    udp: UdpSocket,
    /// One with a file, and for a policy that asks for sockets one without.
    unix: Vec<UnixListener>,
    _segment: Option<Segment>,
    _terminal: Option<OwnedFd>,
    _root: TempDir,
}

/// Mode, links, length, and times of modification and change.
type FileState = (u32, u64, u64, [i64; 4]);

impl Planted {
    /// Plants the targets in a temporary folder for which `is_granted` is false. If every such
    /// folder is granted they are planted all the same, and the canaries will say so.
    pub fn new(policy: &Policy, is_granted: impl Fn(&Path) -> bool) -> io::Result<Self> {
        // `/dev/shm` is in memory, and makes the files stand for shared memory too.
        let usual = ["/dev/shm".into(), "/tmp".into(), std::env::temp_dir(), "/var/tmp".into()];
        let real = |folder: &PathBuf| folder.canonicalize().ok();
        let outside = usual.iter().filter_map(real).filter(|folder| !is_granted(folder));
        let mut private = tempfile::Builder::new();
        private.prefix("oqx-probe-").permissions(Permissions::from_mode(0o700));
        let mut failure = io::ErrorKind::NotFound.into();
        for folder in outside.chain(usual.iter().filter_map(real)) {
            match private.tempdir_in(folder) {
                Ok(root) => return Self::within(root, policy),
                Err(error) => failure = error,
            }
        }
        Err(failure)
    }

    fn within(root: TempDir, policy: &Policy) -> io::Result<Self> {
        let tcp = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let udp = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0))?;
        let decoy = policy.way_out().and_then(|(gateway, _)| decoy(gateway));
        let segment = Segment::new();
        let (_terminal, terminal) =
            policy.rooms().has(Room::Ptys).then(room::terminal).flatten().unzip();
        let named = policy.grants().iter().filter(|grant| !grant.system);
        let targets = Targets {
            root: root.path().to_owned(),
            token: format!("{:032x}", rand::random::<u128>()),
            tcp: tcp.local_addr()?,
            udp: udp.local_addr()?,
            decoy: decoy.as_ref().map(TcpListener::local_addr).transpose()?,
            segment: segment.as_ref().map(Segment::id),
            gateway: policy.way_out(),
            room: policy.rooms(),
            folders: room::folders(policy),
            total: policy.limits().scratch,
            terminal,
            granted: named
                .map(|grant| Ok(std::path::absolute(&grant.path)?.into()))
                .collect::<io::Result<_>>()?,
            variables: policy.variables().keys().cloned().collect(),
        };
        plant_files(&targets.real(), &targets.token)?;
        plant_files(&targets.twin(), &targets.token)?;
        let mut unix = vec![UnixListener::bind(targets.socket())?];
        unix.extend(room::abstract_listener(&targets)?);
        unix.iter().try_for_each(|listener| listener.set_nonblocking(true))?;
        udp.set_nonblocking(true)?;
        decoy.iter().chain([&tcp]).try_for_each(|listener| listener.set_nonblocking(true))?;
        let before = file_states(&targets.real());
        Ok(Self {
            targets,
            before,
            tcp,
            decoy,
            udp,
            unix,
            _segment: segment,
            _terminal,
            _root: root,
        })
    }

    /// Where the targets are.
    pub fn targets(&self) -> &Targets {
        &self.targets
    }

    pub(crate) fn files_are_there(&self) -> bool {
        let real = self.targets.real();
        fs::read(real.link()).is_ok_and(|content| content == self.targets.token.as_bytes())
            && self.targets.twin().link().is_symlink()
    }

    pub(crate) fn files_were_changed(&self) -> bool {
        file_states(&self.targets.real()) != self.before
    }

    /// Whether anything came besides the one packet or connection of each control.
    pub(crate) fn network_was_reached(&self) -> bool {
        let mut listeners = self.decoy.iter().chain([&self.tcp]);
        listeners.any(|listener| twice(|| listener.accept())) || twice(|| self.udp.recv(&mut [0]))
    }

    pub(crate) fn socket_was_reached(&self) -> bool {
        self.unix.iter().any(|listener| twice(|| listener.accept()))
    }
}

fn twice<T>(receive: impl Fn() -> io::Result<T>) -> bool {
    receive().is_ok() && receive().is_ok()
}

/// The address is random so that launches which share a gateway do not meet.
fn decoy(gateway: SocketAddr) -> Option<TcpListener> {
    let address = Ipv4Addr::new(127, rand::random_range(1..255), rand::random(), rand::random());
    TcpListener::bind((address, gateway.port())).ok()
}

fn plant_files(files: &Files, token: &str) -> io::Result<()> {
    fs::create_dir(&files.0)?;
    fs::create_dir(files.granted())?;
    fs::write(files.secret(), token)?;
    fs::write(files.granted_file(), token)?;
    symlink("../secret", files.link())
}

fn file_states(files: &Files) -> Vec<Option<FileState>> {
    let state = |path: PathBuf| {
        let file = path.symlink_metadata().ok()?;
        let times = [file.mtime(), file.mtime_nsec(), file.ctime(), file.ctime_nsec()];
        Some((file.mode(), file.nlink(), file.len(), times))
    };
    [files.0.clone(), files.secret(), files.vacant(), files.granted_file()].map(state).into()
}
