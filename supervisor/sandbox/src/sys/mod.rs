//! The calls that have no safe form. All of the crate's `unsafe` is here.

#![allow(unsafe_code, reason = "this module is the fence around it")]

#[cfg(target_os = "linux")]
pub(crate) mod linux;
mod routine;
mod threads;

use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::Command;

use nix::errno::Errno;
use nix::fcntl::{FcntlArg, FdFlag, fcntl};
#[cfg(target_os = "linux")]
use nix::unistd::Pid;

#[cfg(target_os = "macos")]
pub(crate) use routine::address_space;
pub(crate) use routine::{Entry, Main};
pub(crate) use threads::{OneThread, Threads, before_main, exit, spawn_or_fork};

/// Lets `command` inherit `socket`, and tells it the number in the variable `marker`.
pub(crate) fn hand_over(command: &mut Command, marker: &str, socket: OwnedFd) {
    command.env(marker, socket.as_raw_fd().to_string());
    // Only in the child: other threads may be starting programs that must not inherit it.
    let inherit = move || Ok(fcntl(&socket, FcntlArg::F_SETFD(FdFlag::empty())).map(drop)?);
    // SAFETY: the closure makes one call, which is safe between `fork` and `exec`.
    unsafe { command.pre_exec(inherit) };
}

/// The socket that [`hand_over`] left for this process. A set-id program never takes one: whoever
/// started it must not be able to steer it.
pub(crate) fn handed_over(_: &OneThread, marker: &str) -> Option<UnixStream> {
    let number: RawFd = std::env::var(marker).ok().filter(|_| !is_set_id())?.parse().ok()?;
    // SAFETY: this changes only a descriptor's flag, and fails if it is not open.
    Errno::result(unsafe { libc::fcntl(number, libc::F_SETFD, libc::FD_CLOEXEC) }).ok()?;
    // SAFETY: it is open, and before `main` nothing else owns it.
    Some(unsafe { UnixStream::from_raw_fd(number) })
}

#[cfg(target_os = "linux")]
fn is_set_id() -> bool {
    // SAFETY: this reads a number that the kernel left at start.
    unsafe { libc::getauxval(libc::AT_SECURE) != 0 }
}

#[cfg(target_os = "macos")]
fn is_set_id() -> bool {
    // SAFETY: this takes nothing and changes nothing.
    unsafe { libc::issetugid() != 0 }
}

/// `nix` does not name this limit on macOS.
#[cfg(target_os = "macos")]
pub(crate) fn forbid_forks() -> io::Result<()> {
    let none = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: the pointer is to a live value, which the call only reads.
    Errno::result(unsafe { libc::setrlimit(libc::RLIMIT_NPROC, &none) })?;
    Ok(())
}

/// Reaps one child, and gives its wait status. `None` means that none has exited yet.
#[cfg(target_os = "linux")]
pub(crate) fn reap(child: Pid, block: bool) -> nix::Result<Option<(Pid, i32)>> {
    let (mut status, flags) = (0, if block { 0 } else { libc::WNOHANG });
    // SAFETY: the kernel writes one `int`.
    let found = Errno::result(unsafe { libc::waitpid(child.as_raw(), &mut status, flags) })?;
    Ok((found != 0).then(|| (Pid::from_raw(found), status)))
}

/// Undoes an inherited "ignore `SIGCHLD`", under which the kernel would reap children unasked and
/// free their numbers for other processes.
pub(crate) fn keep_exit_statuses() {
    // SAFETY: the default action runs no code.
    unsafe { libc::signal(libc::SIGCHLD, libc::SIG_DFL) };
}

/// Whether this process ignores a signal, as it does `SIGHUP` under `nohup`.
///
/// A caller that passes signals on to a [`Child`](crate::Child) should leave those alone.
///
/// ```
/// // Rust's runtime ignores this one, and no process can ignore the other.
/// assert!(oqx_sandbox::is_ignored(libc::SIGPIPE));
/// assert!(!oqx_sandbox::is_ignored(libc::SIGKILL));
/// ```
pub fn is_ignored(signal: i32) -> bool {
    // SAFETY: zeros are a valid `sigaction`. With no new action the kernel only writes the old one.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}

/// A descriptor that survives `exec`, numbered so that no later `open` takes its place.
pub(crate) fn open_inheritable() -> io::Result<OwnedFd> {
    let number = fcntl(File::open("/dev/null")?, FcntlArg::F_DUPFD(48))?;
    // SAFETY: the descriptor is new, so nothing else owns it.
    Ok(unsafe { OwnedFd::from_raw_fd(number) })
}

/// Closes every descriptor from `first` up but those in `kept`. The caller must never again use
/// or drop whatever owned them.
pub(crate) fn close_all_but(_: &OneThread, mut first: RawFd, kept: &[RawFd]) -> io::Result<()> {
    let mut kept = kept.to_vec();
    kept.sort_unstable();
    for end in kept.into_iter().chain([RawFd::MAX]) {
        if first < end {
            close_range(first, end - 1)?;
        }
        first = first.max(end.saturating_add(1));
    }
    Ok(())
}

#[cfg(target_os = "linux")]
fn close_range(first: RawFd, last: RawFd) -> io::Result<()> {
    // SAFETY: see `close_all_but`.
    Ok(Errno::result(unsafe { libc::syscall(libc::SYS_close_range, first, last, 0) }).map(drop)?)
}

/// Counting up to the limit on descriptors would miss any that was opened under a higher one.
#[cfg(target_os = "macos")]
fn close_range(first: RawFd, last: RawFd) -> io::Result<()> {
    let names = std::fs::read_dir("/dev/fd")?.map(|entry| Ok(entry?.file_name()));
    let names = names.collect::<io::Result<Vec<_>>>()?;
    let open = names.iter().filter_map(|name| name.to_str()?.parse().ok());
    for number in open.filter(|number| (first..=last).contains(number)) {
        // SAFETY: see `close_all_but`.
        unsafe { libc::close(number) };
    }
    Ok(())
}
