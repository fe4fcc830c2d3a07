//! The second filter: calls that no policy and no host ever allows.
//!
//! The table refuses all of these too. This list shares neither data nor a compiler with it, so
//! that a fault in the table or in its compiler opens none of them. The table hides this
//! filter from the canaries, so tests check it with the table broken.

use std::collections::BTreeMap;
use std::io;

use libc::*;
use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition,
    SeccompFilter, SeccompRule,
};

use super::rules::FORKS;

#[rustfmt::skip]
const CALLS: &[c_long] = &[
    // Other processes.
    SYS_ptrace, SYS_process_vm_readv, SYS_process_vm_writev, SYS_pidfd_getfd,
    // Namespaces and mounts.
    SYS_unshare, SYS_setns, SYS_clone3, SYS_chroot, SYS_pivot_root, SYS_mount, SYS_umount2,
    SYS_open_tree, SYS_move_mount, SYS_mount_setattr, SYS_fsopen,
    // Ways around a filter, or around a path.
    SYS_io_uring_setup, SYS_io_uring_enter, SYS_io_uring_register, SYS_open_by_handle_at,
    // Key rings.
    SYS_keyctl, SYS_add_key, SYS_request_key,
    // The kernel itself.
    SYS_bpf, SYS_perf_event_open, SYS_userfaultfd, SYS_init_module, SYS_finit_module,
    SYS_kexec_load,
];

#[rustfmt::skip]
const NEW_NAMESPACES: [c_int; 7] = [
    CLONE_NEWUSER, CLONE_NEWNS, CLONE_NEWPID, CLONE_NEWNET, CLONE_NEWIPC, CLONE_NEWUTS,
    CLONE_NEWCGROUP,
];

/// The `ioctl` commands that type into a terminal.
const TYPING: [u32; 2] = [TIOCSTI as u32, TIOCLINUX as u32];

/// The table gives none of these calls this error, so it tells which filter answered.
const ERROR: u32 = EACCES as u32;

/// x32 has the same calls under numbers from here up, which `seccompiler` does not know of.
const X32: u32 = 0x4000_0000;

/// The seccomp program that refuses what is never allowed, and passes all else.
///
/// Install it before the table. Of two filters that refuse a call the later one chooses the error,
/// and programs rely on the table's.
///
/// # Errors
///
/// If `seccompiler` rejects the list.
pub fn backstop() -> io::Result<Vec<sock_filter>> {
    let instruction = |code: u32, k, jf| sock_filter { code: code as u16, jt: 0, jf, k };
    let mut code = vec![
        instruction(BPF_LD | BPF_W | BPF_ABS, std::mem::offset_of!(seccomp_data, nr) as u32, 0),
        instruction(BPF_JMP | BPF_JGE, X32, 1),
        instruction(BPF_RET, SECCOMP_RET_ERRNO | ERROR, 0),
    ];
    code.extend(listed().and_then(refusing).map_err(io::Error::other)?);
    Ok(code)
}

/// A further filter, for a process that is to start threads and nothing else. It refuses memory
/// files too, since no limit on the address space counts them.
///
/// # Errors
///
/// If `seccompiler` rejects the list.
pub fn seal() -> io::Result<Vec<sock_filter>> {
    let calls = [SYS_execve, SYS_execveat, SYS_memfd_create].iter().chain(FORKS);
    let mut refused: Refused = calls.map(|&call| (call, Vec::new())).collect();
    let no_thread = when(0, SeccompCmpOp::MaskedEq(CLONE_THREAD as u64), 0);
    refused.insert(SYS_clone, vec![no_thread.map_err(io::Error::other)?]);
    refusing(refused).map_err(io::Error::other)
}

/// Calls, each with the cases in which it is refused. None means always.
type Refused = BTreeMap<c_long, Vec<SeccompRule>>;

fn listed() -> Result<Refused, BackendError> {
    let mut refused: Refused = CALLS.iter().map(|&call| (call, Vec::new())).collect();
    for flag in NEW_NAMESPACES.map(|flag| flag as u64) {
        refused.entry(SYS_clone).or_default().push(when(0, SeccompCmpOp::MaskedEq(flag), flag)?);
    }
    for command in TYPING {
        refused.entry(SYS_ioctl).or_default().push(when(1, SeccompCmpOp::Eq, command.into())?);
    }
    Ok(refused)
}

fn refusing(refused: Refused) -> Result<Vec<sock_filter>, BackendError> {
    let processor = std::env::consts::ARCH.try_into()?;
    let program: BpfProgram =
        SeccompFilter::new(refused, SeccompAction::Allow, SeccompAction::Errno(ERROR), processor)?
            .try_into()?;
    let code =
        program.iter().map(|it| sock_filter { code: it.code, jt: it.jt, jf: it.jf, k: it.k });
    Ok(code.collect())
}

/// Tests only the low half of the argument, since the kernel drops the rest.
fn when(argument: u8, test: SeccompCmpOp, value: u64) -> Result<SeccompRule, BackendError> {
    SeccompRule::new(vec![SeccompCondition::new(argument, SeccompCmpArgLen::Dword, test, value)?])
}
