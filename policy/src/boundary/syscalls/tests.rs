//! No expected value here comes from the code under test: each is a literal, or `seccompiler`'s.

use libc::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use seccompiler::SeccompCmpArgLen::{Dword, Qword};
use seccompiler::SeccompCmpOp::{Eq, MaskedEq};
use seccompiler::{BpfProgram, SeccompAction, SeccompCondition, SeccompFilter, SeccompRule};

use super::rule::Verdict::{self, Allow, Ask, Pretend, Refuse};
use super::rule::{Rule, Test};
use super::rules::rules;
use super::{Context, backstop, table};
use crate::boundary::{Room, Rooms, Watch};

/// `AUDIT_ARCH_X86_64` and `AUDIT_ARCH_AARCH64`, from `linux/audit.h`.
const NATIVE: u32 = if cfg!(target_arch = "x86_64") { 0xc000_003e } else { 0xc000_00b7 };
const UNKNOWN: Verdict = Refuse(ENOSYS);

/// What a filter returns for a verdict, from `linux/seccomp.h`.
fn action(verdict: Verdict) -> u32 {
    match verdict {
        Allow => 0x7fff_0000,
        Ask => 0x7fc0_0000,
        Pretend => 0x0005_0000,
        Refuse(errno) => 0x0005_0000 + errno as u32,
    }
}

/// The oldest host that is supported, with no namespaces.
const OLD: Context = Context {
    landlock_abi: 2,
    namespaces: false,
    broker: true,
    watch: None,
    holds_outside_file: false,
    room: Rooms::NONE,
    lacking: Rooms::NONE,
    holds_terminal: false,
    guards_private_files: false,
};
const NEW: Context = Context { landlock_abi: 6, ..OLD };
const NO_BROKER: Context = Context { broker: false, namespaces: true, ..NEW };

/// Runs a program as the kernel would.
fn run(code: &[sock_filter], arch: u32, call: c_long, arguments: [u64; 6]) -> u32 {
    let halves = arguments.into_iter().flat_map(|it| [it as u32, (it >> 32) as u32]);
    let data: Vec<u32> = [call as u32, arch, 0, 0].into_iter().chain(halves).collect();
    let (mut next, mut value) = (0, 0);
    loop {
        let sock_filter { code, jt, jf, k } = code[next];
        let skip = |test| usize::from(if test { jt } else { jf });
        next += 1;
        match u32::from(code) {
            BPF_RET => return k,
            it if it == BPF_LD | BPF_W | BPF_ABS => value = data[k as usize / 4],
            it if it == BPF_ALU | BPF_AND => value &= k,
            it if it == BPF_JMP | BPF_JA => next += k as usize,
            it if it == BPF_JMP | BPF_JEQ => next += skip(value == k),
            it if it == BPF_JMP | BPF_JGE => next += skip(value >= k),
            it if it == BPF_JMP | BPF_JSET => next += skip(value & k != 0),
            other => panic!("unknown instruction {other:#x}"),
        }
    }
}

/// Whether the arguments pass a test, by the program that `seccompiler` makes of it.
fn passes(test: Test, arguments: [u64; 6]) -> bool {
    let wide = |value: c_int| u64::from(value as u32);
    let any_of: Vec<_> = match test {
        Test::OneOf(index, values) => {
            values.iter().map(|it| (index, Dword, Eq, wide(*it))).collect()
        }
        Test::AnyBit(index, bits) => {
            let each = (0..32).map(|place| 1 << place).filter(|bit| wide(bits) & bit != 0);
            each.map(|bit| (index, Dword, MaskedEq(bit), bit)).collect()
        }
        Test::Masked(index, mask, value) => vec![(index, Dword, MaskedEq(wide(mask)), wide(value))],
        Test::Null(index) => vec![(index, Qword, Eq, 0)],
    };
    let mut rules = Vec::new();
    for (index, width, how, value) in any_of {
        let condition = SeccompCondition::new(index, width, how, value).unwrap();
        rules.push(SeccompRule::new(vec![condition]).unwrap());
    }
    let processor = std::env::consts::ARCH.try_into().unwrap();
    let filter = SeccompFilter::new(
        [(0, rules)].into(),
        SeccompAction::Trap,
        SeccompAction::Allow,
        processor,
    );
    let program = BpfProgram::try_from(filter.unwrap()).unwrap();
    let code: Vec<_> = program
        .iter()
        .map(|it| sock_filter { code: it.code, jt: it.jt, jf: it.jf, k: it.k })
        .collect();
    run(&code, NATIVE, 0, arguments) == SECCOMP_RET_ALLOW
}

