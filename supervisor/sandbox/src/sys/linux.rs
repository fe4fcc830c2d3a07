//! Linux's calls that neither `std` nor `nix` wraps.

use std::ffi::CStr;
use std::io::{self, IoSliceMut};
use std::mem::zeroed;
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd, RawFd};
use std::path::Path;
use std::ptr::{null, null_mut};
use std::time::Duration;

use libc::*;
use nix::NixPath;
use nix::errno::Errno;
use nix::sys::signal::{self, SaFlags, SigAction, SigHandler, SigSet, Signal};
use nix::sys::socket::{ControlMessageOwned, MsgFlags, recvmsg};
use nix::unistd::Pid;

fn done(result: impl Into<c_long>) -> nix::Result<()> {
    Errno::result(result.into()).map(drop)
}

/// # Safety
///
/// `result` must come from a call that returns a new descriptor.
unsafe fn owned(result: c_long) -> nix::Result<OwnedFd> {
    // SAFETY: the descriptor is new, so nothing else owns it.
    Errno::result(result).map(|number| unsafe { OwnedFd::from_raw_fd(number as RawFd) })
}

/// Asks the kernel: its version number says nothing about what it was built or booted with.
pub(crate) fn landlock_abi() -> nix::Result<u32> {
    const VERSION: c_uint = 1;
    // SAFETY: with this flag the kernel reads no memory.
    let abi = unsafe { syscall(SYS_landlock_create_ruleset, null::<u8>(), 0usize, VERSION) };
    Errno::result(abi).map(|abi| abi as u32)
}

/// Waits for any child to exit, and gives its number and wait status without reaping it.
pub(crate) fn await_exit() -> nix::Result<(Pid, i32)> {
    // SAFETY: the kernel fills the zeroed record in with the fields of a `SIGCHLD`.
    let (child, code, value) = unsafe {
        let mut info: siginfo_t = zeroed();
        done(waitid(P_ALL, 0, &mut info, WEXITED | WNOWAIT))?;
        (info.si_pid(), info.si_code, info.si_status())
    };
    Ok((Pid::from_raw(child), if code == CLD_EXITED { value << 8 } else { value }))
}

/// The hard limit on file locks of any process or thread of this user.
pub(crate) fn lock_limit(process: Pid) -> nix::Result<u64> {
    let mut limit = rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: the kernel reads nothing and writes one `rlimit`.
    done(unsafe { prlimit(process.as_raw(), RLIMIT_LOCKS, null(), &mut limit) })?;
    Ok(limit.rlim_max)
}

/// Lowers another process's limit on private, writable memory, for good.
pub(crate) fn limit_data(process: Pid, bytes: u64) -> nix::Result<()> {
    let mut limit = rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: the kernel writes one `rlimit`, and then reads one.
    unsafe {
        done(prlimit(process.as_raw(), RLIMIT_DATA, null(), &mut limit))?;
        limit = rlimit { rlim_cur: limit.rlim_cur.min(bytes), rlim_max: limit.rlim_max.min(bytes) };
        done(prlimit(process.as_raw(), RLIMIT_DATA, &limit, null_mut()))
    }
}

pub(crate) fn is_thread_of(process: Pid, thread: Pid) -> bool {
    // SAFETY: the call takes only numbers, and signal 0 sends nothing.
    unsafe { syscall(SYS_tgkill, process.as_raw(), thread.as_raw(), 0) == 0 }
}

/// A handle that goes on naming this process even if its number is given to another.
pub(crate) fn open_process(process: Pid) -> nix::Result<OwnedFd> {
    // SAFETY: the call takes only numbers and returns a new descriptor.
    unsafe { owned(syscall(SYS_pidfd_open, process.as_raw(), 0)) }
}

pub(crate) fn kill_process(handle: BorrowedFd) -> nix::Result<()> {
    // SAFETY: without a `siginfo_t` the kernel reads no memory.
    done(unsafe { syscall(SYS_pidfd_send_signal, handle.as_raw_fd(), SIGKILL, null::<u8>(), 0) })
}

pub(crate) fn copy_descriptor(process: BorrowedFd, descriptor: RawFd) -> nix::Result<OwnedFd> {
    // SAFETY: the call takes only numbers and returns a new descriptor.
    unsafe { owned(syscall(SYS_pidfd_getfd, process.as_raw_fd(), descriptor, 0)) }
}

/// Fails if a filter refuses [`copy_descriptor`] before the kernel has looked at its arguments.
pub(crate) fn can_copy_descriptors() -> nix::Result<()> {
    // SAFETY: the call takes only numbers, and fails on the first.
    match done(unsafe { syscall(SYS_pidfd_getfd, -1, 0, 0) }) {
        Err(Errno::EBADF) => Ok(()),
        other => other,
    }
}

