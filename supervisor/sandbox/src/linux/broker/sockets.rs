//! Unix sockets. Below ABI 9 Landlock lets any be reached that can be named, even in a read-only
//! grant. So the broker pins the socket's file, sees that it is the program's own, and connects.

use std::os::fd::{AsRawFd, OwnedFd};
use std::path::{Path, PathBuf};

use nix::errno::Errno;
use nix::fcntl::{OFlag, open, openat, readlink};
use nix::sys::socket::{self, AddressFamily, Backlog, SockaddrLike, SockaddrStorage, UnixAddr};
use nix::sys::stat::{Mode, fstat, umask};
use nix::unistd::fchdir;
use oqx_policy::boundary::{Room, Rooms};

use super::address::{Address, Target, connect_copy};
use super::caller::Caller;
use super::decision::{Answer, Decision};
use super::opening::{HANDLE, is_same, open_path, pinned};
use super::store;
use crate::plan::Plan;
use crate::platform::landlock;
use crate::resolve::is_under;
use crate::sys::Threads;
use crate::wire::Asked;

const MOST_BOUND: usize = 1024;
const ELSEWHERE: &str = "a Unix socket that is not in its temporary folder";

pub(super) struct Sockets<'a> {
    plan: &'a Plan,
    room: Rooms,
    /// The files of the sockets that the broker has bound. Without mounts to keep folders apart, an
    /// outside socket could be moved into a scratch folder, so its place shows nothing.
    bound: Vec<OwnedFd>,
}

impl<'a> Sockets<'a> {
    pub(super) fn new(plan: &'a Plan, room: Rooms) -> Self {
        Self { plan, room, bound: Vec::new() }
    }

    /// Whether the program binds by itself, in a network and among mounts of its own.
    fn is_apart(&self) -> bool {
        self.room.has(Room::Sockets) && self.room.has(Room::Loopback)
    }

    pub(super) fn connect_by_name(&self, caller: &Caller, address: Address) -> Answer {
        if self.is_apart() { address.connect(caller) } else { Answer::Return(Err(Errno::EACCES)) }
    }

    /// C libraries try the sockets of name services unasked, so a refusal is no sign of malice.
    pub(super) fn connect(&self, caller: &Caller, path: &Path) -> Decision {
        let path = match absolute(caller, path) {
            Ok(path) => path,
            Err(error) => return Answer::Return(Err(error)).into(),
        };
        let error = match open_path(caller, &path, true) {
            Ok(file) if self.is_own(caller, &file) => {
                let connect = move |socket: OwnedFd| {
                    socket::connect(socket.as_raw_fd(), &UnixAddr::new(&pinned(&file))?)
                };
                return connect_copy(caller, connect).into();
            }
            // As for any file that nothing listens on.
            Ok(file) if !is_socket(&file) => Errno::ECONNREFUSED,
            Ok(_) => Errno::EACCES,
            Err(error) => error,
        };
        let asked = self.plan.hears_refusals().then(|| Asked::Connect(path.display().to_string()));
        Decision {
            answer: Answer::Return(Err(error)),
            call: "connect",
            asked: Vec::from_iter(asked),
        }
    }

    fn is_own(&self, caller: &Caller, file: &OwnedFd) -> bool {
        match self.is_apart() {
            true => self.is_in_own_mount(caller, file),
            false => self.bound.iter().any(|own| {
                fstat(own).is_ok_and(|own| fstat(file).is_ok_and(|it| is_same(&own, &it)))
            }),
        }
    }

    /// A scratch folder is a mount of its own, unless it lies in another writable grant.
    fn is_in_own_mount(&self, caller: &Caller, file: &OwnedFd) -> bool {
        let scratch = self.writable_grants_over(file);
        store::is_private(caller, self.room, file)
            || !scratch.is_empty() && !scratch.contains(&false)
    }

    /// For each, whether it is a scratch folder.
    fn writable_grants_over(&self, file: &OwnedFd) -> Vec<bool> {
        let Ok(real) = readlink(&pinned(file)).map(PathBuf::from) else { return Vec::new() };
        let grants = self.plan.grants.iter();
        let over = grants.filter(|(grant, access)| access.writes() && is_under(&real, &grant.real));
        over.map(|grant| self.plan.is_scratch(grant)).collect()
    }

