//! From one refused attempt to what would cure it.

use std::io::ErrorKind;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener};
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};

use oqx_gateway::Host;
use oqx_gateway::check::is_token_host;
use oqx_policy::{Action, Attempt, Witness};
use oqx_sandbox::{Access, Proof, Room};

use super::habits;

const RENAMES: [&str; 3] = ["unlink", "rmdir", "rename"];
/// Where a program asks for room by a path.
const ROOMS: [(&str, Room); 2] = [("/dev/shm", Room::Shm), ("/dev/ptmx", Room::Ptys)];
/// To grant one of these is to give up the boundary, or the private `/tmp`.
const NEVER_OFFERED: [&str; 2] = ["/", "/tmp"];
/// Many programs look around here as they start.
const SYSTEM: [&str; 3] = ["/etc", "/run", "/var"];

pub(super) struct Hint {
    pub(super) refused: String,
    pub(super) cure: Option<String>,
    pub(super) weight: Weight,
}

/// How likely a refusal is to be why the command failed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Weight {
    /// The program may only have been looking for something optional.
    Glance,
    Need,
}

/// What the command was given, to tell a refusal from any other failure.
pub(super) struct Given<'a> {
    /// Each as it was given, and with its links resolved.
    pub(super) grants: Vec<(PathBuf, Access)>,
    /// The roots of the package caches among them.
    pub(super) downloads: &'a [PathBuf],
    pub(super) folder: &'a Path,
    pub(super) proof: &'a Proof,
}

impl Hint {
    fn need(refused: String, cure: Option<String>) -> Self {
        Self { refused, cure, weight: Weight::Need }
    }
}

impl Given<'_> {
    pub(super) fn hint(&self, attempt: &Attempt) -> Option<Hint> {
        match &attempt.action {
            Action::Read(path) => self.path_hint("reading", "--read", path, |_| true),
            Action::Execute(path) => self.path_hint("starting", "--read", path, Access::executes),
            Action::Inspect(path) if !self.is_there(path) && !habits::is_a_home(path) => {
                let hint = self.path_hint("looking at", "--read", path, |_| true)?;
                Some(Hint { weight: Weight::Glance, ..hint })
            }
            Action::Write(path) => self.write_hint(path, &attempt.call),
            Action::Connect(target) if target.starts_with('/') => socket_hint(Path::new(target)),
            Action::Connect(target) if is_vacant(target) => None,
            Action::Connect(target) => Some(connection_hint(target, attempt.witness)),
            Action::Forbidden(what) => match Room::ALL.iter().find(|room| room.what() == what) {
                Some(room) => self.room_hint(*room),
                None => Some(Hint::need(what.clone(), None)),
            },
            Action::Unintelligible(why) if attempt.witness == Witness::Gateway => {
                Some(Hint::need(format!("{}, as {why}", attempt.call), None))
            }
            _ => None,
        }
    }

    /// git only examines the folders on its way to the repository.
    pub(super) fn repository_hint(&self) -> Option<Hint> {
        let top = self.folder.ancestors().find(|folder| folder.join(".git").exists())?;
        self.path_hint("reading", "--read", top, |_| true)
    }

    fn write_hint(&self, path: &Path, call: &str) -> Option<Hint> {
        if let Some((_, room)) = ROOMS.iter().find(|(place, _)| path.starts_with(place)) {
            return self.room_hint(*room);
        }
        // `mkdir -p` and its like try each folder on the way, which is there already.
        if habits::include(path)
            || call.starts_with("mkdir") && path.is_dir() && self.is_there(path)
        {
            return None;
        }
        // To make, remove or move a name is to change its folder.
        let is_in_place = path.exists() && !RENAMES.iter().any(|it| call.starts_with(it));
        let changed = if is_in_place { path } else { path.parent()? };
        let hint = self.path_hint("changing", "--write", changed, Access::writes);
        if changed == Path::new("/tmp") {
            return self.room_hint(Room::Tmp).filter(|_| !self.allows(changed, Access::writes));
        }
        if self.downloads.iter().any(|cache| changed.starts_with(cache)) {
            let cure = "it is your package cache, which stays read-only: fetch the packages \
                        first, or add --allow-host for their registry";
            return Some(Hint { cure: Some(cure.into()), ..hint? });
        }
        hint
    }

    fn room_hint(&self, room: Room) -> Option<Hint> {
        let gap = self.proof.withholds(room)?;
        let cure = format!("this host cannot give that, as {gap}");
        Some(Hint::need(room.what().into(), Some(cure)))
    }

    /// Nothing, if the path does not exist or a grant allows the access.
    fn path_hint(
        &self,
        verb: &str,
        flag: &str,
        path: &Path,
        suffices: impl Fn(Access) -> bool,
    ) -> Option<Hint> {
        let real = path
            .canonicalize()
            .ok()
            .filter(|real| !habits::include(path) && !habits::include(real))?;
        if self.allows(&real, suffices) || NEVER_OFFERED.iter().any(|it| real == Path::new(it)) {
            return None;
        }
        let shown = quoted(&real);
        Some(Hint {
            refused: format!("{verb} {shown}"),
            cure: Some(format!("to allow it, add {flag} {shown}")),
            weight: weight_of(&real),
        })
    }

    fn allows(&self, real: &Path, suffices: impl Fn(Access) -> bool) -> bool {
        self.grants.iter().any(|(grant, access)| real.starts_with(grant) && suffices(*access))
    }

    /// Whether it is granted, or on the way to something that is.
    fn is_there(&self, path: &Path) -> bool {
        let mut ends = self.grants.iter().map(|(grant, _)| grant.as_path()).chain([self.folder]);
        let is_there =
            |real: PathBuf| self.allows(&real, |_| true) || ends.any(|end| end.starts_with(&real));
        path.canonicalize().is_ok_and(is_there)
    }
}

