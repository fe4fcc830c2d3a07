//! Linux's system calls as data: which are allowed, refused, or put to the broker.
//!
//! A launch installs two filters, and a call must pass both: the [`backstop`], then the [`table`].
//!
//! The kernel's documentation lists what Landlock cannot restrict, or can only from some ABI on.
//!
//! | Landlock leaves open | Here |
//! |---|---|
//! | `chmod`, `chown`, `utime`; `truncate` below ABI 3 | The broker, under writable grants only |
//! | Extended attributes; `chroot` | Refused |
//! | `fcntl`, `ioctl` | Listed commands only |
//! | `stat`, `access`, `chdir` | Hidden by namespaces, and otherwise open |
//! | `flock` | Open, on files that can be opened |
//! | Addresses, and protocols other than TCP | The filter, and the broker or a network namespace |
//! | Signals below ABI 6 | The PID namespace, or else the broker |
//! | Pipes and memory files, by way of `/proc` | No process inside holds an outside one |
//!
//! That of seccomp has four warnings.
//!
//! | Warning | Here |
//! |---|---|
//! | Another calling convention has other numbers | It ends the process; x32's calls are unknown |
//! | A tracer can change a call after the filter | `ptrace` is refused |
//! | A later listener is asked in the broker's place | The program can add filters, but no listener |
//! | Memory can change after a listener has read it | The broker acts on its own copy |

mod allowed;
mod compile;
mod never;
pub mod paths;
mod room;
mod rule;
mod rules;
#[cfg(test)]
mod tests;

pub use never::{backstop, seal};
pub use rule::Context;

#[cfg(not(all(
    any(target_arch = "x86_64", target_arch = "aarch64"),
    target_pointer_width = "64",
    target_endian = "little"
)))]
compile_error!("oqx has system call tables for x86-64 and aarch64 only");

/// The seccomp program that decides every call.
pub fn table(context: Context) -> Vec<libc::sock_filter> {
    compile::compile(&rules::rules(context))
}
