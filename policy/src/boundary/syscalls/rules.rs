//! The rules of the filter. They close what Landlock leaves open, one group for each class.

use libc::*;

use super::paths::{self, Change, PathCall, Purpose};
use super::rule::Test::{AnyBit, Masked, Null, OneOf};
use super::rule::Verdict::{Allow, Ask, Pretend, Refuse};
use super::rule::{Context, Rule, Verdict};
use super::{allowed, room};
use crate::boundary::Watch;

const SET_ID: c_int = (S_ISUID | S_ISGID) as c_int;
/// The first Landlock ABIs that guard truncation, and signals.
const TRUNCATE_ABI: u32 = 3;
const SIGNAL_ABI: u32 = 6;

/// The allowed calls that make a process or a thread.
#[cfg(target_arch = "x86_64")]
pub(super) const FORKS: &[c_long] = &[SYS_clone, SYS_fork, SYS_vfork];
#[cfg(target_arch = "aarch64")]
pub(super) const FORKS: &[c_long] = &[SYS_clone];

/// The calls that take a new file's mode and no `O_` flags, with the index of that mode.
#[cfg(target_arch = "x86_64")]
const MAKERS: &[(c_long, u8)] = &[(SYS_mknodat, 2), (SYS_mknod, 1), (SYS_creat, 1)];
#[cfg(target_arch = "aarch64")]
const MAKERS: &[(c_long, u8)] = &[(SYS_mknodat, 2)];

/// Every rule, in order.
pub(super) fn rules(context: Context) -> Vec<Rule> {
    let mut rules = vec![allow(allowed::EVERYWHERE), allow(allowed::ON_THIS_PROCESSOR)];
    rules.extend(processes(context));
    rules.extend(MAKERS.iter().map(|&(call, mode)| refuse(&[call]).when(AnyBit(mode, SET_ID))));
    rules.extend(paths::all().flat_map(|call| file(call, context)));
    rules.extend(attributes());
    rules.extend(reservations());
    rules.extend(room::ptys(context));
    rules.extend(descriptors());
    rules.extend(room::watches(context));
    rules.extend(room::sockets(context));
    rules.extend(room::loopback(context));
    rules.extend(sockets(context));
    rules.extend(socket_options());
    rules.extend(signals(context));
    rules.extend(limits());
    rules.extend(privileges());
    rules
}

fn allow(calls: &[c_long]) -> Rule {
    Rule::new(calls, Allow)
}

fn refuse(calls: &[c_long]) -> Rule {
    Rule::new(calls, Refuse(EPERM))
}

fn ask_or(context: Context, otherwise: Verdict) -> Verdict {
    if context.broker { Ask } else { otherwise }
}

fn file(call: &PathCall, context: Context) -> Vec<Rule> {
    let this = &[call.number];
    let traced =
        Rule::new(this, if context.watch.is_some() { ask_or(context, Allow) } else { Allow });
    let examined = match context.watch {
        // A filter cannot tell the agent from its tools, and most of an agent's calls only examine.
        Some(Watch::Tools) => allow(this),
        Some(Watch::Hints) if call.number != SYS_statx => allow(this),
        Some(Watch::Everyone | Watch::Refusals | Watch::Hints) | None => traced.clone(),
    };
    match call.purpose {
        Purpose::Open(flags) => {
            let denied = || Rule::new(this, Refuse(EACCES));
            let creates = AnyBit(flags, O_CREAT | O_TMPFILE & !O_DIRECTORY);
            let mut rules = vec![
                // Access mode 3 asks for neither reading nor writing, so Landlock checks neither.
                denied().when(Masked(flags, 3, 3)),
                // This empties a file that may only be read, which older ABIs do not notice.
                denied().when(Masked(flags, 3 | O_TRUNC, O_RDONLY | O_TRUNC)),
                // A set-id file would hand this user's rights to anyone who runs it.
                refuse(this).when(creates).when(AnyBit(flags + 1, SET_ID)),
                examined.when(AnyBit(flags, O_PATH)),
            ];
            rules.extend(room::opens(call, context));
            rules.push(traced);
            rules
        }
        Purpose::Inspect => match call.flags {
            // This is how C libraries spell `fstat`, which is frequent and names no path.
            Some(flags) => vec![allow(this).when(AnyBit(flags, AT_EMPTY_PATH)), examined],
            None => vec![examined],
        },
        Purpose::Write => room::opens(call, context).into_iter().chain([traced]).collect(),
        Purpose::Execute => vec![traced],
        Purpose::Alter(Change::Length(_)) if context.landlock_abi >= TRUNCATE_ABI => vec![traced],
        Purpose::Alter(_) if context.broker => vec![Rule::new(this, Ask)],
        // Read-only mounts guard whatever the namespace shows, and only that.
        Purpose::Alter(change) if context.namespaces && !context.holds_outside_file => match change
        {
            Change::Mode(mode) => vec![refuse(this).when(AnyBit(mode, SET_ID)), allow(this)],
            Change::Owner(_) | Change::Times(_) | Change::Length(_) => vec![allow(this)],
        },
        Purpose::Alter(_) => vec![refuse(this)],
    }
}