/// The verdict of the first rule that applies.
fn read(rules: &[Rule], call: c_long, arguments: [u64; 6]) -> Verdict {
    let mut naming = rules.iter().filter(|rule| rule.calls.contains(&call));
    let first = naming.find(|rule| rule.tests.iter().all(|test| passes(*test, arguments)));
    first.map_or(UNKNOWN, |rule| rule.verdict)
}

/// Arguments that pass all of a rule's tests, where the others are `noise`.
fn meeting(rule: &Rule, mut noise: [u64; 6], choice: usize) -> [u64; 6] {
    for test in &rule.tests {
        let (index, mask, value) = match *test {
            Test::OneOf(index, values) => (index, -1, values[choice % values.len()]),
            Test::AnyBit(index, bits) => (index, bits, bits),
            Test::Masked(index, mask, value) => (index, mask, value),
            Test::Null(index) => (index, -1, 0),
        };
        let argument = &mut noise[usize::from(index)];
        *argument = *argument & !u64::from(mask as u32) | u64::from(value as u32);
    }
    noise
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn the_table_decides_as_seccompiler_does_and_the_backstop_takes_nothing_from_it(
        landlock_abi in 0..8u32,
        [namespaces, broker, holds_outside_file] in any::<[bool; 3]>(),
        [holds_terminal, guards_private_files] in any::<[bool; 2]>(),
        rooms in prop::array::uniform2(prop::sample::subsequence(Room::ALL, 0..=Room::ALL.len())),
        watch in prop::option::of(prop::sample::select(&[Watch::Tools, Watch::Everyone, Watch::Hints])),
        noise in prop::array::uniform6(prop_oneof![0..4u64, Just(1 << 32), any::<u64>()]),
        choice in any::<usize>(),
    ) {
        let [room, lacking] = rooms.map(Rooms::from_iter);
        let context = Context {
            landlock_abi, namespaces, broker, watch, holds_outside_file, room, lacking,
            holds_terminal, guards_private_files,
        };
        let (rules, code, backstop) = (rules(context), table(context), backstop().unwrap());
        let aimed = rules.iter().map(|rule| (rule.calls[0], meeting(rule, noise, choice)));
        for (call, arguments) in aimed.chain((0..600).map(|call| (call, noise))) {
            let expected = read(&rules, call, arguments);
            prop_assert_eq!(run(&code, NATIVE, call, arguments), action(expected), "call {}", call);
            let is_barred = run(&backstop, NATIVE, call, arguments) != action(Allow);
            prop_assert!(!is_barred || matches!(expected, Refuse(_)), "call {}", call);
        }
    }
}

#[track_caller]
fn check(context: Context, call: c_long, given: &[c_int], expected: Verdict) {
    let mut arguments = [0; 6];
    arguments.iter_mut().zip(given).for_each(|(slot, value)| *slot = u64::from(*value as u32));
    assert_eq!(run(&table(context), NATIVE, call, arguments), action(expected));
}

/// The same call is allowed with one set of arguments and refused with the other.
#[track_caller]
fn both_ways(call: c_long, allowed: &[c_int], refused: &[c_int], errno: c_int) {
    for context in [OLD, NEW] {
        check(context, call, allowed, Allow);
        check(context, call, refused, Refuse(errno));
    }
}

#[test]
fn files_cannot_be_changed_by_the_way_they_are_opened() {
    both_ways(SYS_openat, &[0, 0, O_WRONLY | O_TRUNC], &[0, 0, O_RDONLY | O_TRUNC], EACCES);
    both_ways(SYS_openat, &[0, 0, O_RDWR], &[0, 0, 3], EACCES);
    both_ways(SYS_openat, &[0, 0, O_CREAT, 0o755], &[0, 0, O_CREAT, 0o4755], EPERM);
    both_ways(SYS_openat, &[0, 0, O_DIRECTORY, 0o2755], &[0, 0, O_TMPFILE, 0o2755], EPERM);
    both_ways(SYS_mknodat, &[0, 0, 0o644], &[0, 0, 0o4644], EPERM);
}

#[test]
fn no_space_is_reserved_past_the_limit_on_a_files_length() {
    for mode in [FALLOC_FL_KEEP_SIZE, FALLOC_FL_INSERT_RANGE, FALLOC_FL_ZERO_RANGE] {
        both_ways(SYS_fallocate, &[0, 0], &[0, mode], EOPNOTSUPP);
    }
}

