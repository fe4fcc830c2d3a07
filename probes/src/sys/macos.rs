//! macOS's calls.

use std::io;
use std::ptr::null_mut;

use nix::errno::Errno;
use nix::unistd::Pid;

/// Reads the start of a process's arguments, which its environment follows.
pub(crate) fn read_arguments(process: Pid) -> io::Result<()> {
    let mut name = [libc::CTL_KERN, libc::KERN_PROCARGS2, process.as_raw()];
    let mut buffer = [0u8; 4096];
    let mut length = buffer.len();
    let out = buffer.as_mut_ptr().cast();
    // SAFETY: the name has three parts, and the kernel writes at most `length` bytes.
    Errno::result(unsafe { libc::sysctl(name.as_mut_ptr(), 3, out, &mut length, null_mut(), 0) })?;
    Ok(())
}
