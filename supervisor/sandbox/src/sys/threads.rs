//! What is sound only in a process with one thread, and the token that says it has one.
//!
//! The keeper and its children start before `main`, and leave by `exec` or [`exit`].

use std::ffi::{CString, OsStr};
use std::marker::PhantomData;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::MetadataExt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::thread::{self, JoinHandle};
use std::{fs, io};

use nix::errno::Errno;
use nix::unistd::{ForkResult, Pid};
use tokio::process::{Child, Command};

/// Has the loader call a `fn(OneThread)` before `main`.
macro_rules! before_main {
    ($function:path) => {
        #[allow(unsafe_code, reason = "this is written in `sys`, and only expanded here")]
        #[used]
        #[cfg_attr(target_os = "linux", unsafe(link_section = ".init_array"))]
        #[cfg_attr(target_os = "macos", unsafe(link_section = "__DATA,__mod_init_func"))]
        static BEFORE_MAIN: extern "C" fn() = {
            extern "C" fn call() {
                // SAFETY: `main` has not begun, and no constructor may start a thread.
                $function(unsafe { $crate::sys::OneThread::new() });
            }
            call
        };
    };
}
pub(crate) use before_main;

/// Proof that this process has one thread. It cannot be copied or sent, and starting a thread
/// uses it up.
pub(crate) struct OneThread(PhantomData<*const ()>);

/// Leave to start threads, for a process that will not fork again.
#[derive(Clone, Copy)]
pub(crate) struct Threads(());

impl OneThread {
    /// # Safety
    ///
    /// The process must have one thread, and start no other while the token lives.
    pub(crate) unsafe fn new() -> Self {
        Self(PhantomData)
    }

    pub(crate) fn allow_threads(self) -> Threads {
        Threads(())
    }

    /// Runs `child` in a new process, which exits with what it returns.
    pub(crate) fn fork(&self, child: impl FnOnce() -> i32) -> io::Result<Pid> {
        match self.split()? {
            Some(child) => Ok(child),
            None => live(child),
        }
    }

    /// Returns twice: with the new process's number, and in that process with `None`.
    pub(crate) fn split(&self) -> io::Result<Option<Pid>> {
        // SAFETY: there is one thread, so no lock is held by a thread that the child lacks.
        Ok(match unsafe { nix::unistd::fork() }? {
            ForkResult::Parent { child } => Some(child),
            ForkResult::Child => None,
        })
    }

    /// Like [`fork`](Self::fork), but the child is the first process of new namespaces.
    #[cfg(target_os = "linux")]
    pub(crate) fn fork_into(
        &self,
        namespaces: nix::sched::CloneFlags,
        child: impl FnOnce() -> i32,
    ) -> nix::Result<Pid> {
        let flags = libc::c_long::from(namespaces.bits() | libc::SIGCHLD);
        // SAFETY: with no stack and no shared memory this is `fork`, and there is one thread.
        let result =
            unsafe { libc::syscall(libc::SYS_clone, flags, 0usize, 0usize, 0usize, 0usize) };
        match Errno::result(result)? {
            0 => live(child),
            child => Ok(Pid::from_raw(child as libc::pid_t)),
        }
    }

    /// Removes every variable, and wipes its value from memory.
    ///
    /// This and the next go to the C library, since a forked keeper holds `std`'s lock for good.
    pub(crate) fn clear_environment(&self) {
        for name in std::env::vars_os().filter_map(|(name, _)| CString::new(name.into_vec()).ok()) {
            // SAFETY: no other thread can be reading the environment, whose values are writable.
            unsafe {
                let value = libc::getenv(name.as_ptr());
                libc::unsetenv(name.as_ptr());
                if !value.is_null() {
                    value.write_bytes(0, libc::strlen(value));
                }
            }
        }
    }

    pub(crate) fn set_variable(&self, name: &OsStr, value: &OsStr) -> io::Result<()> {
        let (name, value) = (CString::new(name.as_bytes())?, CString::new(value.as_bytes())?);
        // SAFETY: no other thread can be reading the environment, and both strings are copied.
        Errno::result(unsafe { libc::setenv(name.as_ptr(), value.as_ptr(), 1) })?;
        Ok(())
    }
}

impl Threads {
    #[cfg_attr(target_os = "macos", allow(dead_code, reason = "the keeper carries nothing there"))]
    pub(crate) fn spawn<T: Send + 'static>(
        self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> io::Result<JoinHandle<T>> {
        thread::Builder::new().spawn(work)
    }
}

/// Spawns `command`. If this process has one thread, the child executes nothing: it takes the
/// command's environment and runs `function`, which has to close the descriptors that it inherits.
pub(crate) fn spawn_or_fork(mut command: Command, function: fn(OneThread)) -> io::Result<Child> {
    // A folder has two links, and one more for each folder in it.
    if fs::metadata("/proc/self/task").is_ok_and(|threads| threads.nlink() == 3) {
        let variables = command.as_std().get_envs();
        let owned =
            |(name, value): (&OsStr, Option<&OsStr>)| Some((name.to_owned(), value?.to_owned()));
        let variables = Vec::from_iter(variables.filter_map(owned));
        let life = move || {
            // SAFETY: a fork has one thread.
            let alone = unsafe { OneThread::new() };
            alone.clear_environment();
            variables.iter().try_for_each(|(name, value)| alone.set_variable(name, value))?;
            live(|| {
                function(alone);
                1
            })
        };
        // SAFETY: no other thread can hold a lock at the fork, so the child may do anything.
        unsafe { command.pre_exec(life) };
    }
    command.spawn()
}

/// A child must never unwind into the code of its parent.
pub(super) fn live(child: impl FnOnce() -> i32) -> ! {
    exit(catch_unwind(AssertUnwindSafe(child)).unwrap_or(101))
}

/// Exits without running the host program's exit handlers.
pub(crate) fn exit(code: i32) -> ! {
    // SAFETY: this cannot break memory safety.
    unsafe { libc::_exit(code) }
}