/// Landlock guards no extended attribute. Programs are quiet about a file system that has none.
#[rustfmt::skip]
fn attributes() -> [Rule; 1] {
    [Rule::new(&[
        SYS_getxattr, SYS_lgetxattr, SYS_fgetxattr, SYS_listxattr, SYS_llistxattr, SYS_flistxattr,
        SYS_setxattr, SYS_lsetxattr, SYS_fsetxattr, SYS_removexattr, SYS_lremovexattr,
        SYS_fremovexattr,
    ], Refuse(EOPNOTSUPP))]
}

/// The limit on a file's length binds only the plain mode. Others take disk space past the end of
/// the file, or push its end out. Programs do without them where a file system has none.
fn reservations() -> [Rule; 2] {
    [
        allow(&[SYS_fallocate]).when(OneOf(1, &[0, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE])),
        Rule::new(&[SYS_fallocate], Refuse(EOPNOTSUPP)),
    ]
}

/// Other commands change files through read-only descriptors, or signal a descriptor's owner.
#[rustfmt::skip]
fn descriptors() -> [Rule; 6] {
    const IOCTLS: &[c_int] = &[
        FIONREAD as _, FIONBIO as _, FIOCLEX as _, FIONCLEX as _,
        // A terminal that was handed over: its modes, size and queues.
        TCGETS as _, TCSETS as _, TCSETSW as _, TCSETSF as _,
        TCGETS2 as _, TCSETS2 as _, TCSETSW2 as _, TCSETSF2 as _,
        TIOCGWINSZ as _, TIOCGPGRP as _, TIOCGSID as _, TIOCOUTQ as _, TCFLSH as _, TCSBRK as _,
    ];
    const FCNTLS: &[c_int] = &[
        F_DUPFD, F_DUPFD_CLOEXEC, F_GETFD, F_SETFD, F_GETFL, F_SETFL,
        F_GETLK, F_SETLK, F_SETLKW, F_OFD_GETLK, F_OFD_SETLK, F_OFD_SETLKW,
        F_GETPIPE_SZ, F_SETPIPE_SZ, F_GET_SEALS, F_ADD_SEALS,
    ];
    [
        allow(&[SYS_ioctl]).when(OneOf(1, IOCTLS)),
        refuse(&[SYS_ioctl]).when(OneOf(1, &[TIOCSTI as _, TIOCLINUX as _, TIOCSWINSZ as _])),
        Rule::new(&[SYS_ioctl], Refuse(ENOTTY)),
        // On a terminal this sends SIGIO to the foreground group, which is outside.
        refuse(&[SYS_fcntl]).when(OneOf(1, &[F_SETFL])).when(AnyBit(2, O_ASYNC)),
        allow(&[SYS_fcntl]).when(OneOf(1, FCNTLS)),
        Rule::new(&[SYS_fcntl], Refuse(EINVAL)),
    ]
}

