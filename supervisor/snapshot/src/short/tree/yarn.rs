//! The syntax of Yarn 1, exactly as Yarn writes it.

use std::iter::Peekable;

use super::{DEEPEST, Node, Value, is_modest};

/// Several keys before one colon become one, joined as later versions of Yarn join them.
pub(in crate::short) fn yarn(text: &str) -> Option<Node> {
    if !is_modest(text) {
        return None;
    }
    let lines =
        text.lines().zip(1..).filter(|(line, _)| !line.is_empty() && !line.starts_with('#'));
    block(&mut lines.peekable(), 1, 0)
}

fn block<'a>(
    lines: &mut Peekable<impl Iterator<Item = (&'a str, u32)>>,
    start: u32,
    depth: usize,
) -> Option<Node> {
    let indent = "  ".repeat(depth);
    let mut fields = Vec::new();
    while let Some((text, line)) = lines.next_if(|(text, _)| text.starts_with(&indent)) {
        let (mut key, mut rest) = token(&text[indent.len()..])?;
        while let Some(more) = rest.strip_prefix(", ").filter(|_| depth == 0) {
            let other;
            (other, rest) = token(more)?;
            key.extend([", ", &other]);
        }
        if rest == ":" && depth < DEEPEST {
            fields.push((key, block(lines, line, depth + 1)?));
        } else {
            let (value, _) = token(rest.strip_prefix(' ')?).filter(|(_, rest)| rest.is_empty())?;
            fields.push((key, Node { line, value: Value::Text(value) }));
        }
    }
    Node::map(start, fields)
}

/// The string at the start of the text, and what follows it.
fn token(text: &str) -> Option<(String, &str)> {
    let (token, rest) = match text.strip_prefix('"') {
        Some(quoted) => quoted.split_once('"')?,
        None if text.starts_with(|first: char| first.is_ascii_alphabetic()) => {
            text.split_at(text.find([' ', ',', ':']).unwrap_or(text.len()))
        }
        None => return None,
    };
    (!token.contains(['\\', '"']) && !token.contains(", ")).then(|| (token.into(), rest))
}
