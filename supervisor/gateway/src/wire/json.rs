//! Reads JSON a level at a time, and refuses what another parser could read differently.
//!
//! The body is sent on byte for byte, so the provider must find in it what the check found. Text
//! is never decoded unless it is asked for: JavaScript writes half surrogate pairs that Rust rejects.

use std::collections::BTreeMap;
use std::fmt;

use serde::de::{Deserialize, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

/// Bounds the memory that a body of tiny values can take.
const MOST_MEMBERS: usize = 100_000;

/// Keys whose values can make a request acceptable. A provider might ignore another spelling.
const VOUCHING_KEYS: [&str; 3] = ["execution", "store", "type"];

pub(crate) type Object<'a> = BTreeMap<String, &'a RawValue>;

pub(crate) enum Level<'a> {
    /// By [folded](fold) key.
    Object(Object<'a>),
    List(Vec<&'a RawValue>),
    Scalar,
}

pub(crate) fn level(value: &RawValue) -> serde_json::Result<Level<'_>> {
    if value.get().starts_with(['{', '[']) {
        serde_json::from_str(value.get())
    } else {
        Ok(Level::Scalar)
    }
}

/// The value of `key`, if `text` is an object that holds nothing else. The key is given folded.
pub(crate) fn only<'a>(text: &'a str, key: &str) -> Option<&'a RawValue> {
    let Ok(Level::Object(object)) = serde_json::from_str(text) else { return None };
    object.get(key).copied().filter(|_| object.len() == 1)
}

pub(crate) fn text(value: &RawValue) -> Option<String> {
    serde_json::from_str(value.get()).ok()
}

/// Go's parser ignores case, and takes the long s for an `s`; protocol buffers take `fileId` for
/// `file_id`.
fn fold(key: &str) -> String {
    key.to_uppercase().to_lowercase().replace('_', "")
}

impl<'de> Deserialize<'de> for Level<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Members)
    }
}

struct Members;

impl<'de> Visitor<'de> for Members {
    type Value = Level<'de>;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("an object or a list")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Level<'de>, A::Error> {
        let mut object = Object::new();
        while let Some((key, value)) = map.next_entry::<String, _>()? {
            let folded = fold(&key);
            if folded != key && VOUCHING_KEYS.contains(&folded.as_str()) {
                return Err(Error::custom("a key is oddly spelt"));
            }
            if object.insert(folded, value).is_some() {
                return Err(Error::custom("a key is repeated"));
            }
            within_limit(object.len())?;
        }
        Ok(Level::Object(object))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut sequence: A) -> Result<Level<'de>, A::Error> {
        let mut list = Vec::new();
        while let Some(value) = sequence.next_element()? {
            list.push(value);
            within_limit(list.len())?;
        }
        Ok(Level::List(list))
    }
}

fn within_limit<E: Error>(members: usize) -> Result<(), E> {
    if members > MOST_MEMBERS { Err(E::custom("too many members")) } else { Ok(()) }
}
