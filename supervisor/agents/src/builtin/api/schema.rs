//! The answer's JSON Schema: the form in which servers enforce it, and a check of a text against it.

use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::Value;

use super::types::{list, text};

/// A schema with every property required and no other allowed, which is all that servers enforce.
///
/// A model must write the properties in the order given, so they keep that of `required`. A
/// [`Value`] would sort them, and ask for a defect's fix before the defect.
pub(super) struct Strict<'a>(pub(super) &'a Value);

struct Properties<'a>(Vec<(&'a str, Strict<'a>)>);

impl Serialize for Strict<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let mut map = to.serialize_map(None)?;
        for (key, value) in self.0.as_object().into_iter().flatten() {
            match key.as_str() {
                "properties" | "required" | "additionalProperties" => {}
                "items" => map.serialize_entry(key, &Strict(value))?,
                _ => map.serialize_entry(key, value)?,
            }
        }
        if let Some(properties) = self.0["properties"].as_object() {
            let mut names: Vec<&str> = properties.keys().map(String::as_str).collect();
            let required = list(&self.0["required"]);
            names.sort_by_key(|name| {
                required.iter().position(|it| it == name).unwrap_or(usize::MAX)
            });
            let strict = names.iter().map(|&name| (name, Strict(&properties[name])));
            map.serialize_entry("properties", &Properties(strict.collect()))?;
            map.serialize_entry("required", &names)?;
            map.serialize_entry("additionalProperties", &false)?;
        }
        map.end()
    }
}

impl Serialize for Properties<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_map(self.0.iter().map(|(name, schema)| (name, schema)))
    }
}

/// An object with one more field, if that has a value. It carries a [`Strict`] into a request.
pub(super) struct With<T>(pub(super) Value, pub(super) &'static str, pub(super) Option<T>);

impl<T: Serialize> Serialize for With<T> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let Self(fields, name, last) = self;
        let mut map = to.serialize_map(None)?;
        for (key, value) in fields.as_object().into_iter().flatten() {
            map.serialize_entry(key, value)?;
        }
        if let Some(last) = last {
            map.serialize_entry(name, last)?;
        }
        map.end()
    }
}

/// Whether `said` is one object of the schema's shape, bare or in a code fence.
///
/// This only decides whether to ask again. The review checks the answer for itself.
pub(in crate::builtin) fn is_answer(said: &str, schema: &Value) -> bool {
    let said = said.trim();
    let fenced = said.strip_prefix("```").and_then(|rest| rest.strip_suffix("```"));
    let object = fenced.map_or(said, |inside| inside.trim_start_matches("json"));
    serde_json::from_str(object).is_ok_and(|value| has_shape(&value, schema))
}

fn has_shape(value: &Value, schema: &Value) -> bool {
    match (text(&schema["type"]), value) {
        ("object", Value::Object(fields)) => {
            let is_sound = |(name, field): (&String, &Value)| {
                field.is_null() || has_shape(field, &schema["properties"][name])
            };
            list(&schema["required"]).iter().all(|name| !value[text(name)].is_null())
                && fields.iter().all(is_sound)
        }
        ("array", Value::Array(items)) => items.iter().all(|it| has_shape(it, &schema["items"])),
        ("integer", value) => value.is_u64(),
        ("string", value) => value.is_string(),
        (kind, _) => kind.is_empty(),
    }
}
