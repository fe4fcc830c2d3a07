//! Code that is not given to the parser. That recurses, and a hook that crashes lets the command
//! through.

/// Nothing nests deeper than the code is long. Linux passes no longer argument to a shell.
const LONGEST_CODE: usize = 128 << 10;
/// The parser tries each `(` in two ways, so its time doubles with every level.
const DEEPEST_BRACKETS: usize = 16;
const OPENERS: [&str; 7] = ["if", "for", "while", "until", "case", "select", "coproc"];
const OPENING_SIGNS: [char; 4] = ['!', '(', '[', '{'];
/// A level takes much of the stack for few bytes. All count, since what seems to close one may be
/// quoted.
const MOST_OPENERS: usize = 4096;

/// Why the code is too much, if it is.
pub(super) fn excess(code: &str) -> Option<&'static str> {
    if code.len() > LONGEST_CODE {
        Some("the command is over 128 KiB long")
    } else if bracket_depth(code) > DEEPEST_BRACKETS || openers(code) > MOST_OPENERS {
        Some("the command nests too deeply")
    } else {
        None
    }
}

fn openers(code: &str) -> usize {
    let joined = code.replace("\\\n", "");
    let words = joined.split(|it: char| !it.is_alphanumeric());
    words.filter(|word| OPENERS.contains(word)).count() + joined.matches(OPENING_SIGNS).count()
}

fn bracket_depth(code: &str) -> usize {
    let depths = code.bytes().scan(0_usize, |depth, byte| {
        match byte {
            b'(' | b'{' => *depth += 1,
            b')' | b'}' => *depth = depth.saturating_sub(1),
            _ => {}
        }
        Some(*depth)
    });
    depths.max().unwrap_or_default()
}