    pub(super) fn bind(&mut self, caller: &Caller, threads: Threads) -> Decision {
        let elsewhere =
            || Decision::refusal(Errno::EACCES, "bind", Asked::Forbidden(ELSEWHERE.into()));
        let target = Address::read(caller).map(|address| address.target());
        match target {
            // Landlock and the namespaces decide. The address is read only to say why.
            Ok(Target::Path(path)) if self.is_apart() => match folder_of(caller, &path) {
                Ok(folder) if !self.is_in_own_mount(caller, &folder) => elsewhere(),
                Ok(_) | Err(_) => Answer::Proceed.into(),
            },
            _ if self.is_apart() => Answer::Proceed.into(),
            Err(error) => Answer::Return(Err(error)).into(),
            Ok(Target::Internet(_) | Target::Other) => {
                Decision::lacking(Room::Loopback, Errno::EACCES, "bind")
            }
            Ok(_) if !self.room.has(Room::Sockets) => {
                Decision::lacking(Room::Sockets, Errno::EACCES, "bind")
            }
            // Abstract names are the host's, and one could be taken before an outside server does.
            Ok(Target::Abstract) => elsewhere(),
            Ok(Target::Path(path)) => match folder_of(caller, &path) {
                Ok(folder) if !self.writable_grants_over(&folder).contains(&true) => elsewhere(),
                Ok(folder) => Answer::Return(self.bind_in(caller, folder, &path, threads)).into(),
                Err(error) => Answer::Return(Err(error)).into(),
            },
        }
    }

    /// Programs ask for the name afterwards, so it has to be the one that was given. A thread binds
    /// it that Landlock keeps to `folder`, wherever that name leads by then.
    fn bind_in(
        &mut self,
        caller: &Caller,
        folder: OwnedFd,
        path: &Path,
        threads: Threads,
    ) -> nix::Result<()> {
        self.bound.retain(|file| fstat(file).is_ok_and(|it| it.st_nlink > 0));
        if self.bound.len() >= MOST_BOUND {
            return Err(Errno::ENOSPC);
        }
        let (socket, address) = (caller.copy_descriptor(caller.int(0))?, UnixAddr::new(path)?);
        // Nothing else in the keeper depends on these two.
        fchdir(open(&caller.entry("cwd"), HANDLE, Mode::empty())?)?;
        umask(Mode::from_bits_truncate(caller.umask()?));
        let bind = move || {
            landlock::keep_sockets_within(&folder).map_err(|_| Errno::EACCES)?;
            socket::bind(socket.as_raw_fd(), &address).map(|()| folder)
        };
        let thread = threads.spawn(bind).map_err(|_| Errno::EAGAIN)?;
        let folder = thread.join().unwrap_or(Err(Errno::EIO))?;
        let name = path.file_name().ok_or(Errno::EINVAL)?;
        self.bound.push(openat(&folder, name, HANDLE | OFlag::O_NOFOLLOW, Mode::empty())?);
        Ok(())
    }

    /// Only with no loopback. A TCP socket would bind a port of the host's by itself.
    pub(super) fn listen(&self, caller: &Caller) -> Decision {
        let is_unix = |socket: &OwnedFd| {
            let name = socket::getsockname::<SockaddrStorage>(socket.as_raw_fd());
            name.is_ok_and(|name| name.family() == Some(AddressFamily::Unix))
        };
        let socket = caller.copy_descriptor(caller.int(0)).ok();
        match socket.filter(|socket| self.room.has(Room::Sockets) && is_unix(socket)) {
            Some(socket) => {
                let queue = Backlog::new(caller.int(1)).unwrap_or(Backlog::MAXALLOWABLE);
                Answer::Return(socket::listen(&socket, queue)).into()
            }
            None => Decision::lacking(Room::Loopback, Errno::EACCES, "listen"),
        }
    }
}

fn is_socket(file: &OwnedFd) -> bool {
    fstat(file).is_ok_and(|it| it.st_mode & libc::S_IFMT == libc::S_IFSOCK)
}

fn absolute(caller: &Caller, path: &Path) -> nix::Result<PathBuf> {
    Ok(if path.is_absolute() { path.into() } else { caller.path_of(libc::AT_FDCWD)?.join(path) })
}

fn folder_of(caller: &Caller, path: &Path) -> nix::Result<OwnedFd> {
    open_path(caller, absolute(caller, path)?.parent().ok_or(Errno::EADDRINUSE)?, true)
}
