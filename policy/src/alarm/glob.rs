//! Turns a glob into the paths that it reaches for, whether or not the agent would go there.

use std::ops::Range;
use std::path::PathBuf;

use super::Fault;

/// Braces multiply, so the bytes that expanding them produces are counted. This many hold about a
/// thousand alternatives of an ordinary length.
const EXPANSION_BUDGET: usize = 64 * 1024;

/// One path for each alternative of `pattern`. A wildcard stays in it as a name: it matches only
/// what a folder holds, so only the names around it can lead out.
pub(super) fn reaches(pattern: &str) -> Result<Vec<PathBuf>, Fault> {
    expand_braces(pattern)?.iter().map(|alternative| reach(alternative)).collect()
}

fn reach(alternative: &str) -> Result<PathBuf, Fault> {
    let plain = unescape(alternative.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}'));
    if plain == "~" || plain.starts_with("~/") {
        return Err(Fault::Home);
    }
    // `**` can match no folder at all, so nothing is known about where a `..` after it ends.
    if plain.split('/').skip_while(|name| *name != "**").any(|name| name == "..") {
        return Err(Fault::Unresolvable("climbs out of a folder that could be any"));
    }
    Ok(plain.into())
}

/// Undoes the ways to write `..` or `/` that do not look like it: `\.\.` and `[.][.]`.
fn unescape(text: &str) -> String {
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