fn weight_of(real: &Path) -> Weight {
    let is_system = SYSTEM.iter().any(|folder| real.starts_with(folder));
    if is_system { Weight::Glance } else { Weight::Need }
}

/// Nothing, unless the host has such a socket.
fn socket_hint(path: &Path) -> Option<Hint> {
    let is_socket = path.metadata().is_ok_and(|it| it.file_type().is_socket());
    (is_socket && !habits::include(path)).then(|| Hint {
        refused: format!("a connection to {}", quoted(path)),
        cure: Some("it is an outside Unix socket, and no flag opens it".into()),
        weight: weight_of(path),
    })
}

/// Whether it is a port of this machine on which nothing listens, so that no flag would help. Test
/// suites connect to such ports all the time. Taking the port for a moment disturbs no server.
fn is_vacant(target: &str) -> bool {
    let Ok(address) = target.parse::<SocketAddr>() else { return false };
    // A client takes the unspecified address for the loopback. A server takes it for all.
    let ip = match address.ip().to_canonical() {
        IpAddr::V4(Ipv4Addr::UNSPECIFIED) => Ipv4Addr::LOCALHOST.into(),
        IpAddr::V6(Ipv6Addr::UNSPECIFIED) => Ipv6Addr::LOCALHOST.into(),
        ip => ip,
    };
    let is_free = || match TcpListener::bind((ip, address.port())) {
        Ok(_) => true,
        Err(error) => error.kind() == ErrorKind::AddrNotAvailable,
    };
    ip.is_loopback() && is_free()
}

/// A name look-up is refused before the name is sent, so then the host is not known.
fn connection_hint(target: &str, witness: Witness) -> Hint {
    let by_proxy = |host: &str| {
        format!("to allow it, add --allow-host {host}, and let the program use HTTPS_PROXY")
    };
    let (refused, cure) = match target.parse::<Host>() {
        Ok(host) if is_token_host(&host) => {
            (format!("a connection to {host}"), "it renews logins, and no flag opens it".into())
        }
        Ok(host) if witness == Witness::Gateway => {
            (format!("a connection to {host}"), format!("to allow it, add --allow-host {host}"))
        }
        Ok(host) => (format!("a direct connection to {host}"), by_proxy(&host.to_string())),
        Err(_) => (target.into(), by_proxy("HOST")),
    };
    Hint::need(refused, Some(cure))
}

fn quoted(path: &Path) -> String {
    let text = path.to_string_lossy();
    shlex::try_quote(&text).map_or_else(|_| String::new(), String::from)
}
