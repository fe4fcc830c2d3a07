//! The rules for each kind of room.

use libc::*;

use super::paths::{self, PathCall, Purpose};
use super::rule::Test::{AnyBit, Masked, OneOf};
use super::rule::Verdict::{Allow, Ask};
use super::rule::{Context, Rule};
use crate::boundary::{Room, Watch};

#[cfg(target_arch = "x86_64")]
const OF_WATCHES: &[c_long] = &[SYS_inotify_init1, SYS_inotify_rm_watch, SYS_inotify_init];
#[cfg(target_arch = "aarch64")]
const OF_WATCHES: &[c_long] = &[SYS_inotify_init1, SYS_inotify_rm_watch];

/// Whether the broker gives this room, or is to report that it was needed.
fn is_brokered(room: Room, context: Context) -> bool {
    context.broker && (context.room.has(room) || context.lacking.has(room))
}

/// Landlock does not see watches, so the broker adds each.
pub(super) fn watches(context: Context) -> Vec<Rule> {
    match is_brokered(Room::Watches, context) {
        true => vec![Rule::new(OF_WATCHES, Allow), Rule::new(&[paths::WATCH.number], Ask)],
        false => Vec::new(),
    }
}

/// Unix sockets, but for datagrams, which name their target as they send. The broker makes every
/// connection, and with no network namespace it also binds and listens.
pub(super) fn sockets(context: Context) -> Vec<Rule> {
    let is_given = context.room.has(Room::Sockets);
    let has_loopback = context.room.has(Room::Loopback);
    // With a loopback and without this room, the program connects by itself.
    if !is_brokered(Room::Sockets, context) || has_loopback && !is_given {
        return Vec::new();
    }
    let unix = |kind| {
        let socket = Rule::new(&[SYS_socket], Allow).when(OneOf(0, &[AF_UNIX]));
        socket.when(Masked(1, !(SOCK_NONBLOCK | SOCK_CLOEXEC), kind))
    };
    let mut rules = vec![unix(SOCK_STREAM), unix(SOCK_SEQPACKET)];
    if !has_loopback {
        rules.push(Rule::new(&[SYS_bind, SYS_listen], Ask));
    } else if context.watch == Some(Watch::Hints) {
        // The broker only explains a refusal, and these lengths are those of internet addresses.
        const INTERNET: &[c_int] = &[size_of::<sockaddr_in>() as _, size_of::<sockaddr_in6>() as _];
        rules.push(Rule::new(&[SYS_bind], Allow).when(OneOf(2, INTERNET)));
        rules.push(Rule::new(&[SYS_bind], Ask));
    }
    if is_given {
        rules.push(Rule::new(&[SYS_accept, SYS_accept4], Allow));
    }
    rules
}

/// These come before the general rules for sockets. The network namespace has no way out, and no
/// socket of the host's is ever put inside.
pub(super) fn loopback(context: Context) -> Vec<Rule> {
    if context.room.has(Room::Loopback) {
        let datagrams = Rule::new(&[SYS_socket], Allow)
            .when(OneOf(0, &[AF_INET, AF_INET6]))
            .when(Masked(1, !(SOCK_NONBLOCK | SOCK_CLOEXEC), SOCK_DGRAM))
            .when(OneOf(2, &[0, IPPROTO_UDP]));
        let option = |level, names| {
            Rule::new(&[SYS_setsockopt], Allow).when(OneOf(1, level)).when(OneOf(2, names))
        };
        vec![
            datagrams,
            // For the list of interfaces. Without a capability it changes nothing.
            Rule::new(&[SYS_socket], Allow)
                .when(OneOf(0, &[AF_NETLINK]))
                .when(OneOf(2, &[NETLINK_ROUTE])),
            Rule::new(&[SYS_bind, SYS_listen, SYS_accept, SYS_accept4], Allow),
            // Runtimes set these on their UDP sockets unasked.
            option(&[SOL_SOCKET], &[SO_BROADCAST]),
            option(&[IPPROTO_IP], &[IP_RECVERR, IP_PKTINFO, IP_TTL]),
            option(&[IPPROTO_IPV6], &[IPV6_RECVERR, IPV6_RECVPKTINFO, IPV6_UNICAST_HOPS]),
        ]
    } else if is_brokered(Room::Loopback, context) {
        vec![Rule::new(&[SYS_bind, SYS_listen], Ask)]
    } else {
        Vec::new()
    }
}

/// These come before the general rules for `ioctl`, which refuse what is not named here.
#[rustfmt::skip]
pub(super) fn ptys(context: Context) -> Vec<Rule> {
    // Only a master takes these, and no master is ever handed over.
    const OF_A_MASTER: &[c_int] =
        &[TIOCGPTN as _, TIOCSPTLCK as _, TIOCGPTPEER as _, TIOCPKT as _, TIOCSIG as _];
    // Without a capability these take no terminal from a session, and name no outside group.
    const JOB_CONTROL: &[c_int] = &[TIOCSCTTY as _, TIOCNOTTY as _, TIOCSPGRP as _];
    const RESIZE: &[c_int] = &[TIOCSWINSZ as _];
    let ioctl = |commands, verdict| Rule::new(&[SYS_ioctl], verdict).when(OneOf(1, commands));
    if !context.room.has(Room::Ptys) {
        return Vec::new();
    }
    let mut rules = vec![ioctl(OF_A_MASTER, Allow), ioctl(JOB_CONTROL, Allow)];
    // A new size signals the terminal's foreground group, which must not be an outside one.
    if context.has_only_own_terminals() {
        rules.push(ioctl(RESIZE, Allow));
    } else if context.broker {
        rules.push(ioctl(RESIZE, Ask));
    }
    rules
}

/// Puts to the broker the opens that it may have to make itself. This comes after the rules that
/// refuse an open.
pub(super) fn opens(call: &PathCall, context: Context) -> Vec<Rule> {
    let ask = || Rule::new(&[call.number], Ask);
    let for_ptys = context.room.has(Room::Ptys) && !context.has_only_own_terminals();
    match call.purpose {
        _ if !context.broker => Vec::new(),
        Purpose::Open(_) if for_ptys => vec![ask()],
        Purpose::Open(flags) => {
            let reads = ask().when(Masked(flags, O_WRONLY | O_RDWR, O_RDONLY));
            let writes = ask().when(AnyBit(flags, O_WRONLY | O_RDWR));
            let mut rules = Vec::from_iter(context.room.has(Room::Proc).then_some(reads));
            rules.extend(context.guards_private_files.then_some(writes));
            rules
        }
        Purpose::Write if context.guards_private_files && call.name == paths::CREAT => vec![ask()],
        Purpose::Write | Purpose::Execute | Purpose::Inspect | Purpose::Alter(_) => Vec::new(),
    }
}