pub(crate) fn resize_terminal(
    terminal: BorrowedFd,
    size: [u8; size_of::<winsize>()],
) -> nix::Result<()> {
    // SAFETY: the kernel reads one `winsize`, which any bytes are.
    done(unsafe { ioctl(terminal.as_raw_fd(), TIOCSWINSZ, size.as_ptr()) })
}

/// How many bytes a pipe holds. Either end can be asked.
pub(crate) fn bytes_waiting(pipe: BorrowedFd) -> nix::Result<usize> {
    let mut count: c_int = 0;
    // SAFETY: the kernel writes one `int`.
    done(unsafe { ioctl(pipe.as_raw_fd(), FIONREAD, &mut count) })?;
    Ok(count as usize)
}

/// Names the process, or with a negative number the group, that [`signal_on_change`] is for.
pub(crate) fn set_owner(pipe: BorrowedFd, owner: pid_t) -> nix::Result<()> {
    // SAFETY: this command takes only a number.
    done(unsafe { fcntl(pipe.as_raw_fd(), F_SETOWN, owner) })
}

/// Has the kernel signal this end's owner whenever the other end of the pipe is used or closed.
/// This end then never waits.
pub(crate) fn signal_on_change(pipe: BorrowedFd, signal: Signal) -> nix::Result<()> {
    const F_SETSIG: c_int = 10;
    for (command, value) in [(F_SETSIG, signal as c_int), (F_SETFL, O_ASYNC | O_NONBLOCK)] {
        // SAFETY: these commands take only numbers.
        done(unsafe { fcntl(pipe.as_raw_fd(), command, value) })?;
    }
    Ok(())
}

/// Raises `SIGALRM` at each `interval`, with no effect but to interrupt a thread that admits it.
pub(crate) fn interrupt_every(interval: Duration) -> nix::Result<()> {
    extern "C" fn nothing(_: c_int) {}
    let action = SigAction::new(SigHandler::Handler(nothing), SaFlags::empty(), SigSet::empty());
    let each = timeval { tv_sec: interval.as_secs() as _, tv_usec: interval.subsec_micros() as _ };
    let timer = itimerval { it_interval: each, it_value: each };
    // SAFETY: the handler does nothing, and the kernel reads one `itimerval`.
    unsafe {
        signal::sigaction(Signal::SIGALRM, &action)?;
        done(syscall(SYS_setitimer, ITIMER_REAL, &timer, null_mut::<itimerval>()))
    }
}

/// Connects to an address of any family, given as its bytes.
pub(crate) fn connect_socket(socket: BorrowedFd, address: &[u8]) -> nix::Result<()> {
    // SAFETY: the kernel copies this many bytes, whatever their alignment.
    done(unsafe {
        connect(socket.as_raw_fd(), address.as_ptr().cast(), address.len() as socklen_t)
    })
}

/// Returns the watch's number.
pub(crate) fn add_watch(instance: BorrowedFd, path: &Path, events: u32) -> nix::Result<i32> {
    // SAFETY: the path is a C string.
    let add =
        |path: &CStr| unsafe { inotify_add_watch(instance.as_raw_fd(), path.as_ptr(), events) };
    Errno::result(path.with_nix_path(add)?)
}

/// Empties the bounding set, so that no `exec` can bring a capability back.
pub(crate) fn clear_bounding_set() -> nix::Result<()> {
    // SAFETY: the call takes only numbers.
    let drop_one = |capability: c_ulong| done(unsafe { prctl(PR_CAPBSET_DROP, capability) });
    // The kernel may know more capabilities than any library does; it says where they end.
    (0..).try_for_each(drop_one).or_else(|end| if end == Errno::EINVAL { Ok(()) } else { Err(end) })
}

/// Copies the mounts at and under `source` into a tree that is attached nowhere, with these
/// `MOUNT_ATTR_` flags added to each.
pub(crate) fn copy_mounts(source: BorrowedFd, attributes: u64) -> nix::Result<OwnedFd> {
    let (here, whole) = (c"".as_ptr(), AT_EMPTY_PATH | AT_RECURSIVE);
    let copy = whole as c_uint | OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC;
    let change =
        mount_attr { attr_set: attributes, attr_clr: 0, propagation: MS_PRIVATE, userns_fd: 0 };
    // SAFETY: the paths are C strings, `change` has the given size, and the tree is a new descriptor.
    unsafe {
        let tree = owned(syscall(SYS_open_tree, source.as_raw_fd(), here, copy))?;
        let size = size_of_val(&change);
        done(syscall(SYS_mount_setattr, tree.as_raw_fd(), here, whole, &change, size))?;
        Ok(tree)
    }
}

