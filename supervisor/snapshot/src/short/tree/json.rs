//! Strict JSON.

use jsonc_parser::ast::Value as Json;
use jsonc_parser::common::Ranged;
use serde::de::IgnoredAny;

use super::{DEEPEST, Lines, Node, Value, is_modest};

pub(in crate::short) fn json(text: &str) -> Option<Node> {
    // The parser that knows where each value is would let comments and the like pass.
    if !is_modest(text) || serde_json::from_str::<IgnoredAny>(text).is_err() {
        return None;
    }
    let parsed = jsonc_parser::parse_to_ast(text, &Default::default(), &Default::default()).ok()?;
    convert(parsed.value?, &Lines::of(text), DEEPEST)
}

fn convert(json: Json<'_>, lines: &Lines, depth: usize) -> Option<Node> {
    let line = lines.at(json.start());
    let depth = depth.checked_sub(1)?;
    let value = match json {
        Json::StringLit(text) => Value::Text(text.value.into_owned()),
        Json::NumberLit(number) => Value::Bare(number.value.into()),
        Json::BooleanLit(boolean) => Value::Bare(boolean.value.to_string()),
        Json::NullKeyword(_) => Value::Bare("null".into()),
        Json::Array(array) => {
            let items = array.elements.into_iter().map(|item| convert(item, lines, depth));
            Value::List(items.collect::<Option<_>>()?)
        }
        Json::Object(object) => {
            let mut fields = Vec::new();
            for field in object.properties {
                fields.push((field.name.into_string(), convert(field.value, lines, depth)?));
            }
            return Node::map(line, fields);
        }
    };
    Some(Node { line, value })
}
