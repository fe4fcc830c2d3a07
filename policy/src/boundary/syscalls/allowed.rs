//! The calls that are allowed whatever their arguments: none reaches past the caller.

use libc::*;

#[rustfmt::skip]
pub(super) const EVERYWHERE: &[c_long] = &[
    // Descriptors that are already open.
    SYS_read, SYS_write, SYS_readv, SYS_writev, SYS_pread64, SYS_pwrite64, SYS_preadv, SYS_pwritev,
    SYS_preadv2, SYS_pwritev2, SYS_lseek, SYS_close, SYS_close_range, SYS_dup, SYS_dup3, SYS_pipe2,
    SYS_sendfile, SYS_splice, SYS_tee, SYS_copy_file_range, SYS_fstat, SYS_fstatfs, SYS_getdents64,
    SYS_fchdir, SYS_flock, SYS_fsync, SYS_fdatasync, SYS_sync_file_range, SYS_sync, SYS_syncfs,
    SYS_fadvise64, SYS_readahead,
    // This needs a descriptor that Landlock let be opened for writing.
    SYS_ftruncate,
    // Waiting.
    SYS_ppoll, SYS_pselect6, SYS_epoll_create1, SYS_epoll_ctl, SYS_epoll_pwait, SYS_epoll_pwait2,
    SYS_eventfd2, SYS_signalfd4, SYS_timerfd_create, SYS_timerfd_settime, SYS_timerfd_gettime,
    SYS_futex, SYS_futex_waitv, SYS_nanosleep, SYS_clock_nanosleep, SYS_sched_yield,
    SYS_restart_syscall,
    // The caller's own memory.
    SYS_brk, SYS_mmap, SYS_munmap, SYS_mremap, SYS_mprotect, SYS_madvise, SYS_msync, SYS_mincore,
    SYS_mlock, SYS_mlock2, SYS_munlock, SYS_mlockall, SYS_munlockall, SYS_membarrier,
    SYS_memfd_create, SYS_mseal, SYS_pkey_alloc, SYS_pkey_free, SYS_pkey_mprotect,
    SYS_get_mempolicy, SYS_set_mempolicy, SYS_mbind,
    // Its own threads, children and signal handlers.
    SYS_exit, SYS_exit_group, SYS_wait4, SYS_waitid, SYS_pidfd_open, SYS_set_tid_address,
    SYS_set_robust_list, SYS_rseq, SYS_rt_sigaction, SYS_rt_sigprocmask,
    SYS_rt_sigreturn, SYS_rt_sigpending, SYS_rt_sigsuspend, SYS_rt_sigtimedwait, SYS_sigaltstack,
    SYS_umask, SYS_getcwd,
    // Clocks and timers, without setting the time.
    SYS_clock_gettime, SYS_clock_getres, SYS_gettimeofday, SYS_times, SYS_getitimer, SYS_setitimer,
    SYS_timer_create, SYS_timer_settime, SYS_timer_gettime, SYS_timer_getoverrun, SYS_timer_delete,
    // Questions that change nothing.
    SYS_getpid, SYS_getppid, SYS_gettid, SYS_getpgid, SYS_getsid, SYS_getuid, SYS_geteuid,
    SYS_getgid, SYS_getegid, SYS_getresuid, SYS_getresgid, SYS_getgroups, SYS_capget,
    SYS_getrlimit, SYS_getrusage, SYS_getpriority, SYS_ioprio_get, SYS_getcpu, SYS_uname,
    SYS_sysinfo, SYS_getrandom, SYS_sched_getaffinity, SYS_sched_getparam, SYS_sched_getscheduler,
    SYS_sched_getattr, SYS_sched_get_priority_max, SYS_sched_get_priority_min,
    SYS_sched_rr_get_interval,
    // Without capabilities these can only keep the identity or give something up.
    SYS_setuid, SYS_setgid, SYS_setreuid, SYS_setregid, SYS_setresuid, SYS_setresgid, SYS_setfsuid,
    SYS_setfsgid, SYS_setgroups, SYS_capset, SYS_landlock_create_ruleset, SYS_landlock_add_rule,
    SYS_landlock_restrict_self,
    // Sockets that are already connected.
    SYS_recvfrom, SYS_recvmsg, SYS_recvmmsg, SYS_shutdown, SYS_getsockname, SYS_getpeername,
    SYS_getsockopt,
];

#[cfg(target_arch = "x86_64")]
#[rustfmt::skip]
pub(super) const ON_THIS_PROCESSOR: &[c_long] = &[
    // Older forms of the same, which aarch64 never had.
    SYS_dup2, SYS_pipe, SYS_getdents, SYS_poll, SYS_select, SYS_pause, SYS_alarm, SYS_time,
    SYS_epoll_create, SYS_epoll_wait, SYS_eventfd, SYS_signalfd, SYS_getpgrp,
    // Thread-local storage.
    SYS_arch_prctl,
];

#[cfg(target_arch = "aarch64")]
pub(super) const ON_THIS_PROCESSOR: &[c_long] = &[];
