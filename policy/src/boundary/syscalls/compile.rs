//! Turns the rules into one seccomp program.
//!
//! `seccompiler` gives a program a single action, so these rules would need seven programs, each
//! a linear search that the kernel compiles at every launch. This makes one binary search.

use std::collections::BTreeMap;
use std::mem::offset_of;

use libc::*;

use super::rule::{Rule, Test, UNKNOWN, Verdict};

/// `AUDIT_ARCH_*`: the ELF machine, marked 64-bit and little-endian.
const NATIVE: u32 =
    0xc000_0000 | if cfg!(target_arch = "x86_64") { EM_X86_64 } else { EM_AARCH64 } as u32;

type Code = Vec<sock_filter>;

/// The program that decides as the rules do, and kills a process that uses another calling
/// convention, whose numbers mean other calls. x32 is not one: its numbers are merely unknown.
pub(super) fn compile(rules: &[Rule]) -> Vec<sock_filter> {
    let mut code = vec![
        load(offset_of!(seccomp_data, arch)),
        branch(BPF_JEQ, NATIVE, 1, 0),
        statement(BPF_RET, SECCOMP_RET_KILL_PROCESS),
        load(offset_of!(seccomp_data, nr)),
    ];
    code.extend(search(&spans(rules)));
    code
}

/// Splits all call numbers into runs with the same code, each given by its first number.
fn spans(rules: &[Rule]) -> Vec<(u32, Code)> {
    let mut by_call = BTreeMap::<u32, Vec<&Rule>>::from([(0, Vec::new())]);
    for rule in rules {
        for &call in &rule.calls {
            by_call.entry(call as u32).or_default().push(rule);
            by_call.entry(call as u32 + 1).or_default();
        }
    }
    let mut spans: Vec<_> = by_call.iter().map(|(&call, rules)| (call, decide(rules))).collect();
    let fields = |one: &sock_filter| (one.code, one.jt, one.jf, one.k);
    spans.dedup_by(|(_, next), (_, last)| next.iter().map(fields).eq(last.iter().map(fields)));
    spans
}

fn search(spans: &[(u32, Code)]) -> Code {
    if let [(_, code)] = spans {
        return code.clone();
    }
    let (low, high) = spans.split_at(spans.len() / 2);
    let (pivot, low) = (high[0].0, search(low));
    let head = if low.len() <= u8::MAX.into() {
        vec![branch(BPF_JGE, pivot, low.len(), 0)]
    } else {
        vec![branch(BPF_JGE, pivot, 0, 1), statement(BPF_JMP | BPF_JA, low.len() as u32)]
    };
    [head, low, search(high)].concat()
}

/// The code for one call: its rules in turn, up to the first that has no test.
fn decide(rules: &[&Rule]) -> Code {
    let mut code = Vec::new();
    for rule in rules {
        let tested = |rest: Code, test: &Test| [check(*test, rest.len()), rest].concat();
        code.extend(rule.tests.iter().rev().fold(vec![answer(rule.verdict)], tested));
        if rule.tests.is_empty() {
            return code;
        }
    }
    code.push(answer(UNKNOWN));
    code
}

/// Code that goes on if the test passes, and skips the `rest` of the rule if not.
fn check(test: Test, rest: usize) -> Code {
    let low = |index: u8| offset_of!(seccomp_data, args) + 8 * usize::from(index);
    match test {
        Test::OneOf(index, values) => {
            let compare = |(left, &value): (usize, &c_int)| {
                branch(BPF_JEQ, value as u32, left, if left == 0 { rest } else { 0 })
            };
            let comparisons = values.iter().enumerate().rev().map(compare);
            [load(low(index))].into_iter().chain(comparisons).collect()
        }
        Test::AnyBit(index, bits) => vec![load(low(index)), branch(BPF_JSET, bits as u32, 0, rest)],
        Test::Masked(index, mask, value) => vec![
            load(low(index)),
            statement(BPF_ALU | BPF_AND, mask as u32),
            branch(BPF_JEQ, value as u32, 0, rest),
        ],
        Test::Null(index) => vec![
            load(low(index)),
            branch(BPF_JEQ, 0, 0, rest + 2),
            load(low(index) + 4),
            branch(BPF_JEQ, 0, 0, rest),
        ],
    }
}

/// The instruction that ends the program with this verdict.
fn answer(verdict: Verdict) -> sock_filter {
    let action = match verdict {
        Verdict::Allow => SECCOMP_RET_ALLOW,
        Verdict::Refuse(errno) => SECCOMP_RET_ERRNO | errno as u32,
        Verdict::Pretend => SECCOMP_RET_ERRNO,
        Verdict::Ask => SECCOMP_RET_USER_NOTIF,
    };
    statement(BPF_RET, action)
}

fn load(offset: usize) -> sock_filter {
    statement(BPF_LD | BPF_W | BPF_ABS, offset as u32)
}

fn statement(code: u32, k: u32) -> sock_filter {
    sock_filter { code: code as u16, jt: 0, jf: 0, k }
}

fn branch(test: u32, k: u32, if_so: usize, if_not: usize) -> sock_filter {
    let skip = |count| u8::try_from(count).expect("no rule of the table has 255 instructions");
    sock_filter { code: (BPF_JMP | test) as u16, jt: skip(if_so), jf: skip(if_not), k }
}
