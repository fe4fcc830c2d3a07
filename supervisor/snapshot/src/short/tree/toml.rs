//! TOML.

use toml::de::{DeTable, DeValue};

use super::{DEEPEST, Lines, Node, Value, count, is_modest};

/// The most dots and brackets in a text. Each can open a table, which costs the parser a kilobyte.
const MOST_TABLES: usize = 250_000;

pub(in crate::short) fn toml(text: &str) -> Option<Node> {
    if !is_modest(text) || count(text, b".[{") > MOST_TABLES {
        return None;
    }
    let root = DeTable::parse(text).ok()?.into_inner();
    convert(DeValue::Table(root), 0, &Lines::of(text), DEEPEST)
}

fn convert(toml: DeValue<'_>, start: usize, lines: &Lines, depth: usize) -> Option<Node> {
    let line = lines.at(start);
    let depth = depth.checked_sub(1)?;
    let inner = |value: toml::Spanned<DeValue<'_>>| {
        let start = value.span().start;
        convert(value.into_inner(), start, lines, depth)
    };
    let value = match toml {
        DeValue::String(text) => Value::Text(text.into_owned()),
        DeValue::Integer(number) => Value::Bare(number.to_string()),
        DeValue::Float(number) => Value::Bare(number.to_string()),
        DeValue::Boolean(boolean) => Value::Bare(boolean.to_string()),
        DeValue::Datetime(time) => Value::Bare(time.to_string()),
        DeValue::Array(items) => Value::List(items.into_iter().map(inner).collect::<Option<_>>()?),
        DeValue::Table(table) => {
            let mut fields = Vec::new();
            for (key, value) in table {
                fields.push((key.into_inner().into_owned(), inner(value)?));
            }
            fields.sort_by_key(|(_, node)| node.line);
            Value::Map(fields)
        }
    };
    Some(Node { line, value })
}
