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
    } else if has_empty_delimiter(code) {
        Some("a here-document's delimiter is empty; give it a word such as END")
    } else {
        None
    }
}

/// As in `<<''` and `$(x <<)`. If the code ends before such a document does, the parser fills the memory.
fn has_empty_delimiter(code: &str) -> bool {
    let joined = code.replace("\\\n", "");
    let ends_a_word = |it: char| it.is_whitespace() || ";&|<>()}`".contains(it);
    let is_empty = |rest: &str| {
        let word = rest.strip_prefix('-').unwrap_or(rest).trim_start_matches([' ', '\t']);
        let after_quotes = word.trim_start_matches(['\'', '"', '\\']);
        let is_quoted = word.len() - after_quotes.len() >= 2;
        // The parser trims other white space off the delimiter.
        word.starts_with([')', '}', '\r', '\x0c'])
            || is_quoted && after_quotes.chars().next().is_none_or(ends_a_word)
    };
    let is_here_string =
        |before: &str| before.strip_suffix('<').is_some_and(|start| !start.ends_with(['<', '\\']));
    let mut operators = joined.rmatch_indices("<<").map(|(at, _)| joined.split_at(at));
    operators.any(|(before, rest)| !is_here_string(before) && is_empty(&rest[2..]))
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_here_document_with_an_empty_delimiter_is_kept_from_the_parser() {
        for code in [
            "x \"$(cat <<'')\" y",
            "cat <<- \"\"",
            "x <<\t\r y ",
            "\"$(x <<\t\t)\" y",
            "cat \\<<<''\"\" x",
            "cat <\\\n<''",
        ] {
            assert!(excess(code).is_some(), "{code}");
        }
        for code in [
            "cat <<'END'\nEND",
            "cat <<<''",
            "echo 'cout <<\" x\"'",
            "cat <<''END",
            "echo '1 << (n)'",
        ] {
            assert_eq!(excess(code), None, "{code}");
        }
    }
}
