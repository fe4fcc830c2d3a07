//! Turns a glob into the paths that it reaches for, whether or not the agent would go there.

use std::ops::Range;
use std::path::PathBuf;

use super::Fault;

/// Braces multiply, so the bytes that expanding them produces are counted. This many hold about a
/// thousand alternatives of an ordinary length.
const EXPANSION_BUDGET: usize = 64 * 1024;

/// The paths that the alternatives of `pattern` reach for, but for the folder that it starts in.
pub(super) fn reaches(pattern: &str) -> Result<Vec<PathBuf>, Fault> {
    let mut paths = Vec::new();
    for alternative in expand_braces(pattern)? {
        let plain = unescape(alternative);
        let path = reach(plain.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}'))?;
        if !path.is_empty() && paths.last().is_none_or(|last| last != path) {
            paths.push(PathBuf::from(path));
        }
    }
    Ok(paths)
}

/// A wildcard matches only what a folder holds, so only the names around it can lead out.
fn reach(glob: &str) -> Result<&str, Fault> {
    let climbs = |text: &str| text.split('/').any(|name| name == "..");
    if glob == "~" || glob.starts_with("~/") {
        return Err(Fault::Home);
    }
    match glob.split_once('*') {
        Some((fixed, rest)) if !climbs(rest) => Ok(fixed.trim_end_matches(|c| c != '/')),
        // `**` can match no folder at all, so nothing is known of where a `..` after it ends.
        _ if glob.split_once("**").is_some_and(|(_, rest)| climbs(rest)) => {
            Err(Fault::Unresolvable("climbs out of a folder that could be any"))
        }
        _ => Ok(glob),
    }
}

/// Undoes the ways to write `..` or `/` that do not look like it: `\.\.` and `[.][.]`.
fn unescape(text: String) -> String {
    if !text.contains(['[', '\\']) {
        return text;
    }
    text.replace("[.]", ".").replace("\\.", ".").replace("\\/", "/")
}

fn expand_braces(pattern: &str) -> Result<Vec<String>, Fault> {
    let mut budget = EXPANSION_BUDGET;
    let mut spend = |text: String| {
        budget = budget.checked_sub(text.len() + 1).ok_or(Fault::Unresolvable(
            "is too long, or has too many alternatives, to be checked",
        ))?;
        Ok(text)
    };
    let (mut waiting, mut done) = (vec![spend(pattern.to_owned())?], Vec::new());
    while let Some(text) = waiting.pop() {
        let Some(group) = outermost_group(&text) else {
            done.push(text);
            continue;
        };
        let (before, after) = (&text[..group.start - 1], &text[group.end + 1..]);
        for choice in choices(&text[group]) {
            waiting.push(spend([before, choice, after].concat())?);
        }
    }
    Ok(done)
}

/// The inside of the first pair of braces. A brace with no partner is part of a name.
fn outermost_group(text: &str) -> Option<Range<usize>> {
    let (mut opened, mut first) = (Vec::new(), None::<Range<usize>>);
    for (at, byte) in unescaped_bytes(text) {
        if byte == b'{' {
            opened.push(at + 1);
        } else if byte == b'}'
            && let Some(start) = opened.pop()
            && first.as_ref().is_none_or(|group| start < group.start)
        {
            first = Some(start..at);
        }
    }
    first
}

fn choices(group: &str) -> Vec<&str> {
    let (mut choices, mut start, mut depth) = (Vec::new(), 0, 0_usize);
    for (at, byte) in unescaped_bytes(group) {
        match byte {
            b'{' => depth += 1,
            b'}' => depth = depth.saturating_sub(1),
            b',' if depth == 0 => {
                choices.push(&group[start..at]);
                start = at + 1;
            }
            _ => {}
        }
    }
    choices.push(&group[start..]);
    choices
}

fn unescaped_bytes(text: &str) -> impl Iterator<Item = (usize, u8)> {
    let mut escaped = false;
    text.bytes().enumerate().filter(move |(_, byte)| {
        let was_escaped = escaped;
        escaped = !was_escaped && *byte == b'\\';
        !was_escaped
    })
}
