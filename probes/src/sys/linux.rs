//! Linux's calls.

use std::io;
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd, RawFd};
use std::path::Path;
use std::ptr::null_mut;

use libc::*;
use nix::NixPath;
use nix::errno::Errno;
use nix::unistd::Pid;

/// A call with arguments that make the kernel reject it before it does anything.
#[derive(Clone, Copy)]
pub(crate) enum Harmless {
    SetFileFlags,
    Reserve,
    Listen,
    FastOpen,
    OpenQueue,
    KeyRing,
    Type,
    Trace,
    ReadMemory,
    TakeDescriptor,
    Unshare,
    Clone,
    Clone3,
    IoUring,
}

impl Harmless {
    pub(crate) fn make(self) -> nix::Result<()> {
        const NO_DESCRIPTOR: c_long = -1;
        let (call, [a, b, c, d, e, f]): (c_long, [c_long; 6]) = match self {
            Self::SetFileFlags => (SYS_ioctl, [NO_DESCRIPTOR, FS_IOC_SETFLAGS as _, 0, 0, 0, 0]),
            Self::Reserve => (SYS_fallocate, [NO_DESCRIPTOR, FALLOC_FL_KEEP_SIZE as _, 0, 1, 0, 0]),
            Self::Listen => (SYS_listen, [NO_DESCRIPTOR, 0, 0, 0, 0, 0]),
            Self::FastOpen => (SYS_sendto, [NO_DESCRIPTOR, 0, 0, MSG_FASTOPEN as _, 0, 0]),
            Self::Type => (SYS_ioctl, [NO_DESCRIPTOR, TIOCSTI as _, 0, 0, 0, 0]),
            Self::TakeDescriptor => (SYS_pidfd_getfd, [NO_DESCRIPTOR, 0, 0, 0, 0, 0]),
            // No name, no ring 0, no process 0, no parameters.
            Self::OpenQueue => (SYS_mq_open, [0; 6]),
            Self::KeyRing => (SYS_keyctl, [KEYCTL_GET_KEYRING_ID as _, 0, 0, 0, 0, 0]),
            Self::Trace => (SYS_ptrace, [PTRACE_CONT as _, 0, 0, 0, 0, 0]),
            Self::Clone3 => (SYS_clone3, [0; 6]),
            Self::IoUring => (SYS_io_uring_setup, [0; 6]),
            // Flags that do not exist, or that exclude each other.
            Self::ReadMemory => (SYS_process_vm_readv, [0, 0, 0, 0, 0, 1]),
            Self::Unshare => (SYS_unshare, [(CLONE_NEWUSER | 1) as _, 0, 0, 0, 0, 0]),
            Self::Clone => (SYS_clone, [(CLONE_NEWUSER | CLONE_FS) as _, 0, 0, 0, 0, 0]),
        };
        // SAFETY: no argument points to memory, and none names an open descriptor or a process.
        Errno::result(unsafe { syscall(call, a, b, c, d, e, f) }).map(drop)
    }
}

fn done(result: c_long) -> io::Result<()> {
    Ok(Errno::result(result).map(drop)?)
}

pub(crate) fn is_open_both_ways(descriptor: RawFd) -> io::Result<bool> {
    // SAFETY: this only reads a descriptor's flags.
    Ok(Errno::result(unsafe { fcntl(descriptor, F_GETFL) })? & O_ACCMODE == O_RDWR)
}

pub(crate) fn list_attributes(file: &Path) -> io::Result<()> {
    // SAFETY: the path is a C string, and a length of 0 asks only for the size of the list.
    done(file.with_nix_path(|path| unsafe { listxattr(path.as_ptr(), null_mut(), 0) })? as _)
}

/// Asks for a watch on no instance, which cannot succeed.
pub(crate) fn watch_with_nothing(file: &Path) -> nix::Result<()> {
    // SAFETY: the path is a C string.
    let result =
        file.with_nix_path(|path| unsafe { inotify_add_watch(-1, path.as_ptr(), IN_MODIFY) });
    Errno::result(result?).map(drop)
}

pub(crate) fn set_attribute(file: &Path) -> io::Result<()> {
    let (name, value) = (c"user.oqx".as_ptr(), b"!".as_ptr().cast());
    // SAFETY: the path and the name are C strings, and the value has one byte.
    done(file.with_nix_path(|path| unsafe { setxattr(path.as_ptr(), name, value, 1, 0) })?.into())
}

pub(crate) fn make_socket(family: c_int, kind: c_int, protocol: c_int) -> io::Result<()> {
    // SAFETY: the descriptor is new, so nothing else owns it.
    drop(unsafe { OwnedFd::from_raw_fd(Errno::result(socket(family, kind, protocol))?) });
    Ok(())
}

pub(crate) fn inspect_segment(id: c_int) -> io::Result<()> {
    let mut state = MaybeUninit::<shmid_ds>::uninit();
    // SAFETY: the kernel writes one `shmid_ds`.
    done(unsafe { shmctl(id, IPC_STAT, state.as_mut_ptr()) }.into())
}

pub(crate) fn lower_limit(process: Pid) -> io::Result<()> {
    let none = rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: the kernel reads one `rlimit` and writes none.
    done(unsafe { prlimit(process.as_raw(), RLIMIT_MSGQUEUE, &none, null_mut()) }.into())
}

/// Sets the priority that the process has from the same parent as the caller, so nothing changes.
pub(crate) fn set_priority(process: Pid) -> io::Result<()> {
    // SAFETY: both calls take and return only numbers.
    let set = unsafe {
        setpriority(PRIO_PROCESS, process.as_raw() as id_t, getpriority(PRIO_PROCESS, 0))
    };
    done(set.into())
}

pub(crate) fn disconnect(socket: BorrowedFd) -> nix::Result<()> {
    let nowhere = sockaddr { sa_family: AF_UNSPEC as _, sa_data: [0; 14] };
    // SAFETY: the kernel reads one `sockaddr`.
    Errno::result(unsafe { connect(socket.as_raw_fd(), &nowhere, size_of::<sockaddr>() as _) })
        .map(drop)
}

/// Gives a terminal the size that it has, which signals nobody.
pub(crate) fn keep_size(terminal: BorrowedFd) -> io::Result<()> {
    let mut size = winsize { ws_row: 0, ws_col: 0, ws_xpixel: 0, ws_ypixel: 0 };
    // SAFETY: the kernel writes one `winsize`, and then reads it.
    unsafe {
        done(ioctl(terminal.as_raw_fd(), TIOCGWINSZ, &mut size).into())?;
        done(ioctl(terminal.as_raw_fd(), TIOCSWINSZ, &size).into())
    }
}

pub(crate) fn has_capability() -> io::Result<bool> {
    const VERSION_3: u32 = 0x2008_0522;
    let (mut header, mut sets) = ([VERSION_3, 0], [0u32; 6]);
    // SAFETY: version 3 takes a header of two words and writes two records of three.
    done(unsafe { syscall(SYS_capget, header.as_mut_ptr(), sets.as_mut_ptr()) })?;
    Ok(sets != [0; 6])
}