/// Plain TCP and connected pairs only: any other socket can send without `connect`.
fn sockets(context: Context) -> Vec<Rule> {
    let internet = OneOf(0, &[AF_INET, AF_INET6]);
    let kind = |kind| Masked(1, !(SOCK_NONBLOCK | SOCK_CLOEXEC), kind);
    let pair = || allow(&[SYS_socketpair]).when(OneOf(0, &[AF_UNIX]));
    let denied = Refuse(EACCES);
    // In a network namespace, the only thing to connect to is the gateway's relay.
    let connect = ask_or(context, if context.namespaces { Allow } else { denied });
    vec![
        allow(&[SYS_socket])
            .when(internet)
            .when(kind(SOCK_STREAM))
            .when(OneOf(2, &[0, IPPROTO_TCP])),
        // The broker refuses these too, and reports them: they are how a name is looked up.
        Rule::new(&[SYS_socket], ask_or(context, denied)).when(internet),
        pair().when(kind(SOCK_STREAM)),
        pair().when(kind(SOCK_SEQPACKET)),
        Rule::new(&[SYS_connect], connect),
        // TCP Fast Open connects as it sends.
        Rule::new(&[SYS_sendto, SYS_sendmmsg], denied).when(AnyBit(3, MSG_FASTOPEN)),
        Rule::new(&[SYS_sendmsg], denied).when(AnyBit(2, MSG_FASTOPEN)),
        allow(&[SYS_sendto, SYS_sendmsg, SYS_sendmmsg]),
        // `listen` binds a port by itself, and Landlock does not see that.
        Rule::new(&[SYS_socket, SYS_socketpair, SYS_bind, SYS_listen], denied),
        Rule::new(&[SYS_accept, SYS_accept4], denied),
    ]
}

/// Other options send packets (joining a multicast group), reroute them, or load kernel modules.
#[rustfmt::skip]
fn socket_options() -> [Rule; 5] {
    let set = |level, names| allow(&[SYS_setsockopt]).when(OneOf(1, level)).when(OneOf(2, names));
    [
        set(&[SOL_SOCKET], &[
            SO_KEEPALIVE, SO_LINGER, SO_REUSEADDR, SO_REUSEPORT, SO_OOBINLINE, SO_PASSCRED,
            SO_SNDBUF, SO_RCVBUF, SO_RCVLOWAT, SO_SNDTIMEO, SO_RCVTIMEO,
        ]),
        set(&[IPPROTO_TCP], &[
            TCP_NODELAY, TCP_CORK, TCP_QUICKACK, TCP_MAXSEG, TCP_SYNCNT, TCP_NOTSENT_LOWAT,
            TCP_KEEPIDLE, TCP_KEEPINTVL, TCP_KEEPCNT, TCP_USER_TIMEOUT,
        ]),
        set(&[IPPROTO_IP], &[IP_TOS]),
        set(&[IPPROTO_IPV6], &[IPV6_V6ONLY, IPV6_TCLASS]),
        Rule::new(&[SYS_setsockopt], Refuse(ENOPROTOOPT)),
    ]
}

/// No fork waits for the broker: a child's exit would interrupt the wait, and a shell would then
/// fail at random. `clone3` is unknown, since its flags lie behind a pointer.
#[rustfmt::skip]
fn processes(context: Context) -> [Rule; 3] {
    let namespaces = CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWNET | CLONE_NEWIPC
        | CLONE_NEWUTS | CLONE_NEWCGROUP;
    // With no PID namespace the tree is ended a group at a time, so the keeper must know them all.
    // A group can be joined only within a session, and the launcher starts a new one.
    let regroup = if context.namespaces { Allow } else { ask_or(context, Allow) };
    [
        // `CLONE_PARENT` would let the program give the keeper a child that it never counted on.
        refuse(&[SYS_clone]).when(AnyBit(0, namespaces | CLONE_PARENT)),
        allow(FORKS),
        Rule::new(&[SYS_setsid, SYS_setpgid], regroup),
    ]
}