pub(crate) fn attach_mounts(tree: BorrowedFd, at: &Path) -> nix::Result<()> {
    let (tree, here, flags) = (tree.as_raw_fd(), c"".as_ptr(), MOVE_MOUNT_F_EMPTY_PATH);
    // SAFETY: both paths are C strings.
    done(at.with_nix_path(|at| unsafe {
        syscall(SYS_move_mount, tree, here, AT_FDCWD, at.as_ptr(), flags)
    })?)
}

/// Brings up the loopback interface of the network namespace that `socket` belongs to.
pub(crate) fn raise_loopback(socket: BorrowedFd) -> nix::Result<()> {
    // SAFETY: zeros are a valid `ifreq`, and the kernel reads one.
    unsafe {
        let mut request: ifreq = zeroed();
        request.ifr_name[..2].copy_from_slice(&[b'l' as c_char, b'o' as c_char]);
        request.ifr_ifru.ifru_flags = IFF_UP as c_short;
        done(ioctl(socket.as_raw_fd(), SIOCSIFFLAGS as _, &request))
    }
}

/// One packet: its length, its sender by the number that it has here, and any descriptor in it.
pub(crate) fn receive_packet(
    socket: BorrowedFd,
    buffer: &mut [u8],
) -> nix::Result<(usize, Option<Pid>, Option<OwnedFd>)> {
    let mut space = nix::cmsg_space!(ucred, RawFd);
    let mut parts = [IoSliceMut::new(buffer)];
    let flags = MsgFlags::MSG_CMSG_CLOEXEC;
    let packet = recvmsg::<()>(socket.as_raw_fd(), &mut parts, Some(&mut space), flags)?;
    let (mut sender, mut descriptor) = (None, None);
    for extra in packet.cmsgs()? {
        if let ControlMessageOwned::ScmCredentials(who) = extra {
            sender = Some(Pid::from_raw(who.pid()));
        } else if let ControlMessageOwned::ScmRights(numbers) = extra {
            // SAFETY: the kernel has just made this descriptor.
            descriptor = numbers.first().map(|&number| unsafe { OwnedFd::from_raw_fd(number) });
        }
    }
    Ok((packet.bytes, sender, descriptor))
}

/// Installs a seccomp program, and returns a listener for its questions if one is wanted.
pub(crate) fn install_filter(code: &[sock_filter], listen: bool) -> io::Result<Option<OwnedFd>> {
    let length = code.len().try_into().map_err(io::Error::other)?;
    let program = sock_fprog { len: length, filter: code.as_ptr().cast_mut() };
    // Once the broker has a call, no signal may interrupt it, or it could be carried out twice.
    let listening = SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV;
    let flags = if listen { listening } else { 0 };
    // SAFETY: the kernel reads `length` instructions, and with the flag returns a new descriptor.
    unsafe {
        let result = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program);
        Ok(if listen { Some(owned(result)?) } else { done(result).map(|()| None)? })
    }
}

/// The broker's end of a seccomp filter.
pub(crate) struct Listener(pub(crate) OwnedFd);

impl Listener {
    /// Has the kernel switch straight between caller and broker, where it can (Linux 6.6).
    pub(crate) fn prefer_speed(&self) {
        const SYNC_WAKE_UP: c_ulong = 1;
        // SAFETY: this request takes a number.
        unsafe { ioctl(self.0.as_raw_fd(), SECCOMP_IOCTL_NOTIF_SET_FLAGS, SYNC_WAKE_UP) };
    }

    pub(crate) fn receive(&self) -> nix::Result<seccomp_notif> {
        // SAFETY: the kernel wants a zeroed record, and fills it in.
        unsafe {
            let mut call: seccomp_notif = zeroed();
            done(ioctl(self.0.as_raw_fd(), SECCOMP_IOCTL_NOTIF_RECV, &mut call)).map(|()| call)
        }
    }

    /// Fails unless the caller still waits, so that its number has not passed to another thread.
    pub(crate) fn check_waiting(&self, id: u64) -> nix::Result<()> {
        // SAFETY: the kernel reads one `u64`.
        done(unsafe { ioctl(self.0.as_raw_fd(), SECCOMP_IOCTL_NOTIF_ID_VALID, &id) })
    }

    pub(crate) fn respond(&self, mut response: seccomp_notif_resp) -> nix::Result<()> {
        // SAFETY: the kernel reads one response.
        done(unsafe { ioctl(self.0.as_raw_fd(), SECCOMP_IOCTL_NOTIF_SEND, &mut response) })
    }

    /// Puts a descriptor of the broker's in the caller's table.
    pub(crate) fn install(&self, request: seccomp_notif_addfd) -> nix::Result<()> {
        // SAFETY: the kernel reads one request.
        done(unsafe { ioctl(self.0.as_raw_fd(), SECCOMP_IOCTL_NOTIF_ADDFD, &request) })
    }
}
