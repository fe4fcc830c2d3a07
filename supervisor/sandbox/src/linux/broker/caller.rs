//! A thread that waits for the broker: its arguments, its memory and its view of the files.

use std::cell::OnceCell;
use std::ffi::OsString;
use std::io::IoSliceMut;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd, RawFd};
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;
use std::sync::Arc;

use libc::{seccomp_notif, seccomp_notif_addfd, seccomp_notif_resp};
use nix::errno::Errno;
use nix::fcntl::readlink;
use nix::sys::uio::{RemoteIoVec, process_vm_readv};
use nix::unistd::Pid;
use oqx_policy::boundary::syscalls::paths::Place;

use super::decision::Answer;
use crate::step::{At, BrokerStep, Failure};
use crate::sys::linux::Listener;
use crate::sys::{self, Threads};

/// A read never crosses a multiple of this, since the next page may be unmapped.
const CHUNK: usize = 512;
const LONGEST_PATH: usize = libc::PATH_MAX as usize;
const MOST_WAITING: usize = 1024;

pub(super) struct Caller<'a> {
    listener: &'a Listener,
    call: seccomp_notif,
    /// The process that the launcher became.
    agent: Pid,
    is_agent: OnceCell<bool>,
    /// The first file that was read from the call, which several steps ask for.
    first_named: OnceCell<(Place, nix::Result<Named>)>,
}

/// The file that a call names.
#[derive(Clone)]
pub(super) enum Named {
    /// Absolute, as the caller sees the files, and otherwise as it was given.
    Path(PathBuf),
    Descriptor(RawFd),
}

/// Strict Yama, and some containers, let nobody read another process's memory.
pub(in crate::platform) fn check_sight(launcher: Pid) -> Result<(), Failure> {
    // The launcher is a fork of this process, so it has this at the same address.
    static LANDMARK: u8 = 1;
    read(launcher, &raw const LANDMARK as usize, &mut [0]).at(BrokerStep::ReadMemory)
}

fn read(thread: Pid, base: usize, into: &mut [u8]) -> nix::Result<()> {
    let len = into.len();
    let count =
        process_vm_readv(thread, &mut [IoSliceMut::new(into)], &[RemoteIoVec { base, len }]);
    if count? == len { Ok(()) } else { Err(Errno::EFAULT) }
}

impl<'a> Caller<'a> {
    pub(super) fn new(listener: &'a Listener, call: seccomp_notif, agent: Pid) -> Self {
        Self { listener, call, agent, is_agent: OnceCell::new(), first_named: OnceCell::new() }
    }

    fn thread(&self) -> Pid {
        Pid::from_raw(self.call.pid as i32)
    }

    /// Whether it belongs to the process that the launcher became.
    pub(super) fn is_agent(&self) -> bool {
        let thread = self.thread();
        let ask = || thread == self.agent || sys::linux::is_thread_of(self.agent, thread);
        *self.is_agent.get_or_init(ask)
    }

    pub(super) fn number(&self) -> libc::c_long {
        self.call.data.nr.into()
    }

    pub(super) fn arguments(&self) -> &[u64; 6] {
        &self.call.data.args
    }

    pub(super) fn argument(&self, index: u8) -> u64 {
        self.call.data.args[usize::from(index)]
    }

    /// An argument that the kernel takes as an `int`.
    pub(super) fn int(&self, index: u8) -> i32 {
        self.argument(index) as i32
    }

    /// The path of one of this thread's entries in `/proc`.
    pub(super) fn entry(&self, name: impl std::fmt::Display) -> PathBuf {
        format!("/proc/{}/{name}", self.call.pid).into()
    }

    /// Must pass after reading from the caller and before acting on what was read.
    pub(super) fn check_waiting(&self) -> nix::Result<()> {
        self.listener.check_waiting(self.call.id)
    }

    pub(super) fn read(&self, address: u64, into: &mut [u8]) -> nix::Result<()> {
        read(self.thread(), address as usize, into)
    }

    pub(super) fn text(&self, mut address: u64) -> nix::Result<PathBuf> {
        let mut text = Vec::new();
        while text.len() < LONGEST_PATH {
            let chunk = &mut [0; CHUNK][address as usize % CHUNK..];
            self.read(address, chunk)?;
            let end = chunk.iter().position(|byte| *byte == 0);
            text.extend(&chunk[..end.unwrap_or(chunk.len())]);
            if end.is_some() {
                return Ok(OsString::from_vec(text).into());
            }
            address += chunk.len() as u64;
        }
        Err(Errno::ENAMETOOLONG)
    }

    /// An empty or null path names the call's descriptor, for those calls that take it so.
    pub(super) fn named(&self, place: Place) -> nix::Result<Named> {
        match self.first_named.get_or_init(|| (place, self.read_named(place))) {
            (first, named) if *first == place => named.clone(),
            _ => self.read_named(place),
        }
    }

