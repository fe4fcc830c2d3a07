//! Picks out the unbroken words that could be, or encode, a token.
//!
//! This reads every byte of every file, so it works on 64 at a time, in loops that the compiler
//! turns into vector instructions.

use std::ops::Range;

/// No token is shorter, and most words of a program are.
pub(super) const SHORTEST: usize = 16;

const BLOCK: usize = u64::BITS as usize;

pub(super) fn candidates(text: &[u8]) -> Vec<Range<usize>> {
    let mut words = Vec::new();
    let (blocks, rest) = text.as_chunks();
    // The padding ends a word that reaches the end of the text.
    let mut last = [0; BLOCK];
    last[..rest.len()].copy_from_slice(rest);
    // The bits of the block before, and where the word that reaches its end starts.
    let (mut earlier, mut start) = (0, 0);
    for (index, block) in blocks.iter().chain([&last]).enumerate() {
        let base = index * BLOCK;
        let bits = word_bits(block);
        let after_last = |gaps: u64| base + BLOCK - gaps.leading_zeros() as usize;
        let mut ends = follow_long_runs(earlier, bits) & !bits;
        while ends != 0 {
            let end = ends.trailing_zeros() as usize;
            let gaps = !bits & ((1 << end) - 1);
            let word = if gaps == 0 { start } else { after_last(gaps) }..base + end;
            if !is_snake_case(&text[word.clone()]) {
                words.push(word);
            }
            ends &= ends - 1;
        }
        (earlier, start) = (bits, if bits == u64::MAX { start } else { after_last(!bits) });
    }
    words
}

/// The places in a block that come right after `SHORTEST` set bits.
fn follow_long_runs(earlier: u64, bits: u64) -> u64 {
    let both = u128::from(bits) << BLOCK | u128::from(earlier);
    // Each step keeps the bits that end a longer run: of 2, 4, 8, and then all.
    let runs = [1, 2, 4, SHORTEST - 8].iter().fold(both, |runs, step| runs & runs << step);
    (runs >> (BLOCK - 1)) as u64
}

/// One bit for each byte, set if it can be part of a word.
fn word_bits(block: &[u8; BLOCK]) -> u64 {
    let mut flags = [0; BLOCK];
    for (flag, &byte) in flags.iter_mut().zip(block) {
        *flag = u8::from(is_in_word(byte));
    }
    // The product gathers the lowest bit of each of eight bytes in its top byte.
    let gather =
        |eight: &[u8; 8]| u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    flags.as_chunks().0.iter().rev().fold(0, |bits, eight| bits << 8 | gather(eight))
}

/// Letters, digits and `- . / : # $ % & * + = ! @ ^ \ _ ~`.
fn is_in_word(byte: u8) -> bool {
    let within = |byte: u8, first: u8, last: u8| byte.wrapping_sub(first) <= last - first;
    within(byte | 0x20, b'a', b'z')
        | within(byte, b'-', b':')
        | within(byte, b'#', b'&')
        | within(byte, b'*', b'+')
        | (byte == b'!')
        | (byte == b'@')
        | (byte == b'=')
        | (byte == b'\\')
        | within(byte, b'^', b'_')
        | (byte == b'~')
}

/// Short parts in one letter case, with `_` between them and few digits inside: nearly all the long words of C.
fn is_snake_case(word: &[u8]) -> bool {
    let any = |test: fn(&u8) -> bool| word.iter().fold(false, |found, byte| found | test(byte));
    let has_long_part = word
        .array_windows()
        .any(|part: &[u8; 16]| part.iter().fold(true, |unbroken, &byte| unbroken & (byte != b'_')));
    let is_turn = |&[a, b]: &[u8; 2]| u8::from(a.is_ascii_digit() & b.is_ascii_alphabetic());
    let turns = word.array_windows().fold(0_u8, |count, pair| count.saturating_add(is_turn(pair)));
    !(has_long_part || turns > 1 || (any(u8::is_ascii_uppercase) && any(u8::is_ascii_lowercase)))
}
