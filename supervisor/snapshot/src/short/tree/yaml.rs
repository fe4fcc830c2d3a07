//! The YAML that package managers write: no anchors, aliases, tags or merges.

use saphyr_parser::{Event, Parser, ScalarStyle, StrInput};

use super::{DEEPEST, Node, Value, is_bare, is_modest};

type Events<'a> = Parser<'a, StrInput<'a>>;

/// Each document of the text.
pub(in crate::short) fn yaml(text: &str) -> Option<Vec<Node>> {
    // Some parsers end a line at these, and some obey a directive.
    let is_ambiguous = text.contains(['\u{85}', '\u{2028}', '\u{2029}'])
        || text.lines().any(|line| line.starts_with('%'));
    if is_ambiguous || !is_modest(text) {
        return None;
    }
    let mut events = Parser::new_from_str(text);
    let mut documents = Vec::new();
    loop {
        match next(&mut events)? {
            (Event::StreamStart | Event::DocumentStart(_) | Event::DocumentEnd, _) => {}
            (Event::StreamEnd, _) => return Some(documents),
            first => documents.push(node(first, &mut events, DEEPEST)?),
        }
    }
}

fn next<'a>(events: &mut Events<'a>) -> Option<(Event<'a>, u32)> {
    let (event, span) = events.next_event()?.ok()?;
    Some((event, span.start.line() as u32))
}

fn node<'a>(
    (first, line): (Event<'a>, u32),
    events: &mut Events<'a>,
    depth: usize,
) -> Option<Node> {
    let depth = depth.checked_sub(1)?;
    let value = match first {
        Event::Scalar(text, ScalarStyle::Plain, 0, None) if is_bare(&text) => {
            Value::Bare(text.into_owned())
        }
        Event::Scalar(text, _, 0, None) => Value::Text(text.into_owned()),
        Event::SequenceStart(0, None) => Value::List(items(events, depth)?),
        Event::MappingStart(0, None) => return Node::map(line, fields(events, depth)?),
        _ => return None,
    };
    Some(Node { line, value })
}

fn items(events: &mut Events<'_>, depth: usize) -> Option<Vec<Node>> {
    let mut items = Vec::new();
    loop {
        match next(events)? {
            (Event::SequenceEnd, _) => return Some(items),
            first => items.push(node(first, events, depth)?),
        }
    }
}

fn fields(events: &mut Events<'_>, depth: usize) -> Option<Vec<(String, Node)>> {
    let mut fields = Vec::new();
    loop {
        match next(events)? {
            (Event::MappingEnd, _) => return Some(fields),
            (Event::Scalar(key, _, 0, None), line) if key != "<<" => {
                let value = node(next(events)?, events, depth)?;
                fields.push((key.into_owned(), Node { line, ..value }));
            }
            _ => return None,
        }
    }
}