#[test]
fn only_listed_commands_reach_a_descriptor() {
    both_ways(SYS_ioctl, &[0, TCGETS as _], &[0, TIOCSTI as _], EPERM);
    both_ways(SYS_ioctl, &[0, FIONREAD as _], &[0, FS_IOC_SETFLAGS as _], ENOTTY);
    both_ways(SYS_fcntl, &[0, F_SETFL, O_NONBLOCK], &[0, F_SETFL, O_ASYNC], EPERM);
    both_ways(SYS_fcntl, &[0, F_SETLK], &[0, F_SETOWN], EINVAL);
    both_ways(SYS_fcntl, &[0, F_GETFL], &[0, F_SETLEASE], EINVAL);
}

#[test]
fn only_plain_tcp_and_connected_pairs_exist() {
    both_ways(SYS_socket, &[AF_INET, SOCK_STREAM | SOCK_CLOEXEC], &[AF_UNIX, SOCK_STREAM], EACCES);
    both_ways(SYS_socket, &[AF_INET6, SOCK_STREAM], &[AF_VSOCK, SOCK_STREAM], EACCES);
    both_ways(SYS_socketpair, &[AF_UNIX, SOCK_STREAM], &[AF_UNIX, SOCK_DGRAM], EACCES);
    both_ways(SYS_socketpair, &[AF_UNIX, SOCK_SEQPACKET], &[AF_UNIX, SOCK_RAW], EACCES);
    both_ways(SYS_sendto, &[0, 0, 0, MSG_NOSIGNAL], &[0, 0, 0, MSG_FASTOPEN], EACCES);
    both_ways(SYS_sendmsg, &[0, 0, MSG_NOSIGNAL], &[0, 0, MSG_FASTOPEN], EACCES);
    both_ways(SYS_sendmmsg, &[0, 0, 0, MSG_NOSIGNAL], &[0, 0, 0, MSG_FASTOPEN], EACCES);
    let (tos, join) = ([0, IPPROTO_IP, IP_TOS], [0, IPPROTO_IP, MCAST_JOIN_GROUP]);
    both_ways(SYS_setsockopt, &tos, &join, ENOPROTOOPT);
    check(NO_BROKER, SYS_socket, &[AF_INET, SOCK_DGRAM], Refuse(EACCES));
    check(NO_BROKER, SYS_socket, &[AF_INET, SOCK_STREAM, IPPROTO_MPTCP], Refuse(EACCES));
}

#[test]
fn a_program_connects_by_itself_only_inside_a_network_namespace() {
    check(NEW, SYS_connect, &[], Ask);
    check(NO_BROKER, SYS_connect, &[], Allow);
    check(Context { namespaces: false, ..NO_BROKER }, SYS_connect, &[], Refuse(EACCES));
}

#[test]
fn calls_that_name_a_process_may_name_only_the_caller() {
    both_ways(SYS_prlimit64, &[0, 0, 1], &[7, 0, 1], EPERM);
    both_ways(SYS_sched_setaffinity, &[0], &[7], EPERM);
    both_ways(SYS_setpriority, &[PRIO_PROCESS as _, 0], &[PRIO_USER as _, 0], EPERM);
    both_ways(SYS_ioprio_set, &[1, 0], &[1, 7], EPERM);
    both_ways(SYS_kill, &[0], &[-1], EPERM);
}

#[test]
fn the_mark_and_the_core_limit_cannot_be_changed() {
    let (locks, core) = (RLIMIT_LOCKS as c_int, RLIMIT_CORE as c_int);
    both_ways(SYS_prlimit64, &[0, locks, 0], &[0, locks, 1], EPERM);
    both_ways(SYS_setrlimit, &[RLIMIT_NOFILE as _], &[locks], EPERM);
    check(NEW, SYS_prlimit64, &[0, core, 1], Pretend);
    // A pointer whose low half is zero is still a pointer.
    let arguments = [0, locks as u64, 1 << 32, 0, 0, 0];
    assert_eq!(run(&table(NEW), NATIVE, SYS_prlimit64, arguments), action(Refuse(EPERM)));
}

#[test]
fn the_broker_cannot_be_blinded_or_replaced() {
    check(NEW, SYS_prctl, &[PR_SET_DUMPABLE, 0], Pretend);
    both_ways(SYS_prctl, &[PR_SET_NAME], &[PR_SET_PTRACER], EINVAL);
    both_ways(SYS_seccomp, &[1, 0], &[1, SECCOMP_FILTER_FLAG_NEW_LISTENER as _], EPERM);
}

