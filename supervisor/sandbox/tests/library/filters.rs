//! The two filters, each by what the real kernel answers. Only a debug build can break one.

use libc::*;
use oqx_sandbox::{Guarantee, Part};

use super::*;

const BAD: c_long = -1;

/// Each call that is never allowed, with arguments that the kernel rejects, and the error that a
/// confined program gets.
const NEVER: &[(c_long, [c_long; 2], c_int)] = &[
    (SYS_ptrace, [BAD, 0], EPERM),
    (SYS_process_vm_readv, [BAD; 2], EPERM),
    (SYS_process_vm_writev, [BAD; 2], EPERM),
    (SYS_pidfd_getfd, [BAD; 2], EPERM),
    (SYS_unshare, [BAD; 2], EPERM),
    (SYS_setns, [BAD; 2], EPERM),
    (SYS_chroot, [BAD; 2], EPERM),
    (SYS_mount, [BAD; 2], EPERM),
    (SYS_umount2, [BAD; 2], EPERM),
    (SYS_ioctl, [BAD, TIOCSTI as _], EPERM),
    (SYS_ioctl, [BAD, TIOCLINUX as _], EPERM),
    cloning(CLONE_NEWUSER),
    cloning(CLONE_NEWNS),
    cloning(CLONE_NEWPID),
    cloning(CLONE_NEWNET),
    cloning(CLONE_NEWIPC),
    cloning(CLONE_NEWUTS),
    cloning(CLONE_NEWCGROUP),
    (SYS_clone3, [BAD; 2], ENOSYS),
    (SYS_pivot_root, [BAD; 2], ENOSYS),
    (SYS_open_tree, [BAD; 2], ENOSYS),
    (SYS_move_mount, [BAD; 2], ENOSYS),
    (SYS_mount_setattr, [BAD; 2], ENOSYS),
    (SYS_fsopen, [BAD; 2], ENOSYS),
    (SYS_io_uring_setup, [BAD; 2], ENOSYS),
    (SYS_io_uring_enter, [BAD; 2], ENOSYS),
    (SYS_io_uring_register, [BAD; 2], ENOSYS),
    (SYS_open_by_handle_at, [BAD; 2], ENOSYS),
    (SYS_keyctl, [BAD; 2], ENOSYS),
    (SYS_add_key, [BAD; 2], ENOSYS),
    (SYS_request_key, [BAD; 2], ENOSYS),
    (SYS_bpf, [BAD; 2], ENOSYS),
    (SYS_perf_event_open, [BAD; 2], ENOSYS),
    (SYS_userfaultfd, [BAD; 2], ENOSYS),
    (SYS_init_module, [BAD; 2], ENOSYS),
    (SYS_finit_module, [BAD; 2], ENOSYS),
    (SYS_kexec_load, [BAD; 2], ENOSYS),
];

/// A thread that does not share its signal handlers is invalid, so nothing is ever made.
const fn cloning(namespace: c_int) -> (c_long, [c_long; 2], c_int) {
    (SYS_clone, [(namespace | CLONE_THREAD) as c_long, 0], EPERM)
}

/// Makes each call in a sandbox with this part broken, and gives the errors.
async fn errors(sabotage: Option<Part>, calls: &[(c_long, [c_long; 2], c_int)]) -> Vec<c_int> {
    let rows: Vec<_> =
        calls.iter().map(|&(call, [a, b], _)| [call, a, b, BAD, BAD, BAD, BAD]).collect();
    let script = format!(
        "/usr/bin/python3 -c 'import ctypes
libc = ctypes.CDLL(None, use_errno=True)
for row in {rows:?}:
    assert libc.syscall(*map(ctypes.c_long, row)) == -1
    print(ctypes.get_errno())'"
    );
    let lenient = Guarantee::ALL.iter().fold(policy(), |policy, it| policy.waive(*it));
    let printed = output(lenient, Switches { sabotage, ..FULL }, &script).await;
    let errors: Vec<_> = printed.lines().map(|line| line.parse().unwrap()).collect();
    assert_eq!(errors.len(), calls.len());
    errors
}

#[tokio::test]
async fn a_table_that_allows_everything_opens_nothing_that_is_never_allowed() {
    assert_eq!(errors(Some(Part::Table), NEVER).await, vec![EACCES; NEVER.len()]);
    // The kernel itself gives none of them that error, so it was the backstop's.
    assert!(!errors(Some(Part::Seccomp), NEVER).await.contains(&EACCES));
    // And the table was indeed out of the way: this call got as far as its bad descriptor.
    let listen = [(SYS_listen, [BAD; 2], EACCES)];
    assert_eq!(errors(None, &listen).await, [EACCES]);
    assert_eq!(errors(Some(Part::Table), &listen).await, [EBADF]);
}

#[tokio::test]
async fn a_call_that_both_filters_refuse_gets_the_tables_error() {
    let expected: Vec<_> = NEVER.iter().map(|(.., error)| *error).collect();
    assert_eq!(errors(None, NEVER).await, expected);
}