    fn read_named(&self, place: Place) -> nix::Result<Named> {
        let folder = place.folder.map_or(libc::AT_FDCWD, |index| self.int(index));
        let path = match place.path.map_or(0, |index| self.argument(index)) {
            0 => PathBuf::new(),
            address => self.text(address)?,
        };
        Ok(match path {
            _ if path.as_os_str().is_empty() => Named::Descriptor(folder),
            _ if path.is_absolute() => Named::Path(path),
            _ => Named::Path(self.path_of(folder)?.join(path)),
        })
    }

    /// The link in `/proc` to a descriptor's file, or to the working folder.
    pub(super) fn link_to(&self, descriptor: RawFd) -> PathBuf {
        match descriptor {
            libc::AT_FDCWD => self.entry("cwd"),
            _ => self.entry(format_args!("fd/{descriptor}")),
        }
    }

    /// Fails as a call would that took this descriptor for a folder.
    pub(super) fn path_of(&self, descriptor: RawFd) -> nix::Result<PathBuf> {
        match readlink(&self.link_to(descriptor)).map(PathBuf::from) {
            Err(Errno::ENOENT) => Err(Errno::EBADF),
            Ok(pipe_or_socket) if pipe_or_socket.is_relative() => Err(Errno::ENOTDIR),
            path => path,
        }
    }

    /// Puts one of the broker's descriptors in the place of one of the caller's.
    pub(super) fn replace(&self, theirs: RawFd, ours: BorrowedFd, flags: i32) -> nix::Result<()> {
        self.listener.install(seccomp_notif_addfd {
            id: self.call.id,
            flags: libc::SECCOMP_ADDFD_FLAG_SETFD as u32,
            srcfd: ours.as_raw_fd() as u32,
            newfd: theirs as u32,
            newfd_flags: flags as u32,
        })
    }

    /// One line of the thread's `status` in `/proc`.
    pub(super) fn status(&self, name: &str) -> nix::Result<String> {
        let status = std::fs::read(self.entry("status")).map_err(|_| Errno::ESRCH)?;
        let status = String::from_utf8_lossy(&status);
        let value = status.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':'));
        value.map(|value| value.trim().to_owned()).ok_or(Errno::ESRCH)
    }

    /// The process that the thread belongs to.
    pub(super) fn process(&self) -> nix::Result<Pid> {
        Ok(Pid::from_raw(self.status("Tgid")?.parse().map_err(|_| Errno::ESRCH)?))
    }

    /// The bits that it takes out of a new file's mode.
    pub(super) fn umask(&self) -> nix::Result<u32> {
        u32::from_str_radix(&self.status("Umask")?, 8).map_err(|_| Errno::ESRCH)
    }

    /// A copy of one of its descriptors. A container's filter may refuse this.
    pub(super) fn copy_descriptor(&self, descriptor: RawFd) -> nix::Result<OwnedFd> {
        // Only a process's first thread opens by its own number.
        let process = sys::linux::open_process(self.thread())
            .or_else(|_| sys::linux::open_process(self.process()?))?;
        self.check_waiting()?;
        sys::linux::copy_descriptor(process.as_fd(), descriptor)
    }

    /// Answers in a thread if that may take time. Each such thread holds a count of `waiting`.
    pub(super) fn answer(self, answer: Answer, threads: Threads, waiting: &Arc<()>) {
        let id = self.call.id;
        let Answer::Later(_) = answer else { return respond(self.listener, id, answer) };
        let count = Arc::clone(waiting);
        let started = Arc::strong_count(waiting) <= MOST_WAITING
            && self.listener.0.try_clone().map(Listener).is_ok_and(|listener| {
                let wait = move || {
                    let _until_done = count;
                    respond(&listener, id, answer);
                };
                threads.spawn(wait).is_ok()
            });
        if !started {
            respond(self.listener, id, Answer::Return(Err(Errno::EAGAIN)));
        }
    }
}

fn respond(listener: &Listener, id: u64, answer: Answer) {
    let (result, flags) = match answer {
        Answer::Proceed => (Ok(0), libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
        Answer::Return(result) => (result.map(|()| 0), 0),
        Answer::Number(number) => (Ok(number.into()), 0),
        Answer::Later(find) => return respond(listener, id, find()),
        Answer::Open(file, flags) => {
            let request = seccomp_notif_addfd {
                id,
                flags: libc::SECCOMP_ADDFD_FLAG_SEND as u32,
                srcfd: file.as_raw_fd() as u32,
                newfd: 0,
                newfd_flags: (flags.bits() & libc::O_CLOEXEC) as u32,
            };
            let Err(errno) = listener.install(request) else { return };
            (Err(errno), 0)
        }
    };
    let (val, error) = result.map_or_else(|errno| (0, -(errno as i32)), |value| (value, 0));
    // This fails only if the caller was killed meanwhile.
    let _ = listener.respond(seccomp_notif_resp { id, val, error, flags });
}