#[test]
fn the_broker_covers_for_an_old_landlock() {
    for call in [SYS_truncate, SYS_kill, SYS_tgkill] {
        check(OLD, call, &[7], Ask);
        check(NEW, call, &[7], Allow);
    }
    check(OLD, SYS_pidfd_send_signal, &[], UNKNOWN);
}

#[test]
fn metadata_is_left_to_mounts_only_where_they_cover_everything() {
    check(NEW, SYS_fchmod, &[0, 0o644], Ask);
    check(NO_BROKER, SYS_fchmod, &[0, 0o644], Allow);
    check(NO_BROKER, SYS_fchmod, &[0, 0o4755], Refuse(EPERM));
    check(Context { holds_outside_file: true, ..NO_BROKER }, SYS_fchmod, &[], Refuse(EPERM));
}

#[test]
fn a_trace_lets_nothing_more_through() {
    let traced = Context { watch: Some(Watch::Everyone), ..NEW };
    check(traced, SYS_openat, &[0, 0, O_RDONLY], Ask);
    check(traced, SYS_openat, &[0, 0, O_RDONLY | O_TRUNC], Refuse(EACCES));
}

#[test]
fn a_trace_of_tools_leaves_out_only_what_examines() {
    for (watch, examined) in [(Watch::Tools, Allow), (Watch::Everyone, Ask)] {
        let traced = Context { watch: Some(watch), ..NEW };
        check(traced, SYS_statx, &[0], examined);
        check(traced, SYS_readlinkat, &[0], examined);
        check(traced, SYS_openat, &[0, 0, O_PATH], examined);
        check(traced, SYS_openat, &[0, 0, O_DIRECTORY], Ask);
        check(traced, SYS_execve, &[0], Ask);
        check(traced, SYS_unlinkat, &[0], Ask);
    }
}

#[test]
fn with_no_pid_namespace_the_keeper_hears_of_every_new_group() {
    for call in [SYS_setsid, SYS_setpgid] {
        check(NEW, call, &[], Ask);
        check(Context { namespaces: true, ..NEW }, call, &[], Allow);
    }
}

#[test]
fn a_unix_socket_exists_only_where_the_broker_makes_every_connection() {
    let (sockets, loopback) = (Rooms::NONE.with(Room::Sockets), Rooms::NONE.with(Room::Loopback));
    let given = Context { room: sockets, ..NEW };
    check(given, SYS_socket, &[AF_UNIX, SOCK_STREAM], Allow);
    check(given, SYS_socket, &[AF_UNIX, SOCK_DGRAM], Refuse(EACCES));
    check(given, SYS_listen, &[], Ask);
    let withheld = Context { room: loopback, lacking: sockets, namespaces: true, ..NEW };
    check(withheld, SYS_socket, &[AF_UNIX, SOCK_STREAM], Refuse(EACCES));
}

#[test]
fn namespaces_and_unlisted_calls_are_refused() {
    check(NEW, SYS_clone, &[SIGCHLD], Allow);
    check(NEW, SYS_clone, &[SIGCHLD | CLONE_NEWUSER], Refuse(EPERM));
    let unlisted = [SYS_clone3, SYS_openat2, SYS_io_uring_setup, SYS_bpf, SYS_keyctl, SYS_shmget];
    let x32_read = 0x4000_0000;
    for call in unlisted.into_iter().chain([SYS_open_by_handle_at, SYS_inotify_init1, x32_read, -1])
    {
        check(NEW, call, &[], UNKNOWN);
    }
}

#[test]
fn another_calling_convention_ends_the_process() {
    let i386 = 0x4000_0003;
    for code in [table(NEW), backstop().unwrap()] {
        assert_eq!(run(&code, i386, SYS_read, [0; 6]), SECCOMP_RET_KILL_PROCESS);
    }
}

#[test]
fn the_backstop_is_not_dodged_by_an_x32_number_or_by_high_bits() {
    let code = backstop().unwrap();
    let answer = |call, arguments| run(&code, NATIVE, call, arguments);
    let x32_ptrace = 0x4000_0209;
    assert_eq!(answer(x32_ptrace, [0; 6]), action(Refuse(EACCES)));
    let (typing, asking) = (0x1_0000_5412, 0x1_0000_5401);
    assert_eq!(answer(SYS_ioctl, [0, typing, 0, 0, 0, 0]), action(Refuse(EACCES)));
    assert_eq!(answer(SYS_ioctl, [0, asking, 0, 0, 0, 0]), action(Allow));
}