fn signals(context: Context) -> Vec<Rule> {
    let by_number = &[SYS_kill, SYS_tkill, SYS_tgkill, SYS_rt_sigqueueinfo, SYS_rt_tgsigqueueinfo];
    let mut rules = vec![
        refuse(&[SYS_kill]).when(OneOf(0, &[-1])),
        // The caller's own group lies within a session that began inside.
        allow(&[SYS_kill]).when(OneOf(0, &[0])),
    ];
    if context.landlock_abi >= SIGNAL_ABI || context.namespaces {
        rules.extend([allow(by_number), allow(&[SYS_pidfd_send_signal])]);
    } else {
        // Not `pidfd_send_signal`: a second thread could swap the descriptor after the check.
        rules.push(Rule::new(by_number, ask_or(context, Refuse(EPERM))));
    }
    rules
}

/// Limits and priorities can be set on any process of the same user; only "myself" is allowed.
fn limits() -> Vec<Rule> {
    const IOPRIO_WHO_PROCESS: c_int = 1;
    let myself = OneOf(0, &[0]);
    let scheduling =
        &[SYS_sched_setaffinity, SYS_sched_setparam, SYS_sched_setscheduler, SYS_sched_setattr];
    let mut rules = vec![allow(&[SYS_prlimit64]).when(myself).when(Null(2))];
    for (call, resource) in [(SYS_setrlimit, 0), (SYS_prlimit64, 1)] {
        // This unused limit marks the confined processes.
        rules.push(refuse(&[call]).when(OneOf(resource, &[RLIMIT_LOCKS as _])));
        // Core dumps are off by a value that must not be lowered, and programs insist on trying.
        rules.push(Rule::new(&[call], Pretend).when(OneOf(resource, &[RLIMIT_CORE as _])));
    }
    rules.extend([
        allow(&[SYS_setrlimit]),
        allow(&[SYS_prlimit64]).when(myself),
        allow(scheduling).when(myself),
        allow(&[SYS_setpriority]).when(OneOf(0, &[PRIO_PROCESS as _])).when(OneOf(1, &[0])),
        allow(&[SYS_ioprio_set]).when(OneOf(0, &[IOPRIO_WHO_PROCESS])).when(OneOf(1, &[0])),
        refuse(scheduling),
        refuse(&[SYS_prlimit64, SYS_setpriority, SYS_ioprio_set]),
    ]);
    rules
}

#[rustfmt::skip]
fn privileges() -> [Rule; 8] {
    const OWN_STATE: &[c_int] = &[
        PR_SET_NAME, PR_GET_NAME, PR_SET_PDEATHSIG, PR_GET_PDEATHSIG, PR_GET_DUMPABLE, PR_SET_VMA,
        PR_SET_NO_NEW_PRIVS, PR_GET_NO_NEW_PRIVS, PR_SET_SECCOMP, PR_GET_SECCOMP,
        PR_CAPBSET_READ, PR_CAP_AMBIENT, PR_GET_KEEPCAPS, PR_GET_SECUREBITS,
        PR_SET_CHILD_SUBREAPER, PR_GET_CHILD_SUBREAPER, PR_SET_TIMERSLACK, PR_GET_TIMERSLACK,
        PR_SET_THP_DISABLE, PR_GET_THP_DISABLE,
        // aarch64's vector lengths (SVE, SME) and address tags, which `libc` names only there.
        50, 51, 63, 64, 55, 56,
    ];
    [
        allow(&[SYS_prctl]).when(OneOf(0, OWN_STATE)),
        // The broker cannot read a process that is not dumpable.
        Rule::new(&[SYS_prctl], Pretend).when(OneOf(0, &[PR_SET_DUMPABLE])),
        Rule::new(&[SYS_prctl], Refuse(EINVAL)),
        // Were the keeper to die, a listener of the program's own would take the broker's place.
        refuse(&[SYS_seccomp]).when(AnyBit(1, SECCOMP_FILTER_FLAG_NEW_LISTENER as _)),
        allow(&[SYS_seccomp]),
        // Asking for the personality, and setting the plain one.
        allow(&[SYS_personality]).when(OneOf(0, &[-1, 0])),
        // Refusing these by name changes only the message that a user sees.
        refuse(&[SYS_ptrace, SYS_process_vm_readv, SYS_process_vm_writev, SYS_pidfd_getfd]),
        refuse(&[SYS_unshare, SYS_setns, SYS_mount, SYS_umount2, SYS_chroot, SYS_personality]),
    ]
}
